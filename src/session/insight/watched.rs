//! Which changes may matter to a build or its tests.
//!
//! Tests leave no record of what they read, and nor does a recipe that is broken. So whole trees
//! are watched, and beyond them all that a build has looked at.

use super::files_read;
use crate::base::path::{self, EntryKind};
use crate::base::{Result, Roots, Set};
use crate::events::Summary;
use crate::facts::Ask;
use crate::model::Origin;
use crate::recipe::Kind;
use crate::session::journal::Journal;
use crate::session::request::settings_files;
use crate::session::round::Round;
use crate::session::site::Site;
use crate::session::{Goal, Session, Variant};
use crate::sys::fs;
use crate::toolchain;
use std::time::SystemTime;

/// Paths have no links in them, since the system reports changes under such names.
#[derive(Default)]
pub struct Watched {
    /// The project's folder, and those of sources that are no pinned copies.
    trees: Set<String>,
    /// Build folders and the cache.
    excluded: Set<String>,
    /// Files that no build can start without reading, if they exist. These may have links.
    settings: Set<String>,
    pub files: Set<String>,
    /// Of each path that was looked for in vain, the first part that is missing.
    absent: Set<String>,
    /// Folders in which any new name may matter.
    listed: Set<String>,
    /// The folders and links that lead to any of these, and could be swapped for others.
    pub ways: Set<String>,
    /// The paths, as spelled, whose ways have been noted in this round.
    followed: Set<String>,
}

impl Session<'_> {
    /// Builds one goal after the other until something fails, and adds to `watched`.
    pub(crate) fn build_watching(self, goals: &[Goal], watched: &mut Watched) -> Result<Summary> {
        let round = Round { journal: Journal::start(), looks: Default::default() };
        let session = Session { round: Some(&round), ..self };
        let variants = Vec::from_iter(&session.settings.variants);
        let mut summaries: Vec<Summary> = Vec::new();
        let built: Result<()> = goals.iter().try_for_each(|goal| {
            if summaries.iter().all(|summary| summary.failed == 0) {
                // Past the seal, which does not tell what it covers.
                let (summary, _) = session.bring_up_to_date(&variants, goal, |_, _| Ok(()))?;
                // What a later goal finds fresh is mostly counted already.
                let fresh = if summaries.is_empty() { summary.fresh } else { 0 };
                summaries.push(Summary { fresh, ..summary });
            }
            Ok(())
        });
        watched.followed.clear();
        // If this fails, so did the build, which says why.
        _ = session.extend_watched(watched);
        for (ask, real) in Set::from_iter(round.looks.lock().drain(..)) {
            watched.look_at(ask, &real);
        }
        built.map(|()| summaries.into_iter().sum())
    }

    /// Adds to `watched`. It keeps what it has, since a recipe that is broken tells of nothing.
    pub(crate) fn extend_watched(&self, watched: &mut Watched) -> Result<()> {
        let settings = &self.settings;
        watched.trees.insert(path::parent(&settings.find_recipe()?).into());
        watched.settings.extend(settings_files(&settings.start).map(|(file, ..)| file));
        let toolchains = settings.variants.iter().map(|variant| &variant.toolchain);
        let toolchains = toolchains.chain([&settings.build_toolchain]);
        watched.settings.extend(toolchains.filter(|it| toolchain::is_file(it)).cloned());
        watched.excluded.insert(settings.store.root().into());
        watched.excluded.extend(self.build_folders()?);
        let open = |variant: &'_ Variant| self.open(variant, None).map(|site| watched.add(&site));
        settings.variants.iter().map(open).for_each(drop);
        Ok(())
    }
}

/// What editors, version control and Python keep beside the sources.
fn is_clutter(name: &str) -> bool {
    name.starts_with(['.', '#']) || name.ends_with('~') || name == "__pycache__"
}

