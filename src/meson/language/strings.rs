//! The methods of `str`. Positions count characters, not bytes.

use super::{Call, Object, Value, methods, sequence, size, version_matches};
use crate::{
    base::{Error, Result},
    meson::syntax::placeholder,
};

/// Each method, with the least and the most arguments that it takes.
const METHODS: &methods::Table = &[
    ("format", 0, usize::MAX),
    ("contains", 1, 1),
    ("startswith", 1, 1),
    ("endswith", 1, 1),
    ("join", 0, usize::MAX),
    ("replace", 2, 2),
    ("split", 0, 1),
    ("splitlines", 0, 0),
    ("strip", 0, 1),
    ("substring", 0, 2),
    ("to_int", 0, 0),
    ("to_lower", 0, 0),
    ("to_upper", 0, 0),
    ("underscorify", 0, 0),
    ("version_compare", 1, usize::MAX),
];

/// An absolute part discards those before it. Backslashes become slashes.
pub fn join_paths(parts: &[&str]) -> String {
    let mut path = String::new();
    for part in parts {
        if part.starts_with('/') {
            path.clear();
        } else if !path.is_empty() && !path.ends_with('/') {
            path.push('/');
        }
        path.push_str(part);
    }
    if path.contains('\\') { path.replace('\\', "/") } else { path }
}

pub fn method<O: Object>(text: &str, call: &mut Call<O>) -> Result<Value<O>> {
    if &*call.name != "format" {
        call.flatten();
    }
    methods::check("str", METHODS, call)?;
    call.only(&[])?;
    Ok(match &*call.name {
        "format" => format(text, call)?.into(),
        "contains" => text.contains(call.at(0)?.str()?).into(),
        "startswith" => text.starts_with(call.at(0)?.str()?).into(),
        "endswith" => text.ends_with(call.at(0)?.str()?).into(),
        "join" => {
            let parts = call.all_strs()?;
            let glue = text.len().saturating_mul(parts.len().saturating_sub(1));
            size::check_text(
                parts.iter().map(|part| part.len()).fold(glue, usize::saturating_add),
            )?;
            parts.join(text).into()
        }
        "replace" => {
            let (old, new) = (call.at(0)?.str()?, call.at(1)?.str()?);
            let growth = new.len().saturating_sub(old.len());
            size::check_text(text.matches(old).count().saturating_mul(growth))?;
            text.replace(old, new).into()
        }
        "split" => match call.optional_str(0)? {
            Some("") => return Err(call.at(0)?.span.error("cannot split at an empty string")),
            Some(separator) => array(text.split(separator))?,
            None => array(text.split(is_space).filter(|word| !word.is_empty()))?,
        },
        "splitlines" => array(text.replace("\r\n", "\n").split_terminator(ends_line))?,
        "strip" => match call.optional_str(0)? {
            Some(unwanted) => text.trim_matches(|c| unwanted.contains(c)).into(),
            None => text.trim_matches(is_space).into(),
        },
        "substring" => {
            let chars: Vec<char> = text.chars().collect();
            let kept =
                sequence::slice(chars.len(), call.optional_int(0)?, call.optional_int(1)?, 1);
            kept.map(|index| chars[index]).collect::<String>().into()
        }
        "to_int" => Value::Int(to_int(text).ok_or_else(|| {
            let shown = &text[..text.floor_char_boundary(80)];
            Error::invalid(format!("`{shown}` is not an integer that fits in 64 bits"))
        })?),
        "to_lower" => text.to_lowercase().into(),
        "to_upper" => text.to_uppercase().into(),
        "underscorify" => text.replace(|c: char| !c.is_ascii_alphanumeric(), "_").into(),
        _ => call.all_strs()?.iter().all(|wanted| version_matches(text, wanted)).into(),
    })
}

fn array<'a, O>(parts: impl Iterator<Item = &'a str>) -> Result<Value<O>> {
    let item = |(index, part): (usize, &str)| size::check_items(index).map(|()| Value::from(part));
    parts.enumerate().map(item).collect()
}

/// Meson takes this class and the next from Python, where they are wider than in Rust.
fn is_space(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\x1c'..='\x1f')
}

fn ends_line(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\x1c'..='\x1e' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

fn format<O: Object>(mut text: &str, call: &Call<O>) -> Result<String> {
    let is_number = |key: &str| key.bytes().all(|byte| byte.is_ascii_digit());
    let mut out = String::with_capacity(text.len());
    while let Some((before, key, after)) = placeholder(text, is_number) {
        let arg = key.parse().ok().and_then(|index: usize| call.positional.get(index));
        let arg = arg.ok_or_else(|| {
            Error::invalid(format!("`format` has no argument for `@{key}@`"))
                .hint("the first argument is `@0@`")
        })?;
        out.push_str(before);
        arg.value.print(&mut out, false).map_err(|error| error.at(&arg.span))?;
        text = after;
    }
    Ok(out + text)
}

fn to_int(text: &str) -> Option<i64> {
    let text = text.trim_matches(is_space);
    let unsigned = text.strip_prefix(['+', '-']).unwrap_or(text);
    let (radix, digits) = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &unsigned[2..]),
        [b'0', b'o' | b'O', ..] => (8, &unsigned[2..]),
        [b'0', b'b' | b'B', ..] => (2, &unsigned[2..]),
        _ => (10, unsigned),
    };
    // Single underscores may separate digits, and follow a prefix.
    if unsigned.split('_').any(str::is_empty) || digits.contains(['+', '-']) {
        return None;
    }
    let sign = &text[..text.len() - unsigned.len()];
    i64::from_str_radix(&format!("{sign}{}", digits.replace('_', "")), radix).ok()
}
