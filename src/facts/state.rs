//! What a build folder remembers: the last run of each action, and the stamps of files.
//!
//! A record only claims that certain facts led to certain outputs, and each build checks both.
//! So a state file that is old, lost or damaged can cost time, and nothing else.
//!
//! There are two files in the [`format`]: the whole state as it once was, and what has changed
//! since. So a build that does little writes little.

mod format;

use super::disk::Slot;
use super::{Disk, Record};
use crate::base::Map;
use parking_lot::RwLock;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// The whole state is saved once more than one part in this many has changed.
const PARTS: usize = 8;

type Records = Map<Arc<str>, Arc<Record>>;

#[derive(Default)]
pub struct State {
    layers: RwLock<Layers>,
    changed: AtomicBool,
    /// The number for records that this build makes.
    pub build: u64,
}

/// No name is in both.
#[derive(Default)]
struct Layers {
    older: Records,
    recent: Records,
    /// Only a whole state can say that a record is gone.
    has_shrunk: bool,
}

pub enum Saving {
    Whole(Vec<u8>),
    Recent(Vec<u8>),
}

impl Layers {
    fn insert(&mut self, name: Arc<str>, record: Arc<Record>) {
        self.older.remove(&name);
        self.recent.insert(name, record);
    }

    fn all(&self) -> impl Iterator<Item = (&Arc<str>, &Arc<Record>)> {
        self.older.iter().chain(&self.recent)
    }

    fn len(&self) -> usize {
        self.older.len() + self.recent.len()
    }
}

impl State {
    /// `own` says that the files are this build folder's, so that their stamps are of use.
    pub fn decode(whole: &[u8], recent: &[u8], disk: &Disk, own: bool) -> Option<Self> {
        let older = format::decode(whole, disk, own, false)?;
        let recent = format::decode(recent, disk, own, true).unwrap_or_default();
        let next = |(_, record): &(_, Arc<Record>)| record.build.saturating_add(1);
        let build = older.iter().chain(&recent).map(next).max().unwrap_or(0);
        let mut layers = Layers { older: Records::from_iter(older), ..Layers::default() };
        recent.into_iter().for_each(|(name, record)| layers.insert(name, record));
        Some(Self { layers: RwLock::new(layers), changed: AtomicBool::new(false), build })
    }

    pub fn get(&self, name: &str) -> Option<Arc<Record>> {
        let layers = self.layers.read();
        layers.older.get(name).or_else(|| layers.recent.get(name)).cloned()
    }

    pub fn insert(&self, name: Arc<str>, record: Arc<Record>) {
        self.layers.write().insert(name, record);
        self.changed.store(true, Ordering::Relaxed);
    }

    pub fn retain(&self, mut keep: impl FnMut(&str, &Record) -> bool) {
        let layers = &mut *self.layers.write();
        let before = layers.len();
        for records in [&mut layers.older, &mut layers.recent] {
            records.retain(|name, record| keep(name, record));
        }
        layers.has_shrunk |= layers.len() != before;
    }

    /// By name.
    pub fn records(&self) -> Vec<Arc<Record>> {
        let layers = self.layers.read();
        let sorted: std::collections::BTreeMap<_, _> = layers.all().collect();
        sorted.into_values().cloned().collect()
    }

    /// Those that this build has made, in no particular order.
    pub fn new_records(&self) -> Vec<Arc<Record>> {
        let layers = self.layers.read();
        layers.recent.values().filter(|record| record.build == self.build).cloned().collect()
    }

    /// `None` if the files are good as they are. A whole state keeps only the stamps that a record
    /// or this build needed.
    pub fn encode(&self, disk: &Disk) -> Option<Saving> {
        let (table, layers) = (disk.table.read(), self.layers.read());
        if !(self.changed.load(Ordering::Relaxed) || layers.has_shrunk || disk.has_learnt()) {
            return None;
        }
        let slots = |wanted: fn(&Slot) -> bool| Vec::from_iter(table.values().map(wanted));
        let recent = slots(|slot| slot.recent);
        let is_small = !layers.has_shrunk
            && layers.recent.len() * PARTS < layers.len()
            && recent.iter().filter(|&&is| is).count() * PARTS < table.len();
        Some(match is_small {
            true => Saving::Recent(format::encode(layers.recent.iter(), &table, recent)),
            false => {
                Saving::Whole(format::encode(layers.all(), &table, slots(|slot| slot.checked)))
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::base::{Digest, Roots};
    use crate::facts::{Ask, Outcome, Output, Reason, Seal, Signature};
    use crate::graph::Words;

    fn whole(state: &State, disk: &Disk) -> Vec<u8> {
        let table = disk.table.read();
        format::encode(state.layers.read().all(), &table, vec![true; table.len()])
    }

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
            .map(|path| original.intern(Ask::Content, path));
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
        let first = format::encode_first(&state, &original);
        let request = Digest::of(b"request");
        let (state, seal) = (
            whole(&state, &original),
            Seal::default().encode(request, 1, Seal::stamps_of(&original), &original.roots),
        );
        assert!(
            State::decode(&state, &[], &disk(), true)
                .is_some_and(|state| state.get("obj/c.o").is_some())
        );
        assert_eq!(Seal::holds(&seal, request), Some(1));
        let reopened = |bytes: &[u8]| {
            let disk = disk();
            whole(&State::decode(bytes, &[], &disk, true).unwrap(), &disk)
        };
        assert_eq!(reopened(&first), reopened(&state));

        let mut random = fastrand::Rng::with_seed(1);
        let mut survivors = 0;
        for _ in 0..20_000 {
            let disk = disk();
            let [older, recent] = [(); 2].map(|()| mutate(&state, &mut random));
            if let Some(decoded) = State::decode(&older, &recent, &disk, true) {
                let reason = decoded.get("obj/c.o").and_then(|record| {
                    Reason::in_signature(&record, &signature).or_else(|| {
                        record.groups.iter().find_map(|group| Reason::in_group(group, &disk))
                    })
                });
                assert!(reason.is_none_or(|reason| !reason.describe(&disk.roots).is_empty()));
                assert!(State::decode(&whole(&decoded, &disk), &[], &disk, true).is_some());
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
