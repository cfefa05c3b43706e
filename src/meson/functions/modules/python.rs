//! The `python` module: finds an interpreter, and asks it about itself.

use crate::base::{Error, Missing, Result, path, text};
use crate::meson::dependencies::Wanted;
use crate::meson::functions::{Need, no_method};
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::{Dependency, Object, Program, Side};
use crate::meson::{Call, Value};
use serde_json::Value as Json;
use std::rc::Rc;

/// With an empty base, the paths are below any prefix. Debian's Python has a scheme for packages.
const DESCRIBE: &str = "import json, sysconfig as s
scheme = 'deb_system' if 'deb_system' in s.get_scheme_names() else 'posix_prefix'
bare = s.get_paths(scheme, vars={'base': '', 'platbase': '', 'installed_base': ''})
print(json.dumps({'version': s.get_python_version(), 'paths': s.get_paths(), 'install': bare,
                  'variables': s.get_config_vars()}, default=str))";

impl Interpreter<'_> {
    pub(super) fn find_python(&mut self, call: &Call) -> Result<Value> {
        call.only(&["required", "disabler", "modules", "pure"]).and(call.arity(0, 1))?;
        let given = call
            .positional
            .first()
            .map(|arg| arg.str())
            .transpose()?
            .filter(|name| !name.is_empty());
        let (name, need, modules) =
            (given.unwrap_or("python3"), Need::of(call, Need::Required)?, call.strings("modules")?);
        let command = self
            .chosen_program("python", Side::Host)
            .or_else(|| self.program_on_path(name, Side::Host));
        let mut problem = format!("cannot find the program `{name}`");
        let mut missing = Missing::Program(name.into());
        if let Some(command) = command.filter(|words| !words.is_empty() && need != Need::Unwanted) {
            let code = format!("import {}", modules.join(", "));
            if modules.is_empty()
                || self
                    .ask_tool(&command, &[&["-c", &code]], Side::Build, &call.span)?
                    .is_none_or(|it| it[0].success)
            {
                let program = Program {
                    name: name.into(),
                    path: command[0].clone(),
                    command,
                    is_python: true,
                    ..Program::default()
                };
                return Ok(Object::Program(Rc::new(program)).into());
            }
            problem = format!("`{}` cannot import {}", command[0], text::list(&modules));
            missing = Missing::Modules(modules);
        }
        let absent = Object::Program(Rc::new(Program { name: name.into(), ..Program::default() }));
        self.lacking(
            need,
            call,
            Error::invalid(problem).hint("install what is missing").for_want_of(missing),
            absent.into(),
        )
    }

    pub fn python_method(&mut self, python: &Program, call: &Call) -> Result<Value> {
        if &*call.name == "extension_module" {
            return Err(unsupported("Python extension modules"));
        }
        let replies =
            self.ask_tool(&python.command, &[&["-c", DESCRIBE]], Side::Build, &call.span)?;
        let facts: Json =
            replies.and_then(|it| serde_json::from_str(&it[0].stdout).ok()).unwrap_or_default();
        let version = facts["version"]
            .as_str()
            .ok_or_else(|| Error::invalid(format!("`{}` cannot describe itself", python.path)))?;
        let install_folder = || {
            let kind = if call.is_off("pure")? { "platlib" } else { "purelib" };
            let chosen = Some(self.project.options.text(&format!("python.{kind}dir")))
                .filter(|it| !it.is_empty());
            let folder = chosen.unwrap_or_else(|| {
                facts["install"][kind].as_str().unwrap_or_default().trim_start_matches('/').into()
            });
            Ok::<_, Error>(path::join(
                &self.project.options.installed(&folder),
                &call.string("subdir")?.unwrap_or_default(),
            ))
        };
        let table = if call.name.ends_with("_path") { "paths" } else { "variables" };
        Ok(match &*call.name {
            "language_version" => version.into(),
            "has_path" | "has_variable" => facts[table].get(call.at(0)?.str()?).is_some().into(),
            "get_path" | "get_variable" => {
                match (&facts[table][call.at(0)?.str()?], call.positional.get(1)) {
                    (Json::String(text), _) => text.as_str().into(),
                    (Json::Number(number), _) => number.as_i64().unwrap_or(0).into(),
                    (_, Some(fallback)) => fallback.value.clone(),
                    _ => {
                        return Err(Error::invalid(format!(
                            "Python has no `{}`",
                            call.at(0)?.str()?
                        )));
                    }
                }
            }
            "get_install_dir" => (install_folder()? + "/").into(),
            "install_sources" => self.install_files(&install_folder()?, call)?,
            "dependency" => {
                let embeds = call.is_on("embed")?;
                let name = &format!("python-{version}{}", if embeds { "-embed" } else { "" });
                let wanted = Wanted {
                    name,
                    side: Side::Host,
                    statically: None,
                    versions: &[],
                    method: "pkg-config",
                    call,
                };
                match self.find_on_system(&wanted)? {
                    Some(found) => found.into(),
                    None => Need::of(call, Need::Required)?.without(
                        call,
                        Error::invalid(format!("cannot find the package `{name}`")),
                        Dependency::default().into(),
                    )?,
                }
            }
            _ => return Err(no_method("python", call)),
        })
    }
}
