//! Typed access to the keys of one table, with its `each` variables and its additions applied.

use super::expression::{is_list, to_text};
use super::scope::{Locals, Scope};
use super::{Step, World};
use crate::base::{Error, Span, limits, text};
use crate::model::{Flags, Language, Settings};
use crate::probe::Place;
use crate::recipe::{Node, Recipe, Table};
use minijinja::Value;
use minijinja::value::ValueKind;

/// Evaluated text, and where it was written.
#[derive(Clone, Debug)]
pub struct Word {
    pub text: String,
    pub span: Span,
}

pub struct Fields<'a> {
    pub scope: &'a Scope,
    pub table: &'a Table,
    pub name: &'a str,
    /// The table itself, then each addition whose condition holds.
    parts: Vec<(&'a Node, Locals)>,
}

/// One set of variables for each combination of the values under `each`; at most `room` sets.
pub fn expand_each(scope: &Scope, table: &Node, outer: &Locals, room: usize) -> Step<Vec<Locals>> {
    let mut all = vec![outer.clone()];
    for entry in table.get("each").map_or(&[][..], Node::entries) {
        let name: std::sync::Arc<str> = entry.key.as_str().into();
        let too_many = || {
            let message = format!("`each` expands past the limit of {} tables", limits::EXPANSIONS);
            entry.span.error(message).hint("several variables multiply; use fewer values")
        };
        let mut longer = Vec::new();
        for locals in &all {
            if !is_list(&scope.value(&entry.value, locals)?) {
                return Err(entry
                    .value
                    .expected("a list")
                    .hint("write the values as `[\"a\", \"b\"]`")
                    .into());
            }
            let values = scope.items(&entry.value, locals)?;
            // Most lists are the same for every set, so the first tells whether there is room.
            if (longer.len() + values.len()).max(if longer.is_empty() {
                values.len() * all.len()
            } else {
                0
            }) > room
            {
                return Err(too_many().into());
            }
            longer.extend(
                values
                    .into_iter()
                    .map(|(value, _)| [locals, &[(name.clone(), value)][..]].concat()),
            );
        }
        all = longer;
    }
    Ok(all)
}

/// Whether the `when` of a table or an addition holds.
pub fn holds(scope: &Scope, table: &Node, locals: &Locals) -> Step<bool> {
    table.get("when").map_or(Ok(true), |when| scope.condition(when, locals))
}

impl<'a> Fields<'a> {
    /// Only the table itself, without its additions.
    pub fn bare(scope: &'a Scope, table: &'a Table, name: &'a str, locals: &Locals) -> Self {
        Self { scope, table, name, parts: vec![(&table.body, locals.clone())] }
    }

    pub fn new(scope: &'a Scope, table: &'a Table, name: &'a str, locals: &Locals) -> Step<Self> {
        let mut parts = vec![(&table.body, locals.clone())];
        for addition in table.body.get("add").map_or(&[][..], Node::items) {
            for locals in expand_each(
                scope,
                addition,
                locals,
                limits::EXPANSIONS.saturating_sub(parts.len()),
            )? {
                if holds(scope, addition, &locals)? {
                    parts.push((addition, locals));
                }
            }
        }
        // Asking whether a target exists does not make it a dependency.
        scope.take_named_targets();
        Ok(Self { scope, table, name, parts })
    }

    pub fn with_variable(&self, name: &str, value: &str) -> Self {
        let add = |(node, locals): &(&'a Node, Locals)| {
            (*node, [locals, &[(name.into(), value.into())][..]].concat())
        };
        Self { parts: self.parts.iter().map(add).collect(), ..*self }
    }

    /// The `[project]` table, for what it gives every other.
    pub fn of_project(scope: &'a Scope, recipe: &'a Recipe) -> Self {
        Self::bare(scope, &recipe.tables[0], "", &Vec::new())
    }

    pub fn title(&self) -> String {
        self.table.kind.title(self.name)
    }

