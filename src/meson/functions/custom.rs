//! Targets that run a command of the project's, and aliases.

use super::commands::{Placeholders, Words};
use super::{needed, no_method};
use crate::base::{Error, Result, Roots, Span, path};
use crate::meson::emit::{Declared, What};
use crate::meson::interpreter::Interpreter;
use crate::meson::language::Object as _;
use crate::meson::objects::{Custom, Object, Source};
use crate::meson::{Arg, Call, Value};
use crate::model::{Invocation, Step};
use std::rc::Rc;

const KEYWORDS: [&str; 19] = [
    "input",
    "output",
    "command",
    "capture",
    "feed",
    "console",
    "env",
    "depends",
    "depend_files",
    "depfile",
    "install",
    "install_dir",
    "install_mode",
    "install_tag",
    "build_by_default",
    "build_always",
    "build_always_stale",
    "build_subdir",
    "description",
];

/// The name of an output, inside `folder`.
pub fn output_in(folder: &str, name: &str) -> Result<String> {
    if !path::stays_inside(name) {
        return Err(
            Error::invalid(format!("`{name}` cannot name an output")).hint("give a file name")
        );
    }
    let output = path::tidy(&path::join(folder, name));
    if path::is_within(&output, Roots::PRIVATE)
        || ["obj", "compile_commands.json"].contains(&output.as_str())
    {
        return Err(Error::invalid(format!("tepui needs `{output}` for itself"))
            .hint("choose another name"));
    }
    Ok(output)
}

