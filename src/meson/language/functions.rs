//! The functions that belong to the language itself, and access to variables by name.

use super::{Call, Host, Value, join_paths, sequence::Range, size};
use crate::{
    base::{Error, Result},
    meson::syntax::is_name,
};
use std::sync::Arc;

/// Whether the function runs even with a disabler among its arguments.
pub fn takes_disablers(name: &str) -> bool {
    matches!(name, "get_variable" | "set_variable" | "unset_variable" | "is_disabler")
}

/// Hands the call to the host, unless the function is one of these.
pub fn call<H: Host>(host: &mut H, mut call: Call<H::Object>) -> Result<Value<H::Object>> {
    let (min, max) = match &*call.name {
        "default" | "disabler" => (0, 0),
        "is_disabler" | "is_variable" | "unset_variable" => (1, 1),
        "assert" | "get_variable" => (1, 2),
        "set_variable" => (2, 2),
        "range" => (1, 3),
        "join_paths" => (1, usize::MAX),
        _ => return host.function(call),
    };
    if !matches!(&*call.name, "get_variable" | "set_variable") {
        call.flatten();
    }
    call.plain(min, max)?;
    own(host, &call)
}

fn own<H: Host>(host: &mut H, call: &Call<H::Object>) -> Result<Value<H::Object>> {
    let Some(first) = call.positional.first() else {
        return Ok(if &*call.name == "default" { Value::Default } else { Value::Disabler });
    };
    let disabler = matches!(first.value, Value::Disabler);
    match &*call.name {
        "is_disabler" => Ok(disabler.into()),
        "is_variable" => Ok(host.variables().contains_key(first.str()?).into()),
        "get_variable" if disabler => Ok(Value::Disabler),
        "get_variable" => {
            let fallback = call.positional.get(1).map(|arg| &arg.value);
            match host.variables().get(first.str()?).or(fallback) {
                Some(value) => Ok(value.clone()),
                None => Err(unknown_variable(host, first.str()?).at(&first.span)),
            }
        }
        "set_variable" => match first.str()? {
            name if is_name(name) => {
                assign(host, &name.into(), call.at(1)?.value.clone()).map(|()| Value::Void)
            }
            name => Err(first.span.error(format!("a variable cannot be called `{name}`"))),
        },
        "unset_variable" => match host.variables().remove(first.str()?) {
            Some(_) => Ok(Value::Void),
            None => Err(unknown_variable(host, first.str()?).at(&first.span)),
        },
        "assert" => match (first.bool()?, call.optional_str(1)?) {
            (true, _) => Ok(Value::Void),
            (false, message) => {
                let message = message.unwrap_or(&first.span.file.text[first.span.range.clone()]);
                Err(first.span.error(format!("assertion failed: {message}")))
            }
        },
        "range" => {
            let (start, stop) = match call.optional_int(1)? {
                Some(stop) => (first.int()?, stop),
                None => (0, first.int()?),
            };
            Range::new(start, stop, call.optional_int(2)?.unwrap_or(1)).map(Value::Range)
        }
        _ => {
            let parts = call.all_strs()?;
            size::check_text(parts.iter().map(|part| part.len() + 1).sum())?;
            Ok(join_paths(&parts).into())
        }
    }
}

pub fn assign<H: Host>(host: &mut H, name: &Arc<str>, value: Value<H::Object>) -> Result<()> {
    if host.builtin(name).is_some() {
        return Err(Error::invalid(format!("`{name}` is built in, and cannot be assigned to")));
    }
    host.variables().insert(name.clone(), value);
    Ok(())
}

pub fn unknown_variable<H: Host>(host: &mut H, name: &str) -> Error {
    let error = Error::invalid(format!("unknown variable `{name}`"));
    // A host may recover from many of these, so only likely names are compared in full.
    let ends = |name: &str| (name.bytes().next(), name.bytes().next_back());
    let likely = |known: &&Arc<str>| {
        let (ours, theirs) = (ends(name), ends(known));
        known.len() < 100
            && known.len().abs_diff(name.len()) <= 2
            && (ours.0 == theirs.0 || ours.1 == theirs.1)
    };
    let known = host.variables().keys().filter(likely);
    match known.map(|known| (strsim::osa_distance(name, known), known)).min() {
        Some((distance, known)) if distance <= name.len() / 3 => {
            error.hint(format!("did you mean `{known}`?"))
        }
        _ => error,
    }
}
