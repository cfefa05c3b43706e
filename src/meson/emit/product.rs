//! The compile and link lines of a library or an executable, in Meson's order.

use super::arguments::{Arguments, is_library};
use super::headers::Headers;
use crate::base::{Roots, Set, path};
use crate::meson::interpreter::Interpreter;
use crate::meson::objects::{Binary, Dependency, Includes, Library, Origin};
use crate::model::{Language, Linkage, PerLanguage, Product};
use crate::toolchain::Compiler;
use indexmap::{IndexMap, IndexSet};
use std::rc::Rc;

/// The libraries given, and those that archives among them link, each before what it links and with
/// whether it is taken whole. An installed archive holds the `internal` ones below it already.
pub fn reached(
    with: &[Library],
    whole: &[Library],
    internal: bool,
    visited: &mut Set<(usize, bool)>,
) -> Vec<(Library, bool)> {
    let mut all = Vec::new();
    for (library, is_whole) in
        with.iter().map(|it| (it, false)).chain(whole.iter().map(|it| (it, true)))
    {
        all.extend(
            (is_whole || internal || !library.is_internal()).then(|| (library.clone(), is_whole)),
        );
        let internal = internal && library.is_internal();
        if let Some(archive) =
            library.binary().filter(|it| library.is_static() && visited.insert((it.id, internal)))
        {
            all.extend(reached(&archive.linking.with, &archive.linking.whole, internal, visited));
        }
    }
    all
}

/// The files of the shared libraries that `binary` is or loads, however indirectly.
pub fn shared_libraries(binary: &Rc<Binary>) -> Vec<String> {
    let (mut seen, mut files) = (Set::default(), IndexSet::new());
    let mut waiting = vec![Library::Built(binary.clone())];
    while let Some(library) = waiting.pop() {
        match library.binary() {
            Some(it) if seen.insert(it.id) => {
                files.extend((it.linkage == Linkage::Shared).then(|| it.names.output.clone()));
                waiting.extend(it.linking.with.iter().chain(&it.linking.whole).rev().cloned());
            }
            Some(_) => {}
            None => files.extend((!library.is_static()).then(|| library.file().to_owned())),
        }
    }
    files.into_iter().collect()
}

/// What goes on the link line of `binary`, other than the archives that it takes whole.
pub fn linked(binary: &Binary) -> Vec<Library> {
    let (mut all, mut visited) = (IndexMap::new(), Set::default());
    for library in binary.linking.with.iter().chain(&binary.linking.whole) {
        all.entry(library.file().to_owned()).or_insert_with(|| library.clone());
        if let Some(archive) = library.binary().filter(|_| library.is_static()) {
            let inner = reached(
                &archive.linking.with,
                &archive.linking.whole,
                library.is_internal(),
                &mut visited,
            );
            for (library, _) in inner.into_iter().filter(|(_, is_whole)| !is_whole) {
                all.entry(library.file().to_owned()).or_insert(library);
            }
        }
    }
    all.retain(|file, _| binary.linking.whole.iter().all(|whole| whole.file() != file));
    all.into_values().collect()
}

/// Its own dependencies, then those of each archive that it links.
pub fn external(binary: &Binary) -> Vec<Rc<Dependency>> {
    let (mut all, mut seen) = (Vec::new(), Set::default());
    let mut waiting = vec![binary];
    while let Some(next) = waiting.pop() {
        if seen.insert(next.id) {
            all.extend(next.external.iter().cloned());
            let inner = next.linking.with.iter().chain(&next.linking.whole).rev();
            waiting.extend(
                inner.filter(|it| it.is_static()).filter_map(|it| it.binary().map(|it| &**it)),
            );
        }
    }
    let mut seen = Set::default();
    all.retain(|dependency| seen.insert(Rc::as_ptr(dependency)));
    all
}

fn compile_flags(it: &Interpreter, binary: &Binary, language: Language) -> Vec<String> {
    let mut flags = Arguments::default();
    let folder = |folder: &String| format!("-I{}", path::or_dot(folder));
    binary.leading[language].iter().for_each(|batch| flags.add(batch));
    binary.external.iter().rev().for_each(|dependency| flags.add(&dependency.compile));
    flags.add(&Vec::from_iter(binary.search.made.iter().map(folder)));
    for includes in binary.search.given.iter().rev() {
        for pair in includes.folders.iter().rev() {
            let one = Includes { folders: vec![pair.clone()], system: includes.system };
            it.include_flags(&one).iter().rev().for_each(|flag| flags.add([flag]));
        }
    }
    flags.add(&binary.arguments[language]);
    binary.search.own.iter().for_each(|own| flags.add([&folder(own)]));
    let mut flags = flags.finish();
    if binary.compiles.iter().any(|(source, _)| path::is_within(source, Roots::WRAPS)) {
        flags.insert(0, format!("-ffile-prefix-map={}/=", Roots::WRAPS));
    }
    flags
}

