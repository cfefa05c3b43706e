//! Turns a recipe, options and the answers of probes into targets.
//!
//! There is no configure step. The resolver evaluates every table that it can, collects each
//! question that the others wait for, and has them all answered at once. It repeats that until
//! no table is left. It reaches the system only through [`World`].

mod batches;
mod compilers;
mod config_tools;
mod edges;
mod embeds;
mod expression;
mod externals;
mod fields;
mod glob;
mod install;
mod llvm;
mod machines;
#[cfg(feature = "meson")]
mod meson;
mod modules;
mod options;
mod packages;
mod probes;
mod profile;
mod scope;
mod sources;
mod survey;
mod targets;
mod tools;
#[cfg(feature = "cli")]
pub mod words;

pub use crate::model::OptionValue;
pub use machines::Resolved;

use crate::base::{Digest, Error, Map, Result, Span, limits};
use crate::graph::Action;
use crate::model::{Language, PerLanguage, Profile, Source};
use crate::probe::{Given, Questions, Reply, Survey, World};
use crate::recipe::{Kind, Recipe, Table};
use crate::toolchain::{Compiler, Environment, Toolchain};
use edges::Draft;
use fields::Fields;
use minijinja::Value;
use scope::{Locals, Scope};
use std::collections::VecDeque;

/// What the user chose.
#[derive(Clone, Copy)]
pub struct Choices<'a> {
    pub options: &'a [Given],
    /// Folders that replace pinned sources.
    pub checkouts: &'a [Given],
    pub profile: &'a str,
    /// Otherwise a Meson project keeps its own build type.
    pub is_profile_chosen: bool,
    pub toolchain: &'a Toolchain,
    /// For tools that the build runs.
    pub build_toolchain: &'a Toolchain,
    pub environment: &'a Environment,
    /// Set to go on past errors, and gather them here.
    pub survey: Option<&'a Survey>,
}

/// Why a table cannot be finished now.
#[derive(Debug)]
enum Halt {
    Error(Error),
    /// It asked a question.
    Reply,
    /// It names a table that is not evaluated yet, or does not exist.
    Name(Kind, String, Span),
    /// It needs a compiler that nobody has asked about yet.
    Compiler(Language),
}

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Error(error)
    }
}

type Step<T> = std::result::Result<T, Halt>;

/// An answer, or else a halt until there is one.
fn answered<T>(answer: Option<T>) -> Step<T> {
    answer.ok_or(Halt::Reply)
}

/// A table that is still to be evaluated: as written, or for one choice of its `each` variables.
#[derive(Clone)]
struct Pending<'a> {
    table: &'a Table,
    locals: Option<Locals>,
    name: Option<String>,
    /// Keeps targets in the recipe's order, whenever they come to be evaluated.
    order: (usize, usize),
}

pub struct Resolver<'a> {
    recipe: &'a Recipe,
    choices: Choices<'a>,
    scope: Scope,
    declared: Map<(Kind, String), Span>,
    expansions: usize,
    options: Vec<OptionValue>,
    modules: modules::Modules,
    sources: Vec<Source>,
    profiles: Map<String, Profile>,
    compilers: PerLanguage<Option<Compiler>>,
    drafts: Vec<Draft>,
    foreign: edges::Foreign,
    /// For each symbol that comes from an embed's name, that name.
    made_up_symbols: Map<String, String>,
    questions: Questions,
    /// Set if this resolves for the build machine.
    demand: Option<machines::Demand<'a>>,
    /// The tables that the target's side leaves to the build machine's.
    tools: Vec<(Kind, String)>,
}

impl<'a> Resolver<'a> {
    /// Evaluates the options and sources, which need nothing from the system.
    pub fn new(recipe: &'a Recipe, choices: Choices<'a>) -> Result<Self> {
        let mut resolver = Self {
            recipe,
            choices,
            scope: Scope::new(&recipe.tables[0]),
            declared: Map::default(),
            expansions: 0,
            options: Vec::new(),
            modules: Default::default(),
            sources: Vec::new(),
            profiles: Map::default(),
            compilers: PerLanguage::default(),
            drafts: Vec::new(),
            foreign: Default::default(),
            made_up_symbols: Map::default(),
            questions: Questions::default(),
            demand: None,
            tools: Vec::new(),
        };
        resolver.questions.context =
            choices.toolchain.platform.as_ref().map(|_| Digest::of(b"cross"));
        resolver.define_toolchain();
        let checkouts = resolver.choices.checkouts.iter().map(|given| &given.name);
        resolver.scope.define(Kind::Project, "checkouts", checkouts.collect());
        resolver.evaluate(|kind| kind == Kind::Option, None)?;
        resolver.switch_modules()?;
        resolver.check_given_options()?;
        resolver.offer_builtin_profiles()?;
        resolver.evaluate(|kind| kind == Kind::Source, None)?;
        Ok(resolver)
    }

