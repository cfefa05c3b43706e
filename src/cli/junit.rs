//! Test results as JUnit XML: a suite for each test, with its cases or with itself as the only one.

use crate::base::{Error, Result};
use crate::events::{Event, Status};
use crate::graph::Verb;
use crate::sys::fs;
use anstream::adapter::strip_str;
use parking_lot::Mutex;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

#[derive(Default)]
pub struct Junit(Mutex<Vec<TestSuite>>);

/// XML has no way to spell these two.
fn text(text: &str) -> String {
    strip_str(text).to_string().replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

fn case(suite: &str, name: &str, status: Status, millis: u64, message: &str) -> TestCase {
    let mut verdict = match status {
        Status::Failed => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Status::Skipped | Status::Xfailed => TestCaseStatus::skipped(),
        _ => TestCaseStatus::success(),
    };
    let summary = if status == Status::Xfailed {
        "failed as expected"
    } else {
        message.lines().next().unwrap_or_default()
    };
    verdict.set_message(text(summary)).set_description(text(message));
    let mut case = TestCase::new(text(name), verdict);
    case.set_classname(suite).set_time(Duration::from_millis(millis));
    case
}

impl Junit {
    /// A failure of the build is recorded too, since the tests behind it never run.
    pub fn record(&self, event: &Event) {
        let &Event::Finished { action, status, millis, output, error, cases, .. } = event else {
            return;
        };
        if action.kind != Verb::Test && status != Status::Failed || status == Status::WouldRun {
            return;
        }
        let subject = if action.kind == Verb::Test { action.subject } else { "build" };
        let name = text(
            &action.variant.map_or(subject.to_owned(), |variant| format!("{variant}/{subject}")),
        );
        let mut suite = TestSuite::new(&name);
        suite.add_test_cases(
            cases.iter().map(|it| case(&name, &it.name, it.status, it.millis, &it.message)),
        );
        if cases.is_empty() || status == Status::Failed && suite.failures == 0 {
            let message = error.map_or(String::new(), |error| format!("{error}\n{output}"));
            suite.add_test_case(case(&name, action.subject, status, millis, &message));
        }
        suite.set_time(Duration::from_millis(millis)).set_system_out(text(output));
        self.0.lock().push(suite);
    }

    pub fn write(&self, file: &str) -> Result<()> {
        let mut suites = std::mem::take(&mut *self.0.lock());
        suites.sort_by(|a, b| a.name.as_str().cmp(b.name.as_str()));
        let xml = Report::new("tepui").add_test_suites(suites).to_string();
        fs::write_output(
            file,
            xml.map_err(|error| Error::failed(format!("cannot write `{file}`: {error}")))?
                .as_bytes(),
        )
    }
}
