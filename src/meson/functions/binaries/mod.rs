//! Executables and libraries: what goes into each. `emit` works out their commands.

mod flags;
mod ingredients;
mod naming;
mod objects;

pub use ingredients::{libraries, library};

use super::side_of;
use crate::base::{Error, Result, path};
use crate::meson::emit::{Declared, What};
use crate::meson::interpreter::{Interpreter, depth_above, unsupported};
use crate::meson::objects::{Binary, Object, Search, Side};
use crate::meson::options::{Assignment, LANGUAGES, Options};
use crate::meson::{Call, Value};
use crate::model::{Linkage, PerLanguage};
use std::rc::Rc;

const KEYWORDS: &str = "build_by_default build_rpath build_subdir dependencies depend_files extra_files \
    gnu_symbol_visibility gui_app implicit_include_directories include_directories install install_dir \
    install_mode install_rpath install_tag link_args link_depends link_early_args link_language link_whole \
    link_with name_prefix name_suffix native objects override_options resources sources target_type \
    win_subsystem export_dynamic implib pie pic prelink version soversion darwin_versions vs_module_defs \
    android_exe_type shortname c_pch cpp_pch";

/// One file that a call asks for.
struct Blueprint<'a> {
    call: &'a Call,
    options: &'a Options,
    linkage: Linkage,
    is_module: bool,
    side: Side,
    os: &'static str,
}

impl Blueprint<'_> {
    fn is_static(&self) -> bool {
        self.linkage == Linkage::Static
    }

    fn is_for_windows(&self) -> bool {
        self.os == "windows"
    }

    /// Whether modules may use the symbols of an executable.
    fn exports(&self) -> Result<bool> {
        let has_import_library = self.call.get("implib").is_some_and(|it| it.value != false.into());
        Ok(self.call.is_on("export_dynamic")? || has_import_library)
    }

    /// Whether its code is for a shared library, and whether it is for an executable that can move.
    fn position_independence(&self) -> Result<(bool, bool)> {
        let asked = |key: &str, option: &str| {
            Ok::<_, Error>(self.call.flag(key)?.unwrap_or(self.options.flag(option)))
        };
        let pic =
            self.linkage == Linkage::Shared || self.is_static() && asked("pic", "b_staticpic")?;
        Ok(if self.is_for_windows() {
            (false, false)
        } else {
            (pic, !pic && asked("pie", "b_pie")?)
        })
    }

    /// The folder that it is installed in, and the one that the call names.
    fn folders(&self) -> Result<(Option<String>, Option<String>)> {
        // `false` keeps it from being installed.
        let given =
            self.call.list("install_dir").first().map(|arg| arg.str().map(String::from).ok());
        let is_beside_programs = self.linkage == Linkage::Executable
            || self.is_for_windows() && !self.is_static() && !self.is_module;
        let usual = self.options.folder(if is_beside_programs { "bindir" } else { "libdir" });
        let is_installed = self.call.is_on("install")?;
        let folder = given.clone().unwrap_or(Some(usual)).filter(|_| is_installed);
        Ok((folder.map(|folder| self.options.installed(&folder)), given.flatten()))
    }
}

