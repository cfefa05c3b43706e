//! A client of the Remote Execution API, versions 2.0 and later, with SHA-256.

mod call;
mod capabilities;
mod combiner;
mod documents;
mod download;
mod execution;
mod patience;
mod upload;

use super::{Access, Blob, BlobId, Document, Fault, Reply, Server, Task};
use crate::base::{Digest, Result, Set, limits};
use crate::events::Traffic;
use crate::sys::channel::Connection;
use crate::sys::fs;
use bazel_remote_apis::build::bazel::remote::execution::v2 as api;
use call::Headers;
use capabilities::Capabilities;
use combiner::Combiner;
use parking_lot::Mutex;
use patience::Patience;
use std::io::Read;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

pub struct Client {
    access: Access,
    connection: Connection,
    headers: Headers,
    capabilities: OnceLock<Reply<Capabilities>>,
    /// For calls that the build waits for, and for those that it does not.
    urgent: Patience,
    leisurely: Patience,
    downloads: Combiner<BlobId, Reply<Option<Vec<u8>>>>,
    inputs: Combiner<Vec<Blob>, Reply<Set<BlobId>>>,
    /// What the server has had during this run.
    present: Mutex<Set<BlobId>>,
    calls: AtomicU64,
    sent: AtomicU64,
    received: AtomicU64,
}

impl Client {
    pub fn new(access: &Access) -> Result<Self> {
        let read = |file: &String| fs::read_input(file, limits::RECIPE_BYTES);
        let authority = access.authority.as_ref().map(read).transpose()?;
        let identity = match &access.identity {
            Some((certificate, key)) => Some((read(certificate)?, read(key)?)),
            None => None,
        };
        let identity = identity.as_ref().map(|(certificate, key)| (&certificate[..], &key[..]));
        let scheme = if access.address.secure { "https" } else { "http" };
        let origin = format!("{scheme}://{}", access.address.host);
        let invocation = uuid::Uuid::new_v4().to_string();
        let urgent = Patience::new(access.timeout);
        urgent.start_counting(Instant::now());
        let (capabilities, present, calls, sent, received) = Default::default();
        Ok(Self {
            access: access.clone(),
            headers: Headers::new(&access.headers, &invocation)?,
            connection: Connection::new(&origin, authority.as_deref(), identity)?,
            capabilities,
            urgent,
            leisurely: Patience::new(access.timeout),
            downloads: Combiner::new(4),
            // One lane, so that a header which many actions need is sent once.
            inputs: Combiner::new(1),
            present,
            calls,
            sent,
            received,
        })
    }

    fn instance(&self) -> String {
        self.access.address.instance.clone()
    }

    /// The name of a blob in the ByteStream API. `prefix` is empty or ends in a slash.
    fn resource(&self, prefix: &str, id: BlobId, compressed: bool) -> String {
        let kind = if compressed { "compressed-blobs/zstd" } else { "blobs" };
        let api::Digest { hash, size_bytes } = id.into();
        let name = format!("{}/{prefix}{kind}/{hash}/{size_bytes}", self.instance());
        name.trim_start_matches('/').to_owned()
    }
}

impl From<BlobId> for api::Digest {
    fn from(id: BlobId) -> Self {
        Self { hash: Digest(id.sha256).to_string(), size_bytes: id.size as i64 }
    }
}

fn blob_id(digest: Option<&api::Digest>) -> Reply<BlobId> {
    let parse = |api::Digest { hash, size_bytes }: &api::Digest| {
        Some(BlobId { sha256: Digest::parse(hash)?.0, size: (*size_bytes).try_into().ok()? })
    };
    digest.and_then(parse).ok_or_else(|| Fault::Wrong("it sent a malformed digest".into()))
}

impl Server for Client {
    fn get(&self, key: Digest) -> Reply<Option<Vec<u8>>> {
        self.get_document(key)
    }

    fn put(&self, documents: &[Document]) -> Reply<()> {
        self.put_documents(documents)
    }

    fn read(&self, blobs: &[BlobId]) -> Reply<Option<Vec<Box<dyn Read + '_>>>> {
        self.download(blobs)
    }

    fn compresses(&self) -> Reply<bool> {
        self.capabilities().map(|offered| offered.compressed_streams && offered.compressed_batches)
    }

    fn write(&self, blobs: &[Blob]) -> Reply<Set<BlobId>> {
        self.require_updates()?;
        self.upload(blobs)
    }

    fn execute(&self, task: &Task, abandon: &dyn Fn(bool) -> bool) -> Reply<Vec<u8>> {
        self.execute_task(task, abandon)
    }

    fn credit(&self, time: Duration) {
        self.urgent.credit(time);
    }

    fn hurry(&self) {
        self.leisurely.start_counting(Instant::now());
    }

    fn traffic(&self) -> Traffic {
        let [calls, sent, received] =
            [&self.calls, &self.sent, &self.received].map(|count| count.load(Ordering::Relaxed));
        Traffic { calls, sent, received, ..Traffic::default() }
    }
}
