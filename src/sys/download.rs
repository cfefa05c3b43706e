//! Downloads over HTTP and HTTPS.

use crate::base::{Error, Result, limits};
use std::io::Read;
use std::time::Duration;
use ureq::tls::{RootCerts, TlsConfig};

/// The body of a successful response. It fails if it is cut short or passes the size limit.
pub fn open(url: &str) -> Result<impl Read + use<>> {
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let agent = ureq::Agent::config_builder()
        .tls_config(tls)
        .timeout_connect(Some(Duration::from_secs(20)))
        .timeout_recv_response(Some(Duration::from_secs(60)))
        .timeout_recv_body(Some(Duration::from_secs(3600)))
        .build()
        .new_agent();
    let response = agent.get(url).call().map_err(|error| Error::failed(error.to_string()))?;
    Ok(response.into_body().into_with_config().limit(limits::UNPACKED_BYTES).reader())
}