impl Interpreter<'_> {
    pub(super) fn build_target(&mut self, kind: &str, call: &Call) -> Result<Value> {
        let is_of_language = |key: &&str| {
            let (language, rest) = key.split_once('_').unwrap_or_default();
            let is_known = ["args", "static_args", "shared_args"].contains(&rest)
                || !["c", "cpp"].contains(&language);
            is_known && LANGUAGES.split(' ').any(|known| known == language)
        };
        let known = KEYWORDS
            .split_whitespace()
            .chain(call.named.keys().map(|key| &**key).filter(is_of_language));
        call.only(&Vec::from_iter(known))?;
        let mut options = self.project.options.clone();
        options.apply(&Assignment::all_in(call.get("override_options"))?)?;
        let unity = options.text("unity");
        if unity == "on" || unity == "subprojects" && !self.parents.is_empty() {
            return Err(unsupported("unity builds"));
        }
        if call.is_on("prelink")? {
            return Err(unsupported("`prelink`"));
        }
        self.project.has_target = true;
        let side = side_of(call)?;
        let os = self.compiler(self.languages_for(side)?[0], side)?.identity.os;
        let chosen = format!("{}_library", options.text("default_library"));
        let mut declare = |linkage, is_module, twin| {
            self.declare_binary(
                &Blueprint { call, options: &options, linkage, is_module, side, os },
                twin,
            )
        };
        let binary = match if kind == "library" { &chosen } else { kind } {
            "executable" => declare(Linkage::Executable, false, None)?,
            "static_library" => declare(Linkage::Static, false, None)?,
            "shared_library" => declare(Linkage::Shared, false, None)?,
            "shared_module" => declare(Linkage::Shared, true, None)?,
            "both_library" | "both_libraries" => {
                let shared = declare(Linkage::Shared, false, None)?;
                let archive = declare(Linkage::Static, false, Some(shared.clone()))?;
                return Ok(Object::Both(shared, archive).into());
            }
            other => return Err(unsupported(&format!("targets of the type `{other}`"))),
        };
        Ok(Object::Binary(binary).into())
    }

    /// `twin` is the shared library of a pair, whose objects the static one can take.
    fn declare_binary(
        &mut self,
        blueprint: &Blueprint,
        twin: Option<Rc<Binary>>,
    ) -> Result<Rc<Binary>> {
        let &Blueprint { call, linkage, is_module, side, .. } = blueprint;
        let (name, languages) = (call.at(0)?.str()?, self.languages_for(side)?);
        let names = naming::names(name, &self.output_folder(call)?, blueprint)?;
        self.make_folder(path::parent(&names.output));
        let (all, (pic, _)) = (self.ingredients(blueprint)?, blueprint.position_independence()?);
        let depth = depth_above(all.libraries().map(|it| it.depth), "libraries link each other")?;
        self.plan.linked_modules.extend(all.libraries().filter(|it| it.is_module).map(|it| it.id));

        let private = format!("{}.p", names.output);
        let mut sorted = self.sort_sources(&all, &private, &languages)?;
        let differs = |key: &str| key.ends_with("_static_args") || key.ends_with("_shared_args");
        if let Some(shared) = twin.filter(|_| pic && !call.named.keys().any(|key| differs(key))) {
            sorted.compiles.clear();
            sorted.objects.extend(shared.extract_all(false).objects);
        }
        let (mut leading, mut arguments) = (PerLanguage::default(), PerLanguage::default());
        for language in languages {
            (leading[language], arguments[language]) = self.compile_flags(blueprint, language)?;
        }
        let linking = self.linking(blueprint, &all, &sorted)?;
        let implicit = !call.is_off("implicit_include_directories")?;
        let own = [self.source_folder(), self.build_folder()].into_iter().filter(|_| implicit);
        let search = Search {
            made: sorted.folders.into_iter().filter(|_| implicit).collect(),
            given: all.includes,
            own: own.chain(sorted.has_private.then_some(private)).collect(),
        };
        let (installed, own_folder) = blueprint.folders()?;
        let default = installed.is_some() || !call.is_off("build_by_default")?;
        let binary = Rc::new(Binary {
            id: self.plan.targets.len(),
            name: name.into(),
            is_shared_only: &*call.name == "shared_library",
            source_folder: self.source_folder(),
            compiles: sorted.compiles,
            objects: sorted.objects.into_iter().collect(),
            headers: sorted.headers,
            has_cpp: sorted.has_cpp,
            external: all.external,
            linkage,
            is_module,
            side,
            names,
            installed,
            own_folder,
            search,
            leading,
            arguments,
            linking,
            pic,
            depth,
        });
        self.declare(Declared::new(name, &call.span, What::Binary(binary.clone()), default));
        self.install_binary(&binary, call)?;
        Ok(binary)
    }
}
