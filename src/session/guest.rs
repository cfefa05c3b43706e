//! A build as part of another tool's: what to link, and what the result depends on.

use super::goals::is_buildable;
use super::load::Loaded;
use super::{Goal, Session};
use crate::base::{Error, Result, Roots, path};
use crate::facts::{Answer, Ask};
use crate::lower::{Handover, Manner};
use crate::sys::fs;
use crate::toolchain::Environment;
use std::collections::BTreeSet;

/// All that a build looked at. Paths are real.
#[derive(Default)]
pub struct Watched {
    pub files: BTreeSet<String>,
    /// Those of the project and its sources where a new name would matter.
    pub folders: BTreeSet<String>,
    pub variables: BTreeSet<String>,
}

impl Session<'_> {
    /// Builds a target and all that a program links with it. Gives real paths, or nothing if an
    /// action failed.
    pub(crate) fn build_as_guest(&self, name: &str) -> Result<Option<(Handover, Watched)>> {
        let (mut handover, goals) = self.load_one(Manner::default(), true, |loaded| {
            let (project, roots) = (&loaded.project, &loaded.site.disk.roots);
            let targets = project.named().filter(|(_, target)| is_buildable(target));
            let called = targets.clone().filter(|(_, target)| target.is_called(name));
            let (id, target) =
                called.min_by_key(|(_, target)| target.kind() != "library").ok_or_else(|| {
                    let known = targets.map(|(_, target)| target.name.as_str());
                    Error::invalid(format!("unknown target `{name}`")).suggest(name, known)
                })?;
            let mut handover = match target.kind() {
                "executable" => Handover::default(),
                _ => loaded.lowered.hand_over(project, id),
            };
            for file in handover.libraries.iter_mut().chain(&mut handover.include) {
                *file = roots.real(file);
            }
            handover.flags.iter_mut().for_each(|flag| *flag = roots.real_text(flag));
            let mut goals = handover.libraries.clone();
            goals.push(format!("{}.{}", target.kind(), target.name));
            Ok((handover, goals))
        })?;
        handover.include.dedup();
        let variant = self.settings.only_variant()?;
        let watch = |loaded: &Loaded, _: &[_]| Ok(self.watched(loaded));
        let (_, mut watched) = self.bring_up_to_date(&[variant], &Goal::Build(goals), watch)?;
        Ok(watched.pop().map(|watched| (handover, watched)))
    }

    fn watched(&self, loaded: &Loaded) -> Watched {
        let (disk, mut watched) = (&loaded.site.disk, Watched::default());
        let (read, variables) = loaded.site.inputs.seal.watched();
        let settings =
            path::upward(&self.settings.start).map(|it| path::join(it, ".tepui/config.toml"));
        watched.files.extend(read.into_iter().chain(settings).filter(|file| fs::is_file(file)));
        watched.variables.extend(variables.into_iter().chain(Environment::names()));
        let is_in_root =
            |real: &str| disk.roots.links().any(|(_, root)| path::is_within(real, root));
        for (query, answer) in disk.checked() {
            if Roots::is_built(&query.subject) {
                continue;
            }
            let real = path::normalize(&disk.roots.real(&query.subject));
            match (query.ask, answer) {
                (Ask::Content | Ask::Kind, Answer::File { .. } | Answer::Unread { .. }) => {
                    watched.files.extend(fs::is_file(&real).then_some(real))
                }
                (Ask::Entries, _) | (Ask::Content | Ask::Kind, Answer::Missing) => {
                    let nearest = path::upward(&real).find(|folder| fs::is_folder(folder));
                    watched.folders.extend(nearest.filter(|it| is_in_root(it)).map(String::from));
                }
                _ => {}
            }
        }
        watched
    }
}
