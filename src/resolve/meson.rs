//! The `[meson]` table: hands a project to the Meson front end, and names its targets in the recipe.

use super::fields::Fields;
use super::{Resolver, Step, World, expression, options, scope};
use crate::base::{Span, path};
use crate::meson::{self, Evaluated, Task};
use crate::model::{Body, Target};
use crate::probe::{Finder, Given};
use crate::recipe::{Kind, MESON_FILE};
use minijinja::Value;

/// The kind of table that a target would have, if a recipe can name it.
pub fn kind_of(target: &Target) -> Option<Kind> {
    Kind::named(target.kind()).filter(|kind| *kind != Kind::Test)
}

fn words(value: &Value, span: &Span) -> Step<Vec<String>> {
    let items = if expression::is_list(value) {
        Vec::from_iter(value.try_iter().into_iter().flatten())
    } else {
        vec![value.clone()]
    };
    items
        .iter()
        .map(|item| Ok(expression::to_text(item).map_err(|error| error.at(span))?))
        .collect()
}

impl Resolver<'_> {
    pub(super) fn meson(&mut self, fields: &Fields, world: &dyn World) -> Step<()> {
        let here = fields.table.body.folder();
        let (folder, span) = (
            path::resolve(here, &fields.text("source")?.unwrap_or_default()),
            fields.span("source"),
        );
        if !world.is_file(&world.roots().portable(&path::join(&folder, MESON_FILE))) {
            let error = span.error(format!("cannot find `{MESON_FILE}` in `{folder}`"));
            return Err(error.hint("`source` is the top folder of a Meson project").into());
        }
        let (mut presets, mut programs) = (Vec::new(), Vec::new());
        for (name, value) in fields.map("options")? {
            let value = words(&value, &name.span)?.join(",");
            presets.push(Given { name: name.text, value, span: Some(name.span), shared: false });
        }
        for (name, value) in fields.map("programs")? {
            let mut command = words(&value, &name.span)?;
            let program =
                command.first_mut().ok_or_else(|| name.span.error("this names no program"))?;
            if program.contains('/') {
                *program = path::resolve(here, program);
            }
            programs.push((name.text, command));
        }
        let variables = fields.passed_variables(world)?;
        let is_recipes = |given: &&Given| {
            self.declared.contains_key(&(Kind::Option, options::canonical(&given.name)))
        };
        let given = self.choices.toolchain.meson_options.iter().map(|(name, value)| Given {
            name: name.clone(),
            value: value.clone(),
            span: None,
            shared: true,
        });
        let given: Vec<Given> = given
            .chain(self.choices.options.iter().filter(|given| !is_recipes(given)).cloned())
            .collect();
        fields.scope.get(Kind::Profile, self.choices.profile, span)?;
        let finder = self.finder(world);
        let evaluated = meson::evaluate(&Task {
            folder: &folder,
            span,
            finders: [finder, Finder { toolchain: self.choices.build_toolchain, ..finder }],
            presets: &presets,
            options: &given,
            profile: self.choices.is_profile_chosen.then(|| &self.profiles[self.choices.profile]),
            programs: &programs,
            variables: &variables,
            survey: self.choices.survey,
            exports: self
                .recipe
                .tables
                .iter()
                .any(|table| matches!(table.kind, Kind::Library | Kind::Executable)),
        })?;
        self.adopt(evaluated, world);
        Ok(())
    }

    /// A table of the recipe's keeps its name, and so does the first of Meson's targets to have one.
    fn adopt(&mut self, evaluated: Evaluated, world: &dyn World) {
        let mut names = Vec::new();
        for &id in evaluated.named.iter().chain(&evaluated.exported) {
            let target = &evaluated.targets[id.0];
            let Some(key) = kind_of(target).map(|kind| (kind, target.name.clone())) else {
                continue;
            };
            let is_written =
                self.recipe.tables.iter().any(|table| (table.kind, &table.name) == (key.0, &key.1));
            if is_written || self.declared.contains_key(&key) {
                continue;
            }
            let file = match &target.body {
                Body::Step(step) => step.outputs.first().map(|file| path::parent(file).to_owned()),
                _ => target.binary_file(),
            };
            let value = file.map_or_else(
                || scope::record(&key.0.title(&key.1), []),
                |file| world.roots().real(&file).into(),
            );
            self.scope.define(key.0, &key.1, value);
            self.declared.insert(key.clone(), target.span.clone());
            names.push((key, id));
        }
        self.options.extend(evaluated.options.iter().cloned());
        let Evaluated { targets, named, default, delivery, frozen, remarks, .. } = evaluated;
        self.foreign = super::edges::Foreign {
            targets,
            names,
            named,
            default,
            delivery: Some(delivery),
            frozen,
            remarks,
        };
    }
}
