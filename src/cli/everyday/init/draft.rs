//! Guesses a recipe: a program for each `main`, and one library of all the rest.

use super::scan::File;
use crate::base::{Map, Set, path};
use crate::model::Language;
use std::collections::BTreeSet;

/// Headers that call for a flag when linking.
const LINK_FLAGS: [(&str, &str); 5] = [
    ("math.h", "-lm"),
    ("complex.h", "-lm"),
    ("pthread.h", "-pthread"),
    ("thread", "-pthread"),
    ("dlfcn.h", "-ldl"),
];

/// Headers that call for a package.
const PACKAGES: [(&str, &str); 6] = [
    ("zlib.h", "zlib"),
    ("zstd.h", "libzstd"),
    ("expat.h", "expat"),
    ("png.h", "libpng"),
    ("xf86drm.h", "libdrm"),
    ("vulkan/vulkan.h", "vulkan"),
];

/// One that needs no quotes in a heading, and can be a file's.
fn plain_name(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
    if name.is_empty() { "project".into() } else { name }
}

/// Nothing, for an empty list.
fn list(key: &str, items: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let items = Vec::from_iter(items.into_iter().map(|item| item.as_ref().to_owned()));
    if items.is_empty() {
        return String::new();
    }
    format!("{key} = {}\n", crate::cli::tables::array(&items))
}

fn project(folder: &str) -> String {
    format!("[project]\nname = \"{}\"\n", plain_name(folder))
}

pub fn around_meson(folder: &str) -> String {
    project(folder) + "\n# The targets come from meson.build.\n[meson]\n"
}

/// What the `#include` lines of a tree come to.
#[derive(Default)]
struct Includes<'a> {
    folders: BTreeSet<&'a str>,
    /// The files of the tree that some line names.
    found: Set<&'a str>,
    /// The names that are not in the tree.
    foreign: Set<&'a str>,
}

impl<'a> Includes<'a> {
    fn of(tree: &'a [File]) -> Self {
        let mut by_name: Map<&str, Vec<&str>> = Map::default();
        for file in tree {
            by_name.entry(path::file_name(&file.path)).or_default().push(&file.path);
        }
        let mut all = Self::default();
        for file in tree {
            for (name, is_quoted) in &file.includes {
                let candidates = by_name.get(path::file_name(name)).map_or(&[][..], Vec::as_slice);
                let beside = path::resolve(path::parent(&file.path), name);
                if let Some(near) = candidates.iter().find(|it| *is_quoted && **it == beside) {
                    all.found.insert(near);
                } else if let Some((found, folder)) = candidates
                    .iter()
                    .filter_map(|&it| Some((it, folder_for(it, name, *is_quoted)?)))
                    .min_by_key(|(_, folder)| folder.len())
                {
                    all.found.insert(found);
                    all.folders.insert(folder);
                } else {
                    all.foreign.insert(name);
                }
            }
        }
        all
    }

    fn call_for(&self, table: &[(&str, &'static str)]) -> BTreeSet<&'static str> {
        table.iter().filter(|(header, _)| self.foreign.contains(header)).map(|it| it.1).collect()
    }
}

/// The folder from which `name` means `file`. A bare `<time.h>` is more likely the system's than
/// a namesake, unless that lies in a folder for headers.
fn folder_for<'a>(file: &'a str, name: &str, is_quoted: bool) -> Option<&'a str> {
    let folder = match file.strip_suffix(name)? {
        "" => ".",
        folder => folder.strip_suffix('/')?,
    };
    let is_for_headers = matches!(path::file_name(folder), "." | "include" | "inc");
    (is_quoted || is_for_headers || name.contains('/')).then_some(folder)
}

fn stem(file: &str) -> &str {
    let name = path::file_name(file);
    name.rsplit_once('.').map_or(name, |(stem, _)| stem)
}

fn is_test(file: &str) -> bool {
    let words = path::parent(file).split('/').chain(stem(file).split(['_', '-']));
    words.into_iter().any(|word| matches!(word, "test" | "tests"))
}

/// Patterns rather than names, so that a new source needs no edit of the recipe.
fn library_sources(members: &[&File], others: &[&File]) -> String {
    let pattern = |file: &File| {
        path::join(path::parent(&file.path), &format!("*.{}", path::extension(&file.path)))
    };
    let patterns = BTreeSet::from_iter(members.iter().map(|file| pattern(file)));
    let excluded = others.iter().filter(|file| patterns.contains(&pattern(file)));
    list("sources", &patterns) + &list("exclude", excluded.map(|file| &file.path))
}

pub fn recipe(folder: &str, tree: &[File]) -> String {
    let (name, includes) = (plain_name(folder), Includes::of(tree));
    let is_unit = |file: &File| !includes.found.contains(file.path.as_str());
    let sources = tree.iter().filter(|file| Language::of(&file.path).is_some());
    let (members, others): (Vec<_>, Vec<_>) = sources.partition(|it| is_unit(it) && !it.has_main);
    let programs = Vec::from_iter(others.iter().filter(|file| is_unit(file)));
    let packages = includes.call_for(&PACKAGES);
    let settings = |prefix: &str| {
        list("uses", packages.iter().map(|name| format!("package.{name}")))
            + &list(&format!("{prefix}include"), &includes.folders)
            + &list(&format!("{prefix}flags.link"), includes.call_for(&LINK_FLAGS))
    };

    let mut text = project(folder);
    text.extend(packages.iter().map(|name| format!("\n[package.{name}]\n")));
    let library = (!members.is_empty() || programs.len() != 1).then(|| match programs.len() {
        0 => name.clone(),
        _ => format!("{name}_core"),
    });
    if let Some(library) = &library {
        let body = match members.is_empty() {
            true => "kind = \"headers\"\n".into(),
            false => library_sources(&members, &others),
        };
        text += &format!("\n[library.{library}]\n{body}{}", settings("public."));
    }
    let mut taken = Set::from_iter(library.clone());
    for File { path: file, .. } in programs {
        let wanted = match (stem(file), path::file_name(path::parent(file))) {
            ("main", "" | "src" | "source") => name.clone(),
            ("main", folder) => plain_name(folder),
            (stem, _) => plain_name(stem),
        };
        let numbered = (2..).map(|number| format!("{wanted}_{number}"));
        let mut names = std::iter::once(wanted.clone()).chain(numbered);
        let program = names.find(|it| taken.insert(it.clone())).expect("the numbers never end");
        let needs = library.as_ref().map_or_else(|| settings(""), |it| list("uses", [it]));
        text += &format!("\n[executable.{program}]\n{}{needs}", list("sources", [file]));
        if is_test(file) {
            text += &format!("\n[test.{program}]\nrun = \"{program}\"\n");
        }
    }
    text
}
