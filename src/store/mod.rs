//! The cache: files by their digest, and the results of actions by their key.
//!
//! ```text
//! v1/blobs/ab/DIGEST     a file's bytes, or a group of facts
//! v1/actions/ab/KEY      the results for one key, newest first
//! v1/history/ID          the state of a project's latest build, to explain misses
//! v1/size                about how many bytes all of this takes
//! sources/ID/            an unpacked archive or commit
//! ```
//!
//! Every file appears whole by renaming, and is checked when it is read. So any number of builds
//! and collections can share a cache without waiting for each other: the worst outcome is a miss.

mod bundle;
mod collect;
mod sources;

pub use bundle::Bundled;
pub use collect::{Collected, Stats, Verified};
pub use sources::{Fetcher, Tree};

use crate::base::{Digest, Error, Result, Set, codec, path};
use crate::facts::{Disk, Outcome, Record};
use crate::sys::fs::{self, Draft};
use crate::sys::hash;
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::sync::atomic::{AtomicU64, Ordering};

const FORMAT: &str = "tepui results 1\n";
/// One key has several results when the files that the action reads differ, as between branches.
const RESULTS_PER_KEY: usize = 32;

pub struct Store {
    root: String,
    /// The size that collection keeps the cache under.
    limit: u64,
    /// Bytes added that `v1/size` does not count yet.
    uncounted: AtomicU64,
    /// Blobs that this process has found sound.
    sound: Mutex<Set<Digest>>,
}

/// An outcome, and the groups of facts under which it holds.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    pub groups: Vec<Digest>,
    pub outcome: Outcome,
}

impl Entry {
    pub fn of(record: &Record) -> Self {
        let groups = record.groups.iter().map(|group| group.digest).collect();
        Self { groups, outcome: record.outcome.clone() }
    }

    pub fn outputs(&self) -> impl Iterator<Item = Digest> {
        self.outcome.outputs.iter().map(|output| output.digest)
    }

    fn blobs(&self) -> impl Iterator<Item = Digest> {
        self.groups.iter().copied().chain(self.outputs())
    }

    /// Whether the same facts led to the same outputs.
    pub fn is_like(&self, other: &Self) -> bool {
        self.blobs().eq(other.blobs())
    }
}

impl Store {
    pub fn new(root: &str, limit: u64) -> Self {
        Self { root: root.to_owned(), limit, uncounted: AtomicU64::new(0), sound: Mutex::default() }
    }

    pub fn root(&self) -> &str {
        &self.root
    }

    pub fn limit(&self) -> u64 {
        self.limit
    }

    fn file(&self, name: &str) -> String {
        path::join(&self.root, &format!("v1/{name}"))
    }

    fn named(&self, folder: &str, digest: Digest) -> String {
        let digest = digest.to_string();
        self.file(&format!("{folder}/{}/{digest}", &digest[..2]))
    }

    /// Where the blob is, if it is there. It may be corrupt.
    pub fn blob_file(&self, digest: Digest) -> String {
        self.named("blobs", digest)
    }

    /// Makes the cache's folder, and marks it so that backups and globs pass it by.
    pub fn create(&self) -> Result<()> {
        let tag = path::join(&self.root, "CACHEDIR.TAG");
        // A folder that holds the user's own files too must stay in backups.
        let is_ours =
            |(name, _): &(String, _)| ["v1", "sources", "downloads"].contains(&name.as_str());
        if !fs::exists(&tag) && fs::list(&self.root).unwrap_or_default().iter().all(is_ours) {
            self.write(&tag, b"Signature: 8a477f597d28d172789f06886806bc55\n")?;
        }
        Ok(())
    }

    fn write(&self, file: &str, bytes: &[u8]) -> Result<()> {
        let replaced = fs::usage(file).map_or(0, |(size, _)| size);
        fs::write(file, &self.file("tmp"), bytes)?;
        self.grew((bytes.len() as u64).saturating_sub(replaced))
    }

    fn grew(&self, bytes: u64) -> Result<()> {
        let bytes = bytes.next_multiple_of(4096);
        let uncounted = self.uncounted.fetch_add(bytes, Ordering::Relaxed) + bytes;
        // Counted now and then, so that builds which are killed cannot fill the disk unnoticed.
        if uncounted > 64 << 20 { self.count().map(drop) } else { Ok(()) }
    }

