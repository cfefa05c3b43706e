//! Objects that stay on a remote server, because all that is made from them comes from there too.
//!
//! Before an action runs that needs such an object, its compile is *recalled*: checked once more,
//! and this time downloaded or, failing that, run. So a server that has gone away or has evicted
//! the object changes nothing but the time.

use super::{Board, Driver, Lane, Part};
use crate::base::{Map, Set};
use crate::events::Status;
use crate::exec::scheduler::JobId;
use crate::facts::Answer;
use crate::graph::{Action, Verb};

#[derive(Default)]
pub struct Deferrals {
    /// Compiles whose object need not be here.
    allowed: Set<JobId>,
    /// Those that ended without it, and how.
    ended: Map<JobId, Option<Status>>,
    /// Jobs that have waited for recalled compiles.
    supplied: Set<JobId>,
}

impl Deferrals {
    pub fn new(lanes: &[Lane]) -> Self {
        let mut allowed = Set::default();
        for lane in lanes {
            let Part { executor, graph, actions } = *lane.part;
            let (shared, goals) = (executor.shared, executor.goals.get());
            let is_possible = shared.link.is_some() || executor.disk.may_have_deferred();
            if !is_possible || goals.is_none() && !shared.policy.dry_run {
                continue;
            }
            let (mut packed, mut needed) = (Set::default(), goals.cloned().unwrap_or_default());
            for action in actions.iter().map(|&id| &graph[id]) {
                let packs = matches!(action.verb, Verb::Archive | Verb::Link);
                if packs { &mut packed } else { &mut needed }.extend(&action.after);
            }
            let objects = packed.difference(&needed).filter(|&&id| graph[id].verb == Verb::Compile);
            allowed.extend(objects.map(|id| lane.job_of(id)));
        }
        Self { allowed, ..Self::default() }
    }
}

impl Driver<'_> {
    pub(super) fn may_defer(&self, job: JobId) -> bool {
        self.board.lock().deferrals.allowed.contains(&job)
    }

    /// Makes the check that follows find an output missing that has to be here now.
    pub(super) fn stop_deferring(&self, job: JobId, action: &Action) {
        let disk = self.lane_of(job).part.executor.disk;
        if disk.may_have_deferred() && !self.may_defer(job) {
            let deferred = action.outputs.iter().filter(|output| disk.is_deferred(output));
            deferred.for_each(|output| disk.publish(output, Answer::Missing));
        }
    }

    pub(super) fn note_deferral(&self, job: JobId, action: &Action, status: Option<Status>) {
        let Some(lane) = (job < self.actions).then(|| self.lane_of(job)) else { return };
        let executor = lane.part.executor;
        if !executor.disk.may_have_deferred() {
            return;
        }
        let is_deferred = action.outputs.iter().any(|output| executor.disk.is_deferred(output));
        let ended = &mut self.board.lock().deferrals.ended;
        if is_deferred {
            ended.insert(job, status);
        } else if status == Some(Status::Ran) && ended.contains_key(&job) {
            // Should it have come out differently, the next build notices in what was taken.
            executor.unsettle();
        }
    }

    /// Returns whether the job now waits for recalled compiles, to be checked again after them.
    pub(super) fn recall_for(&self, job: JobId, board: &mut Board) -> bool {
        let Deferrals { allowed, ended, supplied } = &mut board.deferrals;
        if ended.is_empty() || !supplied.insert(job) {
            return false;
        }
        let lane = self.lane_of(job);
        let ((_, action), graph) = (lane.action_of(job), lane.part.graph);
        let is_wanted = |id: &_| lane.part.actions.binary_search(id).is_ok();
        let declared = action.inputs.iter().filter_map(|input| graph.producer(input));
        let earlier = match action.verb {
            // Nobody knows what a generator will read.
            Verb::Generate => graph.closure(&action.after),
            _ => declared.filter(is_wanted).chain(action.after.iter().copied()).collect(),
        };
        let makers = earlier.iter().map(|id| lane.job_of(id));
        let makers: Set<JobId> = makers.filter(|maker| ended.contains_key(maker)).collect();
        for maker in makers.iter().filter(|maker| allowed.remove(maker)) {
            // It is counted again when it ends again.
            let summary = &mut *lane.part.executor.summary.lock();
            *if ended[maker].is_some() { &mut summary.cached } else { &mut summary.fresh } -= 1;
            board.progress.total += 1;
            board.scheduler.reopen(*maker);
        }
        !makers.is_empty() && {
            board.scheduler.check_after(job, makers);
            true
        }
    }
}
