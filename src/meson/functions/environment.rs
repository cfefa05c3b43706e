//! `environment()`, and the keyword `env`.

use super::{no_method, positional_strings};
use crate::base::{Error, Result};
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Change, Object};
use crate::meson::{Arg, Call, Value};
use indexmap::IndexMap;
use std::cell::RefCell;
use std::rc::Rc;

/// Reads an environment, a dict, or strings of the form `NAME=value`.
pub fn changes(arg: Option<&Arg>, method: &str, separator: &str) -> Result<Vec<Change>> {
    let Some(arg) = arg else { return Ok(Vec::new()) };
    let change = |name: &str, value: String| Change {
        method: method.into(),
        name: name.into(),
        value,
        separator: separator.into(),
    };
    let mut changes = Vec::new();
    for item in arg.flat() {
        match &item.value {
            Value::Object(Object::Environment(more)) => {
                changes.extend(more.borrow().iter().cloned())
            }
            Value::Dict(entries) => {
                for (name, value) in entries.iter() {
                    changes.push(change(name, item.with(value.clone()).strings()?.join(separator)));
                }
            }
            _ => {
                let no_value =
                    || item.span.error("this variable has no value").hint("write `NAME=value`");
                let (name, value) = item.str()?.split_once('=').ok_or_else(no_value)?;
                changes.push(change(name.trim(), value.into()));
            }
        }
    }
    Ok(changes)
}

pub fn create(call: &Call) -> Result<Value> {
    call.only(&["method", "separator"])?;
    let method = call.string("method")?.unwrap_or_else(|| "set".into());
    if !["set", "append", "prepend"].contains(&method.as_str()) {
        return Err(Error::invalid(format!("`{method}` is no method"))
            .hint("choose `set`, `append` or `prepend`"));
    }
    let separator = call.string("separator")?.unwrap_or_else(|| ":".into());
    let all = call.positional.iter().map(|arg| changes(Some(arg), &method, &separator));
    Ok(Object::Environment(Rc::new(RefCell::new(all.collect::<Result<Vec<_>>>()?.concat()))).into())
}

pub fn method(changes: &RefCell<Vec<Change>>, call: &Call) -> Result<Value> {
    if !["set", "append", "prepend", "unset"].contains(&&*call.name) {
        return Err(no_method("environment", call));
    }
    call.only(&["separator"])?;
    let separator = call.string("separator")?.unwrap_or_else(|| ":".into());
    let (name, value) = (call.at(0)?.str()?.into(), positional_strings(call, 1)?.join(&separator));
    changes.borrow_mut().push(Change { method: call.name.to_string(), name, value, separator });
    Ok(Value::Void)
}

impl Interpreter<'_> {
    /// The variables that `changes` give a command, beyond those that every command has.
    pub(super) fn variables_after(&self, changes: &[Change]) -> Vec<(String, String)> {
        let usual = self.task.finders[0].environment.for_scripts(&[]);
        let usual =
            |name: &str| usual.iter().find_map(|it| it.strip_prefix(name)?.strip_prefix('='));
        let mut own: IndexMap<String, String> = self.task.variables.iter().cloned().collect();
        for Change { method, name, value, separator } in changes {
            let value = match (method.as_str(), own.get(name).map(String::as_str).or(usual(name))) {
                ("unset", _) => {
                    own.shift_remove(name);
                    continue;
                }
                ("append", Some(before)) => [before, separator, value].concat(),
                ("prepend", Some(before)) => [value, separator, before].concat(),
                _ => value.clone(),
            };
            own.insert(name.clone(), value);
        }
        own.into_iter().collect()
    }

    pub(super) fn env(&self, call: &Call) -> Result<Vec<(String, String)>> {
        Ok(self.variables_after(&changes(call.get("env"), "set", ":")?))
    }

    /// What tells a script where it is.
    pub(super) fn whereabouts(&self) -> [(String, String); 3] {
        [
            ("MESON_SOURCE_ROOT".into(), self.task.folder.into()),
            ("MESON_BUILD_ROOT".into(), self.real("")),
            ("MESON_SUBDIR".into(), self.build_folder()),
        ]
    }
}
