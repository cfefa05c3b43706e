//! Two machines in one project.
//!
//! The recipe is resolved for the target first. If that needs tools for the build machine, it is
//! resolved again with the native toolchain, but only the tables that those tools reach. A
//! generator that comes out the same both times runs once, for both.

use super::edges::{self, Draft, Link, Names};
use super::fields::Fields;
use super::scope::{self, Locals};
use super::{Choices, OptionValue, Pending, Resolver, Step, World, llvm, targets};
use crate::base::{Error, Map, Result, Set};
use crate::model::{Body, Layout, Linkage, Machine, Project, TargetId};
use crate::recipe::{Kind, Table};
use crate::toolchain::{Toolchain, Tools};
use minijinja::Value;

pub const MACHINES: [(&str, bool); 2] = [("target", false), ("build", true)];

/// Whatever the target's profile, so that a tool and all that it generates are shared between them.
const TOOL_PROFILE: &str = "release";

type Key = (Kind, String);

pub struct Resolved {
    pub project: Project,
    /// The target's, then the build machine's if there are tools.
    pub tools: Vec<Tools>,
    pub options: Vec<OptionValue>,
    /// What Meson build files say, and whether each is a warning.
    pub remarks: Vec<(String, bool)>,
}

/// Which tables the build machine's side evaluates.
#[derive(Default)]
pub struct Demand<'a> {
    pub tools: Set<Key>,
    wanted: Set<Key>,
    dormant: Map<Key, Pending<'a>>,
    /// The generators that cannot share the target's folder and files.
    own: Set<Key>,
}

impl<'a> Demand<'a> {
    pub(super) fn wants(&self, key: &Key) -> bool {
        key.0 == Kind::Profile || self.tools.contains(key) || self.wanted.contains(key)
    }

    /// Gives the table if it was put aside.
    pub(super) fn want(&mut self, key: Key) -> Option<Pending<'a>> {
        let pending = self.dormant.remove(&key);
        self.wanted.insert(key);
        pending
    }

    pub(super) fn put_aside(&mut self, key: Key, pending: Pending<'a>) {
        self.dormant.insert(key, pending);
    }
}

/// A config mostly tells of its machine. Were it shared where it happens to agree, the commands
/// of a tool would depend on the target.
fn can_be_shared(kind: Kind) -> bool {
    kind == Kind::Generate
}

fn of_tools(error: Error) -> Error {
    error.within("this is for the build machine, whose toolchain `--build-toolchain` or `CC_FOR_BUILD` and the like set")
}

fn key_of(draft: &Draft) -> Key {
    (draft.kind, draft.name.clone())
}

