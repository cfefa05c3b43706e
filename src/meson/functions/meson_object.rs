//! The objects `meson`, `host_machine` and `build_machine`.

use super::project::{VERSION, language_named};
use super::{no_method, side_of, strings};
use crate::base::{Error, Result};
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Object, Side};
use crate::meson::{Call, Value};
use crate::model::Invocation;
use crate::recipe::{Data, Node};
use crate::toolchain::Platform;

fn value_of(node: &Node) -> Value {
    match &node.data {
        Data::Text(text) => text.as_str().into(),
        Data::Integer(number) => (*number).into(),
        Data::Bool(value) => (*value).into(),
        Data::List(_) | Data::Table(_) => node.items().iter().map(value_of).collect(),
    }
}

impl Interpreter<'_> {
    pub(super) fn meson_method(&mut self, call: &Call) -> Result<Value> {
        let project = &self.project;
        Ok(match &*call.name {
            "version" => VERSION.into(),
            "backend" => "ninja".into(),
            "project_name" => project.name.as_str().into(),
            "project_version" => project.version.as_str().into(),
            "project_license" if project.licenses.is_empty() => strings(["unknown"]),
            "project_license" => strings(&project.licenses),
            "project_license_files" => project.license_files.clone().into(),
            "current_source_dir" => self.real(&self.source_folder()).into(),
            "current_build_dir" => self.real(&self.build_folder()).into(),
            "project_source_root" => self.real(&project.source).into(),
            "project_build_root" => self.real(&project.build).into(),
            "source_root" | "global_source_root" => self.task.folder.into(),
            "build_root" | "global_build_root" => self.real("").into(),
            "is_cross_build" => self.is_cross().into(),
            "is_subproject" => (!self.parents.is_empty()).into(),
            "is_unity" => (project.options.text("unity") == "on").into(),
            "can_run_host_binaries" | "has_exe_wrapper" => {
                self.finder(Side::Host).runner().is_ok().into()
            }
            "build_options" => {
                let given =
                    self.task.presets.iter().chain(self.task.options).filter(|it| !it.shared);
                crate::base::text::shell(given.map(|it| format!("-D{}={}", it.name, it.value)))
                    .into()
            }
            "get_compiler" => self.get_compiler(call)?,
            "has_external_property" => self.property(call)?.is_some().into(),
            "get_external_property" | "get_cross_property" => {
                let fallback = call.positional.get(1).map(|arg| arg.value.clone());
                let missing =
                    || Error::invalid("the toolchain has no such property").hint("give a fallback");
                self.property(call)?.or(fallback).ok_or_else(missing)?
            }
            "override_dependency" => self.override_dependency(call)?,
            "override_find_program" => self.override_program(call)?,
            "add_install_script" | "add_postconf_script" => self.add_script(call)?,
            // These serve commands of Meson's that build nothing.
            "add_dist_script" | "add_devenv" => Value::Void,
            _ => return Err(no_method("meson", call)),
        })
    }

    fn property(&self, call: &Call) -> Result<Option<Value>> {
        let (name, toolchain) = (call.at(0)?.str()?, self.finder(side_of(call)?).toolchain);
        Ok(toolchain
            .entries("properties")
            .filter(|entry| entry.key == name)
            .last()
            .map(|entry| value_of(&entry.value)))
    }

    fn get_compiler(&mut self, call: &Call) -> Result<Value> {
        call.only(&["native"]).and(call.arity(1, 1))?;
        let (name, side) = (call.at(0)?.str()?, side_of(call)?);
        let is_added =
            |language: &_| self.languages_for(side).is_ok_and(|all| all.contains(language));
        let language = language_named(name).filter(is_added).ok_or_else(|| {
            Error::invalid(format!("the project has no compiler for `{name}`"))
                .hint("name it in `project()`")
        })?;
        Ok(Object::Compiler(language, side).into())
    }

    fn add_script(&mut self, call: &Call) -> Result<Value> {
        call.only(&["skip_if_destdir", "install_tag", "dry_run"])?;
        let mut command = self.command(&call.positional, true)?;
        if call.is_on("skip_if_destdir")? {
            let guard = ["/bin/sh", "-c", r#"[ -n "$DESTDIR" ] || exec "$0" "$@""#];
            command.words.splice(..0, guard.map(String::from));
        }
        let mut environment = self.variables_after(&[]);
        environment.extend(self.whereabouts().into_iter().take(2));
        environment.push(("MESON_INSTALL_PREFIX".into(), self.project.options.folder("prefix")));
        let script = Invocation {
            command: command.words,
            folder: self.real(""),
            environment,
            timeout: None,
        };
        if &*call.name == "add_postconf_script" {
            self.plan.postconf_scripts.push((script, call.span.clone()));
        } else {
            self.plan.install_scripts.push((script, call.span.clone()));
            self.build_by_default(command.needs, &call.span);
        }
        Ok(Value::Void)
    }

    pub(super) fn machine_method(&mut self, side: Side, call: &Call) -> Result<Value> {
        let named =
            self.finder(side).toolchain.entries("target").filter(|entry| entry.key == "cpu").last();
        if let Some(cpu) = named.filter(|_| &*call.name == "cpu") {
            return Ok(value_of(&cpu.value));
        }
        // A compiler knows best, as with `-m32`.
        let language = self.languages_for(side).ok().map(|all| all[0]);
        let identity = language
            .map(|language| self.compiler(language, side))
            .transpose()?
            .map(|it| it.identity);
        let platform = self.finder(side).toolchain.platform.clone().unwrap_or_else(Platform::own);
        let (arch, os, big_endian) =
            identity.as_ref().map_or(platform.parts(), |it| (it.arch, it.os, it.big_endian));
        Ok(match (&*call.name, arch, os) {
            ("cpu", "x86", _) => "i686",
            ("cpu", "ppc64", _) if !big_endian => "ppc64le",
            ("cpu" | "cpu_family", ..) => arch,
            ("system" | "subsystem" | "kernel", _, "unknown") => "none",
            ("kernel", _, "android") => "linux",
            ("kernel", _, "windows") => "nt",
            ("system" | "subsystem" | "kernel", ..) => os,
            ("endian", ..) if big_endian => "big",
            ("endian", ..) => "little",
            _ => return Err(no_method("machine", call)),
        }
        .into())
    }
}
