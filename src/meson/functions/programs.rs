//! `find_program` and `run_command`.

use super::{Need, no_method, side_of, strings};
use crate::base::{Error, Missing, Result, Span, path, text};
use crate::graph::{Action, Command, Style, Verb};
use crate::meson::interpreter::Interpreter;
use crate::meson::language::version_matches;
use crate::meson::objects::{Object, Program, Ran, Side};
use crate::meson::options::Assignment;
use crate::meson::{Arg, Call, Value};
use crate::model::Invocation;
use std::rc::Rc;

/// The first thing in `text` that looks like a version.
pub fn version_in(text: &str) -> Option<String> {
    let numbers =
        || text.split(|c: char| !c.is_ascii_digit() && c != '.').map(|it| it.trim_matches('.'));
    numbers()
        .find(|it| it.contains('.'))
        .or_else(|| numbers().find(|it| !it.is_empty()))
        .map(String::from)
}

pub fn result_method(ran: &Ran, call: &Call) -> Result<Value> {
    Ok(match &*call.name {
        "compiled" => ran.compiled.into(),
        "returncode" => ran.status.into(),
        "stdout" => ran.stdout.as_str().into(),
        "stderr" => ran.stderr.as_str().into(),
        _ => return Err(no_method("run_result", call)),
    })
}

