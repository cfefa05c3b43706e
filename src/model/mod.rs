//! The targets of one build, with every option, condition and glob already decided.
//!
//! A front end makes a [`Project`] and `lower` turns it into actions. Paths are portable (see
//! [`Roots`](crate::base::Roots)), except in commands, which hold real ones.

mod embed;
mod external;
mod frozen;
mod layout;
mod option;
mod spelled;

pub use embed::{Array, Embed, Packing};
pub use external::{External, RUST_TARGETS, System};
pub use frozen::{Filling, FoundPackage, Frozen};
pub use layout::{Layout, Machine};
pub use option::OptionValue;
pub use spelled::{Configured, Delivery, Goods, Overlay, Parcel, Product, Step};

use crate::base::{Span, path};
use serde::Serialize;
use std::ops::{Index, IndexMut};
use std::time::Duration;

#[derive(Debug)]
pub struct Project {
    pub targets: Vec<Target>,
    /// Every target, after all that it uses.
    pub order: Vec<TargetId>,
    /// The targets that users can name: all but the build machine's copies of the target's.
    pub named: Vec<TargetId>,
    /// What a build without names makes.
    pub default: Vec<TargetId>,
    /// Set if part of it comes from `meson.build` files.
    pub delivery: Option<Delivery>,
    pub frozen: Frozen,
    /// Names of targets that are left out, each with a module that it waits for.
    pub behind_modules: Vec<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TargetId(pub usize);

impl Index<TargetId> for Project {
    type Output = Target;
    fn index(&self, id: TargetId) -> &Target {
        &self.targets[id.0]
    }
}

impl Project {
    pub fn named(&self) -> impl Iterator<Item = (TargetId, &Target)> + Clone {
        self.named.iter().map(|&id| (id, &self[id]))
    }
}

/// No target depends on itself, however indirectly.
#[derive(Debug)]
pub struct Target {
    pub name: String,
    pub span: Span,
    pub body: Body,
    pub layout: Layout,
    pub uses: Vec<Use>,
    /// For this target and for whoever uses it.
    pub public: Settings,
}

#[derive(Clone, Copy, Debug)]
pub struct Use {
    pub target: TargetId,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Its headers and settings go on to this target's users.
    Public,
    Private,
    /// It only has to be built first, because an expression names its path.
    Order,
}

#[derive(Debug)]
pub enum Body {
    /// Nothing to build.
    Interface(Interface),
    Binary(Box<Binary>),
    Product(Box<Product>),
    Generate(Generate),
    External(Box<External>),
    Step(Step),
    Embed(Embed),
    Config(Config),
    Test(Test),
    Install(Install),
}

#[derive(Debug)]
pub enum Interface {
    Headers,
    Probe,
    /// Stands for the targets that it uses.
    Alias,
    /// What another front end calls a dependency, with the generated files that it brings.
    Bundle {
        headers: Vec<String>,
        sources: Vec<String>,
    },
    /// With the name by which a `.pc` file can require it.
    Package(Option<String>),
}

impl Target {
    /// By its name, or by its kind and its name.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || name.split_once('.') == Some((self.kind(), &self.name))
    }

    /// Unique among the targets of its kind, on either machine.
    pub fn label(&self) -> String {
        self.layout.label(&self.name)
    }

    /// The file that a library or an executable is.
    pub fn binary_file(&self) -> Option<String> {
        match &self.body {
            Body::Binary(binary) => Some(self.layout.binary(binary.linkage, &self.name)),
            Body::Product(product) => Some(product.output.clone()),
            _ => None,
        }
    }

    /// Where a generator, external project, embed or config puts its files.
    pub fn folder(&self) -> String {
        self.layout.generated(&self.name)
    }

