//! The loop that worker threads share: take a task from the scheduler, do it, report it.

mod deferral;
mod errands;

use super::check::{Pending, Verdict};
use super::ending::Ending;
use super::estimate::estimate;
use super::headers::{Header, Planner};
use super::run::Failure;
use super::scheduler::{Cost, JobId, Scheduler, Task};
use super::{Executor, Shared};
use crate::base::{Digest, ErrorKind, Map, Result, Set};
use crate::events::{Event, Label, Progress, Status};
use crate::facts::Reason;
use crate::graph::{Action, ActionId, FamilyId, Graph, Verb};
use crate::sys::process;
use deferral::Deferrals;
use errands::Errands;
use parking_lot::{Condvar, Mutex};
use std::sync::Arc;

/// The work in one build folder.
pub struct Part<'a> {
    pub executor: &'a Executor<'a>,
    pub graph: &'a Graph,
    /// In order, and with all that they wait for.
    pub actions: &'a [ActionId],
}

/// A part, and where its jobs and families start among those of all parts.
struct Lane<'a> {
    part: &'a Part<'a>,
    planner: Planner<'a>,
    first_job: JobId,
    first_family: usize,
}

struct Driver<'a> {
    shared: &'a Shared<'a>,
    lanes: Vec<Lane<'a>>,
    /// Precompiled headers get the ids from here on.
    actions: usize,
    board: Mutex<Board>,
    changed: Condvar,
    errand_due: Condvar,
}

#[derive(Default)]
struct Board {
    scheduler: Scheduler,
    /// Jobs that were checked and have to run.
    pending: Map<JobId, (Box<Pending>, Option<Arc<Header>>)>,
    /// Each with the first job of its lane.
    headers: Map<JobId, (JobId, Arc<Header>)>,
    /// For each key, the first job that has to run for it.
    makers: Map<Digest, JobId>,
    /// Jobs that have waited for another with their key.
    followers: Set<JobId>,
    /// In a dry run, jobs whose outputs are not up to date.
    outdated: Map<JobId, Arc<str>>,
    errands: Errands,
    deferrals: Deferrals,
    progress: Progress,
    /// The estimated and the real time of the runs so far.
    estimated: u64,
    measured: u64,
}

impl Lane<'_> {
    fn job_of(&self, id: &ActionId) -> JobId {
        self.first_job
            + self
                .part
                .actions
                .binary_search(id)
                .expect("all that an action waits for is wanted too")
    }

    fn action_of(&self, job: JobId) -> (ActionId, &Action) {
        let id = self.part.actions[job - self.first_job];
        (id, &self.part.graph[id])
    }
}

/// Brings all parts up to date under one scheduler. A failed action is reported and counted; only
/// an interrupt is an error.
pub fn execute(parts: &[Part]) -> Result<()> {
    let Some(shared) = parts.first().map(|part| part.executor.shared) else { return Ok(()) };
    let (mut lanes, mut actions, mut families) = (Vec::new(), 0, 0);
    for part in parts {
        let planner = Planner::new(part.executor, part.graph);
        lanes.push(Lane { part, planner, first_job: actions, first_family: families });
        (actions, families) = (actions + part.actions.len(), families + part.graph.families.len());
    }
    let all = lanes
        .iter()
        .flat_map(|lane| lane.part.actions.iter().map(move |&id| (lane, &lane.part.graph[id])));
    let total = all.clone().filter(|(_, action)| action.verb != Verb::Gather).count();
    let jobs = all.map(|(lane, action)| {
        let family = action
            .command()
            .and_then(|command| command.family)
            .map(|family| lane.first_family + family.0);
        (
            estimate(lane.part.executor, action),
            action.after.iter().map(|id| lane.job_of(id)).collect(),
            family,
        )
    });
    let mut scheduler = Scheduler::new(jobs, families, shared.policy.memory);
    let slots = shared.link.as_ref().map_or(0, |link| link.remote.access.slots);
    scheduler.add_slots(shared.policy.jobs, slots);
    let board = Board {
        scheduler,
        deferrals: Deferrals::new(&lanes),
        progress: Progress { total, ..Progress::default() },
        ..Board::default()
    };
    let (changed, errand_due) = Default::default();
    let driver = Driver { shared, lanes, actions, board: Mutex::new(board), changed, errand_due };
    std::thread::scope(|scope| {
        if shared.link.is_some() {
            driver.hire(scope);
        }
        for _ in 1..shared.policy.jobs.min(actions) {
            scope.spawn(|| driver.work());
        }
        driver.work();
    });
    process::check_interrupt()
}

