//! Meson projects: what holding them against Meson itself, in `tests/meson`, cannot show.

mod checks;
mod errors;
mod evaluation;
mod freshness;
mod recipes;
mod undeclared;
mod wraps;

use crate::support::{BUILD, Fixture, files_below};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

const MAIN: &str = "int main(void) { return VALUE; }\n";

/// A C project without a recipe. `body` follows its `project()`.
fn project(body: &str) -> Fixture {
    let fixture = Fixture::new("");
    fixture.remove("tepui.toml");
    write_build_file(&fixture, body);
    fixture
}

fn write_build_file(fixture: &Fixture, body: &str) {
    let start = "project('demo', 'c', version: '1.2')\ncc = meson.get_compiler('c')\n";
    fixture.write("meson.build", fixture.expand(&format!("{start}{body}\n")));
}

/// All in a build folder but what names its place.
fn products(folder: &Path) -> BTreeMap<PathBuf, blake3::Hash> {
    let describe = |file: PathBuf| {
        let name = file.strip_prefix(folder).unwrap().to_owned();
        let is_own =
            [".tepui", ".gitignore", "compile_commands.json"].iter().any(|it| name.starts_with(it));
        (!is_own).then(|| (name, blake3::hash(&std::fs::read(&file).unwrap())))
    };
    files_below(folder).into_iter().filter_map(describe).collect()
}

/// Builds, holds the folder against a clean build, and gives the exit status of `app`.
#[track_caller]
fn value(fixture: &Fixture, arguments: &str) -> i32 {
    fixture.build(arguments);
    fixture.build(&format!("--plain --no-cache -B $ROOT/clean {arguments}"));
    assert_eq!(products(&fixture.path(BUILD)), products(&fixture.root.join("clean")));
    std::fs::remove_dir_all(fixture.root.join("clean")).unwrap();
    let again = fixture.build(arguments);
    assert_eq!((again.ran(), again.count("cached"), again.count("probes")), (vec![], 0, 0));
    fixture.program(fixture.output("app")).status().unwrap().code().unwrap()
}
