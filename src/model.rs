//! The targets of one build, with every option, condition and glob already decided.
//!
//! A front end makes a [`Project`] and `lower` turns it into actions. Paths are portable (see
//! [`Roots`](crate::base::Roots)), except in commands, which hold real ones.

use crate::base::{Error, Result, Span, path, text};
use crate::spirv::Expected;
use serde::Serialize;
use std::ops::{Index, IndexMut};
use std::time::Duration;

#[derive(Debug)]
pub struct Project {
    pub targets: Vec<Target>,
    /// Every target, after all that it uses.
    pub order: Vec<TargetId>,
    /// What a build without names makes.
    pub default: Vec<TargetId>,
    pub profile: Profile,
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
    pub fn all(&self) -> impl Iterator<Item = (TargetId, &Target)> + Clone {
        self.targets.iter().enumerate().map(|(index, target)| (TargetId(index), target))
    }
}

/// No target depends on itself, however indirectly.
#[derive(Debug)]
pub struct Target {
    pub name: String,
    pub span: Span,
    pub body: Body,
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
    /// Nothing to build: a package, a probe, or a library of headers.
    Interface(&'static str),
    Binary(Binary),
    Generate(Generate),
    Embed(Embed),
    Config(Config),
    Test(Test),
}

impl Target {
    /// By its name, or by its kind and its name.
    pub fn is_called(&self, name: &str) -> bool {
        self.name == name || name.split_once('.') == Some((self.kind(), &self.name))
    }

    /// The name of its kind of table.
    pub fn kind(&self) -> &'static str {
        match &self.body {
            Body::Interface(kind) => kind,
            Body::Binary(Binary { linkage: Linkage::Executable, .. }) => "executable",
            Body::Binary(_) => "library",
            Body::Generate(_) => "generate",
            Body::Embed(_) => "embed",
            Body::Config(_) => "config",
            Body::Test(_) => "test",
        }
    }
}

/// Where a generator, embed or config puts its files.
pub fn generated_folder(name: &str) -> String {
    format!("gen/{name}")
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

impl Linkage {
    /// The file that users of a binary called `name` run or link.
    pub fn file(self, name: &str) -> String {
        match self {
            Self::Executable => format!("bin/{name}"),
            Self::Static => format!("lib/lib{name}.a"),
            Self::Shared | Self::Both => format!("lib/lib{name}.so"),
        }
    }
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
#[derive(Debug)]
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

#[derive(Clone, Debug)]
pub struct Embed {
    pub file: String,
    pub packing: Packing,
    pub array: Array,
}

/// What is done to an embedded file, the same for every machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Packing {
    /// Set if the file must be SPIR-V.
    pub spirv: Option<Expected>,
    /// Set to compress it, at this level.
    pub zstd: Option<i32>,
}

/// How a program sees the embedded bytes.
#[derive(Clone, Debug, Serialize)]
pub struct Array {
    pub symbol: String,
    /// The name of the C header or the Rust module.
    pub header: String,
    pub rust: bool,
    /// Whether the elements are 32-bit words.
    pub words: bool,
    pub alignment: u64,
}

impl Packing {
    /// The level is that of the `zstd` program unless one is given.
    pub fn zstd_level(compress: bool, level: Option<i64>) -> Result<Option<i32>> {
        match (compress, level) {
            (false, None) => Ok(None),
            (false, Some(_)) => Err(Error::invalid("a level has no effect without compression")
                .hint("compress with `zstd`, or remove the level")),
            (true, None) => Ok(Some(3)),
            (true, Some(level @ 1..=22)) => Ok(Some(level as i32)),
            (true, Some(level)) => {
                Err(Error::invalid(format!("zstd has no level {level}"))
                    .hint("choose from 1 to 22"))
            }
        }
    }
}

impl Embed {
    /// The file beside a Rust module that holds its bytes.
    pub fn data_file(module: &str) -> String {
        format!("{module}.bin")
    }

    /// Users cast bytes to words, so the default is generous. COFF allows no more than the limit.
    pub fn alignment(given: Option<i64>, words: bool) -> Result<u64> {
        let least = if words { 4 } else { 1 };
        match given.unwrap_or(16) {
            bytes if (least..=8192).contains(&bytes) && bytes.count_ones() == 1 => Ok(bytes as u64),
            bytes => Err(Error::invalid(format!("the array cannot be aligned to {bytes} bytes"))
                .hint(format!("give a power of two from {least} to 8192"))),
        }
    }

    pub fn check_words(&self) -> Result<()> {
        if self.array.words && self.packing.zstd.is_some() {
            let error = Error::invalid("compressed data is no array of words");
            return Err(error.hint("embed bytes, or do not compress"));
        }
        Ok(())
    }

    pub fn check_symbol(symbol: &str) -> Result<()> {
        const KEYWORDS: &str = "alignas alignof asm auto bool break case catch char class const constexpr \
            continue default delete do double else enum explicit export extern false float for friend \
            goto if inline int long namespace new nullptr operator private protected public register \
            restrict return short signed sizeof static struct switch template this throw true try \
            typedef typename typeof union unsigned using virtual void volatile while";
        if text::is_c_identifier(symbol) && !KEYWORDS.split(' ').any(|keyword| keyword == symbol) {
            return Ok(());
        }
        let error =
            Error::invalid(format!("the symbol `{}` is no C identifier", symbol.escape_debug()));
        Err(error.hint("use letters, digits and `_`, start with a letter, and avoid keywords"))
    }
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

#[derive(Debug)]
pub struct Test {
    pub invocation: Invocation,
    pub suites: Vec<String>,
    pub should_fail: bool,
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
