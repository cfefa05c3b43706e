//! Shows where two versions of a file part.

use object::{Object, ObjectSection};

/// The most bytes that are shown on each side of the first that differs.
const CONTEXT: usize = 160;

/// A line that says where, then one with what each version has there.
pub fn describe_difference(first: &[u8], second: &[u8]) -> String {
    let (place, [one, other]) =
        differing_section(first, second).unwrap_or((String::new(), [first, second]));
    let at = one.iter().zip(other).take_while(|(a, b)| a == b).count();
    let is_text = |bytes: &[u8]| !bytes.contains(&0) && str::from_utf8(bytes).is_ok();
    let place = match is_text(first) && is_text(second) {
        true => format!("line {}", 1 + memchr::memchr_iter(b'\n', &one[..at]).count()),
        false => format!("byte {at}{place}"),
    };
    format!("at {place}:\n  first:  {}\n  second: {}", excerpt(one, at), excerpt(other, at))
}

/// In an object, strings tell more than the offsets and sizes that change with them.
fn differing_section<'a>(first: &'a [u8], second: &'a [u8]) -> Option<(String, [&'a [u8]; 2])> {
    let (first, second) = (object::File::parse(first).ok()?, object::File::parse(second).ok()?);
    let pairs = first.sections().zip(second.sections());
    let pairs = pairs.filter_map(|(one, other)| {
        Some((one.name().ok()?.to_owned(), [one.data().ok()?, other.data().ok()?]))
    });
    let has_strings = |name: &str| ["data", "str"].iter().any(|part| name.contains(part));
    let (name, data) = pairs
        .filter(|(_, [one, other])| one != other)
        .min_by_key(|(name, _)| !has_strings(name))?;
    Some((format!(" of section {name}"), data))
}

/// The line or string around `at`.
fn excerpt(bytes: &[u8], at: usize) -> String {
    let ends_text = |byte: &u8| [0, b'\n'].contains(byte);
    let before = bytes[at.saturating_sub(CONTEXT)..at].rsplit(ends_text).next().unwrap_or_default();
    let after = &bytes[at..bytes.len().min(at + CONTEXT)];
    let length = after.iter().skip(1).position(ends_text).map_or(after.len(), |end| end + 1);
    let shown = [before, &after[..length]].concat();
    match str::from_utf8(&shown) {
        Ok("") => "(the end)".into(),
        Ok(text) if !text.contains(char::is_control) => text.into(),
        _ => shown.escape_ascii().to_string(),
    }
}
