//! A build as an in-toto statement (version 1) with a SLSA provenance predicate (version 1).
//!
//! It holds no time and no path of a checkout, so equal builds on like machines have equal ones.

use crate::base::Map;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use std::collections::BTreeMap;

/// A resource descriptor.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Artifact {
    pub name: String,
    pub digest: BTreeMap<String, String>,
    /// `kind` for an input, and `action` and `mode` for an output.
    #[serde(default)]
    pub annotations: BTreeMap<String, String>,
}

pub struct Statement {
    /// In the order of the actions that made them.
    pub outputs: Vec<Artifact>,
    pub inputs: Vec<Artifact>,
    /// What the user asked for.
    pub parameters: Value,
}

const PREDICATE: &str = "https://slsa.dev/provenance/v1";

impl Artifact {
    pub fn new(name: &str, algorithm: &str, digest: &str, (key, note): (&str, &str)) -> Self {
        Self {
            name: name.into(),
            digest: [(algorithm.into(), digest.into())].into(),
            annotations: [(key.into(), note.into())].into(),
        }
    }

    pub fn with_mode(mut self, executable: bool) -> Self {
        self.annotations.extend(executable.then(|| ("mode".into(), "executable".into())));
        self
    }

    fn content(&self) -> (&BTreeMap<String, String>, Option<&String>) {
        (&self.digest, self.annotations.get("mode"))
    }

    /// The items of `ours` and then of `theirs` that the other side lacks, or has with another digest.
    pub fn differing<'a>(ours: &'a [Self], theirs: &'a [Self]) -> Vec<&'a Self> {
        let by_name = |all: &'a [Self]| {
            Map::from_iter(all.iter().map(|item| (item.name.as_str(), item.content())))
        };
        let (our_digests, their_digests) = (by_name(ours), by_name(theirs));
        let changed = ours
            .iter()
            .filter(|item| their_digests.get(item.name.as_str()) != Some(&item.content()));
        changed
            .chain(theirs.iter().filter(|item| !our_digests.contains_key(item.name.as_str())))
            .collect()
    }
}

impl Statement {
    /// One line, so that several make an in-toto bundle.
    pub fn to_line(&self) -> String {
        let statement = json!({
            "_type": "https://in-toto.io/Statement/v1",
            "subject": self.outputs,
            "predicateType": PREDICATE,
            "predicate": {
                "buildDefinition": {
                    "buildType": "urn:tepui:build:v1",
                    "externalParameters": self.parameters,
                    "resolvedDependencies": self.inputs,
                },
                "runDetails": { "builder": { "id": "urn:tepui:local", "version": { "tepui": env!("CARGO_PKG_VERSION") } } },
            },
        });
        format!("{statement}\n")
    }

    /// Every statement in `text`, or what is wrong with it.
    pub fn read_all(text: &str) -> Result<Vec<Self>, String> {
        let read = |value: serde_json::Result<Value>| {
            let mut value = value.map_err(|error| error.to_string())?;
            if value.get("predicateType").is_none_or(|kind| kind != PREDICATE) {
                return Err(format!("its `predicateType` is not {PREDICATE}"));
            }
            let mut take = |place: &str| {
                value.pointer_mut(place).map(Value::take).ok_or(format!("it has no `{place}`"))
            };
            let list = |value| serde_json::from_value(value).map_err(|error| error.to_string());
            Ok(Self {
                outputs: list(take("/subject")?)?,
                inputs: list(take("/predicate/buildDefinition/resolvedDependencies")?)?,
                parameters: take("/predicate/buildDefinition/externalParameters")?,
            })
        };
        serde_json::Deserializer::from_str(text.trim_start_matches('\u{feff}'))
            .into_iter()
            .map(read)
            .collect()
    }
}