    /// As written, without evaluating it.
    pub fn project_name(&self) -> &str {
        self.recipe.tables[0].body.get("name").and_then(|name| name.text().ok()).unwrap_or_default()
    }

    pub fn sources(&self) -> &[Source] {
        &self.sources
    }

    /// Evaluates all but options and sources. `folders` says where each source is, by name.
    fn evaluate_rest(&mut self, folders: &[(String, String)], world: &dyn World) -> Result<()> {
        self.leave_out_claimed_sources();
        for (name, folder) in folders {
            self.scope.define(Kind::Source, name, Value::from(folder));
        }
        let evaluated = self.evaluate(
            |kind| !matches!(kind, Kind::Project | Kind::Option | Kind::Source),
            Some(world),
        );
        // Other errors may only follow from what a module lacks.
        self.modules.check().and(evaluated)
    }

    fn evaluate(&mut self, wanted: impl Fn(Kind) -> bool, world: Option<&dyn World>) -> Result<()> {
        let tables = self.recipe.tables.iter().enumerate().filter(|(_, table)| wanted(table.kind));
        let mut ready: VecDeque<_> = tables
            .map(|(index, table)| Pending { table, locals: None, name: None, order: (index, 0) })
            .collect();
        let mut asking = Vec::new();
        let mut naming: Map<(Kind, String), Vec<(Pending, Span)>> = Map::default();
        loop {
            while let Some(mut pending) = ready.pop_front() {
                match self.step(&mut pending, &mut ready, world) {
                    Ok(()) => {}
                    Err(Halt::Error(error)) => self.tolerate(error, pending.table)?,
                    Err(Halt::Reply) => asking.push(pending),
                    Err(Halt::Name(kind, name, span)) => {
                        ready.extend(
                            self.demand
                                .as_mut()
                                .and_then(|demand| demand.want((kind, name.clone()))),
                        );
                        naming.entry((kind, name)).or_default().push((pending, span))
                    }
                    Err(Halt::Compiler(language)) => {
                        match self
                            .identify(language, world.ok_or_else(|| too_early(pending.table))?)
                        {
                            Ok(()) => ready.push_front(pending),
                            Err(error) => self.tolerate(error, pending.table)?,
                        }
                    }
                }
                for defined in self.scope.take_defined() {
                    ready.extend(
                        naming.remove(&defined).into_iter().flatten().map(|(pending, _)| pending),
                    );
                }
            }
            ready.extend(self.wake_what_is_used());
            match (asking.first(), world) {
                _ if !ready.is_empty() => continue,
                (None, _) => {
                    self.conclude_survey(world)?;
                    return self.explain_stuck(naming, world.is_some());
                }
                (Some(pending), None) => return Err(too_early(pending.table)),
                (Some(_), Some(world)) => self.questions.settle(world)?,
            }
            ready.extend(asking.drain(..));
        }
    }

    fn step(
        &mut self,
        pending: &mut Pending<'a>,
        ready: &mut VecDeque<Pending<'a>>,
        world: Option<&dyn World>,
    ) -> Step<()> {
        let table = pending.table;
        let Some(locals) = &pending.locals else {
            let all = fields::expand_each(
                &self.scope,
                &table.body,
                &Locals::default(),
                limits::EXPANSIONS - self.expansions,
            )?;
            self.expansions += all.len();
            for (index, locals) in all.into_iter().enumerate().rev() {
                ready.push_front(Pending {
                    table,
                    locals: Some(locals),
                    name: None,
                    order: (pending.order.0, index),
                });
            }
            return Ok(());
        };
        let name = match &pending.name {
            Some(name) => name,
            None => pending.name.insert(self.declare(table, locals)?),
        };
        let key = (table.kind, name.clone());
        if let Some(demand) = self.demand.as_mut().filter(|demand| !demand.wants(&key)) {
            demand.put_aside(key, pending.clone());
            return Ok(());
        }
        let scope = self.scope.clone();
        // The target's side has decided that a tool is needed, by its own conditions.
        let is_needed = self.demand.as_ref().is_some_and(|demand| demand.tools.contains(&key));
        if !is_needed && !fields::holds(&scope, &table.body, locals)? {
            return Ok(self.leave_out(table, name)?);
        }
        if self.leave_to_build_machine(table, name, locals, world)? {
            return Ok(());
        }
        let fields = Fields::new(&scope, table, name, locals)?;
        let (value, draft) = match (table.kind, world) {
            (Kind::Option, _) => (self.option(&fields)?, None),
            (Kind::Source, _) => return self.source(&fields),
            (Kind::Require, _) => return fields.require(),
            (_, None) => return Err(too_early(table).into()),
            (Kind::Profile, Some(world)) => return self.profile(&fields, world),
            #[cfg(feature = "meson")]
            (Kind::Meson, Some(world)) => return self.meson(&fields, world),
            #[cfg(not(feature = "meson"))]
            (Kind::Meson, _) => {
                return Err(table
                    .span
                    .error("this tepui is built without its feature `meson`")
                    .into());
            }
            (Kind::Module, Some(world)) => (self.module(&fields, world)?, None),
            (Kind::Program, Some(world)) => (self.program(&fields, world)?, None),
            (Kind::Package, Some(world)) => self.package(&fields, world)?,
            (Kind::Probe, Some(world)) => self.probe(&fields, world)?,
            (_, Some(world)) => {
                self.target(&fields, world).map(|(value, draft)| (value, Some(draft)))?
            }
        };
        self.scope.define(table.kind, name, value);
        self.drafts.extend(draft.map(|draft| Draft { order: pending.order, ..draft }));
        Ok(())
    }

