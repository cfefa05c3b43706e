//! `tepui import`: from a request to a recipe that needs no Meson files.

use super::Session;
use super::load::Loaded;
use crate::base::{Error, Result, limits, path, text};
use crate::events::Event;
use crate::import::{self, Task};
use crate::lower::Manner;
use crate::model::{Language, Machine, Project, TargetId};
use crate::sys::fs;
use indexmap::IndexMap;

impl Session<'_> {
    /// Gives a recipe for these targets and tests of a Meson project, or for its default targets.
    /// With `file` it also writes it there, unless that exists.
    pub fn import(&self, names: &[String], file: Option<&str>) -> Result<String> {
        let file = file.map(|file| path::resolve(&self.settings.here, file));
        let check = |file: &str| match fs::exists(file) {
            true => Err(Error::invalid(format!("`{file}` exists")).hint("name a new file")),
            false => Ok(()),
        };
        file.as_deref().map(check).transpose()?;
        let imported = self.load_one(Manner::default(), true, |loaded| {
            let (site, roots) = (loaded.site, &loaded.site.disk.roots);
            if !site.inputs.recipe.has_meson() {
                return Err(Error::invalid("this is no Meson project")
                    .hint("`import` needs a `meson.build`, or a recipe with `[meson]`"));
            }
            let home = file.as_deref().map(|file| real_folder(path::parent(file)));
            let chosen: Result<Vec<_>> =
                names.iter().map(|it| named(&loaded.project, it)).collect();
            let folders = self.environment.search_path();
            import::import(&Task {
                project: &loaded.project,
                roots,
                // As the recipe pins them, whatever checkouts stand in for them now.
                sources: self.resolver(&site.inputs, site.variant)?.sources(),
                home: home.as_ref().unwrap_or(&site.inputs.project),
                chosen: &chosen?.concat(),
                circumstances: self.circumstances(loaded),
                is_file: &|file| fs::is_file(&roots.real(file)),
                read: &|file| fs::read_input(&roots.real(file), limits::EMBED_BYTES),
                find_program: &|name| {
                    folders.iter().map(|folder| path::join(folder, name)).find(|it| fs::is_file(it))
                },
            })
        })?;
        if let Some(file) = file.filter(|_| !self.request.dry_run) {
            check(&file)?;
            fs::write_output(&file, imported.recipe.as_bytes())?;
        }
        for line in &imported.frozen {
            (self.listener)(&Event::Note { message: &format!("froze {line}") });
        }
        imported.changes.iter().for_each(|message| (self.listener)(&Event::Warning { message }));
        Ok(imported.recipe)
    }

    fn circumstances(&self, loaded: &Loaded) -> Vec<String> {
        let mut lines = Vec::new();
        let compilers = &loaded.tools[Machine::Target as usize].compilers;
        for language in Language::ALL {
            lines.extend(compilers[language].as_ref().map(|compiler| {
                let it = &compiler.identity;
                let (title, family) = (language.title(), it.family());
                format!("{title} flags: for {family} {} on {} {}", it.version, it.arch, it.os)
            }));
        }
        let given = self.settings.options.iter().map(|it| (&it.name, &it.value));
        let all = loaded.options.iter().map(|it| (&it.name, &it.value));
        let mut options = IndexMap::new();
        for (name, value) in given.chain(all) {
            options.insert(name.replace('-', "_"), format!("{name}={value}"));
        }
        lines.push(format!("options: {}", Vec::from_iter(options.into_values()).join(" ")));
        let probes = text::count(loaded.probes.len(), "probe");
        lines.push(format!("results of {probes}, and with them which dependencies there are"));
        lines
    }
}

/// Through any links, although its last parts may not exist yet.
fn real_folder(folder: &str) -> String {
    let real = |above| Some(path::join(&fs::canonical(above).ok()?, path::below(folder, above)?));
    path::upward(folder).find_map(real).unwrap_or_else(|| folder.to_owned())
}

fn named(project: &Project, name: &str) -> Result<Vec<TargetId>> {
    let matching = project.named().filter(|(_, target)| target.is_called(name));
    // A test comes along with a program of its name anyway.
    let (tests, others): (Vec<_>, Vec<_>) = matching.partition(|(_, it)| it.kind() == "test");
    let found = if others.is_empty() { tests } else { others };
    if found.is_empty() {
        let error = Error::invalid(format!("unknown target `{name}`"));
        let known = project.named().map(|(_, target)| target.name.as_str());
        return Err(error.hint("`tepui list` shows the targets").suggest(name, known));
    }
    Ok(found.into_iter().map(|(id, _)| id).collect())
}
