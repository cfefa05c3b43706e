//! Reads the preprocessor directives of a file, without evaluating any.
//!
//! Where a file is written in a way that this does not follow, it reports no guard and no leading
//! includes, which only means that less is precompiled.

use memchr::{memchr, memchr_iter, memmem};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Include {
    pub name: String,
    pub angled: bool,
}

/// What makes a second inclusion do nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Guard {
    Macro(String),
    Once,
}

#[derive(Debug, Default)]
pub struct Scan {
    pub size: usize,
    pub guard: Option<Guard>,
    /// Every literal include, whatever conditions surround it.
    pub includes: Vec<Include>,
    /// How many of them come first, with nothing before or between them but the guard.
    pub leading: usize,
}

enum Line {
    Directive {
        name: String,
        rest: String,
    },
    /// Any number of lines that are not directives.
    Code,
}

impl Line {
    fn parts(&self) -> (&str, &str) {
        if let Self::Directive { name, rest } = self { (name, rest) } else { ("", "") }
    }

    fn include(&self) -> Option<Include> {
        let ("include" | "include_next", rest) = self.parts() else { return None };
        let (angled, close) = if rest.starts_with('<') { (true, '>') } else { (false, '"') };
        let name = rest.strip_prefix(['<', '"'])?.strip_suffix(close)?;
        (!name.is_empty() && !name.contains([close, '\\', '\u{fffd}']))
            .then(|| Include { name: name.into(), angled })
    }

    fn defines(&self, wanted: &str) -> bool {
        matches!(self.parts(), ("define", rest) if rest.split_whitespace().next() == Some(wanted))
    }
}

pub fn scan(bytes: &[u8]) -> Scan {
    let (lines, understood) = lines(bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes));
    let guard = if understood { guard(&lines) } else { None };
    let body = match &guard {
        Some(Guard::Once) => &lines[1..],
        Some(Guard::Macro(name)) if lines[1].defines(name) => &lines[2..],
        None if understood => &lines,
        _ => &[],
    };
    let leading = body
        .iter()
        .take_while(|line| line.parts().0 == "include" && line.include().is_some())
        .count();
    Scan {
        size: bytes.len(),
        guard,
        includes: lines.iter().filter_map(Line::include).collect(),
        leading,
    }
}

fn guard(lines: &[Line]) -> Option<Guard> {
    let name = match lines.first()?.parts() {
        ("pragma", "once") => return Some(Guard::Once),
        ("ifndef", name) => name,
        ("if", test) => {
            let operand = test
                .strip_prefix('!')?
                .trim_start()
                .strip_prefix("defined")
                .filter(|rest| rest.starts_with([' ', '\t', '(']))?
                .trim();
            operand
                .strip_prefix('(')
                .and_then(|inner| inner.strip_suffix(')'))
                .unwrap_or(operand)
                .trim()
        }
        _ => return None,
    };
    let (mut depth, mut defined) = (0, false);
    for (index, line) in lines.iter().enumerate() {
        match line.parts() {
            ("if" | "ifdef" | "ifndef", _) => depth += 1,
            ("else" | "elif" | "elifdef" | "elifndef", _) if depth == 1 => return None,
            ("undef", undefined) if undefined == name => return None,
            ("endif", _) if depth == 1 => {
                let is_whole =
                    defined && index + 1 == lines.len() && crate::base::text::is_c_identifier(name);
                return is_whole.then(|| Guard::Macro(name.into()));
            }
            ("endif", _) => depth -= 1,
            _ => defined |= depth == 1 && line.defines(name),
        }
    }
    None
}

/// The logical lines without comments, and whether they can be trusted.
fn lines(bytes: &[u8]) -> (Vec<Line>, bool) {
    let (text, mut understood) = splice(bytes);
    let mut lines = Vec::new();
    let mut directive: Option<Vec<u8>> = None;
    let (mut at, mut starts_line) = (0, true);
    while let Some(rest @ &[first, ..]) = text.get(at..) {
        let line_length = || memchr(b'\n', rest).unwrap_or(rest.len());
        let (length, is_blank) = match (first, rest.get(1)) {
            (b'\n', _) => {
                lines.extend(directive.take().map(|text| finish_directive(&text)));
                (at, starts_line) = (at + 1, true);
                continue;
            }
            (b' ' | b'\t' | b'\r' | b'\x0b' | b'\x0c', _) => (1, true),
            (b'/', Some(b'/')) => (line_length(), true),
            (b'/', Some(b'*')) => {
                (memmem::find(&rest[2..], b"*/").map_or(rest.len(), |end| end + 4), true)
            }
            (b'#', _) if starts_line => {
                (directive, starts_line, at) = (Some(Vec::new()), false, at + 1);
                continue;
            }
            (b'"' | b'\'', _) => (literal_length(&rest[..line_length()]), false),
            _ => (word_length(rest), false),
        };
        let token = &rest[..length];
        // A raw string can hold anything that looks like a directive, and `%:` is another `#`.
        let is_raw = rest.get(length) == Some(&b'"')
            && [&b"R"[..], b"LR", b"uR", b"UR", b"u8R"].contains(&token);
        understood &= !(is_raw || starts_line && rest.starts_with(b"%:"));
        match &mut directive {
            Some(text) => text.extend(if is_blank { b" " } else { token }),
            None if !is_blank && !matches!(lines.last(), Some(Line::Code)) => {
                lines.push(Line::Code)
            }
            None => {}
        }
        (at, starts_line) = (at + length, starts_line && is_blank);
    }
    (lines, understood)
}

