//! What the text between quotes means: line ends, escapes and placeholders.

use super::ast::Piece;
use crate::base::{Error, Result, text::is_c_identifier};
use std::borrow::Cow;

/// Whether a variable may be called `text`.
pub fn is_name(text: &str) -> bool {
    is_c_identifier(text)
}

pub fn decode(raw: &str, escapes: bool) -> Result<Cow<'_, str>> {
    if memchr::memchr2(b'\r', b'\\', raw.as_bytes()).is_none() {
        return Ok(raw.into());
    }
    let text = raw.replace("\r\n", "\n").replace('\r', "\n");
    if !escapes {
        return Ok(text.into());
    }
    let mut decoded = String::with_capacity(text.len());
    let mut rest = text.as_str();
    while let Some((before, after)) = rest.split_once('\\') {
        // A backslash that starts no escape stands for itself.
        let (meaning, length) = escape(after)?.unwrap_or(('\\', 0));
        decoded.push_str(before);
        decoded.push(meaning);
        rest = &after[length..];
    }
    Ok((decoded + rest).into())
}

/// The character that a backslash before `text` stands for, and how much of `text` that takes.
fn escape(text: &str) -> Result<Option<(char, usize)>> {
    let digits = |from: usize, most, radix| {
        text[from..].chars().take(most).take_while(|c| c.is_digit(radix)).count()
    };
    let (from, length, radix) = match text.as_bytes() {
        [b'0'..=b'7', ..] => (0, digits(0, 3, 8), 8),
        [b'x', ..] if digits(1, 2, 16) == 2 => (1, 3, 16),
        [b'u', ..] if digits(1, 4, 16) == 4 => (1, 5, 16),
        [b'U', ..] if digits(1, 8, 16) == 8 => (1, 9, 16),
        [b'N', b'{', next, ..] if *next != b'}' && text.contains('}') => {
            return Err(Error::invalid("tepui does not know Unicode characters by name")
                .hint("write the character itself, or its number as in `\\u00e9`"));
        }
        _ => {
            let index = text.bytes().next().and_then(|byte| memchr::memchr(byte, b"\\'abfnrtv"));
            return Ok(index.map(|index| (b"\\'\x07\x08\x0c\n\r\t\x0b"[index].into(), 1)));
        }
    };
    match u32::from_str_radix(&text[from..length], radix).ok().and_then(char::from_u32) {
        Some(meaning) => Ok(Some((meaning, length))),
        None => Err(Error::invalid(format!("`\\{}` is not a character", &text[..length]))),
    }
}

/// Splits at the first `@key@` whose key is `wanted`: the text before, the key, the text after.
pub fn placeholder(text: &str, wanted: impl Fn(&str) -> bool) -> Option<(&str, &str, &str)> {
    let mut signs = memchr::memchr_iter(b'@', text.as_bytes());
    let mut open = signs.next()?;
    for close in signs {
        let key = &text[open + 1..close];
        if !key.is_empty() && wanted(key) {
            return Some((&text[..open], key, &text[close + 1..]));
        }
        open = close;
    }
    None
}

pub fn pieces(mut text: &str) -> Vec<Piece> {
    let mut pieces = Vec::new();
    while let Some((before, name, after)) = placeholder(text, is_name) {
        pieces.extend([Piece::Text(before.into()), Piece::Variable(name.into())]);
        text = after;
    }
    pieces.push(Piece::Text(text.into()));
    pieces
}
