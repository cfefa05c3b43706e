//! How long a build waits for a server.
//!
//! A call is *late* once it has taken longer than a working server on a thin line would. The time
//! during which any call is late is lost, and the server is given up when it has lost its timeout
//! more than it has saved. So many calls that are each a little late end as soon as one that hangs.

use parking_lot::Mutex;
use std::time::{Duration, Instant};

const LATENCY: Duration = Duration::from_millis(500);
const BYTES_PER_SECOND: f64 = (1 << 20) as f64;

pub struct Patience {
    timeout: Duration,
    /// What is left, and up to when losses are counted. `None` while nobody waits for the calls.
    account: Mutex<Option<(Duration, Instant)>>,
}

impl Patience {
    pub fn new(timeout: Duration) -> Self {
        Self { timeout, account: Mutex::new(None) }
    }

    pub fn start_counting(&self, now: Instant) {
        self.account.lock().get_or_insert((self.timeout, now));
    }

    pub fn credit(&self, time: Duration) {
        self.account.lock().iter_mut().for_each(|(left, _)| *left = left.saturating_add(time));
    }

    /// Whether to go on waiting for a call that has shared the line with `bytes`.
    pub fn lasts(&self, started: Instant, bytes: u64, now: Instant) -> bool {
        let due = started + LATENCY + Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND);
        let is_in_time = now.saturating_duration_since(due) < self.timeout;
        let Some((left, counted)) = &mut *self.account.lock() else { return is_in_time };
        if now > due.max(*counted) {
            *left = left.saturating_sub(now - due.max(*counted));
            *counted = now;
        }
        is_in_time && !left.is_zero()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counting() -> (Patience, impl Fn(u64) -> Instant) {
        let (patience, start) = (Patience::new(Duration::from_secs(3)), Instant::now());
        patience.start_counting(start);
        (patience, move |millis| start + Duration::from_millis(millis))
    }

    #[test]
    fn late_calls_add_up_unless_they_overlap() {
        let (patience, at) = counting();
        assert!((0..100).all(|_| patience.lasts(at(0), 0, at(1500))));
        assert!(patience.lasts(at(1500), 0, at(3000)));
        assert!(!patience.lasts(at(3000), 0, at(4500)));
    }

    #[test]
    fn bytes_take_their_time_but_no_credit_excuses_a_hang() {
        let (patience, at) = counting();
        assert!(patience.lasts(at(0), 60 << 20, at(60_000)));
        patience.credit(Duration::from_secs(1000));
        assert!(patience.lasts(at(60_000), 0, at(63_000)));
        assert!(patience.lasts(at(63_000), 0, at(66_000)));
        assert!(!patience.lasts(at(63_000), 0, at(66_600)));
    }
}
