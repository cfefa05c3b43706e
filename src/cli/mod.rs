//! The `tepui` command: arguments in, events rendered out.

mod annotations;
mod arguments;
mod embed;
mod everyday;
mod junit;
mod report;
mod tables;

use crate::base::{Error, ErrorKind, Result, limits, text};
use crate::events::{Event, Summary};
use crate::exec;
use crate::lower::{Installing, Testing};
use crate::session::{Goal, Request, Session, TestChoice};
use crate::spirv;
use crate::store::Bundled;
use crate::sys::{Jobs, fs, host, process};
use arguments::{Arguments, Cache, Command, Spirv};
use report::Reporter;
use serde_json::json;
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
use std::process::ExitCode;
use std::time::Duration;

const FAILED: u8 = 1;
const INVALID: u8 = 2;
const INTERRUPTED: u8 = 130;

pub fn main() -> ExitCode {
    Jobs::inherited();
    let Arguments { command, common } = Arguments::read();
    let builds = matches!(
        command,
        Command::Build { .. }
            | Command::Test { list: false, .. }
            | Command::Run { .. }
            | Command::Install { .. }
            | Command::Verify { .. }
    );
    // A program that is run keeps stdout to itself.
    let reporter =
        Reporter::new(common.json, common.verbose, matches!(command, Command::Run { .. }));
    let status = dispatch(command, common.into(), &reporter).unwrap_or_else(|error| {
        reporter.report(&Event::Error { error: &error });
        if builds {
            reporter.report_to_programs(&Summary { failed: 1, ..Summary::default() });
        }
        match error.kind() {
            ErrorKind::Failed => FAILED,
            ErrorKind::Invalid => INVALID,
            ErrorKind::Interrupted => INTERRUPTED,
        }
    });
    ExitCode::from(status)
}

/// Actions are in process groups of their own, so a signal reaches them only through tepui.
fn forward_signals() {
    let Ok(mut signals) = signal_hook::iterator::Signals::new([SIGINT, SIGTERM, SIGHUP]) else {
        return;
    };
    std::thread::spawn(move || {
        signals.forever().next();
        process::interrupt();
        // Time to save what was done. Whatever takes longer is safe to cut short.
        std::thread::sleep(Duration::from_millis(800));
        std::process::exit(INTERRUPTED.into());
    });
}

