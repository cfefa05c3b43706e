//! Paths as text. None of this looks at the disk.

/// What a name in a folder stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
pub enum EntryKind {
    File,
    Folder,
    Link,
}

/// `path` as seen from `folder`. An absolute path stays as it is.
pub fn join(folder: &str, path: &str) -> String {
    match (folder, path) {
        (_, "") => folder.to_owned(),
        ("", _) => path.to_owned(),
        _ if is_absolute(path) => path.to_owned(),
        _ if folder.ends_with('/') => [folder, path].concat(),
        _ => [folder, "/", path].concat(),
    }
}

pub fn is_absolute(path: &str) -> bool {
    path.starts_with('/')
}

pub fn parent(path: &str) -> &str {
    match path.rfind('/') {
        Some(0) => "/",
        Some(slash) => &path[..slash],
        None => "",
    }
}

/// `folder` and each folder above it.
pub fn upward(folder: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder), |&folder| {
        Some(parent(folder)).filter(|it| !["", folder].contains(it))
    })
}

pub fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

pub fn extension(path: &str) -> &str {
    file_name(path).rsplit_once('.').map_or("", |(_, extension)| extension)
}

/// `path` without its last extension. The dots that start a name begin none.
pub fn without_extension(path: &str) -> &str {
    let dot =
        path.rfind('.').filter(|&dot| !file_name(&path[..dot]).trim_start_matches('.').is_empty());
    dot.filter(|&dot| !path[dot..].contains('/')).map_or(path, |dot| &path[..dot])
}

/// The file's name without its last extension.
pub fn stem(path: &str) -> &str {
    without_extension(file_name(path))
}

/// `.` for the empty path, which no command can take.
pub fn or_dot(path: &str) -> &str {
    if path.is_empty() { "." } else { path }
}

/// What follows `folder` in `path`; empty if they are the same.
pub fn below<'a>(path: &'a str, folder: &str) -> Option<&'a str> {
    match path.strip_prefix(folder)? {
        rest if rest.is_empty() || folder.ends_with('/') => Some(rest),
        rest => rest.strip_prefix('/'),
    }
}

pub fn is_within(path: &str, folder: &str) -> bool {
    below(path, folder).is_some()
}

fn components(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|part| !matches!(*part, "" | "."))
}

fn assemble(like: &str, parts: &[&str]) -> String {
    [if is_absolute(like) { "/" } else { "" }, &parts.join("/")].concat()
}

/// Drops `.` and doubled slashes. The result names the same file, whatever links lie on the way.
pub fn tidy(path: &str) -> String {
    let bytes = path.as_bytes();
    let is_untidy = |at: usize| matches!(bytes[at..], [] | [b'/', ..] | [b'.'] | [b'.', b'/', ..]);
    if !(is_untidy(usize::from(is_absolute(path)))
        || memchr::memchr_iter(b'/', bytes).any(|slash| is_untidy(slash + 1)))
    {
        return path.to_owned();
    }
    assemble(path, &components(path).collect::<Vec<_>>())
}

/// Also folds `..`, as a reader would: without regard to links.
pub fn normalize(path: &str) -> String {
    let mut parts = Vec::new();
    for part in components(path) {
        match (part, parts.last()) {
            ("..", None) if is_absolute(path) => {}
            ("..", Some(&last)) if last != ".." => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    assemble(path, &parts)
}

pub fn resolve(folder: &str, path: &str) -> String {
    normalize(&join(folder, path))
}

/// The way from `folder` to `path`, both absolute.
pub fn relative(path: &str, folder: &str) -> String {
    let shared = components(path).zip(components(folder)).take_while(|(a, b)| a == b).count();
    let up = components(folder).skip(shared).map(|_| "..");
    up.chain(components(path).skip(shared)).collect::<Vec<_>>().join("/")
}

/// Whether `path` names something strictly inside the folder that it is relative to.
pub fn stays_inside(path: &str) -> bool {
    !is_absolute(path) && components(path).next().is_some() && components(path).all(|p| p != "..")
}

/// Replaces `from` where it starts a path and ends at a whole name.
pub fn replace_folder(text: String, from: &str, to: &str) -> String {
    if !text.contains(from) {
        return text;
    }
    let in_name = |c: char| c.is_alphanumeric() || "._-+".contains(c);
    let (mut replaced, mut copied) = (String::new(), 0);
    for (start, _) in text.match_indices(from) {
        let (before, after) = (&text[..start], &text[start + from.len()..]);
        let after_option = ["-I", "-L", "\x1b[K", "\x1b[1m"].iter().any(|o| before.ends_with(o));
        let starts = after_option || !before.ends_with(|c| c == '/' || in_name(c));
        if starts && (from.ends_with('/') || !after.starts_with(in_name)) {
            replaced.extend([&text[copied..start], to]);
            copied = start + from.len();
        }
    }
    replaced + &text[copied..]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_normalize_folds_parents() {
        assert_eq!(tidy("./a//b/../c/"), "a/b/../c");
        assert_eq!(normalize("./a//b/../c/"), "a/c");
        assert_eq!(normalize("../a/../../b"), "../../b");
        assert_eq!(normalize("/../a"), "/a");
    }

    #[test]
    fn folders_match_whole_names() {
        assert_eq!(below("/a/bc", "/a/b"), None);
        assert_eq!(below("/a/b/c", "/a/b"), Some("c"));
        assert_eq!(below("/a", "/"), Some("a"));
        assert_eq!(relative("/a/x/y", "/a/b/c"), "../../x/y");
    }
}
