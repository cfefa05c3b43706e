//! Options: Meson's own and a project's, and the layers that set them.

mod builtin;
mod file;

pub use builtin::{FOLDERS, LANGUAGES, is_builtin};

use super::objects::{Feature, Object};
use super::{Arg, Value};
use crate::base::{Error, Result, Span, path, text};
use indexmap::IndexMap;
use std::ops::RangeInclusive;
use std::rc::Rc;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Bool,
    Text,
    Integer(RangeInclusive<i64>),
    Choice,
    List,
    Feature,
}

#[derive(Clone, Debug)]
pub struct Declared {
    pub kind: Kind,
    /// Empty if any value will do.
    pub choices: Vec<String>,
    pub value: Value,
    pub description: String,
    /// Whether a subproject takes the value of the main project's option of this name.
    pub yields: bool,
    pub successor: Successor,
}

/// What takes the place of a deprecated option, or of its values.
#[derive(Clone, Debug, Default)]
pub struct Successor {
    pub option: Option<String>,
    pub values: Vec<(String, String)>,
}

/// `name=value`, where the name may start with `subproject:`.
#[derive(Clone, Debug)]
pub struct Assignment {
    pub name: String,
    pub value: Value,
    pub span: Option<Span>,
}

#[derive(Clone, Debug, Default)]
pub struct Options(IndexMap<String, Rc<Declared>>);

impl Assignment {
    /// Reads `default_options` or `override_options`: a dict, or strings.
    pub fn all_in(arg: Option<&Arg>) -> Result<Vec<Self>> {
        let Some(arg) = arg else { return Ok(Vec::new()) };
        let assign =
            |name: &str, value| Self { name: name.into(), value, span: Some(arg.span.clone()) };
        if let Ok(entries) = arg.dict() {
            return Ok(entries.iter().map(|(name, value)| assign(name, value.clone())).collect());
        }
        let split = |text: &String| {
            let no_value =
                || arg.span.error(format!("`{text}` has no value")).hint("write `name=value`");
            let (name, value) = text.split_once('=').ok_or_else(no_value)?;
            Ok(assign(name, value.into()))
        };
        arg.strings()?.iter().map(split).collect()
    }

    /// Those that name `subproject`, without that part of their name.
    pub fn meant_for(all: &[Self], subproject: &str) -> Vec<Self> {
        let inside = |assignment: &Self| {
            let name = assignment.name.strip_prefix(subproject)?.strip_prefix(':')?;
            Some(Self { name: name.into(), ..assignment.clone() })
        };
        all.iter().filter_map(inside).collect()
    }

    fn blame(&self, error: Error) -> Error {
        self.span.iter().fold(error, Error::at)
    }
}

impl Declared {
    fn new(kind: Kind, choices: Vec<String>, value: Value) -> Self {
        Self {
            kind,
            choices,
            value,
            description: String::new(),
            yields: false,
            successor: Successor::default(),
        }
    }

    /// `given` as a value of this option. The error completes "the option ...".
    fn read(&self, given: &Value) -> Result<Value> {
        let refuse = |hint: String| {
            Error::invalid(format!("cannot be `{}`", given.display(false).unwrap_or_default()))
                .hint(hint)
        };
        let current = |word: &str| {
            let renamed = self.successor.values.iter().find(|(old, _)| old == word);
            renamed.map_or(word, |(_, new)| new).to_owned()
        };
        let chosen = |word: &str| match current(word) {
            word if self.choices.is_empty() || self.choices.contains(&word) => {
                Ok(Value::from(word))
            }
            _ => Err(refuse(format!("choose from {}", text::list(&self.choices)))),
        };
        match (&self.kind, given) {
            (Kind::Bool, Value::Bool(_)) => Ok(given.clone()),
            (Kind::Bool, _) => {
                let word = current(&given.display(false)?).to_lowercase();
                word.parse().map(Value::Bool).map_err(|_| refuse("give `true` or `false`".into()))
            }
            (Kind::Integer(range), _) => {
                let number =
                    given.display(false)?.parse().ok().filter(|number| range.contains(number));
                let hint = format!("give a whole number from {} to {}", range.start(), range.end());
                number.map(Value::Int).ok_or_else(|| refuse(hint))
            }
            (Kind::List, Value::Array(items)) => {
                items.iter().map(|item| chosen(&item.display(false)?)).collect()
            }
            (Kind::List, Value::Str(text)) => {
                split_list(text).iter().map(|word| chosen(word)).collect()
            }
            (Kind::List, _) | (_, Value::Array(_) | Value::Dict(_)) => {
                Err(refuse("it has another type".into()))
            }
            _ => chosen(&given.display(false)?),
        }
    }

    /// As `-D` would spell it.
    pub fn spell(&self) -> String {
        words_of(&self.value).join(",")
    }
}

/// `a,b`, or `['a,b', 'c']` where an item has a comma.
fn split_list(text: &str) -> Vec<String> {
    let Some(inner) = text.trim().strip_prefix('[').and_then(|rest| rest.strip_suffix(']')) else {
        return text::comma_separated(text).map(String::from).collect();
    };
    let quote = inner.chars().find(|c| ['\'', '"'].contains(c)).unwrap_or('\'');
    inner.split(quote).skip(1).step_by(2).map(String::from).collect()
}

