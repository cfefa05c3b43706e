//! Decides whether an earlier result stands: first this build folder's, then the cache's.

use super::Executor;
use crate::base::{Digest, Result, Roots, Set, path};
use crate::facts::{Answer, Ask, Group, Outcome, Reason, Record, Signature, State};
use crate::graph::{Action, ActionId, Graph, Verb};
use crate::store::Entry;
use crate::sys::fs::{self, Draft};
use std::sync::Arc;

pub enum Verdict {
    Fresh,
    Restored(Arc<Record>),
    Stale(Box<Pending>),
}

/// What a run needs from the check before it.
#[derive(Clone)]
pub struct Pending {
    pub signature: Signature,
    /// `None` if the result is for this build folder only.
    pub key: Option<Digest>,
    pub reason: Reason,
}

impl Executor<'_> {
    /// `header` is a precompiled header that belongs in the key.
    pub(super) fn check(
        &self,
        graph: &Graph,
        action: &Action,
        header: Option<Digest>,
        restore: bool,
    ) -> Verdict {
        let signature = Signature::of(action, header, &self.disk.roots);
        if action.verb == Verb::Test
            || action.command().is_some_and(Signature::is_tuned_to_processor)
        {
            self.unsettle();
        }
        if action.verb == Verb::Test {
            return Verdict::Stale(Box::new(Pending {
                signature,
                key: None,
                reason: Reason::NeverRan,
            }));
        }
        let mut reason = match self.state.get(&action.name) {
            None => None,
            Some(record) => match self.objection(graph, action, &record, &signature) {
                None => {
                    self.offer(action, &record);
                    return Verdict::Fresh;
                }
                reason => reason,
            },
        };
        let inputs: Vec<Answer> =
            action.inputs.iter().map(|input| self.disk.ask(Ask::Content, input)).collect();
        let key = Digest::of_value(&(signature.digest(), inputs));
        let mut nearest = None;
        for (store, entry) in self
            .shared
            .store
            .into_iter()
            .flat_map(|store| store.entries(key).into_iter().map(move |entry| (store, entry)))
        {
            let copy = |digest, draft| store.restore(digest, draft);
            match self.groups_that_hold(|digest| store.blob(digest), graph, action, &entry) {
                Ok(groups)
                    if restore && self.restore(action, &entry.outcome, copy).unwrap_or(false) =>
                {
                    store.touch(key);
                    let reason = reason.unwrap_or(Reason::NeverRan);
                    let pending = Pending { signature, key: Some(key), reason };
                    let record = self.record_hit(action, pending, groups, entry.outcome);
                    return Verdict::Restored(record);
                }
                Ok(_) if restore => nearest = Some(Reason::NotCached),
                Ok(_) => reason = reason.or(Some(Reason::NeverRan)),
                Err(difference) => nearest = nearest.or(difference),
            }
        }
        let reason = reason.or(nearest).or_else(|| self.against_history(graph, action, &signature));
        Verdict::Stale(Box::new(Pending {
            signature,
            key: Some(key),
            reason: reason.unwrap_or(Reason::NeverRan),
        }))
    }

    pub(super) fn record_hit(
        &self,
        action: &Action,
        Pending { signature, key, reason }: Pending,
        groups: Vec<Arc<Group>>,
        outcome: Outcome,
    ) -> Arc<Record> {
        let record = Arc::new(Record {
            signature,
            key,
            groups,
            doubt: None,
            outcome,
            reason,
            from_cache: true,
            build: self.state.build,
        });
        self.state.insert(action.name.clone(), record.clone());
        self.offer(action, &record);
        record
    }

    /// Why the action would run even if all that it waits for came out unchanged.
    pub(super) fn explain(&self, graph: &Graph, action: &Action) -> Option<Reason> {
        let Some(record) = self.state.get(&action.name) else { return Some(Reason::NeverRan) };
        self.difference(graph, action, &record, &Signature::of(action, None, &self.disk.roots))
    }

    /// Why `record` does not stand.
    pub(super) fn objection(
        &self,
        graph: &Graph,
        action: &Action,
        record: &Record,
        signature: &Signature,
    ) -> Option<Reason> {
        let altered = || {
            record.outcome.outputs.iter().find_map(|output| {
                if !output.is_file() {
                    let name = output.path.trim_end_matches('/');
                    let is_gone = self.disk.ask(Ask::Link, name) == Answer::Missing;
                    return is_gone.then(|| Reason::Output { path: name.into(), missing: true });
                }
                let now = self.disk.ask(Ask::Content, &output.path);
                (now != output.answer()).then(|| Reason::Output {
                    path: output.path.clone(),
                    missing: now == Answer::Missing,
                })
            })
        };
        // A file put into a generator's folder by hand could be included.
        let intruder = || {
            let folder = action.folder.as_ref()?;
            let stray = self
                .files_in(folder)
                .into_iter()
                .find(|file| record.outcome.outputs.iter().all(|output| output.path != *file))?;
            Some(Reason::Output { path: stray, missing: false })
        };
        self.difference(graph, action, record, signature).or_else(altered).or_else(intruder)
    }

    /// Facts about what another action makes are asked only once that is known to be finished.
    fn difference(
        &self,
        graph: &Graph,
        action: &Action,
        record: &Record,
        signature: &Signature,
    ) -> Option<Reason> {
        Reason::in_signature(record, signature)
            .or_else(|| self.unused_output(graph, action, &record.groups).map(Reason::Unused))
            .or_else(|| record.groups.iter().find_map(|group| Reason::in_group(group, self.disk)))
    }

    /// All files below a folder of the build, seen through the disk so that the seal covers them.
    pub(super) fn files_in(&self, folder: &str) -> Vec<String> {
        let expand =
            |(name, kind): (String, path::EntryKind)| match (path::join(folder, &name), kind) {
                (inner, path::EntryKind::Folder) => self.files_in(&inner),
                (file, path::EntryKind::File) => vec![file],
                (_, path::EntryKind::Link) => Vec::new(),
            };
        self.disk.list(folder).into_iter().flat_map(expand).collect()
    }

    /// An output that the action looked at, although it does not wait for whatever makes it.
    pub(super) fn unused_output(
        &self,
        graph: &Graph,
        action: &Action,
        groups: &[Arc<Group>],
    ) -> Option<String> {
        let facts = groups.iter().filter(|group| group.built).flat_map(|group| group.facts());
        let made = self.disk.with_subjects(facts.map(|(id, _)| id), |paths| graph.produced(paths));
        unused_among(graph, action, made)
    }

    /// `load` gives the verified bytes of a group.
    pub(super) fn groups_that_hold(
        &self,
        load: impl Fn(Digest) -> Option<Vec<u8>>,
        graph: &Graph,
        action: &Action,
        entry: &Entry,
    ) -> Result<Vec<Arc<Group>>, Option<Reason>> {
        let mut groups = Vec::with_capacity(entry.groups.len());
        for &digest in &entry.groups {
            let group = self.disk.group(digest, || load(digest)).ok_or(Some(Reason::NotCached))?;
            let unused =
                self.unused_output(graph, action, std::slice::from_ref(&group)).map(Reason::Unused);
            if let Some(difference) = unused.or_else(|| Reason::in_group(&group, self.disk)) {
                return Err(Some(difference));
            }
            groups.push(group);
        }
        Ok(groups)
    }

    /// Returns whether `write` could fill and commit every output. It gets them in order.
    pub(super) fn restore(
        &self,
        action: &Action,
        outcome: &Outcome,
        mut write: impl FnMut(Digest, Draft) -> bool,
    ) -> Result<bool> {
        let roots = &self.disk.roots;
        if !action.could_make(outcome) {
            return Ok(false);
        }
        self.clear_outputs(action)?;
        let is_in_the_way = |file: &str| {
            action.inputs.iter().all(|input| **input != *file) && fs::exists(&roots.real(file))
        };
        if action.is_step() && outcome.outputs.iter().any(|output| is_in_the_way(&output.path)) {
            return Ok(false);
        }
        for output in &outcome.outputs {
            if !write(
                output.digest,
                Draft::new(
                    &roots.real(&output.path),
                    &roots.real(Roots::SCRATCH),
                    output.executable,
                )?,
            ) {
                return Ok(false);
            }
        }
        self.publish(action, outcome);
        Ok(true)
    }

    /// Removes what the action left last time, so that nothing old can pass for new.
    pub(super) fn clear_outputs(&self, action: &Action) -> Result<()> {
        let roots = &self.disk.roots;
        action.folder.iter().try_for_each(|folder| fs::remove_tree(&roots.real(folder)))?;
        let record = self.state.get(&action.name);
        let left = record
            .iter()
            .flat_map(|record| record.outcome.outputs.iter().rev())
            .map(|output| output.path.as_str())
            .filter(|file| {
                !action.is_step() || action.inputs.iter().all(|input| **input != **file)
            });
        for file in left.chain(action.outputs.iter().map(|output| &**output)) {
            let remove = if action.is_step() { fs::remove_entry } else { fs::remove_file };
            remove(&roots.real(file))?;
            self.disk.publish(file, Answer::Missing);
            if action.is_step() && !action.owns(file) {
                self.cleared.lock().insert(file.into());
            }
        }
        Ok(())
    }

    pub(super) fn publish(&self, action: &Action, outcome: &Outcome) {
        if let Some(folder) = &action.folder {
            self.files_in(folder);
        }
        for output in &outcome.outputs {
            match output.is_file() {
                true => self.disk.publish(&output.path, output.answer()),
                false => self.disk.look_again(Ask::Link, output.path.trim_end_matches('/')),
            }
        }
    }

    /// A new build folder has no record to compare with, but the cache has another folder's.
    fn against_history(
        &self,
        graph: &Graph,
        action: &Action,
        signature: &Signature,
    ) -> Option<Reason> {
        // No cache keeps a link, so one that runs is no miss.
        if action.verb == Verb::Alias {
            return None;
        }
        let load = || {
            self.shared.store.and_then(|store| {
                State::decode(&store.history(self.history_id)?, &[], self.disk, false)
            })
        };
        let record = self.history.get_or_init(|| load().unwrap_or_default()).get(&action.name)?;
        Some(self.difference(graph, action, &record, signature).unwrap_or(Reason::NotCached))
    }
}

