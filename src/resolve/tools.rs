//! Finds the programs that a recipe names.

use super::fields::Fields;
use super::{Resolver, Step, World, scope};
use crate::base::{Error, Missing, Result, Roots, Span, path, text};
use crate::probe::{Place, script_probe};
use indexmap::IndexSet;
use minijinja::Value;

pub const NEEDS: [(&str, Need); 5] = [
    ("true", Need::Required),
    ("enabled", Need::Required),
    ("false", Need::Optional),
    ("auto", Need::Optional),
    ("disabled", Need::Unwanted),
];

/// Whether the build goes on without a program or package.
#[derive(Clone, Copy, PartialEq)]
pub enum Need {
    Required,
    Optional,
    /// It is not even looked for.
    Unwanted,
}

impl Fields<'_> {
    pub fn need(&self) -> Step<Need> {
        self.choice("required", &NEEDS)
    }

    /// The error for something that is missing. The table's `hint` replaces `advice`.
    pub fn lacking(&self, what: Option<Missing>, why: String, advice: String) -> Step<Error> {
        let hint = self.text("hint")?.unwrap_or(advice);
        Ok(self.table.span.error(why).hint(hint).for_want_of(what))
    }
}

impl Resolver<'_> {
    /// The program that a command's first word means.
    pub(super) fn find_command(
        &self,
        name: &str,
        span: &Span,
        place: &Place,
        world: &dyn World,
    ) -> Result<String> {
        let real = path::resolve(&place.real, name);
        if name.contains('/') && Roots::is_built(&world.roots().portable(&real)) {
            return Ok(real);
        }
        self.finder(world).candidates(name, &place.real).next().ok_or_else(|| {
            let hint = match (world.is_file(&real), name.contains('/')) {
                (true, true) => "make the file executable, or put its interpreter first".into(),
                (true, false) => format!("write `./{name}` for the file in this folder"),
                (false, _) if name.contains(' ') => {
                    "there is no shell: give each argument as an item of its own".into()
                }
                (false, _) => String::from("install it, or put its folder on `PATH`"),
            };
            span.error(format!("cannot find the program `{name}`"))
                .hint(hint)
                .for_want_of(Missing::Program(name.into()))
        })
    }

    pub(super) fn program(&mut self, fields: &Fields, world: &dyn World) -> Step<Value> {
        let (need, modules) = (self.modules.need(fields)?, fields.list("modules")?);
        let names =
            if fields.has("names") { fields.list("names")? } else { vec![fields.name.to_owned()] };
        let folder = fields.place(world)?.real;
        let toolchain = self.choices.toolchain;
        let chosen = names
            .iter()
            .map(String::as_str)
            .chain([fields.name])
            .find_map(|name| toolchain.programs.get(name));
        let names = chosen.map_or(names, |tool| tool.words[..1].to_vec());
        let mut lacking_modules = Vec::new();
        for name in names.iter().filter(|_| need != Need::Unwanted) {
            for candidate in self.finder(world).candidates(name, &folder) {
                if modules.is_empty() || self.can_import(&candidate, &modules, fields, world)? {
                    return Ok(Value::from(candidate));
                }
                lacking_modules.push(candidate);
            }
        }
        let missing = format!("cannot find the program {}", text::list(&names));
        let what = match lacking_modules.is_empty() {
            true => Missing::Program(names.first().cloned().unwrap_or_default()),
            false => Missing::Modules(modules.clone()),
        };
        let (why, advice) = match lacking_modules.is_empty() {
            true => (missing.clone(), "install it, or put its folder on `PATH`".to_owned()),
            false => (
                format!(
                    "none of {} can import {}",
                    text::list(&lacking_modules),
                    text::list(&modules)
                ),
                "install the missing modules for one of them".into(),
            ),
        };
        if need == Need::Required {
            return Err(fields.lacking(Some(what), why, advice)?.into());
        }
        let places =
            names.iter().flat_map(|name| self.choices.environment.places_of(name, &folder));
        let folders = IndexSet::<_>::from_iter(places.map(|it| path::parent(&it).to_owned()));
        let looked = format!("{why}; looked in {}", Vec::from_iter(folders).join(":"));
        self.modules.note_lack(fields, fields.lacking(Some(what), looked, advice)?);
        Ok(scope::absent(missing))
    }

    fn can_import(
        &mut self,
        python: &str,
        modules: &[String],
        fields: &Fields,
        world: &dyn World,
    ) -> Step<bool> {
        let code = "import sys\nfor module in sys.argv[1:]: __import__(module)";
        let words =
            [python, "-c", code].map(String::from).into_iter().chain(modules.iter().cloned());
        let environment = self.choices.environment.for_scripts(&[]);
        Ok(self
            .ask(script_probe(
                &fields.title(),
                &fields.table.span,
                words.collect(),
                environment,
                world,
            ))?
            .success)
    }
}
