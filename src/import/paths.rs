//! From paths of the sources and of Meson's build folder to what a recipe writes for them.

use super::table::{Table, escape, mention};
use super::{Importer, Item};
use crate::base::{Error, Result, Roots, path};
use crate::model::{Origin, Target};
use crate::recipe::Kind;

/// What may stand between a path and the rest of a word.
const SEPARATORS: [char; 7] = ['=', ',', ':', ';', ' ', '"', '\''];
/// How [`Roots::portable_text`] spells the build folder.
const BUILD: &str = ".tepui/build";

/// The table that a word is written for.
#[derive(Clone, Copy, Default)]
pub struct Context<'c> {
    /// Its `dir`, if a relative path works here.
    pub dir: Option<&'c str>,
    /// The generator itself, whose files are below `${out}`.
    pub own: Option<&'c Item>,
    /// The built files that it may name by their paths from the build folder. Without: all.
    pub files: Option<&'c [String]>,
}

impl Importer<'_> {
    /// That of the build file.
    pub(super) fn folder_of(&self, target: &Target) -> String {
        self.task.roots.beside_project(path::parent(&target.span.file.path))
    }

    fn source_holding(&self, file: &str) -> Option<usize> {
        let holds = |name| path::is_within(file, &path::join(Roots::SOURCES, name));
        self.task.sources.iter().position(|source| holds(&source.name))
    }

    fn real(&self, portable: &str) -> String {
        path::normalize(&self.task.roots.real(portable))
    }

    /// A file or folder that is not built, as seen from `dir` or else from the recipe.
    pub(super) fn path(&mut self, file: &str, dir: Option<&str>) -> Result<String> {
        if path::is_within(file, Roots::WRAPS) {
            return Err(Error::invalid("it needs a subproject that a wrap file fetches"));
        }
        let source = self.source_holding(file);
        let from = dir.filter(|dir| self.source_holding(dir) == source).map(|dir| self.real(dir));
        Ok(match (from, source) {
            _ if path::is_absolute(file) => escape(file),
            (Some(from), _) => escape(path::or_dot(&path::relative(&self.real(file), &from))),
            (None, Some(place)) => {
                let name = self.need(&Item::Source(place)).1;
                let inside = path::below(file, &path::join(Roots::SOURCES, &name));
                path::join(&mention(Kind::Source, &name), &escape(inside.unwrap_or_default()))
            }
            (None, None) if dir.is_some() => self.anchored(file)?,
            (None, None) => escape(path::or_dot(&path::relative(&self.real(file), self.task.home))),
        })
    }

    /// Like [`Self::path`], but it holds wherever it stands.
    fn anchored(&mut self, file: &str) -> Result<String> {
        Ok(match self.path(file, None)? {
            written if self.source_holding(file).is_some() => written,
            written => path::tidy(&path::join("${project.dir}", &written)),
        })
    }

    pub(super) fn set_dir(&mut self, table: &mut Table, dir: &str) -> Result<()> {
        table.set_some("dir", Some(self.path(dir, None)?).filter(|dir| dir != "."));
        Ok(())
    }

    /// Any file, built or not.
    pub(super) fn file(&mut self, file: &str, context: Context) -> Result<String> {
        match Roots::is_built(file) {
            true => self.built(file, context).ok_or_else(|| unknown(file)),
            false => self.path(file, context.dir),
        }
    }

    /// An argument, a flag or the value of a variable, with any paths in it.
    pub(super) fn word(&mut self, word: &str, context: Context) -> Result<String> {
        let word = self.task.roots.portable_text(word);
        let is_one_path = word.rfind(".tepui/") == Some(0) && !word.starts_with(BUILD);
        if is_one_path && context.dir.is_some() && (self.task.is_file)(&word) {
            return self.path(&word, context.dir);
        }
        // Meson's generators run in the build folder, and a recipe's among the sources.
        let option =
            word.strip_suffix('.').filter(|it| matches!(*it, "" | "-I") || it.ends_with('='));
        if let Some(option) = option.filter(|_| context.own.is_some()) {
            return Ok(escape(option) + &self.built_folder("", context).ok_or_else(|| unknown(""))?);
        }
        let (mut done, mut copied, mut at) = (String::new(), 0, 0);
        while let Some(next) = word[at..].chars().next() {
            let before = &word[..at];
            let starts = matches!(before, "" | "-I" | "-L" | "-o" | "-T" | "@")
                || before.ends_with(SEPARATORS);
            let Some((written, length)) = self.leading_path(&word[at..], starts, context)? else {
                at += next.len_utf8();
                continue;
            };
            done += &escape(&word[copied..at]);
            if done.ends_with('$') {
                return Err(Error::invalid(format!("`{word}` has a `$` right before a path")));
            }
            done += &written;
            at += length;
            copied = at;
        }
        Ok(done + &escape(&word[copied..]))
    }

    /// What to write for the path that `text` begins with, and how much of `text` that replaces.
    fn leading_path(
        &mut self,
        text: &str,
        may_be_relative: bool,
        context: Context,
    ) -> Result<Option<(String, usize)>> {
        let ends = || text.match_indices(SEPARATORS).map(|(end, _)| end).chain([text.len()]);
        let first = &text[..ends().next().unwrap_or_default()];
        if path::is_within(first, BUILD) {
            let inside =
                |end: usize| path::normalize(text[BUILD.len()..end].trim_start_matches('/'));
            let found = ends().rev().find_map(|end| {
                let written = self.built(&inside(end), Context { files: None, ..context });
                Some((written.or_else(|| self.built_folder(&inside(end), context))?, end))
            });
            let slash = |end: usize| if text[..end].ends_with('/') { end - 1 } else { end };
            let (written, end) = found.ok_or_else(|| unknown(&inside(first.len())))?;
            return Ok(Some((written, slash(end))));
        }
        if text.starts_with(".tepui/") && !Roots::is_built(first) {
            let file = first.trim_end_matches('/');
            return Ok(Some((self.anchored(file)?, file.len())));
        }
        if !may_be_relative {
            return Ok(None);
        }
        let file = ends().rev().find_map(|end| {
            Some((self.built(text[..end].trim_start_matches("./"), context)?, end))
        });
        // A bare name is more likely a word than a folder.
        let is_folder = context.own.is_some() && first.contains('/') && path::stays_inside(first);
        let folder = first.trim_end_matches('/');
        Ok(file.or_else(|| {
            Some((self.built_folder(Some(folder).filter(|_| is_folder)?, context)?, folder.len()))
        }))
    }

    pub(super) fn source(&self, place: usize, mut table: Table) -> Table {
        let near = |folder: &str| escape(path::or_dot(&path::relative(folder, self.task.home)));
        match &self.task.sources[place].origin {
            Origin::Folder(folder) => table.set("path", near(folder)),
            Origin::Archive { file, sha256, urls, .. } => {
                table.set("file", escape(file));
                table.set("sha256", sha256);
                table.list("urls", urls.iter().map(|url| escape(url)));
            }
            Origin::Git { url, revision } => {
                table.set("git", if path::is_absolute(url) { near(url) } else { escape(url) });
                table.set("rev", revision);
            }
        }
        table
    }
}

fn unknown(file: &str) -> Error {
    let file = path::or_dot(file);
    Error::invalid(format!("it names `{file}` in Meson's build folder, which a recipe lacks"))
}
