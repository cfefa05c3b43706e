//! What a recipe's own targets get when they use a Meson library, or a variable with a dependency.

use super::product::{external, linked};
use super::{Makers, uses};
use crate::base::{Roots, path};
use crate::meson::Value;
use crate::meson::dependencies::closure;
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Binary, Object, Side, Source};
use crate::model::{Body, Interface, Language, Linkage, Product, Reach, Settings, Target, Use};

/// Sorts header folders and macros from other flags, which it gives back.
fn settings<'a>(flags: impl IntoIterator<Item = &'a String>) -> (Settings, Vec<String>) {
    let (mut settings, mut others) = (Settings::default(), Vec::new());
    for flag in flags {
        let lists = [
            ("-I", &mut settings.include),
            ("-isystem", &mut settings.system_include),
            ("-D", &mut settings.defines),
        ];
        match lists
            .into_iter()
            .find(|(option, _)| flag.len() > option.len() && flag.starts_with(option))
        {
            Some((option, list)) => list.push(flag[option.len()..].to_owned()),
            None => others.push(flag.clone()),
        }
    }
    (settings, others)
}

/// Its headers are read as its own sources read them. An archive also brings what it links.
pub fn of_library(
    binary: &Binary,
    product: &Product,
    used: &mut Vec<Use>,
    makers: &Makers,
) -> Settings {
    let flags = product.flags.0.iter().find(|flags| !flags.is_empty());
    let (mut public, _) = settings(flags.into_iter().flatten());
    public.defines.retain(|define| define != "NDEBUG");
    if binary.linkage == Linkage::Static {
        let files = Vec::from_iter(linked(binary).iter().map(|library| library.file().to_owned()));
        used.extend(uses(&files, &[], Reach::Private, makers));
        public.flags.link = external(binary)
            .iter()
            .flat_map(|dependency| dependency.link.iter().cloned())
            .collect();
    }
    public
}

pub fn of_variables(it: &Interpreter, makers: &Makers) -> Vec<Target> {
    let project = &it.project.flags[Side::Host as usize].compile;
    let mut variables =
        Vec::from_iter(it.project.variables.iter().filter_map(|(name, value)| match value {
            Value::Object(Object::Dependency(dependency)) => Some((name, dependency)),
            _ => None,
        }));
    variables.sort_by_key(|(name, _)| *name);
    let export = |(name, dependency): (&std::sync::Arc<str>, _)| {
        let all = closure(std::slice::from_ref(dependency));
        let folders = Vec::from_iter(
            all.iter()
                .flat_map(|one| &one.includes)
                .flat_map(|includes| it.include_flags(includes)),
        );
        let macros = project[Language::C].iter().filter(|flag| flag.starts_with("-D"));
        let (mut public, others) =
            settings(folders.iter().chain(macros).chain(all.iter().flat_map(|one| &one.compile)));
        public.flags.compile.0.fill(others);
        public.flags.link = all.iter().flat_map(|one| one.link.iter().cloned()).collect();
        let (mut sources, mut headers) = (Vec::new(), Vec::new());
        for source in all.iter().flat_map(|one| &one.sources) {
            let (Source::File(file) | Source::Made(file)) = source else { continue };
            public.include.extend(
                matches!(source, Source::Made(_)).then(|| path::or_dot(path::parent(file)).into()),
            );
            if Language::of(file).is_some() {
                sources.push(file.clone())
            } else if Roots::is_built(file) {
                headers.push(file.clone())
            }
        }
        let libraries = all.iter().flat_map(|one| one.link_with.iter().chain(&one.link_whole));
        let libraries = Vec::from_iter(libraries.map(|library| library.file().to_owned()));
        let used = [
            uses(&libraries, &[], Reach::Public, makers),
            uses(sources.iter().chain(&headers), &[], Reach::Order, makers),
        ];
        let body = Body::Interface(Interface::Bundle { headers, sources });
        Target {
            name: name.to_string(),
            span: it.task.span.clone(),
            body,
            layout: it.layout(Side::Host),
            uses: used.concat(),
            public,
        }
    };
    variables.into_iter().map(export).collect()
}
