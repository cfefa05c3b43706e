//! `tepui watch`: build, test, wait for a change, and again.

use crate::base::{Error, ErrorKind, Result, Set, path};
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
    let mut is_echo = false;
    loop {
        let folders = watched.folders();
        folders.iter().try_for_each(|folder| watcher.add(folder))?;
        let started = SystemTime::now();
        match session().and_then(|session| build_and_test(&session, &arguments)) {
            Ok(summary) => reporter.report(&Event::Summary(&summary)),
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            Err(error) => {
                reporter.report(&Event::Error { error: &error });
                reporter.report_to_programs(&Summary { failed: 1, ..Summary::default() });
            }
        }
        // If this fails, so did the build, which has said why.
        _ = session().and_then(|session| session.extend_watched(&mut watched));
        let was_missed = catch_up(&mut watcher, &watched, &folders, started)?;
        let meanwhile = changes(&watcher, &watched)?;
        // Tests may write beside the sources. That gets one more round, and not one for each.
        let is_edit = was_missed || meanwhile.iter().any(|change| is_input(change, &watched));
        is_echo = !is_edit && !is_echo && !meanwhile.is_empty();
        if !is_edit && !is_echo {
            reporter.answer("watch", json!({}), || "Waiting for changes; Ctrl-C stops.\n".into());
            while changes(&watcher, &watched)?.is_empty() {}
            while !changes(&watcher, &watched)?.is_empty() {}
        }
    }
}

fn build_and_test(session: &Session, arguments: &Arguments) -> Result<Summary> {
    let built = session.build(&Goal::Build(arguments.targets.clone()))?;
    if built.failed > 0 || arguments.no_test {
        return Ok(built);
    }
    let (names, suites) = (arguments.tests.clone(), arguments.suites.clone());
    let tests = Goal::Test(TestChoice { names, suites, shard: None }, Testing::default());
    let tested = session.build(&tests)?;
    // What the tests found fresh is mostly counted already.
    Ok([built, Summary { fresh: 0, ..tested }].into_iter().sum())
}

/// Watches the folders that the build has only now led to. Tells whether a file in one of them
/// changed while it ran, unseen.
fn catch_up(
    watcher: &mut Watcher,
    watched: &Watched,
    before: &Set<String>,
    started: SystemTime,
) -> Result<bool> {
    watched.folders().difference(before).try_for_each(|folder| watcher.add(folder))?;
    let unseen = watched.files.iter().filter(|file| !before.contains(path::parent(file)));
    Ok(unseen.filter_map(|file| fs::usage(file)).any(|(_, written)| written >= started))
}

fn changes(watcher: &Watcher, watched: &Watched) -> Result<Vec<Change>> {
    let mut changes = watcher.changes(QUIET)?;
    changes.retain(|change| !matches!(change, Change::Path(file) if !watched.matters(file)));
    Ok(changes)
}

fn is_input(change: &Change, watched: &Watched) -> bool {
    let Change::Path(file) = change else { return true };
    let is_code = Language::of(file).is_some() || super::init::is_header(file);
    watched.files.contains(file) || is_code && fs::is_file(file)
}
