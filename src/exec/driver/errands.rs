//! The threads that wait for a remote server, so that those with a core never do.

use super::{Driver, Lane, Part, StopOnPanic};
use crate::exec::check::Pending;
use crate::exec::ending::Ending;
use crate::exec::remote::Setback;
use crate::exec::scheduler::JobId;
use crate::sys::process;
use std::collections::VecDeque;
use std::thread::Scope;
use std::time::{Duration, Instant};

const LOOK_UPS_AT_ONCE: usize = 64;

#[derive(Default)]
pub struct Errands {
    /// Jobs that the local cache did not have.
    pub look_ups: VecDeque<(JobId, Box<Pending>)>,
    looking_up: usize,
    /// Threads that are started and have no errand.
    idle: usize,
}

enum Errand {
    LookUp(JobId, Box<Pending>),
    Offload(JobId),
}

impl Driver<'_> {
    /// Starts one thread. Whichever takes the last idle one's place starts the next.
    pub(super) fn hire<'s>(&'s self, scope: &'s Scope<'s, '_>) {
        self.board.lock().errands.idle += 1;
        scope.spawn(move || {
            let _guard = StopOnPanic(self);
            while let Some((errand, was_last)) = self.take_errand() {
                if was_last {
                    self.hire(scope);
                }
                match errand {
                    Errand::LookUp(job, pending) => self.look_up(job, pending),
                    Errand::Offload(job) => self.offload(job),
                }
                self.shared.warn_of_remote();
                self.board.lock().errands.idle += 1;
                self.changed.notify_one();
            }
        });
    }

    fn take_errand(&self) -> Option<(Errand, bool)> {
        let mut guard = self.board.lock();
        while process::check_interrupt().is_ok() && !guard.scheduler.is_finished() {
            let board = &mut *guard;
            let errands = &mut board.errands;
            let has_room = errands.looking_up < LOOK_UPS_AT_ONCE;
            let errand = match errands.look_ups.pop_front_if(|_| has_room) {
                Some((job, pending)) => {
                    errands.looking_up += 1;
                    Some(Errand::LookUp(job, pending))
                }
                None => board.scheduler.next_remote().map(Errand::Offload),
            };
            if let Some(errand) = errand {
                errands.idle -= 1;
                self.errand_due.notify_one();
                return Some((errand, errands.idle == 0));
            }
            self.errand_due.wait(&mut guard);
        }
        self.wake_all();
        None
    }

    fn look_up(&self, job: JobId, pending: Box<Pending>) {
        let lane = self.lane_of(job);
        let ((_, action), Part { executor, graph, .. }) = (lane.action_of(job), lane.part);
        let is_wanted = !self.board.lock().scheduler.is_stopped();
        let fetch = || executor.fetch(graph, action, &pending, self.may_defer(job));
        match is_wanted.then(fetch).flatten() {
            Some(record) => self.end(job, executor, action, Ending::of(&record)),
            None => self.queue(job, pending),
        }
        self.board.lock().errands.looking_up -= 1;
    }

    fn offload(&self, job: JobId) {
        let lane @ Lane { part: Part { executor, graph, .. }, .. } = self.lane_of(job);
        let (_, action) = lane.action_of(job);
        let remote = &self.shared.link.as_ref().expect("only a server has slots").remote;
        let (pending, header) = self.take_pending(job);
        let estimate = Duration::from_millis(self.board.lock().scheduler.cost(job).millis);
        let (started, timeout) = (Instant::now(), remote.access.timeout);
        // A core with nothing to do takes back what is stuck: in a queue, or on a dead worker.
        let abandon = |is_taken: bool| {
            let limit = if is_taken { timeout + 2 * estimate } else { timeout / 5 };
            let scheduler = &self.board.lock().scheduler;
            scheduler.is_stopped() || started.elapsed() > limit && scheduler.has_idle_core()
        };
        match executor.offload(graph, action, &pending, &abandon) {
            Ok(record) => self.end(job, executor, action, Ending::of(&record)),
            Err(setback) => {
                let board = &mut *self.board.lock();
                board.pending.insert(job, (pending, header));
                board.scheduler.take_back(job, setback == Setback::Server);
                let is_stuck = setback == Setback::Server
                    && (remote.traffic().executed == 0 || board.scheduler.slots() == 0);
                if is_stuck && !board.scheduler.is_stopped() && process::check_interrupt().is_ok() {
                    remote.reject_execution("its workers do not finish actions in time".into());
                }
            }
        }
    }
}
