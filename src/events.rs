//! What a build reports while it runs. With `--json`, each event is one line.

use crate::base::Error;
use crate::graph::Verb;
use serde::{Serialize, Serializer};

/// Is called from several threads.
pub type Listener<'a> = &'a (dyn Fn(&Event) + Sync);

#[derive(Debug, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event<'a> {
    /// Something slow that is no action, such as a download.
    Note {
        message: &'a str,
    },
    Warning {
        message: &'a str,
    },
    Started {
        #[serde(flatten)]
        action: Label<'a>,
        /// With real paths, to run in `folder`. Empty for what tepui does itself.
        command: &'a [String],
        folder: &'a str,
    },
    Finished {
        #[serde(flatten)]
        action: Label<'a>,
        status: Status,
        millis: u64,
        /// All that it printed, now or when it was cached. It may have colours.
        output: &'a str,
        /// Why it ran, or would run.
        #[serde(skip_serializing_if = "Option::is_none")]
        reason: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none", serialize_with = "optional_error")]
        error: Option<&'a Error>,
        /// Those of a test with a protocol.
        #[serde(skip_serializing_if = "<[Case]>::is_empty")]
        cases: &'a [Case],
        progress: Progress,
    },
    /// The build cannot start or go on.
    Error {
        #[serde(flatten, serialize_with = "serialize_error")]
        error: &'a Error,
    },
    /// Comes before the summary, if a remote server was called.
    Remote(Traffic),
    Summary(&'a Summary),
}

/// What a build did with a remote server. Results include those of probes.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Traffic {
    /// Results taken from its cache, made by its workers, and sent to it.
    pub hits: usize,
    pub executed: usize,
    pub uploaded: usize,
    pub calls: u64,
    /// The bytes of messages.
    pub sent: u64,
    pub received: u64,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct Label<'a> {
    /// Unique within a build folder.
    pub id: &'a str,
    pub kind: Verb,
    pub subject: &'a str,
    /// Which build it belongs to, where several run together.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variant: Option<&'a str>,
}

/// One check inside a test.
#[derive(Clone, Debug, Serialize)]
pub struct Case {
    pub name: String,
    pub status: Status,
    pub millis: u64,
    /// What it printed if it failed, or why it was skipped.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Ran,
    /// Restored from the cache.
    Cached,
    Failed,
    /// In a dry run.
    WouldRun,
    Passed,
    Skipped,
    /// A test or case failed, and was expected to.
    Xfailed,
}

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
    pub millis_left: u64,
}

/// Probes and precompiled headers serve other actions, and are counted apart from them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    pub ran: usize,
    pub cached: usize,
    pub fresh: usize,
    /// Actions and tests.
    pub failed: usize,
    pub would_run: usize,
    /// How many had to run.
    pub probes: usize,
    pub precompiled: usize,
    /// Compiles that used a precompiled header.
    pub accelerated: usize,
    pub tests: Tests,
    pub millis: u64,
    /// Of tepui itself, in bytes.
    pub peak_memory: u64,
    /// Whether some failure is the recipe's or an input's fault, and not a tool's verdict.
    #[serde(skip)]
    pub invalid: bool,
}

#[derive(Clone, Debug, Default, Serialize)]
pub struct Tests {
    pub passed: usize,
    pub failed: usize,
    pub skipped: usize,
    pub xfailed: usize,
}

impl std::iter::Sum for Summary {
    fn sum<I: Iterator<Item = Self>>(all: I) -> Self {
        all.fold(Self::default(), |a, b| Self {
            ran: a.ran + b.ran,
            cached: a.cached + b.cached,
            fresh: a.fresh + b.fresh,
            failed: a.failed + b.failed,
            would_run: a.would_run + b.would_run,
            probes: a.probes + b.probes,
            precompiled: a.precompiled + b.precompiled,
            accelerated: a.accelerated + b.accelerated,
            tests: Tests {
                passed: a.tests.passed + b.tests.passed,
                failed: a.tests.failed + b.tests.failed,
                skipped: a.tests.skipped + b.tests.skipped,
                xfailed: a.tests.xfailed + b.tests.xfailed,
            },
            millis: a.millis + b.millis,
            peak_memory: a.peak_memory.max(b.peak_memory),
            invalid: a.invalid || b.invalid,
        })
    }
}

impl Tests {
    pub fn total(&self) -> usize {
        self.passed + self.failed + self.skipped + self.xfailed
    }
}

fn serialize_error<S: Serializer>(error: &&Error, serializer: S) -> Result<S::Ok, S::Error> {
    let span = error.span();
    let (file, line) = (span.map(|span| &span.file.path), span.map(|span| span.line()));
    serde_json::json!({ "message": error.to_string(), "file": file, "line": line, "hint": error.advice() }).serialize(serializer)
}

fn optional_error<S: Serializer>(value: &Option<&Error>, serializer: S) -> Result<S::Ok, S::Error> {
    match value {
        Some(value) => serialize_error(value, serializer),
        None => serializer.serialize_none(),
    }
}
