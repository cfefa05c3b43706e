//! Reads from a compiler's output which files of a unit do not mean there what they mean alone.

use crate::base::preprocessor::line_marker;
use crate::base::{Map, Set, path, text};
use std::hash::{Hash, Hasher};

/// Each inclusion of a file that is no system header, with a hash of the code that came of it.
pub struct Expansion(Set<(String, u64)>);

impl Expansion {
    pub fn read(preprocessed: &str) -> Self {
        let mut inclusions = Set::default();
        // `None` stands for a system header.
        let mut open: Vec<Option<(String, rustc_hash::FxHasher)>> = Vec::new();
        let mut close = |file: Option<(String, rustc_hash::FxHasher)>| {
            inclusions.extend(file.map(|(name, code)| (name, code.finish())))
        };
        for line in preprocessed.lines() {
            match line_marker(line) {
                Some((name, flags)) if open.is_empty() || flags.starts_with(" 1") => {
                    let is_code = !flags.contains('3') && !name.starts_with('<');
                    open.push(
                        is_code.then(|| (path::normalize(&unescape(name)), Default::default())),
                    );
                }
                Some((_, flags)) if flags.starts_with(" 2") && open.len() > 1 => {
                    close(open.pop().flatten())
                }
                Some(_) => {}
                None => {
                    if let Some(Some((_, code))) = open.last_mut() {
                        line.split_whitespace().for_each(|word| word.hash(code));
                    }
                }
            }
        }
        open.into_iter().for_each(close);
        Self(inclusions)
    }

    /// A file whose code is not the same in `unit`.
    pub fn changed_in(&self, unit: &Self) -> Option<&str> {
        self.0
            .iter()
            .filter(|inclusion| !unit.0.contains(inclusion))
            .map(|(file, _)| file.as_str())
            .min()
    }
}

/// Compilers write `\` twice in a line marker, and Clang writes other scripts as octal bytes.
fn unescape(name: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), name);
    while let Some((before, after)) = rest.split_once('\\') {
        bytes.extend(before.bytes());
        let octal = after.get(..3).and_then(|digits| u8::from_str_radix(digits, 8).ok());
        bytes.push(octal.unwrap_or(b'\\'));
        rest =
            if octal.is_some() { &after[3..] } else { after.strip_prefix('\\').unwrap_or(after) };
    }
    bytes.extend(rest.bytes());
    String::from_utf8_lossy(&bytes).into_owned()
}

/// A pragma that changes code, and that nothing has undone by the end of the text.
pub fn lasting_pragma(preprocessed: &str) -> Option<String> {
    // For each kind, the setting in force and those that were pushed below it.
    let mut stacks: [Vec<Option<&str>>; 3] = std::array::from_fn(|_| vec![None]);
    for line in preprocessed.lines().filter(|line| line.starts_with("#pragma")) {
        let words: Vec<&str> = text::words(line).skip(1).collect();
        let (kind, rest) = match &words[..] {
            ["pack", rest @ ..] => (0, rest),
            ["GCC", "visibility", rest @ ..] => (1, rest),
            ["GCC", rest @ ..]
                if rest.first().is_some_and(|word| {
                    ["optimize", "target"].contains(word) || word.ends_with("_options")
                }) =>
            {
                (2, rest)
            }
            _ => continue,
        };
        let stack = &mut stacks[kind];
        let top = stack.len() - 1;
        match rest {
            ["push" | "push_options"] => stack.push(stack[top]),
            ["push", ..] => stack.push(Some(line)),
            ["pop" | "pop_options", ..] => stack.truncate(top.max(1)),
            [] | ["reset_options"] => stack[top] = None,
            _ => stack[top] = Some(line),
        }
    }
    stacks.iter().find_map(|stack| *stack.last()?).map(String::from)
}

/// The macros that one of `files` defines after another of them did.
pub fn redefined_macros(log: &str, files: &[&str]) -> Vec<String> {
    let (mut found, mut latest) = (Vec::new(), None);
    for line in log.lines() {
        let is_in_source = position(line, files).is_some();
        if line.contains(" redefined") {
            let name = line
                .rsplit([':'])
                .next()
                .and_then(|message| message.split(['"', '\'', '‘', '’']).nth(1));
            latest = name.filter(|name| text::is_c_identifier(name));
        } else if line.contains("previous definition") {
            found.extend(latest.take().filter(|_| is_in_source).map(String::from));
        }
    }
    found
}

/// The one of `files` that a line of a compiler's messages is about.
fn position(line: &str, files: &[&str]) -> Option<usize> {
    let line =
        line.trim_start().trim_start_matches("In file included ").trim_start_matches("from ");
    let line = line.trim_start_matches("./");
    files.iter().position(|file| line.strip_prefix(file).is_some_and(|rest| rest.starts_with(':')))
}

/// Each of `files` that an error arose in, with the first such error.
pub fn blame(log: &str, files: &[&str]) -> Map<usize, String> {
    let (mut blamed, mut current) = (Map::default(), None);
    let mut chain = None;
    for line in log.lines() {
        let here = position(line, files);
        // The files that lead to a note are those of the earlier definition.
        if line.contains(": note: ") {
            chain = None;
            continue;
        }
        chain = here.or(chain);
        if let Some((_, message)) = line.split_once(" error: ") {
            current = chain.take().or(current);
            if let Some(index) = current {
                blamed.entry(index).or_insert_with(|| message.to_owned());
            }
        }
    }
    blamed
}
