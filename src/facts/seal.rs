//! The short way to "nothing to do".
//!
//! A build is a function of its request and of the files that it looked at. After one that ended
//! with everything up to date, the seal lists the stamp of each such file. If the request and all
//! stamps are the same, no recipe has to be read and no graph built.
//!
//! The file is one [`Saved`] in the framing of [`codec`].

use super::{Ask, Disk};
use crate::base::{Digest, Map, Result, Roots, codec, limits, path};
use crate::sys::{Sight, Stamp, fs, host};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use std::cmp::Reverse;
use std::sync::atomic::{AtomicUsize, Ordering};

const FORMAT: &str = "tepui seal 1\n";
/// The most names that one thread checks at a time.
const BATCH: usize = 1024;

/// Gathers what a build looks at without going through its [`Disk`].
#[derive(Default)]
pub struct Seal {
    files: Mutex<Vec<(String, Sight, Stamp)>>,
    variables: Mutex<Vec<String>>,
}

#[derive(Serialize, Deserialize)]
struct Saved<'a> {
    request: Digest,
    actions: usize,
    variables: Vec<String>,
    values: Digest,
    /// Encoded [`Batch`]es, so that each is decoded only while it is checked.
    #[serde(borrow)]
    batches: Vec<&'a [u8]>,
}

/// Names in one real folder, and one digest over all their stamps.
#[derive(Serialize, Deserialize)]
struct Batch<'a> {
    folder: &'a str,
    #[serde(borrow)]
    names: Vec<(&'a str, Sight)>,
    stamps: Digest,
}

impl Batch<'_> {
    fn encode(folder: &str, entries: &[(&str, Sight, Stamp)]) -> Vec<u8> {
        let (names, stamps): (_, Vec<_>) =
            entries.iter().map(|&(name, sight, stamp)| ((name, sight), stamp)).unzip();
        codec::to_bytes(&Batch { folder, names, stamps: Digest::of_value(&stamps) })
    }

    fn holds(bytes: &[u8]) -> bool {
        codec::from_bytes(bytes).is_some_and(|Batch { folder, names, stamps }| {
            Digest::of_value(&Stamp::of_each(folder, &names)) == stamps
        })
    }
}

fn values(names: &[String]) -> Digest {
    Digest::of_value(&names.iter().map(|name| host::variable(name)).collect::<Vec<_>>())
}

/// Compilers ask of each source whether it is a link, and one look can answer that too.
fn merge_looks(entries: &mut Vec<(&str, Sight, Stamp)>) {
    entries.sort_unstable_by_key(|&(name, sight, _)| (name, sight as u8));
    entries.dedup_by(|later, earlier| {
        let is_plain = matches!(*earlier, (name, Sight::File, Stamp::Content { .. }) if *later == (name, Sight::Link, Stamp::Other));
        if is_plain {
            earlier.1 = Sight::PlainFile;
        }
        is_plain || later == earlier
    });
}

fn batches<'a>(seen: impl Iterator<Item = (&'a str, Sight, Stamp)>, roots: &Roots) -> Vec<Vec<u8>> {
    let mut folders: Map<&str, Vec<_>> = Map::default();
    for (path, sight, stamp) in seen {
        // The links to the roots are gone by the time that the seal is checked.
        let is_root = roots.links().any(|(link, _)| link == path);
        let (folder, name) =
            if is_root { (path, "") } else { (path::parent(path), path::file_name(path)) };
        folders.entry(folder).or_default().push((name, sight, stamp));
    }
    // What was edited last is likely to be edited again, and the check ends at the first change.
    let mut folders = Vec::from_iter(folders);
    folders.sort_by_cached_key(|(folder, entries)| {
        (Roots::is_built(folder), Reverse(entries.iter().map(|(.., stamp)| stamp.changed()).max()))
    });
    let mut batches = Vec::new();
    for (folder, mut entries) in folders {
        merge_looks(&mut entries);
        batches.extend(
            entries.chunks(BATCH).map(|entries| Batch::encode(&roots.real(folder), entries)),
        );
    }
    batches
}

impl Seal {
    pub fn watch(&self, sight: Sight, real: &str) {
        self.files.lock().push((real.to_owned(), sight, Stamp::settled(|| Stamp::of(sight, real))));
    }

    /// The paths that were looked at through this.
    pub fn files(&self) -> Vec<String> {
        self.files.lock().iter().map(|(file, ..)| file.clone()).collect()
    }

    /// Reads a recipe or toolchain file.
    pub fn read(&self, real: &str) -> Result<Vec<u8>> {
        self.watch(Sight::File, real);
        fs::read_input(real, limits::RECIPE_BYTES)
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.variables.lock().push(name.to_owned());
        host::variable(name)
    }

    /// The paths and the variables that were looked at through this.
    pub fn watched(&self) -> (Vec<String>, Vec<String>) {
        (self.files(), self.variables.lock().clone())
    }

    /// The larger part of a seal, which can be made beside other work.
    pub fn stamps_of(disk: &Disk) -> Vec<Vec<u8>> {
        let table = disk.table.read();
        let seen = table.iter().filter(|(_, slot)| slot.checked);
        batches(
            seen.filter_map(|(query, slot)| {
                Some((query.subject.as_str(), Ask::sight(query.ask)?, slot.known?.0))
            }),
            &disk.roots,
        )
    }

    pub fn encode(
        &self,
        request: Digest,
        actions: usize,
        stamps: Vec<Vec<u8>>,
        roots: &Roots,
    ) -> Vec<u8> {
        let mut all = batches(
            self.files.lock().iter().map(|(path, sight, stamp)| (path.as_str(), *sight, *stamp)),
            roots,
        );
        all.extend(stamps);
        let variables = self.variables.lock().clone();
        let batches = all.iter().map(Vec::as_slice).collect();
        codec::encode(
            FORMAT,
            &Saved { request, actions, values: values(&variables), variables, batches },
        )
    }

    /// The number of actions that the seal vouches for, if it still holds for `request`.
    pub fn holds(bytes: &[u8], request: Digest) -> Option<usize> {
        let saved: Saved = codec::decode(FORMAT, bytes)?;
        let next = AtomicUsize::new(0);
        let check = || {
            let mut batches =
                std::iter::from_fn(|| saved.batches.get(next.fetch_add(1, Ordering::Relaxed)));
            let all_hold = batches.all(|batch| Batch::holds(batch));
            // One that fails spares the other threads the rest.
            next.store(saved.batches.len(), Ordering::Relaxed);
            all_hold
        };
        let all_hold = || {
            let threads = host::cores().min(1 + bytes.len() / (16 << 10));
            std::thread::scope(|scope| {
                let others: Vec<_> = (1..threads).map(|_| scope.spawn(check)).collect();
                check() && others.into_iter().all(|other| other.join().unwrap_or(false))
            })
        };
        (saved.request == request && saved.values == values(&saved.variables) && all_hold())
            .then_some(saved.actions)
    }
}
