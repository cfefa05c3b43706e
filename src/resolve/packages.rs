//! `[package]` tables, and those of them that pkg-config answers.

use super::edges::Draft;
use super::expression::version_matches;
use super::fields::Fields;
use super::scope::{self, Record};
use super::tools::Need;
use super::{Reply, Resolver, Step, World};
use crate::base::{Map, Missing, path};
use crate::model::{Body, Flags, Interface, Language};
use crate::probe::script_probe;
use minijinja::Value;

pub const LINKS: [(&str, Link); 3] =
    [("auto", Link::Auto), ("shared", Link::Shared), ("static", Link::Static)];

pub struct Package {
    pub version: String,
    pub flags: Flags,
    pub variables: Vec<(String, Value)>,
}

/// A package, or why there is none.
pub type Found = Result<Package, Lack>;

pub enum Lack {
    Absent(String),
    /// Installing it once more would not help.
    Unfit(String),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    /// As the package prefers.
    Auto,
    Shared,
    Static,
}

impl Fields<'_> {
    pub fn link(&self) -> Step<Link> {
        self.choice("link", &LINKS)
    }

    /// Why `version` will not do. `whose` has that version.
    pub fn version_problem(&self, whose: &str, version: &str) -> Step<Option<String>> {
        let Some(limits) = self.text("version")? else { return Ok(None) };
        let matches =
            version_matches(version, &limits).map_err(|error| error.at(self.span("version")))?;
        Ok((!matches)
            .then(|| format!("{whose} has version {version}, but the recipe needs {limits}")))
    }

    /// The flags in what a tool printed for compiling and for linking.
    pub fn split_flags(&self, compile: &str, link: &str) -> Step<Flags> {
        let split = |text: &str| {
            let message =
                || format!("the flags of `{}` have an unclosed quote: {text}", self.title());
            shlex::split(text).ok_or_else(|| self.table.span.error(message()))
        };
        let mut flags = Flags { link: split(link)?, ..Flags::default() };
        for language in Language::ALL {
            flags.compile[language] = split(compile)?;
        }
        Ok(flags)
    }
}

