//! One compile with a precompiled header. Whenever anything about it is in doubt, it is done
//! again plainly.

use super::Executor;
use super::run::{Attempt, Failure};
use crate::base::{ErrorKind, Set, path};
use crate::facts::{Answer, Disk, Record};
use crate::graph::Action;
use crate::precompile::Approval;

/// A header that one compile may use.
pub struct Boost<'a> {
    pub flags: Vec<String>,
    pub record: Option<&'a Record>,
    /// Set if the header was built, and is exact for this source.
    pub approval: Option<&'a Approval>,
    pub inexact: bool,
}

impl Boost<'_> {
    /// Compiles with the header if that is sure to give the plain result, and otherwise without.
    pub(super) fn compile(&self, executor: &Executor, action: &Action) -> Result<Attempt, Failure> {
        let disk = executor.disk;
        let mut boosted = None;
        // A source that warned in the header last time will again, and would compile twice.
        let warned = |approval: &&Approval| {
            let record = executor.state.get(&action.name).filter(|_| !self.inexact);
            record.is_some_and(|record| approval.shows_in(&record.outcome.log))
        };
        if let Some(approval) = self.approval.filter(|approval| !warned(approval)) {
            match executor.attempt(action, &self.flags) {
                Ok(attempt)
                    if !approval.shows_in(&attempt.outcome.log)
                        && !disk.is_disturbed()
                        && !has_twin(approval, &attempt, disk) =>
                {
                    executor.summary.lock().accelerated += 1;
                    boosted = Some(attempt);
                }
                Err(failure)
                    if failure.out_of_memory || failure.error.kind() == ErrorKind::Interrupted =>
                {
                    return Err(failure);
                }
                _ => {}
            }
        }
        let counts = boosted.is_some() || self.inexact;
        let mut attempt = boosted.map_or_else(|| executor.attempt(action, &[]), Ok)?;
        // The compiler did not open what the header holds. And where a header shows in the
        // object, the reasons for going without one are part of the result.
        let evidence = &mut attempt.evidence;
        match self.record.filter(|_| counts) {
            Some(record) => {
                evidence.groups.extend(record.groups.iter().cloned());
                evidence.doubt = evidence.doubt.take().or(record.doubt.clone());
            }
            None if counts => {
                evidence.doubt = Some("its precompiled header could not be built".into())
            }
            None => {}
        }
        if self.inexact && disk.is_disturbed() {
            evidence.doubt = Some("files changed during the build".into());
        }
        Ok(attempt)
    }
}

/// Whether the compile opened a copy of a `#pragma once` file in the header. GCC skips the copy.
fn has_twin(approval: &Approval, attempt: &Attempt, disk: &Disk) -> bool {
    let facts = attempt.evidence.groups.iter().flat_map(|group| group.facts());
    let mut alike = facts.filter(|(_, answer)| matches!(answer, Answer::File { digest, .. } if approval.once.contains(digest))).peekable();
    let known: Set<String> = alike
        .peek()
        .into_iter()
        .flat_map(|_| &approval.files)
        .map(|file| path::normalize(file))
        .collect();
    alike.any(|(id, _)| !known.contains(&path::normalize(&disk.query(id).subject)))
}
