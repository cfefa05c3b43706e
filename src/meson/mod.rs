//! The second front end: evaluates `meson.build` files into targets.
//!
//! Meson asks one probe after another. Here an unanswered probe gets a guess, and evaluation goes
//! on to collect the later ones, ignoring any error on the way. All are then answered together, and
//! evaluation starts again. Only a pass without a guess counts, so a guess never reaches a target.

mod dependencies;
mod emit;
mod functions;
mod inquiry;
mod interpreter;
mod language;
mod objects;
mod options;
mod paths;
mod survey;
mod syntax;

use crate::base::{Result, Span};
use crate::model::{Delivery, Frozen, OptionValue, Profile, Target, TargetId};
use crate::probe::{Finder, Given, Survey};
use inquiry::Memory;
use interpreter::Interpreter;
use objects::Object;

type Value = language::Value<Object>;
type Arg = language::Arg<Object>;
type Call = language::Call<Object>;

pub struct Task<'a> {
    /// The real folder of the first `meson.build`.
    pub folder: &'a str,
    /// Of what names that folder.
    pub span: &'a Span,
    /// For the target, then for the build machine.
    pub finders: [Finder<'a>; 2],
    /// The recipe's values for options.
    pub presets: &'a [Given],
    /// The user's, which win.
    pub options: &'a [Given],
    /// Unless the user chose one, the project's own build type holds.
    pub profile: Option<&'a Profile>,
    /// The command to take for a program of this name.
    pub programs: &'a [(String, Vec<String>)],
    /// Variables for every command.
    pub variables: &'a [(String, String)],
    /// Whether other targets may use the dependencies in the project's variables.
    pub exports: bool,
    pub survey: Option<&'a Survey>,
}

pub struct Evaluated {
    /// Their ids are their places here.
    pub targets: Vec<Target>,
    /// Those that users can name, and those that a build without names makes.
    pub named: Vec<TargetId>,
    pub default: Vec<TargetId>,
    /// Dependencies, by the names of their variables.
    pub exported: Vec<TargetId>,
    pub delivery: Delivery,
    pub frozen: Frozen,
    pub options: Vec<OptionValue>,
    /// What the build files say, and whether each is a warning.
    pub remarks: Vec<(String, bool)>,
}

pub fn evaluate(task: &Task) -> Result<Evaluated> {
    let mut memory = Memory::default();
    loop {
        let mut interpreter = Interpreter::new(task, &mut memory);
        let outcome = interpreter.run_main();
        if !interpreter.is_guessing() {
            interpreter.tell_options(outcome.is_ok());
            return outcome.and_then(|()| emit::finish(interpreter));
        }
        memory.questions.settle(task.finders[0].world)?;
    }
}
