//! Takes a result from the server's cache.

use crate::exec::Executor;
use crate::exec::check::Pending;
use crate::facts::{Outcome, Record};
use crate::graph::{Action, Graph};
use crate::remote::Remote;
use crate::store::{self, Entry};
use std::sync::Arc;
use std::time::Duration;

/// Up to here, a build folder that is not new asks for each key: that is less than the index.
const FEW_LOOK_UPS: usize = 16;

impl Executor<'_> {
    pub(in crate::exec) fn may_fetch(&self, action: &Action, pending: &Pending) -> bool {
        pending.key.is_some() && self.remote_cache(action).is_some()
    }

    /// Waits for the server. With `defer`, a lone output is left there.
    pub(in crate::exec) fn fetch(
        &self,
        graph: &Graph,
        action: &Action,
        pending: &Pending,
        defer: bool,
    ) -> Option<Arc<Record>> {
        let (link, key) = self.remote_cache(action).zip(pending.key)?;
        let remote = &*link.remote;
        let wants_index = self.state.build == 0 || remote.look_ups() >= FEW_LOOK_UPS;
        let packs = wants_index.then_some(self.history_id).into_iter().chain([key]);
        let holding = |entry: Entry| {
            let _core = link.cores[usize::from(key.0[0]) % link.cores.len()].lock();
            let groups =
                self.groups_that_hold(|digest| remote.group(digest), graph, action, &entry);
            Some((groups.ok()?, entry.outcome))
        };
        let (groups, outcome) =
            packs.flat_map(|name| remote.entries(name, key)).find_map(holding)?;
        if !action.could_make(&outcome) {
            let subject = action.title();
            remote.reject_result(format!("a result for `{subject}` has the files of another"));
            return None;
        }
        let defer = defer && outcome.outputs.len() == 1;
        if defer {
            self.clear_outputs(action).ok()?;
            self.publish(action, &outcome);
        } else {
            self.download(remote, action, &outcome)?;
        }
        remote.count_hit(Duration::from_millis(outcome.millis / self.shared.policy.jobs as u64));
        let record = self.record_hit(action, pending.clone(), groups, outcome);
        if !defer {
            self.shared.try_store(|store| store.keep(key, &record, self.disk));
        }
        Some(record)
    }

    fn download(&self, remote: &Remote, action: &Action, outcome: &Outcome) -> Option<()> {
        let digests: Vec<_> = outcome.outputs.iter().map(|output| output.digest).collect();
        let mut readers = remote.download(&digests)?;
        let write = |digest, draft| {
            let Some(mut from) = readers.next() else { return false };
            let filled = store::fill(&mut from, draft, digest);
            if matches!(filled, Ok(None)) && !from.is_broken {
                let subject = action.title();
                remote.reject_result(format!("a result for `{subject}` names the wrong bytes"));
            }
            matches!(filled, Ok(Some(_)))
        };
        self.restore(action, outcome, write).ok()?.then_some(())
    }
}
