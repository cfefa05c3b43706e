//! Values, and how they print. None is seen to change, so a copy shares its contents.

use super::{Object, sequence::Range, size};
use crate::base::{Error, Result};
use indexmap::IndexMap;
use std::{rc::Rc, sync::Arc};

pub type Dict<O> = IndexMap<Arc<str>, Value<O>>;

#[derive(Clone, Debug, PartialEq)]
pub enum Value<O> {
    /// What a function without a result returns. It cannot be stored or passed on.
    Void,
    Bool(bool),
    Int(i64),
    Str(Arc<str>),
    Array(Rc<Vec<Value<O>>>),
    Dict(Rc<Dict<O>>),
    Range(Range),
    Disabler,
    /// `default()`, which stands for an argument that is left out.
    Default,
    Object(O),
}

impl<O: Object> Value<O> {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::Void => "void",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Str(_) => "str",
            Self::Array(_) => "array",
            Self::Dict(_) => "dict",
            Self::Range(_) => "range",
            Self::Disabler => "disabler",
            Self::Default => "default",
            Self::Object(object) => object.type_name(),
        }
    }

    /// As `message()` prints it. Strings inside arrays and dicts are always quoted.
    pub fn display(&self, quoted: bool) -> Result<String> {
        let mut text = String::new();
        self.print(&mut text, quoted).map(|()| text)
    }

    pub(super) fn print(&self, out: &mut String, quoted: bool) -> Result<()> {
        match self {
            Self::Bool(value) => out.push_str(if *value { "true" } else { "false" }),
            Self::Int(value) => out.push_str(&value.to_string()),
            Self::Str(text) if quoted => out.extend(["'", text, "'"]),
            Self::Str(text) => out.push_str(text),
            Self::Array(items) => {
                out.push('[');
                for (index, item) in items.iter().enumerate() {
                    out.push_str(if index > 0 { ", " } else { "" });
                    item.print(out, true)?;
                }
                out.push(']');
            }
            Self::Dict(entries) => {
                out.push('{');
                for (index, (key, item)) in entries.iter().enumerate() {
                    out.extend([if index > 0 { ", '" } else { "'" }, key, "' : "]);
                    item.print(out, true)?;
                }
                out.push('}');
            }
            Self::Object(object) => *out += &object.display().ok_or_else(|| self.unprintable())?,
            _ => return Err(self.unprintable()),
        }
        size::check_text(out.len())
    }

    fn unprintable(&self) -> Error {
        Error::invalid(format!("a value of type {} cannot be printed", self.type_name()))
    }

    pub(super) fn expected(&self, what: &str) -> Error {
        Error::invalid(format!("expected {what}, found {}", self.type_name()))
    }

    /// Visits what is inside nested arrays, or else the value itself.
    pub(super) fn leaves(&self, visit: &mut impl FnMut(&Self)) {
        match self {
            Self::Array(items) => items.iter().for_each(|item| item.leaves(visit)),
            _ => visit(self),
        }
    }

    /// Whether a call with this argument is skipped. A dict hides a disabler.
    pub(super) fn disables(&self) -> bool {
        match self {
            Self::Array(items) => items.iter().any(Self::disables),
            _ => matches!(self, Self::Disabler),
        }
    }
}

impl<O> From<bool> for Value<O> {
    fn from(value: bool) -> Self {
        Self::Bool(value)
    }
}

impl<O> From<i64> for Value<O> {
    fn from(value: i64) -> Self {
        Self::Int(value)
    }
}

impl<O> From<&str> for Value<O> {
    fn from(text: &str) -> Self {
        Self::Str(text.into())
    }
}

impl<O> From<String> for Value<O> {
    fn from(text: String) -> Self {
        Self::Str(text.into())
    }
}

impl<O> From<Vec<Value<O>>> for Value<O> {
    fn from(items: Vec<Value<O>>) -> Self {
        Self::Array(Rc::new(items))
    }
}

impl<O> FromIterator<Value<O>> for Value<O> {
    fn from_iter<I: IntoIterator<Item = Value<O>>>(items: I) -> Self {
        Self::Array(Rc::new(items.into_iter().collect()))
    }
}
