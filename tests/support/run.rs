//! What one run of a program printed.

use serde_json::Value;
use std::path::Path;
use std::process::Output;
use std::time::{Duration, Instant};

/// The fixture's folder reads as `$ROOT`.
#[derive(Debug)]
pub struct Run {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn new(output: Output, root: &Path) -> Self {
        let text =
            |bytes: &[u8]| String::from_utf8_lossy(bytes).replace(root.to_str().unwrap(), "$ROOT");
        Self {
            status: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, status: i32) -> Self {
        let end = |text: &str| {
            text[text.floor_char_boundary(text.len().saturating_sub(6000))..].to_owned()
        };
        assert_eq!(self.status, Some(status), "\n{}\n{}", end(&self.stdout), end(&self.stderr));
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.exits(0)
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no `{text}` in:\n{}\n{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn events(&self) -> Vec<Value> {
        self.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// A number from the summary, such as `ran` or `tests/passed`.
    #[track_caller]
    pub fn count(&self, name: &str) -> u64 {
        let summary: Value = serde_json::from_str(self.stdout.lines().last().unwrap()).unwrap();
        assert_eq!(summary["event"], "summary");
        summary.pointer(&format!("/{name}")).unwrap().as_u64().unwrap()
    }

    /// The sorted subjects of the actions that ran, probes and precompiled headers aside.
    pub fn ran(&self) -> Vec<String> {
        let counts = |event: &Value| {
            event["status"] == "ran" && event["kind"] != "probe" && event["kind"] != "precompile"
        };
        let mut subjects: Vec<_> = self
            .events()
            .into_iter()
            .filter(counts)
            .map(|event| event["subject"].as_str().unwrap().to_owned())
            .collect();
        subjects.sort();
        subjects
    }
}

/// The limit only turns a hang into a failure.
#[track_caller]
pub fn wait_until(mut happened: impl FnMut() -> bool) {
    let started = Instant::now();
    while !happened() {
        assert!(started.elapsed() < Duration::from_secs(120), "it never happened");
        std::thread::sleep(Duration::from_millis(2));
    }
}
