//! The `pkgconfig` module: `.pc` files with the content that Meson gives them.

use crate::base::{Error, Map, Result, Set, path};
use crate::meson::dependencies::variables;
use crate::meson::emit::reached;
use crate::meson::functions::custom::output_in;
use crate::meson::functions::{library, needed};
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Dependency, Library, Object, Origin};
use crate::meson::options::{FOLDERS, Options};
use crate::meson::{Arg, Call, Value};
use crate::model::Goods;
use std::collections::BTreeSet;
use std::rc::Rc;

const KEYWORDS: [&str; 21] = [
    "name",
    "description",
    "url",
    "version",
    "license",
    "filebase",
    "subdirs",
    "libraries",
    "libraries_private",
    "requires",
    "requires_private",
    "conflicts",
    "extra_cflags",
    "cflags_private",
    "variables",
    "unescaped_variables",
    "uninstalled_variables",
    "unescaped_uninstalled_variables",
    "install_dir",
    "dataonly",
    "d_module_versions",
];
/// Where Meson leaves these files in a build folder.
const FOLDER: &str = "meson-private";
const PUBLIC: usize = 0;
const PRIVATE: usize = 1;

#[derive(Clone)]
enum Linked {
    Flag(String),
    Library(Library),
}

/// Libraries and dependencies that something listed brings along, and how openly.
struct Further {
    with: Vec<Library>,
    whole: Vec<Library>,
    external: Vec<Rc<Dependency>>,
    openness: usize,
}

/// The lists of one file. Those in pairs are the public one, then the private one.
#[derive(Default)]
struct Lists {
    described: Map<String, String>,
    statically: bool,
    libraries: [Vec<Linked>; 2],
    packages: [Vec<String>; 2],
    limits: Map<String, BTreeSet<String>>,
    cflags: Vec<String>,
    /// Archives whose objects are inside a library that is listed.
    absorbed: Set<String>,
    further: Vec<Further>,
}

fn escape(text: &str) -> String {
    text.replace(' ', "\\ ")
}

impl Lists {
    fn require(&mut self, name: &str, limits: &[String], openness: usize) {
        self.packages[openness].push(name.into());
        self.limits.entry(name.into()).or_default().extend(limits.iter().cloned());
    }

    fn add_library(&mut self, library: &Library, openness: usize) {
        let library = library.pick(self.statically);
        if let Some(package) = self.described.get(library.file()).cloned() {
            return self.require(&package, &[], openness);
        }
        // Users of a library that is only ever shared need nothing that it links.
        if let Some(binary) = library.binary().filter(|it| !it.is_shared_only) {
            let (with, whole, external) = (
                binary.linking.with.clone(),
                binary.linking.whole.clone(),
                binary.external.clone(),
            );
            self.further.push(Further {
                with,
                whole,
                external,
                openness: if library.is_static() { openness } else { PRIVATE },
            });
        }
        self.libraries[openness].push(Linked::Library(library));
    }

    /// Only its own flags and package, and none of what it holds.
    fn add_flags(&mut self, dependency: &Dependency, openness: usize) {
        match dependency.origin {
            Origin::NotFound => {}
            Origin::PkgConfig if dependency.name == "valgrind" => {}
            Origin::PkgConfig => self.require(&dependency.name, &dependency.wanted, openness),
            _ => {
                self.libraries[openness].extend(dependency.link.iter().cloned().map(Linked::Flag));
                self.cflags
                    .extend(dependency.compile.iter().filter(|_| openness == PUBLIC).cloned());
            }
        }
    }

    fn add(&mut self, item: &Arg, openness: usize) -> Result<()> {
        match &item.value {
            Value::Str(flag) => self.libraries[openness].push(Linked::Flag(flag.to_string())),
            Value::Object(Object::Dependency(dependency)) => {
                self.add_dependency(dependency, openness)
            }
            _ => self.add_library(&library(item)?, openness),
        }
        Ok(())
    }

    fn add_dependency(&mut self, dependency: &Dependency, openness: usize) {
        self.add_flags(dependency, openness);
        if dependency.origin == Origin::Internal {
            let (with, whole) = (dependency.link_with.clone(), dependency.link_whole.clone());
            self.further.push(Further {
                with: Vec::new(),
                whole: Vec::new(),
                external: dependency.nested.clone(),
                openness: PRIVATE,
            });
            self.further.push(Further { with, whole, external: Vec::new(), openness });
        }
    }

    fn add_all_further(&mut self) {
        let (mut seen, mut visited) = (Set::default(), [Set::default(), Set::default()]);
        while let Some(Further { with, whole, external, openness }) = self.further.pop() {
            let with = Vec::from_iter(with.iter().map(|library| library.pick(self.statically)));
            for (library, is_whole) in reached(&with, &whole, true, &mut visited[openness]) {
                if is_whole || library.is_internal() {
                    self.absorbed.insert(library.file().into());
                    let inner = library.binary().map_or(&[][..], |binary| &binary.external);
                    inner.iter().for_each(|dependency| self.add_flags(dependency, openness));
                } else if seen.insert((library.file().to_owned(), openness)) {
                    self.add_library(&library, openness);
                }
            }
            for dependency in external {
                if seen.insert((format!("{:p}", Rc::as_ptr(&dependency)), openness)) {
                    self.add_dependency(&dependency, openness);
                }
            }
        }
    }

