//! The actions of a build, and the order between them. Plain data.
//!
//! Paths are portable (see [`Roots`](crate::base::Roots)).

use crate::base::{Digest, Map, Result, Roots, Span, path};
use crate::model::{Config, Embed, Language, Layout, Packing, Protocol};
use serde::{Deserialize, Serialize};
use std::ops::Index;
use std::sync::Arc;
use std::time::Duration;

#[derive(Default)]
pub struct Graph {
    pub actions: Vec<Action>,
    pub families: Vec<Family>,
    producers: Map<Arc<str>, ActionId>,
}

/// An action's id is greater than the ids of all that it waits for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ActionId(pub usize);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FamilyId(pub usize);

pub struct Action {
    /// Unique, and the same from build to build.
    pub name: Arc<str>,
    pub verb: Verb,
    /// What users know it by: a source, an output or a target.
    pub subject: Arc<str>,
    /// The part of the recipe that asked for it.
    pub origin: Span,
    pub work: Work,
    /// What is known beforehand. Whatever else it reads is observed.
    pub inputs: Vec<Arc<str>>,
    pub outputs: Vec<Arc<str>>,
    /// A folder that belongs to this action alone. All that it leaves there is an output.
    pub folder: Option<String>,
    pub after: Vec<ActionId>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verb {
    Probe,
    Generate,
    Configure,
    Compress,
    Embed,
    Precompile,
    Compile,
    Archive,
    Link,
    Copy,
    Alias,
    Strip,
    Test,
    /// Stands for all that it waits for, so that many can wait for many with few edges.
    Gather,
}

impl Verb {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

pub enum Work {
    Nothing,
    Command(Box<Command>),
    Archive,
    Copy,
    /// A link to a file in the same folder.
    Alias,
    /// Checks and compresses a file to embed.
    Pack(Box<Packing>),
    /// The second input is an object whose machine the new one copies.
    Embed(Box<Embed>),
    Config(Box<Config>),
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Command {
    /// The program and the flags that many actions have in common.
    pub shared: Words,
    pub own: Vec<String>,
    /// `NAME=value`.
    pub environment: Words,
    pub style: Style,
    pub stdin: String,
    pub stdout: Option<String>,
    pub timeout: Option<Duration>,
    /// Set if a precompiled header may speed it up.
    #[serde(skip)]
    pub family: Option<FamilyId>,
}

#[derive(Clone, Serialize, Deserialize)]
pub enum Style {
    /// A compiler, linker or archiver. It runs in the build folder on portable paths.
    Tool {
        /// How many of the first words name the program.
        program_words: usize,
        /// Flags that change speed or looks, or hide the build folder. They are in no key.
        unkeyed: Words,
    },
    /// The user's program. It runs in `folder` on real paths, which its key makes portable.
    Script { folder: String, network: bool },
    /// Runs every time, unobserved, and never on a worker.
    #[serde(skip)]
    Test { folder: String, expected: Expectation },
}

/// What a test has to do to pass.
#[derive(Clone)]
pub struct Expectation {
    pub protocol: Protocol,
    pub should_fail: bool,
    /// Whether the toolchain expects the whole test to fail.
    pub xfail: bool,
    /// Patterns of the cases that it expects to fail.
    pub xfail_cases: Vec<String>,
    /// Whether no other test may run beside it.
    pub alone: bool,
}

impl Expectation {
    pub fn passing(protocol: Protocol) -> Self {
        Self { protocol, should_fail: false, xfail: false, xfail_cases: Vec::new(), alone: false }
    }
}

/// Compiles that differ only in their source, and so can share precompiled headers.
pub struct Family {
    pub target: String,
    pub language: Language,
    pub clang: bool,
    /// Whether the header may change the object. The plan is then part of each member's key.
    pub inexact: bool,
    /// Without any source or output.
    pub command: Command,
    pub members: Vec<ActionId>,
    /// What every member waits for.
    pub after: Vec<ActionId>,
}

/// A list of words that is hashed once and shared.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Words {
    digest: Digest,
    words: Arc<[String]>,
}

impl Words {
    pub fn digest(&self) -> Digest {
        self.digest
    }
}

impl FromIterator<String> for Words {
    fn from_iter<I: IntoIterator<Item = String>>(words: I) -> Self {
        let words: Arc<[String]> = words.into_iter().collect();
        Self { digest: Digest::of_value(&words), words }
    }
}

impl std::ops::Deref for Words {
    type Target = [String];
    fn deref(&self) -> &[String] {
        &self.words
    }
}

impl Command {
    pub fn new(shared: Words, environment: Words, style: Style) -> Self {
        let (own, stdin) = Default::default();
        Self { shared, own, environment, style, stdin, stdout: None, timeout: None, family: None }
    }

    pub fn with(&self, own: &[&str]) -> Self {
        Self { own: own.iter().map(|&word| word.to_owned()).collect(), ..self.clone() }
    }

    /// Where it runs, unless that is the build folder.
    pub fn folder(&self) -> Option<&str> {
        match &self.style {
            Style::Tool { .. } => None,
            Style::Script { folder, .. } | Style::Test { folder, .. } => Some(folder),
        }
    }

    pub fn words(&self) -> impl Iterator<Item = &str> {
        self.shared.iter().chain(&self.own).map(String::as_str)
    }
}

impl From<Command> for Work {
    fn from(command: Command) -> Self {
        Self::Command(Box::new(command))
    }
}

impl Action {
    /// Starts the name of a probe that a front end asks.
    pub const QUESTION: &str = "probe:";

