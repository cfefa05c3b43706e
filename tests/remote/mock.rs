//! A cache in memory that holds its client to the protocol, and misbehaves on request.

use crate::wire::{Messages, Wire};
use bazel_remote_apis::build::bazel::remote::execution::v2::*;
use bazel_remote_apis::google::{bytestream, longrunning, protobuf, rpc};
use parking_lot::{Mutex, MutexGuard};
use prost::Message;
use sha2::{Digest as _, Sha256};
use std::collections::BTreeMap;
use std::sync::Arc;
use tonic::Status;
use tonic::metadata::MetadataMap;
use tonic::transport::ServerTlsConfig;

const ZSTD: i32 = compressor::Value::Zstd as i32;
type Hook = dyn Fn(&str, &MetadataMap) -> Result<(), Status> + Send + Sync;

#[derive(Default)]
pub struct State {
    pub capabilities: CacheCapabilities,
    /// By their hash.
    pub blobs: BTreeMap<String, Vec<u8>>,
    pub results: BTreeMap<String, ActionResult>,
    /// The method of each call, and the resource of each stream.
    pub calls: Vec<String>,
    /// Comes before each call, and may fail it or hold it up.
    hook: Option<Arc<Hook>>,
}

pub struct Mock {
    wire: Wire,
    state: Arc<Mutex<State>>,
}

impl Mock {
    pub fn new() -> Self {
        Self::with_tls(None)
    }

    pub fn with_tls(tls: Option<ServerTlsConfig>) -> Self {
        let digest_functions = vec![digest_function::Value::Sha256 as i32];
        let capabilities = CacheCapabilities { digest_functions, ..Default::default() };
        let state = Arc::new(Mutex::new(State { capabilities, ..State::default() }));
        let shared = state.clone();
        let handler = move |method: &str, headers: &MetadataMap, messages| {
            shared.lock().calls.push(method.into());
            let hook = shared.lock().hook.clone();
            hook.iter().try_for_each(|hook| hook(method, headers))?;
            shared.lock().answer(method, messages)
        };
        Self { wire: Wire::serve(tls, Arc::new(handler)), state }
    }

    pub fn port(&self) -> u16 {
        self.wire.port
    }

    pub fn flag(&self) -> String {
        format!("--remote grpc://127.0.0.1:{}/main --remote-timeout 300", self.port())
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub fn before_each(
        &self,
        hook: impl Fn(&str, &MetadataMap) -> Result<(), Status> + Send + Sync + 'static,
    ) {
        self.state().hook = Some(Arc::new(hook));
    }

    pub fn calls(&self, part: &str) -> usize {
        self.state().calls.iter().filter(|call| call.contains(part)).count()
    }
}

fn one(message: impl Message) -> Result<Messages, Status> {
    Ok(vec![message.encode_to_vec()])
}

fn decode<M: Message + Default>(bytes: &[u8]) -> M {
    M::decode(bytes).unwrap()
}

fn pack(bytes: &[u8], compress: bool) -> Vec<u8> {
    if compress { zstd::encode_all(bytes, 1).unwrap() } else { bytes.into() }
}

impl State {
    fn compresses(&self) -> bool {
        self.capabilities.supported_compressors.contains(&ZSTD)
    }

    fn check_batch<'a>(&self, digests: impl Iterator<Item = &'a Digest>) {
        let limit = self.capabilities.max_batch_total_size_bytes;
        assert!(limit == 0 || digests.map(|digest| digest.size_bytes).sum::<i64>() <= limit);
    }

    fn keep(&mut self, digest: &Digest, data: Vec<u8>, compressed: bool) {
        assert!(!compressed || self.compresses());
        let data = if compressed { zstd::decode_all(&data[..]).unwrap() } else { data };
        let hash: String = Sha256::digest(&data).iter().map(|byte| format!("{byte:02x}")).collect();
        assert_eq!((&hash, data.len() as i64), (&digest.hash, digest.size_bytes));
        let limit = self.capabilities.max_cas_blob_size_bytes;
        assert!(limit == 0 || digest.size_bytes <= limit);
        self.blobs.insert(hash, data);
    }

    /// Gives the digest in a resource's name, and whether that asks for compression.
    fn resource(&mut self, name: &str, is_upload: bool) -> (Digest, bool) {
        self.calls.push(name.into());
        let parts: Vec<_> = name.split('/').collect();
        let rest = match parts[..] {
            ["main", "uploads", uuid, ref rest @ ..] if is_upload && uuid.len() == 36 => rest,
            ["main", ref rest @ ..] if !is_upload => rest,
            _ => panic!("{name}"),
        };
        let (["blobs", hash, size] | ["compressed-blobs", "zstd", hash, size]) = *rest else {
            panic!("{name}")
        };
        assert!(rest.len() == 3 || self.compresses());
        (Digest { hash: hash.into(), size_bytes: size.parse().unwrap() }, rest.len() == 4)
    }

