//! What a server can do, asked once before anything else.

use super::api::capabilities_client::CapabilitiesClient;
use super::api::{compressor, digest_function};
use super::{Client, Fault, Reply, api};
use bazel_remote_apis::build::bazel::semver::SemVer;

/// gRPC's usual limit on a message, less room for what surrounds a batch.
const LARGEST_BATCH: u64 = (4 << 20) - (64 << 10);

pub const ZSTD: i32 = compressor::Value::Zstd as i32;
const SHA256: i32 = digest_function::Value::Sha256 as i32;

#[derive(Clone, Copy)]
pub struct Capabilities {
    pub batch_bytes: u64,
    pub blob_bytes: u64,
    pub compressed_streams: bool,
    pub compressed_batches: bool,
    pub updates: bool,
    pub execution: bool,
    /// Of the newest version 2 that it speaks.
    pub minor: i32,
}

impl Client {
    pub(super) fn capabilities(&self) -> Reply<Capabilities> {
        let ask = || {
            let request = api::GetCapabilitiesRequest { instance_name: self.instance() };
            let call =
                async |to, request| CapabilitiesClient::new(to).get_capabilities(request).await;
            interpret(self.unary(&self.urgent, 0, request, call)??)
        };
        self.capabilities.get_or_init(ask).clone()
    }

    pub(super) fn require_updates(&self) -> Reply<()> {
        let allowed = self.capabilities()?.updates.then_some(());
        allowed.ok_or_else(|| Fault::Failed("it takes no results from this client".into()))
    }
}

fn interpret(server: api::ServerCapabilities) -> Reply<Capabilities> {
    let refuse = |what: &str| Fault::Failed(format!("it does not offer {what}"));
    let version = |version: &Option<SemVer>| version.as_ref().map(|v| (v.major, v.minor));
    let lowest = version(&server.deprecated_api_version).or(version(&server.low_api_version));
    let highest = version(&server.high_api_version).unwrap_or((2, 0));
    if lowest.is_some_and(|(major, _)| major > 2) || highest.0 < 2 {
        return Err(refuse("version 2 of the Remote Execution API"));
    }
    let cache = server.cache_capabilities.ok_or_else(|| refuse("a cache"))?;
    if !cache.digest_functions.contains(&SHA256) {
        return Err(refuse("SHA-256"));
    }
    let limit = |bytes: i64| u64::try_from(bytes).ok().filter(|&n| n > 0).unwrap_or(u64::MAX);
    Ok(Capabilities {
        batch_bytes: limit(cache.max_batch_total_size_bytes).min(LARGEST_BATCH),
        blob_bytes: limit(cache.max_cas_blob_size_bytes),
        compressed_streams: cache.supported_compressors.contains(&ZSTD),
        compressed_batches: cache.supported_batch_update_compressors.contains(&ZSTD),
        updates: cache.action_cache_update_capabilities.is_none_or(|cache| cache.update_enabled),
        execution: server.execution_capabilities.is_some_and(|execution| {
            let functions = &execution.digest_functions;
            execution.exec_enabled
                && (functions.contains(&SHA256) || execution.digest_function == SHA256)
        }),
        minor: if highest.0 == 2 { highest.1 } else { i32::MAX },
    })
}

/// What a blob takes up in a batch, with its digest and status.
pub fn weight(id: super::BlobId) -> u64 {
    id.size.saturating_add(128)
}
