//! Where a server is, what tepui shows it, and what tepui may do there.

use crate::base::{Error, Result};
use std::time::Duration;

/// It has no `Debug`, so that it cannot be printed by mistake.
#[derive(Clone)]
pub struct Access {
    pub address: Address,
    pub write: bool,
    /// How many actions may be on workers at once. With none, the server is only a cache.
    pub slots: usize,
    pub platform: Vec<(String, String)>,
    /// How much time the server may cost before it is given up.
    pub timeout: Duration,
    /// The values are secret.
    pub headers: Vec<(String, String)>,
    /// The file of the certificate authority.
    pub authority: Option<String>,
    /// The files of the client's certificate and key.
    pub identity: Option<(String, String)>,
    /// Whether there are credentials, but for another server.
    pub withheld: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Address {
    pub secure: bool,
    /// With its port.
    pub host: String,
    pub instance: String,
}

/// The protocol keeps these out of instance names.
const RESERVED: [&str; 7] = [
    "blobs",
    "uploads",
    "actions",
    "actionResults",
    "operations",
    "capabilities",
    "compressed-blobs",
];

impl Address {
    /// An error does not repeat `url`, which may hold a password.
    pub fn parse(url: &str) -> Result<Self> {
        let refuse = |problem: &str| {
            Error::invalid(format!("the URL of the remote server {problem}"))
                .hint("write `grpcs://HOST:PORT/INSTANCE`, or `grpc://` for no TLS")
        };
        if url.contains(['@', '?', '#']) {
            let error = refuse("has a user, a query or a fragment");
            return Err(error.hint("put a token into `TEPUI_REMOTE_TOKEN`"));
        }
        let (secure, rest) = match url.split_once("://") {
            Some(("grpc" | "http", rest)) => (false, rest),
            Some(("grpcs" | "https", rest)) => (true, rest),
            _ => return Err(refuse("has no known scheme")),
        };
        let (host, instance) = rest.split_once('/').unwrap_or((rest, ""));
        let address =
            Self { secure, host: host.into(), instance: instance.trim_matches('/').into() };
        let port = &host[address.name().len()..];
        let is_port = |port: &str| port.strip_prefix(':').is_some_and(|n| n.parse::<u16>().is_ok());
        if address.name().is_empty() || !(port.is_empty() || is_port(port)) {
            return Err(refuse("has no valid host and port"));
        }
        match instance.split('/').find(|part| RESERVED.contains(part)) {
            Some(word) => Err(refuse(&format!("has the reserved word `{word}` in its instance"))),
            None => Ok(address),
        }
    }

    fn name(&self) -> &str {
        let end = self.host.find(']').map(|bracket| bracket + 1).or(self.host.find(':'));
        &self.host[..end.unwrap_or(self.host.len())]
    }

    /// Whether nobody on the way can read what is sent.
    pub fn is_private(&self) -> bool {
        let numbers = self.name().trim_matches(['[', ']']).parse::<core::net::IpAddr>();
        self.secure || self.name() == "localhost" || numbers.is_ok_and(|ip| ip.is_loopback())
    }
}

impl Access {
    /// A server may quote a header in what it says.
    pub fn redact(&self, text: &str) -> String {
        // What comes before the last word is a scheme, such as `Bearer`.
        let secrets = self.headers.iter().filter_map(|(_, value)| value.split_whitespace().last());
        secrets.fold(text.to_owned(), |text, secret| text.replace(secret, "[secret]"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_tls_and_loopback_are_private() {
        let private = |url| Address::parse(url).unwrap().is_private();
        assert!(
            ["grpcs://a.test", "grpc://127.0.0.1:1/x", "grpc://[::1]:1"].map(private) == [true; 3]
        );
        assert!(["grpc://a.test:1", "http://127.0.0.1.a.test"].map(private) == [false; 2]);
    }

    #[test]
    fn the_path_is_the_instance() {
        assert_eq!(Address::parse("grpc://a.test:1/b/c/").unwrap().instance, "b/c");
        for url in ["a.test:1", "grpc://", "grpc://a.test:x", "grpc://a.test/blobs", "grpc://u@a"] {
            assert!(Address::parse(url).is_err(), "{url}");
        }
    }
}
