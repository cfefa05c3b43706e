//! What a survey gathers: an evaluation that goes on past errors, and builds nothing.

use crate::base::Error;
use crate::model::OptionValue;
use parking_lot::Mutex;

pub type Survey = Mutex<Findings>;

#[derive(Default)]
pub struct Findings {
    pub problems: Vec<Error>,
    /// Why each module that `auto` has left off is so.
    pub notes: std::collections::BTreeSet<String>,
    /// What kept a part of the recipe from being evaluated. In a Meson project, it may only follow
    /// from a problem.
    pub stopped: Option<Error>,
    /// A Meson project's, once they are all set.
    pub options: Option<Vec<OptionValue>>,
    /// Whether packages are wanted for another machine.
    pub cross: bool,
}

impl Findings {
    /// Adds a problem that may hide others.
    pub fn stop_at(&mut self, error: Error) {
        self.stopped.get_or_insert_with(|| error.clone());
        self.add(error);
    }

    /// Many tables and passes may meet the same problem.
    pub fn add(&mut self, error: Error) {
        let place = |error: &Error| error.span().map(|span| format!("{span:?}"));
        let is_same = |known: &Error| {
            known.to_string() == error.to_string()
                && (error.missing().is_some() || place(known) == place(&error))
        };
        if !self.problems.iter().any(is_same) {
            self.problems.push(error);
        }
    }
}
