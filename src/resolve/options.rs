//! Options: their types, their defaults and what `-D` gives.

use super::expression::{is_list, to_text};
use super::fields::Fields;
use super::{Given, OptionValue, Resolver, Step};
use crate::base::{Error, Result, Span, text};
use crate::recipe::Kind;
use minijinja::Value;

pub const FEATURE: [&str; 3] = ["auto", "enabled", "disabled"];

#[derive(Clone, Copy, PartialEq)]
pub enum Type {
    Bool,
    String,
    Integer,
    Choice,
    Array,
    Feature,
}

pub const TYPES: [(&str, Type); 6] = [
    ("bool", Type::Bool),
    ("string", Type::String),
    ("integer", Type::Integer),
    ("choice", Type::Choice),
    ("array", Type::Array),
    ("feature", Type::Feature),
];

/// `-` and `_` are the same in an option's name.
pub fn canonical(name: &str) -> String {
    name.replace('-', "_")
}

struct Declared {
    kind: Type,
    choices: Vec<String>,
    range: std::ops::RangeInclusive<i64>,
}

impl Resolver<'_> {
    pub(super) fn option(&mut self, fields: &Fields) -> Step<Value> {
        self.option_of(fields.choice("type", &TYPES)?, fields)
    }

    pub(super) fn feature(&mut self, fields: &Fields) -> Step<Value> {
        self.option_of(Type::Feature, fields)
    }

    fn option_of(&mut self, kind: Type, fields: &Fields) -> Step<Value> {
        let applies = [
            ("choices", matches!(kind, Type::Choice | Type::Array | Type::String)),
            ("min", kind == Type::Integer),
            ("max", kind == Type::Integer),
        ];
        if let Some((key, _)) = applies.iter().find(|(key, applies)| !applies && fields.has(key)) {
            return Err(fields
                .span(key)
                .error(format!("`{key}` has no meaning for this type of option"))
                .hint("remove it")
                .into());
        }
        if kind == Type::Feature {
            fields.scope.mark_feature(fields.name);
        }
        let choices = match kind {
            Type::Feature => FEATURE.map(String::from).into(),
            Type::Bool => vec!["false".into(), "true".into()],
            _ => fields.list("choices")?,
        };
        if kind == Type::Choice && choices.is_empty() {
            let error =
                fields.table.span.error(format!("`{}` has nothing to choose from", fields.title()));
            return Err(error.hint("add `choices = [...]`").into());
        }
        let range =
            fields.integer("min")?.unwrap_or(i64::MIN)..=fields.integer("max")?.unwrap_or(i64::MAX);
        let declared = Declared { kind, choices, range };

        let invalid = |span: &Span, whose: String| {
            let span = span.clone();
            move |error: Error| {
                let hint = error.advice().unwrap_or_default().to_owned();
                span.error(format!("{whose} {error}")).hint(hint)
            }
        };
        let mut words = match fields.value("default")? {
            Some(list) if is_list(&list) && kind == Type::Array => fields.list("default")?,
            Some(value) => {
                declared.split(&to_text(&value).map_err(|error| error.at(fields.span("default")))?)
            }
            None => declared.implied_default(),
        };
        let mut value = declared.read(&words).map_err(invalid(
            fields.span("default"),
            format!("the default of `{}`", fields.name),
        ))?;
        let given =
            self.choices.options.iter().rfind(|given| canonical(&given.name) == fields.name);
        if let Some(given) = given {
            words = declared.split(&given.value);
            value = declared.read(&words).map_err(invalid(
                given.span.as_ref().unwrap_or(fields.span("choices")),
                format!("option `{}`", fields.name),
            ))?;
        }
        let description = fields.text("description")?.unwrap_or_default();
        self.options.push(OptionValue {
            name: fields.name.to_owned(),
            value: words.join(","),
            description,
            kind: TYPES[kind as usize].0,
            choices: declared.choices,
            origin: given
                .map_or(OptionValue::DEFAULT.into(), |it| OptionValue::given_at(it.span.as_ref())),
        });
        Ok(value)
    }

    pub(super) fn check_given_options(&self) -> Result<()> {
        // Its project checks those that the recipe does not have.
        if self.recipe.has_meson() {
            return Ok(());
        }
        let known: Vec<_> = self.options.iter().map(|option| option.name.as_str()).collect();
        Given::check_names(self.choices.options, "option", &known, |name| {
            self.declared.contains_key(&(Kind::Option, canonical(name)))
        })
    }
}

impl Declared {
    fn implied_default(&self) -> Vec<String> {
        match self.kind {
            Type::Array => Vec::new(),
            Type::String => vec![String::new()],
            Type::Integer => vec![0.min(*self.range.end()).max(*self.range.start()).to_string()],
            _ => self.choices[..1].to_vec(),
        }
    }

    fn split(&self, given: &str) -> Vec<String> {
        match self.kind {
            Type::Array => text::comma_separated(given).map(String::from).collect(),
            _ => vec![given.to_owned()],
        }
    }

    fn read(&self, words: &[String]) -> Result<Value> {
        let is_choice = |word: &str| {
            self.choices.is_empty() || self.choices.iter().any(|choice| choice == word)
        };
        let means_all = |word: &str| self.kind == Type::Array && word == "all" && !is_choice(word);
        if let Some(wrong) = words.iter().find(|word| !is_choice(word) && !means_all(word)) {
            let all = if self.kind == Type::Array { ", `all` or nothing" } else { "" };
            let hint = format!("choose from {}{all}", text::list(&self.choices));
            return Err(Error::invalid(format!("cannot be `{wrong}`")).hint(hint));
        }
        Ok(match self.kind {
            Type::Array if words.iter().any(|word| means_all(word)) => {
                self.choices.iter().collect()
            }
            // In the order of the choices, so that the order of writing changes no command.
            Type::Array if !self.choices.is_empty() => {
                self.choices.iter().filter(|choice| words.contains(choice)).collect()
            }
            Type::Array => words.iter().collect(),
            Type::Bool => Value::from(words[0] == "true"),
            Type::Integer => match words[0].parse::<i64>() {
                Ok(number) if self.range.contains(&number) => Value::from(number),
                parsed => {
                    let bounds = format!(" from {} to {}", self.range.start(), self.range.end());
                    let hint =
                        format!("give a whole number{}", if parsed.is_ok() { &bounds } else { "" });
                    return Err(Error::invalid(format!("cannot be `{}`", words[0])).hint(hint));
                }
            },
            _ => Value::from(&words[0]),
        })
    }
}
