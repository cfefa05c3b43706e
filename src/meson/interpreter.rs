//! The state of one pass over a project and its subprojects.

use super::emit::Declared;
use super::functions::{Setup, Subproject, Wraps};
use super::inquiry::Memory;
use super::language::{Host, Variables};
use super::objects::{Dependency, Object, Program, Side};
use super::options::{Assignment, Options};
use super::{Call, Task, Value};
use crate::base::{Digest, Error, Map, Result, Set, Span, limits};
use crate::model::{Configured, Frozen, Invocation, Language, Parcel, PerLanguage};
use crate::probe::{Finder, World};
use std::cell::RefCell;
use std::rc::Rc;

pub struct Interpreter<'a> {
    pub task: &'a Task<'a>,
    pub memory: &'a mut Memory,
    pub guessed: bool,
    pub project: Project,
    /// The projects that wait for the present one, the main one first.
    pub parents: Vec<Project>,
    pub subprojects: Map<String, Rc<Subproject>>,
    pub wraps: Wraps,
    /// Those that any project has named so far.
    pub languages: Vec<(Language, Side)>,
    /// By side.
    pub global_flags: [Flags; 2],
    pub plan: Plan,
    pub configured: Configured,
    /// The files that its commands have left there.
    pub performed: Set<String>,
    /// Stands for all that evaluation has put into the build folder so far.
    pub stage: Digest,
    pub remarks: Vec<(String, bool)>,
    /// How many build files are being evaluated.
    pub depth: usize,
}

/// The main project or a subproject.
#[derive(Default)]
pub struct Project {
    /// Empty for the main project.
    pub subproject: String,
    /// Empty until `project()` has been called.
    pub name: String,
    pub version: String,
    pub licenses: Vec<String>,
    pub license_files: Vec<Value>,
    /// Its top folder among the sources, and in the build folder.
    pub source: String,
    pub build: String,
    /// That of the present build file, from the top.
    pub subdir: String,
    pub visited: Set<String>,
    pub variables: Variables<Object>,
    pub options: Options,
    /// What its own `project()` and its caller set, also for other subprojects.
    pub defaults: Vec<Assignment>,
    pub callers_options: Vec<Assignment>,
    /// By side.
    pub flags: [Flags; 2],
    /// Whether it has a target, after which its flags cannot change.
    pub has_target: bool,
}

#[derive(Default)]
pub struct Flags {
    pub compile: PerLanguage<Vec<String>>,
    pub link: PerLanguage<Vec<String>>,
}

/// Whether it is static, if that is fixed, and what to take.
type Override = (Option<bool>, Rc<Dependency>);

/// What the build files have declared. A subproject that fails leaves nothing here.
#[derive(Clone, Default)]
pub struct Plan {
    pub targets: Vec<Rc<Declared>>,
    pub parcels: Vec<Parcel>,
    pub install_scripts: Vec<(Invocation, Span)>,
    pub postconf_scripts: Vec<(Invocation, Span)>,
    /// By name and side.
    pub dependencies: Map<(String, Side), Vec<Override>>,
    pub programs: Map<String, Rc<Program>>,
    /// The name of the `.pc` file that describes a library, by the library's file.
    pub described: Map<String, String>,
    /// Each file that a generator makes.
    pub processed: Set<String>,
    /// The places of the shared modules that something links.
    pub linked_modules: Set<usize>,
    pub test_setup: Option<Rc<Setup>>,
    pub frozen: Frozen,
}

impl<'a> Interpreter<'a> {
    pub fn new(task: &'a Task<'a>, memory: &'a mut Memory) -> Self {
        let (
            project,
            parents,
            subprojects,
            wraps,
            languages,
            global_flags,
            plan,
            configured,
            remarks,
        ) = Default::default();
        let stage = Digest::of(b"");
        Self {
            task,
            memory,
            guessed: false,
            project,
            parents,
            subprojects,
            wraps,
            languages,
            global_flags,
            plan,
            configured,
            stage,
            performed: Set::default(),
            remarks,
            depth: 0,
        }
    }

