//! The kind and the name of each table.

use super::{Importer, Item, link};
use crate::base::{path, text};
use crate::model::{Body, Linkage, Target};
use crate::recipe::Kind;

/// Without what `uses` would take for a pattern, or a file name cannot hold.
fn plain(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_alphanumeric() && !"-_.+".contains(c), "_");
    name.trim_start_matches('.').to_owned()
}

/// The name that gives a shared library the name that it is loaded by.
fn shared_name(target: &Target) -> Option<String> {
    let Body::Product(product) = &target.body else { return None };
    let loaded = link::soname(product).and_then(link::split_soname);
    (product.linkage == Linkage::Shared).then(|| plain(loaded.map_or(&target.name, |it| it.0)))
}

impl Importer<'_> {
    /// Makes sure that `item` gets a table.
    pub(super) fn need(&mut self, item: &Item) -> (Kind, String) {
        if !self.needed.contains_key(item) {
            let (kind, wish) = self.wish(item);
            self.needed.insert(item.clone(), (kind, self.free_name(kind, &wish)));
        }
        self.needed[item].clone()
    }

    fn wish(&self, item: &Item) -> (Kind, String) {
        let after = |file: &str| text::to_c_identifier(path::file_name(file));
        let target = match item {
            Item::Target(id) => &self.project[*id],
            Item::Part(id, _) => return (Kind::Library, plain(&self.project[*id].name) + "_part"),
            Item::Configured(file) if self.filling(file).is_some() => {
                return (Kind::Config, after(file));
            }
            Item::Configured(file) => return (Kind::Generate, after(file)),
            Item::Package(at) => {
                return (Kind::Package, plain(&self.project.frozen.packages[*at].name));
            }
            Item::Program(file) => return (Kind::Program, after(file)),
            Item::Source(at) => return (Kind::Source, self.task.sources[*at].name.clone()),
        };
        let name = plain(&target.name);
        match &target.body {
            Body::Test(_) => (Kind::Test, target.name.clone()),
            Body::Step(step) => (Kind::Generate, after(step.outputs.first().unwrap_or(&name))),
            _ if target.kind() == "executable" => (Kind::Executable, name),
            _ if let Some(name) = shared_name(target) => (Kind::Library, name),
            _ if self.project.targets.iter().filter_map(shared_name).any(|it| it == name) => {
                (Kind::Library, name + "_static")
            }
            _ => (Kind::Library, name),
        }
    }

    /// All that `uses` can name share their names, so that it need not say which kind it means.
    pub(super) fn free_name(&self, kind: Kind, wish: &str) -> String {
        use Kind::*;
        let is_usable = |kind| matches!(kind, Library | Generate | Config | Package);
        let is_free = |name: &String| {
            !self.needed.values().any(|(other, taken)| {
                taken == name && (*other == kind || is_usable(kind) && is_usable(*other))
            })
        };
        text::free_name(wish, is_free)
    }

    /// `kind.name` without the kind, unless another table that builds something has that name.
    pub(super) fn short<'t>(&self, title: &'t str) -> &'t str {
        let name = title.split_once('.').map_or(title, |(_, name)| name);
        let same = self.needed.values().filter(|(kind, it)| *kind != Kind::Test && it == name);
        if same.count() == 1 { name } else { title }
    }
}
