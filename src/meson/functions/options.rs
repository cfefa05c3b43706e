//! Gives a project's options their values, layer by layer, and answers `get_option`.

use super::language_named;
use crate::base::Result;
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::Side;
use crate::meson::options::{Assignment, FOLDERS, is_builtin};
use crate::meson::{Call, Value};
use crate::model::Profile;
use crate::probe::Given;
use crate::toolchain::Platform;

fn assignment(name: &str, value: impl Into<Value>) -> Assignment {
    Assignment { name: name.into(), value: value.into(), span: None }
}

fn options_of(profile: &Profile) -> Vec<Assignment> {
    let is_build_type =
        ["debug", "debugoptimized", "release", "minsize"].contains(&profile.name.as_str());
    vec![
        assignment("buildtype", if is_build_type { &profile.name } else { "custom" }),
        assignment("optimization", profile.optimization.replace('z', "s")),
        assignment("debug", profile.debug),
        assignment("b_ndebug", profile.ndebug),
    ]
}

impl Interpreter<'_> {
    pub(super) fn default_libdir(&self) -> String {
        match self.world() {
            _ if self.is_cross() => "lib".into(),
            world if world.is_file("/etc/debian_version") => {
                format!("lib/{}", Platform::own().debian_triple().replace("i686", "i386"))
            }
            world if world.is_folder("/usr/lib64") && world.link_target("/usr/lib64").is_none() => {
                "lib64".into()
            }
            _ => "lib".into(),
        }
    }

    /// The recipe's options, the profile's and the user's, each a layer over the one before.
    pub fn given_options(&self) -> [Vec<Assignment>; 3] {
        let convert = |all: &[Given]| {
            let known = all.iter().filter(|it| {
                !it.shared || it.name.contains(':') || self.main_project().options.has(&it.name)
            });
            known
                .map(|it| Assignment {
                    span: it.span.clone(),
                    ..assignment(&it.name, it.value.as_str())
                })
                .collect()
        };
        [
            convert(self.task.presets),
            self.task.profile.map(options_of).unwrap_or_default(),
            convert(self.task.options),
        ]
    }

    pub(super) fn set_options(&mut self) -> Result<()> {
        let (given, own) = (self.given_options(), self.project.defaults.clone());
        let Some(main) = self.parents.first() else {
            [own].iter().chain(&given).try_for_each(|layer| self.project.options.apply(layer))?;
            return self.check_options();
        };
        // One installation has one set of folders.
        let is_local = |it: &Assignment| !FOLDERS.contains(&it.name.as_str());
        let name = &self.project.subproject;
        let mut layers = vec![own];
        layers.extend(given.iter().map(|layer| {
            layer
                .iter()
                .filter(|it| is_builtin(&it.name) && main.options.has(&it.name))
                .cloned()
                .collect()
        }));
        layers.extend(
            self.parents.iter().rev().map(|parent| Assignment::meant_for(&parent.defaults, name)),
        );
        layers.extend(
            self.parents
                .iter()
                .rev()
                .map(|parent| Assignment::meant_for(&parent.callers_options, name)),
        );
        layers.push(self.project.callers_options.clone());
        layers.extend(given.iter().map(|layer| Assignment::meant_for(layer, name)));
        for (index, mut layer) in layers.into_iter().enumerate() {
            layer.retain(is_local);
            self.project.options.apply(&layer)?;
            // A subproject's own defaults do not keep an option from yielding.
            if index == 0 {
                self.project.options.yield_to(&main.options);
            }
        }
        self.check_options()
    }

    fn check_options(&self) -> Result<()> {
        let options = &self.project.options;
        if !["022", "0022", "18"].contains(&options.text("install_umask").as_str()) {
            return Err(unsupported("an `install_umask` other than `022`"));
        }
        if !options.text("licensedir").is_empty() {
            return Err(unsupported("the option `licensedir`"));
        }
        match ["layout", "namingscheme"]
            .into_iter()
            .find(|name| ["flat", "platform"].contains(&&*options.text(name)))
        {
            Some(name) => Err(unsupported(&format!("`{name}={}`", options.text(name)))),
            None => Ok(()),
        }
    }

    pub(super) fn get_option(&mut self, call: &Call) -> Result<Value> {
        call.only(&[]).and(call.arity(1, 1))?;
        let name = call.at(0)?.str()?;
        let name = if self.is_cross() { name } else { name.trim_start_matches("build.") };
        let side = if name.starts_with("build.") { Side::Build } else { Side::Host };
        let parts = name.trim_start_matches("build.").split_once('_');
        Ok(match parts.and_then(|(language, rest)| Some((language_named(language)?, rest))) {
            Some((language, "args")) => {
                super::strings(self.users_flags(language, side, &self.project.options.clone())?.0)
            }
            Some((language, "link_args")) => {
                super::strings(self.users_flags(language, side, &self.project.options.clone())?.1)
            }
            _ => self.project.options.get(name)?,
        })
    }
}
