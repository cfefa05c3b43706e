//! Which compilers to use, and how to spell a command for them.

mod compiler;
mod environment;
mod files;
mod from_meson;
mod machine_file;
mod platform;
mod tool;

pub use compiler::{Compiler, Identity};
pub use environment::Environment;
#[cfg(feature = "cli")]
pub use files::{KEYS, bundled_names};
pub use files::{Surroundings, is_file, name};
pub use platform::{Platform, debian_package};
pub use tool::{Tool, spellings};

use crate::base::{Error, Map, Result, path};
use crate::graph::Words;
use crate::model::{Flags, Machine, PerLanguage, Profile};
use crate::recipe::{Entry, Node};

pub const BYTE_ORDERS: &[&str] = &["little", "big"];

#[derive(Debug)]
pub struct Toolchain {
    pub name: String,
    /// Set if it is a cross toolchain, to which nothing of this machine may leak.
    pub platform: Option<Platform>,
    pub compilers: PerLanguage<Tool>,
    pub archiver: Tool,
    pub strip: Tool,
    pub pkg_config: Tool,
    /// One without words says that none is needed.
    pub runner: Option<Tool>,
    /// What to take for a program that a recipe names.
    pub programs: Map<String, Tool>,
    /// Each with the folder where its relative paths start.
    pub flags: Vec<(Flags, String)>,
    pub sysroot: Option<Tool>,
    pub compiler_environment: Words,
    pub package_environment: Words,
    pub xfail: Vec<String>,
    /// The built-in options of Meson's that its files set. They mean nothing to a recipe's own targets.
    pub meson_options: Vec<(String, String)>,
    /// Its file, then each that it extends.
    layers: Vec<Node>,
}

/// A toolchain's programs once they are found, and the profile to use them with. What is missing
/// is an error only for whoever needs it.
pub struct Tools {
    /// For each language that the project has sources in.
    pub compilers: PerLanguage<Option<Compiler>>,
    /// For objects made with `-flto`.
    pub archiver: Result<Vec<String>>,
    pub strip: Result<Vec<String>>,
    /// Empty if programs run as they are.
    pub runner: Result<Vec<String>>,
    pub environment: Words,
    pub link_flags: Vec<String>,
    pub xfail: Vec<String>,
    pub profile: Profile,
}

impl Toolchain {
    /// `choice` is a bundled name or an absolute path.
    pub fn load(
        choice: &str,
        machine: Machine,
        environment: &Environment,
        around: &mut Surroundings,
    ) -> Result<Self> {
        let (layers, meson_options) = files::load(choice, around)?;
        let nearest = |key: &str| layers.iter().find_map(|layer| layer.get(key));
        let text = |key: &str| nearest(key).map(Node::text).transpose();
        let big_endian = match (nearest("target.endian"), text("target.endian")?) {
            (_, Some(order)) if BYTE_ORDERS.contains(&order) => Some(order == "big"),
            (Some(node), _) => {
                return Err(node
                    .span
                    .error("this is no byte order")
                    .hint("write `little` or `big`"));
            }
            _ => None,
        };
        let platform = text("target.triple")?.map(|triple| Platform::new(triple, big_endian));
        if let Some(platform) = platform.as_ref().filter(|platform| {
            machine == Machine::Build && !Platform::own().runs_code_for(platform)
        }) {
            let error = Error::invalid(format!(
                "the build toolchain is for {}, whose programs cannot run here",
                platform.triple
            ));
            return Err(error.hint("name the target's with `--toolchain`"));
        }
        let is_native =
            platform.is_none() && layers.last().is_some_and(|base| base.span.file.path == "native");
        let variable =
            |name: &str| if is_native { environment.words(name, machine) } else { Ok(Vec::new()) };
        let by_variable = |name: &'static str| {
            Ok::<_, Error>(Tool::from_variable(name, variable(name)?, &environment.folder))
        };
        let tool = |key: &str, name: &'static str, native: &str, gnu: &str| {
            let default = platform
                .as_ref()
                .map_or(native.to_owned(), |platform| gnu.replace('%', &platform.gnu_triple()));
            let in_file = nearest(key).map(Tool::from_file).transpose()?;
            Ok::<_, Error>(
                in_file
                    .or(by_variable(name)?)
                    .unwrap_or_else(|| Tool::named(&default, is_native.then_some(name))),
            )
        };

        let mut programs =
            Map::from_iter(by_variable("LLVM_CONFIG")?.map(|tool| ("llvm-config".into(), tool)));
        for entry in entries(&layers, "programs") {
            programs.insert(entry.key.clone(), Tool::from_file(&entry.value)?);
        }
        let mut flags = Vec::new();
        for layer in layers.iter().rev() {
            let compile = PerLanguage([layer.texts("flags.c")?, layer.texts("flags.cpp")?]);
            flags.push((
                Flags { compile, link: layer.texts("flags.link")? },
                layer.folder().to_owned(),
            ));
        }
        let with_common = |name| Ok::<_, Error>([variable("CPPFLAGS")?, variable(name)?].concat());
        let compile = PerLanguage([with_common("CFLAGS")?, with_common("CXXFLAGS")?]);
        flags.push((Flags { compile, link: variable("LDFLAGS")? }, environment.folder.clone()));

        let runner = |node: &Node| {
            if node.is_empty_list() { Ok(Tool::default()) } else { Tool::from_file(node) }
        };
        let sysroot = nearest("target.sysroot").map(Tool::from_folder).transpose()?;
        let pkg_config = tool("tools.pkg_config", "PKG_CONFIG", "pkg-config", "pkg-config")?;
        let search = package_search(&layers, platform.as_ref(), sysroot.as_ref(), &pkg_config)?;
        Ok(Self {
            name: name(choice).to_owned(),
            compilers: PerLanguage([
                tool("tools.c", "CC", "cc", "%-gcc")?,
                tool("tools.cpp", "CXX", "c++", "%-g++")?,
            ]),
            archiver: tool("tools.ar", "AR", "ar", "%-ar")?,
            strip: tool("tools.strip", "STRIP", "strip", "%-strip")?,
            runner: nearest("target.runner").map(runner).transpose()?,
            compiler_environment: environment.for_compilers(platform.is_some()),
            package_environment: environment.for_packages(platform.is_some(), machine, search),
            xfail: layers
                .iter()
                .map(|layer| layer.texts("tests.xfail"))
                .collect::<Result<Vec<_>>>()?
                .concat(),
            pkg_config,
            programs,
            flags,
            sysroot,
            platform,
            meson_options,
            layers,
        })
    }

    /// The entries of `properties` or `options`. A later one replaces an earlier one of its name.
    pub fn entries(&self, table: &'static str) -> impl Iterator<Item = &Entry> {
        entries(&self.layers, table)
    }

    pub fn is_for_windows(&self) -> bool {
        self.platform.as_ref().is_some_and(Platform::is_windows)
    }
}

