//! Finds a folder's sources and headers, what each includes, and which have a `main`.

use crate::base::path::{self, EntryKind};
use crate::base::{Result, Roots};
use crate::model::Language;
use crate::sys::fs;

/// Files that mark another tool's build folder, or tepui's.
const BUILD_MARKS: [&str; 4] = [Roots::LOCK, "CMakeCache.txt", "meson-private", "CACHEDIR.TAG"];

pub struct File {
    /// From the project's folder.
    pub path: String,
    /// Each name, and whether it is in quotes.
    pub includes: Vec<(String, bool)>,
    pub has_main: bool,
}

pub fn is_header(file: &str) -> bool {
    matches!(path::extension(file), "h" | "hh" | "hpp" | "hxx" | "inc" | "inl")
}

/// Sorted by path. A folder that does not exist yet has none.
pub fn tree(top: &str) -> Result<Vec<File>> {
    let (mut files, mut unvisited) =
        (Vec::new(), Vec::from_iter(fs::exists(top).then(String::new)));
    while let Some(folder) = unvisited.pop() {
        for (name, kind) in fs::list(&path::join(top, &folder))? {
            let relative = path::join(&folder, &name);
            let real = path::join(top, &relative);
            if name.starts_with('.') {
                continue;
            } else if kind == EntryKind::Folder {
                let is_built = BUILD_MARKS.iter().any(|mark| fs::exists(&path::join(&real, mark)));
                unvisited.extend((!is_built).then_some(relative));
            } else if (Language::of(&name).is_some() || is_header(&name)) && fs::is_file(&real) {
                files.push(file(&relative, &String::from_utf8_lossy(&fs::read(&real)?)));
            }
        }
    }
    files.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(files)
}

pub fn file(path: &str, text: &str) -> File {
    let (mut includes, mut code) = (Vec::new(), String::new());
    // For each open conditional, whether its code is likely to be off, as a self-test's is.
    let mut off = Vec::new();
    for line in without_comments(text).lines() {
        let Some(directive) = line.trim_start().strip_prefix('#').map(str::trim_start) else {
            code.extend([line, "\n"].into_iter().filter(|_| !off.contains(&true)));
            continue;
        };
        let (word, rest) = directive
            .split_at(directive.find(|c: char| !c.is_alphabetic()).unwrap_or(directive.len()));
        let rest = rest.trim_start();
        match word {
            "if" | "ifdef" | "ifndef" => {
                off.push(word != "ifndef" && !rest.starts_with(['!', '1']))
            }
            "else" => off.last_mut().into_iter().for_each(|is_off| *is_off = !*is_off),
            "endif" => _ = off.pop(),
            "include" => {
                let name = rest.strip_prefix(['"', '<']).and_then(|it| it.split(['"', '>']).next());
                includes.extend(name.map(|name| (name.to_owned(), rest.starts_with('"'))));
            }
            _ => {}
        }
    }
    File { path: path.into(), includes, has_main: defines_main(&code) }
}

/// Strings go too, but for those of directives.
fn without_comments(mut text: &str) -> String {
    let mut kept = String::new();
    while let Some(start) = text.find(['/', '"', '\'']) {
        kept += &text[..start];
        text = &text[start..];
        let is_directive =
            kept.rsplit('\n').next().is_some_and(|it| it.trim_start().starts_with('#'));
        let (length, is_kept) = if text.starts_with("//") {
            (text.find('\n'), false)
        } else if let Some(comment) = text.strip_prefix("/*") {
            (comment.find("*/").map(|end| end + 4), false)
        } else if text.starts_with('/') {
            (Some(1), true)
        } else {
            (literal_length(text.as_bytes()), is_directive)
        };
        let (piece, rest) = text.split_at(length.unwrap_or(text.len()));
        kept += if is_kept { piece } else { " " };
        text = rest;
    }
    kept + text
}

/// An unclosed one, such as an apostrophe after `#error`, ends with its line.
fn literal_length(bytes: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        match *bytes.get(at)? {
            b'\\' => at += 2,
            b'\n' => return Some(at),
            byte if byte == bytes[0] => return Some(at + 1),
            _ => at += 1,
        }
    }
}

fn defines_main(code: &str) -> bool {
    code.match_indices("main").any(|(at, name)| {
        let (before, after) = (&code[..at], code[at + name.len()..].trim_start());
        let has_type = before.ends_with(char::is_whitespace)
            && ["int", "void", "auto"].iter().any(|it| before.trim_end().ends_with(it));
        has_type && after.starts_with('(') && after.matches(['{', ';']).next() == Some("{")
    })
}
