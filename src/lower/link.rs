//! Archives and links.

use super::binary::Object;
use super::handover::{self, Share};
use super::{Lowering, usage};
use crate::base::{Result, path};
use crate::graph::{Action, ActionId, Command, Style, Verb, Words, Work};
use crate::model::{Binary, Body, Language, Linkage, Reach, Target, TargetId};
use crate::toolchain::Compiler;
use indexmap::IndexSet;

/// From `bin` or `lib` to the shared libraries.
pub const RUN_PATH: &str = "../lib";

fn taking(objects: &[Object], action: Action) -> Action {
    let (inputs, after) = objects.iter().cloned().unzip();
    Action { inputs, after, ..action }
}

fn names(files: &[Object]) -> Vec<String> {
    files.iter().map(|(file, _)| file.to_string()).collect()
}

/// A library without a `SONAME` would be loaded by the path that it is linked by. And the program
/// names it even if only another library calls it, since that has no run path to it.
fn load_flags(library: &str) -> [String; 4] {
    [
        format!("-L{}", path::parent(library)),
        "-Wl,--push-state,--no-as-needed".into(),
        format!("-l:{}", path::file_name(library)),
        "-Wl,--pop-state".into(),
    ]
}

/// The name that programs load a shared library by.
pub fn loaded_name(target: &Target, binary: &Binary) -> String {
    let file = target.layout.binary(Linkage::Shared, &target.name);
    match binary.version.as_ref().filter(|_| !target.layout.windows) {
        Some(version) => format!("{}.{}", path::file_name(&file), version.interface),
        None => path::file_name(&file).to_owned(),
    }
}

impl Lowering<'_> {
    /// A call of a program that works on objects, and is no compiler.
    pub(super) fn object_tool(
        &self,
        program: &Result<Vec<String>>,
        target: &Target,
        arguments: &[&str],
    ) -> Result<Command> {
        let program = program.clone().map_err(|error| error.at(&target.span))?;
        let style = Style::Tool { program_words: program.len(), unkeyed: Words::from_iter([]) };
        Ok(Command::new(program.into_iter().collect(), self.tools().environment.clone(), style)
            .with(arguments))
    }

    pub(super) fn archive(
        &mut self,
        target: &Target,
        objects: &[Object],
        lto: bool,
    ) -> Result<ActionId> {
        let output = self.layout.binary(Linkage::Static, &target.name);
        let action = self.archive_action(target, &output, &names(objects), lto)?;
        self.graph.add(taking(objects, action))
    }

    pub(super) fn archive_action(
        &self,
        target: &Target,
        output: &str,
        objects: &[String],
        lto: bool,
    ) -> Result<Action> {
        let mut work = Work::Archive;
        // Only the compiler's own plug-in can list the symbols of such objects.
        if lto {
            let mut command =
                self.object_tool(&self.tools().archiver, target, &["qcsD", output])?;
            command.own.extend(objects.iter().cloned());
            work = command.into();
        }
        Ok(Action::making(Verb::Archive, output, &target.span, work))
    }

    /// The link, and for a library with a version a copy under the name that it is loaded by.
    pub(super) fn link_in_place(&mut self, id: TargetId, binary: &Binary) -> Result<Vec<ActionId>> {
        let target = &self.project[id];
        let output = self.layout.binary(binary.linkage, &target.name);
        // A library of another front end or build system lies in a folder of its own.
        let elsewhere = usage::linked(self.project, id).into_iter().flat_map(|used| {
            let other = &self.project[used];
            match &other.body {
                Body::Product(product) if product.linkage == Linkage::Shared => {
                    vec![product.output.clone()]
                }
                _ => handover::share(other).foreign,
            }
        });
        let elsewhere =
            elsewhere.map(|file| path::relative(path::parent(&file), path::parent(&output)));
        let run_paths: IndexSet<String> = [RUN_PATH.into()].into_iter().chain(elsewhere).collect();
        let link = self.link(id, binary, &output, &Vec::from_iter(run_paths))?;
        let loaded = path::join(path::parent(&output), &loaded_name(target, binary));
        if binary.linkage == Linkage::Executable || loaded == output {
            return Ok(vec![link]);
        }
        let copy = Action::making(Verb::Copy, &loaded, &target.span, Work::Copy);
        Ok(vec![link, self.graph.add(taking(&[(output.into(), link)], copy))?])
    }

    /// `run_paths` lead from the output's folder to the shared libraries that it needs, if any.
    pub(super) fn link(
        &mut self,
        id: TargetId,
        binary: &Binary,
        output: &str,
        run_paths: &[String],
    ) -> Result<ActionId> {
        let (project, tools) = (self.project, self.tools());
        let target = &project[id];
        let linked = usage::linked(project, id);
        let is_cpp = |&other: &TargetId| {
            self.has_cpp[other.0] && (other == id || !usage::is_shared(&project[other]))
        };
        let language =
            if linked.iter().chain([&id]).any(is_cpp) { Language::Cpp } else { Language::C };

        let mut libraries: Vec<Object> = Vec::new();
        let mut loaded: Vec<Object> = Vec::new();
        let mut after_files = [&binary.private.flags.link[..], &target.public.flags.link].concat();
        for &used in &linked {
            let Share { files, foreign, flags } = handover::share(&project[used]);
            let made = |file: &String| {
                let last = self.goals[used.0].last().expect("a library has an action");
                (file.as_str().into(), *last)
            };
            libraries.extend(files.iter().map(made));
            loaded.extend(foreign.iter().map(made));
            after_files.extend(foreign.iter().flat_map(|file| load_flags(file)).chain(flags));
        }

        let is_library = binary.linkage != Linkage::Executable;
        let import = self.layout.import_library(&target.name).filter(|_| is_library);
        let mut options = Vec::from_iter(import.iter().map(|file| format!("--out-implib={file}")));
        if self.layout.windows {
            options.push("--no-insert-timestamp".into());
        } else {
            options.extend(is_library.then(|| format!("-soname={}", loaded_name(target, binary))));
            let needed = run_paths
                .iter()
                .filter(|_| linked.iter().any(|&used| usage::is_shared(&project[used])));
            options
                .extend(needed.map(|folder| format!("-rpath={}", path::join("$ORIGIN", folder))));
        }
        let mut own = vec!["-o".to_owned(), output.to_owned()];
        own.extend(is_library.then(|| "-shared".into()));
        own.extend(options.iter().flat_map(|option| Compiler::linker_option(option)));
        own.extend(names(&self.objects[id.0]));
        // An archive may call back into one that uses it, as Mesa's do.
        let group = |edge: &str| (libraries.len() > 1).then(|| format!("-Wl,--{edge}-group"));
        own.extend(group("start").into_iter().chain(names(&libraries)).chain(group("end")));
        own.append(&mut after_files);
        own.extend(tools.profile.settings.flags.link.iter().cloned());

        // Flags such as `-m32` and `-fsanitize` must reach the link too.
        let compiler = self.compiler(language);
        let flags = [
            &tools.profile.settings.flags.compile[language][..],
            &compiler.flags,
            &tools.link_flags,
        ]
        .concat();
        let command = Command { own, ..compiler.command(flags) };
        let inputs = [&self.objects[id.0][..], &libraries, &loaded].concat();
        let mut action = taking(&inputs, Action::making(Verb::Link, output, &target.span, command));
        action.outputs.extend(import.map(Into::into));
        let mentioned = target.uses.iter().filter(|used| used.reach == Reach::Order);
        action.after.extend(self.goals_of(mentioned.map(|used| used.target)));
        self.graph.add(action)
    }
}
