//! What goes to a worker beside the input files, and what comes back.
//!
//! ```text
//! tepui      this program, which runs the command under observation
//! job        a `Job`
//! root/...   the build folder, the project and its sources, each at its path on the client
//! report     a `Report`, compressed with zstd: the only output
//! ```
//!
//! Both ends are the same program, so the formats need no version.

use crate::base::Digest;
use crate::facts::Outcome;
use crate::graph::{Command, Verb};
use crate::remote::Bytes;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub const PROGRAM: &str = "tepui";
pub const JOB: &str = "job";
pub const ROOT: &str = "root";
pub const REPORT: &str = "report";
pub const FORMAT: &str = "tepui job\n";

/// A compile or a generator, with the client's paths.
#[derive(Serialize, Deserialize)]
pub struct Job {
    pub build: String,
    pub links: Vec<(String, String)>,
    pub search_path: Vec<String>,
    pub name: Arc<str>,
    pub verb: Verb,
    pub inputs: Vec<Arc<str>>,
    pub outputs: Vec<Arc<str>>,
    pub folder: Option<String>,
    pub command: Command,
}

#[derive(Serialize, Deserialize)]
pub struct Report<'a> {
    /// So that no server can pass it off as the report of another.
    pub job: Digest,
    /// Even of a failure, since they show which inputs were lacking.
    #[serde(borrow)]
    pub groups: Vec<Bytes<'a>>,
    /// `None` if the command failed, or its result holds on the worker only.
    pub outcome: Option<Outcome>,
    /// The bytes of each output.
    #[serde(borrow)]
    pub files: Vec<Bytes<'a>>,
}
