//! Runs a test, and decides how it went.

use super::Executor;
use super::cases::{self, Report};
use super::ending::Ending;
use crate::base::{Error, Result, text};
use crate::events::Status;
use crate::graph::{Action, Expectation, Style};
use crate::model::Protocol;
use crate::sys::process::Exit;
use parking_lot::RwLock;

/// By a convention of Automake's.
const SKIPPED: i32 = 77;

/// No failure that a test could be meant to have: Automake's hard error, which sanitizers are told
/// to exit with, and a shell's or loader's failure to start the program.
const BROKEN: [Exit; 4] = [Exit::Code(99), Exit::Code(126), Exit::Code(127), Exit::TimedOut];

impl Executor<'_> {
    pub(super) fn run_test(&self, action: &Action) -> Result<Ending> {
        let command = action.command().expect("a test is a command");
        let Style::Test { expected, .. } = &command.style else { unreachable!("it is a test") };
        static COMPANY: RwLock<()> = RwLock::new(());
        let _alone = expected.alone.then(|| COMPANY.write());
        let _among_others = (!expected.alone).then(|| COMPANY.read());
        self.announce(action);
        let (finished, millis) = self.spawn(action, command, &[], None)?;
        let mut report = match expected.protocol {
            Protocol::ExitCode => Report { cases: Vec::new(), problem: None, skipped: false },
            Protocol::GoogleTest => cases::google_test(&finished.log),
            Protocol::Tap => cases::tap(&finished.stdout),
        };
        let (status, error) = match judge(finished.exit, &mut report, expected) {
            Ok(status) => (status, None),
            Err(what) => {
                (Status::Failed, Some(Error::failed(format!("test `{}` {what}", action.subject))))
            }
        };
        let log = finished.stdout + &finished.log;
        Ok(Ending { millis, log, cases: report.cases, error, ..Ending::new(Some(status)) })
    }
}

/// The error completes the sentence "the test ...".
fn judge(exit: Exit, report: &mut Report, expected: &Expectation) -> Result<Status, String> {
    const UNEXPECTED: &str = "passed, but the toolchain expects it to fail";
    let patterns: Vec<_> =
        expected.xfail_cases.iter().map(|pattern| text::matcher(pattern)).collect();
    let mut excused = false;
    for case in
        report.cases.iter_mut().filter(|case| patterns.iter().any(|matches| matches(&case.name)))
    {
        match case.status {
            Status::Failed => (case.status, excused) = (Status::Xfailed, true),
            Status::Passed => (case.status, case.message) = (Status::Failed, UNEXPECTED.into()),
            _ => {}
        }
    }
    let failed = report.cases.iter().filter(|case| case.status == Status::Failed);
    let failed: Vec<_> = failed.map(|case| &case.name).collect();
    let outcome = match (exit, &report.problem) {
        (Exit::Code(SKIPPED), _) if failed.is_empty() => Ok(Status::Skipped),
        (Exit::TimedOut | Exit::Signal(_), _) => Err(exit.to_string()),
        (Exit::Code(0), Some(problem)) => Err(problem.clone()),
        (_, Some(problem)) => Err(format!("{problem}, and {exit}")),
        _ if !failed.is_empty() => Err(format!("failed in {}", text::list(&failed))),
        // A test exits with 1 when a case fails. Any other status tells of something else.
        (Exit::Code(0 | 1), _) if excused => Ok(Status::Xfailed),
        (Exit::Code(0), _) => Ok(if report.skipped { Status::Skipped } else { Status::Passed }),
        _ => Err(exit.to_string()),
    };
    let outcome = match outcome {
        Ok(Status::Passed) if expected.should_fail => Err("passed, but should fail".into()),
        Err(_) if expected.should_fail && !BROKEN.contains(&exit) => Ok(Status::Passed),
        outcome => outcome,
    };
    let outcome = match outcome {
        Ok(Status::Passed) if expected.xfail => Err(UNEXPECTED.into()),
        Err(_) if expected.xfail => Ok(Status::Xfailed),
        outcome => outcome,
    };
    for case in
        report.cases.iter_mut().filter(|case| outcome.is_ok() && case.status == Status::Failed)
    {
        case.status = Status::Xfailed;
    }
    outcome
}
