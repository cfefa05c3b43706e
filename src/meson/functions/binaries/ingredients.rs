//! What a target takes in: sources, header folders, objects and libraries.

use super::Blueprint;
use crate::base::{Error, Result, Set, path};
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::{Binary, Dependency, Extracted, Includes, Library, Object, Source};
use crate::meson::{Arg, Call};
use crate::model::{Language, Layout, Linkage};
use indexmap::IndexSet;
use std::rc::Rc;

/// Sources for compilers that tepui does not have.
const FOREIGN: &str = "rs m mm f f90 f95 f03 f08 for ftn F F90 vala vapi gs d cs java swift cu pyx asm nasm masm ll rc sx";

/// From its own keywords and from its dependencies.
#[derive(Default)]
pub struct Ingredients {
    pub sources: Vec<Source>,
    pub includes: Vec<Rc<Includes>>,
    pub objects: Vec<Rc<Extracted>>,
    pub with: Vec<Library>,
    pub whole: Vec<Library>,
    pub external: Vec<Rc<Dependency>>,
    seen: Set<*const Dependency>,
}

impl Ingredients {
    /// Those that it links and this build compiles.
    pub fn libraries(&self) -> impl Iterator<Item = &Rc<Binary>> {
        self.with.iter().chain(&self.whole).filter_map(Library::binary)
    }

    fn add(&mut self, dependency: &Rc<Dependency>) {
        if !self.seen.insert(Rc::as_ptr(dependency)) || !dependency.is_found() {
            return;
        }
        self.sources.extend(dependency.sources.iter().cloned());
        self.includes.extend(dependency.includes.iter().cloned());
        self.objects.extend(dependency.objects.iter().cloned());
        self.with.extend(dependency.link_with.iter().cloned());
        self.whole.extend(dependency.link_whole.iter().cloned());
        self.external.push(dependency.clone());
        dependency.nested.iter().for_each(|nested| self.add(nested));
    }

    /// An archive holds the objects of those that it takes whole. If it is installed, it also
    /// takes whole those that are not.
    fn bundle(&mut self, is_installed: bool) -> Result<()> {
        let (promoted, kept) =
            self.with.drain(..).partition(|library| is_installed && library.is_internal());
        self.with = kept;
        self.whole.extend::<Vec<_>>(promoted);
        let mut seen = Set::default();
        let mut waiting = Vec::from_iter(self.whole.iter().rev().cloned());
        while let Some(library) = waiting.pop() {
            let binary = library
                .binary()
                .ok_or_else(|| unsupported("a custom target's archive inside another"))?;
            if seen.insert(binary.id) {
                self.objects.push(Rc::new(binary.extract_all(true)));
                let inner = binary.linking.with.iter().chain(&binary.linking.whole).rev();
                waiting.extend(inner.filter(|it| is_installed && it.is_internal()).cloned());
            }
        }
        Ok(())
    }
}

/// A target's sources, by what becomes of them.
#[derive(Default)]
pub struct Sorted {
    /// Each source, and its object.
    pub compiles: Vec<(String, String)>,
    pub objects: IndexSet<String>,
    pub libraries: Vec<String>,
    pub headers: Vec<String>,
    /// Those of the custom targets among them.
    pub folders: IndexSet<String>,
    /// Whether a generator writes into the target's own folder.
    pub has_private: bool,
    /// Whether any of its code is C++.
    pub has_cpp: bool,
}

pub fn library(arg: &Arg) -> Result<Library> {
    match arg.object() {
        Some(Object::Binary(binary)) => Ok(Library::Built(binary.clone())),
        Some(Object::Both(shared, archive)) => Ok(Library::Both(shared.clone(), archive.clone())),
        Some(Object::Custom(custom)) if custom.outputs.len() == 1 => {
            Ok(Library::Made(custom.clone(), 0))
        }
        Some(Object::Output(custom, index)) => Ok(Library::Made(custom.clone(), *index)),
        _ => Err(arg.expected("a library of this build")),
    }
}