fn words_of(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(words_of).collect(),
        _ => Vec::from_iter(value.display(false).ok()),
    }
}

impl Options {
    /// `-` and `_` are the same in a name, unless an option has exactly that name.
    fn name_of(&self, name: &str) -> Option<&str> {
        let is_alike = |known: &&String| known.replace('-', "_") == name.replace('-', "_");
        let exact = self.0.get_key_value(name).map(|(known, _)| known);
        exact.or_else(|| self.0.keys().find(is_alike)).map(String::as_str)
    }

    /// Whether assigning to `name` sets `option`.
    pub fn is_set_by(&self, option: &str, name: &str) -> bool {
        self.name_of(name).is_some_and(|name| {
            name == option || self.0[name].successor.option.as_deref() == Some(option)
        })
    }

    pub fn has(&self, name: &str) -> bool {
        self.name_of(name).is_some() || is_builtin(name)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, &Declared)> + Clone {
        self.0.iter().map(|(name, declared)| (name.as_str(), &**declared))
    }

    /// What a subproject starts from: Meson's own options.
    pub fn without_projects_own(&self) -> Self {
        Self(
            self.0
                .iter()
                .filter(|(name, _)| is_builtin(name))
                .map(|(name, it)| (name.clone(), it.clone()))
                .collect(),
        )
    }

    /// Applies one layer, of whose assignments those for subprojects are left out.
    pub fn apply(&mut self, layer: &[Assignment]) -> Result<()> {
        let mut own: Vec<_> =
            layer.iter().filter(|it| !it.name.trim_start_matches(':').contains(':')).collect();
        // These two give defaults to others.
        own.sort_by_key(|it| !["buildtype", "prefix"].contains(&it.name.as_str()));
        own.into_iter().try_for_each(|it| {
            self.set(it.name.trim_start_matches(':'), &it.value).map_err(|error| it.blame(error))
        })
    }

    fn set(&mut self, name: &str, given: &Value) -> Result<()> {
        let name = match self.name_of(name) {
            Some(name) => name.to_owned(),
            // It is for a language or a back end that is not in use.
            None if is_builtin(name) => return Ok(()),
            None => return Err(self.unknown(name)),
        };
        let value = self.0[&name].read(&builtin::spelled(&name, given)?).map_err(|error| {
            Error::invalid(format!("option `{name}` {error}"))
                .hint(error.advice().unwrap_or_default())
        })?;
        let declared = Rc::make_mut(&mut self.0[&name]);
        declared.value = value;
        let successor =
            declared.successor.option.clone().filter(|other| {
                self.0.get(other).is_none_or(|other| other.successor.option.is_none())
            });
        successor.iter().try_for_each(|other| self.set(other, given))?;
        builtin::implied(&name, self)
            .into_iter()
            .try_for_each(|(other, value)| self.set(other, &value.into()))
    }

    /// Gives each option that yields the value of the main project's, if that has its type.
    pub fn yield_to(&mut self, main: &Self) {
        for (name, declared) in self.0.iter_mut().filter(|(_, declared)| declared.yields) {
            let kind = std::mem::discriminant(&declared.kind);
            if let Some(theirs) =
                main.0.get(name).filter(|it| std::mem::discriminant(&it.kind) == kind)
            {
                Rc::make_mut(declared).value = theirs.value.clone();
            }
        }
    }

    pub fn unknown(&self, name: &str) -> Error {
        Error::invalid(format!("unknown option `{name}`"))
            .suggest(name, self.0.keys().map(String::as_str))
    }

    /// What `get_option` gives.
    pub fn get(&self, name: &str) -> Result<Value> {
        let declared = self.0.get(name).ok_or_else(|| self.unknown(name))?;
        Ok(match (name, &declared.kind) {
            (_, Kind::Feature) => {
                let state = Some(self.text(name)).filter(|state| state != "auto");
                let state = state.unwrap_or_else(|| self.text("auto_features"));
                Object::Feature(Feature::new(name, &state)).into()
            }
            ("b_sanitize", _) if self.list(name).is_empty() => "none".into(),
            ("b_sanitize", _) => declared.spell().into(),
            _ if FOLDERS.contains(&name) => self.folder(name).into(),
            _ => declared.value.clone(),
        })
    }

    pub fn text(&self, name: &str) -> String {
        self.0[name].spell()
    }

    pub fn flag(&self, name: &str) -> bool {
        self.0[name].value == Value::Bool(true)
    }

    pub fn list(&self, name: &str) -> Vec<String> {
        words_of(&self.0[name].value)
    }

    /// A folder inside the prefix is relative to it, but for those that often lie outside.
    pub fn folder(&self, name: &str) -> String {
        let (folder, prefix) = (path::tidy(&self.text(name)), path::tidy(&self.text("prefix")));
        let may_lie_outside =
            ["prefix", "sysconfdir", "localstatedir", "sharedstatedir"].contains(&name);
        path::below(&folder, &prefix).filter(|_| !may_lie_outside).unwrap_or(&folder).to_owned()
    }

    /// The absolute folder that a build file means by `folder`.
    pub fn installed(&self, folder: &str) -> String {
        path::resolve(&self.text("prefix"), folder)
    }
}
