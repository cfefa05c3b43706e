//! The arguments of a call, and checks of their number and types.

use super::{Object, Value};
use crate::base::{Error, Result, Span, text};
use indexmap::IndexMap;
use std::sync::Arc;

#[derive(Clone, Debug)]
pub struct Arg<O> {
    pub value: Value<O>,
    pub span: Span,
}

#[derive(Clone, Debug)]
pub struct Call<O> {
    pub name: Arc<str>,
    /// Of the name.
    pub span: Span,
    pub positional: Vec<Arg<O>>,
    pub named: IndexMap<Arc<str>, Arg<O>>,
}

impl<O: Object> Arg<O> {
    pub fn expected(&self, what: &str) -> Error {
        self.value.expected(what).at(&self.span)
    }

    pub fn with(&self, value: Value<O>) -> Self {
        Self { value, span: self.span.clone() }
    }

    pub fn str(&self) -> Result<&str> {
        match &self.value {
            Value::Str(text) => Ok(text),
            _ => Err(self.expected("str")),
        }
    }

    pub fn int(&self) -> Result<i64> {
        match self.value {
            Value::Int(number) => Ok(number),
            _ => Err(self.expected("int")),
        }
    }

    pub fn bool(&self) -> Result<bool> {
        match self.value {
            Value::Bool(flag) => Ok(flag),
            _ => Err(self.expected("bool")),
        }
    }

    pub fn dict(&self) -> Result<&IndexMap<Arc<str>, Value<O>>> {
        match &self.value {
            Value::Dict(entries) => Ok(entries),
            _ => Err(self.expected("dict")),
        }
    }

    pub fn object(&self) -> Option<&O> {
        match &self.value {
            Value::Object(object) => Some(object),
            _ => None,
        }
    }

    /// What is inside nested arrays, or else the argument itself.
    pub fn flat(&self) -> Vec<Self> {
        flat(std::slice::from_ref(self))
    }

    pub fn strings(&self) -> Result<Vec<String>> {
        self.flat().iter().map(|item| item.str().map(str::to_owned)).collect()
    }
}

fn flat<O: Object>(args: &[Arg<O>]) -> Vec<Arg<O>> {
    let mut items = Vec::with_capacity(args.len());
    for arg in args {
        arg.value.leaves(&mut |leaf| items.push(arg.with(leaf.clone())));
    }
    items
}

impl<O: Object> Call<O> {
    /// Refuses every other keyword.
    pub fn only(&self, known: &[&str]) -> Result<()> {
        let Some((key, arg)) = self.named.iter().find(|(key, _)| !known.contains(&&***key)) else {
            return Ok(());
        };
        let error = arg.span.error(format!("`{}` has no keyword `{key}`", self.name));
        Err(error.suggest(key, known.iter().copied()))
    }

    /// Checks the number of positional arguments.
    pub fn arity(&self, min: usize, max: usize) -> Result<()> {
        let found = self.positional.len();
        if (min..=max).contains(&found) {
            return Ok(());
        }
        let (bound, number) = if found < min { ("at least ", min) } else { ("at most ", max) };
        let bound = if min == max { "" } else { bound };
        let number = text::count(number, "positional argument");
        let span = self.positional.get(max).map_or(&self.span, |extra| &extra.span);
        Err(span.error(format!("`{}` takes {bound}{number}, found {found}", self.name)))
    }

    /// Replaces arrays among the positional arguments with their contents.
    pub fn flatten(&mut self) {
        if self.positional.iter().any(|arg| matches!(arg.value, Value::Array(_))) {
            self.positional = flat(&self.positional);
        }
    }

    pub fn at(&self, index: usize) -> Result<&Arg<O>> {
        self.positional.get(index).ok_or_else(|| {
            let number = text::count(index + 1, "positional argument");
            self.span.error(format!("`{}` takes at least {number}", self.name))
        })
    }

    pub fn get(&self, key: &str) -> Option<&Arg<O>> {
        self.named.get(key)
    }

    /// The positional arguments from `from` on, flattened.
    pub fn rest(&self, from: usize) -> Vec<Arg<O>> {
        flat(self.positional.get(from..).unwrap_or_default())
    }

    /// Flattened, and empty if absent.
    pub fn list(&self, key: &str) -> Vec<Arg<O>> {
        self.get(key).map(Arg::flat).unwrap_or_default()
    }

    pub fn strings(&self, key: &str) -> Result<Vec<String>> {
        self.keyword(key, Arg::strings).map(Option::unwrap_or_default)
    }

    pub fn string(&self, key: &str) -> Result<Option<String>> {
        self.keyword(key, |arg| arg.str().map(str::to_owned))
    }

    pub fn flag(&self, key: &str) -> Result<Option<bool>> {
        self.keyword(key, Arg::bool)
    }

    /// Whether the keyword is given as `true`.
    pub fn is_on(&self, key: &str) -> Result<bool> {
        Ok(self.flag(key)? == Some(true))
    }

    /// Whether the keyword is given as `false`.
    pub fn is_off(&self, key: &str) -> Result<bool> {
        Ok(self.flag(key)? == Some(false))
    }

    pub fn int(&self, key: &str) -> Result<Option<i64>> {
        self.keyword(key, Arg::int)
    }

    fn keyword<T>(&self, key: &str, read: impl Fn(&Arg<O>) -> Result<T>) -> Result<Option<T>> {
        let Some(arg) = self.get(key) else { return Ok(None) };
        let explain = |error| arg.span.error(format!("`{key}` of `{}`: {error}", self.name));
        read(arg).map(Some).map_err(explain)
    }

    /// Checks a call that has no keywords.
    pub(super) fn plain(&self, min: usize, max: usize) -> Result<()> {
        self.only(&[]).and_then(|()| self.arity(min, max))
    }

    /// A positional argument, unless it is absent or `default()`.
    pub(super) fn optional(&self, index: usize) -> Option<&Arg<O>> {
        self.positional.get(index).filter(|arg| !matches!(arg.value, Value::Default))
    }

    pub(super) fn optional_int(&self, index: usize) -> Result<Option<i64>> {
        self.optional(index).map(Arg::int).transpose()
    }

    pub(super) fn optional_str(&self, index: usize) -> Result<Option<&str>> {
        self.optional(index).map(Arg::str).transpose()
    }

    pub(super) fn all_strs(&self) -> Result<Vec<&str>> {
        self.positional.iter().map(Arg::str).collect()
    }

    pub(super) fn is_disabled(&self) -> bool {
        self.positional.iter().chain(self.named.values()).any(|arg| arg.value.disables())
    }
}
