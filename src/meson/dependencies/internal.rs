//! `declare_dependency()`, and the methods of every dependency.

use crate::base::{Error, Result, Set, path};
use crate::meson::functions::{libraries, no_method};
use crate::meson::interpreter::{Interpreter, depth_above};
use crate::meson::objects::{Dependency, Includes, Object, Origin, Source};
use crate::meson::{Arg, Call, Value};
use indexmap::IndexMap;
use std::rc::Rc;

const KEYWORDS: [&str; 13] = [
    "compile_args",
    "link_args",
    "dependencies",
    "include_directories",
    "link_with",
    "link_whole",
    "sources",
    "objects",
    "extra_files",
    "variables",
    "version",
    "d_import_dirs",
    "d_module_versions",
];

fn dependencies(args: &[Arg]) -> Result<Vec<Rc<Dependency>>> {
    let read = |arg: &Arg| match arg.object() {
        Some(Object::Dependency(dependency)) => Ok(dependency.clone()),
        _ => Err(arg.expected("a dependency")),
    };
    args.iter().map(read).collect()
}

/// `roots` and all inside them that were found, each once and before what it holds.
pub fn closure(roots: &[Rc<Dependency>]) -> Vec<Rc<Dependency>> {
    let (mut seen, mut all) = (Set::default(), Vec::new());
    let mut waiting = Vec::from_iter(roots.iter().rev());
    while let Some(next) = waiting.pop() {
        if next.is_found() && seen.insert(Rc::as_ptr(next)) {
            waiting.extend(next.nested.iter().rev());
            all.push(next.clone());
        }
    }
    all
}

/// What custom targets make for the dependencies among `args`.
pub fn made_sources(args: &[Arg]) -> Vec<String> {
    let all = closure(&dependencies(args).unwrap_or_default());
    let sources = all.iter().flat_map(|dependency| &dependency.sources);
    sources
        .filter_map(
            |source| if let Source::Made(file) = source { Some(file.clone()) } else { None },
        )
        .collect()
}

/// Whether the flags of a dependency among `args` are still unknown in this pass.
pub fn has_guess(args: &[Arg]) -> bool {
    closure(&dependencies(args).unwrap_or_default()).iter().any(|dependency| dependency.is_guess)
}

/// A dict, or strings of the form `name=value`.
pub fn variables(arg: Option<&Arg>) -> Result<IndexMap<String, String>> {
    let mut all = IndexMap::new();
    for item in arg.map(Arg::flat).unwrap_or_default() {
        if let Ok(entries) = item.dict() {
            for (name, value) in entries {
                all.insert(name.to_string(), item.with(value.clone()).str()?.to_owned());
            }
        } else {
            let no_value =
                || item.span.error("this variable has no value").hint("write `name=value`");
            let (name, value) = item.str()?.split_once('=').ok_or_else(no_value)?;
            all.insert(name.trim().into(), value.trim().into());
        }
    }
    Ok(all)
}

impl Dependency {
    /// A copy with `change` made to it and to all that it holds. Each is copied once.
    fn changed(self: &Rc<Self>, change: &impl Fn(&mut Self)) -> Self {
        let mut copies: crate::base::Map<*const Self, Rc<Self>> = Default::default();
        let mut all = closure(std::slice::from_ref(self));
        all.sort_by_key(|dependency| dependency.depth);
        for original in &all {
            let mut copy = (**original).clone();
            copy.nested = copy
                .nested
                .iter()
                .filter_map(|inner| copies.get(&Rc::as_ptr(inner)).cloned())
                .collect();
            change(&mut copy);
            copies.insert(Rc::as_ptr(original), Rc::new(copy));
        }
        (**copies.get(&Rc::as_ptr(self)).unwrap_or(self)).clone()
    }

    pub fn with_include_type(&self, kind: &str) -> Result<Self> {
        let (from, to) = match kind {
            "system" => ("-I", "-isystem"),
            "non-system" => ("-isystem", "-I"),
            "preserve" => return Ok(self.clone()),
            _ => {
                return Err(Error::invalid(format!("`{kind}` is no include type"))
                    .hint("choose `preserve`, `system` or `non-system`"));
            }
        };
        let flag = |flag: &String| {
            flag.strip_prefix(from).map_or(flag.clone(), |folder| [to, folder].concat())
        };
        let includes = |includes: &Rc<Includes>| {
            Rc::new(Includes { system: kind == "system", ..(**includes).clone() })
        };
        Ok(Self {
            compile: self.compile.iter().map(flag).collect(),
            includes: self.includes.iter().map(includes).collect(),
            include_type: Some(kind.into()),
            ..self.clone()
        })
    }
}

