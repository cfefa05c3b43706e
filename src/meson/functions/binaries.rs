//! Executables and libraries: what goes into each. `emit` works out their commands.

use super::project::language_named;
use super::{naming, no_method, side_of};
use crate::base::{Error, Result, Set, limits, path};
use crate::meson::emit::{Declared, What};
use crate::meson::interpreter::{Interpreter, unsupported};
use crate::meson::objects::{
    Binary, Dependency, Extracted, Includes, Library, Linking, Object, Search, Side, Source,
};
use crate::meson::options::{Assignment, Options};
use crate::meson::{Arg, Call, Value};
use crate::model::{Language, Layout, Linkage, PerLanguage};
use indexmap::IndexSet;
use std::rc::Rc;

const KEYWORDS: &str = "build_by_default build_rpath build_subdir dependencies depend_files extra_files \
    gnu_symbol_visibility gui_app implicit_include_directories include_directories install install_dir \
    install_mode install_rpath install_tag link_args link_depends link_early_args link_language link_whole \
    link_with name_prefix name_suffix native objects override_options resources sources target_type \
    win_subsystem export_dynamic implib pie pic prelink version soversion darwin_versions vs_module_defs \
    android_exe_type shortname c_pch cpp_pch";
/// Sources for compilers that tepui does not have.
const FOREIGN: &str = "rs m mm f f90 f95 f03 f08 for ftn F F90 vala vapi gs d cs java swift cu pyx asm nasm masm ll rc sx";

/// What a target takes in, from its own keywords and from its dependencies.
#[derive(Default)]
struct Ingredients {
    sources: Vec<Source>,
    includes: Vec<Rc<Includes>>,
    objects: Vec<Rc<Extracted>>,
    with: Vec<Library>,
    whole: Vec<Library>,
    external: Vec<Rc<Dependency>>,
    seen: Set<*const Dependency>,
}

impl Ingredients {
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

impl Binary {
    fn extract_all(&self, recursive: bool) -> Extracted {
        let own = self.compiles.iter().map(|(_, object)| object);
        Extracted {
            objects: own.chain(self.objects.iter().filter(|_| recursive)).cloned().collect(),
            has_cpp: self.has_cpp,
        }
    }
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

fn visibility(call: &Call, language: Language) -> Result<Vec<String>> {
    Ok(match call.string("gnu_symbol_visibility")?.as_deref() {
        None | Some("") => Vec::new(),
        Some("inlineshidden") => {
            let inlines = (language == Language::Cpp).then(|| "-fvisibility-inlines-hidden".into());
            ["-fvisibility=hidden".into()].into_iter().chain(inlines).collect()
        }
        Some(kind @ ("default" | "internal" | "hidden" | "protected")) => {
            vec![format!("-fvisibility={kind}")]
        }
        Some(other) => return Err(Error::invalid(format!("`{other}` is no visibility"))),
    })
}

fn run_paths(call: &Call, key: &str) -> Result<Vec<String>> {
    Ok(call
        .string(key)?
        .unwrap_or_default()
        .split(':')
        .filter(|it| !it.is_empty())
        .map(String::from)
        .collect())
}

impl Interpreter<'_> {
    pub(super) fn build_target(&mut self, kind: &str, call: &Call) -> Result<Value> {
        let is_of_language = |key: &&str| {
            key.ends_with("_args")
                || ["d_", "rust_", "vala_", "swift_"].iter().any(|it| key.starts_with(it))
        };
        let known = KEYWORDS
            .split_whitespace()
            .chain(call.named.keys().map(|key| &**key).filter(is_of_language));
        call.only(&Vec::from_iter(known))?;
        let mut options = self.project.options.clone();
        options.apply(&Assignment::all_in(call.get("override_options"))?)?;
        let unity = options.text("unity");
        if unity == "on" || unity == "subprojects" && !self.parents.is_empty() {
            return Err(unsupported("unity builds"));
        }
        self.project.has_target = true;
        let chosen = format!("{}_library", options.text("default_library"));
        let mut declare = |linkage, is_module, twin| {
            self.declare_binary(linkage, is_module, twin, &options, call)
        };
        let binary = match if kind == "library" { &chosen } else { kind } {
            "executable" => declare(Linkage::Executable, false, None)?,
            "static_library" => declare(Linkage::Static, false, None)?,
            "shared_library" => declare(Linkage::Shared, false, None)?,
            "shared_module" => declare(Linkage::Shared, true, None)?,
            "both_library" | "both_libraries" => {
                let shared = declare(Linkage::Shared, false, None)?;
                let archive = declare(Linkage::Static, false, Some(shared.clone()))?;
                return Ok(Object::Both(shared, archive).into());
            }
            other => return Err(unsupported(&format!("targets of the type `{other}`"))),
        };
        Ok(Object::Binary(binary).into())
    }

