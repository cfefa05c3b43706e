//! Writes a recipe for targets of a Meson project. What a recipe cannot say is an error.
//!
//! Meson's generators share one tree, while a recipe gives each a folder. Each keeps as much of
//! that tree as its users search. So the tables are written twice: the first time finds the users.

mod binary;
mod commands;
mod configured;
mod flags;
mod includes;
mod link;
mod made;
mod names;
mod paths;
mod summary;
mod table;

use crate::base::{Error, Map, Result, Roots, path};
use crate::model::{Body, Interface, Project, Source, Target, TargetId};
use crate::recipe::Kind;
use binary::Compiled;
use indexmap::IndexMap;
use table::{Table, escape};

pub struct Task<'a> {
    pub project: &'a Project,
    pub roots: &'a Roots,
    pub sources: &'a [Source],
    /// The real folder that the recipe's paths start from.
    pub home: &'a str,
    /// Targets and tests. None means the default targets.
    pub chosen: &'a [TargetId],
    /// What was frozen, as far as the project does not tell.
    pub circumstances: Vec<String>,
    /// These take portable paths.
    pub is_file: &'a dyn Fn(&str) -> bool,
    pub read: &'a dyn Fn(&str) -> Result<Vec<u8>>,
    /// The real path of the program that a name means.
    pub find_program: &'a dyn Fn(&str) -> Option<String>,
}

pub struct Imported {
    pub recipe: String,
    pub frozen: Vec<String>,
    /// What is left out, or built in another place.
    pub changes: Vec<String>,
}

/// What gets a table.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Item {
    Target(TargetId),
    /// Those sources of a target whose objects another takes.
    Part(TargetId, Vec<String>),
    Configured(String),
    Package(usize),
    Program(String),
    Source(usize),
}

enum Draft {
    Finished(Table),
    /// Its flags wait until it is known which are common.
    Compiled(Box<Compiled>),
}

struct Importer<'a> {
    task: &'a Task<'a>,
    project: &'a Project,
    /// What makes each file of Meson's build folder.
    makers: Map<&'a str, Item>,
    /// The target that compiles each object, and its source.
    objects: Map<&'a str, (TargetId, &'a String)>,
    scanner: includes::Scanner,
    /// From the first pass, and from the present one.
    known: made::Searches,
    noted: made::Searches,
    needed: IndexMap<Item, (Kind, String)>,
    /// One for each of `needed`, as far as they are written.
    drafts: Vec<Draft>,
    changes: Vec<String>,
}

pub fn import(task: &Task) -> Result<Imported> {
    let mut importer = Importer::new(task);
    importer.pass()?;
    importer.known = std::mem::take(&mut importer.noted);
    let default = importer.pass()?;
    importer.finish(&default)
}

impl<'a> Importer<'a> {
    fn new(task: &'a Task) -> Self {
        let project = task.project;
        let configured = project.frozen.configured.keys();
        let mut makers =
            Map::from_iter(configured.map(|file| (file.as_str(), Item::Configured(file.clone()))));
        let mut objects = Map::default();
        for (place, target) in project.targets.iter().enumerate() {
            let id = TargetId(place);
            let files = match &target.body {
                Body::Step(step) => Vec::from_iter(&step.outputs),
                Body::Product(it) => {
                    let compiles = it.compiles.iter();
                    objects.extend(compiles.map(|(source, object)| (&**object, (id, source))));
                    let aliases = it.aliases.iter().map(|(link, _)| link);
                    aliases.chain(&it.import_library).chain([&it.output]).collect()
                }
                _ => continue,
            };
            makers.extend(files.into_iter().map(|file| (file.as_str(), Item::Target(id))));
        }
        let (scanner, known, noted, needed, drafts, changes) = Default::default();
        Self { task, project, makers, objects, scanner, known, noted, needed, drafts, changes }
    }

    /// Gives the titles of the tables that a build without names makes.
    fn pass(&mut self) -> Result<Vec<String>> {
        self.forget(0, 0);
        let (project, chosen) = (self.project, self.task.chosen);
        let mut waiting = Vec::from(if chosen.is_empty() { &project.default } else { chosen });
        waiting.reverse();
        let mut default = Vec::new();
        while let Some(id) = waiting.pop() {
            let target = &project[id];
            match &target.body {
                Body::Interface(Interface::Alias) => {
                    waiting.extend(target.uses.iter().rev().map(|used| used.target))
                }
                _ if Self::is_mesons(target) => {
                    let (kind, name) = self.need(&Item::Target(id));
                    let title = escape(&format!("{}.{name}", kind.name()));
                    if kind != Kind::Test && !default.contains(&title) {
                        default.push(title);
                    }
                }
                _ if chosen.is_empty() => {
                    self.changes.push(format!("`{}` is left out: it is not Meson's", target.name))
                }
                _ => return Err(refusal(target, Error::invalid("it is no target of Meson's"))),
            }
        }
        self.write_needed()?;
        self.add_tests();
        Ok(default)
    }

