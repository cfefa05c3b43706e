//! `tepui batch`: runs the compiler for a survey of one target's sources.

use super::load::Loaded;
use super::{Session, build};
use crate::base::{Error, Result, path};
use crate::batch::{self, Conflict, Question, Survey};
use crate::graph::{Action, Style, Verb, Words};
use crate::lower::Manner;
use crate::model::{Batch, Binary, Body, Language, Target};
use serde::Serialize;

const DEFAULT_SIZE: usize = 16;

/// A declaration to paste, with paths as the target's table spells them.
#[derive(Debug, Serialize)]
pub struct BatchAdvice {
    /// As TOML.
    pub when: Option<String>,
    pub size: usize,
    pub groups: Vec<Vec<String>>,
    pub alone: Vec<String>,
    pub undefine: Vec<String>,
    /// Why it differs from what the recipe has.
    pub conflicts: Vec<Conflict>,
}

impl Session<'_> {
    /// Finds the sources of a library or an executable that cannot share a unit.
    pub fn advise_batches(&self, name: &str, size: Option<usize>) -> Result<BatchAdvice> {
        self.load_one(Manner { plain: true, ..Manner::default() }, false, |loaded| {
            let binaries = loaded.project.named().filter_map(|(id, target)| match &target.body {
                Body::Binary(binary) => Some((id, target, binary)),
                _ => None,
            });
            let (id, target, binary) = binaries
                .clone()
                .find(|(_, target, _)| target.is_called(name))
                .ok_or_else(|| {
                    let error = Error::invalid(format!(
                        "`{name}` is no library or executable with sources"
                    ));
                    error
                        .hint("this recipe has none")
                        .suggest(name, binaries.map(|(_, target, _)| target.name.as_str()))
                })?;
            let graph = &loaded.lowered.graph;
            let objects = &graph[loaded.lowered.goals[id.0][0]].after;
            let compiles: Vec<&Action> = objects
                .iter()
                .map(|&id| &graph[id])
                .filter(|action| action.verb == Verb::Compile)
                .collect();
            let headers: Vec<_> =
                compiles.iter().flat_map(|action| action.after.iter().copied()).collect();
            build::execute(std::slice::from_ref(loaded), &[graph.closure(&headers)], false)?;
            if loaded.executor.summary().failed > 0 {
                return Err(Error::failed(format!(
                    "the generated files of `{name}` could not be built"
                )));
            }
            let declared = Some(binary.batch.size).filter(|&size| size > 1);
            let declared =
                Batch { size: size.or(declared).unwrap_or(DEFAULT_SIZE), ..binary.batch.clone() };
            survey(loaded, target, binary, &declared, &compiles)
        })
    }
}

fn survey(
    loaded: &Loaded,
    target: &Target,
    binary: &Binary,
    declared: &Batch,
    compiles: &[&Action],
) -> Result<BatchAdvice> {
    let (executor, roots, tools) =
        (loaded.executor, &loaded.site.disk.roots, &loaded.tools[target.layout.machine as usize]);
    let compiler = |&Question { files, undefine, options }: &Question| {
        let compile =
            compiles.iter().find(|action| action.inputs.iter().any(|input| **input == *files[0]));
        let shared =
            compile.and_then(|action| action.command()).expect("each source has a compile");
        let compiler =
            Language::of(files[0]).and_then(|language| tools.compilers[language].as_ref());
        let clang = compiler.is_some_and(|compiler| compiler.identity.clang);
        let no_limit = if clang { "-ferror-limit=0" } else { "-fmax-errors=0" };
        let options =
            [options, &["-fdiagnostics-color=never", "-Wno-fatal-errors", no_limit]].concat();
        let mut command = match files {
            [_] => shared.with(&[files, &options].concat()),
            _ => batch::command(shared, clang, files, undefine, &options),
        };
        // No later flag makes Clang's preprocessor give up colours.
        if let Style::Tool { unkeyed, .. } = &mut command.style {
            *unkeyed = Words::from_iter([]);
        }
        match executor.consult(&Action::new(Verb::Probe, "survey", &target.span, command))? {
            (None, log) if files.len() == 1 => {
                let message =
                    format!("`{}` does not compile by itself\n{}", files[0], log.trim_end());
                Err(Error::failed(roots.real_text(&message)))
            }
            reply => Ok(reply),
        }
    };
    let files = Survey::files(declared, &binary.sources);
    let meanings = executor.in_parallel(&files, |file| Survey::meaning(&compiler, file))?;
    let survey = Survey::new(&compiler, files.into_iter().zip(meanings).collect());
    let (batch, mut conflicts) = survey.run(declared, &binary.sources)?;

    let spell = |file: &String| path::relative(&roots.real(file), &roots.real(&binary.folder));
    for conflict in conflicts.iter_mut().filter(|conflict| conflict.file.contains('/')) {
        conflict.file = spell(&conflict.file);
    }
    Ok(BatchAdvice {
        size: batch.size,
        groups: batch.groups.iter().map(|group| group.iter().map(spell).collect()).collect(),
        alone: batch.written.0.into_iter().chain(batch.alone.iter().map(spell)).collect(),
        when: batch.written.1,
        undefine: batch.undefine,
        conflicts,
    })
}
