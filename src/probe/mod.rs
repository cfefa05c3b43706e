//! How a front end learns about the machine: its files, its programs and its compilers.
//!
//! A question that takes a process is an ordinary action, so it is cached and goes stale by the
//! same rule as a compile. Front ends collect [`Questions`] and have them answered all at once.

mod finder;
mod findings;
mod place;
mod prober;
mod questions;

pub use finder::Finder;
#[cfg(feature = "cli")]
pub use findings::Findings;
pub use findings::Survey;
pub use place::Place;
pub use prober::{Prober, is_for_linker};
pub use questions::{Questions, script_probe};

use crate::base::path::EntryKind;
use crate::base::{Error, Result, Roots, Span};
use crate::graph::Action;
use crate::model::{Configured, Overlay};

/// What a front end may ask of the system. Paths are portable.
pub trait World {
    fn roots(&self) -> &Roots;
    fn is_file(&self, path: &str) -> bool;
    fn is_folder(&self, path: &str) -> bool;
    fn is_program(&self, path: &str) -> bool;
    fn link_target(&self, path: &str) -> Option<String>;
    /// The real path, through any links.
    fn follow(&self, path: &str) -> Option<String>;
    /// Sorted by name.
    fn list(&self, folder: &str) -> Vec<(String, EntryKind)>;
    fn read(&self, path: &str, limit: u64) -> Result<Vec<u8>>;
    fn variable(&self, name: &str) -> Option<String>;
    /// A variable that the recipe passes on to actions. It may be a secret.
    fn passed(&self, name: &str) -> Option<String>;
    /// Runs probes, in parallel and through the cache.
    fn ask(&self, probes: Vec<Action>) -> Result<Vec<Reply>>;
    /// Makes these the only configured files in the build folder.
    fn lay_out(&self, configured: &Configured) -> Result<()>;
    /// Fetches and patches a tree of sources. Gives its folder.
    fn assemble(&self, overlay: &Overlay) -> Result<String>;
}

#[derive(Clone, Debug)]
pub struct Reply {
    pub success: bool,
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
    /// The files that it left in the build folder.
    pub outputs: Vec<String>,
}

/// A value for an option, or a folder for a source.
#[derive(Clone, serde::Serialize)]
pub struct Given {
    pub name: String,
    pub value: String,
    /// Where a settings file says so.
    #[serde(skip)]
    pub span: Option<Span>,
    /// The file serves many recipes, so this one need not know the name.
    pub shared: bool,
}

impl Given {
    /// `what` is "option" or "source".
    pub fn check_names(
        all: &[Self],
        what: &str,
        known: &[&str],
        is_known: impl Fn(&str) -> bool,
    ) -> Result<()> {
        let Some(given) = all.iter().find(|given| !given.shared && !is_known(&given.name)) else {
            return Ok(());
        };
        let error =
            Error::invalid(format!("unknown {what} `{}`", given.name)).hint("this recipe has none");
        Err(given.span.iter().fold(error, Error::at).suggest(&given.name, known.iter().copied()))
    }
}
