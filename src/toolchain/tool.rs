//! A program that a toolchain names, before it is looked for.

use super::debian_package;
use crate::base::{Error, Missing, Result, Span, path};
use crate::recipe::Node;

/// Their servers read files where tepui cannot see it, and tepui is a cache already.
const LAUNCHERS: [&str; 4] = ["ccache", "sccache", "distcc", "icecc"];

#[derive(Clone, Debug, Default)]
pub struct Tool {
    /// The program and its first arguments.
    pub words: Vec<String>,
    /// Where a toolchain file of the user's names it.
    span: Option<Span>,
    /// The variable that would choose another.
    variable: Option<&'static str>,
}

impl Tool {
    fn new(mut words: Vec<String>, folder: &str) -> Self {
        if words.len() > 1 && LAUNCHERS.contains(&path::file_name(&words[0])) {
            words.remove(0);
        }
        if words[0].contains("/ccache/") {
            words[0] = path::file_name(&words[0]).to_owned();
        } else if words[0].contains('/') {
            words[0] = path::resolve(folder, &words[0]);
        }
        Self { words, ..Self::default() }
    }

    pub fn named(name: &str, variable: Option<&'static str>) -> Self {
        Self { words: vec![name.into()], variable, span: None }
    }

    pub(super) fn from_variable(
        name: &'static str,
        words: Vec<String>,
        folder: &str,
    ) -> Option<Self> {
        (!words.is_empty()).then(|| Self { variable: Some(name), ..Self::new(words, folder) })
    }

    pub(super) fn from_file(node: &Node) -> Result<Self> {
        let words: Vec<String> =
            node.items().iter().map(|item| item.text().map(String::from)).collect::<Result<_>>()?;
        if words.is_empty() {
            return Err(node
                .span
                .error("this names no program")
                .hint("write it as in `[\"gcc\"]`"));
        }
        Ok(Self { span: own_span(node), ..Self::new(words, node.folder()) })
    }

    pub(super) fn from_folder(node: &Node) -> Result<Self> {
        Ok(Self {
            words: vec![path::resolve(node.folder(), node.text()?)],
            span: own_span(node),
            variable: None,
        })
    }

    /// `error`, pointed at where this is named.
    pub fn blame(&self, error: Error) -> Error {
        self.span.iter().fold(error, Error::at)
    }

    /// `role` is what the tool is for.
    pub fn not_found(&self, role: &str) -> Error {
        let package = debian_package(&self.words[0])
            .map_or(String::new(), |name| format!(" (Debian: {name})"));
        let other = self.variable.map_or("give its path in a toolchain file".into(), |name| {
            format!("name another with `{name}`")
        });
        let error = Error::invalid(format!("cannot find the {role} `{}`", self.words[0]))
            .for_want_of(Missing::Program(self.words[0].clone()));
        self.blame(error).hint(format!("install it{package}, or {other}"))
    }
}

fn own_span(node: &Node) -> Option<Span> {
    path::is_absolute(node.folder()).then(|| node.span.clone())
}

/// The names to try for a program: Debian and others ship LLVM's only as `clang-19` and the like.
pub fn spellings(name: &str) -> impl Iterator<Item = String> {
    let versioned = ["clang", "clang++", "llvm-ar", "llvm-config", "llvm-strip"].contains(&name);
    let versions = (11..=30).rev().filter(move |_| versioned);
    std::iter::once(name.to_owned()).chain(versions.map(move |version| format!("{name}-{version}")))
}
