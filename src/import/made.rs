//! Where generated files lie in the recipe, and how a compile comes to find them.

use super::paths::Context;
use super::table::{escape, mention};
use super::{Importer, Item};
use crate::base::{Map, Roots, path};
use crate::model::{Body, Language};
use crate::recipe::Kind;
use indexmap::IndexSet;

/// For each generator, the folders of Meson's build folder in which its files are looked for.
#[derive(Default)]
pub struct Searches {
    by_any: Map<Item, IndexSet<String>>,
    by_every_compile: Map<Item, Vec<String>>,
}

/// What a target writes to get its generated files.
#[derive(Default)]
pub struct Generated {
    pub uses: Vec<String>,
    pub sources: Vec<String>,
    /// Its whole include path: portable folders, and expressions.
    pub include: Vec<String>,
}

/// Like [`path::below`], but the build folder itself has the empty path.
pub fn below<'p>(file: &'p str, folder: &str) -> Option<&'p str> {
    if folder.is_empty() { Some(file) } else { path::below(file, folder) }
}

impl<'a> Importer<'a> {
    /// Empty unless `item` is a generator or a config.
    pub(super) fn outputs<'i>(&self, item: &'i Item) -> &'i [String]
    where
        'a: 'i,
    {
        match item {
            Item::Configured(file) => std::slice::from_ref(file),
            Item::Target(id) if let Body::Step(step) = &self.project[*id].body => &step.outputs,
            _ => &[],
        }
    }

    /// The folder of Meson's that the generator's own stands for.
    fn root(&self, item: &Item) -> String {
        let searched = self.known.by_any.get(item).into_iter().flatten().map(String::as_str);
        let folders = self.outputs(item).iter().map(|file| path::parent(file)).chain(searched);
        let shared = folders.reduce(|mut shared, folder| {
            while below(folder, shared).is_none() {
                shared = path::parent(shared);
            }
            shared
        });
        shared.unwrap_or_default().to_owned()
    }

    /// The path of a generator's file or folder inside its own.
    pub(super) fn inside(&self, item: &Item, file: &str) -> String {
        escape(below(file, &self.root(item)).unwrap_or_default())
    }

    fn in_folder_of(&mut self, item: &Item, file: &str, context: Context) -> String {
        let (kind, name) = self.need(item);
        let folder = if context.own == Some(item) { "${out}".into() } else { mention(kind, &name) };
        match kind {
            Kind::Generate | Kind::Config => path::join(&folder, &self.inside(item, file)),
            _ => folder,
        }
    }

    pub(super) fn built(&mut self, file: &str, context: Context) -> Option<String> {
        let is_meant = context.files.is_none_or(|files| files.iter().any(|it| it == file));
        let item = self.makers.get(file).filter(|_| is_meant)?.clone();
        Some(self.in_folder_of(&item, file, context))
    }

    /// A folder that holds the generator's own outputs or else one other's, or the depfile or
    /// private folder beside its outputs.
    pub(super) fn built_folder(&mut self, folder: &str, context: Context) -> Option<String> {
        let held = context.files?.iter().filter(|file| below(file, folder).is_some());
        let makers = IndexSet::<&Item>::from_iter(held.filter_map(|file| self.makers.get(&**file)));
        let is_beside = |own: &&Item| {
            matches!(path::extension(folder), "d" | "dep" | "deps" | "depfile" | "p")
                && self.outputs(own).iter().any(|file| path::parent(file) == path::parent(folder))
        };
        let item = match context.own.filter(|own| makers.contains(own)) {
            Some(own) => own,
            None if makers.is_empty() => context.own.filter(is_beside)?,
            None => {
                Some(makers[0]).filter(|it| makers.len() == 1 && !self.outputs(it).is_empty())?
            }
        };
        let item = item.clone();
        self.noted.by_any.entry(item.clone()).or_default().insert(folder.to_owned());
        Some(self.in_folder_of(&item, folder, context))
    }

    /// The folders inside its own that a generator puts on the include path of its users.
    pub(super) fn offered(&self, item: &Item) -> Vec<String> {
        let all =
            self.known.by_every_compile.get(item).filter(|_| self.needed[item].0 != Kind::Config);
        let root = self.root(item);
        all.into_iter().flatten().filter(|folder| **folder != root).cloned().collect()
    }

    /// `uses` is enough for a generator if that brings just the right sources and folders, and the
    /// order of those does not matter. Otherwise each is spelled out in its place.
    pub(super) fn generated(
        &mut self,
        wanted: &IndexSet<Item>,
        sources: &[String],
        search: &[String],
    ) -> Generated {
        let (mut generated, mut spelled) = (Generated::default(), Vec::new());
        for item in wanted {
            let outputs = self.outputs(item);
            let (compiled, headers): (Vec<_>, Vec<_>) =
                outputs.iter().partition(|file| sources.contains(file));
            let holds = |folder: &&String| {
                Roots::is_built(folder) && headers.iter().any(|file| below(file, folder).is_some())
            };
            let mut folders = Vec::from_iter(search.iter().filter(holds).cloned());
            if folders.is_empty() && compiled.is_empty() {
                continue;
            }
            let name = self.need(item).1;
            self.noted.by_any.entry(item.clone()).or_default().extend(folders.iter().cloned());
            let every = self.noted.by_every_compile.entry(item.clone());
            every.or_insert_with(|| folders.clone()).retain(|folder| folders.contains(folder));

            let brought = [vec![self.root(item)], self.offered(item)].concat();
            let fits = headers.is_empty() || brought.iter().all(|folder| folders.contains(folder));
            let is_plain =
                |file: &&String| Language::of(file).is_none() && !self.has_rival(file, search);
            if fits && headers.iter().all(is_plain) {
                folders.retain(|folder| !brought.contains(folder));
                generated.uses.push(name);
            } else {
                let files =
                    compiled.iter().map(|it| self.in_folder_of(item, it, Context::default()));
                generated.sources.extend(files);
            }
            spelled.extend(folders.into_iter().map(|folder| (folder, item)));
        }
        for folder in search {
            generated.include.extend((!Roots::is_built(folder)).then(|| folder.clone()));
            for (_, item) in spelled.iter().filter(|(other, _)| other == folder) {
                generated.include.push(self.in_folder_of(item, folder, Context::default()));
            }
        }
        generated
    }

    /// Whether one of the names that reach `header` reaches another file too.
    fn has_rival(&self, header: &str, search: &[String]) -> bool {
        let built = search.iter().filter(|folder| Roots::is_built(folder));
        let mut files = built
            .filter_map(|folder| below(header, folder))
            .flat_map(|name| search.iter().map(move |folder| path::join(folder, name)));
        files.any(|file| file != header && self.exists(&file))
    }

    pub(super) fn exists(&self, file: &str) -> bool {
        if Roots::is_built(file) {
            self.makers.contains_key(file)
        } else {
            (self.task.is_file)(file)
        }
    }
}
