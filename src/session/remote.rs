//! Which remote server a session uses, with which credentials, and for what.
//!
//! A project's settings file comes with its checkout, and so from anybody. It may name a server.
//! But it cannot switch on writing or execution, and its server gets the user's credentials only
//! if the user names that server too.

use super::Session;
use super::request::{Layer, locate};
use crate::base::{Error, Result, path};
use crate::exec::Link;
use crate::recipe::Node;
use crate::remote::{Access, Address, Remote};
use crate::sys::host;
use std::time::Duration;

const DEFAULT_JOBS: u16 = 32;
const DEFAULT_TIMEOUT: u16 = 10;
/// The settings that only the user's own file may have.
const PERSONAL: [&str; 5] =
    ["remote_write", "remote_exec", "remote_ca", "remote_cert", "remote_key"];

/// What is unset comes from a `TEPUI_REMOTE` variable, and then from the settings. A token and
/// headers come only from variables, so that no command line or file has to hold them.
#[derive(Clone, Debug, Default)]
pub struct RemoteRequest {
    /// Empty for no server, whatever the settings say.
    pub url: Option<String>,
    pub write: bool,
    pub exec: bool,
    /// Whether to download even the objects that no action here needs.
    pub objects: bool,
    /// How many actions may be on workers at once.
    pub jobs: Option<u16>,
    /// How many seconds the server may cost before it is given up.
    pub timeout: Option<u16>,
    /// Properties that a worker must have.
    pub platform: Vec<(String, String)>,
    /// PEM files: the authority to trust, and this client's certificate and key.
    pub ca: Option<String>,
    pub cert: Option<String>,
    pub key: Option<String>,
    /// The `tepui` program of this version. Execution sends it to workers to observe actions.
    pub program: Option<String>,
}

struct Sources<'a> {
    layers: &'a [Layer],
    here: &'a str,
}

fn variable(key: &str) -> Option<String> {
    host::variable(&format!("TEPUI_{}", key.to_uppercase()))
}

impl Sources<'_> {
    fn nearest(&self, key: &str) -> Option<(&Node, &Layer)> {
        self.layers.iter().find_map(|layer| Some((layer.document.get(key)?, layer)))
    }

    /// `parse` gives `None` for a value that is not `expected`.
    fn value<T>(
        &self,
        key: &str,
        expected: &str,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Option<T>> {
        if let Some(text) = variable(key) {
            let refuse =
                || Error::invalid(format!("`TEPUI_{}` must be {expected}", key.to_uppercase()));
            return parse(&text).ok_or_else(refuse).map(Some);
        }
        let Some((node, _)) = self.nearest(key) else { return Ok(None) };
        let refuse = || node.span.error(format!("`{key}` must be {expected}"));
        parse(&node.spell()?).ok_or_else(refuse).map(Some)
    }

    fn switch(&self, key: &str) -> Result<bool> {
        let parse = |text: &str| ["false", "true", "0", "1"].iter().position(|&word| word == text);
        Ok(self.value(key, "`true` or `false`", parse)?.is_some_and(|at| at % 2 == 1))
    }

    fn number(&self, given: Option<u16>, key: &str) -> Result<Option<u16>> {
        let parse = |text: &str| text.parse().ok().filter(|&number| number > 0);
        Ok(given.or(self.value(key, "a number from 1 to 65535", parse)?))
    }

    fn file(&self, given: &Option<String>, key: &str) -> Result<Option<String>> {
        match given.clone().or_else(|| variable(key)) {
            Some(file) => Ok(Some(path::join(self.here, &file))),
            None => self.nearest(key).map(|(node, layer)| locate(node, &layer.folder)).transpose(),
        }
    }

    /// Also says whether the user has named it.
    fn address(&self, given: &Option<String>) -> Result<Option<(Address, bool)>> {
        let parse = |url: &str| (!url.is_empty()).then(|| Address::parse(url)).transpose();
        if let Some(url) = given.clone().or_else(|| variable("remote")) {
            return Ok(parse(&url)?.map(|address| (address, true)));
        }
        let Some((node, layer)) = self.nearest("remote") else { return Ok(None) };
        let url = node.text()?;
        // No span, since the line that it shows may hold a password.
        let within = |error: Error| error.within(&format!("this is in {:?}", node.span));
        let own = self.layers.iter().filter(|layer| layer.is_users);
        let mut own = own.filter_map(|layer| layer.document.get("remote")?.text().ok());
        let is_named = layer.is_users || own.any(|own| own == url);
        Ok(parse(url).map_err(within)?.map(|address| (address, is_named)))
    }
}

