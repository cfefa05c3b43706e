//! Which changes may matter to a build or its tests.
//!
//! Tests and failed compiles leave no record of what they read. So whole trees are watched, and
//! beyond them the files that the build is known to read.

use super::files_read;
use crate::base::path::{self, EntryKind};
use crate::base::{Result, Roots, Set};
use crate::model::Origin;
use crate::recipe::Kind;
use crate::session::site::Site;
use crate::session::{Session, Variant};
use crate::sys::fs;

/// Paths are real.
#[derive(Default)]
pub struct Watched {
    /// The project's folder, and those of sources that are no pinned copies.
    trees: Set<String>,
    /// Build folders and the cache.
    excluded: Set<String>,
    pub files: Set<String>,
}

impl Session<'_> {
    /// Adds to `watched`. It keeps what it has, since a recipe that is broken tells of nothing.
    pub(crate) fn extend_watched(&self, watched: &mut Watched) -> Result<()> {
        let recipe = self.settings.find_recipe()?;
        let project = path::parent(&recipe);
        watched.trees.insert(project.into());
        watched.files.insert(path::join(project, ".tepui/config.toml"));
        watched.excluded.insert(self.settings.store.root().into());
        watched.excluded.extend(self.build_folders()?);
        let open = |variant: &'_ Variant| self.open(variant, None).map(|site| watched.add(&site));
        self.settings.variants.iter().map(open).for_each(drop);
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
        // The system reports a change under the name that has no links in it.
        for file in Set::from_iter(read) {
            let real = fs::canonical(&file).ok().filter(|real| !self.is_excluded(real));
            self.files.extend(real.filter(|real| fs::is_file(real)));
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
        self.files.contains(file) || !self.is_excluded(file) && self.trees.iter().any(is_in)
    }

    /// Where such changes can happen now.
    pub fn folders(&self) -> Set<String> {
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
        found.extend(self.files.iter().map(|file| path::parent(file).to_owned()));
        found
    }
}
