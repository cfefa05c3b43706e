//! Job slots, shared with an enclosing or enclosed `make` through the GNU jobserver protocol.

use crate::base::{Error, Result};
use jobserver::{Acquired, Client, HelperThread};
use parking_lot::{Condvar, Mutex};
use std::os::fd::RawFd;
use std::sync::{Arc, LazyLock};

// SAFETY: the client checks that the descriptors in `MAKEFLAGS` are pipes, and is made once.
static INHERITED: LazyLock<Option<Client>> =
    LazyLock::new(|| unsafe { Client::from_env_ext(true).client.ok() });

pub struct Jobs {
    client: Client,
    helper: HelperThread,
    pool: Arc<(Mutex<Pool>, Condvar)>,
}

#[derive(Default)]
struct Pool {
    /// Every process has one slot for which it needs no token.
    own_slot_taken: bool,
    tokens: Vec<Acquired>,
    waiting: usize,
}

/// The right to run one process.
pub struct Slot<'a> {
    jobs: &'a Jobs,
    token: Option<Acquired>,
}

impl Jobs {
    /// Picks up an enclosing jobserver. Call it before the process opens any pipe of its own.
    pub fn inherited() -> bool {
        INHERITED.is_some()
    }

    /// Joins the enclosing jobserver if `join` is set and there is one, or else serves `count`.
    pub fn new(count: usize, join: bool) -> Result<Self> {
        let failed = |error| Error::failed(format!("cannot start the jobserver: {error}"));
        let client = match INHERITED.clone().filter(|_| join) {
            Some(client) => client,
            None => Client::new(count - 1).map_err(failed)?,
        };
        let pool = Arc::new((Mutex::new(Pool::default()), Condvar::new()));
        let shared = pool.clone();
        let deliver = move |token: std::io::Result<Acquired>| {
            let mut pool = shared.0.lock();
            if pool.tokens.len() < pool.waiting {
                pool.tokens.extend(token);
                shared.1.notify_one();
            }
        };
        let helper = client.clone().into_helper_thread(deliver).map_err(failed)?;
        Ok(Self { client, helper, pool })
    }

    pub fn acquire(&self) -> Slot<'_> {
        let mut pool = self.pool.0.lock();
        pool.waiting += 1;
        if pool.own_slot_taken {
            self.helper.request_token();
        }
        self.pool.1.wait_while(&mut pool, |pool| pool.own_slot_taken && pool.tokens.is_empty());
        pool.waiting -= 1;
        let token = pool.tokens.pop();
        if token.is_none() {
            pool.own_slot_taken = true;
            // Whoever was woken for this slot now needs a token instead.
            if pool.waiting > 0 {
                self.helper.request_token();
            }
        }
        Slot { jobs: self, token }
    }

    /// The `MAKEFLAGS` setting and the descriptors that let a child join.
    pub(super) fn invitation(&self) -> (Option<String>, Vec<RawFd>) {
        let mut command = std::process::Command::new("make");
        self.client.configure_make(&mut command);
        let flags = command
            .get_envs()
            .find(|(name, _)| *name == "MAKEFLAGS")
            .and_then(|(_, value)| value?.to_str())
            .unwrap_or_default();
        // Either two descriptors, or the path of a named pipe.
        let (_, address) = flags.rsplit_once("--jobserver-auth=").unwrap_or_default();
        (
            Some(format!("MAKEFLAGS={flags}")),
            address.split(',').filter_map(|fd| fd.parse().ok()).collect(),
        )
    }
}

impl Drop for Slot<'_> {
    fn drop(&mut self) {
        if self.token.is_none() {
            self.jobs.pool.0.lock().own_slot_taken = false;
            self.jobs.pool.1.notify_one();
        }
    }
}
