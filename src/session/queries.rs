//! Questions about a recipe that build nothing.

use super::goals::is_buildable;
use super::{Goal, Session, TestChoice};
use crate::base::{Map, Result, Set};
use crate::events::{Event, Status};
use crate::exec::{self, Part};
use crate::facts::Reason;
use crate::graph::Verb;
use crate::lower::Manner;
use crate::model::{Body, Target, TargetId};
use crate::resolve::OptionValue;
use parking_lot::Mutex;
use serde::Serialize;

#[derive(Debug, Serialize)]
pub struct Listing {
    pub targets: Vec<TargetInfo>,
    pub options: Vec<OptionValue>,
}

#[derive(Debug, Serialize)]
pub struct TargetInfo {
    pub name: String,
    pub kind: &'static str,
    pub default: bool,
    /// Relative to the build folder.
    pub outputs: Vec<String>,
    pub suites: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Explanation {
    /// The action's name in events.
    pub id: String,
    /// Whether it is out of date now. Otherwise `reason` is about the last time that it was.
    pub outdated: bool,
    /// Whether its present outputs came from the cache.
    pub cached: bool,
    pub reason: String,
    /// Whether its only reason is that an action before it is out of date.
    pub waits: bool,
}

impl Session<'_> {
    /// Every target, or only the chosen tests.
    pub fn list(&self, tests: Option<&TestChoice>) -> Result<Listing> {
        self.load_one(Manner::default(), true, |loaded| {
            let (project, lowered) = (&loaded.project, &loaded.lowered);
            let ids: Vec<TargetId> = match tests {
                Some(choice) => loaded.selector().tests(choice)?,
                None => project
                    .named()
                    .filter(|(_, target)| is_buildable(target) || target.kind() == "test")
                    .map(|(id, _)| id)
                    .collect(),
            };
            let default: Set<_> = project.default.iter().collect();
            let describe = |id: TargetId| {
                let target: &Target = &project[id];
                let outputs = lowered.goals[id.0]
                    .iter()
                    .flat_map(|&goal| &lowered.graph[goal].outputs)
                    .map(|output| output.to_string());
                let suites = if let Body::Test(test) = &target.body {
                    test.suites.clone()
                } else {
                    Vec::new()
                };
                TargetInfo {
                    name: target.name.clone(),
                    kind: target.kind(),
                    default: default.contains(&id),
                    outputs: outputs.collect(),
                    suites,
                }
            };
            Ok(Listing {
                targets: ids.into_iter().map(describe).collect(),
                options: loaded.options.clone(),
            })
        })
    }

    /// For the actions of a target or file: why each would run now or, if none would, why those
    /// of the latest build that did anything ran then.
    pub fn why(&self, name: &str) -> Result<Vec<Explanation>> {
        let outdated = Mutex::new(Map::default());
        let listen = |event: &Event| match event {
            Event::Finished { action, status: Status::WouldRun, reason, .. } => {
                outdated.lock().insert(action.id.to_owned(), reason.unwrap_or_default().to_owned());
            }
            _ => (self.listener)(event),
        };
        Session::new(self.request.clone(), &listen)?.load_one(Manner::default(), true, |loaded| {
            let graph = &loaded.lowered.graph;
            let wanted =
                graph.closure(&loaded.selector().select(&Goal::Build(vec![name.to_owned()]))?);
            exec::execute(&[Part { executor: loaded.executor, graph, actions: &wanted }])?;
            let actions =
                wanted.iter().map(|&id| &graph[id]).filter(|action| action.verb != Verb::Gather);
            let mut outdated = outdated.lock();
            if !outdated.is_empty() {
                // Events have reasons only as text. This one starts with a name in quotes.
                let waiting = Reason::Waits(String::new()).describe(&loaded.site.disk.roots);
                let explain = |id: String| {
                    let reason = outdated.remove(&id)?;
                    let waits = reason.ends_with(waiting.trim_start_matches('`'));
                    Some(Explanation { id, outdated: true, cached: false, reason, waits })
                };
                return Ok(actions
                    .map(|action| action.name.to_string())
                    .filter_map(explain)
                    .collect());
            }
            let records: Vec<_> = actions
                .filter_map(|action| Some((action, loaded.site.state.get(&action.name)?)))
                .collect();
            let latest = records.iter().map(|(_, record)| record.build).max();
            let explain = records.iter().filter(|(_, record)| Some(record.build) == latest).map(
                |(action, record)| Explanation {
                    id: action.name.to_string(),
                    outdated: false,
                    cached: record.from_cache,
                    waits: false,
                    reason: record.reason.describe(&loaded.site.disk.roots),
                },
            );
            Ok(explain.collect())
        })
    }
}