    fn add_requirement(&mut self, item: &Arg, openness: usize) -> Result<()> {
        let described = |it: &Self, library: &Library| {
            let package = it.described.get(library.pick(it.statically).file()).cloned();
            package.ok_or_else(|| item.span.error("no `.pc` file has been generated for this"))
        };
        match &item.value {
            Value::Str(text) => {
                let (name, limit) =
                    text.split_at(text.find(['<', '>', '=', '!']).unwrap_or(text.len()));
                if !name.trim().is_empty() {
                    self.require(
                        name.trim(),
                        &Vec::from_iter((!limit.is_empty()).then(|| limit.trim().into())),
                        openness,
                    );
                }
            }
            Value::Object(Object::Dependency(it)) if it.origin == Origin::PkgConfig => {
                self.add_flags(it, openness)
            }
            Value::Object(Object::Dependency(it)) => {
                for library in &it.link_with {
                    self.require(&described(self, library)?, &[], openness);
                }
            }
            _ => self.require(&described(self, &library(item)?)?, &[], openness),
        }
        Ok(())
    }

    /// What is public is not private too, and what is required is not also linked.
    fn remove_repeats(&mut self) {
        let mut seen = std::mem::take(&mut self.absorbed);
        for openness in [PUBLIC, PRIVATE] {
            self.packages[openness].retain(|name| seen.insert(name.clone()));
            self.libraries[openness].retain(|linked| match linked {
                Linked::Flag(flag)
                    if !(flag.starts_with("-l")
                        || flag.starts_with("-L")
                        || flag == "-pthread") =>
                {
                    true
                }
                Linked::Flag(flag) => seen.insert(flag.clone()),
                Linked::Library(library) => seen.insert(library.file().into()),
            });
        }
        seen.clear();
        self.cflags.retain(|flag| seen.insert(flag.clone()));
    }

    fn requires(&self, openness: usize) -> String {
        let spell = |name: &String| match self.limits.get(name).filter(|limits| !limits.is_empty())
        {
            None => name.clone(),
            Some(limits) => {
                let each = limits.iter().map(|limit| {
                    let version = limit.trim_start_matches(['<', '>', '=', '!']);
                    format!("{name} {} {version}", &limit[..limit.len() - version.len()])
                        .replace("  ", " ")
                });
                Vec::from_iter(each).join(", ")
            }
        };
        Vec::from_iter(self.packages[openness].iter().map(spell)).join(", ")
    }

    fn libs(&self, openness: usize, options: &Options) -> String {
        let mut words = Vec::new();
        for linked in &self.libraries[openness] {
            let (folder, name) = match linked {
                Linked::Flag(flag) => {
                    words.push(flag.clone());
                    continue;
                }
                Linked::Library(Library::Built(binary) | Library::Both(binary, _)) => {
                    (binary.own_folder.clone(), binary.names.short.clone())
                }
                Linked::Library(Library::Made(custom, index)) => {
                    let name = path::stem(&custom.outputs[*index]);
                    (
                        custom.installed[*index].clone(),
                        name.strip_prefix("lib").unwrap_or(name).to_owned(),
                    )
                }
            };
            let from_prefix = |folder: String| {
                path::join(
                    "${prefix}",
                    path::below(&folder, &options.folder("prefix")).unwrap_or(&folder),
                )
            };
            let search = format!("-L{}", escape(&folder.map_or("${libdir}".into(), from_prefix)));
            words.extend((!words.contains(&search)).then_some(search));
            words.push(format!("-l{name}"));
        }
        words.join(" ")
    }
}

/// The lines before the fields. `prefix` is how the file spells the prefix.
fn variable_lines(lists: &Lists, prefix: &str, options: &Options, call: &Call) -> Result<String> {
    let escaped = variables(call.get("variables"))?
        .into_iter()
        .map(|(name, value): (String, String)| (name, escape(&value)));
    let own: Vec<_> = escaped.chain(variables(call.get("unescaped_variables"))?).collect();
    let is_named =
        |name: &str| own.iter().any(|(_, value)| value.starts_with(&format!("${{{name}}}")));
    let is_defined = |name: &str| own.iter().any(|(known, _)| known == name);
    let has_code = !call.is_on("dataonly")?;
    let is_needed = |name: &&str| match *name {
        _ if is_defined(name) => false,
        "prefix" => has_code || FOLDERS.iter().any(|name| is_named(name) && !is_defined(name)),
        "includedir" if has_code => true,
        "libdir" if has_code && lists.libraries.iter().any(|list| !list.is_empty()) => true,
        _ => is_named(name),
    };
    let value = |name: &str| {
        if name == "prefix" {
            prefix.to_owned()
        } else {
            path::join("${prefix}", &options.folder(name))
        }
    };
    let folders: String = FOLDERS
        .into_iter()
        .filter(is_needed)
        .map(|name| format!("{name}={}\n", escape(&value(name))))
        .collect();
    let own: String = own.iter().map(|(name, value)| format!("{name}={value}\n")).collect();
    Ok(format!("{folders}{}{own}\n", if own.is_empty() { "" } else { "\n" }))
}

