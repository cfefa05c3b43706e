//! Reads `compile_commands.json`: for each source its compiler, header folders and other flags.

use super::{Build, Facts, numbered};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Component, Path, PathBuf};

const SEARCHES: [&str; 4] = ["-I", "-isystem", "-iquote", "-idirafter"];
const NAME_OUTPUTS: [&str; 4] = ["-o", "-MF", "-MQ", "-MT"];
const TAKE_A_WORD: [&str; 6] = ["-D", "-U", "-include", "-imacros", "-x", "--param"];
const LEAVE_THE_CODE_ALONE: [&str; 5] =
    ["-c", "-MD", "-pipe", "-Winvalid-pch", "-fno-canonical-system-headers"];
const ONLY_RENAME_OR_COLOUR: [&str; 3] =
    ["-ffile-prefix-map=", "-fdebug-prefix-map=", "-fdiagnostics-color"];

/// The folders that Meson's rules generate files into, and those above them.
pub fn filled_folders(meson: &Build) -> BTreeSet<String> {
    let rules = fs::read_to_string(meson.folder.join("build.ninja")).unwrap();
    let outputs = rules
        .lines()
        .filter_map(|line| line.strip_prefix("build ")?.split_once(": CUSTOM_COMMAND"))
        .flat_map(|(outputs, _)| outputs.split(' '));
    outputs
        .flat_map(|output| Path::new(output).ancestors())
        .map(|folder| format!("$BUILD/{}", folder.display()))
        .collect()
}

pub fn facts(build: &Build, filled: &BTreeSet<String>) -> Facts {
    let database = fs::read(build.folder.join("compile_commands.json")).unwrap();
    let entries: Vec<Value> = serde_json::from_slice(&database).unwrap();
    numbered(entries.iter().map(|entry| describe(build, filled, entry)).collect())
}

fn describe(build: &Build, filled: &BTreeSet<String>, entry: &Value) -> (String, String) {
    let directory = Path::new(entry["directory"].as_str().unwrap());
    let place = |path: &str| build.neutral(tidy(&directory.join(path)).to_str().unwrap());
    let source = place(entry["file"].as_str().unwrap());
    let words: Vec<String> = match entry["command"].as_str() {
        Some(command) => shlex::split(command).unwrap(),
        None => serde_json::from_value(entry["arguments"].clone()).unwrap(),
    };
    let mut words = words.iter().map(String::as_str).filter(|word| {
        !LEAVE_THE_CODE_ALONE.contains(word)
            && !ONLY_RENAME_OR_COLOUR.iter().any(|start| word.starts_with(start))
    });

    let mut programs = words.by_ref().map(|word| word.rsplit('/').next().unwrap());
    let compiler = programs.find(|name| *name != "ccache").unwrap().to_owned();
    let (mut searches, mut flags) = (Vec::new(), Vec::new());
    while let Some(word) = words.next() {
        let search = SEARCHES.iter().find_map(|flag| Some((flag, word.strip_prefix(flag)?)));
        if let Some((flag, folder)) = search {
            let folder = place(if folder.is_empty() { words.next().unwrap() } else { folder });
            // Meson also searches each target's own folder when it holds nothing but objects.
            let is_bare = folder.ends_with(".p") && !filled.contains(&folder);
            let search = format!("{flag}{folder}");
            if !is_bare && !searches.contains(&search) {
                searches.push(search);
            }
        } else if NAME_OUTPUTS.contains(&word) {
            words.next();
        } else if word.starts_with('-') || place(word) != source {
            let value = if TAKE_A_WORD.contains(&word) { words.next().unwrap() } else { "" };
            let flag = build.neutral(&format!("{word}{value}"));
            // Of two equal flags the later counts, as of two equal folders the earlier does.
            flags.retain(|earlier| *earlier != flag);
            flags.push(flag);
        }
    }
    (source, [vec![compiler], searches, flags].concat().join("\n"))
}

/// Resolves `.` and `..` without the disk, since a folder that is searched need not exist.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for component in path.components() {
        match component {
            Component::ParentDir => _ = tidy.pop(),
            _ => tidy.push(component),
        }
    }
    tidy
}
