//! Sends results to the server, from a thread that no action waits for.
//!
//! Outputs go first and the pack that names them last, so a reader never finds half a result.

use super::catalog::{Name, Results};
use super::health::Use;
use super::{Blob, Document, Listing, Remote, Reply, Source, document_key};
use crate::base::{Digest, Map};
use crate::store::Entry;
use parking_lot::Mutex;
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread::JoinHandle;

const RESULTS_PER_KEY: usize = 8;
const RESULTS_PER_BATCH: usize = 256;

/// The thread starts with the first offer.
#[derive(Default)]
pub struct Outbox(Mutex<Option<(Sender<Offer>, JoinHandle<()>)>>);

struct Offer {
    project: Digest,
    key: Digest,
    entry: Entry,
}

impl Remote {
    /// Takes a result that the build has used, wherever it came from, if writing is allowed.
    pub fn offer(self: &Arc<Self>, project: Digest, key: Digest, entry: impl FnOnce() -> Entry) {
        if !self.access.write {
            return;
        }
        let start = || {
            let ((sender, receiver), remote) = (mpsc::channel(), self.clone());
            let publish = move || {
                remote.health.attempt(&remote.access, Use::Writing, || remote.publish(&receiver));
            };
            (sender, std::thread::spawn(publish))
        };
        let offer = Offer { project, key, entry: entry() };
        _ = self.outbox.0.lock().get_or_insert_with(start).0.send(offer);
    }

    /// Waits for what is still to be sent, as long as the server keeps up.
    pub fn finish(&self) {
        let Some((sender, thread)) = self.outbox.0.lock().take() else { return };
        self.server.hurry();
        drop(sender);
        _ = thread.join();
    }

    fn publish(&self, offers: &Receiver<Offer>) -> Reply<()> {
        let mut indexes: Map<Digest, Results> = Map::default();
        while let Ok(first) = offers.recv() {
            // The index has the server's names for outputs, which saves hashing them.
            self.listing(first.project);
            let batch = [first].into_iter().chain(offers.try_iter()).take(RESULTS_PER_BATCH);
            let batch: Vec<_> = batch.collect();
            if !self.health.allows(Use::Writing) {
                return Ok(());
            }
            let stored = self.send_outputs(batch)?;
            self.send_packs(&stored)?;
            for Offer { project, key, entry } in stored {
                indexes.entry(project).or_default().push((key, entry));
            }
        }
        indexes.into_iter().try_for_each(|(project, results)| self.send_index(project, results))
    }

    /// Gives the offers whose outputs are all on the server now.
    fn send_outputs(&self, mut offers: Vec<Offer>) -> Reply<Vec<Offer>> {
        let (mut blobs, pack) = (Vec::new(), !self.server.compresses()?);
        offers.retain(|offer| {
            self.describe(&offer.entry, pack).map(|own| blobs.extend(own)).is_some()
        });
        let unsent = self.server.write(&blobs)?;
        let names = &self.catalog.read().names;
        offers.retain(|offer| {
            offer.entry.outputs().all(|digest| !unsent.contains(&names[&digest].id))
        });
        Ok(offers)
    }

    /// Puts the entry into the catalog, and gives its outputs. `None` if the cache has lost a part.
    fn describe(&self, entry: &Entry, pack: bool) -> Option<Vec<Blob>> {
        for &digest in &entry.groups {
            if !self.catalog.read().groups.contains_key(&digest) {
                let group = self.store.blob(digest)?.into();
                self.catalog.write().groups.insert(digest, group);
            }
        }
        let describe = |digest| {
            let file = self.store.blob_file(digest);
            if let Some(&Name { id, is_packed }) = self.catalog.read().names.get(&digest) {
                let source = if is_packed { Source::Packed(file) } else { Source::File(file) };
                return Some(Blob { id, source });
            }
            let blob = Blob::of_file(&file, pack).filter(|_| self.store.has_blob(digest))?;
            self.catalog.write().names.insert(digest, Name { id: blob.id, is_packed: pack });
            Some(blob)
        };
        entry.outputs().map(describe).collect()
    }

    /// Adds each result to those of its key, unless the server has it.
    fn send_packs(&self, offers: &[Offer]) -> Reply<()> {
        let document = |Offer { project, key, entry }: &Offer| {
            // The index saves asking for a key that this build had no other reason to ask for.
            let was_asked = self.documents.lock().contains_key(key);
            if !was_asked && self.listing(*project).has(*key, entry) {
                return None;
            }
            let older = Some(self.listing(*key)).filter(|older| !older.has(*key, entry))?;
            let holds =
                entry.outputs().map(|digest| self.catalog.read().names[&digest].id).collect();
            let document = self.merge(*key, vec![(*key, entry.clone())], &older, RESULTS_PER_KEY);
            Some(Document { holds, ..document })
        };
        // Each may have to ask the server first.
        let documents: Vec<_> = std::thread::scope(|scope| {
            let part =
                |offers| scope.spawn(move || <[_]>::iter(offers).filter_map(document).collect());
            let parts: Vec<_> = offers.chunks(RESULTS_PER_BATCH / 16).map(part).collect();
            let joined = parts.into_iter().map(|part| part.join().expect("packing does not panic"));
            joined.collect::<Vec<Vec<_>>>().into_iter().flatten().collect()
        });
        self.server.put(&documents)?;
        self.traffic.lock().uploaded += documents.len();
        Ok(())
    }

    /// Results of earlier builds stay for a while, since other branches and shards may want them.
    fn send_index(&self, project: Digest, results: Results) -> Reply<()> {
        let older = self.listing(project);
        if results.iter().all(|(key, entry)| older.has(*key, entry)) || !self.can_read() {
            return Ok(());
        }
        let limit = (results.len() * 3 / 2).max(older.results.len());
        self.server.put(&[self.merge(project, results, &older, limit)])
    }

    /// A pack of `newer` and then `older`, with at most `limit` results.
    fn merge(&self, name: Digest, newer: Results, older: &Listing, limit: usize) -> Document {
        let newer = Listing::new(newer);
        let is_replaced =
            |key, entry: &Entry| newer.entries(key).any(|other| other.groups == entry.groups);
        let kept = older.results.iter().filter(|(key, entry)| !is_replaced(*key, entry));
        let results: Results = newer.results.iter().chain(kept).take(limit).cloned().collect();
        let (key, part) = (document_key(name), self.catalog.read().about(&results));
        Document { key, content: part.pack(key, results), holds: Vec::new() }
    }
}
