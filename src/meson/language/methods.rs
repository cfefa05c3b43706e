//! The methods of plain values. Those of `str` have a file of their own.

use super::{Call, Object, Value, sequence, size, strings, value::Dict};
use crate::base::{Error, Result};

/// Each method of a type, with the least and the most positional arguments that it takes.
pub type Table = [(&'static str, usize, usize)];

pub fn check<O: Object>(type_name: &str, table: &Table, call: &Call<O>) -> Result<()> {
    match table.iter().find(|(name, ..)| **name == *call.name) {
        Some(&(_, min, max)) => call.arity(min, max),
        None => Err(unknown(type_name, call).suggest(&call.name, table.iter().map(|row| row.0))),
    }
}

fn unknown<O>(type_name: &str, call: &Call<O>) -> Error {
    call.span.error(format!("{type_name} has no method `{}`", call.name))
}

pub fn call<O: Object>(subject: &Value<O>, call: &mut Call<O>) -> Result<Value<O>> {
    match subject {
        Value::Str(text) => strings::method(text, call),
        Value::Bool(flag) => of_bool(*flag, call),
        Value::Int(number) => of_int(*number, call),
        Value::Array(items) => of_array(items, call),
        Value::Dict(entries) => of_dict(entries, call),
        Value::Disabler if &*call.name == "found" => Ok(false.into()),
        Value::Disabler => Ok(Value::Disabler),
        _ => Err(unknown(subject.type_name(), call)),
    }
}

fn of_bool<O: Object>(flag: bool, call: &mut Call<O>) -> Result<Value<O>> {
    call.flatten();
    check("bool", &[("to_int", 0, 0), ("to_string", 0, 2)], call)?;
    call.only(&[])?;
    if &*call.name == "to_int" {
        return Ok(i64::from(flag).into());
    }
    let chosen = match (call.optional_str(0)?, call.optional_str(1)?) {
        (Some(yes), Some(no)) => Some(if flag { yes } else { no }),
        (None, None) => None,
        _ => return Err(Error::invalid("`to_string` takes either no strings or two")),
    };
    // Meson treats an empty string as absent.
    Ok(chosen.filter(|text| !text.is_empty()).map_or_else(|| flag.to_string().into(), Value::from))
}

fn of_int<O: Object>(number: i64, call: &mut Call<O>) -> Result<Value<O>> {
    call.flatten();
    check("int", &[("is_even", 0, 0), ("is_odd", 0, 0), ("to_string", 0, 0)], call)?;
    if &*call.name != "to_string" {
        call.only(&[])?;
        return Ok(((number % 2 == 0) == (&*call.name == "is_even")).into());
    }
    call.only(&["fill", "format"])?;
    let magnitude = number.unsigned_abs();
    let (prefix, digits) = match call.string("format")?.as_deref() {
        None | Some("dec") => ("", magnitude.to_string()),
        Some("hex") => ("0x", format!("{magnitude:x}")),
        Some("oct") => ("0o", format!("{magnitude:o}")),
        Some("bin") => ("0b", format!("{magnitude:b}")),
        Some(other) => {
            let error = Error::invalid(format!("unknown format `{other}`"));
            return Err(error.suggest(other, ["dec", "hex", "oct", "bin"]));
        }
    };
    let sign = if number < 0 { "-" } else { "" };
    let width = usize::try_from(call.int("fill")?.unwrap_or(0)).unwrap_or(0);
    size::check_text(width)?;
    let zeros = "0".repeat(width.saturating_sub(sign.len() + prefix.len() + digits.len()));
    Ok([sign, prefix, &zeros, &digits].concat().into())
}

fn of_array<O: Object>(items: &[Value<O>], call: &mut Call<O>) -> Result<Value<O>> {
    const METHODS: &Table =
        &[("contains", 1, 1), ("flatten", 0, 0), ("get", 1, 2), ("length", 0, 0), ("slice", 0, 2)];
    if !matches!(&*call.name, "contains" | "get") {
        call.flatten();
    }
    check("array", METHODS, call)?;
    call.only(if &*call.name == "slice" { &["step"] } else { &[] })?;
    match &*call.name {
        "contains" => Ok(contains(items, &call.at(0)?.value).into()),
        "flatten" => {
            let mut flat = Vec::with_capacity(items.len());
            items.iter().for_each(|item| item.leaves(&mut |leaf| flat.push(leaf.clone())));
            Ok(flat.into())
        }
        "get" => {
            let found = sequence::position(call.at(0)?.int()?, items.len());
            or_fallback(found.map(|index| items[index].clone()), call)
        }
        "length" => Ok(Value::Int(items.len() as i64)),
        _ => match (call.optional_int(0)?, call.optional_int(1)?, call.int("step")?.unwrap_or(1)) {
            (Some(_), None, _) => Err(Error::invalid("`slice` needs a stop if it has a start")),
            (.., 0) => Err(Error::invalid("the step of `slice` cannot be 0")),
            (start, stop, step) => {
                let kept = sequence::slice(items.len(), start, stop, step);
                Ok(kept.map(|index| items[index].clone()).collect())
            }
        },
    }
}

/// Unlike `in`, this looks inside nested arrays.
fn contains<O: Object>(items: &[Value<O>], wanted: &Value<O>) -> bool {
    let inside = |item: &Value<O>| matches!(item, Value::Array(inner) if contains(inner, wanted));
    items.iter().any(|item| item == wanted || inside(item))
}

fn or_fallback<O: Object>(found: Result<Value<O>>, call: &Call<O>) -> Result<Value<O>> {
    found.or_else(|error| call.optional(1).map(|arg| arg.value.clone()).ok_or(error))
}

fn of_dict<O: Object>(entries: &Dict<O>, call: &mut Call<O>) -> Result<Value<O>> {
    if &*call.name != "get" {
        call.flatten();
    }
    check("dict", &[("get", 1, 2), ("has_key", 1, 1), ("keys", 0, 0), ("values", 0, 0)], call)?;
    call.only(&[])?;
    let sorted = || {
        let mut pairs: Vec<_> = entries.iter().collect();
        pairs.sort_unstable_by_key(|(key, _)| *key);
        pairs.into_iter()
    };
    Ok(match &*call.name {
        "get" => match (call.at(0)?.str()?, call.optional(1)) {
            (key, Some(fallback)) => entries.get(key).unwrap_or(&fallback.value).clone(),
            (key, None) => entry(entries, key)?,
        },
        "has_key" => entries.contains_key(call.at(0)?.str()?).into(),
        "keys" => sorted().map(|(key, _)| Value::Str(key.clone())).collect(),
        _ => sorted().map(|(_, value)| value.clone()).collect(),
    })
}

pub fn entry<O: Object>(entries: &Dict<O>, key: &str) -> Result<Value<O>> {
    entries.get(key).cloned().ok_or_else(|| {
        Error::invalid(format!("the dict has no key `{key}`"))
            .suggest(key, entries.keys().map(|key| &**key))
    })
}
