//! The resolver's window on the system. Whatever it sees here, the seal covers.

use super::site::Site;
use super::verify::Trial;
use crate::base::path::EntryKind;
use crate::base::{Error, Result, Roots, Set};
use crate::exec::{self, Executor, Part};
use crate::facts::{Answer, Ask};
use crate::graph::{Action, Graph};
use crate::resolve::{Reply, World};
use parking_lot::Mutex;
use std::sync::Arc;

pub struct Window<'a> {
    pub site: &'a Site<'a>,
    pub trial: Option<&'a Trial>,
    pub executor: &'a Executor<'a>,
    /// The names of the probes that this recipe asks.
    pub asked: Mutex<Set<Arc<str>>>,
}

impl World for Window<'_> {
    fn roots(&self) -> &Roots {
        &self.site.disk.roots
    }

    fn is_file(&self, path: &str) -> bool {
        matches!(self.site.disk.ask(Ask::Kind, path), Answer::Unread { .. })
    }

    fn is_folder(&self, path: &str) -> bool {
        self.site.disk.ask(Ask::Kind, path) == Answer::Folder
    }

    fn is_program(&self, path: &str) -> bool {
        self.site.disk.ask(Ask::Kind, path) == Answer::Unread { executable: true }
    }

    fn list(&self, folder: &str) -> Vec<(String, EntryKind)> {
        self.site.disk.list(folder)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.trial
            .and_then(|trial| trial.variable(name))
            .or_else(|| self.site.inputs.seal.variable(name))
    }

    fn ask(&self, probes: Vec<Action>) -> Result<Vec<Reply>> {
        let mut graph = Graph::default();
        let ids = probes.into_iter().map(|probe| graph.add(probe)).collect::<Result<Vec<_>>>()?;
        exec::execute(&[Part { executor: self.executor, graph: &graph, actions: &ids }])?;
        self.asked.lock().extend(graph.actions.iter().map(|probe| probe.name.clone()));
        let answered = self.executor.summary().failed == 0;
        let reply = |probe: &Action| {
            let record = self
                .site
                .state
                .get(&probe.name)
                .filter(|_| answered)
                .ok_or_else(|| Error::failed("a probe could not be answered"))?;
            let outcome = &record.outcome;
            Ok(Reply {
                success: outcome.success,
                stdout: outcome.stdout.clone(),
                stderr: self.roots().real_text(&outcome.log),
            })
        };
        graph.actions.iter().map(reply).collect()
    }
}
