//! A simulation: the recorded times of a build, played through the real scheduler on any number of
//! slots. No action runs, and neither memory nor a network is modelled.

use super::Executor;
use super::estimate::estimate;
use super::scheduler::{Cost, JobId, Scheduler, Task};
use crate::graph::{ActionId, Graph};
use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// In milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Replay {
    pub slots: usize,
    pub simulated: u64,
    /// No schedule is shorter than this, or than `work` spread over all slots.
    pub critical_path: u64,
    pub work: u64,
}

impl Executor<'_> {
    /// `actions` are in order, and with all that they wait for.
    pub fn replay(&self, graph: &Graph, actions: &[ActionId], slots: usize) -> Replay {
        let job = |&id: &ActionId| {
            let after = graph[id].after.iter().filter_map(|id| actions.binary_search(id).ok());
            (estimate(self, &graph[id]).millis, after.collect())
        };
        simulate(&actions.iter().map(job).collect::<Vec<_>>(), slots)
    }
}

/// Each job has its time, and the earlier jobs that it waits for. One slot is a core, and the rest
/// are remote.
fn simulate(jobs: &[(u64, Vec<JobId>)], slots: usize) -> Replay {
    let cost = |job: JobId| Cost { millis: jobs[job].0, memory: Some(0) };
    let all = (0..jobs.len()).map(|job| (cost(job), jobs[job].1.clone(), None));
    let mut scheduler = Scheduler::new(all, 0, u64::MAX);
    scheduler.add_slots(1, slots - 1);
    let (mut now, mut running, mut on_core) = (0, BinaryHeap::new(), None);
    loop {
        // Checks take no time here, so they need no core.
        while (on_core.is_none() || scheduler.has_checks())
            && let Some(task) = scheduler.next()
        {
            match task {
                Task::Check(job) => {
                    scheduler.allow_remote(job);
                    scheduler.must_run(job, cost(job));
                }
                Task::Run(job) => {
                    running.push(Reverse((now + jobs[job].0, job)));
                    on_core = Some(job);
                }
                Task::Plan { .. } => unreachable!("there are no families"),
            }
        }
        let remote = std::iter::from_fn(|| scheduler.next_remote());
        running.extend(remote.map(|job| Reverse((now + jobs[job].0, job))));
        let Some(Reverse((end, job))) = running.pop() else { break };
        scheduler.finished(job, true, None);
        (now, on_core) = (end, on_core.filter(|&other| other != job));
    }
    let mut ends: Vec<u64> = Vec::with_capacity(jobs.len());
    for (millis, after) in jobs {
        ends.push(millis + after.iter().map(|&earlier| ends[earlier]).max().unwrap_or(0));
    }
    let critical_path = ends.into_iter().max().unwrap_or(0);
    Replay { slots, simulated: now, critical_path, work: jobs.iter().map(|job| job.0).sum() }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Graham's bound holds for every scheduler that leaves no slot idle while a job is ready.
    #[test]
    fn no_slot_idles_and_none_is_used_twice() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..300 {
            let count = random.usize(1..80);
            let job = |id: usize| {
                (random.u64(..1000), (0..id).filter(|_| random.usize(..count) < 2).collect())
            };
            let jobs: Vec<_> = (0..count).map(job).collect();
            for slots in [1, 2, 5, 16, 100] {
                let Replay { simulated, critical_path, work, .. } = simulate(&jobs, slots);
                let share = |millis: u64| millis.div_ceil(slots as u64);
                assert!(simulated >= critical_path.max(share(work)));
                assert!(simulated <= critical_path + share(work - critical_path));
                assert!(slots < count || simulated == critical_path);
            }
        }
    }
}
