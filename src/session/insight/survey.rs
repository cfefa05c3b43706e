//! Evaluates a recipe as far as it will go, for `doctor` and `options`.

use crate::base::{ErrorKind, Result};
use crate::lower::Manner;
use crate::model::OptionValue;
use crate::probe::{Findings, Survey};
use crate::session::Session;

impl Session<'_> {
    /// All that stands in the way of a build.
    pub(crate) fn diagnose(&self) -> Result<Findings> {
        self.settings.find_recipe().and(self.settings.only_variant())?;
        let survey = Survey::default();
        let session =
            Session { survey: Some(&survey), ..Session::new(self.request.clone(), self.listener)? };
        let outcome = session.load_one(Manner::default(), true, |_| Ok(()));
        let mut findings = survey.into_inner();
        match outcome {
            Err(error) if error.kind() == ErrorKind::Interrupted => return Err(error),
            // A survey that comes to its end fails with its first problem.
            Err(error)
                if findings.problems.iter().all(|it| it.to_string() != error.to_string()) =>
            {
                findings.stop_at(error)
            }
            _ => {}
        }
        Ok(findings)
    }

    /// Works even if something that the build needs is missing.
    pub(crate) fn options(&self) -> Result<Vec<OptionValue>> {
        let variant = self.settings.only_variant()?;
        let inputs = self.read_inputs(variant, None)?;
        let mut options = self.resolver(&inputs, variant)?.options().to_vec();
        if inputs.recipe.has_meson() {
            let Findings { options: mesons, problems, stopped, .. } = self.diagnose()?;
            match (mesons, stopped.into_iter().chain(problems).next()) {
                (None, Some(error)) => return Err(error),
                (mesons, _) => options.extend(mesons.into_iter().flatten()),
            }
        }
        Ok(options)
    }
}
