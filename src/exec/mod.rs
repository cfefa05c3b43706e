//! Brings actions up to date.
//!
//! The [`scheduler`] says what is next, and the [`driver`] hands that to worker threads. For each
//! action they [`check`] whether an earlier result stands, and if none does they [`run`] it.

mod boost;
mod check;
mod command;
mod driver;
mod headers;
mod run;
mod scheduler;

pub use headers::{family_id, family_of_header};

use crate::base::{Digest, Result, Set};
use crate::events::{Event, Listener, Summary};
use crate::facts::{Disk, State};
use crate::graph::{ActionId, Graph};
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
}

pub struct Executor<'a> {
    disk: &'a Disk,
    state: &'a State,
    store: Option<&'a Store>,
    listener: Listener<'a>,
    policy: Policy,
    /// Names the latest build of this project in the store.
    history_id: Digest,
    history: OnceLock<State>,
    slots: OnceLock<Result<Jobs>>,
    summary: Mutex<Summary>,
    warned: Mutex<Set<&'static str>>,
    unsettled: AtomicBool,
}

impl<'a> Executor<'a> {
    pub fn new(
        disk: &'a Disk,
        state: &'a State,
        store: Option<&'a Store>,
        history_id: Digest,
        policy: Policy,
        listener: Listener<'a>,
    ) -> Self {
        let (history, slots, summary, warned, unsettled) = Default::default();
        Self {
            disk,
            state,
            store,
            listener,
            policy,
            history_id,
            history,
            slots,
            summary,
            warned,
            unsettled,
        }
    }

    /// `actions` are in order, and include all that they wait for. A failed action is reported
    /// and counted; only an interrupt is an error.
    pub fn execute(&self, graph: &Graph, actions: &[ActionId]) -> Result<()> {
        driver::drive(self, graph, actions)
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
