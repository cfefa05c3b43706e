//! Copies what a recipe installs into place.

use super::{Goal, Session};
use crate::base::{Error, Result, Roots, path};
use crate::events::Summary;
use crate::lower::{Content, Installing, Placement};
use crate::sys::fs::{self, Draft};
use crate::sys::{Stamp, process};

impl Session<'_> {
    /// Builds, and unless that fails installs below `destdir`. Gives the installed files. With
    /// several variants, each gets a folder of its name in `destdir`.
    pub fn install(
        &self,
        installing: &Installing,
        destdir: Option<&str>,
    ) -> Result<(Summary, Vec<String>)> {
        let settings = &self.settings;
        if settings.is_matrix() && destdir.is_none() {
            let error =
                Error::invalid("several toolchains or profiles would install over each other");
            return Err(error.hint("with `--destdir`, each gets a folder of its own"));
        }
        if destdir.is_some() && !path::is_absolute(&installing.prefix) {
            let error = Error::invalid(format!(
                "the prefix `{}` is relative, and so has no place below the destination",
                installing.prefix
            ));
            return Err(error.hint("start it with `/`"));
        }
        let installing = Installing {
            prefix: path::resolve(&settings.here, &installing.prefix),
            ..installing.clone()
        };
        let top = path::resolve(&settings.here, destdir.unwrap_or("/"));
        let (summary, installed) = self.bring_up_to_date(
            &Vec::from_iter(&settings.variants),
            &Goal::Install(installing),
            |loaded, _| {
                let top = path::join(
                    &top,
                    if settings.is_matrix() { &loaded.site.variant.name } else { "" },
                );
                let place = |Placement { path, content, .. }: &Placement| {
                    let file = path::join(&top, path.trim_start_matches('/'));
                    place(content, &file, &loaded.site.disk.roots).map(|()| file)
                };
                loaded.lowered.placements.iter().map(place).collect::<Result<Vec<_>>>()
            },
        )?;
        Ok((summary, installed.concat()))
    }
}

/// A file that is right already keeps its time, so that its users do not rebuild. Any other is
/// replaced rather than written to, since a running program may have it mapped.
fn place(content: &Content, file: &str, roots: &Roots) -> Result<()> {
    process::check_interrupt()?;
    fs::create_public_folder(path::parent(file))?;
    let (bytes, executable) = match content {
        Content::Link(name) if fs::link_target(file).as_ref() == Some(name) => return Ok(()),
        Content::Link(name) => return fs::symlink(name, file),
        Content::Text(text) => (text.clone().into_bytes(), false),
        Content::File(from) => {
            (fs::read(&roots.real(from))?, Stamp::of_file(&roots.real(from)).is_executable())
        }
    };
    let present = Stamp::of_file(file);
    let is_alike = fs::link_target(file).is_none()
        && present.size() == bytes.len() as u64
        && present.permissions() == fs::public_mode(executable);
    if is_alike && fs::read(file).is_ok_and(|known| known == bytes) {
        return Ok(());
    }
    let mut draft = Draft::new(file, path::parent(file), executable)?;
    draft.write(&bytes)?;
    draft.publish(executable)
}