/// Lets the other workers end if one panics.
struct StopOnPanic<'a>(&'a Driver<'a>);

impl Drop for StopOnPanic<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            process::interrupt();
            self.0.wake_all();
        }
    }
}

impl Driver<'_> {
    fn work(&self) {
        let _guard = StopOnPanic(self);
        while let Some(task) = self.take_task() {
            match task {
                Task::Check(job) => self.check(job),
                Task::Plan { family, jobs } => self.plan(family, &jobs),
                Task::Run(job) if job < self.actions => self.run(job),
                Task::Run(job) => self.precompile(job),
            }
        }
        self.wake_all();
    }

    fn wake_all(&self) {
        self.changed.notify_all();
        self.errand_due.notify_all();
    }

    fn take_task(&self) -> Option<Task> {
        let mut board = self.board.lock();
        while process::check_interrupt().is_ok() && !board.scheduler.is_finished() {
            let task = board.scheduler.next();
            self.errand_due.notify_one();
            if let Some(task) = task {
                // There may be more where this came from.
                self.changed.notify_one();
                return Some(task);
            }
            self.changed.wait(&mut board);
        }
        None
    }

    fn lane_of(&self, job: JobId) -> &Lane<'_> {
        &self.lanes[self.lanes.partition_point(|lane| lane.first_job <= job) - 1]
    }

    fn check(&self, job: JobId) {
        let lane = self.lane_of(job);
        let ((id, action), Part { executor, graph, .. }) = (lane.action_of(job), lane.part);
        let dry_run = self.shared.policy.dry_run && action.verb != Verb::Probe;
        let cause = |earlier| self.board.lock().outdated.get(&lane.job_of(earlier)).cloned();
        let behind = dry_run.then(|| action.after.iter().find_map(cause)).flatten();
        let end = |ending| self.end(job, executor, action, ending);
        let would = |status, reason, cause: Arc<str>| {
            self.board.lock().outdated.insert(job, cause);
            end(Ending { reason, ..Ending::new(status) });
        };
        match (action.verb, behind) {
            (Verb::Gather, Some(cause)) => would(None, None, cause),
            (Verb::Gather, None) => end(Ending::new(None)),
            (_, Some(cause)) => {
                let reason = executor
                    .explain(graph, action)
                    .unwrap_or_else(|| Reason::Waits(cause.to_string()));
                would(Some(Status::WouldRun), Some(reason), action.name.clone());
            }
            (_, None) => {
                self.stop_deferring(job, action);
                match executor.check(graph, action, lane.planner.keyed_header(id), !dry_run) {
                    Verdict::Fresh => end(Ending::new(None)),
                    Verdict::Restored(record) => end(Ending::of(&record)),
                    Verdict::Stale(pending) if dry_run => {
                        would(Some(Status::WouldRun), Some(pending.reason), action.name.clone())
                    }
                    Verdict::Stale(pending) if executor.may_fetch(action, &pending) => {
                        self.board.lock().errands.look_ups.push_back((job, pending))
                    }
                    Verdict::Stale(pending) => self.queue(job, pending),
                }
            }
        }
    }

    /// Where another folder's job has the same key, this one waits to find its result in the cache.
    fn queue(&self, job: JobId, pending: Box<Pending>) {
        let lane = self.lane_of(job);
        let ((id, action), executor) = (lane.action_of(job), lane.part.executor);
        let cost = estimate(executor, action);
        // A worker compiles without the precompiled header, so that must make no difference.
        let is_portable = executor.may_offload(action) && lane.planner.keyed_header(id).is_none();
        let board = &mut *self.board.lock();
        if self.recall_for(job, board) {
            return;
        }
        let key = pending.key.filter(|_| self.lanes.len() > 1);
        match key.map(|key| *board.makers.entry(key).or_insert(job)) {
            Some(maker) if maker != job && board.followers.insert(job) => {
                board.scheduler.follow(job, maker)
            }
            _ => {
                board.pending.insert(job, (pending, None));
                if is_portable {
                    board.scheduler.allow_remote(job);
                }
                board.scheduler.must_run(job, cost);
            }
        }
    }

    fn plan(&self, family: usize, jobs: &[JobId]) {
        let lane = self.lane_of(jobs[0]);
        let members: Vec<_> = jobs.iter().map(|&job| lane.action_of(job).0).collect();
        let headers = match self.will_go_to_workers(jobs) {
            true => vec![None; jobs.len()],
            false => lane.planner.assign(FamilyId(family - lane.first_family), &members),
        };
        let board = &mut *self.board.lock();
        let mut assigned = Vec::with_capacity(jobs.len());
        for (&job, header) in jobs.iter().zip(headers) {
            let unbuilt = header.as_ref().filter(|header| !header.is_built());
            let awaited = unbuilt.map(|header| {
                *header.job.get_or_init(|| {
                    let job = board.scheduler.add_header(Cost { millis: 500, memory: None });
                    board.headers.insert(job, (lane.first_job, header.clone()));
                    job
                })
            });
            assigned.push((job, awaited));
            board.pending.entry(job).and_modify(|pending| pending.1 = header);
        }
        board.scheduler.planned(family, &assigned);
    }

    /// Whether so few of `jobs` will run here that a header would only hold the others up.
    fn will_go_to_workers(&self, jobs: &[JobId]) -> bool {
        let Some(link) = &self.shared.link else { return false };
        let scheduler = &self.board.lock().scheduler;
        link.remote.traffic().executed > 0
            && scheduler.slots() > 4 * self.shared.policy.jobs
            && jobs.iter().all(|&job| scheduler.is_portable(job))
    }

    fn take_pending(&self, job: JobId) -> (Box<Pending>, Option<Arc<Header>>) {
        self.board.lock().pending.remove(&job).expect("a job is checked before it runs")
    }

    /// A header that cannot be built is no failure: its users compile plainly.
    fn precompile(&self, job: JobId) {
        let (first_job, header) = self.board.lock().headers[&job].clone();
        let lane = self.lane_of(first_job);
        let (millis, peak_memory) = lane.planner.build(&header);
        self.end(
            job,
            lane.part.executor,
            &header.action,
            Ending { millis, peak_memory, ..Ending::new(Some(Status::Ran)) },
        );
    }

    fn run(&self, job: JobId) {
        let lane = self.lane_of(job);
        let ((id, action), Part { executor, graph, .. }) = (lane.action_of(job), lane.part);
        let (pending, header) = self.take_pending(job);
        let result = if action.verb == Verb::Test {
            executor.run_test(action).map_err(Failure::from)
        } else {
            let boost = header.as_ref().map(|header| lane.planner.boost(header, id));
            executor.run(graph, action, &pending, boost).map(|record| Ending::of(&record))
        };
        if result.as_ref().is_err_and(|failure| failure.out_of_memory) {
            let mut board = self.board.lock();
            if board.scheduler.retry_alone(job) {
                board.pending.insert(job, (pending, header));
                return self.shared.warn(
                    "memory",
                    "an action was killed, probably for memory; it will run again alone",
                );
            }
        }
        self.end(job, executor, action, result.unwrap_or_else(Ending::failed));
    }

    fn end(&self, job: JobId, executor: &Executor, action: &Action, ending: Ending) {
        let failed = ending.status == Some(Status::Failed);
        if ending.error.as_ref().is_some_and(|error| error.kind() == ErrorKind::Interrupted) {
            return self.board.lock().scheduler.finished(job, false, None);
        }
        self.note_deferral(job, action, ending.status);
        ending.count(action.verb, &mut executor.summary.lock());
        // Held while the event goes out, so that events come in the order of their counts.
        let mut board = self.board.lock();
        if ending.status == Some(Status::Ran) {
            board.estimated += board.scheduler.cost(job).millis;
            board.measured += ending.millis;
        }
        board.scheduler.finished(job, !failed, ending.peak_memory);
        if failed && action.verb != Verb::Test && !self.shared.policy.keep_going {
            board.scheduler.stop();
        }
        board.progress.done += usize::from(!matches!(action.verb, Verb::Gather | Verb::Precompile));
        let pace = (board.measured + 1000) as f64 / (board.estimated + 1000) as f64;
        board.progress.millis_left =
            (board.scheduler.millis_left() as f64 * pace) as u64 / self.shared.policy.jobs as u64;
        let Some(status) = ending.status else { return };
        let roots = &executor.disk.roots;
        (self.shared.listener)(&Event::Finished {
            action: Label {
                id: &action.name,
                kind: action.verb,
                subject: action.title(),
                variant: executor.variant,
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
            cases: &ending.cases,
            progress: board.progress,
        });
    }
}
