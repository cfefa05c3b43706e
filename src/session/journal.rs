//! What the latest build that did anything did, and when: the source of `tepui report`.
//!
//! The file is one [`Run`] in the framing of [`codec`]. A build with nothing to do leaves it alone.

use super::load::Loaded;
use crate::base::codec;
use crate::events::{Event, Status};
use crate::graph::Verb;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::time::Instant;

pub const JOURNAL: &str = ".tepui/journal";
pub const FORMAT: &str = "tepui journal 1\n";
/// What is kept of the output of a failure: its end.
const OUTPUT_BYTES: usize = 16 << 10;

#[derive(Serialize, Deserialize)]
pub struct Run {
    pub micros: u64,
    /// In the order in which they ended.
    pub steps: Vec<Step>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Step {
    pub id: String,
    pub kind: Verb,
    pub subject: String,
    pub status: Status,
    /// In microseconds from the start of the build.
    pub end: u64,
    /// For what came from the cache, how long it took when it ran.
    pub millis: u64,
    pub reason: String,
    /// Only of a failure.
    pub output: String,
    /// How many cases a test has, and the names of those that failed.
    pub cases: (usize, Vec<String>),
}

pub struct Journal {
    started: Instant,
    /// Each with its variant, where several run together.
    steps: Mutex<Vec<(Option<String>, Step)>>,
}

impl Journal {
    pub fn start() -> Self {
        Self { started: Instant::now(), steps: Mutex::default() }
    }

    fn now(&self) -> u64 {
        self.started.elapsed().as_micros() as u64
    }

    pub fn record(&self, event: &Event) {
        let &Event::Finished { action, status, millis, output, reason, error, cases, .. } = event
        else {
            return;
        };
        if status == Status::WouldRun || action.kind == Verb::Gather {
            return;
        }
        let output = if status == Status::Failed {
            let tail = output.ceil_char_boundary(output.len().saturating_sub(OUTPUT_BYTES));
            error.iter().fold(output[tail..].to_owned(), |all, error| format!("{all}\n{error}"))
        } else {
            String::new()
        };
        let failed = cases.iter().filter(|case| case.status == Status::Failed);
        let step = Step {
            id: action.id.into(),
            kind: action.kind,
            subject: action.subject.into(),
            status,
            end: self.now(),
            millis,
            reason: reason.unwrap_or_default().into(),
            output,
            cases: (cases.len(), failed.map(|case| case.name.clone()).collect()),
        };
        self.steps.lock().push((action.variant.map(String::from), step));
    }

    /// A build does not fail for want of its report, so neither does this.
    pub fn save(&self, all: &[Loaded]) {
        let steps = self.steps.lock();
        for Loaded { site, .. } in all {
            let own = steps.iter().filter(|(variant, _)| {
                all.len() == 1 || variant.as_ref() == Some(&site.variant.name)
            });
            let run =
                Run { micros: self.now(), steps: own.map(|(_, step)| step.clone()).collect() };
            if run.steps.iter().any(|step| step.kind != Verb::Probe) {
                _ = site.folder.lock().write(JOURNAL, &codec::encode(FORMAT, &run));
            }
        }
    }
}
