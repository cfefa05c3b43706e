//! Targets or actions, and what each of them needs.

use crate::base::{Error, Map, Result, Set};
use crate::lower::Manner;
use crate::model::{Project, Reach, TargetId};
use crate::session::load::Loaded;
use crate::session::{Goal, Session};
use serde::Serialize;

/// A node comes after all that it needs.
#[derive(Default, Serialize)]
pub struct Diagram {
    pub nodes: Vec<Node>,
    pub edges: Vec<Edge>,
}

#[derive(Serialize)]
pub struct Node {
    pub name: String,
    pub kind: String,
    /// Relative to the build folder.
    pub outputs: Vec<String>,
}

/// The node at position `from` needs the one at `to`.
#[derive(Serialize)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    /// `public`, `private` or `order`.
    pub reach: &'static str,
}

impl Session<'_> {
    /// Without `names`, of the default targets.
    pub(crate) fn diagram(&self, names: &[String], of_actions: bool) -> Result<Diagram> {
        self.load_one(Manner::default(), true, |loaded| {
            if of_actions { actions(loaded, names) } else { targets(loaded, names) }
        })
    }
}

fn actions(loaded: &Loaded, names: &[String]) -> Result<Diagram> {
    let graph = &loaded.lowered.graph;
    let wanted = graph.closure(&loaded.selector().select(&Goal::Build(names.to_vec()))?);
    let mut diagram = Diagram::default();
    for (from, &id) in wanted.iter().enumerate() {
        let action = &graph[id];
        let outputs = action.outputs.iter().map(|output| output.to_string()).collect();
        diagram.nodes.push(Node {
            name: action.name.to_string(),
            kind: action.verb.name(),
            outputs,
        });
        let needed = action.after.iter().filter_map(|earlier| wanted.binary_search(earlier).ok());
        diagram.edges.extend(needed.map(|to| Edge { from, to, reach: "order" }));
    }
    Ok(diagram)
}

fn named(project: &Project, name: &str) -> Result<Vec<TargetId>> {
    let found = project.named().filter(|(_, target)| target.is_called(name));
    Some(Vec::from_iter(found.map(|(id, _)| id))).filter(|all| !all.is_empty()).ok_or_else(|| {
        Error::invalid(format!("`{name}` is no target of this recipe with these options"))
            .hint("`tepui list` shows the targets")
            .suggest(name, project.named().map(|(_, target)| target.name.as_str()))
    })
}

fn targets(Loaded { project, lowered, .. }: &Loaded, names: &[String]) -> Result<Diagram> {
    let mut wanted = Set::from_iter(project.default.iter().copied().filter(|_| names.is_empty()));
    for name in names {
        wanted.extend(named(project, name)?);
    }
    for id in project.order.iter().rev() {
        if wanted.contains(id) {
            wanted.extend(project[*id].uses.iter().map(|used| used.target));
        }
    }
    let (mut diagram, mut places) = (Diagram::default(), Map::default());
    // A project may have hundreds of probes, which would drown the rest.
    let is_shown = |id: &&TargetId| wanted.contains(id) && project[**id].kind() != "probe";
    for (from, &id) in project.order.iter().filter(is_shown).enumerate() {
        let (target, mut seen) = (&project[id], Set::default());
        let outputs = lowered.goals[id.0].iter().flat_map(|&goal| &lowered.graph[goal].outputs);
        let outputs = outputs.map(|output| output.to_string()).collect();
        diagram.nodes.push(Node { name: target.label(), kind: target.kind().into(), outputs });
        for used in target.uses.iter().filter(|used| seen.insert(used.target)) {
            let reach = match used.reach {
                Reach::Public => "public",
                Reach::Private => "private",
                Reach::Order => "order",
            };
            diagram.edges.extend(places.get(&used.target).map(|&to| Edge { from, to, reach }));
        }
        places.insert(id, from);
    }
    Ok(diagram)
}
