//! Brings actions up to date.
//!
//! The [`scheduler`] says what is next, and the [`driver`] hands that to worker threads. For each
//! action they [`check`] whether an earlier result stands, and if none does they [`run`] it.

mod boost;
mod cases;
mod check;
mod command;
mod driver;
mod ending;
mod estimate;
mod headers;
mod remote;
mod replay;
mod run;
mod scheduler;
mod verdict;

pub use driver::{Part, execute};
pub use headers::{family_id, family_of_header};
pub use remote::Link;
#[cfg(feature = "cli")]
pub use remote::work;
pub use replay::Replay;

use crate::base::{Digest, Result, Set};
use crate::events::{Event, Listener, Summary};
use crate::facts::{Disk, State};
use crate::graph::ActionId;
use crate::store::Store;
use crate::sys::Jobs;
use parking_lot::Mutex;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Clone, Copy)]
pub struct Policy {
    pub jobs: usize,
    /// Whether to take job slots from an enclosing `make`.
    pub join_jobserver: bool,
    /// The bytes that running actions may use together.
    pub memory: u64,
    pub keep_going: bool,
    /// Only probes run.
    pub dry_run: bool,
    /// Commands see the names in each folder backwards.
    pub reverse_listings: bool,
}

/// What the builds of one run have in common.
pub struct Shared<'a> {
    pub policy: Policy,
    store: Option<&'a Store>,
    link: Option<Link>,
    listener: Listener<'a>,
    slots: OnceLock<Result<Jobs>>,
    warned: Mutex<Set<&'static str>>,
}

/// Works in one build folder.
pub struct Executor<'a> {
    shared: &'a Shared<'a>,
    disk: &'a Disk,
    state: &'a State,
    /// Tells its events from those of other folders.
    variant: Option<&'a str>,
    /// Names the latest build of this project in the store.
    history_id: Digest,
    history: OnceLock<State>,
    summary: Mutex<Summary>,
    unsettled: AtomicBool,
    /// What steps had written without declaring it, and has been removed for their next run.
    cleared: Mutex<Set<String>>,
    /// Once they are known, other objects may stay on a remote server.
    goals: OnceLock<Set<ActionId>>,
}

impl<'a> Shared<'a> {
    pub fn new(policy: Policy, store: Option<&'a Store>, listener: Listener<'a>) -> Self {
        let (link, slots, warned) = Default::default();
        Self { policy, store, link, listener, slots, warned }
    }

    pub fn with_link(self, link: Option<Link>) -> Self {
        Self { link, ..self }
    }

    /// Says nothing if there was a warning on `topic` before.
    pub fn warn(&self, topic: &'static str, message: &str) {
        if self.warned.lock().insert(topic) {
            (self.listener)(&Event::Warning { message });
        }
    }

    /// The build goes on whatever happens to the cache.
    pub fn try_store(&self, write: impl FnOnce(&Store) -> Result<()>) {
        if let Some(Err(error)) = self.store.map(write) {
            self.warn("store", &format!("results are not being cached: {error}"));
        }
    }
}

impl<'a> Executor<'a> {
    pub fn new(
        shared: &'a Shared<'a>,
        disk: &'a Disk,
        state: &'a State,
        variant: Option<&'a str>,
        history_id: Digest,
    ) -> Self {
        let (history, summary, unsettled, cleared, goals) = Default::default();
        Self {
            shared,
            disk,
            state,
            variant,
            history_id,
            history,
            summary,
            unsettled,
            cleared,
            goals,
        }
    }

    /// Says that of the objects only `goals`, and those that actions here need, have to be here.
    pub fn allow_deferral(&self, goals: &[ActionId]) {
        self.goals.get_or_init(|| goals.iter().copied().collect());
    }

    pub fn take_cleared(&self) -> Set<String> {
        std::mem::take(&mut self.cleared.lock())
    }

    pub fn summary(&self) -> Summary {
        self.summary.lock().clone()
    }

    /// Whether the same request would find nothing to do, as long as no file changes.
    pub fn is_settled(&self) -> bool {
        !self.unsettled.load(Ordering::Relaxed) && !self.disk.is_disturbed()
    }

    fn unsettle(&self) {
        self.unsettled.store(true, Ordering::Relaxed);
    }
}
