//! `tepui watch`: build, test, wait for a change, and again.

use crate::base::{Error, ErrorKind, Result, Set};
use crate::cli::report::Reporter;
use crate::events::{Event, Summary};
use crate::lower::Testing;
use crate::model::Language;
use crate::session::insight::Watched;
use crate::session::{Goal, Request, Session, TestChoice};
use crate::sys::fs;
use crate::sys::watch::{Change, Watcher};
use serde_json::json;
use std::convert::Infallible;
use std::time::{Duration, SystemTime};

/// Saving a file takes an editor several steps, and a checkout changes many files.
const QUIET: Duration = Duration::from_millis(40);

#[derive(clap::Args)]
pub struct Arguments {
    /// Default: the recipe's default targets
    targets: Vec<String>,
    /// Run only the tests of this name or pattern; may be repeated
    #[arg(long = "test", value_name = "NAME")]
    tests: Vec<String>,
    /// Run only the tests in this suite; may be repeated
    #[arg(long = "suite", value_name = "SUITE")]
    suites: Vec<String>,
    /// Only build
    #[arg(long, conflicts_with_all = ["tests", "suites"])]
    no_test: bool,
}

/// It ends only with an error, such as an interrupt.
pub fn run(arguments: Arguments, request: &Request, reporter: &Reporter) -> Result<Infallible> {
    if request.dry_run {
        return Err(Error::invalid("`watch` has no dry run").hint("use `tepui build -n`"));
    }
    let listener = |event: &Event| reporter.report(event);
    // A new one each time, since settings may change too.
    let session = || Session::new(request.clone(), &listener);
    let (mut watcher, mut watched) = (Watcher::new()?, Watched::default());
    session()?.extend_watched(&mut watched)?;
    let mut goals = vec![Goal::Build(arguments.targets)];
    let tests = TestChoice { names: arguments.tests, suites: arguments.suites, shard: None };
    goals.extend((!arguments.no_test).then(|| Goal::Test(tests, Testing::default())));
    // Whether the next round is shown even if it finds nothing to do, and whether one has been.
    let (mut is_awaited, mut has_shown) = (true, false);
    // What changed during the round before, if that is the only cause of this one.
    let mut echoes = Set::default();
    loop {
        let folders = watched.folders();
        folders.iter().try_for_each(|folder| watcher.add(folder))?;
        let started = SystemTime::now();
        let built = session().and_then(|session| session.build_watching(&goals, &mut watched));
        let has_failed = !built.as_ref().is_ok_and(|summary| summary.failed == 0);
        has_shown |= conclude(built, is_awaited, reporter)?;

        // The build may have led to folders where changes went unseen.
        watched.folders().difference(&folders).try_for_each(|folder| watcher.add(folder))?;
        let mut seen = changes(&mut watcher, &watched, &Set::default())?;
        let has_input = |all: &Set<Change>| all.iter().any(|change| is_input(change, &watched));
        let is_edit = watched.has_changed_outside(&folders, started) || has_input(&seen);
        let earlier = std::mem::take(&mut echoes);
        if !is_edit && earlier.is_empty() && !seen.is_empty() {
            // Tests may write beside the sources. That gets one more round, and not one for each.
            echoes = seen.clone();
        } else if !is_edit {
            if std::mem::take(&mut has_shown) {
                let line = || "Waiting for changes; Ctrl-C stops.\n".into();
                reporter.answer("watch", json!({}), line);
            }
            // What changes in every round is a product of the rounds, as a log of that line is.
            seen = wait(&mut watcher, &watched, &(&earlier & &seen))?;
        }
        is_awaited = has_failed || is_edit || has_input(&seen);
    }
}

/// Tells how a round went, unless that is no news. Returns whether it did.
fn conclude(built: Result<Summary>, is_awaited: bool, reporter: &Reporter) -> Result<bool> {
    match built {
        Ok(Summary { ran: 0, cached: 0, failed: 0, tests, .. })
            if tests.total() == 0 && !is_awaited =>
        {
            return Ok(false);
        }
        Ok(summary) => reporter.report(&Event::Summary(&summary)),
        Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
        Err(error) => {
            reporter.report(&Event::Error { error: &error });
            reporter.report_to_programs(&Summary { failed: 1, ..Summary::default() });
        }
    }
    Ok(true)
}

/// Until something has changed, and all is quiet again.
fn wait(watcher: &mut Watcher, watched: &Watched, ignored: &Set<Change>) -> Result<Set<Change>> {
    let mut all = Set::default();
    loop {
        let more = changes(watcher, watched, ignored)?;
        if more.is_empty() && !all.is_empty() {
            return Ok(all);
        }
        all.extend(more);
    }
}

fn changes(watcher: &mut Watcher, watched: &Watched, ignored: &Set<Change>) -> Result<Set<Change>> {
    let mut changes = &watcher.changes(QUIET)? - ignored;
    changes.retain(|change| !matches!(change, Change::Path(file) if !watched.matters(file)));
    Ok(changes)
}

fn is_input(change: &Change, watched: &Watched) -> bool {
    let Change::Path(file) = change else { return true };
    let is_code = Language::of(file).is_some() || Language::is_header(file);
    watched.files.contains(file) || watched.ways.contains(file) || is_code && fs::is_file(file)
}
