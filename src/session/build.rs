//! One build, from the check for "nothing to do" to the seal for the next.

use super::folder::{COMPILE_COMMANDS, SEAL};
use super::load::Loaded;
use super::site::Site;
use super::{Goal, Session, Variant, provenance};
use crate::base::{Digest, Error, Map, Result, Roots, Set, path};
use crate::events::Summary;
use crate::exec::{self, Part};
use crate::facts::{Answer, Ask, Record, Seal};
use crate::graph::{Action, ActionId};
use crate::lower::{Manner, Testing, write_compile_commands};
use crate::sys::fs::{self, Draft};
use crate::sys::{Stamp, host};
use std::io::{BufWriter, Write};
use std::time::Instant;

/// How often a build starts over because a step has changed a file that it does not declare.
const ROUNDS: usize = 8;

impl Session<'_> {
    /// Brings `goal` up to date. Actions that fail are reported as events and counted in the
    /// summary; an error means that the build could not start or was interrupted.
    pub fn build(&self, goal: &Goal) -> Result<Summary> {
        let started = Instant::now();
        let (mut sealed, mut open) = (0, Vec::new());
        for variant in &self.settings.variants {
            let seal = fs::read(&path::join(&self.build_folder(variant)?, SEAL)).ok();
            let request = self.digest(variant, goal)?;
            match seal
                .filter(|_| self.request.provenance.is_none() && !self.writes_remote())
                .and_then(|bytes| Seal::holds(&bytes, request))
            {
                Some(fresh) => sealed += fresh,
                None => open.push(variant),
            }
        }
        let summary = if open.is_empty() {
            Summary::default()
        } else {
            self.bring_up_to_date(&open, goal, |_, _| Ok(()))?.0
        };
        Ok(timed(Summary { fresh: summary.fresh + sealed, ..summary }, started))
    }

    /// Builds an executable. Unless that fails, also gives the command that runs it.
    pub fn build_to_run(&self, name: &str) -> Result<(Summary, Option<Vec<String>>)> {
        let command = |loaded: &Loaded, _: &[ActionId]| loaded.selector().command_of(name);
        let (summary, mut commands) = self.bring_up_to_date(
            &[self.settings.only_variant()?],
            &Goal::Program(name.into()),
            command,
        )?;
        Ok((summary, commands.pop()))
    }

    /// Covers all that decides a build, other than the content of files.
    fn digest(&self, variant: &Variant, goal: &Goal) -> Result<Digest> {
        let settings = &self.settings;
        let folder = fs::canonical(&self.build_folder(variant)?).ok();
        let places = (settings.find_recipe()?, folder, &settings.sources, settings.store.root());
        let choices = (
            &settings.options,
            (variant, settings.is_profile_chosen),
            &settings.build_toolchain,
            self.request.plain,
            self.request.remote.objects,
            &self.environment,
        );
        // Paths among the goals, and in the toolchain's variables, may be relative.
        let relative = (goal, &settings.here, &settings.start);
        Ok(Digest::of_value(&(places, choices, relative, Stamp::of_file(host::OWN_PROGRAM))))
    }

    /// If all goes well, `then` gets each variant and its actions while its folder is still locked.
    pub(super) fn bring_up_to_date<T>(
        &self,
        variants: &[&Variant],
        goal: &Goal,
        mut then: impl FnMut(&Loaded, &[ActionId]) -> Result<T>,
    ) -> Result<(Summary, Vec<T>)> {
        let (started, dry_run) = (Instant::now(), self.request.dry_run);
        if self.request.provenance.is_some() && !matches!(goal, Goal::Build(_)) {
            return Err(Error::invalid(
                "`--provenance` describes the outputs of `build` or `verify`",
            )
            .hint("run one of those first"));
        }
        self.withdraw_provenance()?;
        let testing = if let Goal::Test(_, testing) = goal {
            Some(self.with_wrapper_found(testing)?)
        } else {
            None
        };
        let installing = if let Goal::Install(installing) = goal { Some(installing) } else { None };
        let manner = Manner { testing: testing.as_ref(), installing, ..Manner::default() };
        let (summary, results) = self.load(variants, manner, dry_run, |all| {
            let select = |loaded: &Loaded| {
                let goals = loaded.selector().select(goal)?;
                if !self.request.remote.objects && self.request.provenance.is_none() {
                    loaded.executor.allow_deferral(&goals);
                }
                Ok(loaded.lowered.graph.closure(&goals))
            };
            let wanted = all.iter().map(select).collect::<Result<Vec<_>>>()?;
            all.iter().filter(|_| !dry_run).try_for_each(Loaded::prepare)?;
            execute(all, &wanted, dry_run)?;
            let summary: Summary = all.iter().map(|loaded| loaded.executor.summary()).sum();
            if summary.failed > 0 || dry_run {
                return Ok((summary, Vec::new()));
            }
            for loaded in all.iter().filter(|loaded| loaded.executor.is_settled()) {
                let Summary { ran, cached, fresh, .. } = loaded.executor.summary();
                *loaded.site.sealed.lock() =
                    Some((self.digest(loaded.site.variant, goal)?, ran + cached + fresh));
            }
            let built = || all.iter().zip(&wanted);
            if let Some(file) = &self.request.provenance {
                let lines = built().map(|(loaded, wanted)| {
                    Ok(provenance::statement(loaded, wanted, goal, self.request.plain)?.to_line())
                });
                fs::write_output(file, lines.collect::<Result<String>>()?.as_bytes())?;
            }
            Ok((
                summary,
                built().map(|(loaded, wanted)| then(loaded, wanted)).collect::<Result<_>>()?,
            ))
        })?;
        Ok((timed(summary, started), results))
    }

    /// So that an older statement cannot pass for that of a build that fails.
    pub(super) fn withdraw_provenance(&self) -> Result<()> {
        let mut older = self
            .request
            .provenance
            .iter()
            .filter(|file| !self.request.dry_run && fs::is_file(file));
        older.try_for_each(|file| fs::write_output(file, b""))
    }

    fn with_wrapper_found(&self, testing: &Testing) -> Result<Testing> {
        let mut testing = testing.clone();
        if let Some(name) = testing.wrapper.first_mut() {
            let places = self.environment.places_of(name, &self.settings.here);
            let found = places.into_iter().find(|file| Stamp::of_file(file).is_executable());
            *name = found.ok_or_else(|| {
                Error::invalid(format!("cannot find the wrapper `{name}`"))
                    .hint("install it, or give its path")
            })?;
        }
        Ok(testing)
    }
}

