//! `dependency()`: among overrides, on the system, or in a subproject.

mod internal;
mod llvm;
mod pkg_config;
mod system;

pub use internal::{closure, has_guess, made_sources, variables};

use super::functions::{Need, positional_strings, side_of};
use super::interpreter::{Interpreter, unsupported};
use super::language::version_matches;
use super::objects::{Dependency, Object, Origin, Side};
use super::options::Assignment;
use super::{Call, Value};
use crate::base::{Error, Missing, Result, Span, text};
use std::rc::Rc;

const KEYWORDS: [&str; 20] = [
    "allow_fallback",
    "cmake_args",
    "cmake_module_path",
    "cmake_package_version",
    "components",
    "default_options",
    "disabler",
    "embed",
    "fallback",
    "include_type",
    "language",
    "main",
    "method",
    "modules",
    "native",
    "not_found_message",
    "optional_modules",
    "required",
    "static",
    "version",
];

/// One name that is looked for.
#[derive(Clone, Copy)]
pub struct Wanted<'a> {
    pub name: &'a str,
    pub side: Side,
    pub statically: Option<bool>,
    pub versions: &'a [String],
    pub method: &'a str,
    pub call: &'a Call,
}

impl Wanted<'_> {
    fn span(&self) -> &Span {
        &self.call.span
    }

    fn allows(&self, version: Option<&str>) -> bool {
        let version = version.filter(|version| *version != "undefined");
        self.versions
            .iter()
            .all(|limit| version.is_some_and(|version| version_matches(version, limit)))
    }

    fn tries(&self, method: &str) -> bool {
        self.method == "auto" || self.method == method
    }
}

