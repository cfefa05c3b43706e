//! Meson's cross and native files: INI sections whose values are strings, numbers, booleans and
//! arrays, joined with `+` and `/`.

use crate::base::{Map, Result, SourceFile, Span, limits, path, text};
use crate::recipe::{Data, Entry, Node};
use std::ops::Range;
use std::sync::Arc;

const DEPTH: usize = 80;

/// A table for each section. `names` gives `~`, `@DIRNAME@` and `@GLOBAL_SOURCE_ROOT@`.
pub fn parse(file: &Arc<SourceFile>, names: &Map<&str, String>) -> Result<Vec<Entry>> {
    let mut sections = split(file)?;
    // Every other section may use these, wherever they stand.
    sections.sort_by_key(|section| section.name != "constants");
    let span = |range: &Range<usize>| Span { file: file.clone(), range: range.clone() };
    let (mut constants, mut tables, mut produced) = (Map::default(), Vec::new(), 0);
    for Section { name, heading, values } in sections {
        let (mut entries, mut own) = (Vec::new(), Map::default());
        for (key, text) in values {
            let mut parser = Parser {
                file,
                rest: text.clone(),
                scopes: [&own, &constants],
                names,
                produced: &mut produced,
            };
            let value = parser.sum(0)?;
            if !parser.skip_blanks().is_empty() {
                return Err(parser.error("expected the end of the value"));
            }
            let name = &file.text[key.clone()];
            entries.push(Entry {
                key: name.into(),
                span: span(&key),
                value: value.to_node(&span(&text)),
            });
            own.insert(name, value);
        }
        if name == "constants" {
            constants.extend(own);
        }
        tables.push(Entry {
            key: name.into(),
            span: span(&heading),
            value: Node { data: Data::Table(entries), span: span(&heading) },
        });
    }
    Ok(tables)
}

struct Section<'a> {
    name: &'a str,
    heading: Range<usize>,
    /// Where each key and its value are. A value goes on over lines that are indented further.
    values: Vec<(Range<usize>, Range<usize>)>,
}

fn split(file: &Arc<SourceFile>) -> Result<Vec<Section<'_>>> {
    let range_of = |part: &str| text::range_in(&file.text, part);
    let (mut sections, mut key_indent) = (Vec::<Section>::new(), usize::MAX);
    for line in file.text.trim_start_matches('\u{feff}').lines() {
        let (indent, line) = (line.len() - line.trim_start().len(), line.trim());
        let heading = line.strip_prefix('[').and_then(|rest| rest.split_once(']'));
        let pair =
            line.split_once('=').filter(|(key, _)| !key.trim().contains([' ', '\t', '\'', '"']));
        match (sections.last_mut(), heading, pair) {
            _ if line.is_empty() || line.starts_with(['#', ';']) => {}
            (Some(section), ..) if indent > key_indent => {
                section
                    .values
                    .last_mut()
                    .into_iter()
                    .for_each(|(_, value)| value.end = range_of(line).end);
            }
            (_, Some((name, _)), _) => {
                sections.push(Section { name, heading: range_of(line), values: Vec::new() });
                key_indent = usize::MAX;
            }
            (Some(section), _, Some((key, value))) => {
                section.values.push((range_of(key.trim()), range_of(value.trim_start())));
                key_indent = indent;
            }
            _ => {
                let error = Span { file: file.clone(), range: range_of(line) }
                    .error("expected `[section]`, or `name = value` below one");
                return Err(
                    error.hint("a toolchain file that does not end in `.toml` is read as Meson's")
                );
            }
        }
    }
    Ok(sections)
}

#[derive(Clone)]
enum Value {
    Text(String),
    Integer(i64),
    Bool(bool),
    List(Vec<String>),
}

impl Value {
    fn to_node(&self, span: &Span) -> Node {
        let data = match self {
            Self::Text(text) => Data::Text(text.clone()),
            Self::Integer(number) => Data::Integer(*number),
            Self::Bool(value) => Data::Bool(*value),
            Self::List(items) => Data::List(
                items.iter().map(|item| Self::Text(item.clone()).to_node(span)).collect(),
            ),
        };
        Node { data, span: span.clone() }
    }

    fn size(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::List(items) => items.iter().map(|item| 32 + item.len()).sum(),
            Self::Integer(_) | Self::Bool(_) => 0,
        }
    }
}

struct Parser<'a> {
    file: &'a Arc<SourceFile>,
    rest: Range<usize>,
    scopes: [&'a Map<&'a str, Value>; 2],
    names: &'a Map<&'a str, String>,
    /// The size of all constants that were copied so far.
    produced: &'a mut usize,
}

impl<'a> Parser<'a> {
    fn error(&self, message: &str) -> crate::base::Error {
        Span { file: self.file.clone(), range: self.rest.clone() }.error(message)
    }

