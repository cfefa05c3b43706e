//! What evaluating Meson's files settled, and the targets do not show. `import` needs it.

use super::ConfigValue;
use crate::base::{Map, Span};
use std::collections::BTreeMap;

#[derive(Clone, Debug, Default)]
pub struct Frozen {
    pub name: String,
    pub version: String,
    pub packages: Vec<FoundPackage>,
    /// The commands that evaluation ran.
    pub commands: Vec<Span>,
    /// Each file that evaluation wrote, with what it was filled from if that is known.
    pub configured: BTreeMap<String, Option<Filling>>,
    /// By a product's output: the generated headers that it lists, and the places of its packages.
    pub listed: Map<String, (Vec<String>, Vec<usize>)>,
}

/// As pkg-config describes it.
#[derive(Clone, Debug)]
pub struct FoundPackage {
    pub name: String,
    pub version: String,
    pub compile: Vec<String>,
    pub link: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Filling {
    pub template: Option<String>,
    pub values: Vec<(String, ConfigValue)>,
}
