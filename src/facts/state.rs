//! What a build folder remembers: the last run of each action, and the stamps of files.
//!
//! A record only claims that certain facts led to certain outputs, and each build checks both.
//! So a state file that is old, lost or damaged can cost time, and nothing else.
//!
//! The file is one [`Saved`] in the framing of [`codec`].

use super::disk::{Known, Slot, is_deferred};
use super::{Answer, Ask, Disk, Group, Query, QueryId, Reason, Signature};
use crate::base::{Digest, Map, codec};
use crate::graph::Words;
use indexmap::{IndexMap, IndexSet};
use parking_lot::RwLock;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

const FORMAT: &str = "tepui state 2\n";
/// The same, but for the keys of records.
const FIRST_FORMAT: &str = "tepui state 1\n";

#[derive(Default)]
pub struct State {
    records: RwLock<Map<Arc<str>, Arc<Record>>>,
    changed: AtomicBool,
    /// The number for records that this build makes.
    pub build: u64,
}

pub struct Record {
    pub signature: Signature,
    /// Set if the result holds elsewhere too, and so belongs in a cache.
    pub key: Option<Digest>,
    pub groups: Vec<Arc<Group>>,
    /// If set, the record only tells what happened and cannot stand in for a run.
    pub doubt: Option<String>,
    pub outcome: Outcome,
    pub reason: Reason,
    pub from_cache: bool,
    /// Records of one build share a number, and a later build has a greater one.
    pub build: u64,
}

/// What a run left behind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub outputs: Vec<Output>,
    /// Only a probe's failure is a result worth keeping.
    pub success: bool,
    /// With portable paths.
    pub log: String,
    pub stdout: String,
    pub millis: u64,
    pub peak_memory: u64,
}

impl Outcome {
    /// Ends the log of a probe's program that failed, before the status.
    pub const STATUS: &str = "\0exit status ";

    /// The log as the program wrote it, and its exit status.
    pub fn log_and_status(&self) -> (&str, i32) {
        let noted = self.log.rsplit_once(Self::STATUS);
        let noted = noted.and_then(|(log, status)| Some((log, status.parse().ok()?)));
        noted.filter(|_| !self.success).unwrap_or((&self.log, i32::from(!self.success)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub path: String,
    pub digest: Digest,
    pub executable: bool,
}

impl Output {
    /// A folder that a step made, or a link to no file. No cache keeps such a result.
    pub fn other(path: &str) -> Self {
        Self { path: format!("{path}/"), digest: Digest::of(b""), executable: false }
    }

    pub fn is_file(&self) -> bool {
        !self.path.ends_with('/')
    }

    pub fn answer(&self) -> Answer {
        Answer::File { digest: self.digest, executable: self.executable }
    }
}

/// What records share is written once, and named by its position.
#[derive(Serialize, Deserialize)]
struct Saved<'a, Key = Option<Digest>> {
    queries: Vec<(Cow<'a, Query>, Option<Known>)>,
    words: Vec<Words>,
    groups: Vec<SavedGroup>,
    records: Vec<SavedRecord<'a, Key>>,
}

#[derive(Serialize, Deserialize)]
struct SavedGroup {
    digest: Digest,
    built: bool,
    facts: Vec<(u32, Answer)>,
}

#[derive(Serialize, Deserialize)]
struct SavedRecord<'a, Key = Option<Digest>> {
    name: Arc<str>,
    signature: [usize; 4],
    key: Key,
    groups: Vec<usize>,
    doubt: Option<String>,
    outcome: Cow<'a, Outcome>,
    reason: Cow<'a, Reason>,
    from_cache: bool,
    build: u64,
}

impl<'a, Key> Saved<'a, Key> {
    fn with_keys<Other: Copy>(self, key: Other) -> Saved<'a, Other> {
        let Self { queries, words, groups, records } = self;
        let convert = |record| {
            let SavedRecord {
                name,
                signature,
                groups,
                doubt,
                outcome,
                reason,
                from_cache,
                build,
                ..
            } = record;
            SavedRecord { name, signature, key, groups, doubt, outcome, reason, from_cache, build }
        };
        Saved { queries, words, groups, records: records.into_iter().map(convert).collect() }
    }
}

impl State {
    pub fn get(&self, name: &str) -> Option<Arc<Record>> {
        self.records.read().get(name).cloned()
    }