    /// Gives what is left after spaces and comments.
    fn skip_blanks(&mut self) -> &'a str {
        let mut text = self.file.text[self.rest.clone()].trim_start();
        while text.starts_with(['#', ';']) {
            text = text.split_once('\n').map_or("", |(_, rest)| rest.trim_start());
        }
        self.rest.start = self.rest.end - text.len();
        text
    }

    fn take(&mut self, token: &str) -> bool {
        let found = self.skip_blanks().starts_with(token);
        self.rest.start += if found { token.len() } else { 0 };
        found
    }

    fn sum(&mut self, depth: usize) -> Result<Value> {
        let mut value = self.joined(depth)?;
        while self.take("+") {
            match (&mut value, self.joined(depth)?) {
                (Value::Text(left), Value::Text(right)) => *left += &right,
                (Value::List(left), Value::List(right)) => left.extend(right),
                _ => return Err(self.error("`+` takes two strings or two arrays")),
            }
        }
        Ok(value)
    }

    fn joined(&mut self, depth: usize) -> Result<Value> {
        let mut value = self.operand(depth)?;
        while self.take("/") {
            match (&mut value, self.operand(depth)?) {
                (Value::Text(left), Value::Text(right)) if path::is_absolute(&right) => {
                    *left = right
                }
                (Value::Text(left), Value::Text(right)) => {
                    left.extend([
                        if left.is_empty() || left.ends_with('/') { "" } else { "/" },
                        &right,
                    ]);
                }
                _ => return Err(self.error("`/` takes two strings")),
            }
        }
        Ok(value)
    }

    fn operand(&mut self, depth: usize) -> Result<Value> {
        if depth > DEPTH {
            return Err(self.error(&format!("this nests deeper than the limit of {DEPTH} levels")));
        }
        if self.take("(") {
            let value = self.sum(depth + 1)?;
            return if self.take(")") { Ok(value) } else { Err(self.error("expected `)`")) };
        }
        if self.take("[") {
            let mut items = Vec::new();
            while !self.take("]") {
                let Value::Text(item) = self.sum(depth + 1)? else {
                    return Err(self.error("an array holds only strings"));
                };
                items.push(item);
                if !self.take(",") && !self.skip_blanks().starts_with(']') {
                    return Err(self.error("expected `,` or `]`"));
                }
            }
            return Ok(Value::List(items));
        }
        if let Some(quote) = ["'''", "'"].into_iter().find(|quote| self.take(quote)) {
            // A backslash stands for itself, for the sake of Windows paths.
            let (text, _) = self.file.text[self.rest.clone()]
                .split_once(quote)
                .ok_or_else(|| self.error("this string is never closed"))?;
            self.rest.start += text.len() + quote.len();
            let places = self.names.iter().filter(|(name, _)| name.starts_with('@'));
            return Ok(Value::Text(
                places.fold(text.to_owned(), |text, (name, folder)| text.replace(name, folder)),
            ));
        }
        self.word()
    }

    fn word(&mut self) -> Result<Value> {
        let word = self
            .skip_blanks()
            .split(|c: char| !c.is_alphanumeric() && !"_~".contains(c))
            .next()
            .unwrap_or_default();
        let constant = self.scopes.iter().find_map(|scope| scope.get(word));
        let value = match (word, word.parse(), constant, self.names.get(word)) {
            ("", ..) => {
                return Err(self
                    .error("expected a value")
                    .hint("Meson's strings have single quotes"));
            }
            ("true" | "True", ..) => Value::Bool(true),
            ("false" | "False", ..) => Value::Bool(false),
            (_, Ok(number), ..) => Value::Integer(number),
            (_, _, Some(value), _) => value.clone(),
            (_, _, _, Some(home)) => Value::Text(home.clone()),
            _ => {
                let known = self.scopes.iter().flat_map(|scope| scope.keys().copied());
                return Err(self
                    .error(&format!("unknown constant `{word}`"))
                    .hint("put text in single quotes")
                    .suggest(word, known));
            }
        };
        *self.produced += value.size();
        if *self.produced > limits::VALUE_SIZE {
            return Err(self.error(&format!(
                "constants expand past the limit of {}",
                text::size(limits::VALUE_SIZE as u64)
            )));
        }
        self.rest.start += word.len();
        Ok(value)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> Result<Vec<Entry>> {
        let names = Map::from_iter([("~", "/home".into()), ("@DIRNAME@", "/here".into())]);
        parse(&Arc::new(SourceFile { path: "/here/cross".into(), text: text.into() }), &names)
    }

    const SAMPLE: &str = "[properties]\r\nargs = common + ['@DIRNAME@', # why\r\n; aside\r\n  ~ / 'a\\b' + 'é',\r\n  ]\r\nn = 3\r\n\
                          [constants]\ncommon = [('/x' / 'y')]\n";

    #[test]
    fn values_join_and_go_on_over_lines() {
        let tables = read(SAMPLE).unwrap();
        assert_eq!(tables[1].value.texts("args").unwrap(), ["/x/y", "/here", "/home/a\\bé"]);
        let doubling: String = (0..40).map(|n| format!("a{} = a{n} + a{n}\n", n + 1)).collect();
        assert!(
            read(&format!("[constants]\na0 = 'x'\n{doubling}"))
                .unwrap_err()
                .to_string()
                .contains("limit")
        );
        assert!(
            read(&format!("[a]\nb = {}", "(".repeat(100_000)))
                .unwrap_err()
                .to_string()
                .contains("limit")
        );
    }

    #[test]
    fn fuzzed_files_never_crash() {
        let (mut random, mut survivors) = (fastrand::Rng::with_seed(1), 0);
        for _ in 0..20_000 {
            let mut text: Vec<char> = SAMPLE.chars().collect();
            for _ in 0..random.usize(1..4) {
                let (to, from) = (random.usize(..text.len()), random.usize(..text.len()));
                if random.bool() { text[to] = text[from] } else { _ = text.remove(to) }
            }
            match read(&String::from_iter(text)) {
                Ok(_) => survivors += 1,
                Err(error) => assert!(error.render("/").contains("here/cross:")),
            }
        }
        assert!((1000..19_000).contains(&survivors), "{survivors}");
    }
}