pub fn timed(summary: Summary, started: Instant) -> Summary {
    Summary {
        millis: started.elapsed().as_millis() as u64,
        peak_memory: host::peak_memory(),
        ..summary
    }
}

/// `wanted` has the actions of each variant, with all that they wait for.
pub fn execute(all: &[Loaded], wanted: &[Vec<ActionId>], dry_run: bool) -> Result<()> {
    let changing = || all.iter().zip(wanted).filter(|_| !dry_run);
    for (loaded, wanted) in changing() {
        fs::remove_file(&loaded.site.disk.roots.real(SEAL))?;
        loaded.claim_outputs(wanted)?;
    }
    let parts = all.iter().zip(wanted).map(|(loaded, actions)| Part {
        executor: loaded.executor,
        graph: &loaded.lowered.graph,
        actions,
    });
    let parts: Vec<_> = parts.collect();
    for _ in 0..ROUNDS {
        let executed = exec::execute(&parts);
        changing().try_for_each(|(loaded, _)| loaded.site.take_stock())?;
        executed?;
        let has_failed = all.iter().any(|loaded| loaded.executor.summary().failed > 0);
        if has_failed || !changing().any(|(loaded, wanted)| loaded.is_overtaken(wanted)) {
            return Ok(());
        }
    }
    Err(Error::failed("commands keep changing files that others have already read")
        .hint("list each file that a custom target writes under its `output`"))
}