impl Interpreter<'_> {
    /// A command that runs in the build folder.
    pub fn step(
        &self,
        command: Words,
        inputs: Vec<String>,
        outputs: Vec<String>,
        environment: Vec<(String, String)>,
    ) -> Step {
        let Words { mut words, needs, .. } = command;
        words[0] = self.real(&words[0]);
        let invocation =
            Invocation { command: words, folder: self.real(""), environment, timeout: None };
        Step { invocation, inputs, after: needs, outputs, stdout: None }
    }

    /// Declares `step` under the keywords that custom targets share.
    pub fn declare_custom(
        &mut self,
        name: &str,
        step: Step,
        default: bool,
        call: &Call,
    ) -> Result<Rc<Custom>> {
        let outputs = step.outputs.clone();
        outputs.iter().for_each(|output| self.make_folder(path::parent(output)));
        let installed = self.install_outputs(&outputs, call.is_on("install")?, call)?;
        let default = default || installed.iter().any(Option::is_some);
        let id = self.declare(Declared::new(name, &call.span, What::Step(step), default));
        Ok(Rc::new(Custom { id: Some(id), outputs, installed }))
    }

    /// The files that `items` are or make. Generators write theirs into `private`.
    pub(super) fn inputs(&mut self, items: &[Arg], private: &str) -> Result<Vec<String>> {
        let mut files = Vec::new();
        for source in self.sources(items)? {
            match source {
                Source::File(file) | Source::Made(file) => files.push(file),
                Source::Processed(list) => files.extend(self.instantiate(&list, private)?),
            }
        }
        Ok(files)
    }

    pub fn output_folder(&self, call: &Call) -> Result<String> {
        let inner = call.string("build_subdir")?.filter(|folder| !folder.is_empty());
        inner.map_or(Ok(self.build_folder()), |inner| output_in(&self.build_folder(), &inner))
    }

    pub(super) fn custom_target(&mut self, call: &Call) -> Result<Value> {
        call.only(&KEYWORDS).and(call.arity(0, 1))?;
        let (folder, names) = (self.output_folder(call)?, call.strings("output")?);
        if names.is_empty() {
            needed(call, "output")?;
            return Err(Error::invalid("a custom target needs an output"));
        }
        // Only the names of the inputs matter yet.
        let mut listed = Vec::new();
        for source in self.sources(&call.list("input"))? {
            match source {
                Source::File(file) | Source::Made(file) => listed.push(file),
                Source::Processed(list) => listed.extend(list.outputs_in("")),
            }
        }
        let naming = Placeholders { inputs: &listed, ..Placeholders::default() };
        let outputs = names
            .iter()
            .map(|name| output_in(&folder, &naming.fill(name)?))
            .collect::<Result<Vec<_>>>()?;
        let private = format!("{}.p", outputs[0]);
        let inputs = self.inputs(&call.list("input"), &private)?;

        let mut command = self.command(&call.list("command"), false)?;
        if command.words.iter().any(|word| word.contains("@PRIVATE_DIR@")) {
            self.make_folder(&private);
        }
        let mut others = self.folder_placeholders();
        others.extend(
            call.string("depfile")?
                .map(|name| naming.fill(&name))
                .transpose()?
                .map(|name| ("DEPFILE", path::join(&folder, &name))),
        );
        others.push(("PRIVATE_DIR", private.clone()));
        command.words =
            Placeholders { inputs: &inputs, outputs: &outputs, others }.fill_all(&command.words)?;
        // Meson does this for Windows, and everywhere.
        command.words.iter_mut().for_each(|word| *word = word.replace('\\', "/"));
        if call.is_on("feed")? {
            let [input] = &inputs[..] else {
                return Err(Error::invalid("`feed` takes exactly one input"));
            };
            command
                .words
                .splice(..0, ["/bin/sh", "-c", r#"exec "$@" < "$0""#, input].map(String::from));
        }
        command.needs.extend(
            self.inputs(&[call.list("depends"), call.list("depend_files")].concat(), &private)?,
        );
        let stdout = call.is_on("capture")?.then(|| outputs[0].clone());
        let name =
            call.positional.first().map_or(Ok(path::file_name(&outputs[0])), Arg::str)?.to_owned();
        let default = call.flag("build_by_default")?.or(call.flag("build_always")?) == Some(true);
        let step = Step { stdout, ..self.step(command, inputs, outputs, self.env(call)?) };
        Ok(Object::Custom(self.declare_custom(&name, step, default, call)?).into())
    }

    pub(super) fn custom_method(&mut self, object: &Object, call: &Call) -> Result<Value> {
        match (&*call.name, Self::outputs_of(object)) {
            ("full_path", Some(outputs)) => Ok(self.real(&outputs[0]).into()),
            ("to_list", _) if let Object::Custom(custom) = object => Ok((0..custom.outputs.len())
                .map(|index| Object::Output(custom.clone(), index).into())
                .collect()),
            _ => Err(no_method(object.type_name(), call)),
        }
    }

    /// The places of the targets among `items`.
    pub(super) fn goals(items: &[Arg]) -> Result<Vec<usize>> {
        fn of(object: &Object) -> Option<Vec<usize>> {
            Some(match object {
                Object::Binary(binary) => vec![binary.id],
                Object::Both(shared, archive) => vec![shared.id, archive.id],
                Object::Custom(custom) | Object::Output(custom, _) => Vec::from_iter(custom.id),
                Object::Goal(id) => vec![*id],
                Object::Program(program) => program.built.as_ref().and_then(of).unwrap_or_default(),
                _ => return None,
            })
        }
        let each = items
            .iter()
            .map(|item| item.object().and_then(of).ok_or_else(|| item.expected("a target")));
        Ok(each.collect::<Result<Vec<_>>>()?.concat())
    }

    pub(super) fn run_target(&mut self, call: &Call) -> Result<Value> {
        call.only(&["command", "depends", "env"]).and(call.arity(1, 1))?;
        let mut command = self.command(&call.list("command"), true)?;
        let others = self
            .folder_placeholders()
            .into_iter()
            .map(|(name, folder)| (name, self.real(&folder)))
            .collect();
        command.words =
            Placeholders { others, ..Placeholders::default() }.fill_all(&command.words)?;
        let environment = [self.env(call)?, self.whereabouts().into()].concat();
        let step = What::Step(self.step(command, Vec::new(), Vec::new(), environment));
        let goals = Self::goals(&call.list("depends"))?;
        Ok(Object::Goal(self.declare(Declared {
            goals,
            ..Declared::new(call.at(0)?.str()?, &call.span, step, false)
        }))
        .into())
    }

    pub(super) fn alias_target(&mut self, call: &Call) -> Result<Value> {
        call.only(&[]).and(call.arity(2, usize::MAX))?;
        let alias = Declared::new(call.at(0)?.str()?, &call.span, What::Alias, false);
        Ok(Object::Goal(self.declare(Declared { goals: Self::goals(&call.rest(1))?, ..alias }))
            .into())
    }

    pub(super) fn build_by_default(&mut self, files: Vec<String>, span: &Span) {
        self.declare(Declared {
            needs: files,
            is_named: false,
            ..Declared::new("install", span, What::Alias, true)
        });
    }
}
