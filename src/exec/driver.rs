//! The loop that worker threads share: take a task from the scheduler, do it, report it.

use super::Executor;
use super::check::{Pending, Verdict};
use super::headers::{Header, Planner};
use super::run::Failure;
use super::scheduler::{Cost, JobId, Scheduler, Task};
use crate::base::{Error, ErrorKind, Map, Result, Roots};
use crate::events::{Event, Label, Progress, Status};
use crate::facts::{Reason, Record};
use crate::graph::{Action, ActionId, FamilyId, Graph, Verb};
use crate::model::Language;
use crate::sys::process;
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;

struct Driver<'a> {
    executor: &'a Executor<'a>,
    graph: &'a Graph,
    /// A job's id is its position here. Precompiled headers get the ids that follow.
    actions: &'a [ActionId],
    planner: Planner<'a>,
    board: Mutex<Board>,
    changed: Condvar,
}

struct Board {
    scheduler: Scheduler,
    /// Jobs that were checked and have to run.
    pending: Map<JobId, (Box<Pending>, Option<Arc<Header>>)>,
    headers: Map<JobId, Arc<Header>>,
    /// In a dry run, actions whose outputs are not up to date.
    outdated: Map<ActionId, Arc<str>>,
    progress: Progress,
    /// The estimated and the real time of the runs so far.
    estimated: u64,
    measured: u64,
}

/// How a job ended.
struct Ending {
    /// `None` if there was nothing to do.
    status: Option<Status>,
    millis: u64,
    peak_memory: Option<u64>,
    log: String,
    reason: Option<Reason>,
    error: Option<Error>,
}

impl Ending {
    fn new(status: Option<Status>) -> Self {
        Self { status, millis: 0, peak_memory: None, log: String::new(), reason: None, error: None }
    }

    fn of(record: &Record) -> Self {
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

    fn failed(failure: Failure) -> Self {
        Self {
            log: failure.log,
            millis: failure.millis,
            error: Some(failure.error),
            ..Self::new(Some(Status::Failed))
        }
    }
}

pub fn drive(executor: &Executor, graph: &Graph, actions: &[ActionId]) -> Result<()> {
    let job_of = |id: &ActionId| {
        actions.binary_search(id).expect("all that an action waits for is wanted too")
    };
    let jobs = actions.iter().map(|&id| &graph[id]).map(|action| {
        let family = action.command().and_then(|command| command.family).map(|family| family.0);
        (estimate(executor, action), action.after.iter().map(job_of).collect(), family)
    });
    let scheduler = Scheduler::new(jobs, graph.families.len(), executor.policy.memory);
    let total = actions.iter().filter(|&&id| graph[id].verb != Verb::Gather).count();
    let (pending, headers, outdated) = Default::default();
    let board = Board {
        scheduler,
        pending,
        headers,
        outdated,
        progress: Progress { total, ..Progress::default() },
        estimated: 0,
        measured: 0,
    };
    let driver = Driver {
        executor,
        graph,
        actions,
        planner: Planner::new(executor, graph),
        board: Mutex::new(board),
        changed: Condvar::new(),
    };
    std::thread::scope(|scope| {
        for _ in 1..executor.policy.jobs.min(actions.len()) {
            scope.spawn(|| driver.work());
        }
        driver.work();
    });
    process::check_interrupt()
}

/// From the last run, or else from the kind of action and the size of its source.
fn estimate(executor: &Executor, action: &Action) -> Cost {
    if let Some(record) = executor.state.get(&action.name) {
        return Cost {
            millis: record.outcome.millis + 1,
            memory: Some(record.outcome.peak_memory / 4 * 5),
        };
    }
    let sources = action.inputs.iter().filter(|_| action.verb == Verb::Compile);
    let size: u64 = sources.map(|input| executor.disk.size(input)).sum();
    let first = action.inputs.first().map_or("", |input| input);
    let is_cpp = Language::of(first) == Some(Language::Cpp);
    // A batch of C++ needs far more than the compiles before it suggest.
    let is_large = action.verb == Verb::Compile && is_cpp && action.inputs.len() > 1;
    let memory = is_large.then(|| ((300 << 20) + size * 2000).min(3 << 30));
    let millis = match (action.verb, size) {
        (Verb::Gather, _) => 0,
        // Generated sources tend to be the largest, and nobody knows yet.
        (Verb::Compile, 0) if !first.is_empty() && Roots::is_built(first) => 5000,
        (Verb::Compile, _) if is_cpp => 1000 + size / 50,
        (Verb::Compile, _) => 100 + size / 100,
        (Verb::Generate | Verb::Precompile | Verb::Test, _) => 500,
        (Verb::Link, _) => 200,
        _ => 20,
    };
    Cost { millis, memory }
}

/// Lets the other workers end if one panics.
struct StopOnPanic<'a>(&'a Driver<'a>);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            process::interrupt();
            self.0.changed.notify_all();
        }
    }
}