    pub fn insert(&self, name: Arc<str>, record: Arc<Record>) {
        self.records.write().insert(name, record);
        self.changed.store(true, Ordering::Relaxed);
    }

    pub fn retain(&self, mut keep: impl FnMut(&str, &Record) -> bool) {
        let mut records = self.records.write();
        let before = records.len();
        records.retain(|name, record| keep(name, record));
        self.changed.fetch_or(records.len() != before, Ordering::Relaxed);
    }

    /// By name.
    pub fn records(&self) -> Vec<Arc<Record>> {
        let all = self.records.read();
        let sorted: std::collections::BTreeMap<_, _> = all.iter().collect();
        sorted.into_values().cloned().collect()
    }

    pub fn needs_saving(&self, disk: &Disk) -> bool {
        self.changed.load(Ordering::Relaxed) || disk.has_learnt()
    }

    /// `own` says that the file is this build folder's, so that its stamps are of use.
    pub fn decode(bytes: &[u8], disk: &Disk, own: bool) -> Option<Self> {
        let first = || Some(codec::decode::<Saved<()>>(FIRST_FORMAT, bytes)?.with_keys(None));
        let saved: Saved = codec::decode(FORMAT, bytes).or_else(first)?;
        let mut table = disk.table.write();
        table.reserve(saved.queries.len());
        let intern = |(query, known): (Cow<Query>, Option<_>)| {
            let entry = table.entry(query.into_owned());
            if own && known.is_some_and(is_deferred) {
                disk.any_deferred.store(true, Ordering::Relaxed);
            }
            let id = QueryId(entry.index() as u32);
            entry.or_insert(Slot { known: known.filter(|_| own), checked: false });
            id
        };
        let ids: Vec<QueryId> = saved.queries.into_iter().map(intern).collect();
        drop(table);
        let group = |SavedGroup { digest, built, facts }| {
            let facts =
                facts.into_iter().map(|(index, answer)| Some((*ids.get(index as usize)?, answer)));
            Some(disk.share(digest, facts.collect::<Option<_>>()?, built))
        };
        let groups: Vec<_> = saved.groups.into_iter().map(group).collect::<Option<_>>()?;
        let record = |record: SavedRecord| {
            let [a, b, c, d] = record.signature.map(|index| saved.words.get(index).cloned());
            let restored = Record {
                signature: Signature([a?, b?, c?, d?]),
                key: record.key,
                groups: record
                    .groups
                    .iter()
                    .map(|&index| groups.get(index).cloned())
                    .collect::<Option<_>>()?,
                doubt: record.doubt,
                outcome: record.outcome.into_owned(),
                reason: record.reason.into_owned(),
                from_cache: record.from_cache,
                build: record.build,
            };
            Some((record.name, Arc::new(restored)))
        };
        let build =
            saved.records.iter().map(|record| record.build.saturating_add(1)).max().unwrap_or(0);
        let records = saved.records.into_iter().map(record).collect::<Option<_>>()?;
        Some(Self { records: RwLock::new(records), changed: AtomicBool::new(false), build })
    }

