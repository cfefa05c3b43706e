//! Reads recipe files into tables whose keys and shapes are known to be valid.
//!
//! Expressions stay as text here; `resolve` evaluates them.

mod check;
#[cfg(feature = "cli")]
pub mod json_schema;
mod node;
pub mod schema;

pub use check::check_table;
pub use node::{Data, Entry, Node};
pub use schema::Kind;

use crate::base::{Error, Result, Set, SourceFile, Span, limits, path};
use std::sync::Arc;

pub const FILE_NAME: &str = "tepui.toml";
pub const MESON_FILE: &str = "meson.build";

/// Gives the bytes of the file at an absolute path.
pub type Reader<'a> = dyn FnMut(&str) -> Result<Vec<u8>> + 'a;

#[derive(Debug)]
pub struct Recipe {
    /// `[project]` comes first.
    pub tables: Vec<Table>,
}

/// One `[kind.name]`, before `each` multiplies it.
#[derive(Debug)]
pub struct Table {
    pub kind: Kind,
    pub name: String,
    /// Of the name.
    pub span: Span,
    pub body: Node,
}

impl Recipe {
    pub fn load(file: &str, read: &mut Reader) -> Result<Self> {
        if path::file_name(file) == MESON_FILE {
            return Self::around_meson(file, read);
        }
        let root = parse(file, read)?;
        let Some(project) = root.get("project") else {
            let hint = "start the file with `[project]` and `name = \"...\"`";
            return Err(root.span.error("the recipe has no `[project]` table").hint(hint));
        };
        let settled = ["name", "version", "include"].into_iter().filter_map(|key| project.get(key));
        let values: Vec<_> = settled.flat_map(|node| node.items().iter().chain([node])).collect();
        if let Some(value) = values.iter().find(|value| value.is_computed()) {
            return Err(value
                .span
                .error("this is read before any expression has a value")
                .hint("write it without `${}`"));
        }
        let mut waiting = includes(project)?;
        let mut seen = Set::from_iter([file.to_owned()]);
        let mut recipe = Self { tables: Vec::new() };
        recipe.add(root)?;
        while let Some((file, span)) = waiting.pop() {
            if !seen.insert(file.clone()) {
                return Err(span.error(format!("`{file}` is already part of the recipe")));
            }
            if seen.len() > limits::RECIPE_FILES {
                return Err(
                    span.error(format!("a recipe has at most {} files", limits::RECIPE_FILES))
                );
            }
            let document = parse(&file, read).map_err(|error| error.at(&span))?;
            if let Some(project) = document.get("project") {
                let error = project.span.error("an included file cannot have a `[project]` table");
                return Err(error.hint(format!("keep it in `{FILE_NAME}`")));
            }
            recipe.add(document)?;
        }
        recipe.tables.sort_by_key(|table| table.kind != Kind::Project);
        Ok(recipe)
    }

    /// The recipe that a Meson project without one is taken to have.
    fn around_meson(file: &str, read: &mut Reader) -> Result<Self> {
        let span = Span { file: read_text(file, read)?, range: 0..0 };
        let node = |data| Node { data, span: span.clone() };
        // The same in every checkout, whatever its folder is called.
        let written =
            span.file.text.split_once("project").and_then(|(_, rest)| rest.split('\'').nth(1));
        let name = node(Data::Text(written.unwrap_or(MESON_FILE).into()));
        let project = vec![Entry { key: "name".into(), span: span.clone(), value: name }];
        let table = |(kind, entries)| Table {
            kind,
            name: String::new(),
            span: span.clone(),
            body: node(Data::Table(entries)),
        };
        Ok(Self { tables: [(Kind::Project, project), (Kind::Meson, Vec::new())].map(table).into() })
    }

    pub fn has_meson(&self) -> bool {
        self.tables.iter().any(|table| table.kind == Kind::Meson)
    }

    fn add(&mut self, document: Node) -> Result<()> {
        for Entry { key, span, value } in document.into_entries()? {
            let Some(kind) = Kind::named(&key) else {
                let error = span.error(format!("unknown kind of table `{key}`"));
                return Err(error.suggest(&key, Kind::ALL.map(Kind::name)));
            };
            let unnamed =
                |body: Node| Entry { key: String::new(), span: body.span.clone(), value: body };
            let entries = match (kind, value.data) {
                (Kind::Require, Data::List(items)) => items.into_iter().map(unnamed).collect(),
                (Kind::Require, _) => {
                    return Err(span.error("write each requirement as `[[require]]`"));
                }
                (Kind::Meson, _) if self.has_meson() => {
                    return Err(span.error("a recipe has at most one `[meson]` table"));
                }
                (Kind::Project | Kind::Meson, data) => {
                    vec![unnamed(Node { data, span: value.span })]
                }
                (_, Data::Table(entries)) => entries,
                _ => return Err(span.error(format!("write each {key} as `[{key}.NAME]`"))),
            };
            for Entry { key: name, span, value: body } in entries {
                if !matches!(body.data, Data::Table(_)) {
                    let error = span.error(format!("`{}` is not a table", kind.title(&name)));
                    return Err(error.hint(format!("each {key} has a name: write `[{key}.NAME]`")));
                }
                check_table(&body, &kind.keys(), &format!("[{}]", kind.title(&name)), &span)?;
                self.tables.push(Table { kind, name, span, body });
            }
        }
        Ok(())
    }
}

/// Last first, so that popping gives the written order.
fn includes(project: &Node) -> Result<Vec<(String, Span)>> {
    let Some(Node { data: Data::List(files), .. }) = project.get("include") else {
        return Ok(Vec::new());
    };
    let locate = |file: &Node| Ok((path::resolve(file.folder(), file.text()?), file.span.clone()));
    files.iter().rev().map(locate).collect()
}

/// Reads any of the TOML files that users write.
pub fn parse(file: &str, read: &mut Reader) -> Result<Node> {
    Node::parse(&read_text(file, read)?)
}

pub fn read_text(file: &str, read: &mut Reader) -> Result<Arc<SourceFile>> {
    let source = |text| Arc::new(SourceFile { path: file.to_owned(), text });
    String::from_utf8(read(file)?).map(source).map_err(|error| {
        let start = error.utf8_error().valid_up_to();
        let text = String::from_utf8_lossy(&error.as_bytes()[..=start]).into_owned();
        let span = Span { range: start..text.len(), file: source(text) };
        Error::invalid("the file is not UTF-8 text").at(&span).hint("save it as UTF-8")
    })
}
