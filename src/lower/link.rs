//! Archives and links.

use super::binary::Object;
use super::{Lowering, usage};
use crate::base::{Result, path};
use crate::graph::{Action, ActionId, Command, Style, Verb, Words, Work};
use crate::model::{Binary, Body, Language, Linkage, Target, TargetId};

fn taking(objects: &[Object], action: Action) -> Action {
    let (inputs, after) = objects.iter().cloned().unzip();
    Action { inputs, after, ..action }
}

impl Lowering<'_> {
    pub(super) fn archive(
        &mut self,
        target: &Target,
        objects: &[Object],
        lto: bool,
    ) -> Result<ActionId> {
        let output = Linkage::Static.file(&target.name);
        let mut work = Work::Archive;
        // Only the compiler's own plug-in can list the symbols of such objects.
        if lto {
            let missing = || {
                target
                    .span
                    .error("cannot find the archiver that `-flto` needs")
                    .hint("install binutils, or set `AR`")
            };
            let program = self.tools.archiver.clone().ok_or_else(missing)?;
            let style = Style::Tool { program_words: program.len(), unkeyed: Words::from_iter([]) };
            let mut command = Command::new(
                program.into_iter().collect(),
                self.environment.for_compilers(),
                style,
            )
            .with(&["qcsD", &output]);
            command.own.extend(objects.iter().map(|(object, _)| object.to_string()));
            work = command.into();
        }
        self.graph.add(taking(objects, Action::making(Verb::Archive, &output, &target.span, work)))
    }

    pub(super) fn link(
        &mut self,
        id: TargetId,
        binary: &Binary,
        objects: &[Object],
    ) -> Result<ActionId> {
        let project = self.project;
        let target = &project[id];
        let linked = usage::linked(project, id);
        let is_cpp = |&other: &TargetId| {
            self.has_cpp[other.0] && (other == id || !usage::is_shared(&project[other]))
        };
        let language =
            if linked.iter().chain([&id]).any(is_cpp) { Language::Cpp } else { Language::C };

        let mut inputs = objects.to_vec();
        let mut after_files = [&binary.private.flags.link[..], &target.public.flags.link].concat();
        let mut needs_run_path = false;
        for used in linked {
            let other = &project[used];
            if let Body::Binary(library) = &other.body {
                let maker = *self.goals[used.0].last().expect("a library has an archive or a link");
                inputs.push((self.graph[maker].name.clone(), maker));
                needs_run_path |= usage::is_shared(other);
                // An archive has no link of its own, so its flags go to whoever links it.
                if library.linkage == Linkage::Static {
                    after_files.extend(library.private.flags.link.iter().cloned());
                }
            }
            after_files.extend(other.public.flags.link.iter().cloned());
        }

        let output = binary.linkage.file(&target.name);
        let mut own = vec!["-o".to_owned(), output.clone()];
        if binary.linkage != Linkage::Executable {
            // `-Wl,` would split a name at its commas.
            own.extend([
                "-shared".into(),
                "-Xlinker".into(),
                format!("-soname={}", path::file_name(&output)),
            ]);
        }
        own.extend(needs_run_path.then(|| "-Wl,-rpath,$ORIGIN/../lib".into()));
        let mut files: Vec<_> = inputs.iter().map(|(file, _)| file.to_string()).collect();
        // An archive may call back into one that uses it, as Mesa's do.
        if files.len() > objects.len() + 1 {
            files.insert(objects.len(), "-Wl,--start-group".into());
            files.push("-Wl,--end-group".into());
        }
        own.append(&mut files);
        own.append(&mut after_files);
        own.extend(project.profile.settings.flags.link.iter().cloned());

        // Flags such as `-m32` and `-fsanitize` must reach the link too.
        let compiler = self.compiler(language);
        let flags = [
            &project.profile.settings.flags.compile[language][..],
            &compiler.flags,
            &self.tools.link_flags,
        ]
        .concat();
        let command = Command { own, ..compiler.command(flags) };
        let mut action =
            taking(&inputs, Action::making(Verb::Link, &output, &target.span, command));
        action.after.extend(
            self.goals_of(
                target
                    .uses
                    .iter()
                    .filter(|used| used.reach == crate::model::Reach::Order)
                    .map(|used| used.target),
            ),
        );
        self.graph.add(action)
    }
}
