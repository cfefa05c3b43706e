//! From the names that a user gives to the actions that are wanted.

use crate::base::{Digest, Error, Result, Roots, path, text};
use crate::graph::{ActionId, Verb};
use crate::lower::{Installing, Lowered, Testing};
use crate::model::{Body, Machine, Project, Target, TargetId, Test};
use crate::sys::fs;
use serde::Serialize;

#[derive(Clone, Debug, Serialize)]
pub enum Goal {
    /// Targets, or paths of sources or outputs. None means the recipe's default.
    Build(Vec<String>),
    /// The executable of this name.
    Program(String),
    Test(TestChoice, Testing),
    /// All that an installation needs. [`Session::install`](super::Session::install) also copies it.
    Install(Installing),
}

/// The tests that match one of `names` and are in one of `suites`. Empty means any.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TestChoice {
    pub names: Vec<String>,
    pub suites: Vec<String>,
    /// Of those, part I of N, counted from 1. A test's part depends on its name alone.
    pub shard: Option<(u64, u64)>,
}

pub struct Selector<'a> {
    pub project: &'a Project,
    pub lowered: &'a Lowered,
    pub roots: &'a Roots,
    pub runner: &'a Result<Vec<String>>,
    /// Where relative paths may start.
    pub folders: [&'a str; 2],
}

fn as_test(target: &Target) -> Option<&Test> {
    if let Body::Test(test) = &target.body { Some(test) } else { None }
}

pub fn is_buildable(target: &Target) -> bool {
    !matches!(target.kind(), "test" | "install" | "probe" | "package")
}

