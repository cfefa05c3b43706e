//! Decides when a question may be asked: later with others, at once, or not in this pass.

use super::interpreter::Interpreter;
use super::objects::Side;
use super::syntax::{self, Block};
use crate::base::{Digest, Map, Result, Span, limits};
use crate::graph::Action;
use crate::model::{Language, Layout, Machine};
use crate::probe::{Questions, Reply, script_probe};
use crate::recipe;
use crate::toolchain::Compiler;
use std::collections::BTreeSet;
use std::collections::hash_map::Entry;
use std::rc::Rc;
use std::sync::Arc;

/// The guess for a version, since most limits are lower ones.
pub const LATEST: &str = "999.0.0";

/// What lasts from one pass to the next.
#[derive(Default)]
pub struct Memory {
    pub questions: Questions,
    files: Map<String, Rc<Block>>,
    compilers: Map<(Language, usize), Result<Compiler>>,
    /// The [`Interpreter::stage`] that the build folder shows.
    laid_out: Option<Digest>,
    /// What a command, by its context, has made of a configured file.
    edited: Map<(Digest, String), Arc<[u8]>>,
    /// The folders of wraps, by name.
    pub assembled: Map<String, String>,
}

impl Interpreter<'_> {
    pub fn parse(&mut self, file: &str) -> Result<Rc<Block>> {
        if let Some(block) = self.memory.files.get(file) {
            return Ok(block.clone());
        }
        let read = &mut |_: &str| {
            let bytes = self.world().read(file, limits::RECIPE_BYTES)?;
            Ok(bytes.strip_prefix("\u{feff}".as_bytes()).map_or(bytes.clone(), Vec::from))
        };
        let block = Rc::new(syntax::parse(&recipe::read_text(&self.real(file), read)?)?);
        self.memory.files.insert(file.to_owned(), block.clone());
        Ok(block)
    }

    pub fn machine(&self, side: Side) -> Machine {
        if side == Side::Build && self.is_cross() { Machine::Build } else { Machine::Target }
    }

    pub fn layout(&self, side: Side) -> Layout {
        Layout {
            machine: self.machine(side),
            windows: self.finder(side).toolchain.is_for_windows(),
        }
    }

    pub fn compiler(&mut self, language: Language, side: Side) -> Result<Compiler> {
        let (finder, layout, span) = (self.finder(side), self.layout(side), self.task.span);
        let known = self.memory.compilers.entry((language, layout.machine as usize));
        known.or_insert_with(|| finder.identify(language, layout, span)).clone()
    }

    /// Gives `None` if the caller has to guess. A question that `sees_build_folder` is about the
    /// files that have been configured so far, so it waits until those are no guesses.
    pub fn inquire<T>(
        &mut self,
        side: Side,
        sees_build_folder: bool,
        ask: impl FnOnce(&mut Questions) -> Option<T>,
    ) -> Result<Option<T>> {
        let stage = sees_build_folder.then_some(self.stage);
        self.memory.questions.context =
            Some(Digest::of_value(&(self.machine(side) as usize, stage)));
        self.memory.questions.visible = if sees_build_folder { self.visible() } else { Vec::new() };
        let before = self.memory.questions.unanswered();
        let answer = ask(&mut self.memory.questions);
        if answer.is_none() && stage.is_some() && self.memory.laid_out != stage {
            match self.is_guessing() {
                true => self.memory.questions.withdraw(before),
                false => self.lay_out()?,
            }
        }
        self.guessed |= answer.is_none();
        Ok(answer)
    }

    /// Asks `program` once for each list of arguments.
    pub fn ask_tool(
        &mut self,
        program: &[String],
        calls: &[&[&str]],
        side: Side,
        span: &Span,
    ) -> Result<Option<Vec<Reply>>> {
        let (world, environment) = (self.world(), self.package_environment(side));
        let probe = |arguments: &&[&str]| {
            let words = program.iter().cloned().chain(arguments.iter().map(|&word| word.into()));
            let words: Vec<String> = words.collect();
            script_probe(&crate::base::text::shell(&words), span, words, environment.clone(), world)
        };
        self.inquire(side, false, |questions| {
            questions.context = Some(environment.digest());
            questions.ask_each(calls.iter().map(probe))
        })
    }

    /// Runs a command of the project's. It may write in the build folder, so it never runs on a
    /// guess, and what follows it waits for it.
    pub fn perform(&mut self, action: Action) -> Result<Option<Reply>> {
        if self.is_guessing() {
            return Ok(None);
        }
        let command = action.command().expect("it is a command");
        let (world, roots) = (self.world(), self.world().roots());
        let portable = |word: &String| roots.portable_text(word);
        let surroundings: Vec<_> =
            command.environment.iter().chain(&*command.shared).map(portable).collect();
        let context = Digest::of_value(&(
            self.stage,
            surroundings,
            command.folder().map(|it| roots.portable(it)),
        ));
        self.memory.questions.context = Some(context);
        self.memory.questions.visible = self.visible();
        let again = Action {
            outputs: action.outputs.clone(),
            ..Action::new(action.verb, &action.name, &action.origin, command.clone())
        };
        let mut reply = self.memory.questions.ask(action);
        if reply.is_none() {
            self.lay_out()?;
            self.memory.questions.settle(self.world())?;
            self.memory.laid_out = Some(context);
            reply = self.memory.questions.ask(again);
        }
        self.stage = context;
        for file in reply.iter().flat_map(|reply| &reply.outputs) {
            self.performed.insert(file.clone());
            // A configured file keeps what the command has made of it.
            if let Some((bytes, _)) = self.configured.files.get_mut(file) {
                *bytes = match self.memory.edited.entry((context, file.clone())) {
                    Entry::Occupied(known) => known.get().clone(),
                    Entry::Vacant(new) => {
                        new.insert(world.read(file, limits::EMBED_BYTES)?.into()).clone()
                    }
                };
            }
        }
        Ok(reply)
    }

    /// The files that a first evaluation would have put into the build folder by now.
    fn visible(&self) -> Vec<Arc<str>> {
        let performed = self.performed.iter().filter(|file| !file.ends_with('/'));
        let all = BTreeSet::from_iter(self.configured.files.keys().chain(performed));
        all.into_iter().map(|file| file.as_str().into()).collect()
    }

    pub fn lay_out(&mut self) -> Result<()> {
        self.memory.laid_out = Some(self.stage);
        self.world().lay_out(&self.configured)
    }

    /// Notes a file that evaluation writes.
    pub fn configure(&mut self, file: &str, bytes: Vec<u8>, executable: bool) {
        self.stage = Digest::of_value(&(self.stage, file, Digest::of(&bytes), executable));
        self.configured.files.insert(file.to_owned(), (bytes.into(), executable));
    }
}
