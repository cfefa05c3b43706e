//! The objects that Meson's functions return. Every path in them is portable.

use super::functions::{Generator, Module, Processed, Subproject};
use super::{Value, language};
use crate::model::{Language, Linkage, PerLanguage};
use indexmap::IndexMap;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub enum Object {
    Meson,
    Machine(Side),
    Compiler(Language, Side),
    File(Rc<File>),
    Includes(Rc<Includes>),
    Dependency(Rc<Dependency>),
    Program(Rc<Program>),
    Binary(Rc<Binary>),
    /// The shared library, then the static one.
    Both(Rc<Binary>, Rc<Binary>),
    Custom(Rc<Custom>),
    /// One output of a custom target.
    Output(Rc<Custom>, usize),
    /// A run target or an alias, by its place among the targets.
    Goal(usize),
    Generator(Rc<Generator>),
    Processed(Rc<Processed>),
    Extracted(Rc<Extracted>),
    Configuration(Rc<RefCell<Configuration>>),
    Environment(Rc<RefCell<Vec<Change>>>),
    Feature(Feature),
    Ran(Rc<Ran>),
    Subproject(Rc<Subproject>),
    Module(Module),
    /// Something without methods, such as what `install_data` returns.
    Opaque(&'static str),
}

/// Which machine something is for. The two differ in their arguments even in a native build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    Host,
    Build,
}

#[derive(Debug)]
pub struct File {
    pub path: String,
    /// As the build file wrote it.
    pub written: String,
    /// From the top of its tree.
    pub shown: String,
}

#[derive(Clone, Debug)]
pub struct Includes {
    /// Each among the sources, and its twin in the build folder.
    pub folders: Vec<(String, Option<String>)>,
    pub system: bool,
}

#[derive(Clone, Debug)]
pub enum Source {
    File(String),
    /// Made by a custom target, whose folder its users search for headers.
    Made(String),
    Processed(Rc<Processed>),
}

#[derive(Clone, Debug)]
pub enum Library {
    Built(Rc<Binary>),
    Both(Rc<Binary>, Rc<Binary>),
    /// An output of a custom target.
    Made(Rc<Custom>, usize),
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Origin {
    #[default]
    NotFound,
    Internal,
    PkgConfig,
    ConfigTool,
    Library,
    System,
}

#[derive(Clone, Debug, Default)]
pub struct Dependency {
    pub name: String,
    pub origin: Origin,
    pub version: Option<String>,
    /// The limits on its version that the build file gave.
    pub wanted: Vec<String>,
    pub compile: Vec<String>,
    pub link: Vec<String>,
    pub includes: Vec<Rc<Includes>>,
    pub sources: Vec<Source>,
    pub objects: Vec<Rc<Extracted>>,
    pub link_with: Vec<Library>,
    pub link_whole: Vec<Library>,
    pub nested: Vec<Rc<Dependency>>,
    /// How many dependencies lie inside each other here.
    pub depth: usize,
    pub variables: IndexMap<String, String>,
    /// The program that knows its variables, and the machine that this is about.
    pub tool: Option<(Vec<String>, Side)>,
    /// `system` or `non-system`, if its folders have been made so.
    pub include_type: Option<String>,
    pub needs_cpp: bool,
    /// Whether its flags are still unknown in this pass.
    pub is_guess: bool,
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    pub name: String,
    /// Real paths. Empty if it was not found.
    pub command: Vec<String>,
    pub path: String,
    pub version: Option<String>,
    /// Set if the build makes it.
    pub built: Option<Object>,
    /// Whether it came from the `python` module.
    pub is_python: bool,
}

/// A library or an executable.
#[derive(Debug)]
pub struct Binary {
    /// Its place among the targets.
    pub id: usize,
    pub name: String,
    pub linkage: Linkage,
    pub is_module: bool,
    /// Whether `shared_library` declared it, so that no option makes it static.
    pub is_shared_only: bool,
    pub side: Side,
    pub names: Names,
    /// The folder that it is installed in.
    pub installed: Option<String>,
    /// Where it would be installed, if the build file says.
    pub own_folder: Option<String>,
    pub source_folder: String,
    /// Each source, and its object.
    pub compiles: Vec<(String, String)>,
    /// Objects that others made.
    pub objects: Vec<String>,
    /// Generated files among its sources that are not compiled.
    pub headers: Vec<String>,
    /// Its header folders, in the groups in which each goes before those so far.
    pub search: Search,
    /// Compiler arguments from options and from the project, in the batches that Meson adds them in.
    pub leading: PerLanguage<Vec<Vec<String>>>,
    pub arguments: PerLanguage<Vec<String>>,
    pub linking: Linking,
    pub external: Vec<Rc<Dependency>>,
    pub has_cpp: bool,
    pub pic: bool,
    /// How many libraries link each other below it.
    pub depth: usize,
}

#[derive(Debug, Default)]
pub struct Names {
    pub output: String,
    pub aliases: Vec<(String, String)>,
    pub soname: Option<String>,
    pub import_library: Option<String>,
    /// What follows `-l`.
    pub short: String,
}

#[derive(Debug, Default)]
pub struct Search {
    /// The folders of the custom targets among its sources.
    pub made: Vec<String>,
    pub given: Vec<Rc<Includes>>,
    /// Its own folders: among the sources, in the build folder, and that of its generators.
    pub own: Vec<String>,
}

#[derive(Debug)]
pub struct Linking {
    pub language: Language,
    pub early: Vec<String>,
    /// From options and from the kind of target.
    pub leading: Vec<String>,
    /// The project's, the global ones and the toolchain's.
    pub general: Vec<String>,
    pub own: Vec<String>,
    /// Libraries that custom targets among its sources make, and the C++ library if nothing brings it.
    pub trailing: Vec<String>,
    pub with: Vec<Library>,
    pub whole: Vec<Library>,
    pub depends: Vec<String>,
    pub build_rpath: Vec<String>,
    pub install_rpath: Vec<String>,
}

#[derive(Debug)]
pub struct Custom {
    /// Its place among the targets, unless evaluation has already written its output.
    pub id: Option<usize>,
    pub outputs: Vec<String>,
    /// For each output, the folder that it is installed in.
    pub installed: Vec<Option<String>>,
}

#[derive(Debug, Default)]
pub struct Extracted {
    pub objects: Vec<String>,
    pub has_cpp: bool,
}

/// Values with their descriptions, by name.
pub type Configuration = BTreeMap<String, (Value, Option<String>)>;

/// One call of a method of `environment()`.
#[derive(Clone, Debug)]
pub struct Change {
    pub method: String,
    pub name: String,
    pub value: String,
    pub separator: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Feature {
    pub name: Rc<str>,
    /// `None` is `auto`.
    pub enabled: Option<bool>,
}

#[derive(Debug)]
pub struct Ran {
    pub compiled: bool,
    pub status: i64,
    pub stdout: String,
    pub stderr: String,
}

impl Feature {
    pub fn new(name: &str, state: &str) -> Self {
        Self { name: name.into(), enabled: (state != "auto").then_some(state == "enabled") }
    }
}

impl Dependency {
    pub fn is_found(&self) -> bool {
        self.origin != Origin::NotFound
    }
}

impl Library {
    /// Of a pair, the shared library unless `statically`.
    pub fn pick(&self, statically: bool) -> Self {
        match self {
            Self::Both(shared, archive) => {
                Self::Built(if statically { archive } else { shared }.clone())
            }
            _ => self.clone(),
        }
    }

