//! `import()`, and which module a method belongs to.

mod fs;
mod pkgconfig;
mod python;
mod sourceset;

pub use fs::{decode, encoding};

use super::{Need, no_method};
use crate::base::Result;
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::Object;
use crate::meson::{Call, Value};
use std::cell::RefCell;
use std::rc::Rc;

/// A module, or an object that one has made.
#[derive(Clone, Debug)]
pub enum Module {
    Fs,
    Keyval,
    Pkgconfig,
    Python,
    Sourceset,
    Set(Rc<RefCell<Vec<sourceset::Rule>>>),
    /// The sources and the dependencies of a set, for one configuration.
    Applied(Rc<[Value; 2]>),
    /// It is one of Meson's, and an error once it is used.
    Unsupported(Rc<str>),
    NotFound,
}

const OTHERS: &str = "cmake codegen cuda dlang external_project gnome hotdoc i18n icestorm java qt4 qt5 qt6 rust \
    simd snippets wayland windows";

impl Module {
    /// What an assignment stores.
    pub fn copied(&self) -> Self {
        match self {
            Self::Set(rules) => Self::Set(Rc::new((**rules).clone())),
            _ => self.clone(),
        }
    }
}

impl Interpreter<'_> {
    pub(super) fn import(&mut self, call: &Call) -> Result<Value> {
        call.only(&["required", "disabler"]).and(call.arity(1, 1))?;
        let (written, need) = (call.at(0)?.str()?, Need::of(call, Need::Required)?);
        let module = match written.trim_start_matches("unstable-").trim_start_matches("unstable_") {
            _ if need == Need::Unwanted => None,
            "fs" => Some(Module::Fs),
            "keyval" => Some(Module::Keyval),
            "pkgconfig" => Some(Module::Pkgconfig),
            "python" | "python3" => Some(Module::Python),
            "sourceset" => Some(Module::Sourceset),
            name => OTHERS
                .split_whitespace()
                .any(|known| known == name)
                .then(|| Module::Unsupported(name.into())),
        };
        match module {
            Some(module) => Ok(Object::Module(module).into()),
            None => need.without(
                call,
                unsupported(&format!("the module `{written}`")),
                Object::Module(Module::NotFound).into(),
            ),
        }
    }

    pub(super) fn module_method(&mut self, module: &Module, call: &Call) -> Result<Value> {
        match (module, &*call.name) {
            (_, "found") => Ok((!matches!(module, Module::NotFound)).into()),
            (Module::Fs, _) => self.fs_method(call),
            (Module::Keyval, "load") => self.load_keyval(call),
            (Module::Pkgconfig, "generate") => self.generate_pkg_config(call),
            (Module::Python, "find_installation" | "find_python") => self.find_python(call),
            (Module::Sourceset, "source_set") => {
                Ok(Object::Module(Module::Set(Rc::default())).into())
            }
            (Module::Set(rules), _) => self.set_method(rules, call),
            (Module::Applied(parts), "sources") => Ok(parts[0].clone()),
            (Module::Applied(parts), "dependencies") => Ok(parts[1].clone()),
            (Module::Unsupported(name), _) => Err(unsupported(&format!("the module `{name}`"))),
            _ => Err(no_method("module", call)),
        }
    }
}
