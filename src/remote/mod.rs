//! A server that speaks the Remote Execution API, as a cache and as a pool of workers.
//!
//! It is trusted no further than the local cache: a result counts only if its facts hold here.
//! And nothing that it does can fail a build. A method that it lets down finds nothing.
//!
//! The API looks results up one by one. So a writer also leaves an *index* with all results of its
//! build, from which a new machine learns them in one go.

#![cfg_attr(not(feature = "remote"), allow(dead_code, reason = "only the client uses some of it"))]

mod access;
mod catalog;
#[cfg(feature = "remote")]
mod grpc;
mod health;
mod publish;
mod server;

pub use access::{Access, Address};
#[cfg(feature = "cli")]
pub use catalog::compress;
pub use catalog::{Bytes, decompress};
pub use server::{Blob, Node, Task};

use crate::base::{Digest, Map, Result, limits};
use crate::events::Traffic;
use crate::store::{Entry, Store};
use catalog::{Catalog, Name, Results};
use health::{Health, Use};
use parking_lot::{Mutex, RwLock};
use publish::Outbox;
use server::{BlobId, Document, Fault, Reply, Server, Source};
use std::io::Read;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub struct Remote {
    pub access: Access,
    server: Box<dyn Server>,
    store: Arc<Store>,
    health: Health,
    catalog: RwLock<Catalog>,
    /// What the server has under each key that it was asked for.
    documents: Mutex<Map<Digest, Arc<OnceLock<Arc<Listing>>>>>,
    outbox: Outbox,
    /// All but the server's own part.
    traffic: Mutex<Traffic>,
}

/// The results in one pack.
#[derive(Default)]
struct Listing {
    results: Results,
    by_key: Map<Digest, Vec<usize>>,
}

impl Listing {
    fn new(results: Results) -> Self {
        let mut by_key: Map<_, Vec<_>> = Map::default();
        for (at, (key, _)) in results.iter().enumerate() {
            by_key.entry(*key).or_default().push(at);
        }
        Self { results, by_key }
    }

    fn entries(&self, key: Digest) -> impl Iterator<Item = &Entry> {
        self.by_key.get(&key).into_iter().flatten().map(|&at| &self.results[at].1)
    }

    fn has(&self, key: Digest, entry: &Entry) -> bool {
        self.entries(key).any(|other| other.is_like(entry))
    }
}

#[cfg(feature = "remote")]
fn connect(access: &Access) -> Result<Box<dyn Server>> {
    Ok(Box::new(grpc::Client::new(access)?))
}

#[cfg(not(feature = "remote"))]
fn connect(_: &Access) -> Result<Box<dyn Server>> {
    let error = crate::base::Error::invalid("this tepui cannot use a remote server");
    Err(error.hint("build it with the `remote` feature"))
}

/// Versions of tepui with other packs do not meet on a server. Nor do those with another zstd,
/// which could not make an evicted blob again under its name.
fn document_key(name: Digest) -> Digest {
    Digest::of_value(&(catalog::FORMAT, zstd::zstd_safe::version_number(), name))
}

impl Remote {
    /// Sends nothing yet. Uploads are read from `store`.
    pub fn new(access: &Access, store: Arc<Store>) -> Result<Arc<Self>> {
        let (health, catalog, documents, outbox, traffic) = Default::default();
        let (access, server) = (access.clone(), connect(access)?);
        Ok(Arc::new(Self { access, server, store, health, catalog, documents, outbox, traffic }))
    }

    pub fn can_read(&self) -> bool {
        self.health.allows(Use::Reading)
    }

    pub fn can_execute(&self) -> bool {
        self.access.slots > 0 && self.health.allows(Use::Executing)
    }

    /// About the first thing that went wrong.
    pub fn warning(&self) -> Option<&str> {
        self.health.warning.get().map(String::as_str)
    }

