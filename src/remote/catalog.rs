//! The results that this run has heard of, and the form in which a server keeps them.
//!
//! A *pack* is a [`Pack`] in the framing of [`codec`], compressed with zstd. One holds the results
//! of one key, or as an index those of a whole build.

use super::{Blob, BlobId};
use crate::base::{Digest, Map, codec, limits};
use crate::store::Entry;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::io::Read;
use std::sync::Arc;

pub const FORMAT: &str = "tepui pack 1\n";

/// Results with their keys, the newest first.
pub type Results = Vec<(Digest, Entry)>;

#[derive(Serialize, Deserialize)]
struct Pack<'a> {
    /// What it is kept under, so that no server can pass it off as another.
    key: Digest,
    results: Results,
    #[serde(borrow)]
    groups: Vec<Bytes<'a>>,
    /// The server's names for the outputs.
    names: Vec<(Digest, Name)>,
}

/// How a server has an output.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Name {
    pub id: BlobId,
    /// Where a server does not compress, the client does.
    pub is_packed: bool,
}

/// Is copied whole, where a slice would be written byte by byte.
#[derive(Deserialize)]
pub struct Bytes<'a>(pub &'a [u8]);

impl Serialize for Bytes<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(self.0)
    }
}

#[derive(Default)]
pub struct Catalog {
    pub groups: Map<Digest, Arc<[u8]>>,
    pub names: Map<Digest, Name>,
}

pub fn compress(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, 3).expect("compressing in memory does not fail")
}

pub fn decompress(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut plain = Vec::new();
    zstd::Decoder::new(bytes).ok()?.take(limits::EMBED_BYTES).read_to_end(&mut plain).ok()?;
    Some(plain)
}

impl Catalog {
    /// `None` unless `bytes` are a whole pack for `key`.
    pub fn unpack(key: Digest, bytes: &[u8]) -> Option<(Results, Self)> {
        let plain = decompress(bytes)?;
        let pack: Pack = codec::decode(FORMAT, &plain).filter(|pack: &Pack| pack.key == key)?;
        let groups = pack.groups.iter().map(|Bytes(group)| (Digest::of(group), Arc::from(*group)));
        let catalog = Self { groups: groups.collect(), names: pack.names.into_iter().collect() };
        let is_whole = pack.results.iter().all(|(_, entry)| catalog.describes(entry));
        is_whole.then_some((pack.results, catalog))
    }

    pub fn describes(&self, entry: &Entry) -> bool {
        entry.groups.iter().all(|digest| self.groups.contains_key(digest))
            && entry.outputs().all(|digest| self.names.contains_key(&digest))
    }

    pub fn extend(&mut self, other: Self) {
        self.groups.extend(other.groups);
        self.names.extend(other.names);
    }

    /// The part that describes `results`.
    pub fn about(&self, results: &[(Digest, Entry)]) -> Self {
        let entries = || results.iter().map(|(_, entry)| entry);
        let groups = entries().flat_map(|entry| &entry.groups);
        Self {
            groups: groups.map(|digest| (*digest, self.groups[digest].clone())).collect(),
            names: entries().flat_map(Entry::outputs).map(|d| (d, self.names[&d])).collect(),
        }
    }

    pub fn pack(&self, key: Digest, results: Results) -> Blob {
        // Sorted groups lie beside those that they resemble, and so compress far better.
        let groups: BTreeSet<&[u8]> = self.groups.values().map(|group| &**group).collect();
        let groups = groups.into_iter().map(Bytes).collect();
        let names = self.names.iter().map(|(&digest, &name)| (digest, name)).collect();
        Blob::of(compress(&codec::encode(FORMAT, &Pack { key, results, groups, names })))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::facts::{Outcome, Output};
    use crate::remote::Source;

    #[test]
    fn a_pack_is_refused_unless_it_is_whole_and_for_its_key() {
        let [key, group, output] = [&b"key"[..], b"group", b"output"].map(Digest::of);
        let outputs = vec![Output { path: "a.o".into(), digest: output, executable: false }];
        let entry =
            Entry { groups: vec![group], outcome: Outcome { outputs, ..Outcome::default() } };
        let pack = |catalog: &Catalog| match catalog.pack(key, vec![(key, entry.clone())]).source {
            Source::Bytes(bytes) => bytes.to_vec(),
            _ => unreachable!(),
        };
        let mut catalog = Catalog::default();
        catalog.groups.insert(group, Arc::from(&b"group"[..]));
        assert!(Catalog::unpack(key, &pack(&catalog)).is_none());
        catalog.names.insert(output, Name { id: BlobId::of(b"output"), is_packed: false });
        let bytes = pack(&catalog);
        assert!(Catalog::unpack(key, &bytes).unwrap().0[0].1.is_like(&entry));
        assert!(Catalog::unpack(group, &bytes).is_none());

        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let mut damaged = bytes.clone();
            damaged[random.usize(..bytes.len())] ^= random.u8(1..);
            let results = Catalog::unpack(key, &damaged).map(|(results, _)| results);
            assert!(results.is_none_or(|results| results[0].1.is_like(&entry)));
        }
    }
}
