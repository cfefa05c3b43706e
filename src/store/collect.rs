//! Keeps the cache under its limit, and checks it.

use super::{Store, read_entries};
use crate::base::{Map, Result, Set, path};
use crate::sys::fs::{self, Lock};
use crate::sys::hash;
use serde::Serialize;
use std::sync::atomic::Ordering;
use std::time::{Duration, SystemTime};

/// How long a running build may take between writing a blob and the entry that names it.
const GRACE: Duration = Duration::from_secs(600);

#[derive(Debug, Serialize)]
pub struct Stats {
    pub keys: usize,
    pub blobs: usize,
    pub sources: usize,
    pub bytes: u64,
    pub limit: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Collected {
    pub freed: u64,
    pub bytes: u64,
}

#[derive(Debug, Default, Serialize)]
pub struct Verified {
    pub checked: usize,
    pub dropped: usize,
}

/// Something that is evicted whole.
struct Item {
    path: String,
    size: u64,
    used: SystemTime,
}

fn items(folder: &str) -> Vec<Item> {
    let item = |path: String| fs::usage(&path).map(|(size, used)| Item { path, size, used });
    fs::files_below(folder).into_iter().filter_map(item).collect()
}

pub(super) fn tree_size(folder: &str) -> u64 {
    items(folder).iter().map(|item| item.size).sum()
}

impl Store {
    /// Unpacked sources. A tree's lock file is touched each time that it is used.
    fn trees(&self) -> Vec<Item> {
        let folder = path::join(&self.root, "sources");
        let tree = |(name, _): (String, _)| {
            let lock = path::join(&folder, &name);
            let path = lock.strip_suffix(".lock").filter(|tree| fs::exists(tree))?.to_owned();
            Some(Item { size: tree_size(&path), used: fs::usage(&lock)?.1, path })
        };
        fs::list(&folder).unwrap_or_default().into_iter().filter_map(tree).collect()
    }

    pub fn stats(&self) -> Stats {
        let [keys, blobs, history] =
            ["actions", "blobs", "history"].map(|folder| items(&self.file(folder)));
        let trees = self.trees();
        let bytes =
            [&keys, &blobs, &history, &trees].into_iter().flatten().map(|item| item.size).sum();
        Stats {
            keys: keys.len(),
            blobs: blobs.len(),
            sources: trees.len(),
            bytes,
            limit: self.limit,
        }
    }

    fn update_size(&self, update: impl FnOnce(Option<u64>) -> u64) -> Result<u64> {
        fs::create_folder(&self.file(""))?;
        let _lock = Lock::exclusive(&self.file("size.lock"))?;
        let file = self.file("size");
        let size =
            update(fs::read(&file).ok().and_then(|text| str::from_utf8(&text).ok()?.parse().ok()));
        fs::write(&file, &self.file("tmp"), size.to_string().as_bytes())?;
        Ok(size)
    }

    /// Adds what this process stored to the running total, and gives that total.
    pub(super) fn count(&self) -> Result<u64> {
        let added = self.uncounted.swap(0, Ordering::Relaxed);
        self.update_size(|known| {
            known.map_or_else(|| self.stats().bytes, |known| known.saturating_add(added))
        })
    }

    /// Collects if what was stored has taken the cache past its limit.
    pub fn finish(&self) -> Result<()> {
        if self.uncounted.load(Ordering::Relaxed) > 0 && self.count()? > self.limit {
            // Going well below the limit keeps collections rare.
            self.collect(self.limit / 5 * 4)?;
        }
        Ok(())
    }

    /// Removes what was used least recently until at most `target` bytes are left.
    pub fn collect(&self, target: u64) -> Result<Collected> {
        let is_young = |item: &Item| item.used.elapsed().map_or(true, |age| age < GRACE);
        let mut freed = 0;
        for (name, _) in fs::list(&self.file("tmp")).unwrap_or_default() {
            let path = self.file(&format!("tmp/{name}"));
            if fs::usage(&path)
                .is_some_and(|(_, used)| used.elapsed().is_ok_and(|age| age > 6 * GRACE))
            {
                fs::remove_tree(&path)?;
            }
        }
        let mut blobs: Map<String, Item> = items(&self.file("blobs"))
            .into_iter()
            .map(|item| (path::file_name(&item.path).to_owned(), item))
            .collect();
        let mut roots: Vec<Item> =
            [items(&self.file("actions")), items(&self.file("history")), self.trees()]
                .into_iter()
                .flatten()
                .collect();
        roots.sort_by_key(|item| std::cmp::Reverse(item.used));

        let (mut kept, mut full) = (0, false);
        let mut evicted = Set::default();
        for item in roots {
            let is_key = path::is_within(&item.path, &self.file("actions"));
            let entries = is_key.then(|| read_entries(&item.path)).flatten().unwrap_or_default();
            let names: Set<String> = entries
                .iter()
                .flat_map(|entry| entry.blobs())
                .map(|digest| digest.to_string())
                .collect();
            let size = item.size
                + names
                    .iter()
                    .filter_map(|name| blobs.get(name))
                    .map(|blob| blob.size)
                    .sum::<u64>();
            // One item that could never fit must not push out all that is older.
            let fits = !full && kept + size <= target;
            full |= !fits && size <= target;
            if fits || !evict(&item)? {
                kept += size;
                names.iter().for_each(|name| _ = blobs.remove(name));
            } else {
                freed += item.size;
                evicted.extend(names);
            }
        }
        for (name, blob) in blobs {
            if is_young(&blob) && !evicted.contains(&name) && kept + blob.size <= target {
                kept += blob.size;
            } else {
                fs::remove_file(&blob.path)?;
                freed += blob.size;
            }
        }
        Ok(Collected { freed, bytes: self.update_size(|_| kept)? })
    }

    /// Reads everything, and drops what is corrupt or incomplete.
    pub fn verify(&self) -> Result<Verified> {
        let mut verified = Verified::default();
        let mut judge = |file: &str, sound: bool| {
            verified.checked += 1;
            verified.dropped += usize::from(!sound);
            if sound { Ok(()) } else { fs::remove_file(file) }
        };
        for file in fs::files_below(&self.file("blobs")) {
            judge(
                &file,
                hash::digest(&file)
                    .is_ok_and(|digest| digest.to_string() == path::file_name(&file)),
            )?;
        }
        for file in fs::files_below(&self.file("actions")) {
            let is_whole = |entry: &super::Entry| {
                entry.blobs().all(|digest| fs::exists(&self.blob_file(digest)))
            };
            judge(&file, read_entries(&file).is_some_and(|entries| entries.iter().any(is_whole)))?;
        }
        Ok(verified)
    }
}

/// Returns whether the item is gone. A source that a running build uses stays.
fn evict(item: &Item) -> Result<bool> {
    if !fs::is_folder(&item.path) {
        return fs::remove_file(&item.path).map(|()| true);
    }
    let Some(_lock) = Lock::try_exclusive(&format!("{}.lock", item.path))? else {
        return Ok(false);
    };
    // Renamed first, so that a crash cannot leave half a tree under the real name.
    let doomed = format!("{}.partial", item.path);
    fs::remove_tree(&doomed)?;
    fs::rename(&item.path, &doomed)?;
    fs::remove_tree(&doomed).map(|()| true)
}
