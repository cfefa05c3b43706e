//! Writes the blobs that a server lacks: small ones in batches, large ones as streams.

use super::api::batch_update_blobs_request::Request;
use super::api::content_addressable_storage_client::ContentAddressableStorageClient as Storage;
use super::call::status_of;
use super::capabilities::{ZSTD, weight};
use super::combiner::fitting;
use super::{Blob, BlobId, Client, Fault, Reply, api, blob_id};
use crate::base::{Map, Set};
use bazel_remote_apis::google::bytestream::WriteRequest;
use bazel_remote_apis::google::bytestream::byte_stream_client::ByteStreamClient;
use std::io::Read;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use tonic::Code;

/// Well within a message.
const DIGESTS_PER_QUESTION: usize = 10_000;
const PIECE: u64 = 1 << 20;
const LEVEL: i32 = 1;

impl Client {
    /// Gives those that could not be sent.
    pub(super) fn upload(&self, blobs: &[Blob]) -> Reply<Set<BlobId>> {
        let capabilities = self.capabilities()?;
        let new: Map<BlobId, &Blob> = {
            let present = self.present.lock();
            let is_new = |blob: &&Blob| blob.id.size > 0 && !present.contains(&blob.id);
            blobs.iter().filter(is_new).map(|blob| (blob.id, blob)).collect()
        };
        let ids = Vec::from_iter(new.keys().copied());
        let (mut unsent, mut small) = (Set::default(), Vec::new());
        for id in self.find_missing(&ids)? {
            let Some(&blob) = new.get(&id) else { continue };
            let can_go = blob.source.is_there() && id.size <= capabilities.blob_bytes;
            if can_go && weight(id) <= capabilities.batch_bytes {
                small.push(blob);
            } else if !can_go || !self.write_stream(blob, capabilities.compressed_streams)? {
                unsent.insert(id);
            }
        }
        while !small.is_empty() {
            let count = fitting(small.iter().map(|blob| weight(blob.id)), capabilities.batch_bytes);
            unsent.extend(self.write_batch(small.drain(..count), capabilities.compressed_batches)?);
        }
        self.present.lock().extend(ids.into_iter().filter(|id| !unsent.contains(id)));
        Ok(unsent)
    }

    fn find_missing(&self, ids: &[BlobId]) -> Reply<Set<BlobId>> {
        let mut missing = Set::default();
        for ids in ids.chunks(DIGESTS_PER_QUESTION) {
            let request = api::FindMissingBlobsRequest {
                instance_name: self.instance(),
                blob_digests: ids.iter().map(|&id| id.into()).collect(),
                ..Default::default()
            };
            let call = async |to, request| Storage::new(to).find_missing_blobs(request).await;
            for digest in self.unary(&self.leisurely, 0, request, call)??.missing_blob_digests {
                missing.insert(blob_id(Some(&digest))?);
            }
        }
        Ok(missing)
    }

    fn write_batch<'a>(
        &self,
        blobs: impl Iterator<Item = &'a Blob>,
        compress: bool,
    ) -> Reply<Set<BlobId>> {
        let (mut unsent, mut requests) = (Set::default(), Vec::new());
        for blob in blobs {
            unsent.insert(blob.id);
            let mut data = Vec::with_capacity(blob.id.size as usize);
            if blob.source.open().read_to_end(&mut data).is_ok() && BlobId::of(&data) == blob.id {
                let packed = compress.then(|| zstd::bulk::compress(&data, LEVEL).ok()).flatten();
                let packed = packed.filter(|packed| packed.len() < data.len());
                let (data, compressor) = packed.map_or((data, 0), |packed| (packed, ZSTD));
                requests.push(Request { digest: Some(blob.id.into()), data, compressor });
            }
        }
        let request = api::BatchUpdateBlobsRequest {
            instance_name: self.instance(),
            requests,
            ..Default::default()
        };
        let call = async |to, request| Storage::new(to).batch_update_blobs(request).await;
        for response in self.unary(&self.leisurely, 0, request, call)??.responses {
            status_of(response.status)?;
            unsent.remove(&blob_id(response.digest.as_ref())?);
        }
        Ok(unsent)
    }

    /// Returns whether the bytes still had their digest.
    fn write_stream(&self, blob: &Blob, compress: bool) -> Reply<bool> {
        let sent = Arc::new(AtomicU64::new(0));
        let write = || async {
            // A try that broke off may have left a part under its name.
            let folder = format!("uploads/{}/", uuid::Uuid::new_v4());
            let from = match compress {
                true => Box::new(zstd::stream::read::Encoder::new(blob.source.open(), LEVEL)?),
                false => blob.source.open(),
            };
            let requests = pieces(self.resource(&folder, blob.id, compress), from, sent.clone());
            ByteStreamClient::new(self.transport())
                .write(futures_util::stream::iter(requests))
                .await
        };
        let deadline = self.deadline(&self.leisurely, PIECE);
        let count = || self.sent.fetch_add(sent.swap(0, Ordering::Relaxed), Ordering::Relaxed);
        let check = || {
            count();
            deadline()
        };
        let response = self.retrying(check, write)?;
        count();
        let committed = match response {
            Err(status) if status.code() == Code::InvalidArgument => return Ok(false),
            response => response?.into_inner().committed_size,
        };
        // Of a compressed blob, servers give either size, or -1 if somebody else was quicker.
        match compress || committed == blob.id.size as i64 {
            true => Ok(true),
            false => Err(Fault::Failed(format!("it kept {committed} of {} bytes", blob.id.size))),
        }
    }
}

fn pieces(
    mut name: String,
    mut from: Box<dyn Read + Send>,
    sent: Arc<AtomicU64>,
) -> impl Iterator<Item = WriteRequest> {
    let mut offset = Some(0);
    std::iter::from_fn(move || {
        let (write_offset, mut data) = (offset?, Vec::new());
        _ = from.by_ref().take(PIECE).read_to_end(&mut data);
        let finish_write = (data.len() as u64) < PIECE;
        offset = (!finish_write).then_some(write_offset + data.len() as i64);
        sent.fetch_add(data.len() as u64, Ordering::Relaxed);
        let resource_name = std::mem::take(&mut name);
        Some(WriteRequest { resource_name, write_offset, finish_write, data })
    })
}