impl Interpreter<'_> {
    /// The program in a file. A script that is not executable runs by its `#!` line.
    fn program_at(&self, name: &str, file: &str) -> Result<Option<Program>> {
        let path = self.real(file);
        let mut command = Vec::new();
        if !self.is_program(file) {
            let bytes = if self.is_file(file) { self.read(file)? } else { return Ok(None) };
            let line = bytes.split(|&byte| byte == b'\n').next().unwrap_or_default();
            let Some(line) = line.strip_prefix(b"#!") else { return Ok(None) };
            command.extend(String::from_utf8_lossy(line).split_whitespace().map(String::from));
            if command.len() > 1
                && path::file_name(&command[0]) == "env"
                && !command[1].starts_with('-')
            {
                command.remove(0);
            }
            let found = command.first().and_then(|name| self.program_on_path(name, Side::Build));
            let Some(interpreter) = found else { return Ok(None) };
            command.splice(..1, interpreter);
        }
        command.push(path.clone());
        Ok(Some(Program { name: name.into(), command, path, ..Program::default() }))
    }

    /// What the recipe or the toolchain names for a program.
    pub fn chosen_program(&self, name: &str, side: Side) -> Option<Vec<String>> {
        let finder = self.finder(side);
        let in_recipe =
            self.task.programs.iter().find(|(known, _)| known == name).map(|(_, words)| words);
        let words = finder.toolchain.programs.get(name).map(|tool| &tool.words).or(in_recipe)?;
        let found = finder.candidates(&words[0], self.task.folder).next();
        Some(found.map(|program| [&[program], &words[1..]].concat()).unwrap_or_default())
    }

    pub fn program_on_path(&self, name: &str, side: Side) -> Option<Vec<String>> {
        let on_path = || Some(vec![self.finder(side).candidates(name, "/").next()?]);
        self.chosen_program(name, side).or_else(on_path).filter(|words| !words.is_empty())
    }

    /// Looks for a file or a name: beside the build file, in `folders`, and on `PATH`.
    pub(super) fn program_named(
        &mut self,
        arg: &Arg,
        side: Side,
        folders: &[String],
    ) -> Result<Option<Program>> {
        if let Some(Object::File(file)) = arg.object() {
            return self.program_at(&file.written, &file.path);
        }
        let name = arg.str()?;
        let of_words = |command: Vec<String>| {
            Some(Program {
                name: name.into(),
                path: command.first()?.clone(),
                command,
                ..Program::default()
            })
        };
        if let Some(words) = self.chosen_program(name, side) {
            return Ok(of_words(words));
        }
        for folder in [""].into_iter().chain(folders.iter().map(String::as_str)) {
            if let Some(program) = self.program_at(name, &self.locate(&path::join(folder, name)))? {
                return Ok(Some(program));
            }
        }
        Ok(self.program_on_path(name, side).filter(|_| !name.contains('/')).and_then(of_words))
    }

    fn version_of(
        &mut self,
        program: &Program,
        argument: &str,
        span: &Span,
    ) -> Result<Option<String>> {
        if program.version.is_some() || program.built.is_some() {
            return Ok(program.version.clone());
        }
        let replies = self.ask_tool(&program.command, &[&[argument]], Side::Build, span)?;
        let Some([reply]) = replies.as_deref() else {
            return Ok(Some(crate::meson::inquiry::LATEST.into()));
        };
        Ok(version_in(&reply.stdout)
            .or_else(|| version_in(&reply.stderr))
            .filter(|_| reply.success))
    }

    pub(super) fn find_program(&mut self, call: &Call) -> Result<Value> {
        call.only(&[
            "native",
            "required",
            "disabler",
            "dirs",
            "version",
            "version_argument",
            "default_options",
        ])?;
        let need = Need::of(call, Need::Required)?;
        let names = call
            .positional
            .iter()
            .map(|arg| arg.value.display(false))
            .collect::<Result<Vec<_>>>()?;
        call.at(0)?;
        let mut problems = Vec::new();
        if need != Need::Unwanted
            && let Some(program) = self.search_program(&names, need, call, &mut problems)?
        {
            return Ok(Object::Program(program).into());
        }
        let message = [vec![format!("cannot find the program {}", text::list(&names))], problems]
            .concat()
            .join("\n");
        let absent = Program { name: names[0].clone(), ..Program::default() };
        self.lacking(
            need,
            call,
            Error::invalid(message)
                .hint("install it, or put its folder on `PATH`")
                .for_want_of(Missing::Program(names[0].clone())),
            Object::Program(Rc::new(absent)).into(),
        )
    }

    fn search_program(
        &mut self,
        names: &[String],
        need: Need,
        call: &Call,
        problems: &mut Vec<String>,
    ) -> Result<Option<Rc<Program>>> {
        let (wanted, argument) = (call.strings("version")?, call.string("version_argument")?);
        let mut suitable = |it: &mut Self, program: Rc<Program>| {
            if wanted.is_empty() && argument.is_none() {
                return Ok(Some(program));
            }
            let version =
                it.version_of(&program, argument.as_deref().unwrap_or("--version"), &call.span)?;
            if wanted.iter().all(|limit| {
                version.as_ref().is_some_and(|version| version_matches(version, limit))
            }) {
                return Ok(Some(Rc::new(Program { version, ..(*program).clone() })));
            }
            problems.push(format!(
                "`{}` has version {}, not {}",
                program.path,
                version.as_deref().unwrap_or("unknown"),
                text::list(&wanted)
            ));
            Ok::<_, Error>(None)
        };
        let overridden =
            |it: &Self| names.iter().find_map(|name| it.plan.programs.get(name).cloned());
        if let Some(program) = overridden(self) {
            return suitable(self, program);
        }
        let provider = names.iter().find_map(|name| self.wraps.program_provider(name));
        let is_forced = provider.as_ref().is_some_and(|provider| self.forces_fallback(provider));
        for arg in call.positional.iter().filter(|_| !is_forced) {
            if let Some(program) =
                self.program_named(arg, side_of(call)?, &call.strings("dirs")?)?
                && let Some(program) = suitable(self, Rc::new(program))?
            {
                return Ok(Some(program));
            }
        }
        let may_fall_back = is_forced
            || need == Need::Required
                && self.main_project().options.text("wrap_mode") != "nofallback";
        let Some(provider) = provider.filter(|_| may_fall_back) else { return Ok(None) };
        self.enter(&provider, need, Assignment::all_in(call.get("default_options"))?, &call.span)?;
        overridden(self).map_or(Ok(None), |program| suitable(self, program))
    }

    pub(super) fn override_program(&mut self, call: &Call) -> Result<Value> {
        call.arity(2, 2)?;
        let (name, arg) = (call.at(0)?.str()?, call.at(1)?);
        let version = Some(self.project.version.clone());
        let program = match arg.object() {
            Some(Object::Program(program)) => (**program).clone(),
            Some(Object::File(file)) => {
                let program = self
                    .program_at(name, &file.path)?
                    .ok_or_else(|| arg.span.error("this file is no program"))?;
                Program { version, ..program }
            }
            Some(built) if let Some(outputs) = Self::outputs_of(built) => {
                let path = self.real(&outputs[0]);
                Program {
                    name: name.into(),
                    command: vec![path.clone()],
                    path,
                    version,
                    built: Some(built.clone()),
                    is_python: false,
                }
            }
            _ => return Err(arg.expected("a program, file or executable")),
        };
        if self.plan.programs.insert(name.into(), Rc::new(program)).is_some() {
            return Err(Error::invalid(format!("the program `{name}` has been overridden before")));
        }
        Ok(Value::Void)
    }

    pub(super) fn program_method(&mut self, program: &Rc<Program>, call: &Call) -> Result<Value> {
        Ok(match &*call.name {
            "found" => (!program.command.is_empty()).into(),
            _ if program.command.is_empty() => {
                return Err(Error::invalid(format!(
                    "the program `{}` was not found",
                    program.name
                )));
            }
            "path" | "full_path" => program.path.as_str().into(),
            "cmd_array" => strings(&program.command),
            "version" => self
                .version_of(program, "--version", &call.span)?
                .unwrap_or_else(|| "unknown".into())
                .into(),
            _ if program.is_python => self.python_method(program, call)?,
            _ => return Err(no_method("program", call)),
        })
    }

    /// The words of a command that runs during evaluation, when nothing is built yet.
    pub(super) fn command_for_now(&mut self, items: &[Arg]) -> Result<Vec<String>> {
        let is_built = |item: &&Arg| match item.object() {
            Some(Object::Program(program)) => program.built.is_some(),
            other => other.and_then(Self::outputs_of).is_some(),
        };
        if let Some(item) = items.iter().find(is_built) {
            return Err(item
                .span
                .error("this is built after the build files are evaluated")
                .hint("use a `custom_target`"));
        }
        Ok(self.command(items, true)?.words)
    }

    /// `output` is a file that it makes, with whether that is its stdout.
    pub(super) fn run_now(
        &mut self,
        what: &str,
        invocation: Invocation,
        span: &Span,
        check: bool,
        output: Option<(&str, bool)>,
    ) -> Result<Ran> {
        let shown = text::shell(&invocation.command);
        self.plan.frozen.commands.push(span.clone());
        let environment = self.task.finders[0].environment.for_scripts(&invocation.environment);
        let style = Style::Script { folder: invocation.folder, network: false };
        let mut command =
            Command::new(invocation.command.into_iter().collect(), environment, style);
        command.stdout = output.filter(|(_, captured)| *captured).map(|(file, _)| file.into());
        let mut action =
            Action::new(Verb::Probe, shown.lines().next().unwrap_or_default(), span, command);
        action.outputs.extend(output.map(|(file, _)| file.into()));
        let Some(reply) = self.perform(action)? else {
            return Ok(Ran {
                compiled: true,
                status: 0,
                stdout: String::new(),
                stderr: String::new(),
            });
        };
        if check && !reply.success {
            let message = format!(
                "{what} exited with status {}: {shown}\n{}{}",
                reply.status, reply.stdout, reply.stderr
            );
            return Err(span.error(message.trim_end()));
        }
        let [stdout, stderr] = [reply.stdout, reply.stderr].map(|text| text.replace("\r\n", "\n"));
        Ok(Ran { compiled: true, status: reply.status.into(), stdout, stderr })
    }

    pub(super) fn run_command(&mut self, call: &Call) -> Result<Value> {
        call.only(&["check", "capture", "env", "console"])?;
        let command = self.command_for_now(&call.positional)?;
        let environment = [self.env(call)?, self.whereabouts().into()].concat();
        let invocation = Invocation {
            command,
            folder: self.real(&self.source_folder()),
            environment,
            timeout: None,
        };
        let mut ran =
            self.run_now("the command", invocation, &call.span, call.is_on("check")?, None)?;
        if call.is_off("capture")? {
            (ran.stdout, ran.stderr) = Default::default();
        }
        Ok(Object::Ran(Rc::new(ran)).into())
    }
}
