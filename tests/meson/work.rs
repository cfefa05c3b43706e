//! The folder that outlasts a run, so that Meson's builds are made once.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// A place in the work folder. Its parent exists.
pub fn path(name: &str) -> PathBuf {
    let default = || Path::new(env!("CARGO_TARGET_TMPDIR")).join("meson");
    let path = env::var_os("MESON_WORK").map_or_else(default, PathBuf::from).join(name);
    let parent = path.parent().unwrap();
    fs::create_dir_all(parent).unwrap();
    parent.canonicalize().unwrap().join(path.file_name().unwrap())
}

/// Like `path`, with nothing left there from an earlier run.
pub fn vacant(name: &str) -> PathBuf {
    let path = path(name);
    _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
    assert!(!path.exists(), "cannot remove {}", path.display());
    path
}

/// Gives the folder of an archive in `cache/`, which is unpacked anew if its pin has changed.
pub fn unpack(name: &str, file: &str, sha256: &str) -> PathBuf {
    let name = format!("src/{name}");
    once(&name, sha256, |folder| {
        let archive = Path::new(CHECKOUT).join("cache").join(file);
        assert!(archive.exists(), "cache/{file} is missing: run `scripts/setup slow`");
        let digest = run(Command::new("sha256sum").arg(&archive));
        assert!(digest.starts_with(sha256), "cache/{file} is not the pinned archive");
        fs::create_dir(folder).unwrap();
        let mut tar = Command::new("tar");
        run(tar
            .args(["--strip-components=1", "--no-same-owner", "-xf"])
            .arg(archive)
            .current_dir(folder));
    });
    path(&name)
}

/// Has `make` fill the place `name`, unless it did so before from the same `ingredients`.
pub fn once(name: &str, ingredients: &str, make: impl FnOnce(&Path)) {
    let record = format!("{name}.made-from");
    if !path(name).exists()
        || !fs::read_to_string(path(&record)).is_ok_and(|old| old == ingredients)
    {
        let record = vacant(&record);
        make(&vacant(name));
        fs::write(record, ingredients).unwrap();
    }
}

/// Gives the stdout of a command that must succeed.
pub fn run(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// The items that `variable` lists, if it is set. A name that picks nothing is a mistake.
pub fn picked<'a, T>(
    variable: &str,
    items: &'a [T],
    is_called: impl Fn(&T, &str) -> bool,
) -> Option<Vec<&'a T>> {
    let pick = |name| {
        let found: Vec<_> = items.iter().filter(|item| is_called(item, name)).collect();
        assert!(!found.is_empty(), "{variable} names `{name}`, which does not exist");
        found
    };
    Some(env::var(variable).ok()?.split(',').flat_map(pick).collect())
}
