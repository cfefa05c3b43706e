//! Says what the recipe no longer works out for itself.

use super::table::wrap;
use super::{Importer, Item};
use crate::base::{Roots, Span, path};
use indexmap::IndexSet;

impl Importer<'_> {
    pub(super) fn frozen(&self) -> Vec<String> {
        let frozen = &self.project.frozen;
        let package = |(place, package): (usize, &crate::model::FoundPackage)| {
            let is_used = self.needed.contains_key(&Item::Package(place));
            (is_used, format!("{} {}", package.name, package.version))
        };
        let (used, others): (Vec<_>, Vec<_>) =
            frozen.packages.iter().enumerate().map(package).partition(|(is_used, _)| *is_used);
        let used = IndexSet::from_iter(used.into_iter().map(|(_, name)| name));
        let others = others.into_iter().map(|(_, name)| name).filter(|name| !used.contains(name));
        let place = |span: &Span| {
            let file = self.task.roots.portable(&span.file.path);
            let mut links = [Roots::PROJECT, Roots::SOURCES, Roots::WRAPS].into_iter();
            let inside = links.find_map(|link| path::below(&file, link));
            format!("{}:{}", inside.unwrap_or(path::file_name(&file)), span.line())
        };
        let configured = self.needed.keys().filter_map(|item| match item {
            Item::Configured(file) if file != Self::EMPTY_SOURCE => Some(file.clone()),
            _ => None,
        });
        let lists: [(_, IndexSet<String>); 4] = [
            ("other packages found", others.collect()),
            ("packages found, whose flags pkg-config is still asked for", used.clone()),
            ("results of the commands at", frozen.commands.iter().map(place).collect()),
            ("configured files", configured.collect()),
        ];
        let [others, used, commands, configured] = lists.map(|(title, all)| {
            (!all.is_empty()).then(|| format!("{title}: {}", Vec::from_iter(all).join(", ")))
        });
        let lines = [used, others, commands, configured].into_iter().flatten();
        self.task.circumstances.iter().cloned().chain(lines).collect()
    }
}

pub fn comment(frozen: &[String], changes: &[String]) -> String {
    let mut comment = String::from("# Written by `tepui import` from Meson's build files.\n");
    for (title, entries) in [("Frozen", frozen), ("Unlike Meson's build", changes)] {
        comment.extend((!entries.is_empty()).then(|| format!("#\n# {title}:\n")));
        for entry in entries {
            let words = entry.split(|c: char| c.is_whitespace() || c.is_control());
            comment +=
                &wrap(words.filter(|word| !word.is_empty()), "#   ").replacen("#  ", "# -", 1);
        }
    }
    comment
}