impl<'a> Resolver<'a> {
    /// Evaluates the rest. `folders` says where each source is, by name.
    pub fn finish(mut self, folders: &[(String, String)], world: &dyn World) -> Result<Resolved> {
        self.evaluate_rest(folders, world)?;
        self.drafts.sort_by_key(|draft| draft.order);
        let run = self.drafts.iter().flat_map(|draft| &draft.links).filter_map(|link| match link {
            Link::Tool(name) => Some((Kind::Executable, name.clone())),
            _ => None,
        });
        let needed: Set<Key> = run.chain(self.tools.iter().cloned()).collect();

        let mut foreign = std::mem::take(&mut self.foreign);
        let has_tools =
            foreign.targets.iter().any(|target| target.layout.machine == Machine::Build);

        let mut other = (has_tools || !needed.is_empty())
            .then(|| self.for_build_machine(needed, folders, world))
            .transpose()
            .map_err(of_tools)?;

        let mut drafts: Vec<_> = std::mem::take(&mut self.drafts)
            .into_iter()
            .map(|draft| (draft, self.layout()))
            .collect();
        let mut ids = [Map::default(), Map::default()];
        let first = foreign.targets.len();
        ids[0].extend(foreign.names.drain(..));
        ids[0].extend(
            (first..).zip(&drafts).map(|(index, (draft, _))| (key_of(draft), TargetId(index))),
        );
        if let Some(other) = &mut other {
            other.drafts.sort_by_key(|draft| draft.order);
            for draft in std::mem::take(&mut other.drafts) {
                let key = key_of(&draft);
                let id = if other.layout_of(draft.kind, &draft.name).machine == Machine::Target {
                    ids[0][&key]
                } else {
                    drafts.push((draft, Layout::TOOLS));
                    TargetId(first + drafts.len() - 1)
                };
                ids[1].insert(key, id);
            }
        }
        let tools: Vec<_> =
            self.tools.iter().filter_map(|key| Some((key.clone(), *ids[1].get(key)?))).collect();
        ids[0].extend(tools);
        let names = |side: &Resolver, ids: &Map<Key, TargetId>| {
            Names::new(side.declared.keys().map(|key| (key, ids.get(key).copied())))
        };
        let names = [
            names(&self, &ids[0]),
            other.as_ref().map_or_else(Names::default, |other| names(other, &ids[1])),
        ];
        let mut remarks = std::mem::take(&mut foreign.remarks);
        remarks.extend(self.modules.remarks());
        let mut project =
            edges::connect(foreign, drafts, &names, &Fields::of_project(&self.scope, self.recipe))?;
        project.behind_modules = self.behind_modules();

        let mut tools = vec![self.found_tools(edges::languages(&project, Machine::Target), world)?];
        tools.extend(
            other
                .map(|mut other| {
                    other.found_tools(edges::languages(&project, Machine::Build), world)
                })
                .transpose()
                .map_err(of_tools)?,
        );
        llvm::check_unmixed(&project, &tools)?;
        Ok(Resolved { project, tools, options: self.options, remarks })
    }

    fn for_build_machine(
        &self,
        tools: Set<Key>,
        folders: &[(String, String)],
        world: &dyn World,
    ) -> Result<Self> {
        let toolchain = self.choices.build_toolchain;
        let resolve = |own: Set<Key>| {
            let mut other = Resolver::new(
                self.recipe,
                Choices { toolchain, profile: TOOL_PROFILE, ..self.choices },
            )?;
            other.demand = Some(Demand { tools: tools.clone(), own, ..Demand::default() });
            other.evaluate_rest(folders, world).map(|()| other)
        };
        // Paths are part of commands, so generators that differ are found first, and moved then.
        let hopeful = resolve(Set::default())?;
        let own = hopeful.generators_unlike(&self.drafts);
        if own.is_empty() { Ok(hopeful) } else { resolve(own) }
    }

    /// Each draft's links, as the tables that they may mean.
    fn used_tables(&self) -> Vec<Vec<Key>> {
        let keys: Vec<&Key> = self.declared.keys().collect();
        let names =
            Names::new(keys.iter().enumerate().map(|(index, &key)| (key, Some(TargetId(index)))));
        let used = |draft: &Draft| {
            draft
                .links
                .iter()
                .flat_map(|link| names.candidates(link))
                .map(|id| keys[id.0].clone())
                .collect()
        };
        self.drafts.iter().map(used).collect()
    }

    fn generators_unlike(&self, theirs: &[Draft]) -> Set<Key> {
        let meaning = |draft: &Draft| format!("{:?}", (&draft.body, &draft.public));
        let theirs: Map<Key, &Draft> = theirs.iter().map(|draft| (key_of(draft), draft)).collect();
        let generators = self
            .drafts
            .iter()
            .zip(self.used_tables())
            .filter(|(draft, _)| can_be_shared(draft.kind));
        let generators: Vec<_> = generators.collect();
        let unlike = generators.iter().filter(|(draft, _)| {
            theirs.get(&key_of(draft)).is_none_or(|twin| meaning(twin) != meaning(draft))
        });
        let mut own: Set<Key> = unlike.map(|(draft, _)| key_of(draft)).collect();
        loop {
            let differs = |key: &Key| {
                matches!(key.0, Kind::Library | Kind::External | Kind::Embed | Kind::Config)
                    || own.contains(key)
            };
            let users = generators.iter().filter(|(_, used)| used.iter().any(differs));
            let more: Vec<Key> =
                users.map(|(draft, _)| key_of(draft)).filter(|key| !own.contains(key)).collect();
            if more.is_empty() {
                return own;
            }
            own.extend(more);
        }
    }