impl Driver<'_> {
    fn work(&self) {
        let _guard = StopOnPanic(self);
        while let Some(task) = self.take_task() {
            match task {
                Task::Check(job) => self.check(job),
                Task::Plan { family, jobs } => self.plan(FamilyId(family), &jobs),
                Task::Run(job) if job < self.actions.len() => self.run(job),
                Task::Run(job) => self.precompile(job),
            }
        }
        self.changed.notify_all();
    }

    fn take_task(&self) -> Option<Task> {
        let mut board = self.board.lock();
        while process::check_interrupt().is_ok() && !board.scheduler.is_finished() {
            if let Some(task) = board.scheduler.next() {
                // There may be more where this came from.
                self.changed.notify_one();
                return Some(task);
            }
            self.changed.wait(&mut board);
        }
        None
    }

    fn check(&self, job: JobId) {
        let (id, executor) = (self.actions[job], self.executor);
        let action = &self.graph[id];
        let dry_run = executor.policy.dry_run && action.verb != Verb::Probe;
        let behind = dry_run
            .then(|| {
                action
                    .after
                    .iter()
                    .find_map(|earlier| self.board.lock().outdated.get(earlier).cloned())
            })
            .flatten();
        let would = |status, reason, cause: Arc<str>| {
            self.board.lock().outdated.insert(id, cause);
            self.end(job, action, Ending { reason, ..Ending::new(status) });
        };
        match (action.verb, behind) {
            (Verb::Gather, Some(cause)) => would(None, None, cause),
            (Verb::Gather, None) => self.end(job, action, Ending::new(None)),
            (_, Some(cause)) => {
                let reason = executor
                    .explain(self.graph, action)
                    .unwrap_or_else(|| Reason::Waits(cause.to_string()));
                would(Some(Status::WouldRun), Some(reason), action.name.clone());
            }
            (_, None) => {
                match executor.check(self.graph, action, self.planner.keyed_header(id), !dry_run) {
                    Verdict::Fresh => self.end(job, action, Ending::new(None)),
                    Verdict::Restored(record) => self.end(job, action, Ending::of(&record)),
                    Verdict::Stale(pending) if dry_run => {
                        would(Some(Status::WouldRun), Some(pending.reason), action.name.clone())
                    }
                    Verdict::Stale(pending) => {
                        let mut board = self.board.lock();
                        board.pending.insert(job, (pending, None));
                        board.scheduler.must_run(job, estimate(executor, action));
                    }
                }
            }
        }
    }

    fn plan(&self, family: FamilyId, jobs: &[JobId]) {
        let members: Vec<_> = jobs.iter().map(|&job| self.actions[job]).collect();
        let headers = self.planner.assign(family, &members);
        let board = &mut *self.board.lock();
        let mut assigned = Vec::with_capacity(jobs.len());
        for (&job, header) in jobs.iter().zip(headers) {
            let unbuilt = header.as_ref().filter(|header| !header.is_built());
            let awaited = unbuilt.map(|header| {
                *header.job.get_or_init(|| {
                    let job = board.scheduler.add_header(Cost { millis: 500, memory: None });
                    board.headers.insert(job, header.clone());
                    job
                })
            });
            assigned.push((job, awaited));
            board.pending.entry(job).and_modify(|pending| pending.1 = header);
        }
        board.scheduler.planned(family.0, &assigned);
    }

    /// A header that cannot be built is no failure: its users compile plainly.
    fn precompile(&self, job: JobId) {
        let header = self.board.lock().headers[&job].clone();
        let (millis, peak_memory) = self.planner.build(&header);
        self.end(
            job,
            &header.action,
            Ending { millis, peak_memory, ..Ending::new(Some(Status::Ran)) },
        );
    }

    fn run(&self, job: JobId) {
        let (id, executor) = (self.actions[job], self.executor);
        let action = &self.graph[id];
        let (pending, header) =
            self.board.lock().pending.remove(&job).expect("a job is checked before it runs");
        let ending = if action.verb == Verb::Test {
            let (status, millis, log, error) = executor.run_test(action);
            Ending { millis, log, error, ..Ending::new(Some(status)) }
        } else {
            let boost = header.as_ref().map(|header| self.planner.boost(header, id));
            match executor.run(self.graph, action, &pending, boost) {
                Ok(record) => Ending::of(&record),
                Err(failure) => {
                    let mut board = self.board.lock();
                    if failure.out_of_memory && board.scheduler.retry_alone(job) {
                        board.pending.insert(job, (pending, header));
                        return executor.warn(
                            "memory",
                            "an action was killed, probably for memory; it will run again alone",
                        );
                    }
                    Ending::failed(failure)
                }
            }
        };
        self.end(job, action, ending);
    }

    fn end(&self, job: JobId, action: &Action, ending: Ending) {
        let executor = self.executor;
        let failed = ending.status == Some(Status::Failed);
        if ending.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Interrupted) {
            return self.board.lock().scheduler.finished(job, false, None);
        }
        self.count(action.verb, &ending);
        // Held while the event goes out, so that events come in the order of their counts.
        let mut board = self.board.lock();
        if ending.status == Some(Status::Ran) {
            board.estimated += board.scheduler.cost(job).millis;
            board.measured += ending.millis;
        }
        board.scheduler.finished(job, !failed, ending.peak_memory);
        if failed && action.verb != Verb::Test && !executor.policy.keep_going {
            board.scheduler.stop();
        }
        board.progress.done += usize::from(!matches!(action.verb, Verb::Gather | Verb::Precompile));
        let pace = (board.measured + 1000) as f64 / (board.estimated + 1000) as f64;
        board.progress.millis_left =
            (board.scheduler.millis_left() as f64 * pace) as u64 / executor.policy.jobs as u64;
        let Some(status) = ending.status else { return };
        let roots = &executor.disk.roots;
        (executor.listener)(&Event::Finished {
            action: Label {
                id: &action.name,
                kind: action.verb,
                subject: &executor.subject(action),
            },
            status,
            millis: ending.millis,
            output: &match action.verb {
                Verb::Probe if !failed => String::new(),
                Verb::Test => ending.log,
                _ => roots.real_text(&ending.log),
            },
            reason: ending.reason.map(|reason| reason.describe(roots)).as_deref(),
            error: ending.error.as_ref(),
            progress: board.progress,
        });
    }

    fn count(&self, verb: Verb, ending: &Ending) {
        let summary = &mut *self.executor.summary.lock();
        summary.invalid |=
            ending.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Invalid);
        summary.tests.failed +=
            usize::from(verb == Verb::Test && ending.status == Some(Status::Failed));
        *match (verb, ending.status) {
            (_, Some(Status::Failed)) => &mut summary.failed,
            (Verb::Probe, Some(Status::Ran)) => &mut summary.probes,
            (Verb::Probe | Verb::Gather, _) => return,
            (Verb::Precompile, _) => &mut summary.precompiled,
            (_, None) => &mut summary.fresh,
            (_, Some(Status::Ran)) => &mut summary.ran,
            (_, Some(Status::Cached)) => &mut summary.cached,
            (_, Some(Status::WouldRun)) => &mut summary.would_run,
            (_, Some(Status::Passed)) => &mut summary.tests.passed,
            (_, Some(Status::Skipped)) => &mut summary.tests.skipped,
        } += 1;
    }
}
