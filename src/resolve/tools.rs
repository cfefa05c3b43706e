//! Finds programs: compilers, and those that a recipe names.

use super::fields::Fields;
use super::place::Place;
use super::{Halt, Resolver, Step, World, scope};
use crate::base::{Error, Result, Roots, Span, path, text};
use crate::graph::{Action, Command, Style, Verb, Words};
use crate::model::Language;
use crate::toolchain::{self, Compiler, Identity, Tool};
use minijinja::Value;

/// Whether the build goes on without a program or package.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    Optional,
    /// It is not even looked for.
    Unwanted,
}

impl Fields<'_> {
    pub fn need(&self) -> Step<Need> {
        use Need::*;
        let words = [
            ("true", Required),
            ("enabled", Required),
            ("false", Optional),
            ("auto", Optional),
            ("disabled", Unwanted),
        ];
        self.choice("required", &words)
    }

    /// The error for something required that is missing. The table's `hint` replaces `advice`.
    pub fn lacking(&self, message: String, advice: String) -> Halt {
        match self.text("hint") {
            Ok(hint) => self.table.span.error(message).hint(hint.unwrap_or(advice)).into(),
            Err(halt) => halt,
        }
    }
}

/// A question for a program that is no compiler. It runs where there is nothing to pick up.
pub fn script_probe(
    subject: &str,
    span: &Span,
    words: Vec<String>,
    environment: Words,
    world: &dyn World,
) -> Action {
    let style = Style::Script { folder: world.roots().real(Roots::EMPTY), network: false };
    let command = Command::new(words.into_iter().collect(), environment, style);
    Action::new(Verb::Probe, subject, span, command)
}

impl Resolver<'_> {
    /// Each program called `name` on `PATH`, or the one at that path. Results are real paths.
    pub(super) fn candidates<'w>(
        &self,
        name: &str,
        folder: &str,
        world: &'w dyn World,
    ) -> impl Iterator<Item = String> + use<'w> {
        let places = match name.contains('/') {
            true => vec![path::resolve(folder, name)],
            false => self
                .choices
                .environment
                .search_path()
                .iter()
                .map(|folder| path::join(folder, name))
                .collect(),
        };
        places.into_iter().filter(|place| world.is_program(place))
    }

    pub(super) fn find_tool(&self, tool: &Tool, world: &dyn World) -> Option<Vec<String>> {
        // A folder of links to a compiler cache: the compiler itself is further on.
        let is_cache = |path: &String| tool.words[0] != *path && path.contains("/ccache/");
        let program = toolchain::spellings(&tool.words[0])
            .find_map(|name| self.candidates(&name, "/", world).find(|path| !is_cache(path)))?;
        Some(std::iter::once(program).chain(tool.words[1..].iter().cloned()).collect())
    }

    /// The program that a command's first word means.
    pub(super) fn find_command(
        &self,
        name: &str,
        span: &Span,
        place: &Place,
        world: &dyn World,
    ) -> Result<String> {
        let real = path::resolve(&place.real, name);
        if name.contains('/') && Roots::is_built(&world.roots().portable(&real)) {
            return Ok(real);
        }
        self.candidates(name, &place.real, world).next().ok_or_else(|| {
            let hint = match (world.is_file(&real), name.contains('/')) {
                (true, true) => "make the file executable, or put its interpreter first".into(),
                (true, false) => format!("write `./{name}` for the file in this folder"),
                (false, _) if name.contains(' ') => {
                    "there is no shell: give each argument as an item of its own".into()
                }
                (false, _) => String::from("install it, or put its folder on `PATH`"),
            };
            span.error(format!("cannot find the program `{name}`")).hint(hint)
        })
    }

    pub(super) fn compiler(&self, language: Language) -> Step<Compiler> {
        self.compilers[language].clone().ok_or(Halt::Compiler(language))
    }

    pub(super) fn identify(&mut self, language: Language, world: &dyn World) -> Result<()> {
        if self.compilers[language].is_some() {
            return Ok(());
        }
        let toolchain = self.choices.toolchain;
        let (tool, role) =
            (&toolchain.compilers[language], format!("{} compiler", language.title()));
        let program = self
            .find_tool(tool, world)
            .ok_or_else(|| tool.not_found(&role, toolchain::compiler_variable(language)))?;
        let mut flags = toolchain.flags.compile[language].clone();
        Place::at(&toolchain.folder, world).anchor_flags(&mut flags);
        let environment = self.choices.environment.for_compilers();
        let style = Style::Tool { program_words: program.len(), unkeyed: Words::from_iter([]) };
        let command = Command::new(
            [&program[..], &flags].concat().into_iter().collect(),
            environment.clone(),
            style,
        );
        let question = command.with(&Identity::question(language));
        let probe =
            Action::new(Verb::Probe, &format!("the {role}"), &self.recipe.tables[0].span, question);
        let reply = world.ask(vec![probe])?.remove(0);
        let Some(identity) = Identity::from_macros(&reply.stdout).filter(|_| reply.success) else {
            let message = format!(
                "the {role} does not work: {}\n{}",
                text::shell(command.words()),
                reply.stderr
            );
            return Err(Error::invalid(message.trim_end())
                .hint("tepui needs GCC or Clang, and flags that it accepts"));
        };
        if language == Language::C {
            let compiler = [
                ("id", Value::from(identity.family())),
                ("version", Value::from(&identity.version)),
            ];
            self.scope.define_global("compiler", compiler);
            let target = [
                ("arch", Value::from(identity.arch)),
                ("os", Value::from(identity.os)),
                ("pointer_size", Value::from(identity.pointer_size)),
                ("endian", Value::from(if identity.big_endian { "big" } else { "little" })),
            ];
            self.scope.define_global("target", target);
        }
        self.compilers[language] =
            Some(Compiler::new(program, identity, flags, environment, world.roots()));
        Ok(())
    }

    pub(super) fn program(&mut self, fields: &Fields, world: &dyn World) -> Step<Value> {
        let (need, modules) = (fields.need()?, fields.list("modules")?);
        let names =
            if fields.has("names") { fields.list("names")? } else { vec![fields.name.to_owned()] };
        let folder = fields.place(world)?.real;
        let mut lacking_modules = Vec::new();
        for name in names.iter().filter(|_| need != Need::Unwanted) {
            for candidate in self.candidates(name, &folder, world) {
                if modules.is_empty() || self.can_import(&candidate, &modules, fields, world)? {
                    return Ok(Value::from(candidate));
                }
                lacking_modules.push(candidate);
            }
        }
        let missing = format!("cannot find the program {}", text::list(&names));
        match (need, lacking_modules.is_empty()) {
            (Need::Required, true) => {
                Err(fields.lacking(missing, "install it, or put its folder on `PATH`".into()))
            }
            (Need::Required, false) => Err(fields.lacking(
                format!(
                    "none of {} can import {}",
                    text::list(&lacking_modules),
                    text::list(&modules)
                ),
                "install the missing modules for one of them".into(),
            )),
            _ => Ok(scope::absent(missing)),
        }
    }

    fn can_import(
        &mut self,
        python: &str,
        modules: &[String],
        fields: &Fields,
        world: &dyn World,
    ) -> Step<bool> {
        let code = "import sys\nfor module in sys.argv[1:]: __import__(module)";
        let words =
            [python, "-c", code].map(String::from).into_iter().chain(modules.iter().cloned());
        let environment = self.choices.environment.for_scripts(&[]);
        Ok(self
            .ask(script_probe(
                &fields.title(),
                &fields.table.span,
                words.collect(),
                environment,
                world,
            ))?
            .success)
    }
}