    /// The tables that were put aside, and that a finished one uses.
    pub(super) fn wake_what_is_used(&mut self) -> Vec<Pending<'a>> {
        let used = self.demand.is_some().then(|| self.used_tables().concat());
        used.into_iter().flatten().filter_map(|key| self.demand.as_mut()?.want(key)).collect()
    }

    pub(super) fn layout(&self) -> Layout {
        match self.demand {
            Some(_) => Layout::TOOLS,
            None => Layout {
                machine: Machine::Target,
                windows: self.choices.toolchain.is_for_windows(),
            },
        }
    }

    /// A generator that serves both machines is the target's.
    pub(super) fn layout_of(&self, kind: Kind, name: &str) -> Layout {
        let is_shared =
            |demand: &Demand| can_be_shared(kind) && !demand.own.contains(&(kind, name.to_owned()));
        if self.demand.as_ref().is_some_and(is_shared) {
            Layout { machine: Machine::Target, windows: false }
        } else {
            self.layout()
        }
    }

    pub(super) fn is_for_other_machine(&self, fields: &Fields) -> Step<bool> {
        Ok(self.demand.is_none() && fields.choice("machine", &MACHINES)?)
    }

    /// The target's side may read the variables of a package of the build machine's.
    pub(super) fn toolchain_of(&self, package: &Fields) -> Step<&'a Toolchain> {
        Ok(if self.is_for_other_machine(package)? {
            self.choices.build_toolchain
        } else {
            self.choices.toolchain
        })
    }

    /// Of a table with `machine = "build"`, the target's side knows only where its file will be.
    pub(super) fn leave_to_build_machine(
        &mut self,
        table: &Table,
        name: &str,
        locals: &Locals,
        world: Option<&dyn World>,
    ) -> Step<bool> {
        let fields = Fields::bare(&self.scope, table, name, locals);
        let is_left = table.kind != Kind::Package && self.is_for_other_machine(&fields)?;
        let Some(world) = world.filter(|_| is_left) else { return Ok(false) };
        let is_binary = matches!(table.kind, Kind::Library | Kind::Executable);
        let is_external = table.kind == Kind::External;
        let value = match is_binary.then(|| targets::linkage(&fields)).transpose()?.flatten() {
            Some(linkage) => Value::from(world.roots().real(&Layout::TOOLS.binary(linkage, name))),
            None if is_external => Value::from(world.roots().real(&Layout::TOOLS.generated(name))),
            None => scope::absent(format!("`{}` is for the build machine only", fields.title())),
        };
        self.scope.define(table.kind, name, value);
        self.tools.extend((is_binary || is_external).then(|| (table.kind, name.to_owned())));
        Ok(true)
    }

    /// In a cross build, a generator whose program is an executable of the recipe gets a native one.
    pub(super) fn run_tool_of_build_machine(&self, draft: &mut Draft, world: &dyn World) {
        let (Body::Generate(generate), Some(_)) =
            (&mut draft.body, &self.choices.toolchain.platform)
        else {
            return;
        };
        let file = |layout: Layout, name: &str| {
            world.roots().real(&layout.binary(Linkage::Executable, name))
        };
        let program = &mut generate.invocation.command[0];
        for link in &mut draft.links {
            if let Link::Mentioned(Kind::Executable, name) = link
                && *program == file(self.layout(), name)
            {
                *program = file(Layout::TOOLS, name);
                *link = Link::Tool(name.clone());
            }
        }
    }
}
