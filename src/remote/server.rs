//! What tepui needs of a server, without the words of any protocol.

use crate::base::{Digest, Result, Set};
use crate::events::Traffic;
use crate::sys::fs;
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use std::collections::BTreeMap;
use std::io::{Cursor, Read};
use std::sync::Arc;
use std::time::Duration;
use zstd::stream::read::Encoder;

/// What a server knows a blob by.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct BlobId {
    pub sha256: [u8; 32],
    pub size: u64,
}

#[derive(Clone)]
pub struct Blob {
    pub id: BlobId,
    pub source: Source,
}

#[derive(Clone)]
pub enum Source {
    Bytes(Arc<[u8]>),
    File(String),
    /// The file, compressed with zstd.
    Packed(String),
}

impl Source {
    /// A file that cannot be read comes out short, and so fails against its digest.
    pub fn open(&self) -> Box<dyn Read + Send> {
        let opened: Option<Box<dyn Read + Send>> = match self {
            Self::Bytes(bytes) => return Box::new(Cursor::new(bytes.clone())),
            Self::File(file) => fs::open(file).ok().map(|file| Box::new(file) as _),
            Self::Packed(file) => {
                let packed = fs::open(file).ok().and_then(|file| Encoder::new(file, 3).ok());
                packed.map(|packed| Box::new(packed) as _)
            }
        };
        opened.unwrap_or_else(|| Box::new(std::io::empty()))
    }

    pub fn is_there(&self) -> bool {
        !matches!(self, Self::File(file) | Self::Packed(file) if !fs::is_file(file))
    }
}

impl BlobId {
    pub fn of(bytes: &[u8]) -> Self {
        Self { sha256: Sha256::digest(bytes).into(), size: bytes.len() as u64 }
    }
}

impl Blob {
    pub fn of(bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self { id: BlobId::of(&bytes), source: Source::Bytes(bytes) }
    }

    pub fn of_file(file: &str, packed: bool) -> Option<Self> {
        let source = if packed { Source::Packed(file.into()) } else { Source::File(file.into()) };
        let (mut hasher, mut size) = (Sha256::new(), 0);
        let hash = |piece: &[u8]| {
            hasher.update(piece);
            size += piece.len() as u64;
            Ok(())
        };
        fs::visit_pieces(source.open(), hash).ok()?.ok()?;
        let id = BlobId { sha256: hasher.finalize().into(), size };
        source.is_there().then_some(Self { id, source })
    }
}

/// Bytes that are kept under a key.
pub struct Document {
    pub key: Digest,
    pub content: Blob,
    /// Blobs to keep for as long as the document.
    pub holds: Vec<BlobId>,
}

/// One name in the input of a worker. Folders on the way to it go without saying.
#[derive(Clone)]
pub enum Node {
    File { blob: Blob, executable: bool },
    Folder,
    Link(String),
}

/// A command for a worker, which runs at the top of `inputs` and leaves the file `output` there.
pub struct Task<'a> {
    pub arguments: &'a [&'a str],
    pub inputs: &'a BTreeMap<String, Node>,
    pub output: &'a str,
}

#[derive(Clone, Debug)]
pub enum Fault {
    /// One answer is not what was asked for. The next may be.
    Wrong(String),
    /// The server cannot or will not.
    Failed(String),
    /// A blob was evicted, as any may be.
    Gone,
    /// Nobody waits for the answer any more.
    Abandoned,
}

pub type Reply<T> = Result<T, Fault>;

/// Every call blocks, for a bounded time, and may be made from any number of threads.
pub trait Server: Send + Sync {
    fn get(&self, key: Digest) -> Reply<Option<Vec<u8>>>;

    fn put(&self, documents: &[Document]) -> Reply<()>;

    /// `None` if one of them is known to be gone. A reader checks its digest at its end, and fails
    /// with an error that holds a [`Fault`].
    fn read(&self, blobs: &[BlobId]) -> Reply<Option<Vec<Box<dyn Read + '_>>>>;

    /// Whether blobs are compressed on their way.
    fn compresses(&self) -> Reply<bool>;

    /// Sends those that the server lacks. Gives those that it still lacks, because they are too
    /// large for it or their file has changed.
    fn write(&self, blobs: &[Blob]) -> Reply<Set<BlobId>>;

    /// Gives the task's output. `abandon` is asked now and then, and told whether a worker has it.
    fn execute(&self, task: &Task, abandon: &dyn Fn(bool) -> bool) -> Reply<Vec<u8>>;

    /// The server has saved this much time, and so may cost as much more.
    fn credit(&self, time: Duration);

    /// From now on somebody waits for the uploads.
    fn hurry(&self);

    /// Only its calls and bytes.
    fn traffic(&self) -> Traffic;
}

impl std::fmt::Display for Fault {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Wrong(cause) | Self::Failed(cause) => f.write_str(cause),
            Self::Gone => f.write_str("it has lost a blob"),
            Self::Abandoned => f.write_str("it was not waited for"),
        }
    }
}

impl std::error::Error for Fault {}

/// Any other error in reading a blob is about its compression.
impl From<std::io::Error> for Fault {
    fn from(error: std::io::Error) -> Self {
        error.downcast().unwrap_or_else(|error| Self::Wrong(format!("it sent bad data: {error}")))
    }
}
