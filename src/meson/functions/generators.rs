//! `generator()`. What one processes is made anew for each target that takes it, in that target's folder.

use super::commands::{Placeholders, Words};
use super::custom::output_in;
use crate::base::{Error, Result, Span, path};
use crate::meson::emit::{Declared, What};
use crate::meson::interpreter::{Interpreter, depth_above};
use crate::meson::objects::{Object, Source};
use crate::meson::{Call, Value};
use crate::model::Step;
use std::rc::Rc;

#[derive(Debug)]
pub struct Generator {
    program: Words,
    arguments: Vec<String>,
    outputs: Vec<String>,
    depfile: Option<String>,
    capture: bool,
}

#[derive(Debug)]
pub struct Processed {
    generator: Rc<Generator>,
    span: Span,
    /// Other generators' lists, whose files are among the inputs or have to be there.
    earlier: Vec<Rc<Processed>>,
    depth: usize,
    files: Vec<Item>,
    command: Words,
    environment: Vec<(String, String)>,
    placeholders: Vec<(&'static str, String)>,
}

#[derive(Debug)]
struct Item {
    input: String,
    /// Whether the input lies in the target's folder, as the outputs do.
    is_private: bool,
    outputs: Vec<String>,
}

impl Processed {
    pub fn outputs_in(&self, private: &str) -> Vec<String> {
        self.files
            .iter()
            .flat_map(|item| &item.outputs)
            .map(|name| path::join(private, name))
            .collect()
    }
}

impl Interpreter<'_> {
    pub(super) fn generator(&mut self, call: &Call) -> Result<Value> {
        call.only(&["arguments", "output", "depfile", "capture", "depends", "description"])
            .and(call.arity(1, 1))?;
        let mut program = self.command(&call.positional, false)?;
        program.needs.extend(self.paths(&call.list("depends"))?);
        let outputs = call.strings("output")?;
        if outputs.is_empty()
            || outputs
                .iter()
                .any(|name| !name.contains("@BASENAME@") && !name.contains("@PLAINNAME@"))
        {
            return Err(Error::invalid(
                "each `output` of a generator needs `@BASENAME@` or `@PLAINNAME@`",
            ));
        }
        let (arguments, depfile) = (call.strings("arguments")?, call.string("depfile")?);
        let capture = call.is_on("capture")?;
        Ok(Object::Generator(Rc::new(Generator { program, arguments, outputs, depfile, capture }))
            .into())
    }

    pub(super) fn process(&mut self, generator: &Rc<Generator>, call: &Call) -> Result<Value> {
        call.only(&["extra_args", "preserve_path_from", "env", "depends"])?;
        let (mut earlier, mut inputs) = (Vec::new(), Vec::new());
        for source in self.sources(&call.positional)? {
            match source {
                Source::File(file) | Source::Made(file) => inputs.push((file, false)),
                Source::Processed(list) => {
                    inputs.extend(list.outputs_in("").into_iter().map(|file| (file, true)));
                    earlier.push(list);
                }
            }
        }
        let base = call.string("preserve_path_from")?.map(|folder| path::normalize(&folder));
        let item = |(input, is_private): (String, bool)| {
            let real = self.real(&input);
            let outside = || Error::invalid(format!("`{real}` is not below `preserve_path_from`"));
            let kept = base
                .as_ref()
                .map(|base| path::below(&real, base).ok_or_else(outside))
                .transpose()?;
            let naming =
                Placeholders { inputs: std::slice::from_ref(&input), ..Placeholders::default() };
            let outputs = generator
                .outputs
                .iter()
                .map(|name| output_in(kept.map_or("", path::parent), &naming.fill(name)?));
            Ok(Item { outputs: outputs.collect::<Result<_>>()?, input, is_private })
        };
        let files = inputs.into_iter().map(item).collect::<Result<_>>()?;
        let mut command = generator.program.clone();
        for argument in &generator.arguments {
            match argument.as_str() {
                "@EXTRA_ARGS@" => command.words.extend(call.strings("extra_args")?),
                _ => command.words.push(argument.clone()),
            }
        }
        for source in self.sources(&call.list("depends"))? {
            match source {
                Source::File(file) | Source::Made(file) => command.needs.push(file),
                Source::Processed(list) => earlier.push(list),
            }
        }
        let depth =
            depth_above(earlier.iter().map(|list| list.depth), "generators feed each other")?;
        let mut placeholders = self.folder_placeholders();
        placeholders.push(("SOURCE_DIR", self.main_project().source.clone()));
        let (generator, span, environment) =
            (generator.clone(), call.span.clone(), self.env(call)?);
        let list = Processed {
            generator,
            span,
            earlier,
            depth,
            files,
            command,
            environment,
            placeholders,
        };
        Ok(Object::Processed(Rc::new(list)).into())
    }

    /// Declares the commands that make `list` in the folder `private`. Gives their outputs.
    pub fn instantiate(&mut self, list: &Processed, private: &str) -> Result<Vec<String>> {
        let all = list.outputs_in(private);
        if all.iter().all(|file| self.plan.processed.contains(file)) {
            return Ok(all);
        }
        let earlier = list.earlier.iter().map(|earlier| self.instantiate(earlier, private));
        let earlier = earlier.collect::<Result<Vec<_>>>()?.concat();
        for item in &list.files {
            let inputs = vec![path::join(if item.is_private { private } else { "" }, &item.input)];
            let outputs = Vec::from_iter(item.outputs.iter().map(|name| path::join(private, name)));
            if !self.plan.processed.insert(outputs[0].clone()) {
                continue;
            }
            self.plan.processed.extend(outputs.iter().cloned());
            let folder = path::parent(&outputs[0]);
            self.make_folder(folder);
            let mut filling = Placeholders {
                inputs: &inputs,
                outputs: &outputs,
                others: list.placeholders.clone(),
            };
            let depfile =
                list.generator.depfile.as_ref().map(|name| filling.fill(name)).transpose()?;
            filling.others.extend(depfile.map(|name| ("DEPFILE", path::join(folder, &name))));
            filling.others.push(("BUILD_DIR", private.to_owned()));
            let words =
                filling.fill_all(&list.command.words).map_err(|error| error.at(&list.span))?;
            let command = Words {
                words,
                needs: [&list.command.needs[..], &earlier].concat(),
                on_target: false,
            };
            let (name, stdout) =
                (outputs[0].clone(), list.generator.capture.then(|| outputs[0].clone()));
            let step =
                Step { stdout, ..self.step(command, inputs, outputs, list.environment.clone()) };
            self.declare(Declared {
                is_named: false,
                ..Declared::new(&name, &list.span, What::Step(step), false)
            });
        }
        Ok(all)
    }
}
