//! What a Meson project tells a survey: all that it lacks, and its options.

use super::functions::Need;
use super::interpreter::Interpreter;
use super::options::{Declared, Kind, is_builtin};
use super::{Call, Value};
use crate::base::{Error, Result};
use crate::model::OptionValue;

/// Of Meson's own options, those that are listed even if nothing sets them.
const USUAL: [&str; 3] = ["buildtype", "prefix", "libdir"];

impl Interpreter<'_> {
    /// Like [`Need::without`], but a survey notes what is required and goes on. A subproject still
    /// fails, because whoever calls it may do without it.
    pub fn lacking(&self, need: Need, call: &Call, error: Error, absent: Value) -> Result<Value> {
        match self.task.survey.filter(|_| need == Need::Required && self.parents.is_empty()) {
            Some(survey) => {
                if !self.is_guessing() {
                    survey.lock().add(error.at(&call.span));
                }
                Ok(absent)
            }
            None => need.without(call, error, absent),
        }
    }

    /// Options are of most use when evaluation fails, so a survey gets them either way.
    pub fn tell_options(&self, is_complete: bool) {
        // `project()` takes its version after it has set the options.
        let are_set = is_complete || !self.main_project().version.is_empty();
        if let Some(survey) = self.task.survey.filter(|_| are_set) {
            survey.lock().options = Some(self.option_values());
        }
    }

    /// The main project's own, and those of Meson's that are set or usual.
    pub fn option_values(&self) -> Vec<OptionValue> {
        let describe = |(name, declared): (&str, &Declared)| {
            let origin = self.origin_of(name);
            let is_shown = !is_builtin(name) || USUAL.contains(&name) || origin.is_some();
            let (kind, choices) = match declared.kind {
                Kind::Bool => ("bool", vec!["false".into(), "true".into()]),
                Kind::Text => ("string", Vec::new()),
                Kind::Integer(_) => ("integer", Vec::new()),
                Kind::Choice => ("choice", declared.choices.clone()),
                Kind::List => ("array", declared.choices.clone()),
                Kind::Feature => ("feature", declared.choices.clone()),
            };
            is_shown.then(|| OptionValue {
                name: name.into(),
                value: declared.spell(),
                description: declared.description.clone(),
                kind,
                choices,
                origin: origin.unwrap_or(OptionValue::DEFAULT.into()),
            })
        };
        self.main_project().options.iter().filter_map(describe).collect()
    }

    /// The last of the layers to set an option, by its name or by a deprecated one.
    fn origin_of(&self, option: &str) -> Option<String> {
        let project = self.main_project();
        let sets = |name: &str| project.options.is_set_by(option, name.trim_start_matches(':'));
        let given = self.task.options.iter().rfind(|given| sets(&given.name)).map(|given| {
            match given.span.is_none() && given.shared {
                true => "toolchain".into(),
                false => OptionValue::given_at(given.span.as_ref()),
            }
        });
        let [presets, profile, _] = self.given_options();
        let written = || project.defaults.iter().chain(&presets).rfind(|it| sets(&it.name));
        given
            .or_else(|| profile.iter().any(|it| sets(&it.name)).then(|| "profile".into()))
            .or_else(|| written().map(|it| OptionValue::given_at(it.span.as_ref())))
    }
}