impl Interpreter<'_> {
    /// In a native build the two sides share what they find.
    fn override_key(&self, name: &str, side: Side) -> (String, Side) {
        (name.to_owned(), if self.is_cross() { side } else { Side::Host })
    }

    fn overridden(&self, wanted: &Wanted) -> Option<Rc<Dependency>> {
        let all = self.plan.dependencies.get(&self.override_key(wanted.name, wanted.side))?;
        let fits = |statically: &Option<bool>| {
            statically.is_none() || wanted.statically.is_none() || *statically == wanted.statically
        };
        let exact = all.iter().find(|(statically, _)| *statically == wanted.statically);
        exact
            .or(all.iter().find(|(statically, _)| fits(statically)))
            .map(|(_, dependency)| dependency.clone())
    }

    pub fn override_dependency(&mut self, call: &Call) -> Result<Value> {
        call.only(&["native", "static"]).and(call.arity(2, 2))?;
        let (name, arg) = (call.at(0)?.str()?, call.at(1)?);
        let Some(Object::Dependency(dependency)) = arg.object() else {
            return Err(arg.expected("a dependency"));
        };
        let usual = match self.project.options.text("default_library").as_str() {
            "both" => None,
            kind => Some(kind == "static"),
        };
        let statically = call.flag("static")?.or(usual);
        let named = Rc::new(Dependency { name: name.into(), ..(**dependency).clone() });
        let all =
            self.plan.dependencies.entry(self.override_key(name, side_of(call)?)).or_default();
        if all.iter().all(|(known, _)| *known != statically) {
            all.push((statically, named));
        } else if call.get("native").is_none() {
            return Err(Error::invalid(format!(
                "the dependency `{name}` has been overridden before"
            )));
        }
        Ok(Value::Void)
    }

    pub fn forces_fallback(&self, name: &str) -> bool {
        let options = &self.main_project().options;
        options.text("wrap_mode") == "forcefallback"
            || options.list("force_fallback_for").iter().any(|it| it == name)
    }

    pub fn dependency(&mut self, call: &Call) -> Result<Value> {
        call.only(&KEYWORDS).and(call.arity(1, usize::MAX))?;
        let need = Need::of(call, Need::Required)?;
        let names: Vec<String> =
            positional_strings(call, 0)?.into_iter().filter(|name| !name.is_empty()).collect();
        let (versions, method) =
            (call.strings("version")?, call.string("method")?.unwrap_or_else(|| "auto".into()));
        let (side, statically) = (side_of(call)?, call.flag("static")?);
        let nameless =
            Wanted { name: "", side, statically, versions: &versions, method: &method, call };
        let all = Vec::from_iter(names.iter().map(|name| Wanted { name, ..nameless }));
        let found =
            if need == Need::Unwanted { None } else { self.look_for(&all, &nameless, need)? };
        let hint = call.string("not_found_message")?.unwrap_or_else(|| {
            "install its development package, or add its folder to `PKG_CONFIG_PATH`".into()
        });
        let found = found.filter(|dependency| dependency.is_found());
        let is_absent = found.is_none();
        let problem = match found {
            Some(found) if nameless.allows(found.version.as_deref()) => {
                // Whoever asks for another of these names gets the same, as does any later user of a fallback.
                let is_shared = all.len() > 1 || found.origin == Origin::Internal;
                for wanted in all.iter().filter(|_| is_shared) {
                    let known = self
                        .plan
                        .dependencies
                        .entry(self.override_key(wanted.name, side))
                        .or_default();
                    known.extend(known.is_empty().then(|| (statically, found.clone())));
                }
                return Ok(match call.string("include_type")? {
                    Some(kind) => found.with_include_type(&kind)?.into(),
                    None => Object::Dependency(found).into(),
                });
            }
            Some(found) => {
                let version = found.version.as_deref().unwrap_or("unknown");
                format!(
                    "the dependency `{}` has version {version}, not {}",
                    found.name,
                    text::list(&versions)
                )
            }
            None => format!("cannot find the dependency {}", text::list(&names)),
        };
        let absent = Dependency {
            name: names.first().cloned().unwrap_or_default(),
            ..Dependency::default()
        };
        let missing = is_absent.then(|| Missing::Package(absent.name.clone()));
        self.lacking(
            need,
            call,
            Error::invalid(problem).hint(hint).for_want_of(missing),
            absent.into(),
        )
    }

    /// Gives one of the wrong version only if there is no better.
    fn look_for(
        &mut self,
        all: &[Wanted],
        common: &Wanted,
        need: Need,
    ) -> Result<Option<Rc<Dependency>>> {
        if let Some(known) = all.iter().find_map(|wanted| self.overridden(wanted)) {
            return Ok(Some(known));
        }
        let call = common.call;
        let mut is_forced = all.iter().any(|wanted| self.forces_fallback(wanted.name));
        let given = call.strings("fallback")?;
        let allowed =
            if call.get("fallback").is_some() { Some(false) } else { call.flag("allow_fallback")? };
        let is_there =
            |name: &str| self.subprojects.get(name).is_some_and(|it| it.variables.is_some());
        let provider =
            all.iter().find_map(|wanted| self.wraps.provider(wanted.name)).filter(|(name, _)| {
                allowed.unwrap_or(
                    is_forced
                        || self.forces_fallback(name)
                        || need == Need::Required
                        || is_there(name),
                )
            });
        let fallback = given.first().map(|name| (name.clone(), given.get(1).cloned())).or(provider);
        is_forced = fallback
            .as_ref()
            .is_some_and(|(name, _)| is_forced || self.forces_fallback(name) || is_there(name));
        let mut unsuitable = None;
        for wanted in all.iter().filter(|_| !is_forced) {
            match self.find_on_system(wanted)? {
                Some(found) if wanted.allows(found.version.as_deref()) => {
                    return Ok(Some(Rc::new(Dependency {
                        wanted: wanted.versions.to_vec(),
                        ..found
                    })));
                }
                other => unsuitable = unsuitable.or(other.map(Rc::new)),
            }
        }
        let may_fall_back =
            is_forced || self.main_project().options.text("wrap_mode") != "nofallback";
        let Some((name, variable)) = fallback.filter(|_| may_fall_back) else {
            return Ok(unsuitable);
        };
        if self.is_cross() && common.side == Side::Build {
            return Err(unsupported("a subproject for the build machine"));
        }
        let mut options = Assignment::all_in(call.get("default_options"))?;
        options.extend(common.statically.map(|statically| Assignment {
            name: "default_library".into(),
            value: if statically { "static" } else { "shared" }.into(),
            span: None,
        }));
        let subproject = self.enter(&name, need, options, &call.span)?;
        let Some(variables) = &subproject.variables else { return Ok(unsuitable) };
        if let Some(known) = all.iter().find_map(|wanted| self.overridden(wanted)) {
            return Ok(Some(known));
        }
        let variable =
            variable.or_else(|| all.iter().find_map(|wanted| self.wraps.provider(wanted.name)?.1));
        let Some(Value::Object(Object::Dependency(found))) =
            variable.and_then(|name| variables.get(name.as_str()))
        else {
            return Ok(None);
        };
        Ok(Some(found.clone()))
    }
}