    pub fn traffic(&self) -> Traffic {
        let Traffic { calls, sent, received, .. } = self.server.traffic();
        Traffic { calls, sent, received, ..*self.traffic.lock() }
    }

    /// The server is asked once for each name: a key, or the id of a project's index.
    fn listing(&self, name: Digest) -> Arc<Listing> {
        let key = document_key(name);
        let fetch = || {
            let Some(bytes) = self.server.get(key)? else { return Ok(Vec::new()) };
            let (results, catalog) = Catalog::unpack(key, &bytes).ok_or_else(|| {
                Fault::Wrong("it sent a result that is damaged, or is another action's".into())
            })?;
            self.catalog.write().extend(catalog);
            Ok(results)
        };
        let cell = self.documents.lock().entry(name).or_default().clone();
        let results = || self.health.attempt(&self.access, Use::Reading, fetch).unwrap_or_default();
        cell.get_or_init(|| Arc::new(Listing::new(results()))).clone()
    }

    /// The results for `key` in the pack `name`, which is the key itself or a project's index.
    pub fn entries(&self, name: Digest, key: Digest) -> Vec<Entry> {
        self.listing(name).entries(key).cloned().collect()
    }

    /// How many packs have been asked for.
    pub fn look_ups(&self) -> usize {
        self.documents.lock().len()
    }

    /// A group of one of the entries.
    pub fn group(&self, digest: Digest) -> Option<Vec<u8>> {
        self.catalog.read().groups.get(&digest).map(|group| group.to_vec())
    }

    /// Readers for outputs of the entries. `None`, or a failed read, if one is gone.
    pub fn download<'a>(
        &'a self,
        outputs: &[Digest],
    ) -> Option<impl Iterator<Item = Download<'a>>> {
        let name = |digest| self.catalog.read().names.get(digest).copied();
        let names: Vec<Name> = outputs.iter().map(name).collect::<Option<_>>()?;
        let ids: Vec<_> = names.iter().map(|name| name.id).collect();
        let readers =
            self.health.attempt(&self.access, Use::Reading, || self.server.read(&ids))??;
        let download = |(mut from, name): (Box<dyn Read + 'a>, Name)| {
            if name.is_packed {
                from = Box::new(zstd::Decoder::new(from).ok()?.take(limits::UNPACKED_BYTES));
            }
            Some(Download { from, remote: self, is_broken: false })
        };
        // One at a time, since each decoder has buffers of its own.
        Some(readers.into_iter().zip(names).map_while(download))
    }

    /// Notes a result that was taken, and the time that this spared the build.
    pub fn count_hit(&self, spared: Duration) {
        self.traffic.lock().hits += 1;
        self.server.credit(spared);
    }

    pub fn count_execution(&self) {
        self.traffic.lock().executed += 1;
    }

    /// Gives the task's output. `abandon` is asked now and then, and told whether a worker has it.
    pub fn execute(&self, task: &Task, abandon: &dyn Fn(bool) -> bool) -> Option<Vec<u8>> {
        let abandon = |is_taken| !self.can_execute() || abandon(is_taken);
        self.health.attempt(&self.access, Use::Executing, || self.server.execute(task, &abandon))
    }

    pub fn reject_result(&self, cause: String) {
        self.health.note(&self.access, Use::Reading, &Fault::Wrong(cause));
    }

    pub fn reject_execution(&self, cause: String) {
        self.health.note(&self.access, Use::Executing, &Fault::Wrong(cause));
    }
}

/// Holds what goes wrong in a download against the server.
pub struct Download<'a> {
    from: Box<dyn Read + 'a>,
    remote: &'a Remote,
    pub is_broken: bool,
}

impl Read for Download<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        self.from.read(buffer).map_err(|error| {
            let fault = Fault::from(error);
            self.is_broken = true;
            self.remote.health.note(&self.remote.access, Use::Reading, &fault);
            std::io::Error::other(fault)
        })
    }
}
