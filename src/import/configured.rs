//! The tables of files that Meson writes while it evaluates.
//!
//! One becomes a `[config]` if that gives the same text, and is otherwise printed as it stands.

use super::table::{Table, escape};
use super::{Importer, Item};
use crate::base::{Error, Result, Roots, text};
use crate::builtin::render_config;
use crate::model::{ConfigValue, Filling};

/// Meson writes `#undef NAME` for a false value, where a recipe only leaves it undefined.
fn meaning(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(|line| match line.strip_prefix("/* ").and_then(|it| it.strip_suffix(" */")) {
        Some(inside) if inside.starts_with("#undef ") => inside,
        _ => line.trim_end(),
    })
}

impl Importer<'_> {
    /// For a target whose objects all come from archives. No project has a file of this name.
    pub(super) const EMPTY_SOURCE: &'static str = ".tepui/empty.c";

    /// The template and the values of a `[config]` for `file`, if one will do.
    pub(super) fn filling(&self, file: &str) -> Option<Filling> {
        let mut filling = self.project.frozen.configured.get(file)?.clone()?;
        if let Some(template) = &filling.template {
            let bytes = (self.task.read)(template).ok().filter(|_| !Roots::is_built(template))?;
            let source = String::from_utf8_lossy(&bytes).into_owned();
            let words = Vec::from_iter(source.split(|c: char| !c.is_alphanumeric() && c != '_'));
            filling.values.retain(|(name, _)| words.contains(&name.as_str()));
            let ours = render_config(&filling.values, Some((template, bytes))).ok()?;
            let theirs = String::from_utf8((self.task.read)(file).ok()?).ok()?;
            meaning(&ours).eq(meaning(&theirs)).then_some(())?;
        }
        let is_plain = |(name, value): &(String, ConfigValue)| {
            text::is_c_identifier(name)
                && !matches!(value, ConfigValue::Token(it) if it.contains('\n'))
        };
        filling.values.iter().all(is_plain).then_some(filling)
    }

    pub(super) fn configured(&mut self, file: &str, mut table: Table) -> Result<Table> {
        let item = Item::Configured(file.to_owned());
        let Some(Filling { template, values }) = self.filling(file) else {
            let bytes =
                if file == Self::EMPTY_SOURCE { Vec::new() } else { (self.task.read)(file)? };
            let text = String::from_utf8(bytes).ok().filter(|text| !text.contains('\0'));
            let binary = || Error::invalid(format!("cannot import `{file}`: it is not text"));
            let text = text.ok_or_else(binary)?;
            // Line by line, since the system limits the length of an argument.
            let (format, lines) = match text.strip_suffix('\n') {
                Some(lines) => ("%s\\n", Vec::from_iter(lines.split('\n'))),
                None => ("%s", Vec::from_iter(text.split_inclusive('\n'))),
            };
            let lines: Result<Vec<_>> = lines.iter().map(|line| self.content(line, file)).collect();
            table.list("command", ["printf".into(), format.into()].into_iter().chain(lines?));
            table.set("stdout", self.inside(&item, file));
            self.set_offered(&mut table, &item);
            return Ok(table);
        };
        table.set("header", self.inside(&item, file));
        table.set_some("template", template.map(|file| self.path(&file, None)).transpose()?);
        for (name, value) in values {
            match value {
                ConfigValue::Switch(on) => table.set_entry("values", &name, on),
                ConfigValue::Token(token) | ConfigValue::Text(token) => {
                    match token.parse::<i64>() {
                        Ok(number) if number.to_string() == token => {
                            table.set_entry("values", &name, number)
                        }
                        _ => table.set_entry("tokens", &name, self.content(&token, file)?),
                    }
                }
            }
        }
        Ok(table)
    }

    /// Text in which only absolute paths mean files.
    fn content(&mut self, text: &str, file: &str) -> Result<String> {
        if self.task.roots.portable_text(text) == text {
            return Ok(escape(text));
        }
        let context = super::paths::Context { files: Some(&[]), ..Default::default() };
        self.word(text, context)
            .map_err(|why| Error::invalid(format!("cannot import `{file}`: {why}")))
    }
}
