//! The arguments that a target's own keywords give its compiles and its link.

use super::Blueprint;
use super::ingredients::{Ingredients, Sorted};
use crate::base::{Error, Result};
use crate::meson::Call;
use crate::meson::functions::language_named;
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::{Library, Linking};
use crate::model::{Language, Linkage};

fn visibility(call: &Call, language: Language) -> Result<Vec<String>> {
    Ok(match call.string("gnu_symbol_visibility")?.as_deref() {
        None | Some("") => Vec::new(),
        Some("inlineshidden") => {
            let inlines = (language == Language::Cpp).then(|| "-fvisibility-inlines-hidden".into());
            ["-fvisibility=hidden".into()].into_iter().chain(inlines).collect()
        }
        Some(kind @ ("default" | "internal" | "hidden" | "protected")) => {
            vec![format!("-fvisibility={kind}")]
        }
        Some(other) => return Err(Error::invalid(format!("`{other}` is no visibility"))),
    })
}

fn run_paths(call: &Call, key: &str) -> Result<Vec<String>> {
    Ok(call
        .string(key)?
        .unwrap_or_default()
        .split(':')
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect())
}

/// What makes a link give this kind of file.
fn kind_flags(blueprint: &Blueprint) -> Result<Vec<String>> {
    let (&Blueprint { call, linkage, .. }, windows) = (blueprint, blueprint.is_for_windows());
    if windows && call.get("vs_module_defs").is_some() {
        return Err(unsupported("`vs_module_defs`"));
    }
    let mut flags: Vec<String> = Vec::new();
    if linkage == Linkage::Shared {
        flags.extend(["-shared".into()].into_iter().chain((!windows).then(|| "-fPIC".into())));
    } else {
        let exports = blueprint.exports()?;
        flags.extend(exports.then(|| {
            if windows { "-Wl,--export-all-symbols" } else { "-Wl,--export-dynamic" }.into()
        }));
        flags.extend(blueprint.position_independence()?.1.then(|| "-pie".into()));
        let subsystem = call
            .string("win_subsystem")?
            .or(call.flag("gui_app")?.filter(|on| *on).map(|_| "windows".into()));
        flags.extend(
            subsystem
                .filter(|_| windows)
                .map(|name| format!("-Wl,--subsystem,{}", name.replace(',', ":"))),
        );
    }
    Ok(flags)
}

impl Interpreter<'_> {
    /// The batches that go before its dependencies' arguments, and its own, which go after them.
    pub(super) fn compile_flags(
        &mut self,
        blueprint: &Blueprint,
        language: Language,
    ) -> Result<(Vec<Vec<String>>, Vec<String>)> {
        let (&Blueprint { call, options, side, .. }, key) = (blueprint, language.key());
        let (pic, pie) = blueprint.position_independence()?;
        let mut leading = vec![visibility(call, language)?];
        leading.extend(self.leading_flags(language, side, options, &call.span)?);
        leading.push(Vec::from_iter(pic.then(|| "-fPIC".into()).or(pie.then(|| "-fPIE".into()))));

        let mut own = self.flags(call, &format!("{key}_args"))?;
        let kind = if blueprint.is_static() { "static" } else { "shared" };
        own.extend(self.flags(call, &format!("{key}_{kind}_args"))?);
        // Meson doubles these, and projects count on it.
        for flag in own.iter_mut().filter(|flag| flag.starts_with("-D")) {
            *flag = flag.replace('\\', "\\\\");
        }
        if let Some(header) =
            call.list(&format!("{key}_pch")).first().filter(|_| options.flag("b_pch"))
        {
            own.extend(["-include".into(), self.file(header)?.path.clone()]);
        }
        Ok((leading, own))
    }

    pub(super) fn linking(
        &mut self,
        blueprint: &Blueprint,
        all: &Ingredients,
        sorted: &Sorted,
    ) -> Result<Linking> {
        let &Blueprint { call, options, side, is_module, .. } = blueprint;
        let languages = self.languages_for(side)?;
        let links_cpp = all.with.iter().filter_map(Library::binary).any(|it| it.has_cpp)
            || all.external.iter().any(|it| it.needs_cpp);
        let language = match call.string("link_language")? {
            Some(name) => {
                language_named(&name).ok_or_else(|| unsupported(&format!("linking as `{name}`")))?
            }
            None if sorted.has_cpp || links_cpp && languages.contains(&Language::Cpp) => {
                Language::Cpp
            }
            None => languages[0],
        };
        let general = [&self.project.flags, &self.global_flags]
            .map(|flags| flags[side as usize].link[language].clone());
        let runtime = (sorted.has_cpp && language == Language::C).then(|| "-lstdc++".into());
        let windows = options
            .list(&format!("{}_winlibs", language.key()))
            .into_iter()
            .filter(|_| blueprint.is_for_windows());
        let depends = ["link_depends", "depend_files", "vs_module_defs"].map(|key| call.list(key));
        Ok(Linking {
            language,
            early: self.flags(call, "link_early_args")?,
            leading: [
                self.leading_link_flags(language, side, options, is_module)?,
                kind_flags(blueprint)?,
            ]
            .concat(),
            general: [general.concat(), self.users_flags(language, side, options)?.1].concat(),
            own: self.flags(call, "link_args")?,
            trailing: sorted.libraries.iter().cloned().chain(runtime).chain(windows).collect(),
            with: all.with.clone(),
            whole: all.whole.clone(),
            depends: self.paths(&depends.concat())?,
            build_rpath: run_paths(call, "build_rpath")?,
            install_rpath: run_paths(call, "install_rpath")?,
        })
    }
}
