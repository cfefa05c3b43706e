//! Starts an action's command in the surroundings that its style asks for.

use super::Executor;
use crate::base::{Error, Result, Roots, path};
use crate::events::{Event, Label};
use crate::graph::{Action, Command, Style, Verb};
use crate::model::Protocol;
use crate::sys::process::{self, Exit, Finished, Spawn, Stdout};
use crate::sys::{Jobs, Observer, fs};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

/// A longer command goes into a response file. Linux allows a single argument 128 KiB, and GCC
/// puts all of its arguments into one variable.
const LONGEST_COMMAND: usize = 100 << 10;

/// A private `TMPDIR`, which goes away with the action.
struct Scratch(String);

impl Scratch {
    fn new(roots: &Roots) -> Result<Self> {
        static NEXT: AtomicUsize = AtomicUsize::new(0);
        let folder = path::join(
            &roots.real(Roots::SCRATCH),
            &NEXT.fetch_add(1, Ordering::Relaxed).to_string(),
        );
        fs::create_folder(&folder).map(|()| Self(folder))
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        _ = fs::remove_tree(&self.0);
    }
}

impl Executor<'_> {
    pub(super) fn announce(&self, action: &Action) {
        let roots = &self.disk.roots;
        let command: Vec<String> = action
            .command()
            .into_iter()
            .flat_map(Command::words)
            .map(|word| roots.real_text(word))
            .collect();
        let folder = action.command().and_then(Command::folder).unwrap_or(roots.build());
        let action = Label {
            id: &action.name,
            kind: action.verb,
            subject: action.title(),
            variant: self.variant,
        };
        (self.shared.listener)(&Event::Started { action, command: &command, folder });
    }

    /// `extra` are flags that are in no key. The time that is returned leaves out any waiting.
    pub(super) fn spawn(
        &self,
        action: &Action,
        command: &Command,
        extra: &[String],
        observer: Option<&mut dyn Observer>,
    ) -> Result<(Finished, u64)> {
        let roots = &self.disk.roots;
        let jobs = self
            .shared
            .slots
            .get_or_init(|| Jobs::new(self.shared.policy.jobs, self.shared.policy.join_jobserver))
            .as_ref()
            .map_err(Error::clone)?;
        let _slot = jobs.acquire();
        let scratch = Scratch::new(roots)?;
        let variables = command.environment.iter().filter_map(|variable| variable.split_once('='));
        let stdout = command.stdout.as_ref().map(|file| roots.real(file));
        let mut spawn = Spawn {
            arguments: command.words().collect(),
            environment: [("TMPDIR", scratch.0.as_str())].into_iter().chain(variables).collect(),
            folder: command.folder().unwrap_or(roots.build()),
            stdin: &command.stdin,
            stdout: match &stdout {
                Some(file) => Stdout::File(file),
                None if action.verb == Verb::Probe => Stdout::Capture,
                // Only stdout belongs to the protocol.
                None if matches!(&command.style, Style::Test { expected, .. } if expected.protocol == Protocol::Tap) => {
                    Stdout::Capture
                }
                None => Stdout::Log,
            },
            timeout: command.timeout,
            // These may start jobs of their own, through `make` or `-flto=jobserver`.
            jobserver: matches!(action.verb, Verb::Generate | Verb::Link).then_some(jobs),
            ..Spawn::default()
        };
        let writable: Vec<String> = action
            .folder
            .iter()
            .map(|folder| roots.real(folder))
            .chain(action.is_step().then(|| roots.build().to_owned()))
            .chain([scratch.0.clone()])
            .collect();
        let response_file = format!("@{}/arguments", roots.portable(&scratch.0));
        match &command.style {
            Style::Tool { program_words, unkeyed } => {
                spawn.aided = observer.is_some()
                    && matches!(action.verb, Verb::Compile | Verb::Precompile | Verb::Probe);
                spawn.arguments.splice(
                    *program_words..*program_words,
                    unkeyed.iter().chain(extra).map(String::as_str),
                );
                if spawn.arguments.iter().map(|word| word.len() + 9).sum::<usize>()
                    > LONGEST_COMMAND
                {
                    let quote = |word: &str| {
                        format!("\"{}\"\n", word.replace('\\', "\\\\").replace('"', "\\\""))
                    };
                    let text: String = spawn.arguments.drain(*program_words..).map(quote).collect();
                    fs::write(&roots.real(&response_file[1..]), &scratch.0, text.as_bytes())?;
                    spawn.arguments.push(&response_file);
                }
            }
            Style::Script { network, .. } => {
                (spawn.writable, spawn.offline) = (Some(&writable[..]), !network)
            }
            Style::Test { .. } => {}
        }
        let started = Instant::now();
        let finished = process::run(&spawn, observer)?;
        Ok((finished, started.elapsed().as_millis() as u64))
    }

    /// Runs a command that makes no file, unobserved and uncached. Gives its stdout if it
    /// succeeded, and its messages.
    pub fn consult(&self, action: &Action) -> Result<(Option<String>, String)> {
        let command = action.command().expect("only a command can be consulted");
        let (finished, _) = self.spawn(action, command, &[], None)?;
        Ok(((finished.exit == Exit::Code(0)).then_some(finished.stdout), finished.log))
    }

    /// Maps `items` on as many threads as there are jobs.
    pub fn in_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        map: impl Fn(&T) -> Result<R> + Sync,
    ) -> Result<Vec<R>> {
        let next = AtomicUsize::new(0);
        let results = Mutex::new(BTreeMap::new());
        let work = || {
            let claim = || next.fetch_add(1, Ordering::Relaxed);
            for index in std::iter::repeat_with(claim).take_while(|&index| index < items.len()) {
                let result = map(&items[index]);
                results.lock().insert(index, result);
            }
        };
        std::thread::scope(|scope| {
            (0..self.shared.policy.jobs.min(items.len())).for_each(|_| _ = scope.spawn(work))
        });
        results.into_inner().into_values().collect()
    }
}
