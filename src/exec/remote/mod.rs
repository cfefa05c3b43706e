//! Results from other machines: out of a server's cache, or from its workers.
//!
//! Either kind comes with the facts that were observed where it was made, and is taken only if all
//! of them hold here. So a compiler, header or library that differs there costs time and no more.

mod fetch;
mod inputs;
mod job;
mod offload;
#[cfg(feature = "cli")]
mod worker;

pub(super) use offload::Setback;
#[cfg(feature = "cli")]
pub use worker::work;

use super::{Executor, Shared};
use crate::base::path;
use crate::events::Event;
use crate::facts::Record;
use crate::graph::{Action, Words};
use crate::remote::Remote;
use crate::store::Entry;
use crate::sys::host;
use inputs::Files;
use parking_lot::Mutex;
use std::sync::Arc;

const SHORTEST_SECRET: usize = 8;

/// A server, and what one run needs to use it.
pub struct Link {
    pub(super) remote: Arc<Remote>,
    /// Whether its cache is used, and not only its workers.
    is_cache: bool,
    /// The `tepui` program, to observe actions on workers.
    observer: Option<String>,
    /// The variables that every script gets.
    public: Words,
    /// The variables that recipes pass on, with their values.
    passed: Mutex<Vec<(String, String)>>,
    files: Files,
    /// Threads that wait for the server are many. Only as many as there are cores check facts.
    cores: Vec<Mutex<()>>,
}

impl Link {
    pub fn new(
        remote: Arc<Remote>,
        is_cache: bool,
        observer: Option<String>,
        public: Words,
    ) -> Self {
        let cores = (0..host::cores()).map(|_| Mutex::new(())).collect();
        Self {
            remote,
            is_cache,
            observer,
            public,
            passed: Mutex::default(),
            files: Files::default(),
            cores,
        }
    }

    /// Whether it gets a variable that the recipe passes on, or such a variable's value. Nothing about
    /// such an action leaves the machine: not its key, and not its outputs, which may hold the value.
    fn is_private(&self, action: &Action) -> bool {
        let Some(command) = action.command() else { return false };
        let variables =
            || command.environment.iter().filter(|variable| !self.public.contains(variable));
        self.passed.lock().iter().any(|(name, value)| {
            // A path is no secret, and a short value is part of too many words to tell.
            let can_tell = value.len() >= SHORTEST_SECRET && !path::is_absolute(value);
            let mut words = command
                .words()
                .chain(variables().map(String::as_str))
                .chain([command.stdin.as_str()]);
            variables().any(|variable| variable.split_once('=').is_some_and(|(own, _)| own == name))
                || can_tell && words.any(|word| word.contains(value))
        })
    }
}

impl Shared<'_> {
    pub(in crate::exec) fn warn_of_remote(&self) {
        if let Some(message) = self.link.as_ref().and_then(|link| link.remote.warning()) {
            self.warn("remote", message);
        }
    }

    /// Waits for the last uploads, and reports what the server did.
    pub fn finish_remote(&self) {
        let Some(Link { remote, .. }) = &self.link else { return };
        remote.finish();
        self.warn_of_remote();
        if remote.traffic().calls > 0 {
            (self.listener)(&Event::Remote(remote.traffic()));
        }
    }
}

impl Executor<'_> {
    /// Keeps each action that gets this variable, or its value, away from the server.
    pub fn keep_private(&self, name: &str, value: &str) {
        if let Some(link) = &self.shared.link {
            let (mut passed, variable) = (link.passed.lock(), (name.to_owned(), value.to_owned()));
            if !passed.contains(&variable) {
                passed.push(variable);
            }
        }
    }

    /// The server, if its cache may hear of the action.
    fn remote_cache(&self, action: &Action) -> Option<&Link> {
        let link = self.shared.link.as_ref()?;
        (link.is_cache && link.remote.can_read() && !link.is_private(action)).then_some(link)
    }

    /// Hands a result that this build uses to the server's cache, if that is being written.
    pub(in crate::exec) fn offer(&self, action: &Action, record: &Record) {
        if let Some((link, key)) =
            record.key.and_then(|key| Some((self.remote_cache(action)?, key)))
        {
            link.remote.offer(self.history_id, key, || {
                self.shared.store.inspect(|store| store.refill(key, record, self.disk));
                Entry::of(record)
            });
        }
    }
}
