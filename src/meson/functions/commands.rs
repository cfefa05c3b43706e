//! From the items of a `command` to words, and the `@NAME@` placeholders among them.

use crate::base::{Error, Result, Roots, path};
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Object, Program, Side};
use crate::meson::{Arg, Value};
use crate::model::Machine;

#[derive(Clone, Debug, Default)]
pub struct Words {
    pub words: Vec<String>,
    /// The files that it names and the build makes.
    pub needs: Vec<String>,
    /// Whether its program is built for the target.
    pub on_target: bool,
}

/// What placeholders stand for.
#[derive(Default)]
pub struct Placeholders<'a> {
    pub inputs: &'a [String],
    pub outputs: &'a [String],
    pub others: Vec<(&'static str, String)>,
}

impl Placeholders<'_> {
    /// `None` if `name` is no placeholder.
    fn values(&self, name: &str) -> Result<Option<Vec<String>>> {
        if let Some((_, value)) = self.others.iter().find(|(known, _)| *known == name) {
            return Ok(Some(vec![value.clone()]));
        }
        let word = name.trim_end_matches(|c: char| c.is_ascii_digit());
        let (files, what) = match word {
            "INPUT" | "PLAINNAME" | "BASENAME" => (self.inputs, "input"),
            "OUTPUT" | "OUTDIR" => (self.outputs, "output"),
            _ => return Ok(None),
        };
        let chosen = match name[word.len()..].parse::<usize>() {
            Ok(index) => files.get(index..=index).unwrap_or_default(),
            Err(_) if word == "OUTDIR" => files.get(..1).unwrap_or_default(),
            Err(_) => files,
        };
        if chosen.is_empty() {
            return Err(Error::invalid(format!("there is no {what} for `@{name}@`")));
        }
        let part = |file: &String| match word {
            "PLAINNAME" => path::file_name(file).to_owned(),
            "BASENAME" => path::stem(file).to_owned(),
            "OUTDIR" => path::or_dot(path::parent(file)).to_owned(),
            _ => file.clone(),
        };
        Ok(Some(chosen.iter().map(part).collect()))
    }

    pub fn fill(&self, word: &str) -> Result<String> {
        let (mut done, mut rest) = (String::new(), word);
        while let Some((before, after)) = rest.split_once('@') {
            done += before;
            let (name, further) = after.split_once('@').unwrap_or(("", ""));
            match self.values(name)?.as_deref() {
                Some([value]) => done += value,
                Some(_) => {
                    return Err(Error::invalid(format!(
                        "`@{name}@` stands for several files, so it must stand alone"
                    )));
                }
                None => {
                    done.push('@');
                    rest = after;
                    continue;
                }
            }
            rest = further;
        }
        Ok(done + rest)
    }

    pub fn fill_all(&self, words: &[String]) -> Result<Vec<String>> {
        let mut filled = Vec::with_capacity(words.len());
        for word in words {
            match word.as_str() {
                "@INPUT@" | "@OUTPUT@" => {
                    filled.extend(self.values(word.trim_matches('@'))?.unwrap_or_default())
                }
                _ => filled.push(self.fill(word)?),
            }
        }
        Ok(filled)
    }
}

impl Interpreter<'_> {
    /// The placeholders for folders, in a command that runs in the build folder.
    pub(super) fn folder_placeholders(&self) -> Vec<(&'static str, String)> {
        let top = self.main_project().source.clone();
        vec![
            ("SOURCE_ROOT", top),
            ("BUILD_ROOT", ".".into()),
            ("CURRENT_SOURCE_DIR", self.source_folder()),
        ]
    }

    /// Like [`Self::bare_command`], through the toolchain's runner where that is needed.
    pub(super) fn command(&mut self, items: &[Arg], absolute: bool) -> Result<Words> {
        let mut command = self.bare_command(items, absolute)?;
        if command.on_target {
            let runner =
                self.finder(Side::Host).runner().map_err(|error| error.at(&items[0].span))?;
            command.words.splice(..0, runner);
        }
        Ok(command)
    }

    /// Files get paths that hold in the build folder, or `absolute` ones. The program always does.
    pub(super) fn bare_command(&mut self, items: &[Arg], absolute: bool) -> Result<Words> {
        let (first, rest) =
            items.split_first().ok_or_else(|| Error::invalid("the command is empty"))?;
        let mut command = Words::default();
        match &first.value {
            Value::Str(word) if word.contains('@') => command.words.push(word.to_string()),
            Value::Str(_) | Value::Object(Object::File(_)) => {
                let program = self.program_named(first, Side::Build, &[])?;
                let missing = || {
                    first.span.error(format!(
                        "cannot find the program `{}`",
                        first.value.display(false).unwrap_or_default()
                    ))
                };
                self.add_program(&mut command, &program.ok_or_else(missing)?, absolute, first)?
            }
            _ => self.add_item(&mut command, first, absolute)?,
        }
        let built = match first.object() {
            Some(Object::Program(program)) => program.built.as_ref(),
            other => other,
        };
        command.on_target =
            matches!(built, Some(Object::Binary(it)) if self.machine(it.side) == Machine::Target);
        if let Some(program) = command.words.first_mut().filter(|word| !word.contains('@')) {
            *program = self.real(program);
        }
        rest.iter().try_for_each(|item| self.add_item(&mut command, item, absolute))?;
        Ok(command)
    }

    fn add_file(&self, command: &mut Words, file: &str, absolute: bool) {
        command.needs.extend(Roots::is_built(file).then(|| file.to_owned()));
        command.words.push(if absolute { self.real(file) } else { file.to_owned() });
    }

    fn add_program(
        &self,
        command: &mut Words,
        program: &Program,
        absolute: bool,
        item: &Arg,
    ) -> Result<()> {
        if program.command.is_empty() {
            return Err(item.span.error(format!("the program `{}` was not found", program.name)));
        }
        for word in &program.command {
            match path::is_absolute(word) {
                true => self.add_file(command, &self.portable(word), absolute),
                false => command.words.push(word.clone()),
            }
        }
        Ok(())
    }

    fn add_item(&mut self, command: &mut Words, item: &Arg, absolute: bool) -> Result<()> {
        match &item.value {
            Value::Str(word) => command.words.push(word.to_string()),
            Value::Object(Object::Program(program)) => {
                self.add_program(command, program, absolute, item)?
            }
            Value::Object(Object::Compiler(language, side)) => {
                command.words.extend(self.compiler(*language, *side)?.program)
            }
            // In a command that builds, a custom target stands for its first output only.
            Value::Object(Object::Custom(custom)) if !absolute => {
                self.add_file(command, &custom.outputs[0], absolute)
            }
            _ => {
                let files = self
                    .paths(std::slice::from_ref(item))
                    .map_err(|_| item.expected("a string, file, program or target"))?;
                files.iter().for_each(|file| self.add_file(command, file, absolute))
            }
        }
        Ok(())
    }
}
