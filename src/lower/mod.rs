//! Turns targets into actions.

mod binary;
mod database;
mod external;
mod generated;
mod handover;
mod install;
mod link;
mod pkg_config;
mod spelled;
mod testing;
mod usage;

pub use database::write_compile_commands;
pub use handover::Handover;
pub use install::{Content, Installing, Placement};
pub use testing::Testing;

use crate::base::{Map, Result};
use crate::graph::{Action, ActionId, Graph, Verb, Work};
use crate::model::{Body, Language, Layout, Project, Target, TargetId};
use crate::toolchain::{Compiler, Environment, Tools};

pub struct Lowered {
    pub graph: Graph,
    /// For each target, the actions that finish it.
    pub goals: Vec<Vec<ActionId>>,
    /// Empty unless the manner asks for an installation.
    pub placements: Vec<Placement>,
    has_cpp: Vec<bool>,
}

#[derive(Clone, Copy, Default)]
pub struct Manner<'a> {
    /// No precompiled headers, and no batches.
    pub plain: bool,
    /// Whether each job has memory to spare. It changes no output.
    pub roomy: bool,
    pub testing: Option<&'a Testing>,
    pub installing: Option<&'a Installing>,
}

struct Lowering<'a> {
    project: &'a Project,
    /// By machine, as is `model_objects`.
    tools: &'a [Tools],
    environment: &'a Environment,
    manner: Manner<'a>,
    /// That of the target at hand.
    layout: Layout,
    graph: Graph,
    goals: Vec<Vec<ActionId>>,
    /// For each target, whether its own objects include C++.
    has_cpp: Vec<bool>,
    /// For each program and shared library, its objects.
    objects: Vec<Vec<binary::Object>>,
    model_objects: [Option<ActionId>; 2],
    /// How often each name of an action without outputs has been given.
    taken: Map<String, usize>,
}

pub fn lower(
    project: &Project,
    tools: &[Tools],
    environment: &Environment,
    manner: Manner,
) -> Result<Lowered> {
    let count = project.targets.len();
    let mut lowering = Lowering {
        project,
        tools,
        environment,
        manner,
        layout: Layout::TOOLS,
        graph: Graph::default(),
        goals: vec![Vec::new(); count],
        has_cpp: vec![false; count],
        objects: vec![Vec::new(); count],
        model_objects: [None; 2],
        taken: Map::default(),
    };
    for &id in &project.order {
        let target = &project[id];
        lowering.layout = target.layout;
        lowering.goals[id.0] = match &target.body {
            Body::Interface(_) | Body::Install(_) => {
                vec![lowering.gather(target, "all", lowering.used_goals(target))?]
            }
            Body::Binary(binary) => lowering.binary(id, binary)?,
            Body::Product(product) => lowering.product(id, product)?,
            Body::Step(step) => vec![lowering.step(target, step)?],
            Body::Generate(generate) => vec![lowering.generate(target, generate)?],
            Body::External(external) => vec![lowering.external(id, external)?],
            Body::Embed(embed) => vec![lowering.embed(target, embed)?],
            Body::Config(config) => vec![lowering.config(target, config)?],
            Body::Test(test) => lowering.test(target, test)?,
        };
    }
    let placements =
        manner.installing.map(|installing| lowering.install(installing)).transpose()?;
    Ok(Lowered {
        graph: lowering.graph,
        goals: lowering.goals,
        has_cpp: lowering.has_cpp,
        placements: placements.unwrap_or_default(),
    })
}

impl<'a> Lowering<'a> {
    fn tools(&self) -> &'a Tools {
        &self.tools[self.layout.machine as usize]
    }

    fn compiler(&self, language: Language) -> &'a Compiler {
        self.tools().compilers[language]
            .as_ref()
            .expect("the resolver finds a compiler for each language in use")
    }

    fn goals_of(&self, targets: impl IntoIterator<Item = TargetId>) -> Vec<ActionId> {
        let mut goals: Vec<_> =
            targets.into_iter().flat_map(|id| self.goals[id.0].iter().copied()).collect();
        goals.sort_unstable();
        goals.dedup();
        goals
    }

    fn used_goals(&self, target: &Target) -> Vec<ActionId> {
        self.goals_of(target.uses.iter().map(|used| used.target))
    }

    /// Meson lets targets share a name.
    fn unique(&mut self, name: String) -> String {
        match *self.taken.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name}~{count}"),
        }
    }

    fn gather(&mut self, target: &Target, what: &str, after: Vec<ActionId>) -> Result<ActionId> {
        let name = self.unique(format!("{what}:{}.{}", target.kind(), target.label()));
        self.graph
            .add(Action { after, ..Action::new(Verb::Gather, &name, &target.span, Work::Nothing) })
    }
}
