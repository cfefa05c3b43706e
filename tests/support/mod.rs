//! A small project in a temporary folder, and the real binary to run on it.

#![allow(dead_code, unused_imports, reason = "each test program uses a part")]

mod recipe;
mod run;

pub use recipe::MesonRecipe;
pub use run::{Run, wait_until};

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use tempfile::TempDir;

pub const TEPUI: &str = env!("CARGO_BIN_EXE_tepui");
pub const BUILD: &str = "build/native-debug";
pub const APP: &str = "[executable.app]\nsources = ['*.c']\n";

/// The project is in `project/`. Beside it are `cache/`, and `tools/`, which is first on `PATH`.
pub struct Fixture {
    _folder: TempDir,
    pub root: PathBuf,
    pub project: PathBuf,
    pub variables: BTreeMap<String, String>,
}

impl Fixture {
    /// `tables` is the recipe without its `[project]`.
    pub fn new(tables: &str) -> Self {
        let folder = tempfile::Builder::new().prefix("tepui-test-").tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let variables = [
            ("PATH", "$ROOT/tools:/usr/bin:/bin"),
            ("HOME", "$ROOT/home"),
            ("TEPUI_CACHE", "$ROOT/cache"),
        ];
        let mut fixture = Self {
            _folder: folder,
            project: root.join("project"),
            root,
            variables: BTreeMap::new(),
        };
        variables.iter().for_each(|(name, value)| fixture.set(name, value));
        fixture.recipe(tables);
        fixture
    }

    /// An executable `app` whose exit status is `VALUE`, which `prelude` must define.
    pub fn app(tables: &str, prelude: &str) -> Self {
        Self::new(&format!("{APP}{tables}"))
            .with("main.c", format!("{prelude}\nint main(void) {{ return VALUE; }}\n"))
    }

    pub fn recipe(&self, tables: &str) {
        self.write("tepui.toml", self.expand(&format!("[project]\nname = 'test'\n\n{tables}")));
    }

    /// Fills in `$ROOT`.
    pub fn expand(&self, text: &str) -> String {
        text.replace("$ROOT", self.root.to_str().unwrap())
    }

    pub fn set(&mut self, name: &str, value: &str) {
        self.variables.insert(name.into(), self.expand(value));
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.project.join(name)
    }

    pub fn output(&self, name: &str) -> PathBuf {
        self.path(BUILD).join(name)
    }

    pub fn with(self, name: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(name, content);
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        let file =
            name.strip_prefix("../").map_or(self.path(name), |beside| self.root.join(beside));
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
    }

    /// Writes a shell script. Another process does it, so that no child of this one holds it open.
    pub fn script(&self, name: &str, body: &str) {
        self.write(&format!("{name}.text"), self.expand(&format!("#!/bin/sh\n{body}\n")));
        self.shell(&format!("install -m755 {name}.text {name} && rm {name}.text"));
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    pub fn remove(&self, name: &str) {
        fs::remove_file(self.path(name)).or_else(|_| fs::remove_dir_all(self.path(name))).unwrap();
    }

    pub fn edit(&self, name: &str, from: &str, to: &str) {
        let text = self.read(name);
        assert!(text.contains(from), "{name} has no {from}");
        self.write(name, text.replace(from, to));
    }

    pub fn edit_keeping_mtime(&self, name: &str, from: &str, to: &str) {
        let before = fs::metadata(self.path(name)).unwrap().modified().unwrap();
        self.edit(name, from, to);
        File::open(self.path(name)).unwrap().set_modified(before).unwrap();
    }

    /// Moves on to a copy of the project without its build folder, as a new checkout would be.
    pub fn check_out(&mut self, name: &str) {
        let copy = self.root.join(name);
        self.shell(&format!(
            "mkdir -p '{0}' && tar c --exclude=./build . | tar x -m -C '{0}'",
            copy.display()
        ));
        self.project = copy;
    }

    pub fn program(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.current_dir(&self.project).env_clear().envs(&self.variables).stdin(Stdio::null());
        command
    }

    /// `arguments` are split as a shell would.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = self.program(TEPUI);
        command.args(shlex::split(&self.expand(arguments)).unwrap());
        command
    }

