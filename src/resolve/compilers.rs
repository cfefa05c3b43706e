//! The toolchain and its compilers, as tables and expressions see them.

use super::{Halt, Resolver, Step, World, scope};
use crate::base::Result;
use crate::model::Language;
use crate::probe::Finder;
use crate::toolchain::{Compiler, Identity, Tools};
use minijinja::Value;

impl<'a> Resolver<'a> {
    pub(super) fn finder<'w>(&self, world: &'w dyn World) -> Finder<'w>
    where
        'a: 'w,
    {
        Finder { toolchain: self.choices.toolchain, environment: self.choices.environment, world }
    }

    pub(super) fn define_toolchain(&self) {
        let toolchain = self.choices.toolchain;
        let properties = toolchain
            .entries("properties")
            .map(|entry| (entry.key.as_str(), scope::literal(&entry.value)));
        let fields = [
            ("name", Value::from(&toolchain.name)),
            ("cross", Value::from(toolchain.platform.is_some())),
            ("properties", Value::from_pairs(properties)),
        ];
        self.scope.define_global("toolchain", fields);
    }

    pub(super) fn compiler(&self, language: Language) -> Step<Compiler> {
        self.compilers[language].clone().ok_or(Halt::Compiler(language))
    }

    pub(super) fn found_tools(
        &mut self,
        languages: Vec<Language>,
        world: &dyn World,
    ) -> Result<Tools> {
        languages.into_iter().try_for_each(|language| self.identify(language, world))?;
        let (toolchain, finder) = (self.choices.toolchain, self.finder(world));
        Ok(Tools {
            compilers: self.compilers.clone(),
            archiver: finder.need_tool(&toolchain.archiver, "archiver"),
            strip: finder.need_tool(&toolchain.strip, "program"),
            runner: finder.runner(),
            environment: toolchain.compiler_environment.clone(),
            link_flags: finder.flags().link,
            xfail: toolchain.xfail.clone(),
            profile: self.profiles[self.choices.profile].clone(),
        })
    }

    pub(super) fn identify(&mut self, language: Language, world: &dyn World) -> Result<()> {
        if self.compilers[language].is_some() {
            return Ok(());
        }
        let span = &self.recipe.tables[0].span;
        let compiler = self.finder(world).identify(language, self.layout(), span)?;
        if language == Language::C {
            self.define_compiler(&compiler.identity);
        }
        self.compilers[language] = Some(compiler);
        Ok(())
    }

    fn define_compiler(&self, identity: &Identity) {
        let compiler =
            [("id", Value::from(identity.family())), ("version", Value::from(&identity.version))];
        self.scope.define_global("compiler", compiler);
        let target = [
            ("arch", Value::from(identity.arch)),
            ("os", Value::from(identity.os)),
            ("pointer_size", Value::from(identity.pointer_size)),
            ("endian", Value::from(if identity.big_endian { "big" } else { "little" })),
        ];
        self.scope.define_global("target", target);
    }
}