    /// Of the value under `key`, or else of the table's name.
    pub fn span(&self, key: &str) -> &'a Span {
        self.last(key).map_or(&self.table.span, |(node, _)| &node.span)
    }

    /// What the table and its additions have under `key`.
    pub fn all<'s>(&'s self, key: &'s str) -> impl Iterator<Item = (&'a Node, &'s Locals)> {
        self.parts.iter().filter_map(move |(part, locals)| Some((part.get(key)?, locals)))
    }

    /// A single value in an addition replaces the table's own.
    fn last<'s>(&'s self, key: &'s str) -> Option<(&'a Node, &'s Locals)> {
        self.all(key).last()
    }

    pub fn has(&self, key: &str) -> bool {
        self.parts.iter().any(|(node, _)| node.get(key).is_some())
    }

    pub fn value(&self, key: &str) -> Step<Option<Value>> {
        self.last(key).map(|(node, locals)| self.scope.value(node, locals)).transpose()
    }

    pub fn text(&self, key: &str) -> Step<Option<String>> {
        let text = self.value(key)?.map(|value| to_text(&value)).transpose();
        Ok(text.map_err(|error| error.at(self.span(key)))?)
    }

    pub fn switch(&self, key: &str) -> Step<Option<bool>> {
        match self.value(key)? {
            Some(value) if value.kind() == ValueKind::String => {
                let error =
                    self.span(key).error(format!("`{key}` takes true or false, not `{value}`"));
                Err(error.hint("compare it with something").into())
            }
            value => Ok(value.map(|value| value.is_true())),
        }
    }

    pub fn integer(&self, key: &str) -> Step<Option<i64>> {
        let Some(value) = self.value(key)? else { return Ok(None) };
        let number = value
            .as_i64()
            .ok_or_else(|| self.span(key).error(format!("`{key}` takes a whole number")))?;
        Ok(Some(number))
    }

    /// The value paired with the word under `key`. The first pair is the default.
    pub fn choice<T: Copy>(&self, key: &str, choices: &[(&str, T)]) -> Step<T> {
        let Some(word) = self.text(key)? else { return Ok(choices[0].1) };
        let chosen = choices.iter().find(|(name, _)| *name == word).ok_or_else(|| {
            let error = self.span(key).error(format!("`{key}` cannot be `{word}`"));
            error.suggest(&word, choices.iter().map(|(name, _)| *name))
        })?;
        Ok(chosen.1)
    }

    /// The one key among `keys` that the table has.
    pub fn one_of(&self, keys: &[&'static str]) -> Step<&'static str> {
        let present: Vec<_> = keys.iter().copied().filter(|key| self.has(key)).collect();
        let error = match present[..] {
            [only] => return Ok(only),
            [] => self.table.span.error(format!("`{}` is incomplete", self.title())),
            [first, second, ..] => {
                self.span(second).error(format!("`{first}` and `{second}` exclude each other"))
            }
        };
        Err(error.hint(format!("give exactly one of {}", text::list(keys))).into())
    }

    pub fn words(&self, key: &str) -> Step<Vec<Word>> {
        let lists = self.all(key).map(|(node, locals)| self.words_of(node, locals));
        Ok(lists.collect::<Step<Vec<_>>>()?.concat())
    }

    pub fn words_of(&self, list: &Node, locals: &Locals) -> Step<Vec<Word>> {
        let word = |(value, span): (Value, &Span)| {
            Ok(Word { text: to_text(&value).map_err(|error| error.at(span))?, span: span.clone() })
        };
        self.scope.items(list, locals)?.into_iter().map(word).collect()
    }

    /// True if there is none under `key`.
    pub fn condition(&self, key: &str) -> Step<bool> {
        self.last(key).map_or(Ok(true), |(node, locals)| self.scope.condition(node, locals))
    }

    pub fn list(&self, key: &str) -> Step<Vec<String>> {
        Ok(self.words(key)?.into_iter().map(|word| word.text).collect())
    }

    /// The entries of the table under `key`. A later one replaces an earlier one of its name.
    pub fn map(&self, key: &str) -> Step<Vec<(Word, Value)>> {
        let mut entries = indexmap::IndexMap::new();
        for (node, locals) in self.all(key) {
            for entry in node.entries() {
                let name = Word {
                    text: self.scope.text(&entry.key, &entry.span, locals)?,
                    span: entry.span.clone(),
                };
                entries.insert(name.text.clone(), (name, self.scope.value(&entry.value, locals)?));
            }
        }
        Ok(entries.into_values().collect())
    }

    /// Those of the variables under `pass_env` that are set.
    pub fn passed_variables(&self, world: &dyn World) -> Step<Vec<(String, String)>> {
        let names = self.list("pass_env")?.into_iter();
        Ok(names.filter_map(|name| world.passed(&name).map(|value| (name, value))).collect())
    }

    pub fn require(&self) -> Step<()> {
        let that = self.table.body.get("that").expect("the schema requires it");
        if self.scope.condition(that, &self.parts[0].1)? {
            return Ok(());
        }
        let message =
            self.text("message")?.unwrap_or_else(|| "this requirement does not hold".into());
        let hint =
            self.text("hint")?.unwrap_or_else(|| "the recipe cannot be built without this".into());
        Err(that.span.error(message).hint(hint).into())
    }

    pub fn place<'w>(&self, world: &'w dyn World) -> Step<Place<'w>> {
        let file = Place::of_recipe(self.table.body.folder(), world);
        Ok(self.text("dir")?.map_or(file.clone(), |dir| file.enter(&dir)))
    }

    pub fn flags(&self, prefix: &str) -> Step<Flags> {
        let mut flags =
            Flags { link: self.list(&format!("{prefix}flags.link"))?, ..Flags::default() };
        for language in Language::ALL {
            flags.compile[language] = self.list(&format!("{prefix}flags.{}", language.key()))?;
        }
        Ok(flags)
    }

    pub fn defines(&self, prefix: &str) -> Step<Vec<String>> {
        let check = |word: Word| {
            let name = word.text.split(['=', '(']).next().unwrap_or_default();
            if text::is_c_identifier(name) && !word.text.contains('\n') {
                return Ok(word.text);
            }
            let error =
                word.span.error(format!("`{}` is no macro definition", word.text.escape_debug()));
            Err(error.hint("write `NAME` or `NAME=VALUE` on one line, without `-D`"))
        };
        Ok(self
            .words(&format!("{prefix}defines"))?
            .into_iter()
            .map(check)
            .collect::<Result<_, Error>>()?)
    }

    /// `prefix` is `public.` or empty.
    pub fn settings(&self, prefix: &str, place: &Place) -> Step<Settings> {
        let folders = |key: &str| -> Step<Vec<String>> {
            Ok(self
                .list(&format!("{prefix}{key}"))?
                .iter()
                .map(|folder| place.portable(folder))
                .collect())
        };
        let mut flags = self.flags(prefix)?;
        flags.lists().for_each(|list| place.anchor_flags(list));
        Ok(Settings {
            include: folders("include")?,
            system_include: folders("system_include")?,
            defines: self.defines(prefix)?,
            flags,
        })
    }
}
