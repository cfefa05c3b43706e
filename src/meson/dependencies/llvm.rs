//! LLVM, as `llvm-config` describes it.

use super::Wanted;
use super::pkg_config::split;
use crate::base::Result;
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::Dependency;
use crate::toolchain::spellings;
use indexmap::IndexSet;
use std::rc::Rc;

impl Interpreter<'_> {
    pub(super) fn find_llvm(&mut self, wanted: &Wanted) -> Result<Option<Dependency>> {
        let Some(found) =
            self.find_config_tool("llvm-config", spellings("llvm-config").collect(), wanted)?
        else {
            return Ok(None);
        };
        let Some((program, side)) = found.tool.clone() else { return Ok(Some(found)) };
        let found = Dependency {
            needs_cpp: true,
            depth: 1,
            nested: vec![Rc::new(super::system::threads())],
            ..found
        };
        let Some(replies) =
            self.ask_tool(&program, &[&["--components"], &["--cppflags"]], side, wanted.span())?
        else {
            return Ok(Some(Dependency { is_guess: true, ..found }));
        };
        let is_there =
            |module: &String| replies[0].stdout.split_whitespace().any(|known| known == module);
        let [mut modules, mut optional] =
            [wanted.call.strings("modules")?, wanted.call.strings("optional_modules")?];
        if !modules.iter().all(is_there) {
            return Ok(None);
        }
        [&mut modules, &mut optional].into_iter().for_each(|list| list.sort());
        let modules = IndexSet::<String>::from_iter(
            modules.into_iter().chain(optional.into_iter().filter(is_there)),
        );
        let statically = wanted.statically.unwrap_or(self.project.options.flag("prefer_static"));
        let mode: &[&str] =
            if statically { &["--link-static", "--system-libs"] } else { &["--link-shared"] };
        let call = Vec::from_iter(
            ["--libs", "--ldflags"]
                .iter()
                .chain(mode)
                .copied()
                .chain(modules.iter().map(String::as_str)),
        );
        let link = match self.ask_tool(&program, &[&call], side, wanted.span())?.as_deref() {
            Some([reply]) if !reply.success => return Ok(None),
            Some([reply]) => split(&reply.stdout)?,
            _ => return Ok(Some(Dependency { is_guess: true, ..found })),
        };
        // Whether LLVM's own code has assertions is no concern of its users.
        let is_wanted = |flag: &String| {
            !["-DNDEBUG", "-I/usr/include", "-L/usr/lib", "-L/usr/lib64"].contains(&flag.as_str())
        };
        let compile = IndexSet::<String>::from_iter(split(&replies[1].stdout)?)
            .into_iter()
            .filter(is_wanted)
            .collect();
        Ok(Some(Dependency {
            compile,
            link: link.into_iter().filter(is_wanted).collect(),
            ..found
        }))
    }
}
