//! What a build would take on more slots than this machine has.

use super::{Goal, Session};
use crate::base::{Error, Result};
use crate::exec::Replay;
use crate::graph::Verb;
use crate::lower::Manner;

impl Session<'_> {
    /// Simulates a build of `targets` from nothing, with the times that the last one recorded.
    pub fn replay(&self, targets: &[String], slots: &[usize]) -> Result<Vec<Replay>> {
        self.load_one(Manner::default(), true, |loaded| {
            let graph = &loaded.lowered.graph;
            let actions = graph.closure(&loaded.selector().select(&Goal::Build(targets.into()))?);
            let mut timed = actions.iter().map(|&id| &graph[id]).filter(|a| a.verb != Verb::Gather);
            if let Some(action) = timed.find(|action| loaded.site.state.get(&action.name).is_none())
            {
                let error = Error::invalid(format!("no time is recorded for `{}`", action.name));
                return Err(error.hint("build first"));
            }
            let replay = |&slots: &usize| loaded.executor.replay(graph, &actions, slots.max(1));
            Ok(slots.iter().map(replay).collect())
        })
    }
}
