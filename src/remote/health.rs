//! Which uses of a server have been given up, and the one warning about that.

use super::{Access, Fault, Reply};
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

/// So many wrong answers are no accident.
const STRIKES: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Reading,
    Writing,
    Executing,
}

#[derive(Default)]
pub struct Health {
    strikes: [AtomicUsize; 3],
    pub warning: OnceLock<String>,
}

impl Health {
    /// A server that cannot be read is of no use at all.
    pub fn allows(&self, wanted: Use) -> bool {
        let is_alive = |of: Use| self.strikes[of as usize].load(Ordering::Relaxed) < STRIKES;
        is_alive(Use::Reading) && is_alive(wanted)
    }

    /// Makes the call unless its use is given up, and notes how that went.
    pub fn attempt<T>(
        &self,
        access: &Access,
        of: Use,
        call: impl FnOnce() -> Reply<T>,
    ) -> Option<T> {
        let reply = self.allows(of).then(call)?;
        reply.inspect_err(|fault| self.note(access, of, fault)).ok()
    }

    pub fn note(&self, access: &Access, of: Use, fault: &Fault) {
        let (strikes, effect) = match (fault, of) {
            (Fault::Abandoned | Fault::Gone, _) => return,
            (Fault::Wrong(_), Use::Reading) => {
                (1, "building a result here instead of taking it from")
            }
            (Fault::Failed(_), Use::Reading) => (STRIKES, "building without"),
            (_, Use::Writing) => (STRIKES, "results are not being sent to"),
            // Whoever hands out actions sends fewer after each failure.
            (Fault::Wrong(_), Use::Executing) => (0, "running actions here instead of on"),
            (Fault::Failed(_), Use::Executing) => {
                (STRIKES, "running all actions here instead of on")
            }
        };
        self.strikes[of as usize].fetch_add(strikes, Ordering::Relaxed);
        self.warning.get_or_init(|| {
            // One short line, whatever the server has said.
            let cause = access.redact(&fault.to_string());
            let cause: String = cause.trim().chars().take(400).collect();
            let cause = cause.replace(char::is_control, " ");
            let withheld = match access.withheld {
                true => "; it got no credentials, because only the project's settings name it",
                false => "",
            };
            format!("{effect} the remote server `{}`: {cause}{withheld}", access.address.host)
        });
    }
}
