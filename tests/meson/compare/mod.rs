//! Compares Meson's work with tepui's. Each side is reduced to facts, which must be equal.
//!
//! Each function takes Meson's side first, and gives a report that is empty if they agree.

mod compiles;
mod files;
mod report;

use report::{Facts, report};
use serde_json::Value;
use std::path::{Component, Path, PathBuf};

/// How tepui's commands get from the build folder to the sources, where Meson's use `..`.
const LINK_TO_SOURCE: &str = ".tepui/project";

/// A build folder, and the sources that it was made from.
pub struct Build {
    source: PathBuf,
    folder: PathBuf,
    /// Each way to write one of the two folders, and what stands for it.
    spellings: Vec<(String, &'static str)>,
}

impl Build {
    pub fn new(source: &Path, folder: &Path) -> Self {
        let shared = folder.ancestors().find(|above| source.starts_with(above)).unwrap();
        let up = folder.strip_prefix(shared).unwrap().iter().map(|_| Component::ParentDir);
        let relative = PathBuf::from_iter(up).join(source.strip_prefix(shared).unwrap());
        let spellings = [
            (&*folder.join(&relative), "$SOURCE"),
            (&folder.join(LINK_TO_SOURCE), "$SOURCE"),
            (Path::new(LINK_TO_SOURCE), "$SOURCE"),
            (folder, "$BUILD"),
            (&relative, "$SOURCE"),
            (source, "$SOURCE"),
        ];
        Self {
            source: source.into(),
            folder: folder.into(),
            spellings: spellings.map(|(path, name)| (path.display().to_string(), name)).into(),
        }
    }

    /// `text` without what depends on where the build folder is.
    fn neutral(&self, text: &str) -> String {
        self.spellings.iter().fold(text.into(), |text, (path, name)| text.replace(path, name))
    }
}

/// The compile commands, and the files in the build folders. A `varying` file only has to exist.
pub fn builds(builds: &[Build; 2], varying: &[String]) -> String {
    let names = files::products(&builds[0].folder);
    let facts = |build| {
        let mut facts = files::built(build, &names);
        facts
            .iter_mut()
            .filter(|(name, _)| varying.contains(name))
            .for_each(|(_, fact)| fact.clear());
        facts
    };
    compiles(builds) + &report("built", builds.each_ref().map(facts))
}

fn compiles(builds: &[Build; 2]) -> String {
    let filled = compiles::filled_folders(&builds[0]);
    let facts = builds.each_ref().map(|build| compiles::facts(build, &filled));
    assert!(!facts[0].is_empty(), "Meson compiles nothing in {}", builds[0].source.display());
    report("compiled", facts)
}

pub fn installs(builds: &[Build; 2], stages: [&Path; 2]) -> String {
    report("installed", [0, 1].map(|side| files::installed(&builds[side], stages[side])))
}

/// The lists of `meson introspect --tests` and of `tepui test --list --json`.
pub fn tests(meson: &Value, tepui: &Value) -> String {
    let facts = |(list, key): (&Value, &str)| {
        let describe = |test: &Value| {
            let mut suites: Vec<String> = serde_json::from_value(test[key].clone()).unwrap();
            suites.sort();
            (test["name"].as_str().unwrap().to_owned(), format!("suites {}", suites.join(", ")))
        };
        numbered(list.as_array().unwrap().iter().map(describe).collect())
    };
    report("test", [(meson, "suite"), (tepui, "suites")].map(facts))
}

/// Keeps apart the facts about subjects of one name, whatever their order.
fn numbered(mut pairs: Vec<(String, String)>) -> Facts {
    pairs.sort();
    let mut facts = Facts::new();
    for namesakes in pairs.chunk_by(|one, other| one.0 == other.0) {
        for (index, (name, fact)) in namesakes.iter().enumerate() {
            let number = if index == 0 { String::new() } else { format!(" ({})", index + 1) };
            facts.insert(format!("{name}{number}"), fact.clone());
        }
    }
    facts
}
