//! The tables of a recipe as text, laid out as a person would.

use crate::base::text;
use crate::recipe::Kind;
use std::fmt;
use toml_writer::{ToTomlKey, ToTomlValue};

const WIDTH: usize = 100;

/// Keeps `text` from being read as an expression.
pub fn escape(text: &str) -> String {
    text.replace("${", "$${")
}

/// The expression for a table's file or folder.
pub fn mention(kind: Kind, name: &str) -> String {
    match text::is_c_identifier(name) {
        true => format!("${{{}.{name}}}", kind.name()),
        false => format!("${{{}[{}]}}", kind.name(), serde_json::Value::from(name)),
    }
}

/// As many `items` on each line as fit after `indent`.
pub fn wrap(items: impl IntoIterator<Item = impl AsRef<str>>, indent: &str) -> String {
    let mut lines: Vec<String> = Vec::new();
    for item in items {
        let item = item.as_ref();
        match lines.last_mut().filter(|line| line.len() + item.len() < WIDTH) {
            Some(line) => line.extend([" ", item]),
            None => lines.push([indent, item].concat()),
        }
    }
    lines.into_iter().map(|line| line + "\n").collect()
}

/// Its strings are in the recipe's language already: escaped, and with expressions.
pub struct Table {
    title: String,
    body: String,
}

impl Table {
    pub fn new(kind: Kind, name: &str) -> Self {
        let title = match name {
            "" => kind.name().to_owned(),
            _ => format!("{}.{}", kind.name(), escape(name).to_toml_key()),
        };
        Self { title, body: String::new() }
    }

    pub fn set(&mut self, key: &str, value: impl ToTomlValue) {
        self.body += &format!("{key} = {}\n", value.to_toml_value());
    }

    pub fn set_some(&mut self, key: &str, value: Option<impl ToTomlValue>) {
        value.into_iter().for_each(|value| self.set(key, value));
    }

    /// Sets an entry of the map under `key`.
    pub fn set_entry(&mut self, key: &str, name: &str, value: impl ToTomlValue) {
        self.set(&format!("{key}.{}", escape(name).to_toml_key()), value);
    }

    /// An empty list is left out.
    pub fn list(&mut self, key: &str, items: impl IntoIterator<Item = impl AsRef<str>>) {
        let items = Vec::from_iter(items.into_iter().map(|item| item.as_ref().to_toml_value()));
        let line = format!("{key} = [{}]\n", items.join(", "));
        if line.len() > WIDTH {
            let lines = wrap(items.into_iter().map(|item| item + ","), "    ");
            self.body += &format!("{key} = [\n{lines}]\n");
        } else if !items.is_empty() {
            self.body += &line;
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\n[{}]\n{}", self.title, self.body)
    }
}