    fn ingredients(&self, call: &Call, statically: bool) -> Result<Ingredients> {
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
        Ok(all)
    }

    /// `twin` is the shared library of a pair, whose objects the static one can take.
    fn declare_binary(
        &mut self,
        linkage: Linkage,
        is_module: bool,
        twin: Option<Rc<Binary>>,
        options: &Options,
        call: &Call,
    ) -> Result<Rc<Binary>> {
        let (name, side, span) = (call.at(0)?.str()?, side_of(call)?, &call.span);
        let is_static = linkage == Linkage::Static;
        let folder =
            path::resolve(&self.build_folder(), &call.string("build_subdir")?.unwrap_or_default());
        let languages = self.languages_for(side)?;
        let os = self.compiler(languages[0], side)?.identity.os;
        let names = naming::names(name, linkage, is_module, &folder, os, call)?;
        self.make_folder(path::parent(&names.output));
        let preferred = options.text("default_both_libraries");
        let mut all =
            self.ingredients(call, preferred == "static" || preferred == "auto" && is_static)?;
        let is_installed = call.flag("install")? == Some(true);
        if is_static {
            all.bundle(is_installed)?;
        }
        let pic = os != "windows"
            && match linkage {
                Linkage::Static => call.flag("pic")?.unwrap_or(options.flag("b_staticpic")),
                _ => linkage == Linkage::Shared,
            };
        let pie = os != "windows"
            && !pic
            && linkage != Linkage::Shared
            && call.flag("pie")?.unwrap_or(options.flag("b_pie"));
        if let Some(archive) =
            all.with.iter().chain(&all.whole).filter_map(Library::binary).find(|it| {
                linkage == Linkage::Shared
                    && os != "windows"
                    && it.linkage == Linkage::Static
                    && !it.pic
            })
        {
            let error = Error::invalid(format!(
                "`{}` is not position-independent, and `{name}` is shared",
                archive.name
            ));
            return Err(error.hint("give it `pic: true`"));
        }

        self.plan.linked_modules.extend(
            all.with.iter().filter_map(Library::binary).filter(|it| it.is_module).map(|it| it.id),
        );

        let private = format!("{}.p", names.output);
        let mut sorted = self.sort_sources(&all.sources, &private, &languages)?;
        let (source_folder, own) = (self.source_folder(), format!("obj/{private}"));
        let object = |source: String| {
            let inside = path::below(&source, &private).map(|name| format!("@p/{name}"));
            let object = format!(
                "{own}/{}.o",
                inside.unwrap_or_else(|| Layout::object_name(&source, &source_folder))
            );
            (source, object)
        };
        let mut compiles: Vec<_> =
            std::mem::take(&mut sorted.compiled).into_iter().map(object).collect();
        let has_own_cpp =
            compiles.iter().any(|(source, _)| Language::of(source) == Some(Language::Cpp));
        let has_cpp = has_own_cpp
            || all.objects.iter().any(|it| it.has_cpp)
            || all
                .with
                .iter()
                .chain(&all.whole)
                .filter_map(Library::binary)
                .any(|it| it.has_cpp && it.linkage == Linkage::Static);
        let mut objects = IndexSet::<String>::from_iter(sorted.objects);
        objects.extend(all.objects.iter().flat_map(|extracted| extracted.objects.iter().cloned()));
        let differs = call
            .named
            .keys()
            .any(|key| key.ends_with("_static_args") || key.ends_with("_shared_args"));
        if let (Some(shared), true, false) = (&twin, pic, differs) {
            compiles.clear();
            objects.extend(shared.extract_all(false).objects);
        }

        let (mut leading, mut arguments) =
            (PerLanguage::<Vec<_>>::default(), PerLanguage::default());
        for &language in &languages {
            leading[language].push(visibility(call, language)?);
            leading[language].extend(self.leading_flags(language, side, options, span)?);
            leading[language]
                .push(Vec::from_iter(pic.then(|| "-fPIC".into()).or(pie.then(|| "-fPIE".into()))));
            arguments[language] = self.own_arguments(language, linkage, options, call)?;
        }
        let implicit = call.flag("implicit_include_directories")? != Some(false);
        let own = [source_folder.clone(), self.build_folder()].into_iter().filter(|_| implicit);
        let search = Search {
            made: sorted.folders.into_iter().filter(|_| implicit).collect(),
            given: std::mem::take(&mut all.includes),
            own: own.chain(sorted.has_private.then_some(private)).collect(),
        };
        let mut linking = self.linking(&all, has_cpp, side, options, is_module, call)?;
        linking.trailing.splice(..0, sorted.libraries);
        linking.leading.extend(kind_flags(linkage, pie, os, call)?);
        let depth = 1 + all
            .with
            .iter()
            .chain(&all.whole)
            .filter_map(Library::binary)
            .map(|it| it.depth)
            .max()
            .unwrap_or(0);
        if depth > limits::MESON_CHAIN {
            return Err(Error::invalid(format!(
                "libraries link each other past the limit of {}",
                limits::MESON_CHAIN
            )));
        }
        let own_folder =
            call.list("install_dir").first().map(|arg| arg.str().map(String::from).ok());
        let is_beside_programs =
            linkage == Linkage::Executable || os == "windows" && !is_static && !is_module;
        let usual = options.folder(if is_beside_programs { "bindir" } else { "libdir" });
        let installed = own_folder.clone().unwrap_or(Some(usual)).filter(|_| is_installed);
        let binary = Rc::new(Binary {
            id: self.plan.targets.len(),
            name: name.into(),
            is_shared_only: &*call.name == "shared_library",
            installed: installed.map(|folder| options.installed(&folder)),
            own_folder: own_folder.flatten(),
            objects: objects.into_iter().collect(),
            headers: sorted.headers,
            external: all.external,
            linkage,
            is_module,
            side,
            names,
            source_folder,
            compiles,
            search,
            leading,
            arguments,
            linking,
            has_cpp,
            pic,
            depth,
        });
        let default = is_installed || call.flag("build_by_default")? != Some(false);
        self.declare(Declared::new(name, span, What::Binary(binary.clone()), default));
        self.install_binary(&binary, call)?;
        Ok(binary)
    }

