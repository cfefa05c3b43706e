//! The tables that build or run something.

use super::edges::{Draft, Link};
use super::expression::to_text;
use super::fields::{Fields, Word};
use super::{Resolver, Step, World, batches, embeds, glob, scope};
use crate::base::{Roots, Set, path, text};
use crate::model::{
    Binary, Body, Config, ConfigValue, Generate, Interface, Invocation, Language, LibraryVersion,
    Linkage, Precompile, Protocol, Reach, System, Test,
};
use crate::probe::Place;
use crate::recipe::Kind;
use minijinja::Value;
use minijinja::value::ValueKind;
use std::time::Duration;

const TEST_SECONDS: i64 = 300;
pub const LINKAGES: [(&str, Option<Linkage>); 4] = [
    ("static", Some(Linkage::Static)),
    ("shared", Some(Linkage::Shared)),
    ("both", Some(Linkage::Both)),
    ("headers", None),
];
pub const VISIBILITIES: [(&str, Option<&str>); 3] =
    [("default", None), ("hidden", Some("hidden")), ("protected", Some("protected"))];
pub const PRECOMPILE: [(&str, Precompile); 3] =
    [("exact", Precompile::Exact), ("always", Precompile::Always), ("never", Precompile::Never)];

impl Resolver<'_> {
    /// Also gives what the target's name means in an expression: its file or folder.
    pub(super) fn target(&mut self, fields: &Fields, world: &dyn World) -> Step<(Value, Draft)> {
        let roots = world.roots();
        let place = fields.place(world)?;
        let folder =
            roots.real(&self.layout_of(fields.table.kind, fields.name).generated(fields.name));
        let is_generator = matches!(fields.table.kind, Kind::Generate | Kind::External);
        let fields = if is_generator { &fields.with_variable("out", &folder) } else { fields };
        let dir = place.portable("");
        if !Roots::is_built(&dir) && !world.is_folder(&dir) {
            let error =
                fields.span("dir").error(format!("cannot find the folder `{}`", place.real));
            return Err(error.hint("`dir` starts from this file's folder").into());
        }
        let mut links = Vec::new();
        for (key, reach) in [("uses", Reach::Public), ("private.uses", Reach::Private)] {
            links.extend(fields.words(key)?.into_iter().map(|word| Link::Named(word, reach)));
        }
        let body = match fields.table.kind {
            Kind::Generate => Body::Generate(self.generate(fields, &place, &mut links, world)?),
            Kind::External => {
                Body::External(Box::new(self.external(fields, &place, &folder, world)?))
            }
            Kind::Embed => Body::Embed(embeds::embed(fields, &place, world)?),
            Kind::Config => Body::Config(config(fields, &place, world)?),
            Kind::Install => Body::Install(self.install(fields, &place, &mut links, world)?),
            Kind::Test => Body::Test(self.test(fields, &place, world)?),
            _ => self.binary(fields, &place, world)?,
        };
        if let (Body::Embed(embed), false) = (&body, fields.has("symbol")) {
            let first = self
                .made_up_symbols
                .entry(embed.array.symbol.clone())
                .or_insert_with(|| fields.name.into());
            if first != fields.name {
                let error = fields
                    .table
                    .span
                    .error(format!("`embed.{first}` has the symbol `{}` too", embed.array.symbol));
                return Err(error.hint("give one of them a `symbol`").into());
            }
        }
        let value = match &body {
            Body::Binary(binary) => {
                Value::from(roots.real(&self.layout().binary(binary.linkage, fields.name)))
            }
            Body::Interface(_) => scope::record(&fields.title(), []),
            _ => Value::from(&folder),
        };
        let mut public = fields.settings("public.", &place)?;
        if matches!(&body, Body::External(external) if external.system != System::Maven) {
            public.system_include.push(path::join(&roots.portable(&folder), "include"));
        }
        links.extend(
            fields
                .scope
                .take_named_targets()
                .into_iter()
                .map(|(kind, name)| Link::Mentioned(kind, name)),
        );
        let mut draft = Draft::new(fields, body, public, links);
        self.run_tool_of_build_machine(&mut draft, world);
        Ok((value, draft))
    }

    fn binary(&self, fields: &Fields, place: &Place, world: &dyn World) -> Step<Body> {
        let linkage = linkage(fields)?;
        let (sources, excluded) = sources(fields, place, world)?;
        let Some(linkage) = linkage else {
            let private = ["include", "system_include", "defines", "flags", "private", "batch"]
                .into_iter()
                .find(|key| fields.has(key));
            return match private.or((!sources.is_empty()).then_some("sources")) {
                None => Ok(Body::Interface(Interface::Headers)),
                Some(key) => Err(fields
                    .span(key)
                    .error(format!(
                        "a library of headers compiles nothing, so `{key}` has no effect"
                    ))
                    .hint("it takes `uses` and `public.` settings")
                    .into()),
            };
        };
        let project = Fields::of_project(fields.scope, self.recipe);
        let precompile = if fields.has("precompile") { fields } else { &project }
            .choice("precompile", &PRECOMPILE)?;
        let visibility = fields.choice("visibility", &VISIBILITIES)?;
        let (folder, private) = (place.portable(""), fields.settings("", place)?);
        Ok(Body::Binary(Box::new(Binary {
            version: library_version(fields)?,
            batch: batches::batch(fields, &sources, place, world)?,
            linkage,
            folder,
            sources,
            excluded,
            private,
            visibility: visibility.map(String::from),
            precompile,
        })))
    }

    fn generate(
        &self,
        fields: &Fields,
        place: &Place,
        links: &mut Vec<Link>,
        world: &dyn World,
    ) -> Step<Generate> {
        let stdout = fields.has("stdout").then(|| output_name(fields, "stdout", "")).transpose()?;
        let mut outputs = Vec::from_iter(stdout.clone());
        for word in fields.words("outputs")? {
            outputs.push(check_output(&word)?);
        }
        if outputs.is_empty() {
            let error = fields.table.span.error(format!("`{}` makes no file", fields.title()));
            return Err(error.hint("add `stdout = \"name\"` or `outputs = [...]`").into());
        }
        let mut inputs = Vec::new();
        for word in fields.words("inputs")? {
            match glob::expand(&word, place, world)? {
                files if files.is_empty() => {
                    links.push(Link::Input(word.clone(), glob::missing(&word, place, world)))
                }
                files => inputs.extend(files),
            }
        }
        let invocation = self.invocation(fields, fields.words("command")?, 0, place, world)?;
        Ok(Generate {
            invocation,
            inputs,
            outputs,
            stdout,
            network: fields.switch("network")?.unwrap_or(false),
        })
    }

    fn test(&self, fields: &Fields, place: &Place, world: &dyn World) -> Step<Test> {
        let mut command = fields.words("command")?;
        if fields.one_of(&["run", "command"])? == "run" {
            let span = fields.span("run");
            let program = fields.scope.get(
                Kind::Executable,
                &fields.text("run")?.unwrap_or_default(),
                span,
            )?;
            command.push(Word {
                text: to_text(&program).map_err(|error| error.at(span))?,
                span: span.clone(),
            });
        }
        command.extend(fields.words("args")?);
        let invocation = self.invocation(fields, command, TEST_SECONDS, place, world)?;
        Ok(Test {
            on_target: world.roots().portable(&invocation.command[0]).starts_with("bin/"),
            protocol: fields.choice("protocol", &Protocol::NAMES)?,
            invocation,
            alone: false,
            suites: fields.list("suites")?,
            should_fail: fields.switch("should_fail")?.unwrap_or(false),
        })
    }

    pub(super) fn invocation(
        &self,
        fields: &Fields,
        words: Vec<Word>,
        seconds: i64,
        place: &Place,
        world: &dyn World,
    ) -> Step<Invocation> {
        let Some((program, arguments)) = words.split_first() else {
            return Err(fields
                .span("command")
                .error("the command is empty")
                .hint("name a program first")
                .into());
        };
        let mut command = vec![self.find_command(&program.text, &program.span, place, world)?];
        command.extend(arguments.iter().map(|word| word.text.clone()));
        let mut environment = fields.passed_variables(world)?;
        for (name, value) in fields.map("env")? {
            if name.text.is_empty() || name.text.contains('=') {
                return Err(name
                    .span
                    .error(format!("`{}` cannot name a variable", name.text))
                    .into());
            }
            environment.push((name.text, to_text(&value).map_err(|error| error.at(&name.span))?));
        }
        let seconds =
            u64::try_from(fields.integer("timeout")?.unwrap_or(seconds)).map_err(|_| {
                fields
                    .span("timeout")
                    .error("a timeout cannot be negative")
                    .hint("0 means no limit")
            })?;
        let timeout = (seconds > 0).then(|| Duration::from_secs(seconds));
        Ok(Invocation { command, folder: place.real.clone(), environment, timeout })
    }
}

