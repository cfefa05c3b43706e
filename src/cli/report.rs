//! Renders events: a progress bar on a terminal, plain lines elsewhere, or JSON.
//!
//! Progress and results go to stdout. Errors, and what compilers print, go to stderr.

use super::annotations::Annotations;
use crate::base::{path, text};
use crate::events::{Case, Event, Label, Progress, Status, Summary, Traffic};
use crate::graph::Verb;
use crate::sys::host;
use anstream::adapter::strip_str;
use indicatif::{HumanDuration, ProgressBar, ProgressStyle};
use parking_lot::Mutex;
use serde::Serialize;
use std::io::{IsTerminal, Write};
use std::time::Duration;

const RED: &str = "\x1b[1;31m";
const GREEN: &str = "\x1b[1;32m";
const YELLOW: &str = "\x1b[1;33m";
const RESET: &str = "\x1b[0m";

pub struct Reporter {
    json: bool,
    verbose: bool,
    /// Everything goes to stderr.
    spare_stdout: bool,
    here: String,
    terminal: bool,
    annotations: Option<Annotations>,
    /// Also keeps what two threads print from mixing.
    screen: Mutex<Screen>,
}

#[derive(Default)]
struct Screen {
    bar: Option<ProgressBar>,
    /// The id and subject of each action that is running, oldest first.
    running: Vec<(String, String)>,
}

impl Reporter {
    pub fn new(json: bool, verbose: bool, spare_stdout: bool) -> Self {
        let terminal =
            std::io::stderr().is_terminal() && (spare_stdout || std::io::stdout().is_terminal());
        let terminal = terminal
            && !json
            && !verbose
            && host::variable("TERM").is_some_and(|name| name != "dumb");
        let here = host::current_folder().unwrap_or_default();
        Self {
            json,
            verbose,
            spare_stdout: spare_stdout && !json,
            annotations: Annotations::if_on_github(&here),
            here,
            terminal,
            screen: Mutex::default(),
        }
    }

    /// A closed pipe is no reason to stop a build, so failures to print are ignored.
    fn print(&self, screen: &Screen, to_stderr: bool, text: &str) {
        let write = || match to_stderr || self.spare_stdout {
            true => _ = anstream::stderr().lock().write_all(text.as_bytes()),
            false => _ = anstream::stdout().lock().write_all(text.as_bytes()),
        };
        match &screen.bar {
            _ if text.is_empty() => {}
            Some(bar) => bar.suspend(write),
            None => write(),
        }
    }

    fn print_json(&self, screen: &Screen, value: &impl Serialize) {
        self.print(
            screen,
            false,
            &(serde_json::to_string(value).expect("events have string keys") + "\n"),
        );
    }

    /// The result of a command that builds nothing.
    pub fn answer(&self, event: &str, mut value: serde_json::Value, text: impl FnOnce() -> String) {
        let screen = &mut *self.screen.lock();
        screen.close();
        value["event"] = event.into();
        if self.json { self.print_json(screen, &value) } else { self.print(screen, false, &text()) }
    }

    /// Programs that read `--json` can count on a summary, even if the build never started.
    pub fn report_to_programs(&self, summary: &Summary) {
        if self.json {
            self.report(&Event::Summary(summary));
        }
    }

    pub fn report(&self, event: &Event) {
        let screen = &mut *self.screen.lock();
        match *event {
            Event::Finished { action, status, millis, output, reason, error, cases, progress }
                if self.json =>
            {
                let output = &strip_str(output).to_string();
                self.print_json(
                    screen,
                    &Event::Finished {
                        action,
                        status,
                        millis,
                        output,
                        reason,
                        error,
                        cases,
                        progress,
                    },
                );
            }
            _ if self.json => self.print_json(screen, event),
            _ => {}
        }
        match *event {
            Event::Note { message } if !self.json => {
                self.print(screen, true, &format!("{message}\n"))
            }
            Event::Warning { message } => {
                self.print(screen, true, &format!("{YELLOW}warning{RESET}: {message}\n"))
            }
            Event::Error { error } => {
                screen.close();
                self.print(screen, true, &format!("{}\n", error.render(&self.here)));
            }
            Event::Started { action, command, folder } if !self.json => {
                if self.verbose && !command.is_empty() {
                    self.print(
                        screen,
                        false,
                        &format!("cd {} && {}\n", text::shell([folder]), text::shell(command)),
                    );
                }
                if self.terminal {
                    screen.running.push((
                        identify(action),
                        format!("{} {}", action.kind.name(), subject(action)),
                    ));
                    screen.draw(None);
                }
            }
            Event::Finished { action, status, millis, output, reason, error, cases, progress } => {
                if self.terminal {
                    screen.running.retain(|(id, _)| *id != identify(action));
                    screen.draw(Some(progress).filter(|_| action.kind != Verb::Probe));
                }
                if !self.json {
                    self.print(
                        screen,
                        false,
                        &self.headline(action, status, millis, reason, cases, progress),
                    );
                }
                if status == Status::Failed
                    || !self.json && (action.kind != Verb::Test || self.verbose)
                {
                    let end = if output.is_empty() || output.ends_with('\n') { "" } else { "\n" };
                    let output = if action.kind == Verb::Test {
                        output.to_owned()
                    } else {
                        self.shorten(output)
                    };
                    self.print(screen, true, &(output + end));
                }
                self.print(
                    screen,
                    true,
                    &error.map_or(String::new(), |error| format!("{}\n", error.render(&self.here))),
                );
            }
            Event::Remote(traffic) if !self.json => self.print(screen, false, &tally(traffic)),
            Event::Summary(summary) if !self.json => {
                screen.close();
                self.print(screen, false, &conclusion(summary));
            }
            _ => {}
        }
        if let Some(annotations) = &self.annotations {
            self.print(screen, self.json, &annotations.of(event));
        }
    }

