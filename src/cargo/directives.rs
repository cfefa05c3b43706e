//! What a build script prints for Cargo, each line without its `cargo::`.

use crate::base::path;
use crate::lower::Handover;
use crate::session::Watched;

fn library(file: &str) -> [String; 2] {
    let name = path::file_name(file);
    let is_archive = path::extension(name) == "a" && !name.ends_with(".dll.a");
    let kind = if is_archive { "static" } else { "dylib" };
    [
        format!("rustc-link-search=native={}", path::parent(file)),
        format!("rustc-link-lib={kind}:+verbatim={name}"),
    ]
}

/// Libraries reach every program that depends on the crate. Other flags reach only its own.
pub fn for_linking(handover: &Handover, build: &str, triple: &str) -> Vec<String> {
    let mut lines: Vec<_> = handover.libraries.iter().flat_map(|file| library(file)).collect();
    let mut flags = handover.flags.iter().map(String::as_str);
    while let Some(flag) = flags.next() {
        let mut value = |option| match flag.strip_prefix(option)? {
            "" => flags.next(),
            joined => Some(joined),
        };
        if let Some(folder) = value("-L") {
            lines.push(format!("rustc-link-search=native={}", path::join(build, folder)));
        } else if let Some(name) = value("-l") {
            lines.push(match name.strip_prefix(':') {
                Some(file) => format!("rustc-link-lib=dylib:+verbatim={file}"),
                None => format!("rustc-link-lib={name}"),
            });
        } else if path::is_absolute(flag) && ["a", "so"].contains(&path::extension(flag)) {
            lines.extend(library(flag));
        } else {
            lines.push(format!("rustc-link-arg={flag}"));
        }
    }
    let runtime = if triple.contains("android") { "c++_shared" } else { "stdc++" };
    lines.extend(handover.needs_cpp.then(|| format!("rustc-link-lib={runtime}")));
    lines
}

pub fn for_rerunning(watched: &Watched, out: &str, always: bool) -> Vec<String> {
    // Cargo watches a folder with all that is below it, so one that holds its own files always
    // differs. A path that does not exist has the same effect, without the search.
    if always || watched.folders.iter().any(|folder| path::is_within(out, folder)) {
        return vec![format!("rerun-if-changed={out}/tepui-always")];
    }
    let is_covered = |path: &str| {
        path::upward(path::parent(path)).any(|folder| watched.folders.contains(folder))
    };
    let paths = watched.folders.iter().chain(&watched.files).filter(|path| !is_covered(path));
    let variables = watched.variables.iter();
    paths
        .map(|path| format!("rerun-if-changed={path}"))
        .chain(variables.map(|name| format!("rerun-if-env-changed={name}")))
        .collect()
}