impl Selector<'_> {
    pub fn select(&self, goal: &Goal) -> Result<Vec<ActionId>> {
        match goal {
            Goal::Build(names) if names.is_empty() => {
                Ok(self.goals(self.project.default.iter().copied()))
            }
            Goal::Build(names) => {
                Ok(names.iter().map(|name| self.named(name)).collect::<Result<Vec<_>>>()?.concat())
            }
            Goal::Program(name) => self.command_of(name).and(Ok(self.goals([self.program(name)?]))),
            Goal::Test(choice, _) => {
                let tests = self.tests(choice)?;
                if tests
                    .iter()
                    .filter_map(|&id| as_test(&self.project[id]))
                    .any(|test| test.on_target)
                {
                    self.runner.clone()?;
                }
                Ok(self.goals(tests))
            }
            // Meson builds everything first, and its install scripts count on that.
            Goal::Install(_) if self.project.delivery.is_some() => {
                Ok([self.goals(self.project.default.iter().copied()), self.placed()].concat())
            }
            Goal::Install(_) if self.lowered.placements.is_empty() => {
                Err(Error::invalid("this recipe installs nothing")
                    .hint("add an `[install.NAME]` table with `targets` or `files`"))
            }
            Goal::Install(_) => Ok(self.placed()),
        }
    }

    /// Hints at the modules that would bring `name`, or else at what was probably meant.
    fn suggest<'n>(&self, error: Error, name: &str, known: impl Iterator<Item = &'n str>) -> Error {
        let modules = self.project.behind_modules.iter().filter(|(target, _)| target == name);
        let flags = modules.map(|(_, module)| format!("-D {module}=enabled"));
        match Vec::from_iter(indexmap::IndexSet::<_>::from_iter(flags)).join(" ") {
            flags if flags.is_empty() => error.suggest(name, known),
            flags => error.hint(format!("it belongs to a module that is off; add `{flags}`")),
        }
    }

    fn placed(&self) -> Vec<ActionId> {
        self.lowered.placements.iter().filter_map(|placement| placement.after).collect()
    }

    fn program(&self, name: &str) -> Result<TargetId> {
        let programs = self.project.named().filter(|(_, target)| target.kind() == "executable");
        let found = programs.clone().find(|(_, target)| target.name == name).ok_or_else(|| {
            let error =
                Error::invalid(format!("unknown executable `{name}`")).hint("this recipe has none");
            self.suggest(error, name, programs.map(|(_, target)| target.name.as_str()))
        })?;
        Ok(found.0)
    }

    /// The words that run an executable.
    pub fn command_of(&self, name: &str) -> Result<Vec<String>> {
        let program = &self.project[self.program(name)?];
        let runner = if program.layout.machine == Machine::Target {
            self.runner.clone()?
        } else {
            Vec::new()
        };
        Ok([runner, Vec::from_iter(program.binary_file().map(|file| self.roots.real(&file)))]
            .concat())
    }

    fn goals(&self, targets: impl IntoIterator<Item = TargetId>) -> Vec<ActionId> {
        targets.into_iter().flat_map(|id| self.lowered.goals[id.0].iter().copied()).collect()
    }

    fn named(&self, name: &str) -> Result<Vec<ActionId>> {
        let matching = self.project.named().filter(|(_, target)| target.is_called(name));
        let mut goals = self
            .goals(matching.clone().filter(|(_, target)| is_buildable(target)).map(|(id, _)| id));
        // Building a test means building what it runs.
        if let (true, Some((_, test))) =
            (goals.is_empty(), matching.clone().find(|(_, target)| as_test(target).is_some()))
        {
            return Ok(self.goals(test.uses.iter().map(|used| used.target)));
        }
        if goals.is_empty() {
            goals = self.of_file(name);
        }
        if goals.is_empty() {
            let known = self
                .project
                .targets
                .iter()
                .filter(|target| is_buildable(target))
                .map(|target| target.name.as_str());
            let error = Error::invalid(format!(
                "`{name}` is no target, source or output of this recipe with these options"
            ));
            return Err(self.suggest(error.hint("`tepui list` shows the targets"), name, known));
        }
        Ok(goals)
    }

    /// The compiles of a source, or the action that makes an output.
    fn of_file(&self, name: &str) -> Vec<ActionId> {
        let graph = &self.lowered.graph;
        let sources = self.roots.links().map(|(_, folder)| folder.as_str());
        let places = self
            .folders
            .into_iter()
            .chain(sources)
            .chain([self.roots.build()])
            .map(|folder| path::resolve(folder, name));
        // As progress lines name a file: after its source.
        let places = places.chain([self.roots.real(&path::join(Roots::SOURCES, name))]);
        let actions_for = |real: String| {
            let spellings = [fs::canonical(&real).ok(), Some(real)].into_iter().flatten();
            let spellings: Vec<_> = spellings
                .flat_map(|real| [self.roots.portable(&real), self.roots.beside_project(&real)])
                .collect();
            let compiles =
                graph.actions.iter().enumerate().filter(|(_, action)| action.verb == Verb::Compile);
            let compiles = compiles.filter(|(_, action)| {
                action.inputs.iter().any(|input| spellings.iter().any(|file| **file == **input))
            });
            let found: Vec<_> = compiles
                .map(|(index, _)| ActionId(index))
                .chain(spellings.iter().find_map(|file| graph.producer(file)))
                .collect();
            (!found.is_empty()).then_some(found)
        };
        places.filter_map(actions_for).next().unwrap_or_default()
    }

    pub fn tests(&self, TestChoice { names, suites, shard }: &TestChoice) -> Result<Vec<TargetId>> {
        let all: Vec<_> = self
            .project
            .named()
            .filter_map(|(id, target)| Some((id, target.name.as_str(), as_test(target)?)))
            .collect();
        if let Some(suite) =
            suites.iter().find(|suite| all.iter().all(|(.., own)| !own.is_in(suite)))
        {
            let error =
                Error::invalid(format!("unknown suite `{suite}`")).hint("no test has `suites`");
            return Err(error.suggest(
                suite,
                all.iter().flat_map(|(.., own)| own.suites.iter().map(String::as_str)),
            ));
        }
        let mut chosen = vec![names.is_empty(); all.len()];
        for name in names {
            let matches = text::matcher(name);
            if !all.iter().any(|(_, test, _)| matches(test)) {
                let error =
                    Error::invalid(format!("unknown test `{name}`")).hint("this recipe has none");
                return Err(self.suggest(error, name, all.iter().map(|(_, test, _)| *test)));
            }
            chosen.iter_mut().zip(&all).for_each(|(chosen, (_, test, _))| *chosen |= matches(test));
        }
        let in_suite =
            |own: &Test| suites.is_empty() || suites.iter().any(|suite| own.is_in(suite));
        let in_shard = |name: &str| {
            let number =
                Digest::of(name.as_bytes()).0.first_chunk().copied().map_or(0, u64::from_le_bytes);
            shard.is_none_or(|(index, count)| number.checked_rem(count) == index.checked_sub(1))
        };
        Ok(all
            .iter()
            .zip(chosen)
            .filter(|((_, name, own), chosen)| *chosen && in_suite(own) && in_shard(name))
            .map(|((id, ..), _)| *id)
            .collect())
    }
}
