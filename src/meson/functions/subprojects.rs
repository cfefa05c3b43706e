//! Subprojects: each is evaluated once, with variables and options of its own.

use super::{Need, no_method};
use crate::base::{Error, ErrorKind, Result, Span, path, text};
use crate::meson::interpreter::{Interpreter, Project, unsupported};
use crate::meson::language::{Variables, version_matches};
use crate::meson::objects::Object;
use crate::meson::options::Assignment;
use crate::meson::{Call, Value};
use std::rc::Rc;

#[derive(Debug)]
pub struct Subproject {
    pub name: String,
    pub version: String,
    /// `None` if it was not found, or failed.
    pub variables: Option<Variables<Object>>,
}

impl Subproject {
    fn absent(name: &str) -> Rc<Self> {
        Rc::new(Self { name: name.into(), version: String::new(), variables: None })
    }

    pub(super) fn method(&self, call: &Call) -> Result<Value> {
        match (&*call.name, &self.variables) {
            ("found", variables) => Ok(variables.is_some().into()),
            ("get_variable", None) => {
                Err(Error::invalid(format!("the subproject `{}` is not there", self.name)))
            }
            ("get_variable", Some(variables)) => {
                let name = call.at(0)?.str()?;
                let value =
                    variables.get(name).or(call.positional.get(1).map(|fallback| &fallback.value));
                value.cloned().ok_or_else(|| {
                    let error = Error::invalid(format!(
                        "the subproject `{}` has no variable `{name}`",
                        self.name
                    ));
                    error.suggest(name, variables.keys().map(|name| &**name))
                })
            }
            _ => Err(no_method("subproject", call)),
        }
    }
}

impl Interpreter<'_> {
    pub(super) fn subproject(&mut self, call: &Call) -> Result<Value> {
        call.only(&["default_options", "required", "version", "native"]).and(call.arity(1, 1))?;
        if self.is_cross() && call.is_on("native")? {
            return Err(unsupported("a subproject for the build machine"));
        }
        let (name, need) = (call.at(0)?.str()?, Need::of(call, Need::Required)?);
        let found =
            self.enter(name, need, Assignment::all_in(call.get("default_options"))?, &call.span)?;
        let wanted = call.strings("version")?;
        let suits =
            |limit: &String| found.version != "undefined" && version_matches(&found.version, limit);
        if found.variables.is_none() || wanted.iter().all(suits) {
            return Ok(Object::Subproject(found).into());
        }
        let message = format!(
            "the subproject `{name}` has version {}, not {}",
            found.version,
            text::list(&wanted)
        );
        need.without(
            call,
            Error::invalid(message),
            Object::Subproject(Subproject::absent(name)).into(),
        )
    }

    /// Evaluates a subproject, unless that has been done.
    pub fn enter(
        &mut self,
        name: &str,
        need: Need,
        options: Vec<Assignment>,
        span: &Span,
    ) -> Result<Rc<Subproject>> {
        if !path::stays_inside(name) || name.starts_with('.') {
            return Err(Error::invalid(format!("`{name}` cannot name a subproject")));
        }
        if need == Need::Unwanted {
            self.subprojects.entry(name.into()).or_insert_with(|| Subproject::absent(name));
            return Ok(Subproject::absent(name));
        }
        if self.parents.iter().chain([&self.project]).any(|project| project.subproject == name) {
            return Err(Error::invalid(format!("the subproject `{name}` includes itself")));
        }
        match self.subprojects.get(name) {
            Some(known) if known.variables.is_none() && need == Need::Required => {
                return Err(Error::invalid(format!("the subproject `{name}` has failed before")));
            }
            Some(known) => return Ok(known.clone()),
            None => {}
        }
        let before = self.plan.clone();
        let subproject = match self.evaluate_subproject(name, options, span) {
            Ok(subproject) => Rc::new(subproject),
            // Going on would take a lack of tepui's for one of the machine's.
            Err(error)
                if need == Need::Required
                    || error.kind() != ErrorKind::Invalid
                    || is_unsupported(&error) =>
            {
                return Err(error);
            }
            Err(error) => {
                self.plan = before;
                self.remarks
                    .push((format!("going on without the subproject `{name}`: {error}"), false));
                Subproject::absent(name)
            }
        };
        self.subprojects.insert(name.to_owned(), subproject.clone());
        Ok(subproject)
    }

    fn evaluate_subproject(
        &mut self,
        name: &str,
        options: Vec<Assignment>,
        span: &Span,
    ) -> Result<Subproject> {
        let (source, build) = self.place_subproject(name, span)?;
        let inner = Project {
            subproject: name.into(),
            source,
            build,
            options: self.main_project().options.without_projects_own(),
            callers_options: options,
            ..Project::default()
        };
        self.parents.push(std::mem::replace(&mut self.project, inner));
        let outcome = self.run_project();
        let outer = self.parents.pop().expect("it was pushed above");
        let Project { version, variables, .. } = std::mem::replace(&mut self.project, outer);
        outcome.map(|()| Subproject { name: name.into(), version, variables: Some(variables) })
    }
}

fn is_unsupported(error: &Error) -> bool {
    error.advice() == unsupported("").advice()
}