    fn answer(&mut self, method: &str, messages: Messages) -> Result<Messages, Status> {
        let (first, missing) = (&messages[0][..], || Status::not_found(""));
        match method {
            "GetCapabilities" => one(ServerCapabilities {
                cache_capabilities: Some(self.capabilities.clone()),
                execution_capabilities: Some(ExecutionCapabilities {
                    digest_function: digest_function::Value::Sha256 as i32,
                    exec_enabled: true,
                    ..Default::default()
                }),
                ..Default::default()
            }),
            "GetActionResult" => {
                let request: GetActionResultRequest = decode(first);
                assert_eq!(request.instance_name, "main");
                one(self
                    .results
                    .get(&request.action_digest.unwrap().hash)
                    .ok_or_else(missing)?
                    .clone())
            }
            "UpdateActionResult" => {
                let request: UpdateActionResultRequest = decode(first);
                let (hash, result) =
                    (request.action_digest.unwrap().hash, request.action_result.unwrap());
                let action: Action = decode(&self.blobs[&hash]);
                let named = result.output_files.iter().map(|file| &file.digest);
                for digest in named.chain([&action.command_digest, &result.stdout_digest]).flatten()
                {
                    assert!(digest.size_bytes == 0 || self.blobs.contains_key(&digest.hash));
                }
                self.results.insert(hash, result.clone());
                one(result)
            }
            "FindMissingBlobs" => {
                let mut digests = decode::<FindMissingBlobsRequest>(first).blob_digests;
                digests.retain(|digest| !self.blobs.contains_key(&digest.hash));
                one(FindMissingBlobsResponse { missing_blob_digests: digests })
            }
            "BatchUpdateBlobs" => {
                let requests = decode::<BatchUpdateBlobsRequest>(first).requests;
                self.check_batch(requests.iter().flat_map(|request| &request.digest));
                let keep = |batch_update_blobs_request::Request { digest, data, compressor }| {
                    self.keep(digest.as_ref().unwrap(), data, compressor == ZSTD);
                    batch_update_blobs_response::Response { digest, status: None }
                };
                one(BatchUpdateBlobsResponse {
                    responses: requests.into_iter().map(keep).collect(),
                })
            }
            "BatchReadBlobs" => {
                let request: BatchReadBlobsRequest = decode(first);
                self.check_batch(request.digests.iter());
                let compress = self.compresses() && request.acceptable_compressors.contains(&ZSTD);
                let read = |digest: Digest| {
                    let blob = self.blobs.get(&digest.hash);
                    let code = if blob.is_some() { 0 } else { missing().code() as i32 };
                    batch_read_blobs_response::Response {
                        digest: Some(digest),
                        data: blob.map_or(Vec::new(), |blob| pack(blob, compress)),
                        compressor: if compress { ZSTD } else { 0 },
                        status: Some(rpc::Status { code, ..Default::default() }),
                    }
                };
                // No order is promised.
                one(BatchReadBlobsResponse {
                    responses: request.digests.into_iter().rev().map(read).collect(),
                })
            }
            "Read" => {
                let name = decode::<bytestream::ReadRequest>(first).resource_name;
                let (digest, compress) = self.resource(&name, false);
                let data = pack(self.blobs.get(&digest.hash).ok_or_else(missing)?, compress);
                let pieces = [&[][..]].into_iter().chain(data.chunks(50_000));
                Ok(pieces
                    .map(|data| bytestream::ReadResponse { data: data.into() }.encode_to_vec())
                    .collect())
            }
            "Write" => {
                let name = decode::<bytestream::WriteRequest>(first).resource_name;
                let ((digest, compressed), mut data) = (self.resource(&name, true), Vec::new());
                for (at, message) in messages.iter().enumerate() {
                    let piece: bytestream::WriteRequest = decode(message);
                    assert_eq!(piece.write_offset, data.len() as i64);
                    assert_eq!(piece.finish_write, at + 1 == messages.len());
                    data.extend(piece.data);
                }
                let committed_size = data.len() as i64;
                self.keep(&digest, data, compressed);
                one(bytestream::WriteResponse { committed_size })
            }
            // The action is queued, and no worker ever comes.
            "Execute" => {
                let stage = execution_stage::Value::Queued as i32;
                let value =
                    ExecuteOperationMetadata { stage, ..Default::default() }.encode_to_vec();
                let metadata = Some(protobuf::Any { value, ..Default::default() });
                one(longrunning::Operation {
                    name: "queued".into(),
                    metadata,
                    ..Default::default()
                })
            }
            _ => Err(Status::unimplemented(method)),
        }
    }
}

/// Longer than any test.
pub fn hang() -> Result<(), Status> {
    std::thread::sleep(std::time::Duration::from_secs(3600));
    Ok(())
}
