//! Which generators a target needs.
//!
//! Build files leave many out and never list configured headers, so this follows `#include` lines
//! too, whatever conditions surround them. A generator's scripts stand in for what it will write.

use super::{Importer, Item};
use crate::base::{Map, Roots, Set, path};
use crate::model::Body;
use indexmap::IndexSet;
use std::rc::Rc;

/// The names that each file includes, and whether it also includes one that a macro gives.
#[derive(Default)]
pub struct Scanner(Map<String, Rc<(Vec<String>, bool)>>);

/// Anywhere in a line, since a script may print them.
fn scan(text: &str) -> (Vec<String>, bool) {
    let (mut names, mut is_computed) = (Vec::new(), false);
    for (at, word) in text.match_indices("include") {
        if !text[..at].trim_end_matches([' ', '\t']).ends_with('#') && !text[..at].ends_with("has_")
        {
            continue;
        }
        let rest = text[at + word.len()..].trim_start_matches("_next");
        match rest.trim_start_matches([' ', '\t', '\\', '(']).strip_prefix(['"', '<']) {
            Some(name) => names.extend(name.split(['"', '>', '\\', '\n']).next().map(String::from)),
            None => is_computed |= rest.trim_start().starts_with(char::is_uppercase),
        }
    }
    (names, is_computed)
}

impl Importer<'_> {
    fn scanned(&mut self, file: &str) -> Rc<(Vec<String>, bool)> {
        let read = || (self.task.read)(file).unwrap_or_default();
        let entry = self.scanner.0.entry(file.to_owned());
        entry.or_insert_with(|| Rc::new(scan(&String::from_utf8_lossy(&read())))).clone()
    }

    /// The generators of `files`, and of all that they and the `forced` names include.
    pub(super) fn generators(
        &mut self,
        files: &[String],
        forced: &[&str],
        search: &[String],
    ) -> IndexSet<Item> {
        let find = |it: &Self, name: &str, beside: &str| {
            let folders = [beside].into_iter().chain(search.iter().map(String::as_str));
            folders.map(|folder| path::resolve(folder, name)).find(|file| it.exists(file))
        };
        let mut reached = IndexSet::<String>::from_iter(files.iter().cloned());
        reached.extend(forced.iter().filter_map(|name| find(self, name, "")));
        let (mut wanted, mut asked, mut next) = (IndexSet::new(), Set::default(), 0);
        while let Some(file) = reached.get_index(next).cloned() {
            next += 1;
            let maker = self.makers.get(&*file).filter(|it| !self.outputs(it).is_empty()).cloned();
            // Whether it may include what no text shows.
            let mut is_open = false;
            let texts = match &maker {
                Some(Item::Target(id)) if let Body::Step(step) = &self.project[*id].body => {
                    let program = self.task.roots.portable(&step.invocation.command[0]);
                    is_open = Roots::is_built(&program);
                    let words = step.inputs.iter().chain(&step.invocation.command);
                    let files = words.map(|word| self.task.roots.linked_text(word));
                    files
                        .filter(|file| !Roots::is_built(file) && !path::is_absolute(file))
                        .collect()
                }
                _ if path::is_absolute(&file) => Vec::new(),
                _ => vec![file.clone()],
            };
            wanted.extend(maker);
            for text in texts {
                let (scanned, beside) = (self.scanned(&text), path::parent(&file));
                for name in &scanned.0 {
                    if asked.insert((beside.to_owned(), name.clone())) {
                        reached.extend(find(self, name, beside));
                    }
                }
                is_open |= scanned.1;
            }
            if is_open {
                let configured = self.project.frozen.configured.keys();
                reached.extend(configured.filter(|file| path::extension(file) == "h").cloned());
            }
        }
        wanted
    }
}