    fn headline(
        &self,
        action: Label,
        status: Status,
        millis: u64,
        reason: Option<&str>,
        cases: &[Case],
        progress: Progress,
    ) -> String {
        let (verb, subject, seconds) =
            (action.kind.name(), subject(action), millis as f64 / 1000.0);
        let of = |wanted| cases.iter().filter(|case| case.status == wanted).count();
        let tally = [
            (Status::Passed, "passed"),
            (Status::Failed, "failed"),
            (Status::Skipped, "skipped"),
            (Status::Xfailed, "failed as expected"),
        ];
        let tally = tally
            .iter()
            .filter(|(status, _)| of(*status) > 0)
            .map(|(status, what)| format!("{} {what}, ", of(*status)));
        let details = format!("({}{seconds:.2} s)", tally.collect::<String>());
        let count = format!("[{}/{}]", progress.done, progress.total);
        match status {
            Status::Passed => format!("{GREEN}PASS{RESET} {subject} {details}\n"),
            Status::Xfailed => format!("{YELLOW}XFAIL{RESET} {subject} {details}\n"),
            Status::Skipped => format!("{YELLOW}SKIP{RESET} {subject}\n"),
            Status::Failed if action.kind == Verb::Test => {
                format!("{RED}FAIL{RESET} {subject} {details}\n")
            }
            Status::WouldRun => {
                format!("would {verb} {subject}: {}\n", self.shorten(reason.unwrap_or_default()))
            }
            _ if self.terminal || action.kind == Verb::Probe => String::new(),
            Status::Failed => format!("{count} {verb} {subject} {RED}FAILED{RESET}\n"),
            Status::Cached => format!("{count} {verb} {subject} (cached)\n"),
            Status::Ran => format!("{count} {verb} {subject}\n"),
        }
    }

    /// Makes paths below the current folder relative, as editors and people expect them.
    fn shorten(&self, output: &str) -> String {
        match self.here.as_str() {
            "" | "/" => output.to_owned(),
            here => path::replace_folder(output.to_owned(), &format!("{here}/"), ""),
        }
    }
}

fn identify(action: Label) -> String {
    format!("{}/{}", action.variant.unwrap_or_default(), action.id)
}

fn subject(action: Label) -> String {
    action
        .variant
        .map_or(action.subject.to_owned(), |variant| format!("{} [{variant}]", action.subject))
}

impl Screen {
    fn draw(&mut self, progress: Option<Progress>) {
        let bar = self.bar.get_or_insert_with(|| {
            let style = ProgressStyle::with_template("{spinner} [{bar:24}] {prefix} {wide_msg}")
                .expect("the template is valid");
            let bar = ProgressBar::new(1).with_style(style.progress_chars("=> "));
            bar.enable_steady_tick(Duration::from_millis(120));
            bar
        });
        if let Some(Progress { done, total, millis_left }) = progress {
            bar.set_length(total as u64);
            bar.set_position(done as u64);
            bar.set_prefix(format!(
                "{done}/{total}, {:#} left",
                HumanDuration(Duration::from_millis(millis_left))
            ));
        }
        bar.set_message(
            self.running
                .iter()
                .take(4)
                .map(|(_, label)| label.as_str())
                .collect::<Vec<_>>()
                .join(", "),
        );
    }

    fn close(&mut self) {
        if let Some(bar) = self.bar.take() {
            bar.finish_and_clear();
        }
    }
}

fn tally(Traffic { hits, executed, uploaded, calls, sent, received }: Traffic) -> String {
    let (calls, [sent, received]) =
        (text::count(calls as usize, "call"), [sent, received].map(text::size));
    format!(
        "Remote: {hits} found, {executed} executed, {uploaded} uploaded; {calls}, {received} down, {sent} up\n"
    )
}

fn conclusion(summary: &Summary) -> String {
    let Summary { ran, cached, fresh, would_run, tests, .. } = summary;
    let failed = summary.failed - tests.failed;
    let counts = [
        (failed, "failed"),
        (*would_run, "out of date"),
        (*ran, "ran"),
        (*cached, "cached"),
        (*fresh, "fresh"),
    ];
    let counts: Vec<_> = counts
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, what)| format!("{count} {what}"))
        .collect();
    let verdict = match (failed, would_run, ran + cached) {
        (1.., ..) => format!("{RED}Failed{RESET}"),
        (0, 1.., _) => "Dry run".into(),
        (0, 0, 0) => format!("{GREEN}Up to date{RESET}"),
        _ => format!("{GREEN}Built{RESET}"),
    };
    let counts = if counts.is_empty() { "no actions".into() } else { counts.join(", ") };
    let mut text = format!("{verdict}: {counts} in {:.2} s\n", summary.millis as f64 / 1000.0);
    if tests.total() > 0 {
        let expected = if tests.xfailed > 0 {
            format!(", {} failed as expected", tests.xfailed)
        } else {
            String::new()
        };
        text += &format!(
            "tests: {} passed, {} failed, {} skipped{expected}\n",
            tests.passed, tests.failed, tests.skipped
        );
    }
    text
}
