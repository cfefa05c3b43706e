//! The tables of generators and tests, and of the programs that they run.

use super::paths::Context;
use super::table::{Table, escape, mention};
use super::{Importer, Item};
use crate::base::{Error, Result, Roots, path};
use crate::model::{Invocation, Protocol, Step, Target, TargetId, Test};
use crate::recipe::Kind;

/// Meson's harness sets these for every test.
const HARNESS: [&str; 2] = ["MESON_TEST_ITERATION", "MESON_EXE_WRAPPER"];

impl Importer<'_> {
    pub(super) fn generate(
        &mut self,
        id: TargetId,
        step: &Step,
        mut table: Table,
    ) -> Result<Table> {
        let Some(first) = step.outputs.first() else {
            return Err(Error::invalid("it makes no file"));
        };
        let (item, dir) = (Item::Target(id), self.folder_of(&self.project[id]));
        let files = [&step.outputs[..], &step.inputs, &step.after].concat();
        let context = Context { dir: Some(&dir), own: Some(&item), files: Some(&files) };
        let mut command = self.command(&step.invocation.command, context)?;
        let written = step.outputs.iter().filter(|file| step.stdout.as_ref() != Some(file));
        let written = Vec::from_iter(written.map(|file| self.inside(&item, file)));
        if !written.is_empty() && !command.iter().any(|word| word.contains("${out}")) {
            // Nothing else tells it where to write, so here a bare name does mean the folder.
            let folder = path::parent(first);
            let word = command.iter_mut().rfind(|word| word.rsplit('=').next() == Some(folder));
            let word =
                word.ok_or_else(|| Error::invalid("its command is not told where to write"))?;
            word.truncate(word.len() - folder.len());
            *word += &path::join("${out}", &self.inside(&item, folder));
        }
        self.set_dir(&mut table, &dir)?;
        table.list("command", &command);
        table.set_some("stdout", step.stdout.as_ref().map(|file| self.inside(&item, file)));
        table.list("outputs", written);
        // Reads of sources are observed.
        let mut inputs = Vec::new();
        for file in step.inputs.iter().chain(&step.after).filter(|file| Roots::is_built(file)) {
            let input = self.file(file, context)?;
            if !command.iter().chain(&inputs).any(|word| word.contains(&input)) {
                inputs.push(input);
            }
        }
        table.list("inputs", inputs);
        self.set_variables(&mut table, &step.invocation, context)?;
        self.set_offered(&mut table, &item);
        Ok(table)
    }

    pub(super) fn set_offered(&self, table: &mut Table, item: &Item) {
        let inside = |folder: String| path::join("${out}", &self.inside(item, &folder));
        table.list("public.include", self.offered(item).into_iter().map(inside));
    }

    pub(super) fn test(&mut self, target: &Target, test: &Test, mut table: Table) -> Result<Table> {
        if test.alone {
            return Err(Error::invalid("it has to run alone"));
        }
        let (invocation, roots) = (&test.invocation, self.task.roots);
        let context = Context { files: Some(&[]), ..Context::default() };
        let command = self.command(&invocation.command, context)?;
        let mut run = None;
        let mut uses = Vec::new();
        for used in &target.uses {
            let (kind, name) = self.need(&Item::Target(used.target));
            let file = mention(kind, &name);
            if !command.iter().any(|word| word.contains(&file)) {
                uses.push(format!("{}.{name}", kind.name()));
            }
            run = run.or((kind == Kind::Executable && file == command[0]).then_some(name));
        }
        match &run {
            Some(name) => {
                table.set("run", name);
                table.list("args", &command[1..]);
            }
            None => table.list("command", &command),
        }
        let folder = roots.portable(&invocation.folder);
        let is_binary =
            |word: &str| ["${executable", "${library"].iter().any(|it| word.starts_with(it));
        let built = command.iter().find(|word| is_binary(word) && word.ends_with('}'));
        match built {
            _ if !Roots::is_built(&folder) => self.set_dir(&mut table, &folder)?,
            // What it writes must not land among the sources.
            Some(program) => table.set("dir", format!("{program}/..")),
            None => self.changes.push(format!("the test `{}` runs beside the recipe", target.name)),
        }
        table.list("uses", uses);
        self.set_variables(&mut table, invocation, context)?;
        let named = Protocol::NAMES[1..].iter().find(|(_, protocol)| *protocol == test.protocol);
        table.set_some("protocol", named.map(|(name, _)| *name));
        let suites = test.suites.iter().filter_map(|suite| suite.split_once(':'));
        table.list("suites", suites.map(|(_, suite)| escape(suite)));
        table.set("timeout", invocation.timeout.map_or(0, |timeout| timeout.as_secs()));
        table.set_some("should_fail", test.should_fail.then_some(true));
        Ok(table)
    }

    fn command(&mut self, words: &[String], context: Context) -> Result<Vec<String>> {
        let program = self.task.roots.portable(&words[0]);
        let first = match self.makers.get(&*program) {
            Some(Item::Configured(_)) => {
                return Err(Error::invalid(format!("it runs the configured script `{program}`")));
            }
            _ if path::is_absolute(&program) => {
                mention(Kind::Program, &self.need(&Item::Program(program)).1)
            }
            _ => match self.word(&words[0], context)? {
                name if name.starts_with("${") || name.contains('/') => name,
                name => format!("./{name}"),
            },
        };
        let arguments = words[1..].iter().map(|word| self.word(word, context));
        [Ok(first)].into_iter().chain(arguments).collect()
    }

    fn set_variables(
        &mut self,
        table: &mut Table,
        of: &Invocation,
        context: Context,
    ) -> Result<()> {
        for (name, value) in of.environment.iter().filter(|(name, _)| !HARNESS.contains(&&**name)) {
            let mut folders = Vec::from_iter(value.split(':'));
            // The recipe's programs find its libraries by their run paths.
            folders.retain(|it| {
                name != "LD_LIBRARY_PATH" || !path::is_within(it, self.task.roots.build())
            });
            if !folders.is_empty() {
                let value = self.word(&folders.join(":"), Context { dir: None, ..context })?;
                table.set_entry("env", name, value);
            }
        }
        Ok(())
    }

    /// By its name if that finds the same file.
    pub(super) fn program(&self, file: &str, mut table: Table) -> Table {
        let name = path::file_name(file);
        let name =
            if (self.task.find_program)(name).as_deref() == Some(file) { name } else { file };
        let is_renamed = self.needed[&Item::Program(file.into())].1 != name;
        table.list("names", is_renamed.then(|| escape(name)));
        table
    }
}
