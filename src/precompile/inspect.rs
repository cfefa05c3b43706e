//! Decides from the preprocessor's own output whether a prefix may be precompiled, and for whom.

use super::route::{Route, Sources};
use super::scan::Guard;
use crate::base::preprocessor::line_marker;
use crate::base::{Digest, Map, Roots, Set, path};
use memchr::memmem;
use serde::{Deserialize, Serialize};

/// These expand differently in a header of our own.
const POSITIONAL: [&str; 4] =
    ["__BASE_FILE__", "__INCLUDE_LEVEL__", "__COUNTER__", "__TIMESTAMP__"];
/// These would keep the time at which the header was precompiled.
const TIMED: [&str; 2] = ["__DATE__", "__TIME__"];

/// A prefix whose content is harmless.
pub struct Inspection {
    files: Vec<File>,
    flags: Vec<u8>,
}

struct File {
    path: String,
    /// The step during which it was first read.
    step: usize,
    bytes: Vec<u8>,
}

/// What has to be known of a precompiled header to use it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Approval {
    /// The values of [`Route::way`] that were looked at, and those for which it is exact.
    pub seen: Vec<Digest>,
    pub ways: Vec<Digest>,
    /// Every file in it.
    pub files: Vec<String>,
    /// The content of those with `#pragma once`. GCC knows them by content alone afterwards.
    pub once: Vec<Digest>,
}

impl Approval {
    /// Whether a compile's messages may be due to the header. One that points into it names the
    /// wrong includer, and a source with nothing but includes now looks empty.
    pub fn shows_in(&self, log: &str) -> bool {
        let signs = [Roots::PREFIX_HEADER, "empty translation unit"];
        !log.is_empty()
            && self.files.iter().map(String::as_str).chain(signs).any(|sign| log.contains(sign))
    }
}

impl Inspection {
    /// Goes before the first include of the text to preprocess, and after each.
    pub const SEPARATOR: &str = "#pragma tepui next\n";

    /// `preprocessed` comes from `-E -dD`. The error says why the prefix must be compiled plainly.
    pub fn new(
        preprocessed: &str,
        route: &Route,
        length: usize,
        flags: &[String],
        sources: &dyn Sources,
    ) -> Result<Self, String> {
        let mut entered: indexmap::IndexMap<&str, (usize, bool)> = Default::default();
        let mut pragmas = Pragmas::default();
        let (mut predefined, mut undefined) =
            (Set::from_iter(["__FILE__", "__LINE__"]), Set::default());
        let is_guard = |name: &str| {
            route.steps[..length]
                .iter()
                .any(|step| matches!(&step.guard, Guard::Macro(guard) if guard == name))
        };
        let mut separators = 0usize;
        for line in preprocessed.lines().map(str::trim_start).filter(|line| line.starts_with('#')) {
            let (directive, rest) = line.split_once(' ').unwrap_or((line, ""));
            let name = rest.split([' ', '(']).next().unwrap_or(rest);
            match (directive, separators) {
                _ if line == Self::SEPARATOR.trim_end() => separators += 1,
                ("#define", 0) => _ = predefined.insert(name),
                ("#undef", 0) => _ = predefined.remove(name),
                ("#define", _) => _ = undefined.remove(name),
                ("#undef", _) if !is_guard(name) => _ = undefined.insert(name),
                ("#pragma", _) if pragmas.allow(rest) => {}
                _ => match line_marker(line).ok_or_else(|| format!("it has `{line}`"))? {
                    (path, marks) if marks.starts_with(" 1") && !path.starts_with('<') => {
                        entered
                            .entry(path)
                            .or_insert((separators.saturating_sub(1), marks.contains('3')));
                    }
                    _ => {}
                },
            }
        }
        if separators != length + 1 || pragmas.0.values().any(|&depth| depth > 0) {
            return Err("a pragma is still in force at its end".into());
        }
        // Loading a header adds its macros to those of the compile, and removes none.
        if let Some(name) = undefined.intersection(&predefined).next() {
            return Err(format!("it undefines `{name}`"));
        }
        if reserves_a_register(preprocessed) {
            return Err("it has a register variable".into());
        }

        let flags = flags.join("\n").into_bytes();
        let mut files = Vec::new();
        for (path, (step, system)) in entered {
            let bytes = sources.read(path).ok_or_else(|| format!("`{path}` cannot be read"))?;
            // Where the search goes on from depends on how the header was found.
            let resumes =
                (!system).then_some(["include_next", "__has_include_next"]).into_iter().flatten();
            if let Some(word) = POSITIONAL
                .into_iter()
                .chain(TIMED)
                .chain(resumes)
                .find(|word| has_word(&bytes, word) || has_word(&flags, word))
            {
                return Err(format!("`{path}` uses `{word}`"));
            }
            // GCC forgets which warnings a template had silenced, and each user would compile twice.
            if !system
                && has_word(&bytes, "template")
                && memmem::find(&bytes, b"pragma GCC diagnostic").is_some()
            {
                return Err(format!("`{path}` silences warnings, and has templates"));
            }
            files.push(File {
                path: path.strip_prefix("./").unwrap_or(path).to_owned(),
                step,
                bytes,
            });
        }
        Ok(Self { files, flags })
    }

