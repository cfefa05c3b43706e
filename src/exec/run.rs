//! Runs one action under observation, and keeps its result where that is safe.
//!
//! Outputs are removed before a run and after a failed one, and nothing is recorded until the
//! run has succeeded. So half an output is never taken for a whole one, whenever tepui is killed.

use super::Executor;
use super::boost::Boost;
use super::check::{Pending, unused_among};
use crate::base::{Digest, Error, Result, Roots, limits, path};
use crate::builtin;
use crate::facts::{Evidence, Outcome, Output, Record, Recorder};
use crate::graph::{Action, Command, Graph, Style, Verb, Work};
use crate::sys::process::{self, Exit};
use crate::sys::{Stamp, fs};
use std::sync::Arc;
use std::time::Instant;

const SIGKILL: i32 = 9;
/// How compiler drivers report that the kernel killed a child, or that it got no memory.
const STARVED: [&str; 6] = [
    "Killed signal terminated",
    "terminated with signal 9",
    "command: Killed",
    "memory exhausted",
    "out of memory",
    "Cannot allocate memory",
];
/// A probe that fails with one of these has not answered its question.
const MISHAPS: [&str; 5] = [
    "No space left on device",
    "Disk quota exceeded",
    "Resource temporarily unavailable",
    "Too many open files",
    "signal terminated",
];

pub struct Failure {
    pub error: Error,
    pub log: String,
    pub millis: u64,
    pub out_of_memory: bool,
    /// The paths in the build folder that it read or missed.
    looked_for: Vec<String>,
}

impl Failure {
    /// Whether the machine failed, and not the code.
    pub fn is_mishap(&self) -> bool {
        self.out_of_memory || MISHAPS.iter().any(|phrase| self.log.contains(phrase))
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self { error, log: String::new(), millis: 0, out_of_memory: false, looked_for: Vec::new() }
    }
}

/// One try at an action.
pub(super) struct Attempt {
    pub outcome: Outcome,
    pub evidence: Evidence,
    /// Whether the result would differ in another build folder or at another time.
    pub local: bool,
}

/// An [`Attempt`] before its evidence is gathered.
pub(super) struct Seen {
    pub outcome: Outcome,
    pub local: bool,
    /// Whether an output spells out where the checkout is.
    pub located: bool,
}

