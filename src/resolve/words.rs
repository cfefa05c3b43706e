//! The words that the resolver knows, for editors and shells to offer.

use super::{embeds, externals, machines, options, packages, profile, targets, tools};
use crate::model::{Language, Protocol};
use crate::recipe::Kind;
use crate::spirv::Expected;

pub fn builtin_profiles() -> Vec<&'static str> {
    profile::BUILTIN.map(|profile| profile.0).into()
}

/// All that `key` can be, if it is a choice. A key of an inner table is written with dots.
pub fn of_key(kind: Kind, key: &str) -> Option<Vec<&'static str>> {
    fn words<T>(choices: &[(&'static str, T)]) -> Vec<&'static str> {
        choices.iter().map(|choice| choice.0).collect()
    }
    Some(match (kind, key) {
        (_, "machine") => words(&machines::MACHINES),
        (_, "precompile") => words(&targets::PRECOMPILE),
        (_, "required") => words(&tools::NEEDS),
        (_, "visibility") => words(&targets::VISIBILITIES),
        (Kind::Embed, "compress") => words(&embeds::COMPRESSIONS),
        (Kind::Embed, "element") => words(&embeds::ELEMENTS),
        (Kind::Embed, "expect.addressing") => Expected::ADDRESSING.into(),
        (Kind::Embed, "format") => words(&embeds::FORMATS),
        (Kind::Embed, "validate") => words(&embeds::VALIDATIONS),
        (Kind::External, "kind") => externals::SYSTEMS.map(|system| system.0).into(),
        (Kind::Library, "kind") => words(&targets::LINKAGES),
        (Kind::Module, "default") => options::FEATURE.into(),
        (Kind::Option, "type") => words(&options::TYPES),
        (Kind::Package, "link") => words(&packages::LINKS),
        (Kind::Probe, "language") => Language::ALL.map(Language::key).into(),
        (Kind::Profile, "optimization") => profile::LEVELS.into(),
        (Kind::Test, "protocol") => words(&Protocol::NAMES),
        _ => return None,
    })
}