/// `None` for a library of headers.
pub fn linkage(fields: &Fields) -> Step<Option<Linkage>> {
    match fields.table.kind {
        Kind::Executable => Ok(Some(Linkage::Executable)),
        _ => fields.choice("kind", &LINKAGES),
    }
}

fn library_version(fields: &Fields) -> Step<Option<LibraryVersion>> {
    let number = |key: &str| match fields.text(key)? {
        Some(text)
            if !text.split('.').all(|part| {
                !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric())
            }) =>
        {
            Step::Err(
                fields
                    .span(key)
                    .error(format!("`{text}` is no version"))
                    .hint("write it as in `1.2.3`")
                    .into(),
            )
        }
        text => Ok(text),
    };
    let (full, interface) = (number("version")?, number("soversion")?);
    let interface = interface.or_else(|| Some(full.as_ref()?.split('.').next()?.to_owned()));
    Ok(interface
        .map(|interface| LibraryVersion { full: full.unwrap_or(interface.clone()), interface }))
}

/// The files that `exclude` names.
pub fn excluded(fields: &Fields, place: &Place, world: &dyn World) -> Step<Set<String>> {
    let mut files = Set::default();
    for mut word in fields.words("exclude")? {
        if world.is_folder(&place.portable(&word.text)) {
            word.text = path::join(&word.text, "**");
        }
        files.extend(glob::expand(&word, place, world)?);
    }
    Ok(files)
}

