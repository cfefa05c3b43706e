//! `[module]` tables: optional parts of a recipe, and all that each one lacks.
//!
//! A module's switch is an option, and so is settled first. Whether the module is on is known only
//! once what it names has been looked for.

use super::fields::{Fields, Word};
use super::scope::{self, Absent, Record};
use super::tools::Need;
use super::{Resolver, Step, World, options};
use crate::base::{Error, Map, Result, Span, path, text};
use crate::model::{Origin, Source};
use crate::recipe::Kind;
use minijinja::Value;

/// The keys under which a module names other tables.
const NAMED: [(&str, Kind); 3] =
    [("checkouts", Kind::Source), ("programs", Kind::Program), ("packages", Kind::Package)];

#[derive(Default)]
pub struct Modules {
    /// The value of each module's option.
    switches: Map<String, Value>,
    /// For each table that a module names, whether any such module may be on.
    claimed: Map<(Kind, String), bool>,
    /// Why a table was not found, and what to do about it.
    lacks: Map<(Kind, String), Error>,
    shortfalls: Vec<Shortfall>,
}

struct Shortfall {
    module: String,
    span: Span,
    is_enabled: bool,
    missing: Vec<Error>,
}

impl Modules {
    /// What only modules need is never required by itself.
    pub fn need(&self, fields: &Fields) -> Step<Need> {
        match self.claimed.get(&(fields.table.kind, fields.name.to_owned())) {
            Some(true) if !fields.has("required") => Ok(Need::Optional),
            Some(false) if !fields.has("required") => Ok(Need::Unwanted),
            _ => fields.need(),
        }
    }

    pub fn note_lack(&mut self, fields: &Fields, lack: Error) {
        self.lacks.insert((fields.table.kind, fields.name.to_owned()), lack);
    }

    /// One error for all that the enabled modules lack.
    pub fn check(&self) -> Result<()> {
        let enabled: Vec<_> = self.shortfalls.iter().filter(|it| it.is_enabled).collect();
        let Some(first) = enabled.first() else { return Ok(()) };
        let parts = enabled.iter().map(|it| {
            format!("module `{}` is enabled, but lacks:\n{}", it.module, list(&it.missing))
        });
        let flags = enabled.iter().map(|it| format!("-D {}=disabled", it.module));
        let hint = format!("or build without it: `{}`", Vec::from_iter(flags).join(" "));
        Err(Error::invalid(Vec::from_iter(parts).join("\n")).at(&first.span).hint(hint))
    }

    /// A note for each module that `auto` has left off.
    pub fn remarks(&self) -> impl Iterator<Item = (String, bool)> {
        self.shortfalls.iter().map(|Shortfall { module, .. }| {
            (format!("module `{module}` is off; `-D {module}=enabled` says what it lacks"), false)
        })
    }
}

fn list(lacks: &[Error]) -> String {
    let item = |lack: &Error| match lack.advice() {
        Some(advice) => format!("- {lack}\n  {advice}"),
        None => format!("- {lack}"),
    };
    Vec::from_iter(lacks.iter().map(item)).join("\n")
}

