//! Keeps values small and shallow enough to walk, print and drop.
//!
//! Arrays share their contents, so `a = [a, a]` doubles what a walk sees at no cost in memory.
//! Hence a value is weighed by walking it.

use super::Value;
use crate::base::{
    Error, Result,
    limits::{MESON_ITEMS, MESON_NESTING, MESON_STRING_BYTES},
    text,
};

const BYTES_PER_ITEM: usize = 32;

pub fn check_text(bytes: usize) -> Result<()> {
    if bytes <= MESON_STRING_BYTES {
        return Ok(());
    }
    let limit = text::size(MESON_STRING_BYTES as u64);
    Err(Error::invalid(format!("this string would be longer than {limit}")))
}

pub fn check_items(items: usize) -> Result<()> {
    if items <= MESON_ITEMS {
        return Ok(());
    }
    Err(Error::invalid(format!("this value would hold more than {MESON_ITEMS} items")))
}

/// The weight in items, or an error if the value is past a limit.
pub fn weigh<O>(value: &Value<O>) -> Result<usize> {
    let mut total = 0;
    add(value, 0, &mut total).map(|()| total)
}

fn add<O>(value: &Value<O>, depth: usize, total: &mut usize) -> Result<()> {
    if depth > MESON_NESTING {
        let message = format!("this value would be nested more than {MESON_NESTING} deep");
        return Err(Error::invalid(message));
    }
    *total += 1;
    match value {
        Value::Str(text) => *total += text.len() / BYTES_PER_ITEM,
        Value::Array(items) => items.iter().try_for_each(|item| add(item, depth + 1, total))?,
        Value::Dict(entries) => entries.iter().try_for_each(|(key, item)| {
            *total += key.len() / BYTES_PER_ITEM;
            add(item, depth + 1, total)
        })?,
        _ => {}
    }
    check_items(*total)
}