impl Executor<'_> {
    pub(super) fn run(
        &self,
        graph: &Graph,
        action: &Action,
        pending: &Pending,
        boost: Option<Boost>,
    ) -> Result<Arc<Record>, Failure> {
        self.announce(action);
        let attempt =
            boost.map_or_else(|| self.attempt(action, &[]), |boost| boost.compile(self, action));
        // It may have failed for want of a file that it did not wait for.
        let attempt = attempt.map_err(|failure| {
            let made = graph.produced(failure.looked_for.iter().map(String::as_str));
            match unused_among(graph, action, made) {
                Some(file) => Failure { error: self.missing_use(graph, action, &file), ..failure },
                None => failure,
            }
        });
        let kept = attempt.and_then(|attempt| Ok(self.keep(graph, action, pending, attempt)?));
        kept.inspect_err(|_| _ = self.clear_outputs(action))
    }

    /// Records the result in the build folder, and in the cache if it holds elsewhere too.
    pub(super) fn keep(
        &self,
        graph: &Graph,
        action: &Action,
        pending: &Pending,
        attempt: Attempt,
    ) -> Result<Arc<Record>> {
        let Attempt { outcome, evidence: Evidence { groups, doubt }, local } = attempt;
        if let Some(file) = self.unused_output(graph, action, &groups) {
            return Err(self.missing_use(graph, action, &file));
        }
        if doubt.is_some() {
            self.unsettle();
            if !process::can_observe() {
                self.shared.warn(
                    "observe",
                    "this system forbids observing processes, so commands run every time",
                );
            }
        }
        self.publish(action, &outcome);
        let (signature, reason) = (pending.signature.clone(), pending.reason.clone());
        let record = Arc::new(Record {
            signature,
            key: pending.key.filter(|_| doubt.is_none() && !local),
            groups,
            doubt,
            outcome,
            reason,
            from_cache: false,
            build: self.state.build,
        });
        if let Some(key) = record.key {
            self.shared.try_store(|store| store.keep(key, &record, self.disk));
            self.offer(action, &record);
        }
        self.state.insert(action.name.clone(), record.clone());
        Ok(record)
    }

    fn missing_use(&self, graph: &Graph, action: &Action, file: &str) -> Error {
        let maker = &graph[graph.producer(file).expect("it is an output")];
        let error = action.origin.error(format!(
            "`{}` reads `{file}` without using the target that makes it",
            action.title()
        ));
        error.hint(match path::extension(&action.origin.file.path) {
            "build" => {
                format!("add the target at {:?} to its sources or to `depends`", maker.origin)
            }
            _ => format!("add `\"{}\"` to `uses`", maker.target()),
        })
    }

    /// `extra` are flags that are in no key.
    pub(super) fn attempt(&self, action: &Action, extra: &[String]) -> Result<Attempt, Failure> {
        let mut recorder = Recorder::new(self.disk, action);
        recorder.reverse_listings = self.shared.policy.reverse_listings;
        let Seen { outcome, local, located } =
            self.observe(action, extra, &mut recorder).inspect_err(|_| recorder.tell_disk())?;
        if !outcome.success {
            recorder.suspect_obstacles();
        }
        Ok(Attempt { outcome, evidence: recorder.finish(located), local })
    }

    pub(super) fn observe(
        &self,
        action: &Action,
        extra: &[String],
        recorder: &mut Recorder,
    ) -> Result<Seen, Failure> {
        let roots = &self.disk.roots;
        self.clear_outputs(action)?;
        for output in &action.outputs {
            fs::create_folder(path::parent(&roots.real(output)))?;
        }
        // An external project need not name any output.
        if let (Verb::Generate, Some(folder)) = (action.verb, &action.folder) {
            fs::create_folder(&roots.real(folder))?;
        }
        let mut outcome = match action.command() {
            Some(command) => self.run_command(action, command, extra, recorder)?,
            None => {
                let started = Instant::now();
                self.run_builtin(action).map_err(|error| error.at(&action.origin))?;
                Outcome {
                    success: true,
                    millis: started.elapsed().as_millis() as u64,
                    ..Outcome::default()
                }
            }
        };

        let mut files: Vec<String> =
            action.outputs.iter().map(|output| output.to_string()).collect();
        // A step that shares its folder with others may make a folder of its own.
        let is_made = |real: &str| fs::is_file(real) || action.is_step() && fs::is_folder(real);
        if let Some(missing) =
            files.iter().find(|file| outcome.success && !is_made(&roots.real(file)))
        {
            let message =
                format!("{} `{}` did not write `{missing}`", action.verb.name(), action.title());
            let hint = if action.is_step() {
                "check its `output`"
            } else if action.verb == Verb::Generate {
                "a generator writes its `outputs` into `${out}`"
            } else {
                "check its flags"
            };
            return Err(Failure {
                log: outcome.log,
                ..Error::failed(message).at(&action.origin).hint(hint).into()
            });
        }
        let own_folder = action.folder.as_ref().map(|folder| roots.real(folder));
        let left = own_folder
            .iter()
            .flat_map(|folder| fs::files_below(folder))
            .map(|file| roots.portable(&file));
        files.extend(left.chain(recorder.side_outputs().cloned()));
        files.sort_unstable();
        files.dedup();
        let mut local = action.verb == Verb::Compile && recorder.used_clock();
        local |= own_folder.as_ref().is_some_and(|folder| fs::has_empty_folder(folder));
        // A generator may also spell the way from its own folder to the sources.
        let ways = own_folder
            .iter()
            .flat_map(|folder| roots.links().map(move |(_, root)| path::relative(root, folder)));
        // What a built-in action writes comes from its inputs and its signature alone.
        let places: Vec<String> = roots
            .folders()
            .map(String::from)
            .chain(ways)
            .filter(|_| action.command().is_some())
            .collect();
        let mut located = spells(outcome.stdout.as_bytes(), &places);
        for file in files {
            let real = roots.real(&file);
            // The store keeps only files: no links, and no empty folders.
            local |= fs::link_target(&real).is_some();
            if action.is_step() && fs::exists(&real) && !fs::is_file(&real) {
                local = true;
                outcome.outputs.push(Output::other(&file));
            } else if fs::is_file(&real) {
                let (digest, names_root) = inspect(&real, &places)?;
                located |= names_root;
                outcome.outputs.push(Output {
                    path: file,
                    digest,
                    executable: Stamp::of_file(&real).is_executable(),
                });
            }
        }
        Ok(Seen { outcome, local, located })
    }

    fn run_command(
        &self,
        action: &Action,
        command: &Command,
        extra: &[String],
        recorder: &mut Recorder,
    ) -> Result<Outcome, Failure> {
        let (finished, millis) = self.spawn(action, command, extra, Some(recorder))?;
        let log = self.disk.roots.portable_text(&finished.log);
        let mentions = |phrases: &[&str]| phrases.iter().any(|phrase| log.contains(phrase));
        let is_tool = matches!(command.style, Style::Tool { .. });
        let out_of_memory = [Exit::Signal(SIGKILL), Exit::Code(128 + SIGKILL)]
            .contains(&finished.exit)
            || is_tool && mentions(&STARVED);
        let success = finished.exit == Exit::Code(0);
        let is_answer = action.verb == Verb::Probe
            && !out_of_memory
            && !mentions(&MISHAPS)
            && (!is_tool || matches!(finished.exit, Exit::Code(_)));
        if success || is_answer {
            let log = match finished.exit {
                Exit::Code(status) if !success && !is_tool => {
                    format!("{log}{}{status}", Outcome::STATUS)
                }
                Exit::Signal(signal) => format!("{log}{}-{signal}", Outcome::STATUS),
                _ => log,
            };
            return Ok(Outcome {
                outputs: Vec::new(),
                success,
                log,
                stdout: finished.stdout,
                millis,
                peak_memory: finished.peak_memory,
            });
        }
        let mut error =
            Error::failed(format!("{} `{}` {}", action.verb.name(), action.title(), finished.exit));
        if action.verb == Verb::Generate {
            error = error.at(&action.origin);
            if mentions(&["Permission denied", "Errno 13"]) {
                error = error.hint(match action.is_step() {
                    true => "a command may write only into the build folder and `$TMPDIR`, and has no network",
                    false => "a generator may write only into `${out}` and `$TMPDIR`, and needs `network = true` for the network",
                });
            }
        }
        Err(Failure { error, log, millis, out_of_memory, looked_for: recorder.built_paths() })
    }

    fn run_builtin(&self, action: &Action) -> Result<()> {
        let roots = &self.disk.roots;
        let real =
            |files: &[Arc<str>]| files.iter().map(|file| roots.real(file)).collect::<Vec<_>>();
        let (inputs, outputs, scratch) =
            (real(&action.inputs), real(&action.outputs), roots.real(Roots::SCRATCH));
        match &action.work {
            Work::Archive => builtin::write_archive(&inputs, &outputs[0], &scratch),
            Work::Copy => fs::copy(&inputs[0], &outputs[0]),
            Work::Alias => fs::symlink(path::file_name(&inputs[0]), &outputs[0]),
            Work::Pack(packing) => {
                fs::write(&outputs[0], &scratch, &builtin::pack(packing, &inputs[0])?)
            }
            Work::Embed(embed) => {
                let bytes = builtin::pack(&embed.packing, &inputs[0])?;
                let files =
                    builtin::wrap(&embed.array, bytes, &inputs[0], builtin::Model(&inputs[1]))?;
                outputs
                    .iter()
                    .zip(files)
                    .try_for_each(|(file, bytes)| fs::write(file, &scratch, &bytes))
            }
            Work::Config(config) => {
                let read = |file: &'_ String| fs::read_input(file, limits::RECIPE_BYTES);
                let template = inputs
                    .first()
                    .map(|file| read(file).map(|bytes| (file.as_str(), bytes)))
                    .transpose()?;
                fs::write(
                    &outputs[0],
                    &scratch,
                    builtin::render_config(&config.values, template)?.as_bytes(),
                )
            }
            Work::Nothing | Work::Command(_) => Ok(()),
        }
    }
}

/// A file's digest and whether it spells out one of `places`.
fn inspect(file: &str, places: &[String]) -> Result<(Digest, bool)> {
    const LONGEST_PATH: usize = 4096;
    let mut hasher = blake3::Hasher::new();
    let (mut window, mut found) = (Vec::new(), false);
    fs::read_in_pieces(file, |piece| {
        hasher.update(piece);
        if !places.is_empty() && !found {
            window.drain(..window.len().saturating_sub(LONGEST_PATH));
            window.extend_from_slice(piece);
            found = spells(&window, places);
        }
        Ok(())
    })?;
    Ok((hasher.finalize().into(), found))
}

fn spells(bytes: &[u8], places: &[String]) -> bool {
    places.iter().any(|place| memchr::memmem::find(bytes, place.as_bytes()).is_some())
}