    /// The languages that a target for `side` can have, C first.
    pub fn languages_for(&self, side: Side) -> Result<Vec<Language>> {
        let is_added = |language: &Language| {
            self.languages.iter().any(|&(known, other)| {
                known == *language && self.machine(other) == self.machine(side)
            })
        };
        let languages = Vec::from_iter(Language::ALL.into_iter().filter(is_added));
        if languages.is_empty() {
            return Err(Error::invalid("the project has no compiler for this machine")
                .hint("name `c` or `cpp` in `project()`"));
        }
        Ok(languages)
    }

    fn sort_sources(
        &mut self,
        sources: &[Source],
        private: &str,
        languages: &[Language],
    ) -> Result<Sorted> {
        let (mut sorted, mut files) = (Sorted::default(), IndexSet::new());
        for source in sources {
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
                (Some(_), _) => _ = sorted.compiled.insert(file),
                (_, "o" | "obj") => sorted.objects.push(file),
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
        Ok(sorted)
    }

    fn own_arguments(
        &self,
        language: Language,
        linkage: Linkage,
        options: &Options,
        call: &Call,
    ) -> Result<Vec<String>> {
        let kind = if linkage == Linkage::Static { "static" } else { "shared" };
        let key = language.key();
        let mut flags = [
            self.flags(call, &format!("{key}_args"))?,
            self.flags(call, &format!("{key}_{kind}_args"))?,
        ]
        .concat();
        // Meson doubles these, and projects count on it.
        flags
            .iter_mut()
            .filter(|flag| flag.starts_with("-D"))
            .for_each(|flag| *flag = flag.replace('\\', "\\\\"));
        if let Some(header) =
            call.list(&format!("{key}_pch")).first().filter(|_| options.flag("b_pch"))
        {
            flags.extend(["-include".into(), self.file(header)?.path.clone()]);
        }
        Ok(flags)
    }

    fn linking(
        &mut self,
        all: &Ingredients,
        has_cpp: bool,
        side: Side,
        options: &Options,
        is_module: bool,
        call: &Call,
    ) -> Result<Linking> {
        let languages = self.languages_for(side)?;
        let links_cpp = all.with.iter().filter_map(Library::binary).any(|it| it.has_cpp)
            || all.external.iter().any(|it| it.needs_cpp);
        let natural = if has_cpp || links_cpp && languages.contains(&Language::Cpp) {
            Language::Cpp
        } else {
            languages[0]
        };
        let language = match call.string("link_language")? {
            Some(name) => {
                language_named(&name).ok_or_else(|| unsupported(&format!("linking as `{name}`")))?
            }
            None => natural,
        };
        let general = [&self.project.flags, &self.global_flags]
            .map(|flags| flags[side as usize].link[language].clone());
        Ok(Linking {
            language,
            early: self.flags(call, "link_early_args")?,
            leading: self.leading_link_flags(language, side, options, is_module)?,
            general: [general.concat(), self.users_flags(language, side, options)?.1].concat(),
            own: self.flags(call, "link_args")?,
            trailing: Vec::from_iter(
                (has_cpp && language == Language::C).then(|| "-lstdc++".into()),
            ),
            with: all.with.clone(),
            whole: all.whole.clone(),
            depends: self
                .paths(&[call.list("link_depends"), call.list("depend_files")].concat())?,
            build_rpath: run_paths(call, "build_rpath")?,
            install_rpath: run_paths(call, "install_rpath")?,
        })
    }

    pub(super) fn binary_method(&mut self, binary: &Rc<Binary>, call: &Call) -> Result<Value> {
        let extracted = |extracted| Object::Extracted(Rc::new(extracted)).into();
        Ok(match &*call.name {
            "name" => binary.name.as_str().into(),
            "full_path" | "path" => self.real(&binary.names.output).into(),
            "outdir" => path::parent(&binary.names.output).into(),
            "found" => true.into(),
            "private_dir_include" => {
                let private = format!("{}.p", binary.names.output);
                Object::Includes(Rc::new(Includes {
                    folders: vec![(private, None)],
                    system: false,
                }))
                .into()
            }
            "extract_all_objects" => {
                extracted(binary.extract_all(call.flag("recursive")? == Some(true)))
            }
            "extract_objects" => {
                let mut objects = Vec::new();
                for arg in &call.positional {
                    let files = match (&arg.value, arg.object()) {
                        (Value::Str(name), _) => {
                            vec![self.portable(&path::join(
                                &self.world().roots().real(&binary.source_folder),
                                name,
                            ))]
                        }
                        (_, Some(Object::Processed(list))) => {
                            list.outputs_in(&format!("{}.p", binary.names.output))
                        }
                        _ => self.paths(std::slice::from_ref(arg))?,
                    };
                    for file in files.iter().filter(|file| Language::of(file).is_some()) {
                        let compile = binary.compiles.iter().find(|(source, _)| source == file);
                        let missing = || {
                            arg.span.error(format!(
                                "`{}` is no source of `{}`",
                                self.real(file),
                                binary.name
                            ))
                        };
                        objects.push(compile.ok_or_else(missing)?.1.clone());
                    }
                }
                extracted(Extracted { objects, has_cpp: binary.has_cpp })
            }
            _ => return Err(no_method("build target", call)),
        })
    }
}

/// A target's sources, by what becomes of them.
#[derive(Default)]
struct Sorted {
    compiled: IndexSet<String>,
    objects: Vec<String>,
    libraries: Vec<String>,
    headers: Vec<String>,
    /// Those of the custom targets among them.
    folders: IndexSet<String>,
    /// Whether a generator writes into the target's own folder.
    has_private: bool,
}

/// What makes a link give this kind of file.
fn kind_flags(linkage: Linkage, pie: bool, os: &str, call: &Call) -> Result<Vec<String>> {
    let windows = os == "windows";
    if windows && call.get("vs_module_defs").is_some() {
        return Err(unsupported("`vs_module_defs`"));
    }
    let mut flags: Vec<String> = Vec::new();
    if linkage == Linkage::Shared {
        flags.extend(["-shared".into()].into_iter().chain((!windows).then(|| "-fPIC".into())));
    } else {
        let exports = call.flag("export_dynamic")? == Some(true)
            || call.get("implib").is_some_and(|it| it.value != false.into());
        flags.extend(exports.then(|| {
            if windows { "-Wl,--export-all-symbols" } else { "-Wl,--export-dynamic" }.into()
        }));
        flags.extend(pie.then(|| "-pie".into()));
        let subsystem = call
            .string("win_subsystem")?
            .or(call.flag("gui_app")?.filter(|on| *on).map(|_| "windows".into()));
        flags.extend(
            subsystem
                .filter(|_| windows)
                .map(|name| format!("-Wl,--subsystem,{}", name.replace(',', ":"))),
        );
    }
    Ok(flags)
}
