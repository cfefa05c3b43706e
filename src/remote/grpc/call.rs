//! What every call has in common: its headers, its time limit, its retries and its count.

use super::patience::Patience;
use super::{Client, Fault, Reply, api};
use crate::base::{Error, Result};
use crate::sys::channel::{Channel, explain};
use crate::sys::process;
use bazel_remote_apis::google::{protobuf, rpc};
use prost::Message;
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};
use tonic::metadata::{AsciiMetadataKey, AsciiMetadataValue, MetadataMap, MetadataValue};
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::{Code, Request, Response, Status};

/// How often a wait looks at the clock.
const TICK: Duration = Duration::from_millis(50);
/// The pauses before the second and third try.
const PAUSES: [Duration; 2] = [Duration::from_millis(50), Duration::from_millis(200)];
/// Servers keep to 4 MiB unless they are told otherwise.
pub const LARGEST_MESSAGE: usize = 64 << 20;

pub type Transport = InterceptedService<Channel, Headers>;

#[derive(Clone)]
pub struct Headers(Arc<MetadataMap>);

impl Headers {
    pub fn new(given: &[(String, String)], invocation: &str) -> Result<Self> {
        let mut map = MetadataMap::new();
        for (name, value) in given {
            // Either half may be the secret, if the user has mixed them up.
            let parsed = name.parse::<AsciiMetadataKey>().ok();
            let (name, mut value) =
                parsed.zip(value.parse::<AsciiMetadataValue>().ok()).ok_or_else(|| {
                    Error::invalid("a remote token or header has a forbidden character")
                })?;
            value.set_sensitive(true);
            map.append(name, value);
        }
        let tool = api::ToolDetails {
            tool_name: "tepui".into(),
            tool_version: env!("CARGO_PKG_VERSION").into(),
        };
        let metadata = api::RequestMetadata {
            tool_details: Some(tool),
            tool_invocation_id: invocation.into(),
            ..Default::default()
        };
        map.insert_bin(
            "build.bazel.remote.execution.v2.requestmetadata-bin",
            MetadataValue::from_bytes(&metadata.encode_to_vec()),
        );
        Ok(Self(Arc::new(map)))
    }
}

impl Interceptor for Headers {
    fn call(&mut self, mut request: Request<()>) -> Result<Request<()>, Status> {
        let mut headers = std::mem::take(request.metadata_mut()).into_headers();
        headers.extend(MetadataMap::clone(&self.0).into_headers());
        *request.metadata_mut() = MetadataMap::from_headers(headers);
        Ok(request)
    }
}

/// `google.rpc.RetryInfo`.
#[derive(Message)]
struct RetryInfo {
    #[prost(message, optional, tag = "1")]
    retry_delay: Option<protobuf::Duration>,
}

fn requested_pause(status: &Status) -> Option<Duration> {
    let details = rpc::Status::decode(status.details()).ok()?.details;
    let info = details.iter().find(|any| any.type_url.ends_with("/google.rpc.RetryInfo"))?;
    let delay = RetryInfo::decode(&info.value[..]).ok()?.retry_delay?;
    let seconds = Duration::from_secs(delay.seconds.try_into().ok()?);
    seconds.checked_add(Duration::from_nanos(delay.nanos.try_into().ok()?))
}

/// The status of one item of a batch, or of an execution. An absent one means success.
pub fn status_of(status: Option<rpc::Status>) -> Result<(), Status> {
    let failure = status.filter(|status| status.code != 0);
    failure.map_or(Ok(()), |status| Err(Status::new(status.code.into(), status.message)))
}

pub fn unless_missing<T>(result: Result<T, Status>) -> Result<Option<T>, Status> {
    match result {
        Err(status) if status.code() == Code::NotFound => Ok(None),
        result => result.map(Some),
    }
}

impl Client {
    pub(super) fn transport(&self) -> Transport {
        InterceptedService::new(self.connection.channel.clone(), self.headers.clone())
    }

    /// Waits until `future` ends, or `check` fails.
    pub(super) fn wait_while<F: Future>(
        &self,
        future: F,
        check: impl Fn() -> Reply<()>,
    ) -> Reply<F::Output> {
        let mut future = std::pin::pin!(future);
        loop {
            process::check_interrupt().map_err(|_| Fault::Abandoned)?;
            check()?;
            if let Some(output) = self.connection.wait(future.as_mut(), TICK) {
                return Ok(output);
            }
        }
    }

    /// A check that fails once a call that starts now, and moves `bytes`, has cost too much time.
    pub(super) fn deadline(&self, patience: &Patience, bytes: u64) -> impl Fn() -> Reply<()> {
        let moved = || self.sent.load(Ordering::Relaxed) + self.received.load(Ordering::Relaxed);
        let (started, before) = (Instant::now(), moved());
        move || match patience.lasts(started, bytes + moved() - before, Instant::now()) {
            true => Ok(()),
            false => Err(Fault::Failed(format!(
                "it is too slow, and has cost more than {} s",
                self.access.timeout.as_secs()
            ))),
        }
    }

    /// Makes a call, and makes it again while the server says that this may help.
    pub(super) fn retrying<T, F: Future<Output = Result<T, Status>>>(
        &self,
        check: impl Fn() -> Reply<()>,
        call: impl Fn() -> F,
    ) -> Reply<Result<T, Status>> {
        let mut pauses = PAUSES.into_iter();
        loop {
            self.calls.fetch_add(1, Ordering::Relaxed);
            let status = match self.wait_while(call(), &check)? {
                Ok(value) => return Ok(Ok(value)),
                Err(status) => status,
            };
            let is_passing = matches!(status.code(), Code::Unavailable | Code::Aborted)
                // The connection broke.
                || std::error::Error::source(&status).is_some();
            let pause = pauses
                .next()
                .and_then(|usual| requested_pause(&status).or(is_passing.then_some(usual)));
            let Some(pause) = pause.filter(|&pause| pause < self.access.timeout) else {
                return Ok(Err(status));
            };
            std::thread::sleep(pause);
        }
    }

    /// One request with one response, of about `expected` bytes.
    pub(super) fn unary<Q: Message + Clone, R: Message>(
        &self,
        patience: &Patience,
        expected: u64,
        request: Q,
        call: impl AsyncFn(Transport, Q) -> Result<Response<R>, Status>,
    ) -> Reply<Result<R, Status>> {
        let size = request.encoded_len() as u64;
        let deadline = self.deadline(patience, size + expected);
        let response = self.retrying(deadline, || call(self.transport(), request.clone()))?;
        self.sent.fetch_add(size, Ordering::Relaxed);
        Ok(response.map(|response| self.counted(response.into_inner())))
    }

    pub(super) fn counted<R: Message>(&self, response: R) -> R {
        self.received.fetch_add(response.encoded_len() as u64, Ordering::Relaxed);
        response
    }
}

impl From<Status> for Fault {
    fn from(status: Status) -> Self {
        Self::Failed(match std::error::Error::source(&status) {
            Some(cause) => explain(cause),
            None => format!("it answered {:?}: {}", status.code(), status.message()),
        })
    }
}
