//! Carries the results of a build to a machine that has no server to get them from.

use super::Session;
use super::folder::read_state;
use crate::base::{Error, Result, Roots, path};
use crate::facts::Disk;
use crate::store::{Bundled, Entry};

impl Session<'_> {
    /// Writes the cached results that the build folders were made from, and no others, to `file`.
    pub fn export_cache(&self, file: &str) -> Result<Bundled> {
        let mut results = Vec::new();
        for folder in self.build_folders()? {
            let disk = Disk::new(Roots::new(&folder, &folder, &[]), Vec::new());
            let state = read_state(&disk, false).ok_or_else(|| {
                Error::invalid(format!("there is no build in `{folder}`"))
                    .hint("build first, and give the same `-B`, `--profile` and `--toolchain`")
            })?;
            for record in state.records() {
                let Some(key) = record.key else { continue };
                self.store().refill(key, &record, &disk);
                results.push((key, Entry::of(&record)));
            }
        }
        self.store().export(results, &path::join(&self.settings.here, file))
    }
}
