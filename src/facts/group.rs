//! Facts in shared sets.
//!
//! Most of what one compile observes, the next observes too. So an action's facts are split by
//! where they lie, and equal sets are kept, stored and checked once.

use super::disk::{intern_in, query_in};
use super::{Answer, Ask, Disk, Query, QueryId};
use crate::base::{Digest, Roots, codec, path};
use crate::sys::{Sight, Stamp};
use std::sync::{Arc, OnceLock};

pub struct Group {
    /// Of [`Disk::encode_group`].
    pub digest: Digest,
    pub(super) facts: Box<[(QueryId, Answer)]>,
    /// Whether these facts are about the build folder, where answers change during a build.
    pub built: bool,
    first_change: OnceLock<Option<usize>>,
}

/// Those that change most often come first, so that a stale result is turned down quickly.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Region {
    Sources,
    Built,
    SystemHeaders,
    System,
}

fn region(query: &Query) -> Region {
    match &query.subject {
        _ if !query.ask.is_about_path() => Region::System,
        path if Roots::is_built(path) => Region::Built,
        path if !path::is_absolute(path) => Region::Sources,
        path if path.contains("/include") => Region::SystemHeaders,
        _ => Region::System,
    }
}

impl Group {
    pub fn facts(&self) -> impl Iterator<Item = (QueryId, Answer)> {
        self.facts.iter().copied()
    }
}

impl Disk {
    pub(super) fn split_into_groups(&self, facts: Vec<(QueryId, Answer)>) -> Vec<Arc<Group>> {
        let table = self.table.read();
        let query = |id| query_in(&table, id);
        let mut sorted: Vec<_> = facts
            .into_iter()
            .map(|(id, answer)| (region(query(id)), query(id), id, answer))
            .collect();
        sorted.sort_unstable_by_key(|&(region, query, ..)| (region, query));
        sorted.dedup_by_key(|&mut (_, _, id, _)| id);
        let group = |run: &[(Region, &Query, QueryId, Answer)]| {
            let spelled: Vec<_> =
                run.iter().map(|&(_, query, _, answer)| (query, answer)).collect();
            let facts = run.iter().map(|&(.., id, answer)| (id, answer));
            self.share(Digest::of_value(&spelled), facts.collect(), run[0].0 == Region::Built)
        };
        sorted.chunk_by(|a, b| a.0 == b.0).map(group).collect()
    }

    pub(super) fn share(
        &self,
        digest: Digest,
        facts: Box<[(QueryId, Answer)]>,
        built: bool,
    ) -> Arc<Group> {
        let make = || Arc::new(Group { digest, facts, built, first_change: OnceLock::new() });
        self.groups.lock().entry(digest).or_insert_with(make).clone()
    }

    /// The group as the store keeps it.
    pub fn encode_group(&self, group: &Group) -> Vec<u8> {
        let table = self.table.read();
        let spelled = group.facts().map(|(id, answer)| (query_in(&table, id), answer));
        codec::to_bytes(&Vec::from_iter(spelled))
    }

    /// `load` gives the verified bytes of a group that this build has not met yet.
    pub fn group(
        &self,
        digest: Digest,
        load: impl FnOnce() -> Option<Vec<u8>>,
    ) -> Option<Arc<Group>> {
        if let Some(group) = self.groups.lock().get(&digest) {
            return Some(group.clone());
        }
        let bytes = load()?;
        let facts: Vec<(Query<&str>, Answer)> = codec::from_bytes(&bytes)?;
        let owned = |query: &Query<&str>| query.ask.about(query.subject);
        let built = facts.first().is_some_and(|(query, _)| region(&owned(query)) == Region::Built);
        // Most are known, and need not keep other threads out.
        let table = self.table.read();
        let known = Vec::from_iter(facts.iter().map(|(query, _)| table.get_index_of(query)));
        drop(table);
        let mut table = self.table.write();
        let facts = facts.iter().zip(known).map(|((query, answer), index)| match index {
            Some(index) => (QueryId(index as u32), *answer),
            None => (intern_in(&mut table, owned(query)), *answer),
        });
        let facts = facts.collect();
        drop(table);
        Some(self.share(digest, facts, built))
    }

    /// The first fact that is no longer true, with the answer that it had.
    pub fn first_change(&self, group: &Group) -> Option<(QueryId, Answer)> {
        let find = || self.find_change(&group.facts);
        let index = if group.built { find() } else { *group.first_change.get_or_init(find) };
        index.map(|index| group.facts[index])
    }

    fn find_change(&self, facts: &[(QueryId, Answer)]) -> Option<usize> {
        let mut at = 0;
        loop {
            let table = self.table.read();
            let is_open = |&(id, then): &(QueryId, _)| table[id.0 as usize].answer() != Some(then);
            at += facts[at..].iter().position(is_open)?;
            drop(table);
            if let [(content, Answer::File { .. }), (link, Answer::Other), ..] = facts[at..] {
                self.look_once(content, link);
            }
            if self.answer(facts[at].0) != facts[at].1 {
                return Some(at);
            }
            at += 1;
        }
    }

    /// Compilers ask of each source whether it is a link, and one look can answer that too.
    fn look_once(&self, content: QueryId, link: QueryId) {
        let table = self.table.read();
        let [first, second] = [content, link].map(|id| query_in(&table, id));
        if (first.ask, second.ask) != (Ask::Content, Ask::Link) || first.subject != second.subject {
            return;
        }
        let real = self.roots.real(&first.subject);
        drop(table);
        if let plain @ Stamp::Content { .. } = Stamp::settled(|| Stamp::of(Sight::PlainFile, &real))
        {
            self.answer_with(content, |_| plain);
            self.answer_with(link, |_| Stamp::Other);
        }
    }
}