    /// Keeps only the stamps that a record or this build needed.
    pub fn encode(&self, disk: &Disk) -> Vec<u8> {
        let (table, all) = (disk.table.read(), self.records.read());
        let mut kept: IndexSet<usize, rustc_hash::FxBuildHasher> =
            (0..table.len()).filter(|&index| table[index].checked).collect();
        let (mut words, mut groups) = (IndexMap::new(), IndexMap::new());
        let mut records = Vec::with_capacity(all.len());
        for (name, record) in all.iter() {
            kept.extend(
                record
                    .outcome
                    .outputs
                    .iter()
                    .filter_map(|output| table.get_index_of(&Ask::Content.about(&output.path))),
            );
            records.push(SavedRecord {
                name: name.clone(),
                signature: record
                    .signature
                    .0
                    .each_ref()
                    .map(|part| words.insert_full(part.digest(), part.clone()).0),
                groups: record
                    .groups
                    .iter()
                    .map(|group| groups.insert_full(group.digest, group).0)
                    .collect(),
                key: record.key,
                doubt: record.doubt.clone(),
                outcome: Cow::Borrowed(&record.outcome),
                reason: Cow::Borrowed(&record.reason),
                from_cache: record.from_cache,
                build: record.build,
            });
        }
        let group = |group: &Arc<Group>| {
            let facts = group
                .facts()
                .map(|(id, answer)| (kept.insert_full(id.0 as usize).0 as u32, answer));
            SavedGroup { digest: group.digest, built: group.built, facts: facts.collect() }
        };
        let groups = groups.into_values().map(group).collect();
        let queries = kept
            .iter()
            .filter_map(|&index| table.get_index(index))
            .map(|(query, slot)| (Cow::Borrowed(query), slot.known));
        codec::encode(
            FORMAT,
            &Saved {
                queries: queries.collect(),
                words: words.into_values().collect(),
                groups,
                records,
            },
        )
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::Roots;
    use crate::facts::Seal;

    fn disk() -> Disk {
        Disk::new(Roots::new("/absent/build", "/absent", &[]), Vec::new())
    }

    /// Damage that the checksum does not catch, because it is made to match again.
    fn mutate(framed: &[u8], random: &mut fastrand::Rng) -> Vec<u8> {
        let mut bytes = framed[..framed.len() - 32].to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            match random.u8(..4) {
                0 => bytes.truncate(at + 1),
                1 => bytes.splice(at..at, [0xff; 9]).for_each(drop),
                _ => bytes[at] = random.u8(..),
            }
        }
        [&bytes[..], &Digest::of(&bytes).0].concat()
    }

    #[test]
    fn fuzzed_states_seals_and_groups_never_crash() {
        let (original, state) = (disk(), State::default());
        let facts = ["gen/a.h", "/absent/include/b.h", ".tepui/project/c.c"]
            .map(|path| original.intern(Ask::Content.about(path)));
        let groups = original.split_into_groups(facts.map(|id| (id, original.answer(id))).into());
        let group = original.encode_group(&groups[0]);
        let signature = Signature(
            ["cc", "c.c", "A=1", "rules"].map(|word| Words::from_iter([word.to_owned()])),
        );
        let outputs =
            vec![Output { path: "obj/c.o".into(), digest: Digest::of(b""), executable: false }];
        let outcome = Outcome { outputs, ..Outcome::default() };
        let record = Record {
            signature: signature.clone(),
            key: None,
            groups,
            doubt: None,
            outcome,
            reason: Reason::NeverRan,
            from_cache: false,
            build: 0,
        };
        state.insert("obj/c.o".into(), Arc::new(record));
        let request = Digest::of(b"request");
        let (state, seal) = (
            state.encode(&original),
            Seal::default().encode(request, 1, Seal::stamps_of(&original), &original.roots),
        );
        assert!(
            State::decode(&state, &disk(), true)
                .is_some_and(|state| state.get("obj/c.o").is_some())
        );
        assert_eq!(Seal::holds(&seal, request), Some(1));
        let first = codec::encode(
            FIRST_FORMAT,
            &codec::decode::<Saved>(FORMAT, &state).unwrap().with_keys(()),
        );
        let reopened = |bytes: &[u8]| {
            let disk = disk();
            State::decode(bytes, &disk, true).unwrap().encode(&disk)
        };
        assert_eq!(reopened(&first), reopened(&state));

        let mut random = fastrand::Rng::with_seed(1);
        let mut survivors = 0;
        for _ in 0..20_000 {
            let disk = disk();
            if let Some(decoded) = State::decode(&mutate(&state, &mut random), &disk, true) {
                let reason = decoded.get("obj/c.o").and_then(|record| {
                    Reason::in_signature(&record, &signature).or_else(|| {
                        record.groups.iter().find_map(|group| Reason::in_group(group, &disk))
                    })
                });
                assert!(reason.is_none_or(|reason| !reason.describe(&disk.roots).is_empty()));
                assert!(State::decode(&decoded.encode(&disk), &disk, true).is_some());
                survivors += 1;
            }
            Seal::holds(&mutate(&seal, &mut random), request);
            disk.group(request, || Some(mutate(&[&group[..], &[0; 32]].concat(), &mut random)));
        }
        assert!(
            (1000..19_000).contains(&survivors),
            "the damage must reach both outcomes: {survivors}"
        );
    }
}