impl Resolver<'_> {
    /// Asks `program` once for each list of arguments, all before any is waited for.
    pub(super) fn ask_tool(
        &mut self,
        program: &[String],
        calls: &[&[&str]],
        fields: &Fields,
        world: &dyn World,
    ) -> Step<Vec<Reply>> {
        let environment = self.toolchain_of(fields)?.package_environment.clone();
        let ask = |arguments: &&[&str]| {
            let words =
                program.iter().cloned().chain(arguments.iter().map(|&word| word.into())).collect();
            self.ask(script_probe(
                &fields.title(),
                &fields.table.span,
                words,
                environment.clone(),
                world,
            ))
        };
        calls.iter().map(ask).collect::<Vec<_>>().into_iter().collect()
    }

    pub(super) fn package(
        &mut self,
        fields: &Fields,
        world: &dyn World,
    ) -> Step<(Value, Option<Draft>)> {
        let (need, title) = (self.modules.need(fields)?, fields.title());
        let name = fields.text("name")?.unwrap_or_else(|| fields.name.to_owned());
        let tool = fields.text("tool")?;
        if fields.has("components") && !tool.as_deref().is_some_and(super::llvm::is_its_tool) {
            let error = fields.span("components").error("only LLVM has components");
            return Err(error.hint("add `tool = \"llvm-config\"`").into());
        }
        let found = match &tool {
            _ if need == Need::Unwanted => Err(Lack::Absent(String::new())),
            Some(tool) => self.ask_config_tool(tool, fields, world)?,
            None => self.ask_pkg_config(&name, fields, world)?,
        };
        let package = match found {
            Ok(package) => package,
            Err(lack) => {
                let is_absent = matches!(lack, Lack::Absent(_));
                let (Lack::Absent(why) | Lack::Unfit(why)) = lack;
                let pkg_config = &self.toolchain_of(fields)?.pkg_config;
                let what = match (&tool, self.finder(world).find_tool(pkg_config)) {
                    (Some(tool), _) => Missing::Program(tool.clone()),
                    (None, None) => Missing::Program(pkg_config.words[0].clone()),
                    (None, Some(_)) => Missing::Package(name.clone()),
                };
                let advice = match tool {
_ if self.toolchain_of(fields)?.platform.is_some() => "install it for the target, where the toolchain's `pkg_config.libdir` or `programs` lead".into(),
                    Some(tool) => {
                        format!("install the right version, and name its `{tool}` in a toolchain's `programs` if it is not on `PATH`")
                    }
                    None if !is_absent => format!("get a version that fits, and put the folder of its `{name}.pc` first in `PKG_CONFIG_PATH`"),
                    None => format!(
                        "install the package that has `{name}.pc`, or add its folder to `PKG_CONFIG_PATH`"
                    ),
                };
                let error = fields.lacking(is_absent.then_some(what), why, advice)?;
                if need == Need::Required {
                    return Err(error.into());
                }
                self.modules.note_lack(fields, error);
                return Ok((
                    Value::from_object(Record { title, fields: Map::default(), found: false }),
                    None,
                ));
            }
        };
        let place = fields.place(world)?;
        let mut public = fields.settings("public.", &place)?;
        let Package { version, mut flags, variables } = package;
        for (own, found) in public.flags.lists().zip(flags.lists()) {
            place.anchor_flags(found);
            own.splice(..0, found.drain(..));
        }
        // A package for the target alone vouches for the folder of its headers, even if that is shared.
        let variable = |wanted: &str| {
            variables.iter().find(|(name, _)| name == wanted).and_then(|(_, value)| value.as_str())
        };
        let folder = variable("includedir")
            .filter(|_| variable("pcfiledir") != Some("/usr/share/pkgconfig"));
        if let (Some(folder), Some(_)) = (folder, &self.toolchain_of(fields)?.platform) {
            let shared = self
                .compiler(Language::C)?
                .hidden
                .into_iter()
                .filter(|own| path::is_within(folder, own));
            let flags: Vec<_> = shared.flat_map(|own| ["-idirafter".into(), own]).collect();
            public.flags.compile.0.iter_mut().for_each(|list| list.extend(flags.clone()));
        }
        let module = (tool.is_none() && fields.link()? != Link::Static).then_some(name);
        let variables = variables.iter().map(|(name, value)| (name.as_str(), value.clone()));
        let value = scope::record(&title, variables.chain([("version", Value::from(version))]));
        let draft =
            Draft::new(fields, Body::Interface(Interface::Package(module)), public, Vec::new());
        Ok((value, (!self.is_for_other_machine(fields)?).then_some(draft)))
    }

    fn ask_pkg_config(&mut self, name: &str, fields: &Fields, world: &dyn World) -> Step<Found> {
        let tool = &self.toolchain_of(fields)?.pkg_config;
        let Some(mut program) = self.finder(world).find_tool(tool) else {
            return Ok(Err(Lack::Absent(format!(
                "cannot find `{}`, which is needed to find `{name}`",
                tool.words[0]
            ))));
        };
        program.extend((fields.link()? == Link::Static).then(|| "--static".into()));
        let mut ask = |options: &[String]| {
            let calls: Vec<[&str; 3]> = options.iter().map(|option| [option, "--", name]).collect();
            self.ask_tool(
                &program,
                &Vec::from_iter(calls.iter().map(|call| &call[..])),
                fields,
                world,
            )
        };
        let replies =
            ask(&["--modversion", "--cflags", "--libs", "--print-variables"].map(String::from))?;
        if let Some(failed) = replies.iter().find(|reply| !reply.success) {
            let detail = if replies[0].success {
                format!(": {}", failed.stderr.trim())
            } else {
                String::new()
            };
            return Ok(Err(Lack::Absent(format!("cannot find the package `{name}`{detail}"))));
        }
        let version = replies[0].stdout.trim().to_owned();
        if let Some(problem) = fields.version_problem(&format!("the package `{name}`"), &version)? {
            return Ok(Err(Lack::Unfit(problem)));
        }
        let names: Vec<&str> = replies[3].stdout.split_whitespace().collect();
        let values =
            ask(&names.iter().map(|name| format!("--variable={name}")).collect::<Vec<_>>())?;
        let values =
            values.iter().map(|reply| Value::from(reply.stdout.trim().replace("\\ ", " ")));
        Ok(Ok(Package {
            version,
            flags: fields.split_flags(&replies[1].stdout, &replies[2].stdout)?,
            variables: names.into_iter().map(String::from).zip(values).collect(),
        }))
    }
}