    /// Gives a table its name, and makes sure that no other of its kind has it.
    fn declare(&mut self, table: &Table, locals: &Locals) -> Step<String> {
        let name = self.scope.text(&table.name, &table.span, locals)?;
        let name = if table.kind == Kind::Option { options::canonical(&name) } else { name };
        if matches!(table.kind, Kind::Require | Kind::Meson) {
            return Ok(name);
        }
        let names_a_file = !matches!(
            table.kind,
            Kind::Probe | Kind::Package | Kind::Program | Kind::Test | Kind::Install
        );
        if name.is_empty()
            || name.contains(char::is_control)
            || names_a_file && (name.contains('/') || name.starts_with('.') || name.len() > 200)
        {
            let error = table.span.error(format!(
                "`{}` cannot be the name of a {}",
                name.escape_debug(),
                table.kind.name()
            ));
            return Err(error
                .hint("it becomes a file name: at most 200 bytes, with no `/` and no leading `.`")
                .into());
        }
        if let Some(first) = self.declared.insert((table.kind, name.clone()), table.span.clone()) {
            let error = table.span.error(format!("`{}` is defined twice", table.kind.title(&name)));
            return Err(match table.body.get("each") {
                Some(_) => {
                    error.hint("put each variable of `each` into the name, as in `\"name_${x}\"`")
                }
                None => error.hint(format!(
                    "the first is at {first:?}; a table and its additions stay in one file"
                )),
            }
            .into());
        }
        Ok(name)
    }

    /// A table whose `when` does not hold is false in conditions, and using it adds nothing.
    fn leave_out(&mut self, table: &Table, name: &str) -> Result<()> {
        let value = match table.kind {
            Kind::Probe => Value::from(false),
            Kind::Profile => return self.leave_out_profile(name),
            kind => scope::absent(format!("`{}` is switched off by its `when`", kind.title(name))),
        };
        self.scope.define(table.kind, name, value);
        Ok(())
    }

    /// The reply to `probe`, if an earlier round got it.
    fn ask(&mut self, probe: Action) -> Step<Reply> {
        answered(self.questions.ask(probe))
    }

    /// What still waits for a name either misspells it or is part of a cycle.
    fn explain_stuck(
        &self,
        naming: Map<(Kind, String), Vec<(Pending, Span)>>,
        last_stage: bool,
    ) -> Result<()> {
        let waits = naming.iter().flat_map(|(wanted, waiting)| {
            waiting.iter().map(move |(pending, span)| (wanted, pending, span))
        });
        let first = waits.min_by_key(|(wanted, pending, _)| {
            (self.declared.contains_key(*wanted), pending.order)
        });
        let Some((wanted @ (kind, name), pending, span)) = first else { return Ok(()) };
        if !last_stage && *kind != Kind::Option {
            return Err(too_early(pending.table));
        }
        if self.declared.contains_key(wanted) {
            let error = span.error(format!("`{}` is part of a cycle", kind.title(name)));
            return Err(error.hint("its value depends on itself; remove one of the references"));
        }
        let known =
            self.declared.keys().filter(|(other, _)| other == kind).map(|(_, name)| name.as_str());
        let error = span.error(format!("unknown {} `{name}`", kind.name()));
        Err(error.hint(format!("declare it as `[{}]`", kind.title(name))).suggest(name, known))
    }
}

fn too_early(table: &Table) -> Error {
    let error =
        table.span.error(format!("`{}` can depend on options only", table.kind.title(&table.name)));
    error.hint("options and sources are settled before anything is looked for")
}
