//! Reads blobs: small ones in batches, large ones as streams, and all against their digest.

use super::api::content_addressable_storage_client::ContentAddressableStorageClient as Storage;
use super::call::{LARGEST_MESSAGE, status_of, unless_missing};
use super::capabilities::{ZSTD, weight};
use super::{BlobId, Client, Fault, Reply, api, blob_id};
use crate::base::{Digest, Map, Set, limits};
use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use bazel_remote_apis::google::bytestream::{ReadRequest, ReadResponse};
use sha2::{Digest as _, Sha256};
use std::io::{self, Cursor, Read};
use tonic::Streaming;

/// What one message of a stream is assumed to hold, while it is waited for.
const PIECE: u64 = 1 << 20;

impl Client {
    pub(super) fn download(&self, blobs: &[BlobId]) -> Reply<Option<Vec<Box<dyn Read + '_>>>> {
        let capabilities = self.capabilities()?;
        let limit = capabilities.batch_bytes;
        let is_small = |id: &&BlobId| id.size > 0 && weight(**id) <= limit;
        let small = blobs.iter().filter(is_small).map(|&id| (weight(id), id)).collect();
        let serve = |ids: Vec<BlobId>| match self.read_batch(&ids) {
            Ok(answers) => {
                ids.iter().map(|id| answers.get(id).cloned().unwrap_or(Ok(None))).collect()
            }
            Err(fault) => vec![Err(fault); ids.len()],
        };
        let mut answers = self.downloads.ask(small, limit, serve).into_iter();
        let open = |id: &BlobId| -> Reply<Option<Box<dyn Read>>> {
            match id.size {
                0 => Ok(Some(verified(io::empty(), *id, false)?)),
                _ if is_small(&id) => {
                    let bytes = answers.next().unwrap_or(Ok(None))?;
                    Ok(bytes.map(|bytes| Box::new(Cursor::new(bytes)) as _))
                }
                size if size > limits::UNPACKED_BYTES => {
                    Err(Fault::Wrong("a blob is too large".into()))
                }
                _ => {
                    let (id, compressed) = (*id, capabilities.compressed_streams);
                    let open = move || self.open_stream(id, compressed);
                    Ok(Some(Box::new(Lazy { open, opened: None })))
                }
            }
        };
        blobs.iter().map(open).collect()
    }

    /// For a blob that has to fit into memory.
    pub(super) fn download_whole(&self, id: BlobId) -> Reply<Option<Vec<u8>>> {
        if id.size > limits::EMBED_BYTES {
            return Err(Fault::Wrong("a result is too large".into()));
        }
        self.download(&[id])?.and_then(|mut readers| readers.pop()).map(read_all).transpose()
    }

    fn read_batch(&self, ids: &[BlobId]) -> Reply<Map<BlobId, Reply<Option<Vec<u8>>>>> {
        let ids: Set<BlobId> = ids.iter().copied().collect();
        let request = api::BatchReadBlobsRequest {
            instance_name: self.instance(),
            digests: ids.iter().map(|&id| id.into()).collect(),
            acceptable_compressors: vec![ZSTD],
            ..Default::default()
        };
        let call = async |to, request| {
            Storage::new(to)
                .max_decoding_message_size(LARGEST_MESSAGE)
                .batch_read_blobs(request)
                .await
        };
        let expected = ids.iter().map(|id| id.size).sum();
        let mut answers = Map::default();
        for response in self.unary(&self.urgent, expected, request, call)??.responses {
            let id = blob_id(response.digest.as_ref())?;
            if !ids.contains(&id) {
                return Err(Fault::Wrong("it sent a blob that was not asked for".into()));
            }
            let decode =
                |()| read_all(verified(&response.data[..], id, response.compressor == ZSTD)?);
            answers.insert(id, unless_missing(status_of(response.status))?.map(decode).transpose());
        }
        Ok(answers)
    }

    fn open_stream(&self, id: BlobId, compressed: bool) -> Reply<Box<dyn Read + '_>> {
        let resource_name = self.resource("", id, compressed);
        let request = ReadRequest { resource_name, ..Default::default() };
        // A missing blob may show only in place of the first message.
        let open = || async {
            let client = ByteStreamClient::new(self.transport());
            let mut client = client.max_decoding_message_size(LARGEST_MESSAGE);
            let mut stream = client.read(request.clone()).await?.into_inner();
            Ok((stream.message().await?.unwrap_or_default(), stream))
        };
        let opened = unless_missing(self.retrying(self.deadline(&self.urgent, PIECE), open)?)?;
        let (first, stream) = opened.ok_or(Fault::Gone)?;
        let piece = Cursor::new(self.counted(first).data);
        let deadline = Box::new(self.deadline(&self.urgent, PIECE));
        verified(Pieces { client: self, stream, piece, deadline }, id, compressed)
    }
}

fn read_all(mut reader: impl Read) -> Reply<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// A stream that is open and not read would use up the window that all streams share.
struct Lazy<F, R> {
    open: F,
    opened: Option<R>,
}

impl<F: Fn() -> Reply<R>, R: Read> Read for Lazy<F, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        match &mut self.opened {
            Some(opened) => opened.read(buffer),
            None => self.opened.insert((self.open)().map_err(io::Error::other)?).read(buffer),
        }
    }
}

struct Pieces<'a> {
    client: &'a Client,
    stream: Streaming<ReadResponse>,
    piece: Cursor<Vec<u8>>,
    /// For the whole stream, so that a trickle cannot keep it alive.
    deadline: Box<dyn Fn() -> Reply<()> + 'a>,
}

impl Read for Pieces<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.piece.position() == self.piece.get_ref().len() as u64 {
            let next = self.client.wait_while(self.stream.message(), &self.deadline);
            match next.and_then(|next| Ok(next?)).map_err(io::Error::other)? {
                Some(next) => self.piece = Cursor::new(self.client.counted(next).data),
                None => break,
            }
        }
        self.piece.read(buffer)
    }
}

fn verified<'a>(from: impl Read + 'a, id: BlobId, compressed: bool) -> Reply<Box<dyn Read + 'a>> {
    let from: Box<dyn Read> =
        if compressed { Box::new(zstd::Decoder::new(from)?) } else { Box::new(from) };
    // One byte too many is enough to refuse it.
    Ok(Box::new(Verified { from: from.take(id.size + 1), id, hasher: Sha256::new() }))
}

struct Verified<R> {
    from: io::Take<R>,
    id: BlobId,
    hasher: Sha256,
}

impl<R: Read> Read for Verified<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = self.from.read(buffer)?;
        self.hasher.update(&buffer[..length]);
        let is_right =
            || self.from.limit() == 1 && self.hasher.clone().finalize() == self.id.sha256;
        if length == 0 && !buffer.is_empty() && !is_right() {
            return Err(io::Error::other(mismatch(self.id)));
        }
        Ok(length)
    }
}

pub fn mismatch(id: BlobId) -> Fault {
    Fault::Wrong(format!("it sent bytes that do not match the digest {}", Digest(id.sha256)))
}
