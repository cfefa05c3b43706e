//! A TOML value that knows where it was written.

use crate::base::{Error, Result, SourceFile, Span, path};
use std::sync::Arc;
use toml::Spanned;
use toml::de::{DeTable, DeValue};

#[derive(Debug)]
pub struct Node {
    pub data: Data,
    pub span: Span,
}

#[derive(Debug)]
pub enum Data {
    Text(String),
    Integer(i64),
    Bool(bool),
    List(Vec<Node>),
    Table(Vec<Entry>),
}

#[derive(Debug)]
pub struct Entry {
    pub key: String,
    /// Of the key.
    pub span: Span,
    pub value: Node,
}

impl Node {
    pub(super) fn parse(file: &Arc<SourceFile>) -> Result<Self> {
        let table = DeTable::parse(&file.text).map_err(|error| {
            let span = Span { file: file.clone(), range: error.span().unwrap_or(0..0) };
            let hint = "the file must be valid TOML";
            span.error(error.message().trim_end()).hint(hint)
        })?;
        Self::convert(Spanned::new(0..0, DeValue::Table(table.into_inner())), file)
    }

    fn convert(value: Spanned<DeValue>, file: &Arc<SourceFile>) -> Result<Self> {
        let span = Span { file: file.clone(), range: value.span() };
        let data = match value.into_inner() {
            // A file's line endings must not reach commands and headers.
            DeValue::String(text) if file.text[span.range.clone()].contains('\r') => {
                Data::Text(text.replace("\r\n", "\n"))
            }
            DeValue::String(text) => Data::Text(text.into_owned()),
            DeValue::Boolean(value) => Data::Bool(value),
            DeValue::Integer(number) => {
                match i64::from_str_radix(number.as_str(), number.radix()) {
                    Ok(number) => Data::Integer(number),
                    Err(_) => return Err(span.error("this number does not fit in 64 bits")),
                }
            }
            DeValue::Array(items) => Data::List(
                items.into_iter().map(|item| Self::convert(item, file)).collect::<Result<_>>()?,
            ),
            DeValue::Table(table) => {
                let entries = table.into_iter().map(|(key, value)| {
                    let span = Span { file: file.clone(), range: key.span() };
                    Ok(Entry {
                        key: key.into_inner().into(),
                        span,
                        value: Self::convert(value, file)?,
                    })
                });
                Data::Table(entries.collect::<Result<_>>()?)
            }
            DeValue::Float(_) | DeValue::Datetime(_) => {
                return Err(span
                    .error("fractions and dates have no meaning here")
                    .hint("put it in quotes"));
            }
        };
        Ok(Self { data, span })
    }

    /// Whether an expression gives its value.
    pub fn is_computed(&self) -> bool {
        matches!(&self.data, Data::Text(text) if text.contains("${"))
    }

    /// The folder of the file that holds this value.
    pub fn folder(&self) -> &str {
        path::parent(&self.span.file.path)
    }

    /// Looks up a dotted key such as `public.flags.c`.
    pub fn get(&self, key: &str) -> Option<&Self> {
        key.split('.').try_fold(self, |node, part| {
            node.entries().iter().find(|entry| entry.key == part).map(|entry| &entry.value)
        })
    }

    /// Empty unless this is a table.
    pub fn entries(&self) -> &[Entry] {
        if let Data::Table(entries) = &self.data { entries } else { &[] }
    }

    /// Empty unless this is an array.
    pub fn items(&self) -> &[Self] {
        if let Data::List(items) = &self.data { items } else { &[] }
    }

    pub fn is_empty_list(&self) -> bool {
        matches!(&self.data, Data::List(items) if items.is_empty())
    }

    /// An option's value as `-D` would spell it.
    pub fn spell(&self) -> Result<String> {
        match &self.data {
            Data::Text(text) => Ok(text.clone()),
            Data::Integer(number) => Ok(number.to_string()),
            Data::Bool(value) => Ok(value.to_string()),
            Data::List(items) => {
                Ok(items.iter().map(Self::spell).collect::<Result<Vec<_>>>()?.join(","))
            }
            Data::Table(_) => Err(self.expected("a value")),
        }
    }

    pub fn into_entries(self) -> Result<Vec<Entry>> {
        match self.data {
            Data::Table(entries) => Ok(entries),
            _ => Err(self.expected("a table")),
        }
    }

    pub fn text(&self) -> Result<&str> {
        if let Data::Text(text) = &self.data { Ok(text) } else { Err(self.expected("a string")) }
    }

    /// The strings of the array under `key`, taken literally.
    pub fn texts(&self, key: &str) -> Result<Vec<String>> {
        let items = match self.get(key) {
            Some(node @ Self { data: Data::Text(_), .. }) => return Err(node.expected("an array")),
            node => node.map_or(&[][..], Self::items),
        };
        items.iter().map(|item| item.text().map(str::to_owned)).collect()
    }

    pub fn expected(&self, wanted: &str) -> Error {
        let found = match self.data {
            Data::Text(_) => "a string",
            Data::Integer(_) => "a number",
            Data::Bool(_) => "true or false",
            Data::List(_) => "an array",
            Data::Table(_) => "a table",
        };
        self.span.error(format!("expected {wanted}, found {found}"))
    }
}
