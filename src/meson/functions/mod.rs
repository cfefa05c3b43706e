//! Meson's functions and the methods of its objects, and which of them a call means.

mod attributes;
mod binaries;
mod checks;
mod commands;
mod compilers;
mod configure;
mod custom;
mod environment;
mod features;
mod generators;
mod install;
mod meson_object;
mod modules;
mod options;
mod programs;
mod project;
mod settings;
mod subprojects;
mod template;
mod testing;
mod wraps;

pub use binaries::{libraries, library};
pub use custom::output_in;
pub use features::Need;
pub use generators::{Generator, Processed};
pub use modules::Module;
pub use programs::version_in;
pub use project::language_named;
pub use subprojects::Subproject;
pub use testing::Setup;
pub use wraps::Wraps;

use super::interpreter::{Interpreter, unsupported};
use super::language::Object as _;
use super::objects::{Object, Side};
use super::{Call, Value};
use crate::base::{Error, Result};

type Function = fn(&mut Interpreter, &Call) -> Result<Value>;

/// Nested arrays among the positional arguments of these stay as they are.
const UNFLATTENED: [&str; 4] = ["message", "warning", "error", "summary"];

const FUNCTIONS: &[(&str, Function)] = &[
    ("add_global_arguments", |it, call| it.add_arguments(call)),
    ("add_global_link_arguments", |it, call| it.add_arguments(call)),
    ("add_languages", |it, call| it.add_languages(call)),
    ("add_project_arguments", |it, call| it.add_arguments(call)),
    ("add_project_dependencies", |it, call| it.add_project_dependencies(call)),
    ("add_project_link_arguments", |it, call| it.add_arguments(call)),
    ("add_test_setup", |it, call| it.add_test_setup(call)),
    ("alias_target", |it, call| it.alias_target(call)),
    ("benchmark", |it, call| it.test(call)),
    ("both_libraries", |it, call| it.build_target(&call.name, call)),
    ("build_target", |it, call| {
        it.build_target(&call.string("target_type")?.unwrap_or_default(), call)
    }),
    ("configuration_data", |_, call| configure::configuration_data(call)),
    ("configure_file", |it, call| it.configure_file(call)),
    ("custom_target", |it, call| it.custom_target(call)),
    ("debug", |_, _| Ok(Value::Void)),
    ("declare_dependency", |it, call| it.declare_dependency(call)),
    ("dependency", |it, call| it.dependency(call)),
    ("environment", |_, call| environment::create(call)),
    ("error", |_, call| Err(Error::invalid(project::words(call)?))),
    ("executable", |it, call| it.build_target(&call.name, call)),
    ("files", |it, call| {
        call.positional.iter().map(|arg| Ok(Object::File(it.file(arg)?).into())).collect()
    }),
    ("find_program", |it, call| it.find_program(call)),
    ("generator", |it, call| it.generator(call)),
    ("get_option", |it, call| it.get_option(call)),
    ("import", |it, call| it.import(call)),
    ("include_directories", |it, call| {
        call.only(&["is_system"])?;
        Ok(Object::Includes(it.include_directories(&call.positional, call.is_on("is_system")?)?)
            .into())
    }),
    ("install_data", |it, call| it.install_data(call)),
    ("install_emptydir", |it, call| it.install_emptydir(call)),
    ("install_headers", |it, call| it.install_headers(call)),
    ("install_man", |it, call| it.install_man(call)),
    ("install_subdir", |it, call| it.install_subdir(call)),
    ("install_symlink", |it, call| it.install_symlink(call)),
    ("jar", |_, _| Err(unsupported("Java targets"))),
    ("library", |it, call| it.build_target(&call.name, call)),
    ("message", |it, call| it.say(call)),
    ("project", |it, call| it.start_project(call)),
    ("run_command", |it, call| it.run_command(call)),
    ("run_target", |it, call| it.run_target(call)),
    ("shared_library", |it, call| it.build_target(&call.name, call)),
    ("shared_module", |it, call| it.build_target(&call.name, call)),
    ("static_library", |it, call| it.build_target(&call.name, call)),
    ("structured_sources", |_, _| Err(unsupported("`structured_sources`, which is for Rust"))),
    ("subdir", |it, call| it.subdir(call)),
    ("subproject", |it, call| it.subproject(call)),
    ("summary", |it, call| it.summary(call)),
    ("test", |it, call| it.test(call)),
    ("vcs_tag", |it, call| it.vcs_tag(call)),
    ("warning", |it, call| it.say(call)),
];