    /// Whether some answer so far in this pass was a guess.
    pub fn is_guessing(&self) -> bool {
        self.guessed
    }

    pub fn world(&self) -> &'a dyn World {
        self.task.finders[0].world
    }

    pub fn is_cross(&self) -> bool {
        self.task.finders[0].toolchain.platform.is_some()
    }

    pub fn finder(&self, side: Side) -> Finder<'a> {
        self.task.finders[self.machine(side) as usize]
    }

    pub fn main_project(&self) -> &Project {
        self.parents.first().unwrap_or(&self.project)
    }

    /// The name of an option that each machine has for itself.
    pub fn per_machine(&self, name: &str, side: Side) -> String {
        [if side == Side::Build && self.is_cross() { "build." } else { "" }, name].concat()
    }

    /// Gives the target's place.
    pub fn declare(&mut self, target: Declared) -> usize {
        self.plan.targets.push(Rc::new(target));
        self.plan.targets.len() - 1
    }

    pub fn warn(&mut self, span: &Span, message: &str) {
        self.remarks.push((format!("{span:?}: {message}"), true));
    }
}

/// The error for a part of Meson that tepui lacks.
pub fn unsupported(what: &str) -> Error {
    Error::invalid(format!("tepui does not support {what}"))
        .hint("`docs/meson.md` lists what it supports")
}

/// The depth of what holds others of these depths. `relation` says how, for the error.
pub fn depth_above(others: impl Iterator<Item = usize>, relation: &str) -> Result<usize> {
    let (depth, limit) = (1 + others.max().unwrap_or(0), limits::MESON_CHAIN);
    if depth > limit {
        return Err(Error::invalid(format!("{relation} past the limit of {limit}")));
    }
    Ok(depth)
}

impl Host for Interpreter<'_> {
    type Object = Object;

    fn variables(&mut self) -> &mut Variables<Object> {
        &mut self.project.variables
    }

    fn builtin(&self, name: &str) -> Option<Value> {
        Some(Value::Object(match name {
            "meson" => Object::Meson,
            "host_machine" | "target_machine" => Object::Machine(Side::Host),
            "build_machine" => Object::Machine(Side::Build),
            _ => return None,
        }))
    }

    fn function(&mut self, call: Call) -> Result<Value> {
        self.call_function(call)
    }

    fn method(&mut self, object: &Object, call: Call) -> Result<Value> {
        self.call_method(object, call)
    }

    fn index(&mut self, object: &Object, index: i64) -> Result<Value> {
        let items = self.items(object).ok_or_else(|| Error::invalid("this object has no items"))?;
        let place =
            usize::try_from(if index < 0 { index + items.len() as i64 } else { index }).ok();
        let missing = || Error::invalid(format!("the target has no output {index}"));
        place.and_then(|place| items.get(place).cloned()).ok_or_else(missing)
    }

    fn items(&mut self, object: &Object) -> Option<Vec<Value>> {
        let Object::Custom(custom) = object else { return None };
        Some(
            (0..custom.outputs.len())
                .map(|index| Object::Output(custom.clone(), index).into())
                .collect(),
        )
    }

    fn assigned(&mut self, object: Object) -> Object {
        fn copy<T: Clone>(shared: &RefCell<T>) -> Rc<RefCell<T>> {
            Rc::new(shared.clone())
        }
        match &object {
            Object::Configuration(values) => Object::Configuration(copy(values)),
            Object::Environment(changes) => Object::Environment(copy(changes)),
            Object::Module(module) => Object::Module(module.copied()),
            _ => object,
        }
    }

    fn recover(&mut self, error: Error) -> Result<()> {
        if self.is_guessing() { Ok(()) } else { Err(error) }
    }
}
