//! Records and stamps as a file.
//!
//! In the framing of [`codec`](crate::base::codec) come four lists: queries with what is known of them, [`Words`],
//! [`SavedGroup`]s and [`SavedRecord`]s. What records share is written once, and named by its
//! position.

use crate::base::Digest;
use crate::base::codec::{Reader, Writer};
use crate::facts::disk::{Known, Table, intern_in, is_deferred};
use crate::facts::{Answer, Ask, Disk, Outcome, Query, QueryId, Reason, Record, Signature};
use crate::graph::Words;
use indexmap::IndexMap;
use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::sync::Arc;
use std::sync::atomic::Ordering;

const FORMAT: &str = "tepui state 2\n";
/// The same, but for the keys of records.
const FIRST_FORMAT: &str = "tepui state 1\n";

type Named = (Arc<str>, Arc<Record>);

#[derive(Serialize, Deserialize)]
struct SavedGroup {
    digest: Digest,
    built: bool,
    facts: Vec<(u32, Answer)>,
}

#[derive(Serialize, Deserialize)]
struct SavedRecord<'a, Key> {
    name: &'a str,
    signature: [usize; 4],
    key: Key,
    groups: Vec<usize>,
    doubt: Option<String>,
    outcome: Cow<'a, Outcome>,
    reason: Cow<'a, Reason>,
    from_cache: bool,
    build: u64,
}

/// Adds the file's queries to `disk`, and their stamps too if they are its `own`.
pub fn decode(bytes: &[u8], disk: &Disk, own: bool, recent: bool) -> Option<Vec<Named>> {
    match Reader::new(FORMAT, bytes) {
        Some(reader) => read(reader, disk, own, recent, |key| key),
        None => read(Reader::new(FIRST_FORMAT, bytes)?, disk, own, recent, |()| None),
    }
}

fn read<'a, Key: Deserialize<'a>>(
    mut reader: Reader<'a>,
    disk: &Disk,
    own: bool,
    recent: bool,
    key: impl Fn(Key) -> Option<Digest>,
) -> Option<Vec<Named>> {
    let mut table = disk.table.write();
    // With room to spare, since growing would copy all of it.
    let room = (reader.peek_length()? / 8 * 9).saturating_sub(table.len());
    table.reserve(room);
    let ids = reader.take_list(|(query, known): (Query, Option<Known>)| {
        let id = intern_in(&mut table, query);
        if own {
            let slot = &mut table[id.0 as usize];
            (slot.known, slot.recent) = (known, recent && slot.known != known);
            if known.is_some_and(is_deferred) {
                disk.any_deferred.store(true, Ordering::Relaxed);
            }
        }
        Some(id)
    })?;
    drop(table);
    let words: Vec<Words> = reader.take_list(Some)?;
    let groups = reader.take_list(|SavedGroup { digest, built, facts }| {
        let fact = |(index, answer)| Some((*ids.get(index as usize)?, answer));
        Some(disk.share(digest, facts.into_iter().map(fact).collect::<Option<_>>()?, built))
    })?;
    reader.take_list(|saved: SavedRecord<Key>| {
        let [a, b, c, d] = saved.signature.map(|index| words.get(index).cloned());
        let group = |index: usize| groups.get(index).cloned();
        let record = Record {
            signature: Signature([a?, b?, c?, d?]),
            key: key(saved.key),
            groups: saved.groups.into_iter().map(group).collect::<Option<_>>()?,
            doubt: saved.doubt,
            outcome: saved.outcome.into_owned(),
            reason: saved.reason.into_owned(),
            from_cache: saved.from_cache,
            build: saved.build,
        };
        Some((saved.name.into(), Arc::new(record)))
    })
}

/// `kept` marks the entries of `table` that are wanted even if no record needs them.
pub fn encode<'a>(
    records: impl Iterator<Item = (&'a Arc<str>, &'a Arc<Record>)>,
    table: &Table,
    kept: Vec<bool>,
) -> Vec<u8> {
    write(Writer::new(FORMAT), records.collect(), table, kept, |key| key)
}

fn write<Key: Serialize>(
    mut writer: Writer,
    mut records: Vec<(&Arc<str>, &Arc<Record>)>,
    table: &Table,
    kept: Vec<bool>,
    key: impl Fn(Option<Digest>) -> Key,
) -> Vec<u8> {
    // What a build checks one after another then lies together in memory.
    records.sort_unstable_by_key(|&(name, _)| name);
    let (mut places, mut queries) = (vec![None; table.len()], Vec::new());
    let mut keep = |index: usize| {
        places[index].get_or_insert_with(|| {
            queries.extend(table.get_index(index).map(|(query, slot)| (query, &slot.known)));
            queries.len() as u32 - 1
        });
    };
    let mut words = IndexMap::with_hasher(FxBuildHasher);
    let mut groups = IndexMap::with_hasher(FxBuildHasher);
    let mut positions = Vec::with_capacity(records.len());
    for (_, record) in &records {
        let parts = record.signature.0.each_ref();
        let own = record.groups.iter().map(|group| {
            let (position, earlier) = groups.insert_full(group.digest, group);
            if earlier.is_none() {
                group.facts().for_each(|(id, _)| keep(id.0 as usize));
            }
            position
        });
        positions.push((parts.map(|part| words.insert_full(part.digest(), part).0), own.collect()));
        let outputs = record.outcome.outputs.iter();
        let outputs = outputs.map(|output| Query { subject: &*output.path, ask: Ask::Content });
        outputs.filter_map(|query| table.get_index_of(&query)).for_each(&mut keep);
    }
    (0..kept.len()).filter(|&index| kept[index]).for_each(keep);

    let place = |id: QueryId| places[id.0 as usize].expect("each fact was kept");
    writer.put_list(queries.into_iter());
    writer.put_list(words.into_values());
    writer.put_list(groups.into_values().map(|group| SavedGroup {
        digest: group.digest,
        built: group.built,
        facts: group.facts().map(|(id, answer)| (place(id), answer)).collect(),
    }));
    writer.put_list(records.iter().zip(positions).map(|((name, record), (signature, groups))| {
        SavedRecord {
            name,
            signature,
            key: key(record.key),
            groups,
            doubt: record.doubt.clone(),
            outcome: Cow::Borrowed(&record.outcome),
            reason: Cow::Borrowed(&record.reason),
            from_cache: record.from_cache,
            build: record.build,
        }
    }));
    writer.finish()
}

/// A whole state as the first version wrote it.
#[cfg(test)]
pub fn encode_first(state: &super::State, disk: &Disk) -> Vec<u8> {
    let (layers, table) = (state.layers.read(), disk.table.read());
    write(Writer::new(FIRST_FORMAT), layers.all().collect(), &table, vec![true; table.len()], drop)
}