impl Interpreter<'_> {
    pub(super) fn call_function(&mut self, mut call: Call) -> Result<Value> {
        let Some((name, function)) = FUNCTIONS.iter().find(|(name, _)| *name == &*call.name) else {
            let error = Error::invalid(format!("unknown function `{}`", call.name));
            return Err(error.suggest(&call.name, FUNCTIONS.iter().map(|(name, _)| *name)));
        };
        if !UNFLATTENED.contains(name) {
            call.flatten();
        }
        function(self, &call)
    }

    pub(super) fn call_method(&mut self, object: &Object, mut call: Call) -> Result<Value> {
        // These hand a fallback back as it is.
        if !["get", "get_unquoted", "get_variable", "get_external_property", "get_cross_property"]
            .contains(&&*call.name)
        {
            call.flatten();
        }
        let call = &call;
        match object {
            Object::Meson => self.meson_method(call),
            Object::Machine(side) => self.machine_method(*side, call),
            Object::Compiler(language, side) => self.compiler_method(*language, *side, call),
            Object::File(file) if &*call.name == "full_path" => Ok(self.real(&file.path).into()),
            Object::Dependency(dependency) => self.dependency_method(dependency, call),
            Object::Program(program) => self.program_method(program, call),
            Object::Binary(binary) => self.binary_method(binary, call),
            Object::Both(shared, _) if &*call.name == "get_shared_lib" => {
                Ok(Object::Binary(shared.clone()).into())
            }
            Object::Both(_, archive) if &*call.name == "get_static_lib" => {
                Ok(Object::Binary(archive.clone()).into())
            }
            Object::Both(shared, archive) => {
                let is_static = self.project.options.text("default_both_libraries") == "static";
                self.binary_method(if is_static { archive } else { shared }, call)
            }
            Object::Custom(_) | Object::Output(..) => self.custom_method(object, call),
            Object::Generator(generator) if &*call.name == "process" => {
                self.process(generator, call)
            }
            Object::Configuration(values) => configure::method(values, call),
            Object::Environment(changes) => environment::method(changes, call),
            Object::Feature(feature) => features::method(feature, call),
            Object::Ran(ran) => programs::result_method(ran, call),
            Object::Subproject(subproject) => subproject.method(call),
            Object::Module(module) => self.module_method(module, call),
            _ => Err(no_method(object.type_name(), call)),
        }
    }
}

pub fn no_method(owner: &str, call: &Call) -> Error {
    Error::invalid(format!("`{owner}` has no method `{}` that tepui supports", call.name))
}

/// The keyword `native`.
pub fn side_of(call: &Call) -> Result<Side> {
    Ok(if call.is_on("native")? { Side::Build } else { Side::Host })
}

pub fn strings(words: impl IntoIterator<Item = impl AsRef<str>>) -> Value {
    words.into_iter().map(|word| Value::from(word.as_ref())).collect()
}

/// The positional arguments from `from` on, which all have to be strings.
pub fn positional_strings(call: &Call, from: usize) -> Result<Vec<String>> {
    call.rest(from).iter().map(|arg| arg.str().map(String::from)).collect()
}

/// The string under `key`, which has to be there.
pub fn needed(call: &Call, key: &str) -> Result<String> {
    call.string(key)?
        .ok_or_else(|| Error::invalid(format!("`{}` needs the keyword `{key}`", call.name)))
}
