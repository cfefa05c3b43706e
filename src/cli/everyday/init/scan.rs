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
    /// The functions and variables that it seems to define for other files.
    pub symbols: Vec<String>,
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
            } else if (Language::of(&name).is_some() || Language::is_header(&name))
                && fs::is_file(&real)
            {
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
    let text = text.trim_start_matches('\u{feff}').replace("\\\r\n", "").replace("\\\n", "");
    for line in without_comments(&text).lines() {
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
    File { path: path.into(), includes, has_main: defines_main(&code), symbols: symbols(&code) }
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
        } else if text.starts_with('/') || text.starts_with('\'') && ends_in_number(&kept) {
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

fn is_in_word(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// An apostrophe then separates digits.
fn ends_in_number(code: &str) -> bool {
    let last = code.rsplit(|it| !is_in_word(it) && it != '\'').next();
    last.is_some_and(|word| word.starts_with(|it: char| it.is_ascii_digit()))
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
        // Old C may leave out the type, and declares parameters after the brackets.
        let is_first = before.trim_end().chars().last().is_none_or(|it| ";}".contains(it));
        let rest = after.split_once(')').map_or("", |(_, rest)| rest.trim_start());
        let has_body = rest.matches(['{', ';']).next() == Some("{")
            || ["int", "char", "const", "register"].iter().any(|it| rest.starts_with(it));
        (has_type || is_first) && after.starts_with('(') && has_body
    })
}

fn symbols(code: &str) -> Vec<String> {
    // For each open brace, what it puts before names; or nothing, if it hides them.
    let (mut found, mut scopes) = (Vec::new(), Vec::<Option<String>>::new());
    for piece in code.split_inclusive(['{', '}', ';']) {
        let head = piece.split(['(', '=', '[']).next().unwrap_or_default();
        let words = head.split(|it| !is_in_word(it) && it != ':').filter(|it| !it.is_empty());
        let words = Vec::from_iter(words);
        let is_definition = match piece[head.len()..].starts_with('(') {
            true => piece.ends_with('{'),
            false => piece.contains('='),
        };
        let is_local = |word: &&str| ["static", "inline", "template", "using"].contains(word);
        if let [_, .., name] = words[..]
            && is_definition
            && !words.iter().any(is_local)
        {
            let scope: Option<String> = scopes.iter().cloned().collect();
            found.extend(scope.map(|scope| scope + name));
        }
        match (piece.chars().last(), &words[..]) {
            (Some('{'), ["namespace", name]) => scopes.push(Some(format!("{name}::"))),
            (Some('{'), ["extern"]) => scopes.push(Some(String::new())),
            (Some('{'), _) => scopes.push(None),
            (Some('}'), _) => _ = scopes.pop(),
            _ => {}
        }
    }
    found
}
