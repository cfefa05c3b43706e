//! Splits a string into text and `${...}` expressions, and turns values back into text.

use super::scope::Absent;
use crate::base::{Error, Result, limits, text};
use minijinja::Value;
use minijinja::value::ValueKind;

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Text(&'a str),
    Expression(&'a str),
}

/// `$${` stands for a literal `${`.
pub fn split(mut text: &str) -> Result<Vec<Piece<'_>>> {
    let mut pieces = Vec::new();
    while let Some((before, after)) = text.split_once("${") {
        if let Some(before) = before.strip_suffix('$') {
            pieces.extend([Piece::Text(before), Piece::Text("${")]);
            text = after;
            continue;
        }
        let unclosed =
            || Error::invalid("this `${` is never closed").hint("write `$${` for a literal `${`");
        let end = closing_brace(after).ok_or_else(unclosed)?;
        pieces.extend([Piece::Text(before), Piece::Expression(&after[..end])]);
        text = &after[end + 1..];
    }
    pieces.push(Piece::Text(text));
    pieces.retain(|piece| *piece != Piece::Text(""));
    Ok(pieces)
}

fn closing_brace(text: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0usize, None);
    let mut characters = text.char_indices();
    while let Some((at, c)) = characters.next() {
        match (c, quote) {
            ('\\', Some(_)) => _ = characters.next(),
            (_, Some(open)) if c == open => quote = None,
            (_, Some(_)) => {}
            ('\'' | '"', None) => quote = Some(c),
            ('{', None) => depth += 1,
            ('}', None) if depth == 0 => return Some(at),
            ('}', None) => depth -= 1,
            _ => {}
        }
    }
    None
}

pub fn is_list(value: &Value) -> bool {
    matches!(value.kind(), ValueKind::Seq | ValueKind::Iterable)
}

pub fn to_text(value: &Value) -> Result<String> {
    if let Some(Absent(why)) = value.downcast_object_ref() {
        return Err(Error::invalid(why).hint("guard this use with `when`"));
    }
    match value.kind() {
        ValueKind::Bool => Ok(value.is_true().to_string()),
        ValueKind::String | ValueKind::Number => match value.to_string() {
            text if text.contains('\0') => Err(Error::invalid("text cannot hold a NUL character")),
            text => Ok(text),
        },
        _ if is_list(value) => Err(Error::invalid("expected text, found a list")
            .hint("give it as an array item of its own, or write `| join(',')`")),
        _ => Err(Error::invalid("expected text, a number, true or false")
            .hint("name one of the value's fields")),
    }
}

/// The size of `value`, or an error if it is too large. Lazy lists are walked no further than that.
pub fn measure(value: &Value) -> Result<usize> {
    fn walk(value: &Value, size: &mut usize) {
        *size += 1 + value.as_str().map_or(0, str::len);
        if let (true, Ok(mut items)) = (is_list(value), value.try_iter()) {
            while let Some(item) = items.next().filter(|_| *size <= limits::VALUE_SIZE) {
                walk(&item, size);
            }
        }
    }
    let mut size = 0;
    walk(value, &mut size);
    if size > limits::VALUE_SIZE { Err(too_large(limits::VALUE_SIZE)) } else { Ok(size) }
}

pub fn has_undefined(value: &Value) -> bool {
    value.is_undefined()
        || is_list(value)
            && value.try_iter().is_ok_and(|mut items| items.any(|item| has_undefined(&item)))
}

pub fn too_large(limit: usize) -> Error {
    Error::invalid(format!("this expands past the limit of {}", text::size(limit as u64)))
}

/// Compares dotted versions number by number, against a limit such as `>= 1.2`.
pub fn version_matches(version: &str, limits: &str) -> Result<bool> {
    let numbers = |version: &str| {
        let parts = version.split(|c: char| !c.is_ascii_digit()).filter(|part| !part.is_empty());
        let mut numbers: Vec<u128> = parts.map(|part| part.parse().unwrap_or(u128::MAX)).collect();
        while numbers.pop_if(|last| *last == 0).is_some() {}
        numbers
    };
    limits.split(',').try_fold(true, |holds, limit| {
        let (operator, wanted) =
            limit.split_at(limit.find(|c: char| c.is_ascii_digit()).unwrap_or(0));
        let order = numbers(version).cmp(&numbers(wanted));
        let this = match operator.trim() {
            ">=" => order.is_ge(),
            ">" => order.is_gt(),
            "<=" => order.is_le(),
            "<" => order.is_lt(),
            "!=" => order.is_ne(),
            "" if version.strip_prefix(wanted.trim()).is_some_and(|rest| rest.starts_with('.')) => {
                true
            }
            "=" | "==" | "" if wanted.starts_with(|c: char| c.is_ascii_digit()) => order.is_eq(),
            _ => {
                let error = Error::invalid(format!("`{}` is no version limit", limit.trim()));
                return Err(error.hint("write limits such as `>= 1.2, < 2`"));
            }
        };
        Ok(holds && this)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use Piece::*;

    #[test]
    fn braces_in_strings_and_maps_do_not_close_an_expression() {
        assert_eq!(split("a${'}'}b").unwrap(), [Text("a"), Expression("'}'"), Text("b")]);
        assert_eq!(split("${ {'k': 1}.k }").unwrap(), [Expression(" {'k': 1}.k ")]);
        assert_eq!(split("$${HOME} $x").unwrap(), [Text("${"), Text("HOME} $x")]);
        assert!(split("${open").is_err());
    }

    #[test]
    fn versions_compare_by_number() {
        assert!(version_matches("1.10.0", ">= 1.9, < 2").unwrap());
        assert!(version_matches("1.2.0", "1.2").unwrap());
        assert!(!version_matches("19.1.7", "< 19.1").unwrap());
        assert!(version_matches("1", "~> 1").is_err());
    }
}