pub fn libraries(call: &Call, key: &str) -> Result<Vec<Library>> {
    call.list(key).iter().map(library).collect()
}

impl Interpreter<'_> {
    pub(super) fn ingredients(&self, blueprint: &Blueprint) -> Result<Ingredients> {
        let (call, preferred) = (blueprint.call, blueprint.options.text("default_both_libraries"));
        let statically = preferred == "static" || preferred == "auto" && blueprint.is_static();
        let mut all = Ingredients {
            sources: self.sources(&[call.rest(1), call.list("sources")].concat())?,
            includes: self.includes(call)?,
            with: libraries(call, "link_with")?,
            whole: libraries(call, "link_whole")?,
            ..Ingredients::default()
        };
        for arg in call.list("objects") {
            match arg.object() {
                Some(Object::Extracted(extracted)) => all.objects.push(extracted.clone()),
                _ => all.sources.extend(self.sources(&[arg])?),
            }
        }
        for arg in call.list("dependencies").iter().filter(|arg| arg.value != "".into()) {
            let Some(Object::Dependency(dependency)) = arg.object() else {
                return Err(arg.expected("a dependency"));
            };
            all.add(dependency);
        }
        all.with.iter_mut().for_each(|library| *library = library.pick(statically));
        all.whole.iter_mut().for_each(|library| *library = library.pick(true));
        if blueprint.is_static() {
            all.bundle(call.is_on("install")?)?;
        }
        let needs_pic = blueprint.linkage == Linkage::Shared && !blueprint.is_for_windows();
        if let Some(archive) =
            all.libraries().find(|it| needs_pic && it.linkage == Linkage::Static && !it.pic)
        {
            let message = format!(
                "`{}` is not position-independent, and so cannot go into a shared library",
                archive.name
            );
            return Err(Error::invalid(message).hint("give it `pic: true`"));
        }
        Ok(all)
    }

    /// Generators write into `private`.
    pub(super) fn sort_sources(
        &mut self,
        all: &Ingredients,
        private: &str,
        languages: &[Language],
    ) -> Result<Sorted> {
        let (mut sorted, mut files) = (Sorted::default(), IndexSet::new());
        for source in &all.sources {
            match source {
                Source::File(file) => _ = files.insert(file.clone()),
                Source::Made(file) => {
                    sorted.folders.insert(path::parent(file).to_owned());
                    files.insert(file.clone());
                }
                Source::Processed(list) => {
                    sorted.has_private = true;
                    files.extend(self.instantiate(list, private)?);
                }
            }
        }
        let folder = self.source_folder();
        for file in files {
            match (Language::of(&file), path::extension(&file)) {
                (Some(language), _)
                    if !languages.contains(&language) && !Language::is_assembly(&file) =>
                {
                    let error = Error::invalid(format!(
                        "the project has no compiler for `{}`",
                        self.real(&file)
                    ));
                    return Err(error.hint(format!("name `{}` in `project()`", language.key())));
                }
                (Some(language), _) => {
                    let generated = path::below(&file, private).map(|name| format!("@p/{name}"));
                    let name = generated.unwrap_or_else(|| Layout::object_name(&file, &folder));
                    sorted.compiles.push((file, format!("obj/{private}/{name}.o")));
                    sorted.has_cpp |= language == Language::Cpp;
                }
                (_, "o" | "obj") => _ = sorted.objects.insert(file),
                (_, "a" | "so") => sorted.libraries.push(file),
                (_, other) if FOREIGN.split(' ').any(|known| known == other) => {
                    return Err(unsupported(&format!(
                        "sources such as `{}`",
                        path::file_name(&file)
                    )));
                }
                _ => sorted.headers.push(file),
            }
        }
        sorted
            .objects
            .extend(all.objects.iter().flat_map(|extracted| extracted.objects.iter().cloned()));
        sorted.has_cpp |= all.objects.iter().any(|it| it.has_cpp)
            || all.libraries().any(|it| it.has_cpp && it.linkage == Linkage::Static);
        Ok(sorted)
    }
}