    /// Drops the blob if it is corrupt.
    pub fn blob(&self, digest: Digest) -> Option<Vec<u8>> {
        let file = self.blob_file(digest);
        let bytes = fs::read(&file).ok()?;
        if Digest::of(&bytes) != digest {
            _ = fs::remove_file(&file);
            return None;
        }
        Some(bytes)
    }

    /// A corrupt blob must be written anew, or the result that needs it would miss once more.
    fn has_sound(&self, digest: Digest, file: &str) -> bool {
        if self.sound.lock().contains(&digest) {
            return fs::exists(file);
        }
        let is_sound = hash::digest(file).is_ok_and(|actual| actual == digest);
        self.sound.lock().extend(is_sound.then_some(digest));
        is_sound
    }

    /// Whether it is there and sound.
    pub fn has_blob(&self, digest: Digest) -> bool {
        self.has_sound(digest, &self.blob_file(digest))
    }

    pub fn put_blob(&self, digest: Digest, bytes: impl FnOnce() -> Vec<u8>) -> Result<()> {
        let file = self.blob_file(digest);
        if self.has_sound(digest, &file) { Ok(()) } else { self.write(&file, &bytes()) }
    }

    pub fn put_file(&self, digest: Digest, from: &str) -> Result<()> {
        let file = self.blob_file(digest);
        if self.has_sound(digest, &file) {
            return Ok(());
        }
        match fill(fs::open(from)?, Draft::new(&file, &self.file("tmp"), false)?, digest)? {
            Some(size) => self.grew(size),
            None => Err(Error::failed(format!("`{from}` changed while it was being stored"))),
        }
    }

    /// Keeps a result whose outputs are in the build folder.
    pub fn keep(&self, key: Digest, record: &Record, disk: &Disk) -> Result<()> {
        for output in &record.outcome.outputs {
            self.put_file(output.digest, &disk.roots.real(&output.path))?;
        }
        for group in &record.groups {
            self.put_blob(group.digest, || disk.encode_group(group))?;
        }
        self.put_entry(key, Entry::of(record))
    }

    /// The same for one that may have been collected, or never kept. Outputs that are no longer
    /// in the build folder leave it incomplete.
    pub fn refill(&self, key: Digest, record: &Record, disk: &Disk) {
        if !Entry::of(record).blobs().all(|digest| self.has_blob(digest)) {
            _ = self.create().and_then(|_| self.keep(key, record, disk));
        }
    }

    /// Writes a copy, so that editing it cannot reach the store. Returns whether the blob was
    /// there and sound.
    pub fn restore(&self, digest: Digest, to: Draft) -> bool {
        let file = self.blob_file(digest);
        match fs::open(&file).and_then(|from| fill(from, to, digest)) {
            Ok(None) => _ = fs::remove_file(&file),
            Ok(Some(_)) => return true,
            Err(_) => {}
        }
        false
    }

    pub fn entries(&self, key: Digest) -> Vec<Entry> {
        read_entries(&self.named("actions", key)).unwrap_or_default()
    }

    /// Marks the key as recently used.
    pub fn touch(&self, key: Digest) {
        _ = fs::touch(&self.named("actions", key));
    }

    /// The entry's blobs must be stored already.
    pub fn put_entry(&self, key: Digest, entry: Entry) -> Result<()> {
        let mut entries = self.entries(key);
        entries.retain(|older| older.groups != entry.groups);
        entries.insert(0, entry);
        entries.truncate(RESULTS_PER_KEY);
        self.write(&self.named("actions", key), &codec::encode(FORMAT, &entries))
    }

    pub fn history(&self, id: Digest) -> Option<Vec<u8>> {
        fs::read(&self.file(&format!("history/{id}"))).ok()
    }

    pub fn put_history(&self, id: Digest, state: &[u8]) -> Result<()> {
        self.write(&self.file(&format!("history/{id}")), state)
    }
}

fn read_entries(file: &str) -> Option<Vec<Entry>> {
    codec::decode(FORMAT, &fs::read(file).ok()?)
}

/// Commits `to` and gives its size, unless the bytes break off or turn out not to have `digest`.
pub fn fill(from: impl std::io::Read, mut to: Draft, digest: Digest) -> Result<Option<u64>> {
    let mut hasher = blake3::Hasher::new();
    let read = fs::visit_pieces(from, |piece| {
        hasher.update(piece);
        to.write(piece)
    })?;
    (read.is_ok() && Digest::from(hasher.finalize()) == digest)
        .then(|| to.commit().map(|()| hasher.count()))
        .transpose()
}