impl Action {
    /// Whether `outcome` has all of its outputs, and no file that it may not write.
    pub(super) fn could_make(&self, outcome: &Outcome) -> bool {
        let files: Set<&str> = outcome.outputs.iter().map(|output| output.path.as_str()).collect();
        let is_its_own = |file: &&str| {
            path::stays_inside(file) && (self.owns(file) || Self::may_leave(&path::tidy(file)))
        };
        // An output may be a folder.
        let is_made = |output: &str| {
            files.contains(output) || files.iter().any(|file| path::is_within(file, output))
        };
        let is_whole = match outcome.success {
            true => self.outputs.iter().all(|output| is_made(output)),
            false => self.verb == Verb::Probe,
        };
        is_whole && files.iter().all(is_its_own)
    }
}

/// One of the files in `made` whose maker the action does not wait for, however indirectly.
pub(super) fn unused_among(
    graph: &Graph,
    action: &Action,
    mut made: Vec<(ActionId, String)>,
) -> Option<String> {
    if made.is_empty() {
        return None;
    }
    // Most are made by what it waits for directly, so the search rarely goes far.
    let mut level: Set<_> = action.after.iter().copied().collect();
    let mut seen = level.clone();
    while !made.is_empty() && !level.is_empty() {
        made.retain(|(producer, _)| !level.contains(producer));
        let earlier = level.iter().filter(|_| !made.is_empty()).flat_map(|&id| &graph[id].after);
        level = earlier.copied().filter(|&id| seen.insert(id)).collect();
    }
    made.into_iter().next().map(|(_, path)| path)
}
