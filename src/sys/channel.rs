//! An HTTP/2 connection for gRPC, and the one thread that drives it.

use crate::base::{Error, Result};
use std::pin::Pin;
use std::time::Duration;
use tokio::runtime::{Builder, Runtime};
pub use tonic::transport::Channel;
use tonic::transport::{Certificate, ClientTlsConfig, Endpoint, Identity};

/// Large enough that a download does not wait for acknowledgements on a distant link.
const WINDOW: u32 = 8 << 20;

pub struct Connection {
    pub channel: Channel,
    runtime: Option<Runtime>,
}

/// An error with all its causes, since the outermost of a transport error says nothing.
pub fn explain(error: &(dyn std::error::Error + 'static)) -> String {
    let mut causes: Vec<_> =
        std::iter::successors(Some(error), |error| error.source()).map(|e| e.to_string()).collect();
    causes.dedup();
    causes.join(": ")
}

impl Connection {
    /// Connects at the first call. An `https` origin is checked against `authority` or else the
    /// system's, and is shown `identity`: a certificate and its key. All are PEM.
    pub fn new(
        origin: &str,
        authority: Option<&[u8]>,
        identity: Option<(&[u8], &[u8])>,
    ) -> Result<Self> {
        let refused =
            |error| Error::invalid(format!("cannot use the remote server: {}", explain(&error)));
        let mut endpoint = Endpoint::from_shared(origin.to_owned())
            .map_err(refused)?
            .initial_stream_window_size(WINDOW)
            .initial_connection_window_size(4 * WINDOW);
        if origin.starts_with("https:") {
            let mut tls = match authority {
                Some(pem) => ClientTlsConfig::new().ca_certificate(Certificate::from_pem(pem)),
                None => ClientTlsConfig::new().with_native_roots(),
            };
            if let Some((certificate, key)) = identity {
                tls = tls.identity(Identity::from_pem(certificate, key));
            }
            endpoint = endpoint.tls_config(tls).map_err(refused)?;
        }
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
        let runtime = runtime
            .map_err(|error| Error::failed(format!("cannot start the network thread: {error}")))?;
        let channel = runtime.block_on(async { endpoint.connect_lazy() });
        Ok(Self { channel, runtime: Some(runtime) })
    }

    /// `None` if the future needs more than `time`. It can then be waited for again.
    pub fn wait<F: Future>(&self, future: Pin<&mut F>, time: Duration) -> Option<F::Output> {
        self.runtime.as_ref()?.block_on(async { tokio::time::timeout(time, future).await.ok() })
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // The look-up of a host's name cannot be cancelled, and must not be waited for.
        self.runtime.take().into_iter().for_each(Runtime::shutdown_background);
    }
}