    /// `routes` are those of the sources that start with this prefix.
    pub fn approve<'a>(
        &self,
        routes: impl Iterator<Item = &'a Route>,
        length: usize,
        sources: &dyn Sources,
    ) -> Approval {
        let distinct: indexmap::IndexMap<Digest, &Route> =
            routes.map(|route| (route.way(length), route)).collect();
        let mut first_sight: Map<(String, usize), bool> = Map::default();
        let mut is_exact = |route: &Route| {
            route.enclosing(length).all(|(index, step)| {
                let key = (format!("{} {}", step.path, step.opened_at), index.min(length));
                *first_sight.entry(key).or_insert_with(|| {
                    self.can_be_entered_late(
                        &step.path,
                        &step.guard,
                        step.opened_at..index,
                        sources,
                    )
                })
            })
        };
        let is_once =
            |file: &&File| has_word(&file.bytes, "once") && has_word(&file.bytes, "pragma");
        Approval {
            seen: distinct.keys().copied().collect(),
            ways: distinct
                .into_iter()
                .filter(|(_, route)| is_exact(route))
                .map(|(way, _)| way)
                .collect(),
            files: self.files.iter().map(|file| file.path.clone()).collect(),
            once: self.files.iter().filter(is_once).map(|file| Digest::of(&file.bytes)).collect(),
        }
    }

    /// A source reads the steps in `inside` from within `header`, but we read them before it. That
    /// is the same unless they include it back, or something looks at its guard.
    fn can_be_entered_late(
        &self,
        header: &str,
        guard: &Guard,
        inside: std::ops::Range<usize>,
        sources: &dyn Sources,
    ) -> bool {
        let Some(content) = sources.read(header) else { return false };
        let earlier = || self.files.iter().filter(|file| file.step < inside.end);
        match earlier().find(|file| file.bytes == content) {
            // It was complete before the source named it, so naming it does nothing either way.
            Some(file) => {
                file.step < inside.start && path::normalize(&file.path) == path::normalize(header)
            }
            None => match guard {
                Guard::Macro(name) => {
                    !has_word(&self.flags, name)
                        && !earlier().any(|file| has_word(&file.bytes, name))
                }
                Guard::Once => true,
            },
        }
    }
}

/// GCC does not save which registers a header has set aside with `register ... asm(...)`.
fn reserves_a_register(preprocessed: &str) -> bool {
    let declarations = preprocessed.match_indices("register").filter(|&(at, word)| {
        has_word(
            &preprocessed.as_bytes()
                [at.saturating_sub(1)..preprocessed.len().min(at + word.len() + 1)],
            word,
        )
    });
    let mut declarations = declarations.filter_map(|(at, _)| preprocessed[at..].split(';').next());
    declarations.any(|declaration| {
        ["asm", "__asm", "__asm__"].iter().any(|word| has_word(declaration.as_bytes(), word))
    })
}

fn has_word(bytes: &[u8], word: &str) -> bool {
    let in_name =
        |at: usize| bytes.get(at).is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
    let follows_option = |at: usize| bytes[..at].ends_with(b"-D") || bytes[..at].ends_with(b"-U");
    memmem::find_iter(bytes, word)
        .any(|at| (!in_name(at.wrapping_sub(1)) || follows_option(at)) && !in_name(at + word.len()))
}

/// GCC forgets the state of pragmas when it loads a header, so each must end where it began.
/// This counts how deep each kind is pushed.
#[derive(Default)]
struct Pragmas(Map<&'static str, usize>);

impl Pragmas {
    fn allow(&mut self, pragma: &str) -> bool {
        let words: Vec<&str> = pragma
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .filter(|word| !word.is_empty())
            .collect();
        let (kind, change) = match words[..] {
            ["GCC" | "clang", "diagnostic", "push"] => ("diagnostic", 1),
            ["GCC" | "clang", "diagnostic", "pop"] => ("diagnostic", -1),
            // Losing this can only add a warning, and that names the header.
            ["GCC" | "clang", "diagnostic", "ignored", ..] => ("diagnostic", 0),
            ["GCC", "visibility", "push", ..] => ("visibility", 1),
            ["GCC", "visibility", "pop"] => ("visibility", -1),
            ["GCC", "push_options"] => ("options", 1),
            ["GCC", "pop_options"] => ("options", -1),
            ["GCC", "target", ..] => ("options", 0),
            ["pack", "push", ..] => ("pack", 1),
            ["pack", "pop"] => ("pack", -1),
            _ => return false,
        };
        let depth = self.0.entry(kind).or_default();
        let allowed = *depth > 0 || change > 0;
        *depth = depth.saturating_add_signed(change);
        allowed
    }
}