    pub fn tepui(&self, arguments: &str) -> Run {
        self.finish(&mut self.command(arguments))
    }

    pub fn finish(&self, command: &mut Command) -> Run {
        Run::new(command.output().unwrap(), &self.root)
    }

    /// Runs a script that must succeed, and gives its stdout. `$TEPUI` is the binary.
    #[track_caller]
    pub fn shell(&self, script: &str) -> String {
        self.finish(self.program("/bin/sh").args(["-ec", &self.expand(script)]).env("TEPUI", TEPUI))
            .succeeds()
            .stdout
    }

    #[track_caller]
    pub fn build(&self, arguments: &str) -> Run {
        self.tepui(&format!("build --json {arguments}")).succeeds()
    }

    /// Builds, holds the result against a clean build, and gives the exit status of `app`.
    #[track_caller]
    pub fn value(&self) -> i32 {
        self.value_with("")
    }

    #[track_caller]
    pub fn value_with(&self, arguments: &str) -> i32 {
        self.build(&format!("-B {BUILD} {arguments}"));
        self.assert_clean(arguments);
        self.program(self.output("bin/app")).status().unwrap().code().unwrap()
    }

    /// The oracle: the outputs equal those of a plain, uncached build in a new folder, and
    /// another build runs nothing.
    #[track_caller]
    pub fn assert_clean(&self, arguments: &str) {
        self.assert_matches(&self.clean_outputs(arguments), arguments);
    }

    #[track_caller]
    pub fn clean_outputs(&self, arguments: &str) -> Outputs {
        self.build(&format!("--plain --no-cache -B $ROOT/clean {arguments}"));
        let clean = outputs(&self.root.join("clean"));
        fs::remove_dir_all(self.root.join("clean")).unwrap();
        clean
    }

    #[track_caller]
    pub fn assert_matches(&self, clean: &Outputs, arguments: &str) {
        assert_equal(&outputs(&self.path(BUILD)), clean);
        let again = self.build(&format!("-B {BUILD} {arguments}"));
        assert_eq!((again.ran(), again.count("cached"), again.count("probes")), (vec![], 0, 0));
    }
}

/// Every file below `folder`, sorted.
pub fn files_below(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    let mut files: Vec<_> =
        entries
            .flat_map(|path| {
                if path.is_dir() && !path.is_symlink() { files_below(&path) } else { vec![path] }
            })
            .collect();
    files.sort();
    files
}

/// The digest of each output of a build folder, and whether it is executable.
pub type Outputs = BTreeMap<PathBuf, (blake3::Hash, bool)>;

pub fn outputs(build: &Path) -> Outputs {
    let describe = |file: PathBuf| {
        let executable = file.metadata().unwrap().permissions().mode() & 0o100 != 0;
        (
            file.strip_prefix(build).unwrap().to_owned(),
            (blake3::hash(&fs::read(&file).unwrap()), executable),
        )
    };
    ["bin", "lib", "gen", "obj", "tools"]
        .iter()
        .flat_map(|folder| files_below(&build.join(folder)))
        .map(describe)
        .collect()
}

#[track_caller]
pub fn assert_same_outputs(one: &Path, other: &Path) {
    assert_equal(&outputs(one), &outputs(other));
}

#[track_caller]
fn assert_equal(one: &Outputs, other: &Outputs) {
    let differing: std::collections::BTreeSet<_> =
        one.keys().chain(other.keys()).filter(|file| one.get(*file) != other.get(*file)).collect();
    assert!(!one.is_empty() && differing.is_empty(), "these outputs differ: {differing:#?}");
}
