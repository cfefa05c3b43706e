//! The part of tepui that runs on a worker: one command, observed as it would be at home.

use super::job::{FORMAT, JOB, Job, REPORT, ROOT, Report};
use crate::base::{Digest, Error, Result, Roots, SourceFile, Span, codec, path};
use crate::exec::{Executor, Policy, Shared};
use crate::facts::{Disk, Recorder, State};
use crate::graph::{Action, Style};
use crate::remote::{Bytes, compress};
use crate::sys::{fs, host, process};
use std::sync::Arc;

/// Does the job in the current folder. A command that fails is reported, and is no error.
pub fn work() -> Result<()> {
    if !process::can_observe() {
        return Err(Error::failed("its system forbids observing processes"));
    }
    let (top, bytes) = (host::current_folder()?, fs::read(JOB)?);
    let job: Job =
        codec::decode(FORMAT, &bytes).ok_or_else(|| Error::invalid("the job is damaged"))?;
    let home = Roots::with_links(&job.build, job.links.clone());
    let prefix = path::join(&top, ROOT);
    let links = job.links.iter().map(|(link, real)| (link.clone(), [&*prefix, real].concat()));
    let roots = Roots::with_links(&[&*prefix, &job.build].concat(), links.collect());
    for (link, real) in roots.links() {
        fs::create_folder(real)?;
        fs::symlink(real, &path::join(roots.build(), link))?;
    }
    let moved = |text: &String| {
        let replace =
            |text, folder| path::replace_folder(text, folder, &[&*prefix, folder].concat());
        home.folders().fold(text.clone(), replace)
    };
    let disk = Disk::new(roots, job.search_path.clone());
    let action = action_of(job, moved);

    let policy = Policy {
        jobs: 1,
        join_jobserver: false,
        memory: u64::MAX,
        keep_going: false,
        dry_run: false,
        reverse_listings: false,
    };
    let (shared, state) = (Shared::new(policy, None, &|_| {}), State::default());
    let executor = Executor::new(&shared, &disk, &state, None, Digest::of(b""));
    let mut recorder = Recorder::new(&disk, &action);
    let seen = executor.observe(&action, &[], &mut recorder).ok();
    let mut evidence = recorder.finish(false);
    // What lies around the project here says nothing about what lies around it at home.
    let has_strayed = (evidence.groups.iter().flat_map(|group| group.facts()))
        .any(|(id, _)| path::is_within(&disk.query(id).subject, &top));
    let is_sure = !has_strayed && evidence.doubt.is_none();
    evidence.groups.retain(|_| is_sure);
    let seen = seen.filter(|seen| !seen.local && !seen.located && is_sure);
    let outcome = seen.map(|seen| seen.outcome);

    let groups: Vec<_> = evidence.groups.iter().map(|group| disk.encode_group(group)).collect();
    let outputs = outcome.iter().flat_map(|outcome| &outcome.outputs);
    let files = outputs.map(|output| fs::read(&disk.roots.real(&output.path)));
    let files = files.collect::<Result<Vec<_>>>()?;
    let [groups, files] = [&groups, &files].map(|all| all.iter().map(|one| Bytes(one)).collect());
    let report = Report { job: Digest::of(&bytes), groups, outcome, files };
    fs::write(&path::join(&top, REPORT), &top, &compress(&codec::encode(FORMAT, &report)))
}

/// `moved` rewrites the client's paths wherever a key would make them portable.
fn action_of(job: Job, moved: impl Fn(&String) -> String) -> Action {
    let mut command = job.command;
    match &mut command.style {
        Style::Tool { unkeyed, .. } => *unkeyed = unkeyed.iter().map(moved).collect(),
        Style::Script { folder, .. } | Style::Test { folder, .. } => {
            *folder = moved(folder);
            command.own = command.own.iter().map(&moved).collect();
            for words in [&mut command.shared, &mut command.environment] {
                *words = words.iter().map(&moved).collect();
            }
        }
    }
    let file = Arc::new(SourceFile { path: JOB.into(), text: String::new() });
    let action = Action::new(job.verb, &job.name, &Span { file, range: 0..0 }, command);
    Action { inputs: job.inputs, outputs: job.outputs, folder: job.folder, ..action }
}