    pub fn new(verb: Verb, name: &str, origin: &Span, work: impl Into<Work>) -> Self {
        let name: Arc<str> = name.into();
        let (inputs, outputs, folder, after) = Default::default();
        Self {
            subject: name.clone(),
            name,
            verb,
            origin: origin.clone(),
            work: work.into(),
            inputs,
            outputs,
            folder,
            after,
        }
    }

    /// An action that is named after its only output.
    pub fn making(verb: Verb, output: &str, origin: &Span, work: impl Into<Work>) -> Self {
        let action = Self::new(verb, output, origin, work);
        Self { outputs: vec![action.name.clone()], ..action }
    }

    pub fn title(&self) -> &str {
        Roots::shown(&self.subject)
    }

    pub fn owns(&self, file: &str) -> bool {
        self.outputs.iter().any(|output| **output == *file)
            || self.folder.as_ref().is_some_and(|folder| path::is_within(file, folder))
    }

    /// Whether it is a script without a folder of its own, which works in the build folder.
    pub fn is_step(&self) -> bool {
        let is_script = |folder: &str| !folder.ends_with(Roots::EMPTY);
        self.folder.is_none()
            && matches!(self.command(), Some(Command { style: Style::Script { folder, .. }, .. }) if is_script(folder))
    }

    /// Whether a front end asks it. Of the build folder, it then sees only its inputs.
    pub fn is_question(&self) -> bool {
        self.name.starts_with(Self::QUESTION)
    }

    /// Whether an undeclared file that an action writes counts among its outputs.
    pub fn may_leave(file: &str) -> bool {
        path::stays_inside(file) && !file.starts_with(Roots::PRIVATE) && !file.starts_with("gen/")
    }

    /// The name of the target that an action with outputs belongs to.
    pub fn target(&self) -> &str {
        let name =
            self.name.trim_start_matches(Layout::TOOLS_FOLDER).trim_end_matches(Layout::TOOLS_MARK);
        match name.trim_end_matches(".exe").split('/').collect::<Vec<_>>()[..] {
            ["obj", _, name, ..] | ["gen" | "bin", name] => name,
            ["lib", file] => file
                .strip_prefix("lib")
                .and_then(|file| file.rsplit_once('.'))
                .map_or(file, |(name, _)| name),
            _ => &self.name,
        }
    }

    pub fn command(&self) -> Option<&Command> {
        if let Work::Command(command) = &self.work { Some(command) } else { None }
    }
}

impl Graph {
    pub fn add(&mut self, action: Action) -> Result<ActionId> {
        let id = ActionId(self.actions.len());
        let folder = action.folder.as_deref().map(Arc::from);
        for output in action.outputs.iter().cloned().chain(folder) {
            if let Some(other) = self.producers.insert(output.clone(), id) {
                let other = &self.actions.get(other.0).unwrap_or(&action).origin;
                let error = action.origin.error(format!("two actions would both write `{output}`"));
                return Err(error.hint(format!("the other comes from {other:?}; rename one")));
            }
        }
        self.actions.push(action);
        Ok(id)
    }

    /// The action that writes `path`, or owns a folder that holds it.
    pub fn producer(&self, path: &str) -> Option<ActionId> {
        self.producers.get(path).copied().or_else(|| self.owner(path::parent(path)))
    }

    /// Those of `paths` that have a producer, with it. It is quickest on sorted paths.
    pub fn produced<'a>(&self, paths: impl Iterator<Item = &'a str>) -> Vec<(ActionId, String)> {
        let mut last = ("", None);
        let produced = |path: &'a str| {
            let folder = path::parent(path);
            if folder != last.0 {
                last = (folder, self.owner(folder));
            }
            Some((self.producers.get(path).copied().or(last.1)?, path.to_owned()))
        };
        paths.filter_map(produced).collect()
    }

    /// The action that owns `folder` or one above it.
    fn owner(&self, folder: &str) -> Option<ActionId> {
        // Nothing is ever below a program, even where `#include "program/x.h"` looks there.
        let makes_folder = |&id: &ActionId| self[id].folder.is_some() || self[id].is_step();
        path::upward(folder)
            .filter_map(|folder| self.producers.get(folder).copied())
            .find(makes_folder)
    }

    /// Whether `path` is one of [`Self::outputs`].
    pub fn declares(&self, path: &str) -> bool {
        self.producers.contains_key(path)
    }

    /// Each file and folder that the graph writes, in no particular order.
    pub fn outputs(&self) -> impl Iterator<Item = &str> {
        self.producers.keys().map(|path| &**path)
    }

    /// `goals` and all that they wait for, in order.
    pub fn closure(&self, goals: &[ActionId]) -> Vec<ActionId> {
        let mut wanted = vec![false; self.actions.len()];
        goals.iter().for_each(|id| wanted[id.0] = true);
        for (index, action) in self.actions.iter().enumerate().rev() {
            if wanted[index] {
                action.after.iter().for_each(|id| wanted[id.0] = true);
            }
        }
        (0..wanted.len()).filter(|&index| wanted[index]).map(ActionId).collect()
    }
}

impl Index<ActionId> for Graph {
    type Output = Action;
    fn index(&self, id: ActionId) -> &Action {
        &self.actions[id.0]
    }
}