    /// A recipe's own tests are told from Meson's by where they are written.
    fn is_mesons(target: &Target) -> bool {
        matches!(target.body, Body::Product(_) | Body::Step(_) | Body::Test(_))
            && path::extension(&target.span.file.path) != "toml"
    }

    /// Tests come along with the programs that they run. One that cannot is named, and left out.
    fn add_tests(&mut self) {
        let chosen = self.task.chosen;
        for (id, target) in self.project.named().filter(|(_, target)| Self::is_mesons(target)) {
            let Body::Test(test) = &target.body else { continue };
            let program = self.task.roots.portable(&test.invocation.command[0]);
            let runs_chosen =
                matches!(self.makers.get(&*program), Some(Item::Target(id)) if chosen.contains(id));
            if chosen.is_empty() || runs_chosen {
                let before = (self.needed.len(), self.changes.len());
                self.need(&Item::Target(id));
                if let Err(error) = self.write_needed() {
                    self.forget(before.0, before.1);
                    self.changes.push(format!("the test `{}` is left out: {error}", target.name));
                }
            }
        }
    }

    fn forget(&mut self, tables: usize, changes: usize) {
        self.needed.truncate(tables);
        self.drafts.truncate(tables);
        self.changes.truncate(changes);
    }

    /// Writing a table may make others needed.
    fn write_needed(&mut self) -> Result<()> {
        let project = self.project;
        while let Some((item, (kind, name))) = self.needed.get_index(self.drafts.len()) {
            let (item, table) = (item.clone(), Table::new(*kind, name));
            let draft = match &item {
                Item::Target(id) | Item::Part(id, _) => {
                    let target = &project[*id];
                    let draft = match &target.body {
                        Body::Step(step) => self.generate(*id, step, table).map(Draft::Finished),
                        Body::Test(test) => self.test(target, test, table).map(Draft::Finished),
                        Body::Product(_) => {
                            self.binary(*id, &item, table).map(|it| Draft::Compiled(it.into()))
                        }
                        _ => Err(Error::invalid("a recipe has no aliases")),
                    };
                    draft.map_err(|error| refusal(target, error))?
                }
                Item::Configured(file) => Draft::Finished(self.configured(file, table)?),
                Item::Package(place) => Draft::Finished(self.package(*place, table)),
                Item::Program(file) => Draft::Finished(self.program(file, table)),
                Item::Source(place) => Draft::Finished(self.source(*place, table)),
            };
            self.drafts.push(draft);
        }
        Ok(())
    }

    fn finish(mut self, default: &[String]) -> Result<Imported> {
        let mut drafts = std::mem::take(&mut self.drafts);
        let mut compiled = Vec::from_iter(drafts.iter_mut().filter_map(|draft| match draft {
            Draft::Compiled(compiled) => Some(&mut **compiled),
            Draft::Finished(_) => None,
        }));
        let mut tables = vec![(Kind::Profile, flags::profile(&mut compiled))];
        tables.extend(self.common(&mut compiled)?.into_iter().map(|table| (Kind::Library, table)));
        for (place, draft) in drafts.into_iter().enumerate() {
            let table = match draft {
                Draft::Finished(table) => table,
                Draft::Compiled(compiled) => self.complete(*compiled)?,
            };
            tables.push((self.needed[place].0, table));
        }
        use Kind::*;
        let order =
            [Source, Profile, Program, Package, Config, Generate, Library, Executable, Test];
        tables.sort_by_key(|(kind, _)| order.iter().position(|known| known == kind));

        let mut project = Table::new(Kind::Project, "");
        let frozen = &self.project.frozen;
        project.set("name", &frozen.name);
        project.set_some("version", Some(&frozen.version).filter(|it| *it != "undefined"));
        project.list("default", default.iter().map(|title| self.short(title)));
        if self.project.delivery.as_ref().is_some_and(|it| !it.parcels.is_empty()) {
            self.changes.push("what the project installs is left out".into());
        }
        let frozen = self.frozen();
        let mut recipe = summary::comment(&frozen, &self.changes) + &project.to_string();
        recipe.extend(tables.iter().map(|(_, table)| table.to_string()));
        Ok(Imported { recipe, frozen, changes: self.changes })
    }
}

fn refusal(target: &Target, why: Error) -> Error {
    let error = target.span.error(format!("cannot import `{}`: {why}", target.name));
    error.hint("name the other targets, and write this one's table yourself")
}
