//! Turns targets into actions.

mod binary;
mod database;
mod generated;
mod link;
mod usage;

pub use database::write_compile_commands;

use crate::base::Result;
use crate::graph::{Action, ActionId, Command, Graph, Style, Verb, Work};
use crate::model::{Body, Language, Project, Target, TargetId, Test};
use crate::toolchain::{Compiler, Environment, Tools};

pub struct Lowered {
    pub graph: Graph,
    /// For each target, the actions that finish it.
    pub goals: Vec<Vec<ActionId>>,
}

#[derive(Clone, Copy)]
pub struct Manner {
    /// No precompiled headers, and no batches.
    pub plain: bool,
    /// Whether each job has memory to spare. It changes no output.
    pub roomy: bool,
}

struct Lowering<'a> {
    project: &'a Project,
    tools: &'a Tools,
    environment: &'a Environment,
    manner: Manner,
    graph: Graph,
    goals: Vec<Vec<ActionId>>,
    /// For each target, whether its own objects include C++.
    has_cpp: Vec<bool>,
    model_object: Option<ActionId>,
}

pub fn lower(
    project: &Project,
    tools: &Tools,
    environment: &Environment,
    manner: Manner,
) -> Result<Lowered> {
    let count = project.targets.len();
    let (graph, goals, has_cpp) = (Graph::default(), vec![Vec::new(); count], vec![false; count]);
    let mut lowering =
        Lowering { project, tools, environment, manner, graph, goals, has_cpp, model_object: None };
    for &id in &project.order {
        let target = &project[id];
        lowering.goals[id.0] = match &target.body {
            Body::Interface(_) => {
                vec![lowering.gather(target, "all", lowering.used_goals(target))?]
            }
            Body::Binary(binary) => lowering.binary(id, binary)?,
            Body::Generate(generate) => vec![lowering.generate(target, generate)?],
            Body::Embed(embed) => vec![lowering.embed(target, embed)?],
            Body::Config(config) => vec![lowering.config(target, config)?],
            Body::Test(test) => vec![lowering.test(target, test)?],
        };
    }
    Ok(Lowered { graph: lowering.graph, goals: lowering.goals })
}

impl Lowering<'_> {
    fn compiler(&self, language: Language) -> &Compiler {
        self.tools.compilers[language]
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

    fn gather(&mut self, target: &Target, what: &str, after: Vec<ActionId>) -> Result<ActionId> {
        let name = format!("{what}:{}.{}", target.kind(), target.name);
        self.graph
            .add(Action { after, ..Action::new(Verb::Gather, &name, &target.span, Work::Nothing) })
    }

    fn test(&mut self, target: &Target, test: &Test) -> Result<ActionId> {
        let invocation = &test.invocation;
        let style =
            Style::Test { folder: invocation.folder.clone(), should_fail: test.should_fail };
        let environment = self.environment.for_tests(&invocation.environment);
        let command =
            Command::new(invocation.command.iter().cloned().collect(), environment, style);
        let command = Command { timeout: invocation.timeout, ..command };
        let action =
            Action::new(Verb::Test, &format!("test:{}", target.name), &target.span, command);
        self.graph.add(Action {
            subject: target.name.as_str().into(),
            after: self.used_goals(target),
            ..action
        })
    }
}