/// The files to compile, and the generated ones to leave out.
fn sources(fields: &Fields, place: &Place, world: &dyn World) -> Step<(Vec<String>, Vec<String>)> {
    let mut skipped = excluded(fields, place, world)?;
    let excluded = skipped.iter().filter(|file| Roots::is_built(file)).cloned().collect();
    let mut sources = Vec::new();
    for word in fields.words("sources")? {
        for file in glob::expand_existing(&word, place, world)? {
            if !skipped.insert(file.clone()) || Language::is_header(&file) {
                continue;
            }
            if Language::of(&file).is_some() {
                sources.push(file);
            } else if !glob::is_pattern(&word.text) {
                let error = word.span.error(format!("no compiler takes `{}`", word.text));
                return Err(error
                    .hint("sources end in `.c`, `.cc`, `.cpp`, `.cxx`, `.s` or `.S`")
                    .into());
            }
        }
    }
    Ok((sources, excluded))
}

pub fn check_output(word: &Word) -> crate::base::Result<String> {
    if path::stays_inside(&word.text) && !word.text.contains(char::is_control) {
        return Ok(path::tidy(&word.text));
    }
    let error = word.span.error(format!(
        "the output `{}` is not inside the target's folder",
        word.text.escape_debug()
    ));
    Err(error.hint("give a relative name without `..`"))
}

pub fn output_name(fields: &Fields, key: &str, default: &str) -> Step<String> {
    let text = fields.text(key)?.unwrap_or_else(|| default.to_owned());
    Ok(check_output(&Word { text, span: fields.span(key).clone() })?)
}

pub fn input_file(
    fields: &Fields,
    key: &str,
    place: &Place,
    world: &dyn World,
) -> Step<Option<String>> {
    let Some(text) = fields.text(key)? else { return Ok(None) };
    let file = place.portable(&text);
    if Roots::is_built(&file) || world.is_file(&file) {
        return Ok(Some(file));
    }
    Err(glob::missing(&Word { text, span: fields.span(key).clone() }, place, world).into())
}

fn config(fields: &Fields, place: &Place, world: &dyn World) -> Step<Config> {
    let mut values = Vec::new();
    for key in ["values", "tokens"] {
        for (name, value) in fields.map(key)? {
            if !text::is_c_identifier(&name.text) {
                let error = name.span.error(format!("`{}` is no C identifier", name.text));
                return Err(error.hint("use letters, digits and `_`").into());
            }
            let text = || to_text(&value).map_err(|error| error.at(&name.span));
            let value = match value.kind() {
                ValueKind::String if key == "values" => ConfigValue::Text(text()?),
                ValueKind::String | ValueKind::Number | ValueKind::Seq => {
                    ConfigValue::Token(text()?)
                }
                ValueKind::Map if !scope::is_record(&value) => ConfigValue::Token(text()?),
                _ => ConfigValue::Switch(value.is_true()),
            };
            values.push((name.text, value));
        }
    }
    Ok(Config {
        header: output_name(fields, "header", "")?,
        template: input_file(fields, "template", place, world)?,
        values,
    })
}
