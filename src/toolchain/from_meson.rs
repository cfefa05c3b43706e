//! Says what a Meson cross or native file means, in the keys of a toolchain file.

use crate::base::{Result, Span};
use crate::recipe::{Data, Entry, Node};

/// Names and values.
pub type MesonOptions = Vec<(String, String)>;

/// Gives the toolchain, and the built-in options that have no counterpart in it.
pub fn convert(sections: Vec<Entry>, span: &Span) -> Result<(Node, MesonOptions)> {
    if sections.is_empty() {
        return Err(span
            .error("this has no `[section]`")
            .hint("a toolchain file that does not end in `.toml` is read as Meson's"));
    }
    let mut document = Node { data: Data::Table(Vec::new()), span: span.clone() };
    let (mut others, mut needs_runner) = (Vec::new(), true);
    for Entry { key: section, value: table, .. } in sections {
        if section == "host_machine" {
            let text = |key: &str| {
                table
                    .get(key)
                    .ok_or_else(|| table.span.error(format!("`[host_machine]` has no `{key}`")))?
                    .text()
            };
            let triple = format!("{}-{}", text("cpu_family")?, text("system")?).to_lowercase();
            set(
                &mut document,
                &["target", "triple"],
                Node { data: Data::Text(triple), span: table.span.clone() },
            );
        }
        for Entry { key, value, .. } in table.into_entries()? {
            let (place, value): (&[&str], _) = match (section.as_str(), key.as_str()) {
                ("binaries", "c" | "cpp" | "ar" | "strip") => (&["tools", &key], as_list(value)),
                ("binaries", "pkg-config" | "pkgconfig") => {
                    (&["tools", "pkg_config"], as_list(value))
                }
                ("binaries", "exe_wrapper") => (&["target", "runner"], as_list(value)),
                ("binaries", "c_ld" | "cpp_ld") => {
                    (&["flags", "link"], as_option("-fuse-ld=", &value)?)
                }
                ("binaries", _) => (&["programs", &key], as_list(value)),
                ("host_machine", "endian" | "cpu") => (&["target", &key], value),
                ("properties" | "built-in options", "c_args") => {
                    (&["flags", "c"], as_flags(value)?)
                }
                ("properties" | "built-in options", "cpp_args") => {
                    (&["flags", "cpp"], as_flags(value)?)
                }
                ("properties" | "built-in options", "c_link_args" | "cpp_link_args") => {
                    (&["flags", "link"], as_flags(value)?)
                }
                ("built-in options", "c_std") => (&["flags", "c"], as_option("-std=", &value)?),
                ("built-in options", "cpp_std") => (&["flags", "cpp"], as_option("-std=", &value)?),
                ("built-in options", "pkg_config_path") => {
                    (&["pkg_config", "path"], as_list(value))
                }
                ("properties", "pkg_config_libdir") => (&["pkg_config", "libdir"], as_list(value)),
                ("properties", "sys_root") => (&["pkg_config", "sysroot"], value),
                // Mesa's own convention: names with spaces between them.
                ("properties", "xfail") => (&["tests", "xfail"], as_flags(value)?),
                ("properties", "needs_exe_wrapper") => {
                    needs_runner = !matches!(value.data, Data::Bool(false));
                    continue;
                }
                ("properties", _) => (&["properties", &key], value),
                ("project options", _) => (&["options", &key], value),
                ("built-in options" | "paths", _) => {
                    others.push((key, value.spell()?));
                    continue;
                }
                (other, _) => {
                    // Such as `[NAME:project options]`, for a subproject.
                    if let Some((subproject, _)) = other.split_once(':') {
                        others.push((format!("{subproject}:{key}"), value.spell()?));
                    }
                    continue;
                }
            };
            set(&mut document, place, value);
        }
    }
    if !needs_runner && document.get("target.runner").is_none() {
        set(&mut document, &["target", "runner"], list(Vec::new(), span));
    }
    Ok((document, others))
}

fn list(words: Vec<String>, span: &Span) -> Node {
    let items = words.into_iter().map(|word| Node { data: Data::Text(word), span: span.clone() });
    Node { data: Data::List(items.collect()), span: span.clone() }
}

fn as_list(value: Node) -> Node {
    if let Data::Text(text) = value.data { list(vec![text], &value.span) } else { value }
}

/// `option` with the first of several values, which are in the order of preference.
fn as_option(option: &str, value: &Node) -> Result<Node> {
    let first = value.items().first().unwrap_or(value).text()?.split(',').next();
    let flag = first.filter(|name| *name != "none").map(|name| format!("{option}{name}"));
    Ok(list(Vec::from_iter(flag), &value.span))
}

fn as_flags(value: Node) -> Result<Node> {
    let Data::Text(text) = &value.data else { return Ok(value) };
    Ok(list(
        shlex::split(text).ok_or_else(|| value.span.error("this has an unclosed quote"))?,
        &value.span,
    ))
}

/// Flags add up, except that what C and C++ both link with is given once.
fn set(table: &mut Node, place: &[&str], value: Node) {
    let (Data::Table(entries), [key, rest @ ..]) = (&mut table.data, place) else { return };
    let index = entries.iter().position(|entry| entry.key == *key).unwrap_or_else(|| {
        let empty = Node { data: Data::Table(Vec::new()), span: value.span.clone() };
        entries.push(Entry { key: (*key).into(), span: value.span.clone(), value: empty });
        entries.len() - 1
    });
    let known = &mut entries[index].value;
    match (&mut known.data, value.data) {
        (_, data) if !rest.is_empty() => set(known, rest, Node { data, span: value.span }),
        (Data::List(items), Data::List(more)) => {
            let words = |items: &[Node]| {
                Vec::from_iter(items.iter().map(|item| item.text().ok().map(String::from)))
            };
            let (old, new) = (words(items), words(&more));
            let is_repeated =
                |length: &usize| old.windows(*length).any(|run| *run == new[..*length]);
            // Only whole options count: one such as `-Xlinker` must not lose its argument.
            let ends_option = |length: &usize| {
                new[*length - 1].as_deref().is_some_and(|word| !word.starts_with("-X"))
                    && new.get(*length).is_none_or(|next| {
                        next.as_deref().is_some_and(|word| word.starts_with('-'))
                    })
            };
            let repeated = (1..=new.len()).rev().filter(ends_option).find(is_repeated).unwrap_or(0);
            items.extend(more.into_iter().skip(repeated));
        }
        (_, data) => *known = Node { data, span: value.span },
    }
}
