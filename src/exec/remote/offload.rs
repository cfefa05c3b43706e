//! Has a worker run an action, and takes the result if it is the one that this machine would get.

use super::Link;
use super::inputs::Inputs;
use super::job::{FORMAT, JOB, Job, PROGRAM, REPORT, Report};
use crate::base::{Digest, codec, path};
use crate::exec::Executor;
use crate::exec::check::Pending;
use crate::exec::run::Attempt;
use crate::facts::{Ask, Evidence, Group, Query, Record, Signature, twin_headers};
use crate::graph::{Action, Command, Graph, Style, Verb};
use crate::remote::{Blob, Bytes, Node, Task, decompress};
use crate::store;
use std::sync::Arc;

/// How often an action is sent, each time with the inputs that it lacked before.
const ROUNDS: usize = 6;

/// Why an action has to run here after all.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setback {
    /// It failed, or cannot be made to run alike there. Other actions may.
    Action,
    /// The server or a worker is at fault.
    Server,
}

impl Executor<'_> {
    pub(in crate::exec) fn may_offload(&self, action: &Action) -> bool {
        let Some((link, command)) = self.shared.link.as_ref().zip(action.command()) else {
            return false;
        };
        link.remote.can_execute()
            && matches!(action.verb, Verb::Compile | Verb::Generate)
            && !matches!(command.style, Style::Script { network: true, .. })
            // It may count on the folders and links of the build folder, which a worker lacks.
            && !action.is_step()
            && !Signature::is_tuned_to_processor(command)
            && !link.is_private(action)
    }

    /// `abandon` is asked now and then, and told whether a worker has the action.
    pub(in crate::exec) fn offload(
        &self,
        graph: &Graph,
        action: &Action,
        pending: &Pending,
        abandon: &dyn Fn(bool) -> bool,
    ) -> Result<Arc<Record>, Setback> {
        let (link, command) =
            self.shared.link.as_ref().zip(action.command()).ok_or(Setback::Action)?;
        let reject = |cause: &str| {
            link.remote.reject_execution(cause.into());
            Setback::Server
        };
        let program = link.observer.as_ref().and_then(|file| link.files.node(file));
        let program = program.ok_or_else(|| reject("there is no `tepui` program to send"))?;
        let job = codec::encode(FORMAT, &self.job_of(action, command));
        let job_digest = Digest::of(&job);
        let mut inputs = self.guess_inputs(link, action, command);
        inputs.nodes.insert(PROGRAM.into(), program);
        inputs.nodes.insert(JOB.into(), Node::File { blob: Blob::of(job), executable: false });

        for _ in 0..ROUNDS {
            let arguments = &[&format!("./{PROGRAM}"), "worker"];
            let task = Task { arguments, inputs: &inputs.nodes, output: REPORT };
            let bytes = link.remote.execute(&task, abandon).ok_or(Setback::Server)?;
            let bytes = decompress(&bytes).unwrap_or_default();
            let report = codec::decode(FORMAT, &bytes);
            let (report, groups) = report
                .filter(|report: &Report| report.job == job_digest)
                .and_then(|report| self.groups_of(&report).map(|groups| (report, groups)))
                .ok_or_else(|| reject("a worker's report is damaged, or is another action's"))?;
            if self.unused_output(graph, action, &groups).is_some() {
                break;
            }
            let differing = self.differences(&groups);
            if let Some(Query { subject, .. }) =
                differing.iter().find(|query| is_about_system(query))
            {
                return Err(reject(&format!("`{subject}` is not the same on a worker")));
            }
            if differing.is_empty() {
                let record = self.take_over(graph, action, pending, report, groups);
                return record.inspect(|_| link.remote.count_execution()).ok_or(Setback::Action);
            }
            if differing.iter().filter(|query| inputs.satisfy(query)).count() == 0 {
                break;
            }
        }
        Err(Setback::Action)
    }

    fn job_of(&self, action: &Action, command: &Command) -> Job {
        let roots = &self.disk.roots;
        Job {
            build: roots.build().into(),
            links: roots.links().cloned().collect(),
            search_path: self.disk.search_path.clone(),
            name: action.name.clone(),
            verb: action.verb,
            inputs: action.inputs.clone(),
            outputs: action.outputs.clone(),
            folder: action.folder.clone(),
            command: command.clone(),
        }
    }

    fn guess_inputs<'i>(
        &'i self,
        link: &'i Link,
        action: &Action,
        command: &Command,
    ) -> Inputs<'i> {
        let key = link.remote.access.identity.as_ref().map(|(_, key)| key.as_str());
        let mut inputs = Inputs::guess(&link.files, &self.disk.roots, key, action, command);
        let last = self.state.get(&action.name);
        for (id, _) in last.iter().flat_map(|record| &record.groups).flat_map(|group| group.facts())
        {
            inputs.satisfy(&self.disk.query(id));
        }
        inputs
    }

    fn groups_of(&self, report: &Report) -> Option<Vec<Arc<Group>>> {
        let group =
            |Bytes(bytes): &Bytes| self.disk.group(Digest::of(bytes), || Some(bytes.to_vec()));
        report.groups.iter().map(group).collect()
    }

    fn differences(&self, groups: &[Arc<Group>]) -> Vec<Query> {
        let changed = groups.iter().filter(|group| self.disk.first_change(group).is_some());
        let facts = changed.flat_map(|group| group.facts());
        let differing = facts.filter(|&(id, answer)| self.disk.answer(id) != answer);
        differing.map(|(id, _)| self.disk.query(id)).collect()
    }

    /// `None` if the action failed. It then runs here, to fail in the user's own terms.
    fn take_over(
        &self,
        graph: &Graph,
        action: &Action,
        pending: &Pending,
        report: Report,
        groups: Vec<Arc<Group>>,
    ) -> Option<Arc<Record>> {
        let outcome = report.outcome.filter(|outcome| action.could_make(outcome))?;
        // Copies of a header may have been one file on the worker.
        let facts: Vec<_> = groups.iter().flat_map(|group| group.facts()).collect();
        twin_headers(&facts, self.disk).is_empty().then_some(())?;
        let mut files = report.files.iter();
        let write = |digest, draft| {
            files
                .next()
                .is_some_and(|file| matches!(store::fill(file.0, draft, digest), Ok(Some(_))))
        };
        self.restore(action, &outcome, write).ok()?.then_some(())?;
        self.announce(action);
        let attempt = Attempt { outcome, evidence: Evidence { groups, doubt: None }, local: false };
        self.keep(graph, action, pending, attempt).ok()
    }
}

/// Whether no input can change the answer.
fn is_about_system(query: &Query) -> bool {
    path::is_absolute(&query.subject) || matches!(query.ask, Ask::Program | Ask::Library)
}