impl Interpreter<'_> {
    pub(super) fn generate_pkg_config(&mut self, call: &Call) -> Result<Value> {
        call.only(&KEYWORDS).and(call.arity(0, 1))?;
        let options = self.project.options.clone();
        let is_static = options.text("default_both_libraries") == "static";
        let main = call.positional.first().map(library).transpose()?.map(|it| it.pick(is_static));
        let main_binary = main.as_ref().and_then(Library::binary);
        let (name, description) = match main_binary {
            Some(it) => (
                call.string("name")?.unwrap_or_else(|| it.name.clone()),
                call.string("description")?
                    .unwrap_or_else(|| format!("{}: {}", self.project.name, it.name)),
            ),
            None => (needed(call, "name")?, needed(call, "description")?),
        };
        let public = [call.rest(0), call.list("libraries")].concat();
        let statically = public
            .first()
            .and_then(|first| library(first).ok())
            .is_some_and(|it| it.pick(is_static).is_static());
        let mut lists =
            Lists { described: self.plan.described.clone(), statically, ..Lists::default() };
        public.iter().try_for_each(|item| lists.add(item, PUBLIC))?;
        call.list("libraries_private").iter().try_for_each(|item| lists.add(item, PRIVATE))?;
        lists.add_all_further();
        for (key, openness) in [("requires", PUBLIC), ("requires_private", PRIVATE)] {
            call.list(key).iter().try_for_each(|item| lists.add_requirement(item, openness))?;
        }
        lists.cflags.extend(call.strings("extra_cflags")?);
        lists.remove_repeats();

        let has_code = !call.is_on("dataonly")?;
        let usual = main_binary
            .and_then(|it| it.own_folder.clone())
            .unwrap_or_else(|| options.folder(if has_code { "libdir" } else { "datadir" }));
        let folder = call.string("install_dir")?.unwrap_or_else(|| path::join(&usual, "pkgconfig"));
        let prefix = match options.flag("pkgconfig.relocatable") {
            true => path::join(
                "${pcfiledir}",
                &path::relative(&options.folder("prefix"), &options.installed(&folder)),
            ),
            false => options.folder("prefix"),
        };
        let subdirs = Some(call.strings("subdirs")?)
            .filter(|all| !all.is_empty())
            .unwrap_or_else(|| vec![".".into()]);
        let includes = subdirs
            .iter()
            .map(|folder| format!("-I{}", path::tidy(&path::join("${includedir}", folder))));
        let cflags = |flags: Vec<String>| {
            Vec::from_iter(flags.iter().filter(|_| has_code).map(|flag| escape(flag))).join(" ")
        };
        let fields = [
            ("Name", name.clone()),
            ("Description", description),
            ("URL", call.string("url")?.unwrap_or_default()),
            ("License", call.string("license")?.unwrap_or_default()),
            ("Version", call.string("version")?.unwrap_or_else(|| self.project.version.clone())),
            ("Requires", lists.requires(PUBLIC)),
            ("Requires.private", lists.requires(PRIVATE)),
            ("Conflicts", call.strings("conflicts")?.join(" ")),
            ("Libs", lists.libs(PUBLIC, &options)),
            ("Libs.private", lists.libs(PRIVATE, &options)),
            ("Cflags", cflags(includes.chain(lists.cflags.iter().cloned()).collect())),
            ("Cflags.private", cflags(call.strings("cflags_private")?)),
        ];
        let lines = fields
            .iter()
            .filter(|(_, value)| !value.is_empty())
            .map(|(field, value)| format!("{field}: {value}\n"));
        let text = self.world().roots().real_text(
            &(variable_lines(&lists, &prefix, &options, call)? + String::from_iter(lines).as_str()),
        );

        let package = call.string("filebase")?.unwrap_or(name);
        let file = output_in(FOLDER, &format!("{package}.pc"))
            .map_err(|_| Error::invalid(format!("`{package}` cannot name a package")))?;
        self.make_folder(FOLDER);
        self.configure(&file, text.into(), false);
        self.deliver(&folder, path::file_name(&file), Goods::File(file.clone()), None);
        let listed = lists.libraries[PUBLIC]
            .iter()
            .filter_map(|it| if let Linked::Library(library) = it { Some(library) } else { None });
        let mut own = Vec::from_iter(main.iter().chain(listed.filter(|_| main.is_none())).cloned());
        own.extend(
            call.positional
                .iter()
                .filter_map(|arg| library(arg).ok())
                .flat_map(|it| [it.pick(true), it.pick(false)]),
        );
        for library in own {
            self.plan.described.entry(library.file().into()).or_insert_with(|| package.clone());
        }
        Ok(Object::Opaque("data").into())
    }
}