fn headers() -> Result<Vec<(String, String)>> {
    let token =
        variable("remote_token").map(|token| format!("authorization: Bearer {}", token.trim()));
    let lines = variable("remote_headers").unwrap_or_default();
    let header = |line: &str| {
        let refuse = || Error::invalid("each line of `TEPUI_REMOTE_HEADERS` must be `name: value`");
        let (name, value) = line.split_once(':').ok_or_else(refuse)?;
        Ok((name.trim().to_ascii_lowercase(), value.trim().to_owned()))
    };
    token.as_deref().into_iter().chain(lines.lines()).map(header).collect()
}

/// Reads no file and calls no server.
pub(super) fn access(
    request: &RemoteRequest,
    layers: &[Layer],
    here: &str,
) -> Result<Option<Access>> {
    let project = layers.iter().filter(|layer| !layer.is_users);
    let mut entries = project.flat_map(|layer| layer.document.entries());
    if let Some(entry) = entries.find(|entry| PERSONAL.contains(&entry.key.as_str())) {
        let error = entry.span.error(format!("a project's settings cannot set `{}`", entry.key));
        return Err(error.hint("use a flag, a variable, or `~/.config/tepui/config.toml`"));
    }
    let sources = Sources { layers, here };
    let Some((address, is_named)) = sources.address(&request.url)? else {
        let error = Error::invalid("`--remote-write` and `--remote-exec` need a server");
        let error = error.hint("name one with `--remote`");
        return if request.write || request.exec { Err(error) } else { Ok(None) };
    };
    let (mut headers, authority) = (headers()?, sources.file(&request.ca, "remote_ca")?);
    let certificate = sources.file(&request.cert, "remote_cert")?;
    let mut identity = match (certificate, sources.file(&request.key, "remote_key")?) {
        (Some(certificate), Some(key)) => Some((certificate, key)),
        (None, None) => None,
        _ => return Err(Error::invalid("`--remote-cert` and `--remote-key` go together")),
    };
    let withheld = !is_named && (!headers.is_empty() || identity.is_some());
    if withheld {
        (headers, identity) = Default::default();
    }
    if !headers.is_empty() && !address.is_private() || identity.is_some() && !address.secure {
        let error = format!("credentials for `{}` need TLS", address.host);
        return Err(Error::invalid(error).hint("use a `grpcs://` URL"));
    }
    let mut platform = request.platform.clone();
    if let Some((table, _)) = sources.nearest("remote_platform").filter(|_| platform.is_empty()) {
        for entry in table.entries() {
            platform.push((entry.key.clone(), entry.value.spell()?));
        }
    }
    // What the user's variables and settings allow, they allow for the user's server.
    let allows = |given, key| Ok::<_, Error>(given || sources.switch(key)? && is_named);
    let jobs = sources.number(request.jobs, "remote_jobs")?.unwrap_or(DEFAULT_JOBS);
    let timeout = sources.number(request.timeout, "remote_timeout")?.unwrap_or(DEFAULT_TIMEOUT);
    Ok(Some(Access {
        write: allows(request.write, "remote_write")?,
        slots: if allows(request.exec, "remote_exec")? { jobs.into() } else { 0 },
        timeout: Duration::from_secs(timeout.into()),
        address,
        platform,
        headers,
        authority,
        identity,
        withheld,
    }))
}

impl Session<'_> {
    fn remote_access(&self) -> Option<&Access> {
        // `verify` compares what this machine makes.
        self.settings.remote.as_ref().filter(|_| !self.settings.offline && self.trial.is_none())
    }

    /// A build with nothing to do may still have results that the server lacks.
    pub(super) fn writes_remote(&self) -> bool {
        self.remote_access().is_some_and(|access| access.write)
    }

    pub(super) fn link(&self) -> Result<Option<Link>> {
        let Some(access) = self.remote_access() else { return Ok(None) };
        let access = Access { write: access.write && !self.request.dry_run, ..access.clone() };
        Ok(Some(Link::new(
            Remote::new(&access, self.settings.store.clone())?,
            !self.request.no_cache,
            self.request.remote.program.clone(),
            self.environment.for_scripts(&[]),
        )))
    }
}