fn dispatch(command: Command, request: Request, reporter: &Reporter) -> Result<u8> {
    if let Command::Embed(arguments) = &command {
        let written = embed::run(arguments, request.dry_run)?;
        reporter.answer("embed", json!({ "outputs": written }), String::new);
        return Ok(0);
    }
    if let Command::Spirv(Spirv::Info { file }) = &command {
        let bytes = fs::read_input(file, limits::EMBED_BYTES)?;
        let info = spirv::inspect(&bytes).map_err(|problem| spirv::refusal(file, &problem))?;
        reporter.answer("spirv", json!(info), || tables::spirv(&info));
        return Ok(0);
    }
    forward_signals();
    if let Command::Worker = command {
        return exec::work().map(|()| 0);
    }
    if let Command::Everyday(command) = command {
        return everyday::run(command, &request, reporter);
    }
    let (dry_run, results) = (request.dry_run, junit::Junit::default());
    let wants_results = matches!(command, Command::Test { junit: Some(_), .. });
    let listener = |event: &Event| {
        reporter.report(event);
        if wants_results {
            results.record(event);
        }
    };
    let session = Session::new(request, &listener)?;
    let conclude = |summary: &Summary| {
        reporter.report(&Event::Summary(summary));
        status(summary)
    };
    match command {
        Command::Build { targets } => return Ok(conclude(&session.build(&Goal::Build(targets))?)),
        Command::Test { names, suite: suites, shard, list: true, .. } => {
            let tests = session.list(Some(&TestChoice { names, suites, shard }))?.targets;
            reporter.answer("list", json!({ "targets": tests }), || tables::tests(&tests));
        }
        Command::Test {
            names,
            suite: suites,
            shard,
            junit,
            repeat,
            wrapper,
            timeout_multiplier,
            ..
        } => {
            let wrapper = wrapper.map(|words| words.0).unwrap_or_default();
            let testing =
                Testing { repeat: repeat as usize, wrapper, timeout_factor: timeout_multiplier };
            let summary = session.build(&Goal::Test(TestChoice { names, suites, shard }, testing));
            // Even after an error, so that an older report cannot pass for this run's.
            junit.iter().filter(|_| !dry_run).try_for_each(|file| results.write(file))?;
            let summary = summary?;
            if summary.failed + summary.would_run + summary.tests.total() == 0 {
                reporter.report(&Event::Warning { message: "there are no tests to run" });
            }
            return Ok(conclude(&summary));
        }
        Command::Run { target, arguments } => {
            let (summary, command) = session.build_to_run(&target)?;
            let status = conclude(&summary);
            return command
                .map_or(Ok(status), |command| Err(process::become_program(&command, &arguments)));
        }
        Command::Install { prefix, libdir, destdir, strip } => {
            let destdir =
                destdir.or_else(|| host::variable("DESTDIR")).filter(|folder| !folder.is_empty());
            let (summary, files) =
                session.install(&Installing { prefix, libdir, strip }, destdir.as_deref())?;
            reporter.answer("install", json!({ "files": files }), || {
                files.iter().map(|file| format!("installed {file}\n")).collect()
            });
            return Ok(conclude(&summary));
        }
        Command::Verify { targets, against } => {
            let (summary, verification) = session.verify(&targets, against.as_deref())?;
            let Some(verification) = verification else { return Ok(conclude(&summary)) };
            reporter.answer("verify", json!(verification), || tables::verification(&verification));
            let failed = verification.differences.len();
            reporter.report_to_programs(&Summary { failed, ..summary });
            return Ok(if failed == 0 { 0 } else { FAILED });
        }
        Command::Why { target } => {
            let explanations = session.why(&target)?;
            reporter.answer("why", json!({ "actions": explanations }), || {
                tables::explanations(&target, &explanations)
            });
        }
        Command::List => {
            let listing = session.list(None)?;
            reporter.answer("list", json!(listing), || tables::listing(&listing));
        }
        Command::Fetch => {
            let sources = session.fetch()?;
            let by_name: std::collections::BTreeMap<_, _> = sources.iter().cloned().collect();
            reporter.answer("fetch", json!({ "sources": by_name }), || {
                tables::columns(
                    sources.iter().map(|(name, folder)| vec![name.clone(), folder.clone()]),
                )
            });
        }
        Command::Clean if dry_run => {
            return Err(
                Error::invalid("`clean` has no dry run").hint("it removes only what tepui created")
            );
        }
        Command::Clean => {
            let removed = session.clean()?;
            reporter.answer("clean", json!({ "removed": removed }), || {
                format!("removed {}\n", text::count(removed, "file"))
            });
        }
        Command::Cache(command) => cache(&command, &session, reporter)?,
        Command::Batch { target, size } => {
            let advice = session.advise_batches(&target, size.map(|size| size as usize))?;
            reporter.answer("batch", json!(advice), || tables::batch_advice(&advice));
        }
        #[cfg(feature = "meson")]
        Command::Import { targets, output } => {
            let recipe = session.import(&targets, output.as_deref())?;
            let shown = if output.is_none() { recipe.clone() } else { String::new() };
            reporter.answer("import", json!({ "recipe": recipe }), || shown);
        }
        Command::Embed(_) | Command::Spirv(_) | Command::Worker | Command::Everyday(_) => {
            unreachable!("it needs no session")
        }
    }
    Ok(0)
}

fn cache(command: &Cache, session: &Session, reporter: &Reporter) -> Result<()> {
    let store = session.store();
    let bundled = |verb: &str, bundled: &Bundled| {
        reporter.answer("cache", json!(bundled), || {
            let results = text::count(bundled.results, "result");
            format!("{verb} {results} in {}\n", text::size(bundled.bytes))
        })
    };
    match command {
        Cache::Stats => {
            let stats = store.stats();
            reporter.answer("cache", json!(stats), || tables::stats(store.root(), &stats));
        }
        Cache::Gc => {
            let collected = store.collect(store.limit())?;
            reporter.answer("cache", json!(collected), || {
                format!(
                    "freed {}; the cache holds {}\n",
                    text::size(collected.freed),
                    text::size(collected.bytes)
                )
            });
        }
        Cache::Verify => {
            let verified = store.verify()?;
            let checked = text::count(verified.checked, "file");
            reporter.answer("cache", json!(verified), || {
                format!(
                    "checked {checked}; dropped {} as corrupt or incomplete\n",
                    verified.dropped
                )
            });
        }
        Cache::Export { file } => bundled("exported", &session.export_cache(file)?),
        Cache::Import { file } => bundled("imported", &store.import(file)?),
    }
    Ok(())
}

fn status(summary: &Summary) -> u8 {
    match summary {
        Summary { invalid: true, .. } => INVALID,
        Summary { failed: 0, .. } => 0,
        _ => FAILED,
    }
}
