//! One build, from the check for "nothing to do" to the seal for the next.

use super::folder::{COMPILE_COMMANDS, SEAL};
use super::load::Loaded;
use super::{Goal, Session};
use crate::base::{Digest, Result, Roots, Set, path};
use crate::events::Summary;
use crate::exec;
use crate::facts::{Answer, Ask, Seal};
use crate::graph::ActionId;
use crate::lower::write_compile_commands;
use crate::sys::fs::{self, Draft};
use crate::sys::{Stamp, host};
use std::io::{BufWriter, Write};
use std::time::Instant;

impl Session<'_> {
    /// Brings `goal` up to date. Actions that fail are reported as events and counted in the
    /// summary; an error means that the build could not start or was interrupted.
    pub fn build(&self, goal: &Goal) -> Result<Summary> {
        let started = Instant::now();
        let request = self.digest(goal)?;
        let seal = fs::read(&path::join(&self.build_folder()?, SEAL)).ok();
        let summary = match seal.and_then(|bytes| Seal::holds(&bytes, request)) {
            Some(fresh) => Summary { fresh, ..Summary::default() },
            None => {
                self.load(self.request.dry_run, |loaded| self.bring_up_to_date(loaded, goal))?
            }
        };
        Ok(Summary {
            millis: started.elapsed().as_millis() as u64,
            peak_memory: host::peak_memory(),
            ..summary
        })
    }

    /// Covers all that decides a build, other than the content of files.
    fn digest(&self, goal: &Goal) -> Result<Digest> {
        let settings = &self.settings;
        let places = (
            settings.find_recipe()?,
            fs::canonical(&self.build_folder()?).ok(),
            &settings.sources,
            settings.store.root(),
        );
        let choices = (
            &settings.options,
            &settings.profile,
            &settings.toolchain,
            self.request.plain,
            &self.environment,
        );
        // Paths among the goals, and in the toolchain's variables, may be relative.
        let relative = (goal, &settings.here, &settings.start);
        Ok(Digest::of_value(&(places, choices, relative, Stamp::of_file(host::OWN_PROGRAM))))
    }

    fn bring_up_to_date(&self, mut loaded: Loaded, goal: &Goal) -> Result<Summary> {
        let graph = &loaded.lowered.graph;
        let wanted = graph.closure(&loaded.selector.select(goal)?);
        if self.request.dry_run {
            loaded.executor.execute(graph, &wanted)?;
            return Ok(loaded.executor.summary());
        }
        loaded.prepare()?;
        loaded.execute(&wanted)?;
        let summary = loaded.executor.summary();
        if summary.failed == 0 && loaded.executor.is_settled() {
            *loaded.seal = Some((self.digest(goal)?, summary.ran + summary.cached + summary.fresh));
        }
        Ok(summary)
    }
}

impl Loaded<'_> {
    fn prepare(&mut self) -> Result<()> {
        self.remove_ghosts()?;
        self.claim_outputs(&[])?;
        self.update_compile_commands()
    }

    pub(super) fn execute(&mut self, wanted: &[ActionId]) -> Result<()> {
        let graph = &self.lowered.graph;
        fs::remove_file(&self.folder.file(SEAL))?;
        self.claim_outputs(wanted)?;
        let executed = self.executor.execute(graph, wanted);
        let records: Vec<_> =
            wanted.iter().filter_map(|&id| self.state.get(&graph[id].name)).collect();
        let outputs = records.iter().flat_map(|record| &record.outcome.outputs);
        self.folder.adopt(outputs.map(|output| output.path.as_str()))?;
        executed
    }

    /// Forgets the actions that the recipe no longer has, and removes what they made.
    fn remove_ghosts(&mut self) -> Result<()> {
        let graph = &self.lowered.graph;
        let actions: Set<&str> = graph.actions.iter().map(|action| &*action.name).collect();
        let families: Set<String> = graph.families.iter().map(exec::family_id).collect();
        let (mut side_outputs, mut private) = (Set::default(), Vec::new());
        let mut recorded = Vec::new();
        self.state.retain(|name, record| {
            let outputs = record.outcome.outputs.iter().map(|output| &output.path);
            recorded.extend(outputs.clone().filter(|_| self.folder.is_adopting()).cloned());
            let is_current = actions.contains(name)
                || self.probes.contains(name)
                || exec::family_of_header(name).is_some_and(|id| families.contains(id));
            match is_current {
                true => side_outputs
                    .extend(outputs.filter(|file| graph.producer(file).is_none()).cloned()),
                false => private
                    .extend(outputs.filter(|file| path::is_within(file, Roots::PRIVATE)).cloned()),
            }
            is_current
        });
        self.folder.adopt(recorded.iter().map(String::as_str))?;
        let headers = fs::list(&self.folder.file(Roots::PRECOMPILED))
            .unwrap_or_default()
            .into_iter()
            .map(|(id, _)| id);
        private.extend(
            headers
                .filter(|id| !families.contains(id))
                .map(|id| path::join(Roots::PRECOMPILED, &id)),
        );
        private.iter().try_for_each(|file| fs::remove_tree(&self.folder.file(file)))?;
        self.folder
            .remove_unless(|file| graph.producer(file).is_some() || side_outputs.contains(file))
    }

    fn claim_outputs(&mut self, wanted: &[ActionId]) -> Result<()> {
        let graph = &self.lowered.graph;
        if self.folder.is_adopting() {
            return self.folder.claim(graph.outputs().chain([COMPILE_COMMANDS]));
        }
        let actions = wanted.iter().map(|&id| &graph[id]);
        let files = actions.flat_map(|action| {
            action.outputs.iter().map(|output| &**output).chain(action.folder.as_deref())
        });
        self.folder.claim(files.chain([COMPILE_COMMANDS]))
    }

    /// Leaves the file alone if it is right, since editors reload it when it changes.
    fn update_compile_commands(&self) -> Result<()> {
        let file = self.folder.file(COMPILE_COMMANDS);
        let write_to = |out: &mut dyn Write| {
            let mut out = BufWriter::with_capacity(64 << 10, out);
            write_compile_commands(&self.lowered.graph, &self.disk.roots, &mut out)
                .and_then(|()| out.flush())
                .map_err(fs::cannot("write", &file))
        };
        let mut hasher = blake3::Hasher::new();
        write_to(&mut hasher)?;
        let wanted = Answer::File { digest: hasher.finalize().into(), executable: false };
        if self.disk.ask(Ask::Content, COMPILE_COMMANDS) != wanted {
            let mut draft = Draft::new(&file, &self.folder.file(Roots::SCRATCH), false)?;
            write_to(draft.file())?;
            draft.commit()?;
            self.disk.publish(COMPILE_COMMANDS, wanted);
        }
        Ok(())
    }
}
