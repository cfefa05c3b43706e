//! `.pc` files. Every folder is spelled from the file's own, so an installation can move.

use super::{Installing, usage};
use crate::base::{Error, Map, Result, Roots, path};
use crate::model::{Body, Interface, Language, Linkage, PkgConfig, Project, Target, TargetId};
use indexmap::IndexSet;

pub fn not_installed(user: &str, library: &Target) -> Error {
    Error::invalid(format!("`{user}` needs the library `{}`, which is not installed", library.name))
        .hint("add it to the `targets` of an `[install]` table")
}

/// pkg-config reads `${` and `#` itself, and then splits flags as a shell would.
fn escape(text: &str, special: &str) -> String {
    let escape = |c: char| match c {
        _ if c.is_control() => " ".into(),
        _ if special.contains(c) => format!("\\{c}"),
        _ => c.to_string(),
    };
    text.replace("${", "$${").chars().map(escape).collect()
}

fn word(text: &str) -> String {
    escape(text, "#\\ '\"")
}

/// Each option with its arguments, if it means the same outside the build folder.
fn options(flags: &[String]) -> impl Iterator<Item = &[String]> {
    let names_build = |flag: &String| {
        flag.contains(Roots::PRIVATE) || path::replace_folder(flag.clone(), "gen/", "") != *flag
    };
    let options = flags.chunk_by(|flag, next| flag.starts_with("-X") || !next.starts_with('-'));
    options.filter(move |option| !option.iter().any(names_build))
}

/// `folders` has where each installed target goes.
pub fn render(
    project: &Project,
    package: &PkgConfig,
    targets: &[TargetId],
    folders: &Map<TargetId, String>,
    installing: &Installing,
) -> Result<String> {
    let libraries = targets.iter().copied().filter(|&id| project[id].kind() == "library");
    let from_prefix = |folder: &str| {
        format!("${{prefix}}/{}", word(&path::relative(folder, installing.prefix())))
    };
    let module = |id: &TargetId| match &project[*id].body {
        Body::Interface(Interface::Package(module)) => module.clone(),
        _ => None,
    };

    let mut cflags = vec!["-I${includedir}".to_owned()];
    cflags
        .extend(package.include.iter().map(|folder| format!("-I${{includedir}}/{}", word(folder))));
    let seen: IndexSet<_> =
        libraries.clone().flat_map(|id| usage::seen_by_others(project, id)).collect();
    for public in seen.iter().filter(|id| module(id).is_none()).map(|&id| &project[id].public) {
        cflags.extend(public.defines.iter().map(|define| word(&format!("-D{define}"))));
        // One list serves both languages.
        let [c, cpp] = Language::ALL.map(|language| &public.flags.compile[language]);
        let common = options(c).filter(|option| options(cpp).any(|other| other == *option));
        cflags.extend(common.flatten().map(|flag| word(flag)));
    }

    // Each after the last that needs it.
    let linked = |statically| {
        let all: Vec<_> = libraries
            .clone()
            .flat_map(|id| usage::linked_by_others(project, id, statically))
            .collect();
        Vec::from_iter(all.into_iter().rev().collect::<IndexSet<_>>().into_iter().rev())
    };
    let flags = |ids: &[TargetId], statically: bool| {
        let mut flags = Vec::new();
        for id in ids.iter().filter(|id| module(id).is_none()) {
            let target = &project[*id];
            let home = || folders.get(id).ok_or_else(|| not_installed(&package.name, target));
            let mut own = &[][..];
            if let Body::Binary(binary) = &target.body {
                let folder = home()?;
                flags.extend([
                    format!("-L{}", from_prefix(folder)),
                    format!("-l{}", word(&target.name)),
                ]);
                if binary.linkage == Linkage::Static
                    || statically && binary.linkage == Linkage::Both
                {
                    own = &binary.private.flags.link;
                }
            }
            if let Body::External(external) = &target.body {
                for file in external.archives().chain(external.shared_libraries()) {
                    home()?;
                    flags.push(from_prefix(&installing.folder(file)));
                }
            }
            if let Body::Product(product) = &target.body {
                let folder = home()?;
                flags.push(format!(
                    "{}/{}",
                    from_prefix(folder),
                    word(path::file_name(&product.output))
                ));
            }
            flags.extend(
                options(own)
                    .chain(options(&target.public.flags.link))
                    .flatten()
                    .map(|flag| library_flag(flag)),
            );
        }
        Ok::<_, Error>(flags.join(" "))
    };
    let (shared, whole) = (linked(false), linked(true));
    let requires = Vec::from_iter(shared.iter().filter_map(module));
    let private = whole.iter().filter_map(module).filter(|name| !requires.contains(name));
    let (libs, static_libs) = (flags(&shared, false)?, flags(&whole, true)?);

    let up = path::relative(installing.prefix(), &installing.folder("lib/pkgconfig"));
    let fields = [
        ("Name", package.name.clone()),
        ("Description", escape(&package.description, "#")),
        ("Version", escape(&package.version, "#")),
        ("Requires", requires.join(", ")),
        ("Requires.private", Vec::from_iter(private).join(", ")),
        ("Libs.private", if static_libs == libs { String::new() } else { static_libs }),
        ("Libs", libs),
        ("Cflags", cflags.join(" ")),
    ];
    let fields = fields
        .iter()
        .filter(|(_, value)| !value.is_empty())
        .map(|(name, value)| format!("{name}: {value}\n"));
    Ok(format!(
        "prefix=${{pcfiledir}}/{}\nlibdir={}\nincludedir=${{prefix}}/include\n\n{}",
        word(&up),
        from_prefix(&installing.folder("lib")),
        fields.collect::<String>()
    ))
}

/// CMake puts a library that is named by its path before those that need it.
fn library_flag(flag: &str) -> String {
    let name = path::file_name(flag)
        .strip_prefix("lib")
        .and_then(|name| name.strip_suffix(".so").or(name.strip_suffix(".a")));
    match name.filter(|_| path::is_absolute(flag)) {
        Some(name) => format!("-L{} -l{}", word(path::parent(flag)), word(name)),
        None => word(flag),
    }
}