/// Whether the loader looks in `folder` by itself.
fn is_system_folder(folder: &str) -> bool {
    let inside = folder.trim_start_matches("/usr");
    ["/lib", "/lib64", "/lib32"].contains(&inside)
        || path::parent(inside) == "/lib" && inside.contains("-linux-")
}

fn run_paths(
    it: &Interpreter,
    binary: &Binary,
    shared: &[String],
    external: &[Rc<Dependency>],
) -> Vec<String> {
    let home = path::parent(&binary.names.output);
    let found = external
        .iter()
        .filter(|it| matches!(it.origin, Origin::Library | Origin::PkgConfig))
        .flat_map(|it| &it.link);
    let found =
        found.filter(|word| is_library(word) && !word.starts_with('-') && !word.ends_with(".a"));
    let folders = shared
        .iter()
        .chain(found)
        .map(|file| path::parent(file))
        .filter(|folder| !is_system_folder(folder));
    let spelled = folders.map(|folder| match Roots::is_built(folder) {
        true => path::join("$ORIGIN", &path::relative(folder, home)),
        false => it.real(folder),
    });
    IndexSet::<String>::from_iter(spelled.chain(binary.linking.build_rpath.iter().cloned()))
        .into_iter()
        .collect()
}

pub fn of(it: &Interpreter, binary: &Rc<Binary>, headers: &Headers) -> Product {
    let (names, linking) = (&binary.names, &binary.linking);
    let has =
        |language| binary.compiles.iter().any(|(source, _)| Language::of(source) == Some(language));
    let assembler =
        if binary.leading[Language::C].is_empty() { Language::Cpp } else { Language::C };
    let mut flags = PerLanguage::<Vec<String>>::default();
    for language in Language::ALL.into_iter().filter(|&language| has(language)) {
        let language = if language == Language::C { assembler } else { language };
        flags[language] = compile_flags(it, binary, language);
    }
    let mut product = Product {
        linkage: binary.linkage,
        output: names.output.clone(),
        aliases: names.aliases.clone(),
        import_library: names.import_library.clone(),
        compiles: binary.compiles.clone(),
        headers: headers.of(binary, flags.0.iter().flatten()),
        objects: binary
            .compiles
            .iter()
            .map(|(_, object)| object)
            .chain(&binary.objects)
            .cloned()
            .collect(),
        linker: linking.language,
        link_flags: Default::default(),
        link_inputs: Vec::new(),
        run_paths: Default::default(),
        flags,
        assembler,
    };
    if binary.linkage == Linkage::Static {
        return product;
    }

    let (libraries, external) = (linked(binary), external(binary));
    let shared =
        Vec::from_iter(shared_libraries(binary).into_iter().filter(|file| *file != names.output));
    // An executable's symbols are there by the time that its module is loaded.
    let files = |all: &[Library]| {
        let linkable = all.iter().filter(|it| {
            it.binary().is_none_or(|it| {
                it.linkage != Linkage::Executable || it.names.import_library.is_some()
            })
        });
        Vec::from_iter(linkable.map(|library| library.file().to_owned()))
    };
    let mut line = Arguments::default();
    line.add(&linking.leading);
    // A module that is linked to is found again only by its name.
    let soname = names.soname.clone().or(it
        .plan
        .linked_modules
        .contains(&binary.id)
        .then(|| path::file_name(&names.output).into()));
    line.add(
        &soname.map(|name| Compiler::linker_option(&format!("-soname={name}"))).unwrap_or_default(),
    );
    if !linking.whole.is_empty() {
        line.add(
            &[
                vec!["-Wl,--whole-archive".into()],
                files(&linking.whole),
                vec!["-Wl,--no-whole-archive".into()],
            ]
            .concat(),
        );
    }
    line.add(&linking.general);
    let search =
        IndexSet::<&str>::from_iter(shared.iter().map(|file| path::or_dot(path::parent(file))));
    search
        .iter()
        .for_each(|folder| line.add(&Compiler::linker_option(&format!("-rpath-link={folder}"))));
    line.add(&files(&libraries));
    line.add(&linking.own);
    external.iter().for_each(|dependency| line.add_in_order(&dependency.link));
    line.add(&linking.trailing);
    let mut line = line.finish();
    if let (Some(first), Some(last)) = (
        line.iter().position(|word| is_library(word)),
        line.iter().rposition(|word| is_library(word)),
    ) {
        line.insert(last + 1, "-Wl,--end-group".into());
        line.insert(first, "-Wl,--start-group".into());
    }

    let all = || libraries.iter().chain(&linking.whole);
    let aliases = all()
        .filter_map(Library::binary)
        .flat_map(|it| it.names.aliases.iter().map(|(link, _)| link.clone()));
    product.link_inputs = all()
        .map(|it| it.file().to_owned())
        .chain(aliases)
        .chain(linking.depends.iter().cloned())
        .collect();
    product.link_inputs.extend(linking.trailing.iter().cloned());
    product.link_flags = [linking.early.clone(), line];
    if !it.layout(binary.side).windows {
        product.run_paths =
            [run_paths(it, binary, &shared, &external), linking.install_rpath.clone()];
    }
    product
}
