//! Dependencies that pkg-config describes.

use super::Wanted;
use crate::base::{Error, Result, Span};
use crate::graph::Words;
use crate::meson::inquiry::LATEST;
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Dependency, Origin, Side};

pub fn split(flags: &str) -> Result<Vec<String>> {
    shlex::split(flags)
        .ok_or_else(|| Error::invalid(format!("these flags have an unclosed quote: {flags}")))
}

impl Interpreter<'_> {
    /// The variables for programs that describe packages.
    pub fn package_environment(&self, side: Side) -> Words {
        let usual = &self.finder(side).toolchain.package_environment;
        let folders = self.main_project().options.list(&self.per_machine("pkg_config_path", side));
        if folders.is_empty() {
            return usual.clone();
        }
        let others =
            usual.iter().filter(|variable| !variable.starts_with("PKG_CONFIG_PATH=")).cloned();
        others.chain([format!("PKG_CONFIG_PATH={}", folders.join(":"))]).collect()
    }

    /// `name` may differ from the one that is wanted.
    pub(super) fn ask_pkg_config(
        &mut self,
        name: &str,
        wanted: &Wanted,
    ) -> Result<Option<Dependency>> {
        let finder = self.finder(wanted.side);
        let overridden = self
            .plan
            .programs
            .get("pkg-config")
            .filter(|it| it.built.is_none())
            .map(|it| it.command.clone());
        let Some(program) = overridden.or_else(|| finder.find_tool(&finder.toolchain.pkg_config))
        else {
            return Ok(None);
        };
        let statically = wanted.statically.unwrap_or(self.project.options.flag("prefer_static"));
        let about = |option| {
            Vec::from_iter(
                [option].into_iter().chain(statically.then_some("--static")).chain(["--", name]),
            )
        };
        let calls = ["--modversion", "--cflags", "--libs"].map(about);
        let replies = self.ask_tool(
            &program,
            &calls.each_ref().map(Vec::as_slice),
            wanted.side,
            wanted.span(),
        )?;
        let tool = Some((program, wanted.side));
        let found = Dependency {
            name: name.into(),
            origin: Origin::PkgConfig,
            tool,
            ..Dependency::default()
        };
        let Some(replies) = replies else {
            return Ok(Some(Dependency { version: Some(LATEST.into()), is_guess: true, ..found }));
        };
        if replies.iter().any(|reply| !reply.success) {
            return Ok(None);
        }
        let link = self.portable_flags(split(&replies[2].stdout)?);
        let found = Dependency {
            version: Some(replies[0].stdout.trim().into()),
            compile: self.portable_flags(split(&replies[1].stdout)?),
            link: self.name_libraries(link, statically, wanted)?,
            ..found
        };
        self.plan.frozen.packages.extend((!statically).then(|| crate::model::FoundPackage {
            name: name.into(),
            version: replies[0].stdout.trim().into(),
            compile: found.compile.clone(),
            link: found.link.clone(),
        }));
        Ok(Some(found))
    }

    /// Gives each library in the package's own folders by its path, so that no other's `-L` leads astray.
    fn name_libraries(
        &mut self,
        flags: Vec<String>,
        statically: bool,
        wanted: &Wanted,
    ) -> Result<Vec<String>> {
        let (searches, mut flags): (Vec<_>, Vec<_>) =
            flags.into_iter().partition(|flag| flag.starts_with("-L"));
        let folders = Vec::from_iter(searches.iter().map(|flag| flag[2..].to_owned()));
        let language = self.languages_for(wanted.side).ok().map(|all| all[0]);
        for flag in &mut flags {
            let Some(name) = flag.strip_prefix("-l").filter(|name| !name.starts_with(':')) else {
                continue;
            };
            let file = match language.filter(|_| statically) {
                Some(language) => self.link_word(
                    name,
                    &folders,
                    Some(true),
                    language,
                    wanted.side,
                    wanted.span(),
                )?,
                None => None,
            };
            *flag = file.or_else(|| self.library_in(name, &folders, None)).unwrap_or(flag.clone());
        }
        let needs_folders = flags.iter().any(|flag| flag.starts_with("-l:"));
        Ok(searches.into_iter().filter(|_| needs_folders).chain(flags).collect())
    }

    /// `defined` has names and values in turn.
    pub(super) fn package_variable(
        &mut self,
        program: &[String],
        package: &str,
        name: &str,
        defined: &[String],
        side: Side,
        span: &Span,
    ) -> Result<Option<String>> {
        let options = defined.chunks(2).map(|pair| format!("--define-variable={}", pair.join("=")));
        let options: Vec<String> = options.chain([format!("--variable={name}")]).collect();
        let value = Vec::from_iter(options.iter().map(String::as_str).chain(["--", package]));
        let replies =
            self.ask_tool(program, &[&value, &["--print-variables", "--", package]], side, span)?;
        let Some([value, names]) = replies.as_deref() else { return Ok(Some(String::new())) };
        let value = value.stdout.trim();
        Ok((!value.is_empty() || names.stdout.lines().any(|known| known == name))
            .then(|| value.into()))
    }
}