impl Watched {
    fn add(&mut self, Site { inputs, sources, state, disk, .. }: &Site) {
        self.excluded.insert(disk.roots.build().into());
        let checkouts = sources.iter().filter(|(it, _)| matches!(it.origin, Origin::Folder(_)));
        self.trees.extend(checkouts.map(|(_, tree)| tree.folder.clone()));
        let mesons = inputs.recipe.tables.iter().filter(|table| table.kind == Kind::Meson);
        self.trees.extend(mesons.filter_map(|table| {
            let source = table.body.get("source")?;
            fs::canonical(&path::resolve(source.folder(), source.text().ok()?)).ok()
        }));
        let (mut groups, mut read) = (Set::default(), inputs.seal.files());
        for group in state.records().iter().flat_map(|record| &record.groups) {
            if !group.built && groups.insert(group.digest) {
                read.extend(files_read(group, disk).map(|file| disk.roots.real(&file)));
            }
        }
        Set::from_iter(read).iter().for_each(|file| self.look_at(Ask::Content, file));
    }

    fn look_at(&mut self, ask: Ask, given: &str) {
        self.follow(given);
        let mut missing = None;
        for part in path::upward(given) {
            let Ok(real) = fs::canonical(part) else {
                missing = Some(path::file_name(part));
                continue;
            };
            let real = missing.map_or(real.clone(), |name| path::join(&real, name));
            match missing {
                _ if self.excluded.iter().any(|it| path::is_within(&real, it)) => {}
                Some(_) => _ = self.absent.insert(real),
                None if ask == Ask::Entries => _ = self.listed.insert(real),
                None => self.files.extend(fs::is_file(&real).then_some(real)),
            }
            return;
        }
    }

    fn follow(&mut self, given: &str) {
        for part in path::upward(given).take_while(|part| part.len() > 1) {
            if !self.followed.insert(part.into()) {
                return;
            }
            let Ok(folder) = fs::canonical(path::parent(part)) else { continue };
            let step = path::resolve(&folder, path::file_name(part));
            let target = fs::link_target(&step);
            let is_ours = self.excluded.iter().any(|it| path::is_within(&step, it));
            if !is_ours && (target.is_some() || fs::is_folder(&step)) {
                self.ways.insert(step);
                target.into_iter().for_each(|target| self.follow(&path::join(&folder, &target)));
            }
        }
    }

    /// A folder on the way to an excluded one counts too: the first build makes those.
    fn is_excluded(&self, file: &str) -> bool {
        self.excluded.iter().any(|it| path::is_within(file, it) || path::is_within(it, file))
    }

    pub fn matters(&self, file: &str) -> bool {
        let is_in = |tree: &String| {
            path::below(file, tree).is_some_and(|rest| !rest.split('/').any(is_clutter))
        };
        let is_listed =
            self.listed.contains(path::parent(file)) && !is_clutter(path::file_name(file));
        self.files.contains(file)
            || self.ways.contains(file)
            || !self.is_excluded(file)
                && (is_listed || self.absent.contains(file) || self.trees.iter().any(is_in))
    }

    /// Whether something that a build looked at, outside of `folders`, was written since `then`.
    pub fn has_changed_outside(&self, folders: &Set<String>, then: SystemTime) -> bool {
        let files = self.files.union(&self.absent).filter(|it| !folders.contains(path::parent(it)));
        let unseen = files.chain(self.listed.difference(folders));
        unseen.filter_map(|it| fs::usage(it)).any(|(_, written)| written >= then)
    }

    /// Where changes that matter can happen now.
    pub fn folders(&mut self) -> Set<String> {
        self.settings.clone().iter().for_each(|file| self.look_at(Ask::Content, file));
        let (mut found, mut unvisited) = (Set::default(), Vec::from_iter(self.trees.clone()));
        while let Some(folder) = unvisited.pop() {
            let entries = fs::list(&folder).unwrap_or_default().into_iter();
            let inner =
                entries.filter(|(name, kind)| *kind == EntryKind::Folder && !is_clutter(name));
            unvisited.extend(inner.map(|(name, _)| path::join(&folder, &name)).filter(|inner| {
                !self.excluded.contains(inner) && !fs::exists(&path::join(inner, Roots::LOCK))
            }));
            found.insert(folder);
        }
        found.extend(
            self.files
                .union(&self.absent)
                .chain(&self.ways)
                .map(|file| path::parent(file).to_owned()),
        );
        found.extend(self.listed.iter().cloned());
        found
    }
}
