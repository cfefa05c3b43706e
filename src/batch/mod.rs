//! Batches: several sources compiled as one unit, so that their headers are read once.
//!
//! That can change what the code means, so only a recipe can ask for it. Units follow from the
//! declaration and the names of the files, never from their content, the cores or earlier builds.

mod conflicts;
mod survey;
mod symbols;

pub use survey::{Conflict, Question, Survey};

use crate::base::{Roots, Set};
use crate::graph::Command;
use crate::model::{Batch, Language};

/// Assembly cannot be included, and `#include` has no way to spell some names. Generated sources
/// would hold up their whole unit.
fn can_share(file: &str) -> bool {
    let is_spellable = !file.contains(['"', '\n', '\r']) && !file.contains("??");
    is_spellable && !Language::is_assembly(file) && !Roots::is_built(file)
}

/// The declared groups, then for each language the files that no list names.
fn pools<'a>(batch: &'a Batch, sources: &'a [String]) -> [Vec<Vec<&'a str>>; 2] {
    let shareable =
        |files: &'a [String]| files.iter().map(String::as_str).filter(|file| can_share(file));
    let named: Set<&str> =
        batch.groups.iter().flatten().chain(&batch.alone).map(String::as_str).collect();
    let rest = |language| {
        shareable(sources)
            .filter(|file| Language::of(file) == Some(language) && !named.contains(file))
            .collect()
    };
    [
        batch.groups.iter().map(|group| shareable(group).collect()).collect(),
        Language::ALL.map(rest).into(),
    ]
}

/// Cuts `files` into the fewest runs of at most `size`, as even as they can be.
fn cut<'a, 'f>(files: &'a [&'f str], size: usize) -> impl Iterator<Item = Vec<&'f str>> + 'a {
    let count = files.len().div_ceil(size.max(1));
    (0..count).map(move |index| {
        files[index * files.len() / count..(index + 1) * files.len() / count].to_vec()
    })
}

/// The units of two files or more.
pub fn units<'a>(batch: &'a Batch, sources: &'a [String]) -> Vec<Vec<&'a str>> {
    let [mut units, rest] = pools(batch, sources);
    units.extend(rest.iter().flat_map(|files| cut(files, batch.size)));
    units.retain(|unit| unit.len() > 1);
    units
}

/// Compiles `files` as one unit with the `shared` command of their target, and `options`.
pub fn command(
    shared: &Command,
    clang: bool,
    files: &[&str],
    undefine: &[String],
    options: &[&str],
) -> Command {
    let language = Language::of(files[0]).expect("sources have a language");
    let mut own = vec!["-x", language.option(), "-"];
    let maps = [Roots::PROJECT, Roots::SOURCES].map(|link| format!("-ffile-prefix-map=./{link}/="));
    match (clang, language) {
        // Clang puts `./` before what its standard input includes.
        (true, _) => own.extend(maps.iter().map(String::as_str)),
        // GCC takes every included file for a header, where a nameless namespace is suspect.
        (false, Language::Cpp) => own.push("-Wno-subobject-linkage"),
        (false, Language::C) => {}
    }
    let forget: String = undefine.iter().map(|name| format!("#undef {name}\n")).collect();
    Command {
        stdin: files.iter().map(|file| format!("#include \"{file}\"\n{forget}")).collect(),
        family: None,
        ..shared.with(&[&own, options].concat())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_is_in_at_most_one_unit_and_units_are_even() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let name = |index| format!("/s/{index}.{}", ["c", "cpp", "S"][random.usize(..3)]);
            let sources: Vec<String> = (0..60).map(name).collect();
            let batch = Batch {
                size: random.usize(1..30),
                alone: sources[..5].to_vec(),
                ..Batch::default()
            };
            let units = units(&batch, &sources);
            let all = units.concat();
            assert_eq!(all.len(), Set::from_iter(&all).len());
            assert!(
                all.iter()
                    .all(|file| !file.ends_with('S')
                        && !batch.alone.iter().any(|alone| alone == file))
            );
            for unit in &units {
                assert!(unit.iter().all(|file| Language::of(file) == Language::of(unit[0])));
                let mut alike =
                    units.iter().filter(|other| Language::of(other[0]) == Language::of(unit[0]));
                assert!(
                    unit.len() <= batch.size
                        && alike.all(|other| other.len().abs_diff(unit.len()) <= 1)
                );
            }
        }
    }
}
