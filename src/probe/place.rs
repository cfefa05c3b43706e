//! From the paths that a recipe writes to portable ones.

use super::World;
use crate::base::path;

/// Options that take a path, joined to them or as the next word.
const PATH_OPTIONS: [&str; 9] = [
    "-I",
    "-L",
    "-T",
    "-isystem",
    "-iquote",
    "-idirafter",
    "@",
    "-Wl,--version-script=",
    "-Wl,--dynamic-list=",
];
const HEADER_OPTIONS: [&str; 2] = ["-include", "-imacros"];

/// The folder that a table's relative paths start from.
#[derive(Clone)]
pub struct Place<'a> {
    pub real: String,
    world: &'a dyn World,
    /// Whether only relative steps lead here from the recipe, so that it moves with the project.
    follows_project: bool,
}

impl<'a> Place<'a> {
    pub fn at(folder: &str, world: &'a dyn World) -> Self {
        Self { real: folder.to_owned(), world, follows_project: false }
    }

    /// The folder of a recipe file.
    pub fn of_recipe(folder: &str, world: &'a dyn World) -> Self {
        Self { follows_project: true, ..Self::at(folder, world) }
    }

    pub fn enter(&self, folder: &str) -> Self {
        let follows_project = self.follows_project && !path::is_absolute(folder);
        Self { real: path::resolve(&self.real, folder), world: self.world, follows_project }
    }

    pub fn portable(&self, path: &str) -> String {
        match self.enter(path) {
            Self { real, follows_project: true, .. } => self.world.roots().beside_project(&real),
            Self { real, .. } => self.world.roots().portable(&real),
        }
    }

    /// Compilers run in the build folder, so paths in flags are rewritten to hold there.
    pub fn anchor_flags(&self, flags: &mut [String]) {
        let mut previous = String::new();
        for flag in flags {
            let anchored = self.anchor(flag, &previous);
            previous = std::mem::replace(flag, anchored);
        }
    }

    fn anchor(&self, flag: &str, previous: &str) -> String {
        // A macro's value and a run path are used when the program runs.
        if previous == "-D"
            || flag.starts_with("-D")
            || [flag, previous].iter().any(|flag| flag.contains("rpath"))
        {
            return flag.to_owned();
        }
        // The compiler goes on to search the include path for such a header.
        if HEADER_OPTIONS.contains(&previous) {
            return Some(self.portable(flag))
                .filter(|file| self.world.is_file(file))
                .unwrap_or_else(|| self.world.roots().linked_text(flag));
        }
        let joined =
            PATH_OPTIONS.iter().find_map(|option| Some((*option, flag.strip_prefix(option)?)));
        match PATH_OPTIONS.contains(&previous).then_some(("", flag)).or(joined) {
            // `=` starts a path in the system root, and `-Ttext=` and its kin take an address.
            Some((option, path))
                if !(path.is_empty()
                    || path.starts_with(['=', '-'])
                    || option == "-T" && path.contains('=')) =>
            {
                format!("{option}{}", self.portable(path))
            }
            _ => self.world.roots().linked_text(flag),
        }
    }
}