    pub fn binary(&self) -> Option<&Rc<Binary>> {
        match self {
            Self::Built(binary) | Self::Both(binary, _) => Some(binary),
            Self::Made(..) => None,
        }
    }

    /// The file that a link names.
    pub fn file(&self) -> &str {
        match self {
            Self::Built(binary) | Self::Both(binary, _) => {
                binary.names.import_library.as_ref().unwrap_or(&binary.names.output)
            }
            Self::Made(custom, index) => &custom.outputs[*index],
        }
    }

    pub fn is_static(&self) -> bool {
        self.binary()
            .map_or(self.file().ends_with(".a"), |binary| binary.linkage == Linkage::Static)
    }

    /// Whether it is an archive that is not installed.
    pub fn is_internal(&self) -> bool {
        self.is_static()
            && match self {
                Self::Built(binary) | Self::Both(binary, _) => binary.installed.is_none(),
                Self::Made(custom, index) => custom.installed[*index].is_none(),
            }
    }
}

impl From<Object> for Value {
    fn from(object: Object) -> Self {
        Self::Object(object)
    }
}

impl From<Dependency> for Value {
    fn from(dependency: Dependency) -> Self {
        Object::Dependency(Rc::new(dependency)).into()
    }
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        use Object::*;
        match (self, other) {
            (File(a), File(b)) => a.path == b.path,
            (Feature(a), Feature(b)) => a == b,
            (Compiler(a, one), Compiler(b, other)) => (a, one) == (b, other),
            (Includes(a), Includes(b)) => Rc::ptr_eq(a, b),
            (Dependency(a), Dependency(b)) => Rc::ptr_eq(a, b),
            (Program(a), Program(b)) => (&a.name, &a.command) == (&b.name, &b.command),
            (Binary(a) | Both(a, _), Binary(b) | Both(b, _)) => a.id == b.id,
            (Custom(a), Custom(b)) => Rc::ptr_eq(a, b),
            (Output(a, one), Output(b, other)) => a.outputs[*one] == b.outputs[*other],
            (Configuration(a), Configuration(b)) => Rc::ptr_eq(a, b),
            (Subproject(a), Subproject(b)) => Rc::ptr_eq(a, b),
            _ => false,
        }
    }
}

impl language::Object for Object {
    fn type_name(&self) -> &'static str {
        match self {
            Self::Meson => "meson",
            Self::Machine(_) => "machine",
            Self::Compiler(..) => "compiler",
            Self::File(_) => "file",
            Self::Includes(_) => "include_directories",
            Self::Dependency(_) => "dependency",
            Self::Program(_) => "program",
            Self::Binary(binary) if binary.linkage == Linkage::Executable => "executable",
            Self::Binary(_) | Self::Both(..) => "library",
            Self::Custom(_) => "custom_target",
            Self::Output(..) => "custom_target index",
            Self::Goal(_) => "run_target",
            Self::Generator(_) => "generator",
            Self::Processed(_) => "generated_list",
            Self::Extracted(_) => "extracted_objects",
            Self::Configuration(_) => "configuration_data",
            Self::Environment(_) => "environment",
            Self::Feature(_) => "feature",
            Self::Ran(_) => "run_result",
            Self::Subproject(_) => "subproject",
            Self::Module(_) => "module",
            Self::Opaque(name) => name,
        }
    }

    fn display(&self) -> Option<String> {
        match self {
            Self::File(file) => Some(file.shown.clone()),
            Self::Feature(Feature { enabled, .. }) => {
                Some(enabled.map_or("auto", |on| if on { "enabled" } else { "disabled" }).into())
            }
            _ => None,
        }
    }
}
