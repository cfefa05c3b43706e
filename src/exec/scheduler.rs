//! Chooses the next thing to do. It touches no file and starts no process.
//!
//! A job is offered once all that it waits for has succeeded. Checks go first, since they are
//! quick and may free more work. Among runs the longest remaining path goes first, so that a slow
//! one does not end up running alone; and a run starts only if its memory is there.
//! Remote workers get what the cores here have no room for.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

pub type JobId = usize;

/// What a run is assumed to need until some run has shown more.
const LEAST_MEMORY: u64 = 192 << 20;

#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    pub millis: u64,
    /// Known once it has run.
    pub memory: Option<u64>,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Task {
    /// See whether it has to run.
    Check(JobId),
    /// These jobs of one family have to run: decide which headers to precompile for them.
    Plan {
        family: usize,
        jobs: Vec<JobId>,
    },
    Run(JobId),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Stage {
    /// For this many other jobs.
    Waiting(usize),
    /// Its check is queued or under way.
    Checking,
    /// It has to run, and waits for its family's plan or for a header.
    Parked,
    Queued,
    /// With this much memory set aside.
    Running(u64),
    /// On a remote worker.
    Away,
    Done,
}

struct Job {
    stage: Stage,
    cost: Cost,
    /// The longest path from its end to the end of the build.
    tail: u64,
    family: Option<usize>,
    dependents: Vec<JobId>,
    /// Jobs that hope for its result, and run themselves if there is none.
    followers: Vec<JobId>,
    alone: bool,
    /// Whether a remote worker may run it.
    portable: bool,
}

/// By the longest path that is left.
type Queue = BinaryHeap<(u64, Reverse<JobId>)>;

#[derive(Default)]
struct Family {
    checking: usize,
    parked: Vec<JobId>,
    planning: bool,
}

#[derive(Default)]
pub struct Scheduler {
    jobs: Vec<Job>,
    families: Vec<Family>,
    checks: VecDeque<JobId>,
    plans: VecDeque<usize>,
    /// Those that must run here, and the portable ones.
    runs: [Queue; 2],
    cores: usize,
    away: usize,
    /// How many may be away: fewer after each setback, and more again after each success.
    slots: usize,
    most_slots: usize,
    /// Tasks handed out and not yet reported.
    active: usize,
    running: usize,
    memory_free: u64,
    memory_total: u64,
    memory_guess: u64,
    millis_left: u64,
    stopped: bool,
}

impl Scheduler {
    /// Each job comes with the earlier jobs that it waits for, and its family.
    pub fn new(
        jobs: impl Iterator<Item = (Cost, Vec<JobId>, Option<usize>)>,
        families: usize,
        memory: u64,
    ) -> Self {
        let families = (0..families).map(|_| Family::default()).collect();
        let mut scheduler = Self {
            families,
            memory_free: memory,
            memory_total: memory,
            memory_guess: LEAST_MEMORY,
            ..Self::default()
        };
        for (cost, after, family) in jobs {
            let id = scheduler.push(Stage::Waiting(after.len()), cost, family);
            after.into_iter().for_each(|earlier| scheduler.jobs[earlier].dependents.push(id));
        }
        for id in (0..scheduler.jobs.len()).rev() {
            scheduler.jobs[id].tail = scheduler.longest(&scheduler.jobs[id].dependents);
        }
        for id in 0..scheduler.jobs.len() {
            if scheduler.jobs[id].stage == Stage::Waiting(0) {
                scheduler.enter(id, Stage::Checking);
            }
        }
        scheduler
    }

    fn push(&mut self, stage: Stage, cost: Cost, family: Option<usize>) -> JobId {
        self.millis_left += cost.millis;
        self.jobs.push(Job {
            stage,
            cost,
            tail: 0,
            family,
            dependents: Vec::new(),
            followers: Vec::new(),
            alone: false,
            portable: false,
        });
        self.jobs.len() - 1
    }

    fn longest(&self, jobs: &[JobId]) -> u64 {
        jobs.iter().map(|&id| self.jobs[id].cost.millis + self.jobs[id].tail).max().unwrap_or(0)
    }

    /// `None` if nothing can start until a task is reported.
    pub fn next(&mut self) -> Option<Task> {
        if self.stopped {
            return None;
        }
        let task = if let Some(id) = self.checks.pop_front() {
            Task::Check(id)
        } else if let Some(family) = self.plans.pop_front() {
            Task::Plan { family, jobs: std::mem::take(&mut self.families[family].parked) }
        } else {
            let (id, needed) = self.next_run()?;
            self.runs[usize::from(self.jobs[id].portable)].pop();
            self.enter(id, Stage::Running(needed.min(self.memory_free)));
            Task::Run(id)
        };
        self.active += 1;
        Some(task)
    }

    /// The job for a free core, and the memory that it needs.
    fn next_run(&self) -> Option<(JobId, u64)> {
        let &(_, Reverse(id)) = self.runs.iter().filter_map(Queue::peek).max()?;
        let job = &self.jobs[id];
        let needed =
            if job.alone { u64::MAX } else { job.cost.memory.unwrap_or(self.memory_guess).max(1) };
        // Smaller jobs do not pass a large one, or it might never get its turn.
        (self.running == 0 || !job.alone && needed <= self.memory_free).then_some((id, needed))
    }

    /// Adds remote slots to the `cores` that call [`Self::next`].
    pub fn add_slots(&mut self, cores: usize, slots: usize) {
        (self.cores, self.slots, self.most_slots) = (cores, slots, slots);
    }

    pub fn slots(&self) -> usize {
        self.slots
    }

    /// Call it before [`Self::must_run`].
    pub fn allow_remote(&mut self, id: JobId) {
        self.jobs[id].portable = true;
    }

    pub fn is_portable(&self, id: JobId) -> bool {
        self.jobs[id].portable
    }

    /// A run for a remote worker. A core that is free chooses first, since it is quicker.
    pub fn next_remote(&mut self) -> Option<JobId> {
        let is_wanted_here = self.running < self.cores && self.next_run().is_some();
        if self.stopped || self.away >= self.slots || is_wanted_here {
            return None;
        }
        let (_, Reverse(id)) = self.runs[1].pop()?;
        self.active += 1;
        self.enter(id, Stage::Away);
        Some(id)
    }

    /// Reports a remote run that came to nothing. The job is queued to run here.
    pub fn take_back(&mut self, id: JobId, is_setback: bool) {
        self.active -= 1;
        self.slots = self.slots.saturating_sub(is_setback.into());
        self.jobs[id].portable = false;
        self.enter(id, Stage::Queued);
    }

    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty()
    }

    pub fn has_idle_core(&self) -> bool {
        self.running < self.cores && self.runs.iter().all(Queue::is_empty)
    }

    pub fn is_stopped(&self) -> bool {
        self.stopped
    }

    /// Whether no task is out and none will come.
    pub fn is_finished(&self) -> bool {
        self.active == 0
            && (self.stopped
                || self.checks.is_empty()
                    && self.plans.is_empty()
                    && self.runs.iter().all(Queue::is_empty))
    }

    /// Offers nothing more. Tasks that are out are still reported.
    pub fn stop(&mut self) {
        self.stopped = true;
    }

    /// The estimated work that is left, as if done by one core.
    pub fn millis_left(&self) -> u64 {
        self.millis_left
    }

    pub fn cost(&self, id: JobId) -> Cost {
        self.jobs[id].cost
    }

    /// A check found that the job has to run, and has a better estimate.
    pub fn must_run(&mut self, id: JobId, cost: Cost) {
        self.active -= 1;
        self.millis_left = self.millis_left + cost.millis - self.jobs[id].cost.millis;
        self.jobs[id].cost = cost;
        self.enter(id, if self.jobs[id].family.is_some() { Stage::Parked } else { Stage::Queued });
    }

    /// A check found that `maker` does the same work. The job is checked again after that.
    pub fn follow(&mut self, id: JobId, maker: JobId) {
        self.active -= 1;
        if self.jobs[maker].stage == Stage::Done {
            return self.enter(id, Stage::Checking);
        }
        self.jobs[maker].followers.push(id);
        self.enter(id, Stage::Waiting(1));
    }

    /// Has a job that is done checked again.
    pub fn reopen(&mut self, id: JobId) {
        self.millis_left += self.jobs[id].cost.millis;
        self.enter(id, Stage::Checking);
    }

    /// A check found that the job needs `makers` to be done. It is checked again after that.
    pub fn check_after(&mut self, id: JobId, makers: impl IntoIterator<Item = JobId>) {
        self.active -= 1;
        let mut count = 0;
        for maker in makers {
            if self.jobs[maker].stage != Stage::Done {
                self.jobs[maker].dependents.push(id);
                count += 1;
            }
        }
        self.enter(id, if count == 0 { Stage::Checking } else { Stage::Waiting(count) });
    }

    /// Adds a job that builds a precompiled header. It runs once something waits for it.
    pub fn add_header(&mut self, cost: Cost) -> JobId {
        self.push(Stage::Parked, cost, None)
    }

    /// Reports a plan: each of its jobs, and the header that it should wait for.
    pub fn planned(&mut self, family: usize, jobs: &[(JobId, Option<JobId>)]) {
        self.active -= 1;
        let mut new_headers = Vec::new();
        for &(id, header) in jobs {
            match header.filter(|&header| self.jobs[header].stage != Stage::Done) {
                Some(header) => {
                    self.jobs[header].dependents.push(id);
                    // It holds up all its users, not only the slowest.
                    self.jobs[header].tail += self.longest(&[id]);
                    new_headers.push(header);
                }
                None => self.enter(id, Stage::Queued),
            }
        }
        for header in new_headers {
            if self.jobs[header].stage == Stage::Parked {
                self.enter(header, Stage::Queued);
            }
        }
        self.families[family].planning = false;
        self.offer_plan(family);
    }

    /// Reports a check or a run after which the job is over. What waits for a failed job never starts.
    pub fn finished(&mut self, id: JobId, success: bool, peak_memory: Option<u64>) {
        self.active -= 1;
        self.millis_left -= self.jobs[id].cost.millis;
        if self.jobs[id].stage == Stage::Away {
            self.slots = self.most_slots.min(self.slots + 1);
        }
        if let Some(peak) = peak_memory {
            self.memory_guess =
                peak.max(self.memory_guess - self.memory_guess / 16).max(LEAST_MEMORY);
        }
        for dependent in
            std::mem::take(&mut self.jobs[id].dependents).into_iter().filter(|_| success)
        {
            match self.jobs[dependent].stage {
                Stage::Waiting(1) => self.enter(dependent, Stage::Checking),
                Stage::Waiting(count) => self.enter(dependent, Stage::Waiting(count - 1)),
                _ => self.enter(dependent, Stage::Queued),
            }
        }
        for follower in std::mem::take(&mut self.jobs[id].followers) {
            self.enter(follower, Stage::Checking);
        }
        self.enter(id, Stage::Done);
    }

    /// Queues a job that was killed for memory to run with nothing beside it. Returns `false`,
    /// and leaves the job to be reported as failed, if that was tried already.
    pub fn retry_alone(&mut self, id: JobId) -> bool {
        if std::mem::replace(&mut self.jobs[id].alone, true) {
            return false;
        }
        self.active -= 1;
        self.memory_guess = self.memory_guess.saturating_mul(2).min(self.memory_total);
        self.enter(id, Stage::Queued);
        true
    }

    /// The one place where a job changes stage.
    fn enter(&mut self, id: JobId, stage: Stage) {
        let job = &mut self.jobs[id];
        let (left, family) = (std::mem::replace(&mut job.stage, stage), job.family);
        match stage {
            Stage::Checking => self.checks.push_back(id),
            Stage::Queued => {
                self.runs[usize::from(job.portable)].push((job.cost.millis + job.tail, Reverse(id)))
            }
            Stage::Away => self.away += 1,
            Stage::Running(memory) => {
                (self.running, self.memory_free) = (self.running + 1, self.memory_free - memory)
            }
            Stage::Waiting(_) | Stage::Parked | Stage::Done => {}
        }
        self.away -= usize::from(left == Stage::Away);
        if let Stage::Running(memory) = left {
            (self.running, self.memory_free) = (self.running - 1, self.memory_free + memory);
        }
        if let Some(index) = family {
            let family = &mut self.families[index];
            family.checking = family.checking + usize::from(stage == Stage::Checking)
                - usize::from(left == Stage::Checking);
            family.parked.extend((stage == Stage::Parked).then_some(id));
            self.offer_plan(index);
        }
    }

    /// A plan is best made when it is known which of the family's ready jobs have to run.
    fn offer_plan(&mut self, index: usize) {
        let family = &mut self.families[index];
        if family.checking == 0 && !family.parked.is_empty() && !family.planning {
            family.planning = true;
            self.plans.push_back(index);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const GIB: u64 = 1 << 30;

    fn cost(millis: u64, gib: u64) -> Cost {
        Cost { millis, memory: Some(gib * GIB) }
    }

    /// Answers every check that is due with "has to run", and gives the next other task.
    fn after_checks(scheduler: &mut Scheduler) -> Option<Task> {
        loop {
            match scheduler.next()? {
                Task::Check(id) => scheduler.must_run(id, scheduler.cost(id)),
                task => return Some(task),
            }
        }
    }

    #[test]
    fn a_short_job_before_a_long_one_goes_first() {
        let jobs = [
            (cost(50, 0), vec![], None),
            (cost(1, 0), vec![], None),
            (cost(100, 0), vec![1], None),
        ];
        let mut scheduler = Scheduler::new(jobs.into_iter(), 0, GIB);
        assert_eq!(after_checks(&mut scheduler), Some(Task::Run(1)));
        scheduler.finished(1, true, None);
        assert_eq!(after_checks(&mut scheduler), Some(Task::Run(2)));
        assert_eq!(after_checks(&mut scheduler), Some(Task::Run(0)));
    }

    #[test]
    fn a_failure_holds_back_only_what_waits_for_it() {
        let jobs =
            [(cost(9, 0), vec![], None), (cost(1, 0), vec![0], None), (cost(1, 0), vec![], None)];
        let mut scheduler = Scheduler::new(jobs.into_iter(), 0, GIB);
        assert_eq!(after_checks(&mut scheduler), Some(Task::Run(0)));
        scheduler.finished(0, false, None);
        assert_eq!(after_checks(&mut scheduler), Some(Task::Run(2)));
        scheduler.finished(2, true, None);
        assert!(scheduler.is_finished());
    }

    #[test]
    fn memory_limits_what_runs_together_but_never_stops_everything() {
        let jobs =
            [(cost(3, 2), vec![], None), (cost(2, 2), vec![], None), (cost(1, 9), vec![], None)];
        let mut scheduler = Scheduler::new(jobs.into_iter(), 0, 3 * GIB);
        for id in 0..3 {
            assert_eq!(after_checks(&mut scheduler), Some(Task::Run(id)));
            assert_eq!(scheduler.next(), None);
            scheduler.finished(id, true, None);
        }
    }

    #[test]
    fn a_killed_job_runs_alone_once() {
        let jobs = [3, 2, 1].map(|millis| (cost(millis, 0), vec![], None));
        let mut scheduler = Scheduler::new(jobs.into_iter(), 0, GIB);
        assert_eq!(
            [(); 2].map(|()| after_checks(&mut scheduler)),
            [Some(Task::Run(0)), Some(Task::Run(1))]
        );
        assert!(scheduler.retry_alone(0));
        assert_eq!(scheduler.next(), None);
        scheduler.finished(1, true, None);
        assert_eq!([(); 2].map(|()| scheduler.next()), [Some(Task::Run(0)), None]);
        assert!(!scheduler.retry_alone(0));
    }

    #[test]
    fn a_family_is_planned_together_and_waits_for_its_header() {
        let jobs = [2, 1].map(|millis| (cost(millis, 0), vec![], Some(0)));
        let mut scheduler = Scheduler::new(jobs.into_iter(), 1, GIB);
        assert_eq!(after_checks(&mut scheduler), Some(Task::Plan { family: 0, jobs: vec![0, 1] }));
        let header = scheduler.add_header(cost(1, 0));
        scheduler.planned(0, &[(0, Some(header)), (1, None)]);
        assert_eq!(
            [(); 3].map(|()| scheduler.next()),
            [Some(Task::Run(header)), Some(Task::Run(1)), None]
        );
        scheduler.finished(header, true, None);
        assert_eq!(scheduler.next(), Some(Task::Run(0)));
    }
}
