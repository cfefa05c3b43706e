//! In a survey, a table that fails is noted and left undefined, and the others go on.

use super::{Resolver, World};
use crate::base::{Error, ErrorKind, Result};
use crate::model::{Body, Language};
use crate::recipe::{Kind, Table};

impl Resolver<'_> {
    /// Without those of a Meson project, until that is evaluated.
    #[cfg(feature = "cli")]
    pub fn options(&self) -> &[super::OptionValue] {
        &self.options
    }

    /// Gives `error` back, unless this is a survey.
    pub(super) fn tolerate(&self, error: Error, table: &Table) -> Result<()> {
        let Some(survey) = self.choices.survey.filter(|_| error.kind() != ErrorKind::Interrupted)
        else {
            return Err(error);
        };
        let mut findings = survey.lock();
        if table.kind == Kind::Meson && error.missing().is_none() && !findings.problems.is_empty() {
            findings.stopped = Some(error);
        } else {
            findings.add(error);
        }
        Ok(())
    }

    /// Looks for the tools that a build would ask for only later. Fails if anything was found,
    /// since targets cannot be connected to tables that are undefined.
    pub(super) fn conclude_survey(&mut self, world: Option<&dyn World>) -> Result<()> {
        let Some(survey) = self.choices.survey else { return Ok(()) };
        survey.lock().cross |= self.choices.toolchain.platform.is_some();
        if let Some(world) = world {
            let project = &self.recipe.tables[0];
            for language in Language::ALL {
                if self.compiles(language) {
                    self.identify(language, world).or_else(|it| self.tolerate(it, project))?;
                }
            }
            let bodies = self.drafts.iter().map(|draft| &draft.body);
            let mut bodies = bodies.chain(self.foreign.targets.iter().map(|target| &target.body));
            if bodies.any(|body| matches!(body, Body::Test(test) if test.on_target)) {
                self.finder(world).runner().map(drop).or_else(|it| self.tolerate(it, project))?;
            }
        }
        let mut findings = survey.lock();
        let Some(first) = findings.problems.first().cloned() else { return Ok(()) };
        if world.is_none() {
            // Options and sources are evaluated again after a missing folder was noted.
            if findings.stopped.is_some() {
                return Ok(());
            }
            findings.stop_at(first.clone());
        }
        Err(first)
    }

    fn compiles(&self, language: Language) -> bool {
        let is_its = |source: &String| Language::of(source) == Some(language);
        self.drafts
            .iter()
            .any(|draft| matches!(&draft.body, Body::Binary(it) if it.sources.iter().any(is_its)))
    }
}
