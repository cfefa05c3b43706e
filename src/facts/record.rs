//! One run of an action: what it depended on, and what it left.

use super::{Answer, Group, Reason, Signature};
use crate::base::Digest;
use serde::{Deserialize, Serialize};
use std::sync::Arc;

pub struct Record {
    pub signature: Signature,
    /// Set if the result holds elsewhere too, and so belongs in a cache.
    pub key: Option<Digest>,
    pub groups: Vec<Arc<Group>>,
    /// If set, the record only tells what happened and cannot stand in for a run.
    pub doubt: Option<String>,
    pub outcome: Outcome,
    pub reason: Reason,
    pub from_cache: bool,
    /// Records of one build share a number, and a later build has a greater one.
    pub build: u64,
}

impl Record {
    /// The file that its doubt is about, if it is about one.
    pub fn doubted_file(&self) -> Option<&str> {
        Some(self.doubt.as_ref()?.split_once('`')?.1.rsplit_once('`')?.0)
    }
}

/// What a run left behind.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub outputs: Vec<Output>,
    /// Only a probe's failure is a result worth keeping.
    pub success: bool,
    /// With portable paths.
    pub log: String,
    pub stdout: String,
    pub millis: u64,
    pub peak_memory: u64,
}

impl Outcome {
    /// Ends the log of a probe's program that failed, before the status.
    pub const STATUS: &str = "\0exit status ";

    /// The log as the program wrote it, and its exit status.
    pub fn log_and_status(&self) -> (&str, i32) {
        let noted = self.log.rsplit_once(Self::STATUS);
        let noted = noted.and_then(|(log, status)| Some((log, status.parse().ok()?)));
        noted.filter(|_| !self.success).unwrap_or((&self.log, i32::from(!self.success)))
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Output {
    pub path: String,
    pub digest: Digest,
    pub executable: bool,
}

impl Output {
    /// A folder that a step made, or a link to no file. No cache keeps such a result.
    pub fn other(path: &str) -> Self {
        Self { path: format!("{path}/"), digest: Digest::of(b""), executable: false }
    }

    pub fn is_file(&self) -> bool {
        !self.path.ends_with('/')
    }

    pub fn answer(&self) -> Answer {
        Answer::File { digest: self.digest, executable: self.executable }
    }
}
