//! Reads a toolchain's file, and those that it extends.

use super::from_meson::{self, MesonOptions};
use super::machine_file;
use crate::base::{Error, Map, Result, Span, path};
use crate::recipe::schema::{FLAGS, Key, Shape::*, key};
use crate::recipe::{self, Data, Node, Reader};

macro_rules! bundle {
    ($($name:literal),*) => { &[$(($name, include_str!(concat!("../../toolchains/", $name, ".toml")))),*] };
}

const BUNDLED: &[(&str, &str)] = bundle!(
    "native",
    "gcc",
    "clang",
    "aarch64-linux-gnu",
    "arm-linux-gnueabihf",
    "riscv64-linux-gnu",
    "i686-linux-gnu",
    "x86_64-w64-mingw32",
    "clang-aarch64-sysroot",
    "aarch64-linux-android"
);

const SHORT_NAMES: [(&str, &str); 6] = [
    ("aarch64", "aarch64-linux-gnu"),
    ("armhf", "arm-linux-gnueabihf"),
    ("riscv64", "riscv64-linux-gnu"),
    ("i686", "i686-linux-gnu"),
    ("mingw", "x86_64-w64-mingw32"),
    ("android", "aarch64-linux-android"),
];

pub const KEYS: &[Key] = &[
    key("extends", Text, "a bundled toolchain or a file to start from"),
    key(
        "target",
        Table(&[
            key("triple", Text, "the machine to build for, such as `aarch64-linux-gnu`"),
            key("cpu", Text, "the processor's name, for Meson projects"),
            key("endian", Text, "`little` or `big`"),
            key("sysroot", Text, "the folder with the target's headers and libraries"),
            key("runner", List, "the program and arguments that run the target's programs"),
        ]),
        "the machine to build for",
    ),
    key(
        "tools",
        Table(&[
            key("c", List, "the C compiler and its first arguments"),
            key("cpp", List, "the C++ compiler and its first arguments"),
            key("ar", List, "the archiver for objects made with `-flto`"),
            key("strip", List, "the program that strips installed files"),
            key("pkg_config", List, "the program that finds packages"),
        ]),
        "the programs to run",
    ),
    key("programs", Map, "what to take for programs that a recipe names"),
    FLAGS,
    key(
        "pkg_config",
        Table(&[
            key("libdir", List, "the folders to search instead of the machine's own"),
            key("path", List, "folders to search first"),
            key("sysroot", Text, "the folder to put before each path in a package's flags"),
        ]),
        "where packages are",
    ),
    key(
        "tests",
        Table(&[key("xfail", List, "tests or cases that are expected to fail")]),
        "what tests do here",
    ),
    key("properties", Map, "values for the recipe's expressions"),
    key("options", Map, "values for the recipe's options"),
];

/// What a toolchain's file may refer to.
pub struct Surroundings<'a, 'r> {
    pub project: &'a str,
    pub variable: &'a dyn Fn(&str) -> Option<String>,
    pub read: &'a mut Reader<'r>,
}

pub fn bundled_names() -> impl Iterator<Item = &'static str> {
    BUNDLED.iter().chain(&SHORT_NAMES).map(|(name, _)| *name)
}

/// `file` without that extension, in whatever case.
fn without<'a>(extension: &str, file: &'a str) -> Option<&'a str> {
    file.rsplit_once('.').filter(|(_, own)| own.eq_ignore_ascii_case(extension)).map(|it| it.0)
}

/// Whether a toolchain is named by a file rather than as a bundled one.
pub fn is_file(choice: &str) -> bool {
    choice.contains(['/', '.'])
}

/// What the default build folder is called after.
pub fn name(choice: &str) -> &str {
    let name = SHORT_NAMES
        .iter()
        .find(|(short, _)| *short == choice)
        .map_or(path::file_name(choice), |known| known.1);
    ["toml", "ini", "txt", "cross"].iter().find_map(|end| without(end, name)).unwrap_or(name)
}

/// The file of `choice`, then each that it extends; and the options of Meson's own that they set.
pub fn load(choice: &str, around: &mut Surroundings) -> Result<(Vec<Node>, MesonOptions)> {
    let (mut layers, mut options) = (Vec::<Node>::new(), Vec::new());
    let mut next = Some((choice.to_owned(), None));
    while let Some((choice, asker)) = next {
        let document = load_one(&choice, around, &mut options)
            .map_err(|error| asker.iter().fold(error, Error::at))?;
        recipe::check_table(&document, KEYS, "the toolchain", &document.span)?;
        if let Some(asker) = asker
            .filter(|_| layers.iter().any(|layer| layer.span.file.path == document.span.file.path))
        {
            return Err(asker
                .error("toolchains extend each other in a cycle")
                .hint("remove one `extends`"));
        }
        let parent = |node: &Node| {
            let name = node.text()?;
            Ok::<_, Error>((
                if is_file(name) { path::resolve(node.folder(), name) } else { name.into() },
                Some(node.span.clone()),
            ))
        };
        next = document.get("extends").map(parent).transpose()?;
        layers.push(document);
    }
    Ok((layers, options))
}

fn load_one(choice: &str, around: &mut Surroundings, options: &mut MesonOptions) -> Result<Node> {
    let mut document = if !is_file(choice) {
        let unknown = || {
            let error = Error::invalid(format!(
                "unknown toolchain `{choice}`; for a file, write `./{choice}`"
            ));
            error.suggest(choice, bundled_names())
        };
        let (name, text) =
            BUNDLED.iter().find(|(known, _)| *known == name(choice)).ok_or_else(unknown)?;
        recipe::parse(name, &mut |_| Ok(text.as_bytes().to_vec()))?
    } else if without("toml", choice).is_some() {
        recipe::parse(choice, around.read)?
    } else {
        let file = recipe::read_text(choice, around.read)?;
        let mut names = Map::from_iter([
            ("@DIRNAME@", path::parent(choice).into()),
            ("@GLOBAL_SOURCE_ROOT@", around.project.into()),
        ]);
        names.extend(
            file.text
                .contains('~')
                .then(|| (around.variable)("HOME"))
                .flatten()
                .map(|home| ("~", home)),
        );
        let (document, more) =
            from_meson::convert(machine_file::parse(&file, &names)?, &Span { file, range: 0..0 })?;
        options.splice(..0, more);
        return Ok(document);
    };
    fill_in_variables(&mut document, around.variable)?;
    Ok(document)
}

/// Replaces each `${env.NAME}`.
fn fill_in_variables(node: &mut Node, variable: &dyn Fn(&str) -> Option<String>) -> Result<()> {
    match &mut node.data {
        Data::List(items) => {
            items.iter_mut().try_for_each(|item| fill_in_variables(item, variable))
        }
        Data::Table(entries) => {
            entries.iter_mut().try_for_each(|entry| fill_in_variables(&mut entry.value, variable))
        }
        Data::Text(text) => {
            let mut pieces = text.split("${env.");
            let mut filled = String::from(pieces.next().unwrap_or_default());
            for piece in pieces {
                let (name, rest) = piece
                    .split_once('}')
                    .ok_or_else(|| node.span.error("this `${` is never closed"))?;
                let unset = || {
                    node.span
                        .error(format!("the variable `{name}` is not set"))
                        .hint("this toolchain needs it")
                };
                filled.extend([&variable(name).ok_or_else(unset)?, rest]);
            }
            *text = filled;
            Ok(())
        }
        Data::Integer(_) | Data::Bool(_) => Ok(()),
    }
}
