//! The compiles of a library or an executable.

use super::generated::{embedded_object, generated_file};
use super::{Lowering, usage};
use crate::base::{Result, Set};
use crate::batch;
use crate::graph::{Action, ActionId, Command, Family, FamilyId, Verb};
use crate::model::{
    Binary, Body, Interface, Language, Layout, Linkage, Machine, Precompile, Reach, Settings,
    Target, TargetId,
};
use crate::precompile;
use crate::toolchain::Compiler;
use std::sync::Arc;

/// An object, and the action that makes it.
pub type Object = (Arc<str>, ActionId);

/// What one compiler call makes an object of.
pub struct Unit<'a> {
    pub sources: &'a [&'a str],
    pub object: &'a str,
    /// The macros to undefine between sources.
    pub undefine: &'a [String],
    pub language: Language,
}

impl Lowering<'_> {
    pub(super) fn binary(&mut self, id: TargetId, binary: &Binary) -> Result<Vec<ActionId>> {
        let project = self.project;
        let target = &project[id];
        let mut sources = binary.sources.clone();
        let mut objects: Vec<Object> = Vec::new();
        for used in usage::contributing(project, id) {
            match &project[used].body {
                Body::Generate(generate) => {
                    let compiled =
                        generate.outputs.iter().filter(|name| Language::of(name).is_some());
                    let files = compiled.map(|name| generated_file(&project[used], name));
                    sources.extend(files.filter(|file| {
                        !binary.sources.contains(file) && !binary.excluded.contains(file)
                    }));
                }
                Body::Config(config) if Language::of(&config.header).is_some() => {
                    sources.push(generated_file(&project[used], &config.header));
                }
                Body::Embed(embed) if !embed.array.rust => {
                    objects.push((embedded_object(&project[used]).into(), self.goals[used.0][0]))
                }
                Body::Interface(Interface::Bundle { sources: brought, .. }) => {
                    sources.extend(brought.iter().cloned())
                }
                _ => {}
            }
        }
        if sources.is_empty() && objects.is_empty() && !self.links_a_library(id, binary) {
            let error =
                target.span.error(format!("`{}.{}` has no sources", target.kind(), target.name));
            return Err(error.hint(
                "no file matches `sources`; a library of headers needs `kind = \"headers\"`",
            ));
        }

        // A compile waits for generators of headers on its include path, and for no other.
        let (visible, applied) = usage::visible(project, id);
        let with_headers: Vec<TargetId> =
            visible.iter().copied().filter(|&used| makes_headers(&project[used], binary)).collect();
        let mentioned =
            visible.iter().chain([&id]).filter(|&&used| !usage::is_generated(&project[used]));
        let mentioned = mentioned
            .flat_map(|&used| &project[used].uses)
            .filter(|used| used.reach == Reach::Order);
        let mut needed =
            self.goals_of(with_headers.iter().copied().chain(mentioned.map(|used| used.target)));
        needed
            .extend(self.makers(visible.iter().flat_map(|&used| spelled_headers(&project[used]))));
        let is_external = |used: &&TargetId| matches!(project[**used].body, Body::External(_));
        needed.extend(self.goals_of(visible.iter().filter(is_external).copied()));
        let ready = vec![self.gather(target, "headers", needed)?];
        let include = with_headers.iter().map(|&used| project[used].folder()).collect();
        let generated = Settings { include, ..Settings::default() };
        let public = |used: &TargetId| &project[*used].public;
        let searched: Vec<_> = [&generated, &binary.private, &target.public]
            .into_iter()
            .chain(visible.iter().map(public))
            .collect();
        // The target's own flags come last, and so win.
        let applied: Vec<_> =
            applied.iter().map(public).chain([&target.public, &binary.private]).collect();

        let mut commands = [None, None];
        let mut lto = false;
        let mut compiled = Vec::with_capacity(sources.len());
        let mut units = if binary.batch.enabled && !self.manner.plain {
            batch::units(&binary.batch, &binary.sources)
        } else {
            Vec::new()
        };
        let batched: Set<&str> = units.iter().flatten().copied().collect();
        units.extend(
            sources
                .iter()
                .filter(|file| !batched.contains(file.as_str()))
                .map(|file| vec![file.as_str()]),
        );
        for sources in &units {
            let language =
                Language::of(sources[0]).expect("only files with a compiler are sources");
            let shared = commands[language as usize].get_or_insert_with(|| {
                let settings = Compiler::spell(&searched, &applied, language);
                let flags = self.flags_of(binary, settings, language);
                lto |= flags.iter().any(|flag| flag.starts_with("-flto"));
                self.compile_command(target, flags, language, binary.precompile, &ready)
            });
            let kind = if binary.linkage == Linkage::Executable { "bin" } else { "lib" };
            let suffix = if sources.len() == 1 { "" } else { ".batch" };
            let name = Layout::object_name(sources[0], &binary.folder);
            let object = &self.layout.path(&format!("obj/{kind}/{}/{name}{suffix}.o", target.name));
            let unit = Unit { sources, object, undefine: &binary.batch.undefine, language };
            compiled.push(self.compile(target, &unit, shared, &ready)?);
        }
        self.has_cpp[id.0] = commands[Language::Cpp as usize].is_some();
        compiled.append(&mut objects);

        let mut goals = Vec::new();
        if matches!(binary.linkage, Linkage::Static | Linkage::Both) {
            goals.push(self.archive(target, &compiled, lto)?);
        }
        if binary.linkage != Linkage::Static {
            self.objects[id.0] = compiled;
            goals.extend(self.link_in_place(id, binary)?);
        }
        Ok(goals)
    }

    /// An executable may take its `main` from a library.
    fn links_a_library(&self, id: TargetId, binary: &Binary) -> bool {
        let is_library = |used: &TargetId| self.project[*used].binary_file().is_some();
        binary.linkage == Linkage::Executable
            && usage::linked(self.project, id).iter().any(is_library)
    }

    fn flags_of(&self, binary: &Binary, settings: Vec<String>, language: Language) -> Vec<String> {
        let compiler = self.compiler(language);
        let mut flags = compiler.base_flags(&self.tools().profile, language);
        // A static library may end up inside a shared one.
        flags.extend(
            (binary.linkage != Linkage::Executable && !self.layout.windows).then(|| "-fPIC".into()),
        );
        flags.extend(
            binary.visibility.iter().map(|visibility| format!("-fvisibility={visibility}")),
        );
        flags.extend(settings);
        flags.extend(compiler.flags.iter().cloned());
        flags
    }

    /// What the compiles of one target in one language have in common.
    pub(super) fn compile_command(
        &mut self,
        target: &Target,
        flags: Vec<String>,
        language: Language,
        precompile: Precompile,
        ready: &[ActionId],
    ) -> Command {
        let compiler = self.compiler(language);
        let is_lto = flags.iter().any(|flag| flag.starts_with("-flto"));
        let mut command =
            if is_lto { compiler.command_without_folder(flags) } else { compiler.command(flags) };
        if self.manner.roomy && !self.manner.plain && language == Language::Cpp {
            compiler.spend_memory(&mut command);
        }
        Command {
            family: self.add_family(target, precompile, &command, language, ready),
            ..command
        }
    }

    fn add_family(
        &mut self,
        target: &Target,
        precompile: Precompile,
        command: &Command,
        language: Language,
        after: &[ActionId],
    ) -> Option<FamilyId> {
        let compiler = self.compiler(language);
        let clang = compiler.identity.clang;
        let wanted = match precompile {
            _ if self.manner.plain => false,
            Precompile::Never => false,
            Precompile::Exact => !clang,
            Precompile::Always => true,
        };
        if !wanted || !precompile::allows_flags(&command.shared[compiler.program.len()..]) {
            return None;
        }
        let (command, members, after) = (command.clone(), Vec::new(), after.to_vec());
        self.graph.families.push(Family {
            target: target.label(),
            language,
            clang,
            inexact: clang,
            command,
            members,
            after,
        });
        Some(FamilyId(self.graph.families.len() - 1))
    }

    pub(super) fn compile(
        &mut self,
        target: &Target,
        &Unit { sources: unit, object, undefine, language }: &Unit,
        shared: &Command,
        ready: &[ActionId],
    ) -> Result<Object> {
        let (source, others) = (unit[0], unit.len() - 1);
        let clang = self.compiler(language).identity.clang;
        let mut command = match others {
            0 => shared.with(&["-c", source, "-o", object]),
            _ => batch::command(shared, clang, unit, undefine, &["-c", "-o", object]),
        };
        if Language::is_assembly(source) {
            command.family = None;
        }
        // GCC otherwise seeds some names in these objects from the clock.
        if shared.words().any(|flag| {
            flag.starts_with("-flto") || flag == "--coverage" || flag.starts_with("-fprofile")
        }) {
            command.own.push(format!("-frandom-seed={object}"));
        }
        let family = command.family;
        let mut action = Action::making(Verb::Compile, object, &target.span, command);
        action.inputs = unit.iter().map(|&file| file.into()).collect();
        action.subject = match others {
            0 => action.inputs[0].clone(),
            _ => format!("{source} and {others} more").into(),
        };
        if self.layout.machine == Machine::Build {
            action.subject = format!("{} for the build machine", action.subject).into();
        }
        action.after = ready.iter().copied().chain(self.graph.producer(source)).collect();
        let name = action.name.clone();
        let id = self.graph.add(action)?;
        if let Some(family) = family {
            self.graph.families[family.0].members.push(id);
        }
        Ok((name, id))
    }
}

/// A generator of sources alone has nothing to include, so only their compiles wait for it.
fn makes_headers(target: &Target, user: &Binary) -> bool {
    match &target.body {
        Body::Generate(generate) => generate.outputs.iter().any(|name| {
            Language::of(name).is_none() || user.excluded.contains(&generated_file(target, name))
        }),
        _ => usage::is_generated(target),
    }
}

/// The generated headers that a target of another front end lets its users include.
fn spelled_headers(target: &Target) -> &[String] {
    match &target.body {
        Body::Product(product) => &product.headers,
        Body::Interface(Interface::Bundle { headers, .. }) => headers,
        _ => &[],
    }
}
