//! The front ends' window on the system. Whatever it sees here, the seal covers.

use super::Session;
use super::site::Site;
use crate::base::path::EntryKind;
use crate::base::{Error, Result, Roots, Set};
use crate::exec::{self, Executor, Part};
use crate::facts::{Answer, Ask};
use crate::graph::{Action, Graph};
use crate::model::{Configured, Overlay};
use crate::probe::{Reply, World};
use crate::sys::{Sight, fs};
use parking_lot::Mutex;
use std::sync::Arc;

pub struct Window<'a> {
    pub site: &'a Site<'a>,
    pub session: &'a Session<'a>,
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

    fn link_target(&self, path: &str) -> Option<String> {
        self.site.disk.ask(Ask::Link, path);
        fs::link_target(&self.roots().real(path))
    }

    fn follow(&self, path: &str) -> Option<String> {
        let real = self.roots().real(path);
        self.site.inputs.seal.watch(Sight::Identity, &real);
        fs::canonical(&real).ok()
    }

    fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>> {
        let real = self.roots().real(path);
        self.site.inputs.seal.watch(Sight::File, &real);
        fs::read_input(&real, limit)
    }

    fn lay_out(&self, configured: &Configured) -> Result<()> {
        self.site.folder.lock().lay_out(configured, &self.site.disk)
    }

    fn assemble(&self, overlay: &Overlay) -> Result<String> {
        self.session.assemble(self.site, overlay)
    }

    fn list(&self, folder: &str) -> Vec<(String, EntryKind)> {
        self.site.disk.list(folder)
    }

    fn variable(&self, name: &str) -> Option<String> {
        self.session
            .trial
            .as_ref()
            .and_then(|trial| trial.variable(name))
            .or_else(|| self.site.inputs.seal.variable(name))
    }

    fn passed(&self, name: &str) -> Option<String> {
        self.variable(name).inspect(|value| self.executor.keep_private(name, value))
    }

    fn ask(&self, probes: Vec<Action>) -> Result<Vec<Reply>> {
        let mut graph = Graph::default();
        let ids = probes.into_iter().map(|probe| graph.add(probe)).collect::<Result<Vec<_>>>()?;
        self.site.folder.lock().claim(graph.outputs())?;
        let execute = || {
            let part = Part { executor: self.executor, graph: &graph, actions: &ids };
            let executed = exec::execute(&[part]);
            self.site.take_stock().and(executed)
        };
        execute()?;
        // In a new folder, no output of an earlier build would have been in a command's way.
        let in_the_way = graph.actions.iter().filter_map(|probe| {
            let file = self.site.state.get(&probe.name)?.doubted_file()?.to_owned();
            probe.inputs.iter().all(|input| **input != file).then_some(file)
        });
        let evict = |file: String| self.site.folder.lock().evict(&file, &self.site.disk);
        if in_the_way.map(evict).collect::<Result<Vec<_>>>()?.contains(&true) {
            execute()?;
        }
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
            let (log, status) = outcome.log_and_status();
            Ok(Reply {
                status,
                outputs: outcome.outputs.iter().map(|output| output.path.clone()).collect(),
                success: outcome.success,
                stdout: outcome.stdout.clone(),
                stderr: self.roots().real_text(log),
            })
        };
        graph.actions.iter().map(reply).collect()
    }
}
