//! The short way to "nothing to do".
//!
//! A build is a function of its request and of the files that it looked at. After one that ended
//! with everything up to date, the seal lists the stamp of each such file. If the request and all
//! stamps are the same, no recipe has to be read and no graph built.
//!
//! The file is one [`Saved`] in the framing of [`codec`].

use super::{Ask, Disk, disk};
use crate::base::{Digest, Result, codec, limits};
use crate::sys::{Stamp, fs, host};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

const FORMAT: &str = "tepui seal 1\n";
/// Paths that one thread checks at a time.
const BATCH: usize = 1024;

/// Gathers what a build looks at without going through its [`Disk`].
#[derive(Default)]
pub struct Seal {
    files: Mutex<Vec<(String, Ask, Stamp)>>,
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

/// Real paths, and one digest over all their stamps.
#[derive(Serialize, Deserialize)]
struct Batch<'a> {
    #[serde(borrow)]
    paths: Vec<(&'a str, Ask)>,
    stamps: Digest,
}

fn values(names: &[String]) -> Digest {
    Digest::of_value(&names.iter().map(|name| host::variable(name)).collect::<Vec<_>>())
}

impl Seal {
    pub fn watch(&self, ask: Ask, real: &str) {
        self.files.lock().push((real.to_owned(), ask, Stamp::settled(|| disk::stamp(ask, real))));
    }

    /// Reads a recipe or toolchain file.
    pub fn read(&self, real: &str) -> Result<Vec<u8>> {
        self.watch(Ask::Content, real);
        fs::read_input(real, limits::RECIPE_BYTES)
    }

    pub fn variable(&self, name: &str) -> Option<String> {
        self.variables.lock().push(name.to_owned());
        host::variable(name)
    }

    pub fn encode(&self, request: Digest, actions: usize, disk: &Disk) -> Vec<u8> {
        let mut files = self.files.lock().clone();
        let table = disk.table.read();
        let seen = table.iter().filter(|(query, slot)| slot.checked && query.ask.is_about_path());
        files.extend(seen.filter_map(|(query, slot)| {
            Some((disk.roots.real(&query.subject), query.ask, slot.known?.0))
        }));
        let batch = |files: &[(String, Ask, Stamp)]| {
            let stamps = Digest::of_value(&files.iter().map(|file| file.2).collect::<Vec<_>>());
            codec::to_bytes(&Batch {
                paths: files.iter().map(|(path, ask, _)| (path.as_str(), *ask)).collect(),
                stamps,
            })
        };
        let batches: Vec<_> = files.chunks(BATCH).map(batch).collect();
        let variables = self.variables.lock().clone();
        let batches = batches.iter().map(Vec::as_slice).collect();
        codec::encode(
            FORMAT,
            &Saved { request, actions, values: values(&variables), variables, batches },
        )
    }

    /// The number of actions that the seal vouches for, if it still holds for `request`.
    pub fn holds(bytes: &[u8], request: Digest) -> Option<usize> {
        let saved: Saved = codec::decode(FORMAT, bytes)?;
        let batch_holds = |bytes: &&[u8]| {
            codec::from_bytes(bytes).is_some_and(|Batch { paths, stamps }| {
                Digest::of_value(
                    &paths.iter().map(|&(path, ask)| disk::stamp(ask, path)).collect::<Vec<_>>(),
                ) == stamps
            })
        };
        let all_hold = || {
            std::thread::scope(|scope| {
                let mut shares =
                    saved.batches.chunks(saved.batches.len().div_ceil(host::cores()).max(1));
                let own = shares.next().unwrap_or_default();
                let others: Vec<_> = shares
                    .map(|share| scope.spawn(move || share.iter().all(batch_holds)))
                    .collect();
                own.iter().all(batch_holds)
                    && others.into_iter().all(|other| other.join().unwrap_or(false))
            })
        };
        (saved.request == request && saved.values == values(&saved.variables) && all_hold())
            .then_some(saved.actions)
    }
}
