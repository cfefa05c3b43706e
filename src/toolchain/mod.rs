//! Which compilers to use, and how to spell a command for them.

mod compiler;
mod environment;

pub use compiler::{Compiler, Identity};
pub use environment::Environment;

use crate::base::{Error, Map, Result, Span, path};
use crate::model::{Flags, Language, PerLanguage};
use crate::recipe::schema::{FLAGS, Key, Shape, key};
use crate::recipe::{self, Node, Reader};

const BUNDLED: [(&str, &str); 3] = [
    ("native", include_str!("../../toolchains/native.toml")),
    ("gcc", include_str!("../../toolchains/gcc.toml")),
    ("clang", include_str!("../../toolchains/clang.toml")),
];

const KEYS: &[Key] = &[
    key(
        "tools",
        Shape::Table(&[
            key("c", Shape::List, "the C compiler and its first arguments"),
            key("cpp", Shape::List, "the C++ compiler and its first arguments"),
            key("ar", Shape::List, "the archiver for objects made with `-flto`"),
            key("pkg_config", Shape::List, "the program that finds packages"),
        ]),
        "the programs to run",
    ),
    FLAGS,
];

/// Their servers read files where tepui cannot see it, and tepui is a cache already.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];

#[derive(Debug)]
pub struct Toolchain {
    pub compilers: PerLanguage<Tool>,
    pub archiver: Tool,
    pub pkg_config: Tool,
    /// What to take for a program that a recipe names.
    pub programs: Map<String, Tool>,
    pub flags: Flags,
    /// Where relative paths in `flags` start.
    pub folder: String,
}

/// A toolchain's programs, once they are found.
pub struct Tools {
    /// For each language that the project has sources in.
    pub compilers: PerLanguage<Option<Compiler>>,
    /// The program and first arguments that archive objects made with `-flto`.
    pub archiver: Option<Vec<String>>,
    pub link_flags: Vec<String>,
}

/// A program and its first arguments, before it is looked for.
#[derive(Clone, Debug, Default)]
pub struct Tool {
    pub words: Vec<String>,
    /// Where a toolchain file of the user's names it.
    pub span: Option<Span>,
}

impl Toolchain {
    /// Whether `--toolchain` was given a file rather than a bundled name.
    pub fn is_file(choice: &str) -> bool {
        choice.contains('/') || choice.ends_with(".toml")
    }

    /// What the default build folder is called after.
    pub fn name(choice: &str) -> &str {
        path::file_name(choice).trim_end_matches(".toml")
    }

    /// `choice` is a bundled name or an absolute path.
    pub fn load(choice: &str, environment: &Environment, read: &mut Reader) -> Result<Self> {
        let document = match BUNDLED.iter().find(|(name, _)| *name == choice) {
            Some((name, text)) => recipe::parse(name, &mut |_| Ok(text.as_bytes().to_vec()))?,
            None if Self::is_file(choice) => recipe::parse(choice, read)?,
            None => {
                let error = Error::invalid(format!("unknown toolchain `{choice}`"));
                return Err(error.suggest(choice, BUNDLED.map(|(name, _)| name)));
            }
        };
        recipe::check_table(&document, KEYS, "the toolchain", &document.span)?;
        let variable =
            |name| if choice == "native" { environment.words(name) } else { Ok(Vec::new()) };
        let tool = |key: &str, name, default: &str| match variable(name)? {
            words if words.is_empty() => Tool::from_file(&document, key, default),
            words => Ok(Tool::new(words, &environment.folder, None)),
        };
        let flags = |key: &str, names: &[&'static str]| {
            let mut flags = document.texts(key)?;
            for name in names {
                flags.extend(variable(name)?);
            }
            Ok::<_, Error>(flags)
        };
        let compile = [
            flags("flags.c", &["CPPFLAGS", "CFLAGS"])?,
            flags("flags.cpp", &["CPPFLAGS", "CXXFLAGS"])?,
        ];
        let llvm_config = Some(variable("LLVM_CONFIG")?).filter(|words| !words.is_empty());
        let programs = llvm_config
            .map(|words| ("llvm-config".into(), Tool::new(words, &environment.folder, None)));
        Ok(Self {
            programs: programs.into_iter().collect(),
            compilers: PerLanguage([
                tool("tools.c", "CC", "cc")?,
                tool("tools.cpp", "CXX", "c++")?,
            ]),
            archiver: tool("tools.ar", "AR", "ar")?,
            pkg_config: tool("tools.pkg_config", "PKG_CONFIG", "pkg-config")?,
            flags: Flags {
                compile: PerLanguage(compile),
                link: flags("flags.link", &["LDFLAGS"])?,
            },
            folder: if Self::is_file(choice) { path::parent(choice) } else { &environment.folder }
                .to_owned(),
        })
    }
}

impl Tool {
    fn new(mut words: Vec<String>, folder: &str, span: Option<Span>) -> Self {
        if words.len() > 1 && LAUNCHERS.contains(&path::file_name(&words[0])) {
            words.remove(0);
        }
        if words[0].contains('/') {
            words[0] = path::resolve(folder, &words[0]);
        }
        Self { words, span }
    }

    fn from_file(document: &Node, key: &str, default: &str) -> Result<Self> {
        let Some(node) = document.get(key) else {
            return Ok(Self::new(vec![default.into()], "", None));
        };
        let words = document.texts(key)?;
        if words.is_empty() {
            return Err(node
                .span
                .error("this names no program")
                .hint(format!("write `[\"{default}\"]`")));
        }
        let span = path::is_absolute(node.folder()).then(|| node.span.clone());
        Ok(Self::new(words, node.folder(), span))
    }

    /// `role` is what the tool is for, and `variable` sets it for the native toolchain.
    pub fn not_found(&self, role: &str, variable: &str) -> Error {
        let error = Error::invalid(format!("cannot find the {role} `{}`", self.words[0]));
        match &self.span {
            Some(span) => error.at(span).hint("install it, or give its path"),
            None => error
                .hint(format!("install it, or name another with `{variable}` or `--toolchain`")),
        }
    }
}

pub fn compiler_variable(language: Language) -> &'static str {
    ["CC", "CXX"][language as usize]
}

/// The names to try for a program: Debian and others ship LLVM's only as `clang-19` and the like.
pub fn spellings(name: &str) -> impl Iterator<Item = String> {
    let versioned = ["clang", "clang++", "llvm-ar", "llvm-config", "llvm-strip"].contains(&name);
    let versions = (11..=30).rev().filter(move |_| versioned);
    std::iter::once(name.to_owned()).chain(versions.map(move |version| format!("{name}-{version}")))
}
