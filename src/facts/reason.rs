//! Why an action has to run.

use super::{Answer, Ask, Disk, Query, Record, Signature};
use crate::base::{Roots, Set, text};
use crate::graph::Words;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Reason {
    NeverRan,
    Arguments(Difference),
    Variables(Difference),
    Settings(Difference),
    Fact {
        query: Query,
        before: Answer,
        now: Answer,
    },
    Output {
        path: String,
        missing: bool,
    },
    /// The last run cannot be relied on, for this reason.
    Doubt(String),
    /// It read this output of an action that it no longer uses.
    Unused(String),
    /// This action, which it waits for, would run first.
    Waits(String),
    /// Nothing differs from the last build that used this cache.
    NotCached,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Difference {
    removed: Vec<String>,
    added: Vec<String>,
}

impl Difference {
    fn between(before: &[Words], now: &[Words]) -> Option<Self> {
        if before.iter().map(Words::digest).eq(now.iter().map(Words::digest)) {
            return None;
        }
        let only_in = |these: &[Words], those: &[Words]| {
            let those: Set<&String> = those.iter().flat_map(|words| words.iter()).collect();
            these
                .iter()
                .flat_map(|words| words.iter())
                .filter(|word| !those.contains(word))
                .take(8)
                .cloned()
                .collect()
        };
        Some(Self { removed: only_in(before, now), added: only_in(now, before) })
    }

    fn describe(&self, what: &str) -> String {
        match (&self.removed[..], &self.added[..]) {
            ([], []) => format!("the order of its {what} changed"),
            (removed, []) => format!("its {what} lost {}", text::list(removed)),
            ([], added) => format!("its {what} gained {}", text::list(added)),
            (removed, added) => {
                format!("its {what} changed from {} to {}", text::list(removed), text::list(added))
            }
        }
    }
}

impl Reason {
    /// Why `record` is not that of an action with `signature`, whatever is on disk.
    pub fn in_signature(record: &Record, signature: &Signature) -> Option<Self> {
        let part = |range: std::ops::Range<usize>| {
            Difference::between(&record.signature.0[range.clone()], &signature.0[range])
        };
        (part(0..2).map(Self::Arguments))
            .or_else(|| part(2..3).map(Self::Variables))
            .or_else(|| part(3..4).map(Self::Settings))
            .or_else(|| record.doubt.clone().map(Self::Doubt))
    }

    pub fn in_group(group: &super::Group, disk: &Disk) -> Option<Self> {
        let (id, before) = disk.first_change(group)?;
        Some(Self::Fact { query: disk.query(id), before, now: disk.answer(id) })
    }

    pub fn describe(&self, roots: &Roots) -> String {
        roots.real_text(&match self {
            Self::NeverRan => "it had not run before".into(),
            Self::Arguments(difference) => difference.describe("arguments"),
            Self::Settings(difference) => difference.describe("settings"),
            Self::Variables(Difference { removed, added }) => {
                let names: std::collections::BTreeSet<_> =
                    removed.iter().chain(added).filter_map(|word| word.split('=').next()).collect();
                format!("the variable {} changed", text::list(&Vec::from_iter(names)))
            }
            Self::Fact { query, before, now } => describe_fact(query, *before, *now),
            Self::Output { path, missing: true } => format!("its output `{path}` was missing"),
            Self::Output { path, missing: false } => format!("its output `{path}` was altered"),
            Self::Doubt(why) => format!("its last result could not be kept: {why}"),
            Self::Unused(path) => format!("it no longer uses the target that makes `{path}`"),
            Self::Waits(action) => format!("`{action}` comes first, and may change what it reads"),
            Self::NotCached => "the cache did not keep its result".into(),
        })
    }
}

fn describe_fact(Query { subject, ask }: &Query, before: Answer, now: Answer) -> String {
    match (ask, before, now) {
        (Ask::Location, ..) => {
            "its output holds the path of the checkout, which is now elsewhere".into()
        }
        (Ask::Program, ..) => format!("`PATH` leads to another `{subject}`"),
        (Ask::Library, ..) => format!("the loader finds another `{subject}`"),
        (_, Answer::Missing, _) => format!("`{subject}` appeared"),
        (_, _, Answer::Missing) => format!("`{subject}` is gone"),
        (Ask::Modified, ..) => format!("the time of `{subject}` changed, which its reader goes by"),
        (Ask::Entries, ..) => format!("the names in `{subject}` changed"),
        (Ask::Link | Ask::Target, ..) => format!("`{subject}` leads elsewhere"),
        _ => format!("`{subject}` changed"),
    }
}
