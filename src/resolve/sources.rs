//! `[source]` tables: where a tree of sources comes from.

use super::fields::Fields;
use super::{Resolver, Step};
use crate::base::path;
use crate::model::{Origin, Source};

impl Resolver<'_> {
    pub(super) fn source(&mut self, fields: &Fields) -> Step<()> {
        let folder = fields.table.body.folder();
        let key = fields.one_of(&["path", "file", "git"])?;
        let named = fields.text(key)?.unwrap_or_default();
        let origin = match key {
            "path" => Origin::Folder(path::resolve(folder, &named)),
            "file" if !path::stays_inside(&named) => {
                let error = fields
                    .span(key)
                    .error(format!("`{named}` points outside the downloads folder"));
                return Err(error.hint("give the archive's file name").into());
            }
            "file" => Origin::Archive {
                file: named,
                sha256: pin(fields, "sha256", 64, "the 64 digits that `sha256sum` prints")?,
                urls: fields.list("urls")?,
                beside: folder.to_owned(),
            },
            _ => Origin::Git {
                url: if named.contains(':') { named } else { path::resolve(folder, &named) },
                revision: pin(
                    fields,
                    "rev",
                    40,
                    "a full commit hash, since branches and tags move",
                )?,
            },
        };
        self.note_checkout(fields, &origin)?;
        self.sources.push(Source {
            name: fields.name.to_owned(),
            span: fields.span(key).clone(),
            origin,
        });
        Ok(())
    }
}

fn pin(fields: &Fields, key: &str, length: usize, meaning: &str) -> Step<String> {
    let is_hash =
        |text: &String| text.len() == length && text.chars().all(|c| c.is_ascii_hexdigit());
    let hash = fields.text(key)?.filter(is_hash).ok_or_else(|| {
        fields
            .span(key)
            .error(format!("`{}` is not pinned", fields.title()))
            .hint(format!("set `{key}` to {meaning}"))
    })?;
    Ok(hash.to_ascii_lowercase())
}