fn entries<'a>(layers: &'a [Node], table: &'static str) -> impl Iterator<Item = &'a Entry> {
    layers.iter().rev().filter_map(move |layer| layer.get(table)).flat_map(Node::entries)
}

/// The variables that tell pkg-config where to look.
fn package_search(
    layers: &[Node],
    platform: Option<&Platform>,
    sysroot: Option<&Tool>,
    program: &Tool,
) -> Result<Vec<(String, String)>> {
    // Folders that were chosen without the sysroot in mind are this machine's.
    let last = layers.iter().position(|layer| layer.get("target.sysroot").is_some());
    let layers = &layers[..last.map_or(layers.len(), |last| last + 1)];
    let folders = |key: &str| {
        let Some(node) = layers.iter().find_map(|layer| layer.get(key)) else { return Ok(None) };
        let items = if node.text().is_ok() { std::slice::from_ref(node) } else { node.items() };
        let folders = items.iter().map(|item| Ok(path::resolve(item.folder(), item.text()?)));
        Ok::<_, Error>(Some(folders.collect::<Result<Vec<_>>>()?.join(":")))
    };
    let sysroot = folders("pkg_config.sysroot")?.or(sysroot.map(|folder| folder.words[0].clone()));
    // A program that is named after the target knows the target's folders.
    let prefix = path::file_name(&program.words[0])
        .split_once("-pkg")
        .map(|(triple, _)| Platform::new(triple, None));
    let usual = platform
        .filter(|platform| prefix.is_none_or(|named| !named.is_like(platform)))
        .map(|platform| {
            let below = |root: &String| {
                ["lib", &format!("lib/{}", platform.gnu_triple()), "lib64", "share"]
                    .map(|folder| format!("{root}/usr/{folder}/pkgconfig"))
                    .join(":")
            };
            sysroot.as_ref().map(below).unwrap_or_default()
        });
    // With an empty list, pkg-config may go back to its own.
    let libdir = folders("pkg_config.libdir")?
        .or(usual)
        .map(|list| if list.is_empty() { "/dev/null".into() } else { list });
    let variables = [
        ("PKG_CONFIG_LIBDIR", libdir),
        ("PKG_CONFIG_PATH", folders("pkg_config.path")?),
        ("PKG_CONFIG_SYSROOT_DIR", sysroot),
    ];
    Ok(variables.into_iter().filter_map(|(name, value)| Some((name.to_owned(), value?))).collect())
}
