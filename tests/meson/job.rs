//! Runs Meson and tepui on a project, in one environment, and logs what they print.

use crate::support::TEPUI;
use crate::work::{self, CHECKOUT};
use serde_json::Value;
use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

/// Naming the compilers keeps Meson from ccache. Mesa is to find LLVM without CMake.
pub const VARIABLES: [(&str, &str); 9] = [
    ("PATH", "/usr/bin:/bin"),
    ("HOME", "/nonexistent"),
    ("LC_ALL", "C.UTF-8"),
    ("CC", "gcc"),
    ("CXX", "g++"),
    ("LLVM_CONFIG", "llvm-config-15"),
    ("CMAKE", "/bin/false"),
    ("PYTHONDONTWRITEBYTECODE", "1"),
    ("PYTHONHASHSEED", "0"),
];

pub fn peer(name: &str) -> String {
    format!("{CHECKOUT}/cache/peers/bin/{name}")
}

/// One project in one build folder.
#[derive(Clone, Default)]
pub struct Job {
    pub source: PathBuf,
    pub build: PathBuf,
    pub options: Vec<String>,
    pub native_file: Option<PathBuf>,
    pub cross_file: Option<PathBuf>,
    pub variables: Vec<(String, String)>,
    pub log: PathBuf,
    /// For each step; 0 is no limit.
    pub seconds: u32,
}

/// A step that failed.
#[derive(Debug)]
pub struct Failure {
    pub step: &'static str,
    pub output: String,
}

impl std::fmt::Display for Failure {
    /// The step, and the first line that looks like its cause.
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        let is_cause = |line: &&str| {
            ["error:", "ERROR:", "FAIL", "panicked"].iter().any(|sign| line.contains(sign))
        };
        let line = self.output.lines().find(is_cause).or(self.output.lines().last());
        write!(formatter, "{}: {}", self.step, line.unwrap_or("it printed nothing").trim())
    }
}

/// The stdout of a step.
pub type Step = Result<String, Failure>;

impl Job {
    fn command(&self, program: &str) -> Command {
        let mut command = Command::new("timeout");
        command.args(["--verbose", "--kill-after=5", &self.seconds.to_string(), program]);
        command.stdin(Stdio::null()).env_clear().envs(VARIABLES).envs(self.variables.clone());
        command
    }

    fn finish(&self, step: &'static str, command: &mut Command) -> Step {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        let mut log = File::options().append(true).create(true).open(&self.log).unwrap();
        writeln!(log, "$ {command:?}\n{stdout}{stderr}{}\n", output.status).unwrap();
        match output.status.success() {
            true => Ok(stdout.into_owned()),
            false => Err(Failure { step, output: format!("{stdout}{stderr}") }),
        }
    }

    fn meson(&self, step: &'static str, arguments: impl FnOnce(&mut Command)) -> Step {
        let mut command = self.command(&peer("meson"));
        arguments(command.env("NINJA", peer("ninja")).arg(step));
        self.finish(step, &mut command)
    }

    pub fn meson_setup(&self) -> Step {
        self.meson("setup", |command| {
            command.args([&self.build, &self.source]).args(&self.options);
            command.arg("--wrap-mode=nodownload");
            add_files(
                command,
                [("--native-file", &self.native_file), ("--cross-file", &self.cross_file)],
            );
        })
    }

    /// Builds first.
    pub fn meson_install(&self, stage: &Path) -> Step {
        self.meson("install", |command| {
            command.arg("-C").arg(&self.build).arg("--destdir").arg(stage);
        })
    }

    pub fn meson_tests(&self) -> Result<Value, Failure> {
        let list =
            self.meson("introspect", |command| _ = command.arg(&self.build).arg("--tests"))?;
        Ok(serde_json::from_str(&list).unwrap())
    }

    pub fn tepui(&self, step: &'static str, arguments: &[&str]) -> Step {
        let mut command = self.command(&std::env::var("TEPUI_BINARY").unwrap_or(TEPUI.into()));
        command.arg(step).arg("-C").arg(&self.source).arg("-B").arg(&self.build);
        command.arg("--offline").args(&self.options).args(arguments);
        let native = if self.cross_file.is_some() { "--build-toolchain" } else { "--toolchain" };
        add_files(&mut command, [(native, &self.native_file), ("--toolchain", &self.cross_file)]);
        self.finish(step, command.env("TEPUI_CACHE", work::path("store")))
    }

    pub fn tepui_install(&self, stage: &Path) -> Step {
        self.tepui("install", &["--destdir", stage.to_str().unwrap()])
    }

    pub fn tepui_tests(&self) -> Result<Value, Failure> {
        let events = self.tepui("test", &["--list", "--json"])?;
        let mut answer: Value = serde_json::from_str(events.lines().last().unwrap()).unwrap();
        Ok(answer["targets"].take())
    }
}

fn add_files(command: &mut Command, files: [(&str, &Option<PathBuf>); 2]) {
    for (flag, file) in files {
        if let Some(file) = file {
            command.arg(flag).arg(file);
        }
    }
}
