//! How a job ended.

use super::run::Failure;
use crate::base::{Error, ErrorKind};
use crate::events::{Case, Status, Summary};
use crate::facts::{Reason, Record};
use crate::graph::Verb;

pub struct Ending {
    /// `None` if there was nothing to do.
    pub status: Option<Status>,
    pub millis: u64,
    pub peak_memory: Option<u64>,
    pub log: String,
    pub cases: Vec<Case>,
    pub reason: Option<Reason>,
    pub error: Option<Error>,
}

impl Ending {
    pub fn new(status: Option<Status>) -> Self {
        Self {
            status,
            millis: 0,
            peak_memory: None,
            log: String::new(),
            cases: Vec::new(),
            reason: None,
            error: None,
        }
    }

    pub fn of(record: &Record) -> Self {
        let outcome = &record.outcome;
        // What a probe prints is an answer, not a message.
        let log = if outcome.success { outcome.log.clone() } else { String::new() };
        match record.from_cache {
            true => Self { log, ..Self::new(Some(Status::Cached)) },
            false => {
                let (peak_memory, reason) =
                    (Some(outcome.peak_memory), Some(record.reason.clone()));
                Self {
                    log,
                    millis: outcome.millis,
                    peak_memory,
                    reason,
                    ..Self::new(Some(Status::Ran))
                }
            }
        }
    }

    pub fn failed(failure: Failure) -> Self {
        Self {
            log: failure.log,
            millis: failure.millis,
            error: Some(failure.error),
            ..Self::new(Some(Status::Failed))
        }
    }

    pub fn count(&self, verb: Verb, summary: &mut Summary) {
        summary.invalid |=
            self.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Invalid);
        summary.tests.failed +=
            usize::from(verb == Verb::Test && self.status == Some(Status::Failed));
        *match (verb, self.status) {
            (_, Some(Status::Failed)) => &mut summary.failed,
            (Verb::Probe, Some(Status::Ran)) => &mut summary.probes,
            (Verb::Probe | Verb::Gather, _) => return,
            (Verb::Precompile, _) => &mut summary.precompiled,
            (_, None) => &mut summary.fresh,
            (_, Some(Status::Ran)) => &mut summary.ran,
            (_, Some(Status::Cached)) => &mut summary.cached,
            (_, Some(Status::WouldRun)) => &mut summary.would_run,
            (_, Some(Status::Passed)) => &mut summary.tests.passed,
            (_, Some(Status::Xfailed)) => &mut summary.tests.xfailed,
            (_, Some(Status::Skipped)) => &mut summary.tests.skipped,
        } += 1;
    }
}