    /// The name of its kind of table.
    pub fn kind(&self) -> &'static str {
        match &self.body {
            Body::Interface(Interface::Probe) => "probe",
            Body::Interface(Interface::Package(_)) => "package",
            Body::Binary(binary) if binary.linkage == Linkage::Executable => "executable",
            Body::Product(product) if product.linkage == Linkage::Executable => "executable",
            Body::Interface(Interface::Alias) => "alias",
            Body::Binary(_) | Body::Product(_) | Body::Interface(_) => "library",
            Body::Install(_) => "install",
            Body::Generate(_) | Body::Step(_) => "generate",
            Body::External(_) => "external",
            Body::Embed(_) => "embed",
            Body::Config(_) => "config",
            Body::Test(_) => "test",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
pub enum Language {
    C,
    Cpp,
}

impl Language {
    pub const ALL: [Self; 2] = [Self::C, Self::Cpp];

    /// The compiler that takes this file. Assembly goes through the C compiler.
    pub fn of(file: &str) -> Option<Self> {
        match path::extension(file) {
            "c" | "s" | "S" => Some(Self::C),
            "cc" | "cpp" | "cxx" | "c++" | "C" => Some(Self::Cpp),
            _ => None,
        }
    }

    pub fn is_header(file: &str) -> bool {
        let extensions = ["h", "hh", "hpp", "hxx", "h++", "H", "inc", "inl", "ipp", "def", "tcc"];
        extensions.contains(&path::extension(file))
    }

    pub fn is_assembly(file: &str) -> bool {
        matches!(path::extension(file), "s" | "S")
    }

    /// As recipes spell it.
    pub fn key(self) -> &'static str {
        ["c", "cpp"][self as usize]
    }

    pub fn title(self) -> &'static str {
        ["C", "C++"][self as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct PerLanguage<T>(pub [T; 2]);

impl<T> Index<Language> for PerLanguage<T> {
    type Output = T;
    fn index(&self, language: Language) -> &T {
        &self.0[language as usize]
    }
}

impl<T> IndexMut<Language> for PerLanguage<T> {
    fn index_mut(&mut self, language: Language) -> &mut T {
        &mut self.0[language as usize]
    }
}

#[derive(Clone, Debug, Default)]
pub struct Flags {
    pub compile: PerLanguage<Vec<String>>,
    pub link: Vec<String>,
}

impl Flags {
    pub fn lists(&mut self) -> impl Iterator<Item = &mut Vec<String>> {
        self.compile.0.iter_mut().chain([&mut self.link])
    }
}

#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub include: Vec<String>,
    pub system_include: Vec<String>,
    pub defines: Vec<String>,
    pub flags: Flags,
}

#[derive(Clone, Debug)]
pub struct Profile {
    pub name: String,
    /// What follows `-O`.
    pub optimization: String,
    pub debug: bool,
    pub ndebug: bool,
    pub settings: Settings,
}

#[derive(Debug)]
pub struct Binary {
    pub linkage: Linkage,
    /// Object names repeat each source's path from here.
    pub folder: String,
    pub sources: Vec<String>,
    /// Generated sources that are included rather than compiled.
    pub excluded: Vec<String>,
    pub private: Settings,
    pub visibility: Option<String>,
    pub precompile: Precompile,
    pub batch: Batch,
    pub version: Option<LibraryVersion>,
}

#[derive(Debug)]
pub struct LibraryVersion {
    /// Ends the name of the installed file.
    pub full: String,
    /// Ends the name that programs load it by.
    pub interface: String,
}

/// Which sources compile together as one unit.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    pub enabled: bool,
    /// The most files in a unit of those that no list names. 0 if none is declared.
    pub size: usize,
    /// Units that are spelled out.
    pub groups: Vec<Vec<String>>,
    pub alone: Vec<String>,
    /// `alone` and `when` as the recipe has them.
    pub written: (Vec<String>, Option<String>),
    /// Macros that each file defines for itself.
    pub undefine: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Linkage {
    Executable,
    Static,
    Shared,
    Both,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Precompile {
    /// Where the object is the same as without.
    Exact,
    /// With Clang too; the choice of header is then part of the action's key.
    Always,
    Never,
}

/// A program to run, as a generator or a test.
#[derive(Clone, Debug)]
pub struct Invocation {
    /// The first is the program's absolute path.
    pub command: Vec<String>,
    /// Real and absolute.
    pub folder: String,
    pub environment: Vec<(String, String)>,
    pub timeout: Option<Duration>,
}

#[derive(Debug)]
pub struct Generate {
    pub invocation: Invocation,
    pub inputs: Vec<String>,
    /// Relative to the generator's folder, as is `stdout`, which is among them.
    pub outputs: Vec<String>,
    pub stdout: Option<String>,
    pub network: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct Config {
    pub header: String,
    pub template: Option<String>,
    pub values: Vec<(String, ConfigValue)>,
}

#[derive(Clone, Debug, Serialize)]
pub enum ConfigValue {
    Switch(bool),
    /// A number, or C source.
    Token(String),
    Text(String),
}

#[derive(Clone, Debug)]
pub struct Test {
    pub invocation: Invocation,
    pub suites: Vec<String>,
    pub should_fail: bool,
    pub protocol: Protocol,
    /// Whether no other test may run beside it.
    pub alone: bool,
    /// Whether its program is built for the target, and so goes through the toolchain's runner.
    pub on_target: bool,
}

impl Test {
    /// Meson's suites are `project:suite`, and go by either half too.
    pub fn is_in(&self, wanted: &str) -> bool {
        self.suites
            .iter()
            .any(|suite| suite == wanted || suite.split(':').any(|half| half == wanted))
    }
}

/// How a test reports its cases.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Protocol {
    ExitCode,
    GoogleTest,
    Tap,
}

impl Protocol {
    /// As recipes and Meson spell them. The first is the default.
    pub const NAMES: [(&str, Self); 3] =
        [("exitcode", Self::ExitCode), ("gtest", Self::GoogleTest), ("tap", Self::Tap)];
}

/// Installs the targets that it uses, and more files.
#[derive(Debug)]
pub struct Install {
    /// A folder below the prefix, or an absolute one.
    pub to: Option<String>,
    /// Each file, and its name in that folder.
    pub files: Vec<(String, String)>,
    /// Describes the libraries among the targets.
    pub pkg_config: Option<PkgConfig>,
}

#[derive(Debug)]
pub struct PkgConfig {
    pub name: String,
    pub description: String,
    pub version: String,
    /// Folders below `include` that users search too.
    pub include: Vec<String>,
}

/// A tree of sources that the recipe does not contain.
#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    pub span: Span,
    pub origin: Origin,
}

#[derive(Clone, Debug)]
pub enum Origin {
    Folder(String),
    /// `beside` is the folder of the recipe file, where the archive may lie as well.
    Archive {
        file: String,
        sha256: String,
        urls: Vec<String>,
        beside: String,
    },
    Git {
        url: String,
        revision: String,
    },
}