impl Loaded<'_> {
    fn prepare(&self) -> Result<()> {
        let (tidied, wanted) = std::thread::scope(|scope| {
            let wanted = scope.spawn(|| self.digest_of_compile_commands());
            (self.remove_ghosts(), wanted.join().expect("hashing does not panic"))
        });
        tidied?;
        self.site.folder.lock().make_folders()?;
        self.claim_outputs(&[])?;
        self.update_compile_commands(wanted?)
    }

    /// Whether an action came upon a file before a step, which does not declare it, wrote it anew
    /// or removed it.
    fn is_overtaken(&self, wanted: &[ActionId]) -> bool {
        let (graph, Site { disk, state, .. }) = (&self.lowered.graph, self.site);
        let records = |only_steps: bool| {
            let actions = wanted
                .iter()
                .map(|&id| &graph[id])
                .filter(move |action| !only_steps || action.is_step());
            actions.filter_map(|action| Some((action, state.get(&action.name)?)))
        };
        let mut files = self.executor.take_cleared();
        for (action, record) in records(true).filter(|(_, record)| record.build == state.build) {
            let outputs = record.outcome.outputs.iter().map(|output| &output.path);
            files.extend(outputs.filter(|file| !action.owns(file)).cloned());
        }
        files.retain(|file| !file.ends_with('/'));
        let ids = Set::from_iter(files.iter().map(|file| disk.intern(Ask::Content, file)));
        let saw_another = |record: &Record| {
            let mut facts =
                record.groups.iter().filter(|group| group.built).flat_map(|group| group.facts());
            facts.any(|(id, answer)| ids.contains(&id) && disk.answer(id) != answer)
                || record.doubted_file().is_some_and(|file| files.contains(file))
        };
        !files.is_empty() && records(false).any(|(_, record)| saw_another(&record))
    }

    /// Forgets the actions that the recipe no longer has, and removes what they made. The same goes
    /// for one that has written a file which is now another's.
    fn remove_ghosts(&self) -> Result<()> {
        let (graph, mut folder) = (&self.lowered.graph, self.site.folder.lock());
        let actions: Map<&str, _> = graph.actions.iter().map(|it| (&*it.name, it)).collect();
        let families: Set<String> = graph.families.iter().map(exec::family_id).collect();
        let (mut side_outputs, mut private) = (Set::default(), Vec::new());
        let mut recorded = Vec::new();
        self.site.state.retain(|name, record| {
            let outputs = record.outcome.outputs.iter().map(|output| &output.path);
            recorded.extend(outputs.clone().filter(|_| folder.is_adopting()).cloned());
            let has_lost = |action: &Action, file: &str| {
                let name = file.trim_end_matches('/');
                !action.owns(name)
                    && action.inputs.iter().all(|input| **input != *name)
                    && (folder.is_configured(name) || graph.declares(name))
            };
            let is_current = actions
                .get(name)
                .is_some_and(|action| !outputs.clone().any(|file| has_lost(action, file)))
                || self.probes.contains(name)
                || exec::family_of_header(name).is_some_and(|id| families.contains(id));
            match is_current {
                true => side_outputs.extend(outputs.filter(|file| !graph.declares(file)).cloned()),
                false => private
                    .extend(outputs.filter(|file| path::is_within(file, Roots::PRIVATE)).cloned()),
            }
            is_current
        });
        let recorded = recorded.iter().map(String::as_str);
        folder.recover(recorded.chain(graph.outputs()).chain([COMPILE_COMMANDS]))?;
        let headers = fs::list(&folder.file(Roots::PRECOMPILED))
            .unwrap_or_default()
            .into_iter()
            .map(|(id, _)| id);
        private.extend(
            headers
                .filter(|id| !families.contains(id))
                .map(|id| path::join(Roots::PRECOMPILED, &id)),
        );
        private.iter().try_for_each(|file| fs::remove_tree(&folder.file(file)))?;
        folder.remove_unless(|file| graph.declares(file) || side_outputs.contains(file))
    }

    fn claim_outputs(&self, wanted: &[ActionId]) -> Result<()> {
        let (graph, mut folder) = (&self.lowered.graph, self.site.folder.lock());
        let actions = wanted.iter().map(|&id| &graph[id]);
        let files = actions.flat_map(|action| {
            action.outputs.iter().map(|output| &**output).chain(action.folder.as_deref())
        });
        folder.claim(files.chain([COMPILE_COMMANDS]))
    }

    fn write_compile_commands(&self, out: &mut dyn Write) -> Result<()> {
        let (roots, mut out) = (&self.site.disk.roots, BufWriter::with_capacity(64 << 10, out));
        write_compile_commands(&self.lowered.graph, roots, &mut out)
            .and_then(|()| out.flush())
            .map_err(fs::cannot("write", &roots.real(COMPILE_COMMANDS)))
    }

    fn digest_of_compile_commands(&self) -> Result<Digest> {
        let mut hasher = blake3::Hasher::new();
        self.write_compile_commands(&mut hasher).map(|()| hasher.finalize().into())
    }

    /// Leaves the file alone if it has `digest` already, since editors reload it when it changes.
    fn update_compile_commands(&self, digest: Digest) -> Result<()> {
        let (disk, wanted) = (&self.site.disk, Answer::File { digest, executable: false });
        if disk.ask(Ask::Content, COMPILE_COMMANDS) != wanted {
            let mut draft = Draft::new(
                &disk.roots.real(COMPILE_COMMANDS),
                &disk.roots.real(Roots::SCRATCH),
                false,
            )?;
            self.write_compile_commands(draft.file())?;
            draft.commit()?;
            disk.publish(COMPILE_COMMANDS, wanted);
        }
        Ok(())
    }
}
