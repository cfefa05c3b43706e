//! Targets whose front end has spelled out every path and flag, as Meson's rules demand.
//!
//! They name what they wait for by its path. Their `uses` only put them in order.

use super::{Invocation, Language, Linkage, Origin, PerLanguage, TargetId};
use crate::base::Span;
use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

/// A library or an executable.
#[derive(Debug)]
pub struct Product {
    /// Never [`Linkage::Both`].
    pub linkage: Linkage,
    pub output: String,
    /// Links beside the output, each with the name that it leads to.
    pub aliases: Vec<(String, String)>,
    pub import_library: Option<String>,
    /// Each source, and its object.
    pub compiles: Vec<(String, String)>,
    pub flags: PerLanguage<Vec<String>>,
    /// The language whose compiler takes assembly.
    pub assembler: Language,
    /// Generated files that any of its compiles may include.
    pub headers: Vec<String>,
    /// All that are archived or linked, its own among them.
    pub objects: Vec<String>,
    pub linker: Language,
    /// What goes before the objects, and what goes after them.
    pub link_flags: [Vec<String>; 2],
    /// Other files that the link reads.
    pub link_inputs: Vec<String>,
    /// In the build folder, and once it is installed.
    pub run_paths: [Vec<String>; 2],
}

/// A command that runs in the build folder, and may write anywhere in it.
#[derive(Clone, Debug)]
pub struct Step {
    pub invocation: Invocation,
    pub inputs: Vec<String>,
    /// Generated files that it may read or run.
    pub after: Vec<String>,
    /// Without any, it runs each time that it is asked for.
    pub outputs: Vec<String>,
    pub stdout: Option<String>,
}

/// What evaluation itself puts into the build folder.
#[derive(Clone, Debug, Default)]
pub struct Configured {
    pub folders: BTreeSet<String>,
    /// With whether each is executable.
    pub files: BTreeMap<String, (Arc<[u8]>, bool)>,
}

/// A tree of sources, with other trees copied over it and then patches applied.
#[derive(Debug)]
pub struct Overlay {
    pub name: String,
    pub span: Span,
    pub trees: Vec<Origin>,
    /// Real paths.
    pub patches: Vec<String>,
}

/// What a project installs by its own rules.
#[derive(Debug)]
pub struct Delivery {
    pub prefix: String,
    pub libdir: String,
    pub strip: bool,
    pub parcels: Vec<Parcel>,
    /// These run last, and find the destination in their environment.
    pub scripts: Vec<(Invocation, Span)>,
}

#[derive(Clone, Debug)]
pub struct Parcel {
    /// Absolute.
    pub path: String,
    pub goods: Goods,
    /// By default, what is executable stays so.
    pub mode: Option<u32>,
}

#[derive(Clone, Debug)]
pub enum Goods {
    File(String),
    /// A [`Product`]'s output, fit for its new place.
    Product(TargetId),
    Link(String),
    Folder,
    /// All below a folder, but for these paths inside it.
    Tree {
        folder: String,
        except: Vec<String>,
        follow_links: bool,
    },
}
