//! `[package]` tables, answered by pkg-config.

use super::edges::Draft;
use super::expression::version_matches;
use super::fields::Fields;
use super::scope::{self, Record};
use super::tools::{Need, script_probe};
use super::{Reply, Resolver, Step, World};
use crate::base::Map;
use crate::model::{Body, Flags, Language};
use minijinja::Value;

struct Package {
    version: String,
    flags: Flags,
    variables: Vec<(String, String)>,
}

impl Resolver<'_> {
    pub(super) fn package(
        &mut self,
        fields: &Fields,
        world: &dyn World,
    ) -> Step<(Value, Option<Draft>)> {
        let (need, title) = (fields.need()?, fields.title());
        let name = fields.text("name")?.unwrap_or_else(|| fields.name.to_owned());
        let found = if need == Need::Unwanted {
            Err(String::new())
        } else {
            self.look_for(&name, fields, world)?
        };
        let package = match found {
            Ok(package) => package,
            Err(why) if need == Need::Required => {
                let advice = format!(
                    "install the package that has `{name}.pc`, or add its folder to `PKG_CONFIG_PATH`"
                );
                return Err(fields.lacking(why, advice));
            }
            Err(_) => {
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
        let variables = variables.iter().map(|(name, value)| (name.as_str(), Value::from(value)));
        let value = scope::record(&title, variables.chain([("version", Value::from(version))]));
        Ok((value, Some(Draft::new(fields, Body::Interface("package"), public, Vec::new()))))
    }

    /// The package, or why there is none.
    fn look_for(
        &mut self,
        name: &str,
        fields: &Fields,
        world: &dyn World,
    ) -> Step<Result<Package, String>> {
        let tool = &self.choices.toolchain.pkg_config;
        let Some(program) = self.find_tool(tool, world) else {
            return Ok(Err(format!(
                "cannot find `{}`, which is needed to find `{name}`",
                tool.words[0]
            )));
        };
        let environment = self.choices.environment.for_packages();
        // All of one round are asked before any is waited for.
        let mut ask = |options: &[String]| -> Step<Vec<Reply>> {
            let ask_one = |option: &String| {
                let words = [&program[..], &[option.clone(), "--".into(), name.into()]].concat();
                self.ask(script_probe(
                    &fields.title(),
                    &fields.table.span,
                    words,
                    environment.clone(),
                    world,
                ))
            };
            options.iter().map(ask_one).collect::<Vec<_>>().into_iter().collect()
        };
        let replies =
            ask(&["--modversion", "--cflags", "--libs", "--print-variables"].map(String::from))?;
        if let Some(failed) = replies.iter().find(|reply| !reply.success) {
            let detail = if replies[0].success {
                format!(": {}", failed.stderr.trim())
            } else {
                String::new()
            };
            return Ok(Err(format!("cannot find the package `{name}`{detail}")));
        }
        let version = replies[0].stdout.trim().to_owned();
        if let Some(limits) = fields.text("version")?
            && !version_matches(&version, &limits)
                .map_err(|error| error.at(fields.span("version")))?
        {
            return Ok(Err(format!(
                "the package `{name}` has version {version}, but the recipe needs {limits}"
            )));
        }
        let split = |reply: &Reply| {
            let unreadable = || {
                fields
                    .table
                    .span
                    .error(format!("`{name}.pc` has an unclosed quote: {}", reply.stdout))
            };
            shlex::split(&reply.stdout).ok_or_else(unreadable)
        };
        let mut flags = Flags::default();
        for language in Language::ALL {
            flags.compile[language] = split(&replies[1])?;
        }
        flags.link = split(&replies[2])?;
        let names: Vec<&str> = replies[3].stdout.split_whitespace().collect();
        let values =
            ask(&names.iter().map(|name| format!("--variable={name}")).collect::<Vec<_>>())?;
        let values = values.iter().map(|reply| reply.stdout.trim().replace("\\ ", " "));
        Ok(Ok(Package {
            version,
            flags,
            variables: names.into_iter().map(String::from).zip(values).collect(),
        }))
    }
}
