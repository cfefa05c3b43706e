//! Turns what many threads ask for into few calls, without ever waiting for a batch to fill.
//!
//! A thread that finds a free lane takes along all that has piled up while the lanes were busy.

use crate::base::Map;
use parking_lot::{Condvar, Mutex, MutexGuard};
use std::collections::VecDeque;

pub struct Combiner<T, R> {
    state: Mutex<State<T, R>>,
    changed: Condvar,
}

struct State<T, R> {
    /// Each with its ticket and its weight.
    queue: VecDeque<(usize, u64, T)>,
    answers: Map<usize, R>,
    tickets: usize,
    free_lanes: usize,
}

impl<T, R> Combiner<T, R> {
    pub fn new(lanes: usize) -> Self {
        let (queue, answers) = Default::default();
        let state = State { queue, answers, tickets: 0, free_lanes: lanes };
        Self { state: Mutex::new(state), changed: Condvar::new() }
    }

    /// `serve` answers each item of a batch, in order. A batch of several weighs at most `limit`.
    pub fn ask(
        &self,
        items: Vec<(u64, T)>,
        limit: u64,
        serve: impl Fn(Vec<T>) -> Vec<R>,
    ) -> Vec<R> {
        let mut state = self.state.lock();
        let own = state.tickets..state.tickets + items.len();
        state.tickets = own.end;
        state.queue.extend(own.clone().zip(items).map(|(at, (weight, item))| (at, weight, item)));
        while !own.clone().all(|ticket| state.answers.contains_key(&ticket)) {
            if state.free_lanes == 0 || state.queue.is_empty() {
                self.changed.wait(&mut state);
                continue;
            }
            let count = fitting(state.queue.iter().map(|&(_, weight, _)| weight), limit);
            let (tickets, batch): (Vec<_>, _) =
                state.queue.drain(..count).map(|(ticket, _, item)| (ticket, item)).unzip();
            state.free_lanes -= 1;
            let answers = MutexGuard::unlocked(&mut state, || serve(batch));
            state.free_lanes += 1;
            state.answers.extend(tickets.into_iter().zip(answers));
            self.changed.notify_all();
        }
        own.filter_map(|ticket| state.answers.remove(&ticket)).collect()
    }
}

/// How many of the first `weights` stay within `limit` together; at least one.
pub fn fitting(weights: impl Iterator<Item = u64>, limit: u64) -> usize {
    let mut sum = 0;
    let fits = |weight: &u64| {
        sum += weight;
        sum <= limit
    };
    weights.take_while(fits).count().max(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_thread_gets_its_own_answers_from_batches_within_the_limit() {
        let (combiner, batches) = (Combiner::new(2), Mutex::new(Vec::new()));
        let serve = |batch: Vec<u64>| {
            batches.lock().push(batch.clone());
            std::thread::yield_now();
            batch.into_iter().map(|item| item * 2).collect()
        };
        let ask = |seed| {
            let mut random = fastrand::Rng::with_seed(seed);
            for _ in 0..50 {
                let items: Vec<_> = (0..random.usize(..9)).map(|_| random.u64(..120)).collect();
                let answers = combiner.ask(items.iter().map(|&n| (n, n)).collect(), 100, serve);
                assert_eq!(answers, items.iter().map(|item| item * 2).collect::<Vec<_>>());
            }
        };
        std::thread::scope(|scope| (0..8).for_each(|seed| _ = scope.spawn(move || ask(seed))));
        let batches = batches.into_inner();
        assert!(batches.iter().all(|batch| batch.len() == 1 || batch.iter().sum::<u64>() <= 100));
        assert!(batches.iter().any(|batch| batch.len() > 2));
    }
}