/// Joins lines that end in a backslash, and ends the text with a line break. Also says whether the
/// line endings are plain ones, and there is no trigraph that could change them or start a directive.
fn splice(bytes: &[u8]) -> (Vec<u8>, bool) {
    let mut understood = memchr_iter(b'\r', bytes).all(|at| bytes.get(at + 1) == Some(&b'\n'))
        && !memmem::find_iter(bytes, b"??").any(|at| {
            bytes[at + 2..]
                .iter()
                .find(|&&byte| byte != b'?')
                .is_some_and(|byte| b"=/'".contains(byte))
        });
    let mut text = Vec::with_capacity(bytes.len() + 1);
    for line in bytes.split(|&byte| byte == b'\n') {
        let line = line.strip_suffix(b"\r").unwrap_or(line);
        match line.strip_suffix(b"\\") {
            Some(continued) => text.extend_from_slice(continued),
            None => {
                understood &= !line.trim_ascii_end().ends_with(b"\\");
                text.extend_from_slice(line);
                text.push(b'\n');
            }
        }
    }
    text.push(b'\n');
    (text, understood)
}

/// An unclosed literal ends with its line.
fn literal_length(line: &[u8]) -> usize {
    let mut at = 1;
    while at < line.len() && line[at] != line[0] {
        at += if line[at] == b'\\' { 2 } else { 1 };
    }
    line.len().min(at + 1)
}

/// A name, a number with its digit separators, or one other byte.
fn word_length(text: &[u8]) -> usize {
    let in_word = |byte: &u8| {
        byte.is_ascii_alphanumeric() || *byte == b'_' || *byte == b'\'' && text[0].is_ascii_digit()
    };
    text.iter().take_while(|byte| in_word(byte)).count().max(1)
}

fn finish_directive(text: &[u8]) -> Line {
    let text = String::from_utf8_lossy(text);
    let text = text.trim();
    let (name, rest) = text.split_at(
        text.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(text.len()),
    );
    Line::Directive { name: name.into(), rest: rest.trim_start().into() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn leading(text: &str) -> Vec<String> {
        let scan = scan(text.as_bytes());
        scan.includes.into_iter().take(scan.leading).map(|include| include.name).collect()
    }

    #[test]
    fn leading_includes_end_at_anything_else() {
        assert_eq!(
            leading(
                "/* #define X */\n#include <a.h> // why\n # inc\\\nlude \"b.h\"\nint x;\n#include <c.h>"
            ),
            ["a.h", "b.h"]
        );
        for stop in [
            "#define X",
            "#pragma pack(1)",
            "#if 1",
            "#include NAME",
            "#include_next <n.h>",
            "#include <x.h> extra",
        ] {
            assert_eq!(
                leading(&format!("#include <a.h>\n{stop}\n#include <b.h>\n")),
                ["a.h"],
                "{stop}"
            );
        }
        assert_eq!(
            leading("\u{feff}#include <a.h>\r\n// x \\\r\n#include <hidden.h>\r\n#include <b.h>"),
            ["a.h", "b.h"]
        );
    }

    #[test]
    fn a_guard_must_enclose_the_whole_file() {
        let guard = |text: &str| scan(text.as_bytes()).guard;
        let named = Some(Guard::Macro("G".into()));
        assert_eq!(
            guard("// c\n#ifndef G\n#define G 1\n#if A\n#else\n#endif\n#endif /* G */\n"),
            named
        );
        assert_eq!(guard("#if !defined(G)\nint x;\n#define G\n#endif"), named);
        assert_eq!(guard("#pragma once\nint x;"), Some(Guard::Once));
        for open in [
            "int x;\n#ifndef G\n#define G\n#endif",
            "#ifndef G\n#define G\n#endif\nint x;",
            "#ifndef G\n#define G\n#else\n#endif",
            "#ifndef G\n#define OTHER\n#endif",
            "#ifndef G\n#if A\n#define G\n#endif\n#endif",
            "#ifndef G\n#define G\n#undef G\n#endif",
            "#if !defined(G) || B\n#define G\n#endif",
            "#ifndef G\n#define G\nauto s = R\"(\n#if\n)\";\n#endif\n#endif",
        ] {
            assert_eq!(guard(open), None, "{open}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 4000, rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn line_endings_and_a_mark_change_nothing(pieces in prop::collection::vec(prop::sample::select(&[
            "#ifndef G\n", "#define G\n", "#endif\n", "#include <a>\n", "#include \"é\"\n", "#pragma once\n",
            "\n", "\\\n", "\\", "/*", "*/", "//", "\"", "'", "R", "1", "#", " ", "??", "/", "%:", "\0",
        ][..]), 0..14)) {
            let text = pieces.concat();
            let (plain, saved) = (scan(text.as_bytes()), scan(format!("\u{feff}{}", text.replace('\n', "\r\n")).as_bytes()));
            prop_assert!(plain.leading <= plain.includes.len());
            prop_assert_eq!((plain.guard, plain.includes, plain.leading), (saved.guard, saved.includes, saved.leading));
        }
    }
}
