//! `project`, `subdir`, and what else concerns a project as a whole.

use super::{Need, positional_strings, side_of};
use crate::base::{Error, Result, limits, path};
use crate::meson::interpreter::{Flags, Interpreter, unsupported};
use crate::meson::language::{self, version_matches};
use crate::meson::objects::{Object, Side};
use crate::meson::options::{Assignment, Options};
use crate::meson::{Arg, Call, Value};
use crate::model::Language;
use crate::recipe::MESON_FILE;

/// The release of Meson whose manual tepui follows.
pub const VERSION: &str = "1.13.1";

pub fn language_named(name: &str) -> Option<Language> {
    Language::ALL.into_iter().find(|language| language.key().eq_ignore_ascii_case(name))
}

pub fn words(call: &Call) -> Result<String> {
    let words = call.positional.iter().map(|arg| arg.value.display(false));
    Ok(words.collect::<Result<Vec<_>>>()?.join(" "))
}

impl Interpreter<'_> {
    pub fn run_main(&mut self) -> Result<()> {
        self.project.source = self.portable(self.task.folder);
        self.project.options = Options::builtin(&self.default_libdir());
        self.run_project().map_err(|error| error.at(self.task.span))?;
        for (script, span) in self.plan.postconf_scripts.clone() {
            self.run_now("the script", script, &span, true, None)?;
        }
        Ok(())
    }

    /// Evaluates the project whose folders and built-in options are set.
    pub(super) fn run_project(&mut self) -> Result<()> {
        let names = ["meson.options", "meson_options.txt"].map(|name| self.locate(name));
        if let Some(file) = names.iter().find(|file| self.is_file(file)) {
            let block = self.parse(file)?;
            self.project.options.declare_all(&block)?;
        }
        let block = self.parse(&self.locate(MESON_FILE))?;
        if language::first_call(&block) != Some("project") {
            let start = crate::base::Span { file: block.file.clone(), range: 0..0 };
            let error = start.error("this file does not start with `project()`");
            return Err(error.hint("give the folder of the project's first `meson.build`"));
        }
        self.run_file(MESON_FILE)
    }

    fn run_file(&mut self, name: &str) -> Result<()> {
        if self.depth >= limits::MESON_FILES_DEEP {
            return Err(Error::invalid(format!(
                "build files nest past the limit of {}",
                limits::MESON_FILES_DEEP
            )));
        }
        self.make_folder(&self.build_folder());
        let block = self.parse(&self.locate(name))?;
        self.depth += 1;
        let outcome = language::run(self, &block);
        self.depth -= 1;
        outcome
    }

    pub(super) fn start_project(&mut self, call: &Call) -> Result<Value> {
        call.only(&[
            "default_options",
            "license",
            "license_files",
            "meson_version",
            "subproject_dir",
            "version",
        ])?;
        if !self.project.name.is_empty() {
            return Err(Error::invalid("a project calls `project()` only once"));
        }
        if let Some(wanted) =
            call.string("meson_version")?.filter(|wanted| !version_matches(VERSION, wanted))
        {
            return Err(Error::invalid(format!(
                "the project needs Meson {wanted}, and tepui follows {VERSION}"
            )));
        }
        self.project.name = call.at(0)?.str()?.to_owned();
        self.project.defaults = Assignment::all_in(call.get("default_options"))?;
        self.set_options()?;
        self.project.version = match call.list("version").first() {
            Some(file @ Arg { value: Value::Object(_), .. }) => {
                String::from_utf8_lossy(&self.read(&self.file(file)?.path)?).trim().to_owned()
            }
            Some(version) => version.str()?.to_owned(),
            None => "undefined".into(),
        };
        self.project.licenses = call.strings("license")?;
        let files = call
            .list("license_files")
            .into_iter()
            .map(|arg| Ok(Object::File(self.file(&arg)?).into()));
        self.project.license_files = files.collect::<Result<_>>()?;
        self.load_wraps(&call.string("subproject_dir")?.unwrap_or_else(|| "subprojects".into()))?;
        for name in &call.positional[1..] {
            self.add_language(name, Side::Host, true)?;
            self.add_language(name, Side::Build, false)?;
        }
        Ok(Value::Void)
    }

    /// Whether the language can be used.
    fn add_language(&mut self, name: &Arg, side: Side, required: bool) -> Result<bool> {
        let Some(language) = language_named(name.str()?) else {
            let what = format!("the language `{}`", name.str()?);
            if side == Side::Host && !required {
                self.warn(
                    &name.span,
                    &format!("tepui does not support {what}, so it counts as not found"),
                );
            }
            return if required { Err(unsupported(&what).at(&name.span)) } else { Ok(false) };
        };
        let found = self.compiler(language, side);
        if found.is_ok() && !self.languages.contains(&(language, side)) {
            self.languages.push((language, side));
        }
        if required { found.map(|_| true) } else { Ok(found.is_ok()) }
    }

    /// The languages that a target for `side` can have, C first.
    pub fn languages_for(&self, side: Side) -> Result<Vec<Language>> {
        let is_added = |language: &Language| {
            self.languages.iter().any(|&(known, other)| {
                known == *language && self.machine(other) == self.machine(side)
            })
        };
        let languages = Vec::from_iter(Language::ALL.into_iter().filter(is_added));
        if languages.is_empty() {
            return Err(Error::invalid("the project has no compiler for this machine")
                .hint("name `c` or `cpp` in `project()`"));
        }
        Ok(languages)
    }

    pub(super) fn add_languages(&mut self, call: &Call) -> Result<Value> {
        call.only(&["native", "required"])?;
        let need = Need::of(call, Need::Required)?;
        let mut all_found = need != Need::Unwanted;
        for name in call.positional.iter().filter(|_| need != Need::Unwanted) {
            all_found &= self.add_language(name, side_of(call)?, need == Need::Required)?;
            if call.get("native").is_none() {
                self.add_language(name, Side::Build, false)?;
            }
        }
        Ok(all_found.into())
    }

    pub(super) fn subdir(&mut self, call: &Call) -> Result<Value> {
        call.only(&["if_found"]).and(call.arity(1, 1))?;
        let is_missing =
            |arg: &Arg| matches!(arg.object(), Some(Object::Dependency(it)) if !it.is_found());
        if call.list("if_found").iter().any(is_missing) {
            return Ok(Value::Void);
        }
        let name = call.at(0)?.str()?;
        if !path::stays_inside(name) {
            return Err(call.at(0)?.span.error(format!("`{name}` is no folder below this one")));
        }
        let inner = path::tidy(&path::join(&self.project.subdir, name));
        if !self.project.visited.insert(inner.clone()) {
            return Err(Error::invalid(format!("`{inner}` has been entered before")));
        }
        let outer = std::mem::replace(&mut self.project.subdir, inner);
        let outcome = self.run_file(MESON_FILE);
        self.project.subdir = outer;
        outcome.map(|()| Value::Void)
    }

    /// The flags that `call` adds to, and the languages that it names.
    fn open_flags(&mut self, call: &Call) -> Result<(&mut Flags, Vec<Language>)> {
        call.only(&["language", "native"])?;
        let is_global = call.name.starts_with("add_global");
        if self.project.has_target
            || is_global && self.plan.targets.iter().any(|target| target.is_binary())
        {
            return Err(Error::invalid(format!("`{}` comes after a target", call.name))
                .hint("move it before the first"));
        }
        if is_global && !self.parents.is_empty() {
            return Err(Error::invalid("a subproject cannot add global arguments")
                .hint("add them to the project's"));
        }
        let languages =
            call.strings("language")?.iter().filter_map(|name| language_named(name)).collect();
        let all = if is_global { &mut self.global_flags } else { &mut self.project.flags };
        Ok((&mut all[side_of(call)? as usize], languages))
    }

    pub(super) fn add_arguments(&mut self, call: &Call) -> Result<Value> {
        let words = self.portable_flags(positional_strings(call, 0)?);
        let (flags, languages) = self.open_flags(call)?;
        for language in languages {
            let all = if call.name.contains("link") { &mut flags.link } else { &mut flags.compile };
            all[language].extend(words.iter().cloned());
        }
        Ok(Value::Void)
    }

    pub(super) fn add_project_dependencies(&mut self, call: &Call) -> Result<Value> {
        let (compile, link) = self.flags_of_dependencies(&call.positional)?;
        let (flags, languages) = self.open_flags(call)?;
        for language in languages {
            flags.compile[language].extend(compile.iter().cloned());
            flags.link[language].extend(link.iter().cloned());
        }
        Ok(Value::Void)
    }

    pub(super) fn say(&mut self, call: &Call) -> Result<Value> {
        match &*call.name {
            "warning" => self.warn(&call.span, &words(call)?),
            _ => self.remarks.push((words(call)?, false)),
        }
        Ok(Value::Void)
    }

    pub(super) fn summary(&mut self, call: &Call) -> Result<Value> {
        call.only(&["section", "bool_yn", "list_sep"]).and(call.arity(1, 2))?;
        let first = call.at(0)?;
        let entries = match call.positional.get(1) {
            Some(value) => vec![(first.str()?.into(), value.value.clone())],
            None => Vec::from_iter(first.dict()?.clone()),
        };
        let show = |arg: &Arg| match arg.object() {
            Some(Object::Dependency(dependency)) => dependency.is_found().to_string(),
            Some(Object::Program(program)) => program.path.clone(),
            _ => arg.value.display(false).unwrap_or_default(),
        };
        let section = call.string("section")?.map_or(String::new(), |section| section + ": ");
        for (name, value) in entries {
            let values = Vec::from_iter(first.with(value).flat().iter().map(show));
            self.remarks.push((format!("{section}{name}: {}", values.join(", ")), false));
        }
        Ok(Value::Void)
    }
}
