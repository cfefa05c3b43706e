//! `[install]` tables.

use super::edges::Link;
use super::fields::Fields;
use super::{Resolver, Step, World, glob, targets};
use crate::base::path;
use crate::model::{Install, PkgConfig};
use crate::probe::Place;

impl Resolver<'_> {
    pub(super) fn install(
        &self,
        fields: &Fields,
        place: &Place,
        links: &mut Vec<Link>,
        world: &dyn World,
    ) -> Step<Install> {
        links.extend(fields.words("targets")?.into_iter().map(Link::Installed));
        let to = fields.text("to")?;
        if let Some(to) = to.as_ref().filter(|to| to.split('/').any(|part| part == "..")) {
            let error = fields.span("to").error(format!("`{to}` points outside the prefix"));
            return Err(error.hint("give a folder without `..`").into());
        }
        if !fields.has("targets") && !fields.has("files") || fields.has("files") && to.is_none() {
            let error = fields.table.span.error(format!("`{}` is incomplete", fields.title()));
            return Err(error.hint("give `targets`, or `files` and the folder `to`").into());
        }
        let (excluded, mut files) = (targets::excluded(fields, place, world)?, Vec::new());
        for word in fields.words("files")? {
            let found = glob::expand_existing(&word, place, world)?;
            if found.is_empty() {
                return Err(word
                    .span
                    .error(format!("no file matches `{}`", word.text))
                    .hint("paths start from this file's folder, or from `dir`")
                    .into());
            }
            // A file keeps the part of its path that the pattern matched.
            let base = place.portable(&word.text[..glob::fixed_length(&word.text, place, world)]);
            for file in found.into_iter().filter(|file| !excluded.contains(file)) {
                let name = path::below(&file, &base).unwrap_or(path::file_name(&file)).to_owned();
                files.push((file, name));
            }
        }
        let pkg_config = fields.has("pkg_config").then(|| self.pkg_config(fields)).transpose()?;
        Ok(Install { to: to.map(|to| path::tidy(&to)), files, pkg_config })
    }

    fn pkg_config(&self, fields: &Fields) -> Step<PkgConfig> {
        let project = Fields::of_project(fields.scope, self.recipe);
        let or_projects =
            |key: &str| Step::Ok(fields.text(&format!("pkg_config.{key}"))?.or(project.text(key)?));
        let name = fields.text("pkg_config.name")?.unwrap_or_default();
        if name.is_empty() || !name.chars().all(|c| c.is_alphanumeric() || "+-._".contains(c)) {
            let error =
                fields.span("pkg_config.name").error(format!("`{name}` cannot name a package"));
            return Err(error.hint("use letters, digits and `+-._`").into());
        }
        Ok(PkgConfig {
            description: or_projects("description")?.unwrap_or_else(|| name.clone()),
            version: or_projects("version")?.unwrap_or_else(|| "0".into()),
            include: fields.list("pkg_config.include")?,
            name,
        })
    }
}
