//! Expands file patterns, listing only the folders that a pattern can reach.

use super::World;
use super::fields::Word;
use crate::base::path::EntryKind;
use crate::base::{Error, Result, Roots, Span, path};
use crate::probe::Place;
use globset::{GlobBuilder, GlobMatcher};

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?', '[', '{'])
}

/// `*` stops at a `/` if `paths` is set.
pub fn matcher(pattern: &str, span: &Span, paths: bool) -> Result<GlobMatcher> {
    match GlobBuilder::new(pattern).literal_separator(paths).backslash_escape(true).build() {
        Ok(glob) => Ok(glob.compile_matcher()),
        Err(error) => Err(span
            .error(format!("`{pattern}` is no valid pattern: {}", error.kind()))
            .hint("patterns know `*`, `**`, `?`, `[a-z]` and `{one,other}`")),
    }
}

/// The files that `word` names, sorted and portable. A file that really has the name wins over
/// reading the name as a pattern, and a file that the build makes need not exist yet.
pub fn expand(word: &Word, place: &Place, world: &dyn World) -> Result<Vec<String>> {
    let literal = place.portable(&word.text);
    if Roots::is_built(&literal) && is_pattern(&literal) {
        let error = word.span.error("a pattern cannot match files that are yet to be built");
        return Err(
            error.hint("add their generator to `uses`, which compiles its C and C++ outputs")
        );
    }
    if Roots::is_built(&literal) || world.is_file(&literal) {
        return Ok(vec![literal]);
    }
    let (folder, pattern) = word.text.split_at(fixed_length(&word.text, place, world));
    if !is_pattern(pattern) {
        return Ok(Vec::new());
    }
    let depth = (!pattern.contains("**")).then(|| pattern.matches('/').count());
    let hidden = pattern.starts_with('.') || pattern.contains("/.");
    let walk = Walk {
        base: place.portable(folder),
        matcher: matcher(pattern, &word.span, true)?,
        hidden,
        world,
    };
    let mut found = Vec::new();
    walk.visit("", depth, &mut found);
    found.sort_unstable();
    Ok(found)
}

/// How much of `pattern` names a folder, whatever characters that has in its name.
pub fn fixed_length(pattern: &str, place: &Place, world: &dyn World) -> usize {
    let mut fixed = 0;
    for (slash, _) in pattern.match_indices('/') {
        if is_pattern(&pattern[fixed..slash])
            && !world.is_folder(&place.portable(&pattern[..slash]))
        {
            break;
        }
        fixed = slash + 1;
    }
    fixed
}

/// Whether a folder with these entries is a build folder or a cache.
pub fn is_made(folder: &str, entries: &[(String, EntryKind)], world: &dyn World) -> bool {
    let has = |wanted: &str| entries.iter().any(|(name, _)| name == wanted);
    has("CACHEDIR.TAG") || has(Roots::PRIVATE) && world.is_file(&path::join(folder, Roots::LOCK))
}

struct Walk<'a> {
    base: String,
    matcher: GlobMatcher,
    hidden: bool,
    world: &'a dyn World,
}

impl Walk<'_> {
    fn visit(&self, relative: &str, depth: Option<usize>, found: &mut Vec<String>) {
        let folder = path::join(&self.base, relative);
        let entries = self.world.list(&folder);
        if !relative.is_empty() && is_made(&folder, &entries, self.world) {
            return;
        }
        for (name, kind) in entries.iter().filter(|(name, _)| self.hidden || !name.starts_with('.'))
        {
            let inner = path::join(relative, name);
            let full = || path::join(&self.base, &inner);
            let is_link = *kind == EntryKind::Link;
            if self.matcher.is_match(&inner)
                && (*kind == EntryKind::File || is_link && self.world.is_file(&full()))
            {
                found.push(full());
            }
            // `**` follows no link, since one could lead in a circle.
            let follows = is_link && depth.is_some() && self.world.is_folder(&full());
            if depth != Some(0) && (*kind == EntryKind::Folder || follows) {
                self.visit(&inner, depth.map(|depth| depth - 1), found);
            }
        }
    }
}

/// Like [`expand`], but a name that is no pattern must be a file.
pub fn expand_existing(word: &Word, place: &Place, world: &dyn World) -> Result<Vec<String>> {
    let files = expand(word, place, world)?;
    if files.is_empty() && !is_pattern(&word.text) {
        Err(missing(word, place, world))
    } else {
        Ok(files)
    }
}

pub fn missing(word: &Word, place: &Place, world: &dyn World) -> Error {
    let portable = place.portable(&word.text);
    let real = world.roots().real(&portable);
    if world.is_folder(&portable) {
        return word
            .span
            .error(format!("`{real}` is a folder"))
            .hint("name its files, as in `src/*.c`");
    }
    let siblings = world.list(path::parent(&portable));
    let error = word.span.error(format!("cannot find the file `{real}`"));
    error
        .hint("paths start from this file's folder, or from `dir`")
        .suggest(path::file_name(&portable), siblings.iter().map(|(name, _)| name.as_str()))
}