impl Interpreter<'_> {
    pub fn declare_dependency(&mut self, call: &Call) -> Result<Value> {
        call.only(&KEYWORDS).and(call.arity(0, 0))?;
        let nested = dependencies(&call.list("dependencies"))?;
        let depth = depth_above(nested.iter().map(|it| it.depth), "dependencies hold each other")?;
        let extracted = |arg: Arg| match arg.object() {
            Some(Object::Extracted(objects)) => Ok(objects.clone()),
            _ => Err(arg.expected("extracted objects")),
        };
        Ok(Dependency {
            name: "internal".into(),
            origin: Origin::Internal,
            version: Some(call.string("version")?.unwrap_or_else(|| self.project.version.clone())),
            compile: self.flags(call, "compile_args")?,
            link: self.flags(call, "link_args")?,
            includes: self.includes(call)?,
            sources: self.sources(&call.list("sources"))?,
            objects: call.list("objects").into_iter().map(extracted).collect::<Result<_>>()?,
            link_with: libraries(call, "link_with")?,
            link_whole: libraries(call, "link_whole")?,
            variables: variables(call.get("variables"))?,
            nested,
            depth,
            ..Dependency::default()
        }
        .into())
    }

    /// Each folder's twin in the build folder comes first, if it is there.
    pub fn include_flags(&self, includes: &Includes) -> Vec<String> {
        let option = if includes.system { "-isystem" } else { "-I" };
        let folders = includes.folders.iter().flat_map(|(source, twin)| {
            twin.iter()
                .filter(|twin| twin.is_empty() || self.configured.folders.contains(*twin))
                .chain([source])
        });
        folders.map(|folder| [option, path::or_dot(folder)].concat()).collect()
    }

    /// For compiling, and for linking.
    pub fn flags_of_dependencies(&self, args: &[Arg]) -> Result<(Vec<String>, Vec<String>)> {
        let (mut compile, mut link) = (Vec::new(), Vec::new());
        for dependency in closure(&dependencies(args)?) {
            compile.extend(dependency.compile.iter().cloned());
            compile.extend(
                dependency.includes.iter().flat_map(|includes| self.include_flags(includes)),
            );
            link.extend(dependency.link.iter().cloned());
        }
        Ok((compile, link))
    }

    pub fn dependency_method(&mut self, dependency: &Rc<Dependency>, call: &Call) -> Result<Value> {
        Ok(match &*call.name {
            "found" => dependency.is_found().into(),
            "name" => dependency.name.as_str().into(),
            "version" => dependency.version.as_deref().unwrap_or("unknown").into(),
            "include_type" => dependency.include_type.as_deref().unwrap_or("preserve").into(),
            "type_name" => match dependency.origin {
                Origin::NotFound => "not-found",
                Origin::Internal => "internal",
                Origin::PkgConfig => "pkgconfig",
                Origin::ConfigTool => "config-tool",
                Origin::Library => "library",
                Origin::System => "system",
            }
            .into(),
            "as_system" => dependency
                .with_include_type(call.positional.first().map_or(Ok("system"), Arg::str)?)?
                .into(),
            "as_link_whole" => {
                let mut copy = (**dependency).clone();
                copy.link_whole.append(&mut copy.link_with);
                copy.into()
            }
            kind @ ("as_static" | "as_shared") => {
                let pick = |it: &mut Dependency| {
                    it.link_with
                        .iter_mut()
                        .for_each(|library| *library = library.pick(kind == "as_static"))
                };
                let mut copy = if call.is_on("recursive")? {
                    dependency.changed(&pick)
                } else {
                    (**dependency).clone()
                };
                pick(&mut copy);
                copy.into()
            }
            "partial_dependency" => {
                const PARTS: [&str; 5] =
                    ["compile_args", "link_args", "links", "includes", "sources"];
                call.only(&PARTS)?;
                let kept = PARTS.iter().map(|part| call.is_on(part)).collect::<Result<Vec<_>>>()?;
                let keep = |it: &mut Dependency| {
                    it.compile.retain(|_| kept[0]);
                    it.link.retain(|_| kept[1]);
                    [&mut it.link_with, &mut it.link_whole]
                        .into_iter()
                        .for_each(|all| all.retain(|_| kept[2]));
                    it.includes.retain(|_| kept[3]);
                    it.sources.retain(|_| kept[4]);
                    it.objects.clear();
                };
                dependency.changed(&keep).into()
            }
            "get_variable" | "get_pkgconfig_variable" | "get_configtool_variable" => {
                self.variable_of(dependency, call)?
            }
            _ => return Err(no_method("dependency", call)),
        })
    }

    fn variable_of(&mut self, dependency: &Dependency, call: &Call) -> Result<Value> {
        call.only(&[
            "pkgconfig",
            "configtool",
            "internal",
            "cmake",
            "system",
            "default_value",
            "default",
            "pkgconfig_define",
            "define_variable",
        ])?;
        let key = match dependency.origin {
            Origin::PkgConfig => "pkgconfig",
            Origin::ConfigTool => "configtool",
            Origin::System => "system",
            _ => "internal",
        };
        let name = call
            .string(key)?
            .map(Ok)
            .or(call.positional.first().map(|arg| arg.str().map(String::from)))
            .transpose()?;
        let value = match (&name, &dependency.tool) {
            (None, _) => None,
            (Some(name), None) => dependency.variables.get(name).cloned(),
            (Some(name), Some((program, side))) if dependency.origin == Origin::PkgConfig => {
                let defined =
                    [call.strings("pkgconfig_define")?, call.strings("define_variable")?].concat();
                self.package_variable(program, &dependency.name, name, &defined, *side, &call.span)?
            }
            (Some(name), Some((program, side))) => {
                let replies =
                    self.ask_tool(program, &[&[&format!("--{name}")]], *side, &call.span)?;
                replies.map_or(Some(String::new()), |replies| {
                    replies[0].success.then(|| replies[0].stdout.trim().to_owned())
                })
            }
        };
        let otherwise =
            call.get("default_value").or(call.get("default")).map(|arg| arg.value.clone());
        let otherwise = otherwise.or((&*call.name == "get_pkgconfig_variable").then(|| "".into()));
        value.map(Value::from).or(otherwise).ok_or_else(|| {
            Error::invalid(format!(
                "the dependency `{}` has no variable `{}`",
                dependency.name,
                name.unwrap_or_default()
            ))
        })
    }
}