impl Resolver<'_> {
    /// Gives each module its option.
    pub(super) fn switch_modules(&mut self) -> Result<()> {
        let scope = self.scope.clone();
        for table in self.recipe.tables.iter().filter(|table| table.kind == Kind::Module) {
            let name = options::canonical(&table.name);
            if let Some(first) =
                self.declared.insert((Kind::Option, name.clone()), table.span.clone())
            {
                let error = table.span.error(format!("there is an option `{name}` already"));
                return Err(error.hint(format!("a module is an option itself; rename {first:?}")));
            }
            if name.contains("${") {
                return Err(table.span.error("a module's name cannot hold an expression"));
            }
            let fields = Fields::bare(&scope, table, &name, &Vec::new());
            self.switch(&fields).map_err(|halt| match halt {
                super::Halt::Error(error) => error,
                _ => super::too_early(table),
            })?;
        }
        Ok(())
    }

    fn switch(&mut self, fields: &Fields) -> Step<()> {
        let value = self.feature(fields)?;
        let may_be_on = value.as_str() != Some("disabled");
        self.modules.switches.insert(fields.name.into(), value.clone());
        self.scope.define(Kind::Option, fields.name, value);
        for (key, kind) in NAMED {
            for name in fields.list(key)? {
                *self.modules.claimed.entry((kind, name)).or_default() |= may_be_on;
            }
        }
        Ok(())
    }

    /// Whether evaluation goes on without a source: if only modules need it, or in a survey.
    pub fn does_without(&self, source: &str, is_missing: bool) -> bool {
        let key = (Kind::Source, source.to_owned());
        match (self.modules.claimed.get(&key), self.choices.survey, self.modules.lacks.get(&key)) {
            (Some(&may_be_on), ..) => is_missing || !may_be_on,
            (None, Some(survey), Some(lack)) if is_missing => {
                survey.lock().stop_at(lack.clone());
                true
            }
            _ => false,
        }
    }

    /// Any other source without a folder stays undefined, so that what reads it adds no error.
    pub(super) fn leave_out_claimed_sources(&self) {
        for Source { name, .. } in &self.sources {
            if self.modules.claimed.contains_key(&(Kind::Source, name.clone())) {
                let why = format!("`source.{name}` belongs to a module that is off");
                self.scope.define(Kind::Source, name, scope::absent(why));
            }
        }
    }

    /// The name of each table whose `when` mentions a module that is off, with that module's.
    pub(super) fn behind_modules(&self) -> Vec<(String, String)> {
        let is_off = |module: &String| {
            self.modules.switches.get(module).is_some_and(|it| it.as_str() == Some("disabled"))
                || self
                    .modules
                    .shortfalls
                    .iter()
                    .any(|it| options::canonical(&it.module) == *module)
        };
        let mut found = Vec::new();
        for table in &self.recipe.tables {
            let when = table.body.get("when").and_then(|when| when.text().ok()).unwrap_or_default();
            let when = when.replace("['", ".").replace("[\"", ".");
            let words = when.split(|c: char| !c.is_alphanumeric() && !"._-".contains(c));
            let modules =
                words.filter_map(|word| word.strip_prefix("module.").map(options::canonical));
            found.extend(modules.filter(is_off).map(|module| (table.name.to_string(), module)));
        }
        found
    }

    /// Prepares what to say if this source's folder is missing.
    pub(super) fn note_checkout(&mut self, fields: &Fields, origin: &Origin) -> Step<()> {
        let given = self.choices.checkouts.iter().rfind(|given| given.name == fields.name);
        let folder = match (given, origin) {
            (Some(given), _) => &given.value,
            (None, Origin::Folder(folder)) => folder,
            _ => return Ok(()),
        };
        let other = format!("name another with `--source {}=DIR`", fields.name);
        let advice = match fields.text("clone")? {
            Some(url) => {
                format!("run `{}`, or {other}", text::shell(["git", "clone", &url, folder]))
            }
            None => format!("put it there, or {other}"),
        };
        let why = format!("the checkout `{}`: there is nothing at `{folder}`", fields.name);
        self.modules.note_lack(fields, fields.lacking(None, why, advice)?);
        Ok(())
    }

    pub(super) fn module(&mut self, fields: &Fields, world: &dyn World) -> Step<Value> {
        let span = &fields.table.span;
        let switch = self.modules.switches[&options::canonical(fields.name)].clone();
        let record = |fields_of: Map<String, Value>, found| {
            Value::from_object(Record { title: fields.title(), fields: fields_of, found })
        };
        if switch.as_str() == Some("disabled") {
            return Ok(record(Map::default(), false));
        }
        let mut missing = Vec::new();
        for (key, kind) in NAMED {
            for word in fields.words(key)? {
                let value = fields.scope.get(kind, &word.text, &word.span)?;
                // A submodule that was never checked out is an empty folder.
                let is_empty = |folder| world.list(&world.roots().portable(folder)).is_empty();
                if value.is_true()
                    && !(kind == Kind::Source && value.as_str().is_some_and(is_empty))
                {
                    continue;
                }
                let known = self.modules.lacks.get(&(kind, word.text.clone())).cloned();
                missing.push(known.unwrap_or_else(|| match value.downcast_object_ref() {
                    Some(Absent(why)) => word.span.error(why),
                    None => word.span.error(format!("`{}`", kind.title(&word.text))),
                }));
            }
        }
        let mut values = Map::default();
        for (name, meaning) in fields.map("variables")? {
            let Word { text: name, span } = name;
            let value = world.passed(&name).filter(|value| !value.is_empty());
            let is_folder = |value: &str| {
                path::is_absolute(value) && world.is_folder(&world.roots().portable(value))
            };
            let problem = match value {
                None => "is not set".into(),
                Some(value) if name.ends_with("_HOME") && !is_folder(&value) => {
                    format!("names `{value}`, which is no absolute folder")
                }
                Some(value) => {
                    values.insert(name, Value::from(value));
                    continue;
                }
            };
            let why = format!("the variable `{name}`: it {problem}");
            missing.push(span.error(why).hint(format!("set it to {meaning}")));
        }
        if missing.is_empty() {
            return Ok(record(values, true));
        }
        let (module, is_enabled) = (fields.name.to_owned(), switch.as_str() == Some("enabled"));
        match self.choices.survey.map(|survey| survey.lock()) {
            Some(mut findings) if is_enabled => {
                let part = format!("module `{module}` is enabled, and needs it");
                missing.into_iter().for_each(|lack| findings.add(lack.within(&part)));
            }
            Some(mut findings) => {
                findings
                    .notes
                    .insert(format!("module `{module}` is off, as it lacks:\n{}", list(&missing)));
            }
            None => {
                let shortfalls = &mut self.modules.shortfalls;
                shortfalls.push(Shortfall { module, span: span.clone(), is_enabled, missing });
                shortfalls.sort_by(|a, b| a.module.cmp(&b.module));
            }
        }
        Ok(record(Map::default(), false))
    }
}
