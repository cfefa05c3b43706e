//! Describes files: a link by its target, a linked binary by its interface, and others by their bytes.

use super::{Build, Facts};
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

const MESONS_OWN: [&str; 11] = [
    "meson-info",
    "meson-logs",
    "meson-private",
    "meson-uninstalled",
    "build.ninja",
    "compile_commands.json",
    "CACHEDIR.TAG",
    ".ninja_deps",
    ".ninja_log",
    ".gitignore",
    ".hgignore",
];
const BY_PRODUCTS: [&str; 5] = ["o", "d", "gch", "rsp", "symbols"];

/// All that is below `root`, folders too, as paths from there.
fn entries(root: &Path) -> Vec<PathBuf> {
    let (mut found, mut folders) = (Vec::new(), vec![root.to_owned()]);
    while let Some(folder) = folders.pop() {
        for entry in fs::read_dir(folder).into_iter().flatten().map(Result::unwrap) {
            found.push(entry.path().strip_prefix(root).unwrap().to_owned());
            folders.extend(entry.file_type().unwrap().is_dir().then(|| entry.path()));
        }
    }
    found
}

/// What Meson configured, generated and linked. Its `.pc` files are compared once installed.
pub fn products(folder: &Path) -> Vec<PathBuf> {
    let is_product = |name: &PathBuf| {
        !MESONS_OWN.iter().any(|own| name.starts_with(own))
            && !BY_PRODUCTS.iter().any(|ending| name.extension().is_some_and(|end| end == *ending))
            && !folder.join(name).is_dir()
    };
    entries(folder).into_iter().filter(is_product).collect()
}

pub fn built(build: &Build, names: &[PathBuf]) -> Facts {
    let fact = |name: &PathBuf| {
        let file = build.folder.join(name);
        file.symlink_metadata()
            .is_ok()
            .then(|| (name.display().to_string(), describe(build, &file)))
    };
    names.iter().filter_map(fact).collect()
}

pub fn installed(build: &Build, stage: &Path) -> Facts {
    let fact = |name: PathBuf| {
        let file = stage.join(&name);
        let mode = file.symlink_metadata().unwrap().permissions().mode() & 0o7777;
        (name.display().to_string(), format!("mode {mode:o}\n{}", describe(build, &file)))
    };
    entries(stage).into_iter().map(fact).collect()
}

fn describe(build: &Build, file: &Path) -> String {
    if let Ok(target) = file.read_link() {
        return format!("a link to {}", target.display());
    } else if file.is_dir() {
        return "a folder".into();
    }
    let bytes = fs::read(file).unwrap();
    if bytes.starts_with(b"\x7fELF") {
        format!("a binary\n{}", interface(file))
    } else if bytes.starts_with(b"!<arch>\n") || bytes.starts_with(b"!<thin>\n") {
        "a static library".into()
    } else {
        let text = String::from_utf8(bytes)
            .unwrap_or_else(|error| format!("data {}", blake3::hash(error.as_bytes())));
        format!("a file\n{}", build.neutral(&text))
    }
}

/// The soname, the needed libraries, and the exported symbols with their versions.
fn interface(file: &Path) -> String {
    let mut readelf = Command::new("readelf");
    let output = readelf.args(["-W", "-d", "--dyn-syms"]).arg(file).env("LC_ALL", "C").output();
    let output = output.unwrap();
    assert!(output.status.success(), "readelf cannot read {}", file.display());
    let fact = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
        [_, tag @ ("(NEEDED)" | "(SONAME)"), .., name] => Some(format!("{tag} {name}")),
        [
            _,
            _,
            _,
            kind,
            binding @ ("GLOBAL" | "WEAK" | "UNIQUE"),
            visibility,
            section,
            name,
            ..,
        ] => (section != "UND").then(|| format!("exports {name} {kind} {binding} {visibility}")),
        _ => None,
    };
    let mut facts: Vec<_> =
        String::from_utf8_lossy(&output.stdout).lines().filter_map(fact).collect();
    facts.sort();
    facts.join("\n")
}
