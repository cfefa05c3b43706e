//! Guesses a recipe: a program for each `main`, and libraries of the rest.

use super::scan::File;
use crate::base::{Map, Set, path, text};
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

/// One that needs no escapes in a string, and can be a file's.
fn plain_name(name: &str) -> String {
    let name = name.replace(|c: char| !c.is_alphanumeric() && c != '-', "_");
    if name.is_empty() { "project".into() } else { name }
}

fn heading(kind: &str, name: &str) -> String {
    let quote = if name.is_ascii() { "" } else { "\"" };
    format!("\n[{kind}.{quote}{name}{quote}]\n")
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

fn has_test<'a>(mut words: impl Iterator<Item = &'a str>) -> bool {
    words.any(|word| matches!(word, "test" | "tests"))
}

fn is_among_tests(file: &str) -> bool {
    has_test(path::parent(file).split('/'))
}

fn is_test(file: &str) -> bool {
    is_among_tests(file) || has_test(path::stem(file).split(['_', '-']))
}

/// Takes out the files that define what a file beside other programs does too, since a linker
/// would silently take the first. Gives each with the folder of its own programs.
fn take_rivals<'a>(members: &mut Vec<&'a File>, programs: &[&'a File]) -> Vec<(&'a str, &'a str)> {
    let folders = Set::from_iter(programs.iter().map(|it| path::parent(&it.path)));
    let home = |file: &'a File| {
        let above = path::upward(path::parent(&file.path));
        above.chain([""]).find(|folder| folders.contains(folder))
    };
    let mut homes: Map<&str, Set<Option<&str>>> = Map::default();
    for &file in members.iter() {
        for symbol in &file.symbols {
            homes.entry(symbol).or_default().insert(home(file));
        }
    }
    let is_rival = |file: &File| file.symbols.iter().any(|it| homes[it.as_str()].len() > 1);
    let rivals = members.extract_if(.., |file| home(file).is_some() && is_rival(file));
    rivals.filter_map(|file| Some((file.path.as_str(), home(file)?))).collect()
}

/// Patterns rather than names, so that a new source needs no edit of the recipe.
fn library_sources(members: &[&File], tree: &[File]) -> String {
    let pattern = |file: &File| {
        path::join(path::parent(&file.path), &format!("*.{}", path::extension(&file.path)))
    };
    let patterns = BTreeSet::from_iter(members.iter().map(|file| pattern(file)));
    let own = Set::from_iter(members.iter().map(|file| &file.path));
    let excluded = tree
        .iter()
        .filter(|file| !own.contains(&file.path))
        .filter(|file| patterns.contains(&pattern(file)));
    list("sources", &patterns) + &list("exclude", excluded.map(|file| &file.path))
}

pub fn recipe(folder: &str, tree: &[File]) -> String {
    let (name, includes) = (plain_name(folder), Includes::of(tree));
    let is_unit = |file: &File| !includes.found.contains(file.path.as_str());
    let sources = tree.iter().filter(|file| Language::of(&file.path).is_some());
    let (programs, members): (Vec<_>, Vec<_>) =
        sources.filter(|it| is_unit(it)).partition(|it| it.has_main);
    let (mut helpers, mut members): (Vec<_>, Vec<_>) =
        members.into_iter().partition(|it| is_among_tests(&it.path));
    let rivals = [&mut members, &mut helpers].map(|it| take_rivals(it, &programs)).concat();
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
            false => library_sources(&members, tree),
        };
        text += &(heading("library", library) + &body + &settings("public."));
    }
    let needs = |library: Option<&String>, prefix: &str| {
        library.map_or_else(|| settings(prefix), |it| list("uses", [it]))
    };
    let testing = (!helpers.is_empty()).then(|| format!("{name}_testing"));
    if let Some(testing) = &testing {
        text += &heading("library", testing);
        text += &(library_sources(&helpers, tree) + &needs(library.as_ref(), "public."));
    }
    let mut taken = Set::from_iter(library.iter().chain(&testing).cloned());
    for File { path: file, .. } in programs {
        let wanted = match (path::stem(file), path::file_name(path::parent(file))) {
            ("main", "" | "src" | "source") => name.clone(),
            ("main", folder) => plain_name(folder),
            (stem, _) => plain_name(stem),
        };
        let program = text::free_name(&wanted, |name| taken.insert(name.clone()));
        let own = rivals.iter().filter(|(_, home)| *home == path::parent(file)).map(|it| it.0);
        let used = testing.as_ref().filter(|_| is_test(file)).or(library.as_ref());
        text += &heading("executable", &program);
        text += &(list("sources", [file.as_str()].into_iter().chain(own)) + &needs(used, ""));
        if is_test(file) {
            text += &format!("{}run = \"{program}\"\n", heading("test", &program));
        }
    }
    text
}
