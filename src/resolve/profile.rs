//! Profiles: the built-in ones, and those that a recipe adds or adjusts.

use super::fields::Fields;
use super::{Resolver, Step, World};
use crate::base::{Error, Result};
use crate::model::{Profile, Settings};
use crate::recipe::Kind;
use minijinja::Value;

pub const LEVELS: [&str; 7] = ["0", "1", "2", "3", "s", "z", "g"];

/// Name, optimization, debug information, `NDEBUG`, and sanitizer.
pub const BUILTIN: [(&str, &str, bool, bool, Option<&str>); 7] = [
    ("debug", "0", true, false, None),
    ("debugoptimized", "2", true, false, None),
    ("release", "3", false, true, None),
    ("minsize", "s", false, true, None),
    ("asan", "1", true, false, Some("address")),
    ("ubsan", "1", true, false, Some("undefined")),
    ("tsan", "1", true, false, Some("thread")),
];

fn builtin(name: &str) -> Option<Profile> {
    let &(name, optimization, debug, ndebug, sanitizer) =
        BUILTIN.iter().find(|profile| profile.0 == name)?;
    let mut settings = Settings::default();
    if let Some(sanitizer) = sanitizer {
        // A finding has to fail its test.
        let flags = [
            &format!("-fsanitize={sanitizer}"),
            "-fno-sanitize-recover=all",
            "-fno-omit-frame-pointer",
        ];
        settings.flags.compile.0.fill(flags.map(String::from).into());
    }
    Some(Profile { name: name.into(), optimization: optimization.into(), debug, ndebug, settings })
}

impl Resolver<'_> {
    /// Defines each built-in profile that the recipe leaves alone, and checks the chosen name.
    pub(super) fn offer_builtin_profiles(&mut self) -> Result<()> {
        let tables = self.recipe.tables.iter().filter(|table| table.kind == Kind::Profile);
        let own: Vec<&str> = tables.map(|table| table.name.as_str()).collect();
        let names = BUILTIN.map(|profile| profile.0);
        for name in names.iter().filter(|name| !own.contains(name)) {
            self.leave_out_profile(name)?;
        }
        let chosen = self.choices.profile;
        if !own.contains(&chosen) && !names.contains(&chosen) {
            return Err(Error::invalid(format!("unknown profile `{chosen}`"))
                .suggest(chosen, own.into_iter().chain(names)));
        }
        Ok(())
    }

    /// Without its table a built-in profile stays as it is, and any other cannot be chosen.
    pub(super) fn leave_out_profile(&mut self, name: &str) -> Result<()> {
        match builtin(name) {
            Some(profile) => self.define_profile(profile),
            None if name == self.choices.profile => {
                let error =
                    Error::invalid(format!("profile `{name}` is switched off by its `when`"));
                return Err(error
                    .at(&self.declared[&(Kind::Profile, name.to_owned())])
                    .hint("choose another"));
            }
            None => {}
        }
        Ok(())
    }

    pub(super) fn profile(&mut self, fields: &Fields, world: &dyn World) -> Step<()> {
        let mut profile = match (fields.text("inherits")?, builtin(fields.name)) {
            (None, Some(profile)) => profile,
            (parent, _) => {
                let parent = parent.unwrap_or_else(|| BUILTIN[0].0.into());
                fields.scope.get(Kind::Profile, &parent, fields.span("inherits"))?;
                self.profiles[&parent].clone()
            }
        };
        profile.name = fields.name.to_owned();
        if fields.has("optimization") {
            let levels = LEVELS.map(|level| (level, level));
            profile.optimization = fields.choice("optimization", &levels)?.to_owned();
        }
        profile.debug = fields.switch("debug")?.unwrap_or(profile.debug);
        profile.ndebug = fields.switch("ndebug")?.unwrap_or(profile.ndebug);
        let mut added = fields.settings("", &fields.place(world)?)?;
        profile.settings.defines.append(&mut added.defines);
        profile
            .settings
            .flags
            .lists()
            .zip(added.flags.lists())
            .for_each(|(flags, more)| flags.append(more));
        self.define_profile(profile);
        Ok(())
    }

    fn define_profile(&mut self, profile: Profile) {
        if profile.name == self.choices.profile {
            let fields = [
                ("name", Value::from(&profile.name)),
                ("optimization", Value::from(&profile.optimization)),
                ("debug", Value::from(profile.debug)),
                ("ndebug", Value::from(profile.ndebug)),
            ];
            self.scope.define_global("profile", fields);
        }
        self.scope.define(Kind::Profile, &profile.name, Value::from(true));
        self.profiles.insert(profile.name.clone(), profile);
    }
}
