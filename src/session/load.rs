//! From a request to a graph of actions in each build folder.

use super::goals::Selector;
use super::journal::Journal;
use super::site::{Site, folders_of};
use super::world::Window;
use super::{Session, Variant};
use crate::base::{Error, Result, Roots, Set};
use crate::events::Event;
use crate::exec::{Executor, Policy, Shared};
use crate::lower::{self, Lowered, Manner};
use crate::model::{Machine, Project};
use crate::resolve::{OptionValue, Resolved};
use crate::store::Store;
use crate::sys::{Jobs, host};
use crate::toolchain::Tools;
use std::sync::Arc;

/// The memory for each job from which compilers may trade it for speed.
const ROOMY: u64 = 4 << 30;

/// A recipe that is evaluated and lowered, with its build folder locked.
pub struct Loaded<'a> {
    pub site: &'a Site<'a>,
    pub executor: &'a Executor<'a>,
    pub project: Project,
    /// By machine.
    pub tools: Vec<Tools>,
    pub options: Vec<OptionValue>,
    pub lowered: Lowered,
    pub probes: Set<Arc<str>>,
    /// Where relative paths among the goals may start.
    folders: [&'a str; 2],
}

impl Loaded<'_> {
    pub fn selector(&self) -> Selector<'_> {
        let Self { project, lowered, site, folders, .. } = self;
        Selector {
            project,
            lowered,
            roots: &site.disk.roots,
            runner: &self.tools[Machine::Target as usize].runner,
            folders: *folders,
        }
    }
}

impl Session<'_> {
    /// Whatever `act` returns, what was learnt on the way is saved.
    pub(super) fn load<T>(
        &self,
        variants: &[&Variant],
        manner: Manner,
        dry_run: bool,
        act: impl FnOnce(&[Loaded]) -> Result<T>,
    ) -> Result<T> {
        let own = Journal::start();
        let journal = self.round.map_or(&own, |round| &round.journal);
        let listener = |event: &Event| {
            journal.record(event);
            (self.listener)(event);
        };
        let sites = variants
            .iter()
            .map(|variant| self.open(variant, manner.installing))
            .collect::<Result<Vec<_>>>()?;
        // Variants share their work through a cache, so without one they get one for this run.
        let passing = sites.get(1).map(|site| {
            Store::new(&site.disk.roots.real(&format!("{}/cache", Roots::SCRATCH)), u64::MAX)
        });
        let store =
            if self.request.no_cache { passing.as_ref() } else { Some(&*self.settings.store) };
        _ = store.map(Store::create);
        let policy = self.policy(dry_run);
        let manner = Manner {
            plain: manner.plain || self.request.plain,
            roomy: policy.memory / policy.jobs as u64 >= ROOMY,
            ..manner
        };
        let shared = Shared::new(policy, store, &listener).with_link(self.link()?);
        let executors: Vec<_> = sites
            .iter()
            .map(|site| {
                let name = self.trial.as_ref().map(|trial| trial.name.as_str());
                let name = name.or(self.settings.is_matrix().then_some(&site.variant.name));
                Executor::new(&shared, &site.disk, &site.state, name, site.history_id)
            })
            .collect();
        let loaded = sites.iter().zip(&executors).map(|(site, executor)| {
            let named = |error: Error| {
                if self.settings.is_matrix() {
                    error.within(&format!("this is in `{}`", site.variant.name))
                } else {
                    error
                }
            };
            self.resolve(site, executor, manner).map_err(named)
        });
        let result = loaded.collect::<Result<Vec<_>>>().and_then(|loaded| {
            let result = act(&loaded);
            journal.save(&loaded);
            discard(Vec::from_iter(
                loaded.into_iter().map(|loaded| (loaded.project, loaded.lowered)),
            ));
            result
        });
        sites
            .iter()
            .zip(&executors)
            .for_each(|(site, executor)| site.save(&executor.summary(), &shared));
        self.round.inspect(|round| sites.iter().for_each(|site| round.note(site)));
        shared.finish_remote();
        shared.try_store(Store::finish);
        drop(executors);
        discard(Vec::from_iter(sites.into_iter().map(|site| (site.disk, site.state))));
        result
    }

    /// For a question with one answer.
    pub(super) fn load_one<T>(
        &self,
        manner: Manner,
        dry_run: bool,
        act: impl FnOnce(&Loaded) -> Result<T>,
    ) -> Result<T> {
        self.load(&[self.settings.only_variant()?], manner, dry_run, |loaded| act(&loaded[0]))
    }

    fn resolve<'a>(
        &'a self,
        site: &'a Site,
        executor: &'a Executor,
        manner: Manner,
    ) -> Result<Loaded<'a>> {
        let (inputs, settings) = (&site.inputs, &self.settings);
        let window = Window { session: self, site, executor, asked: Default::default() };
        let Resolved { project, tools, options, remarks } =
            self.resolver(inputs, site.variant)?.finish(&folders_of(&site.sources), &window)?;
        if site.folder.lock().is_news(&remarks)? {
            for (message, is_warning) in &remarks {
                (self.listener)(&if *is_warning {
                    Event::Warning { message }
                } else {
                    Event::Note { message }
                });
            }
        }
        Ok(Loaded {
            lowered: lower::lower(&project, &tools, &self.environment, manner)?,
            probes: window.asked.into_inner(),
            folders: [&settings.here, &settings.start],
            site,
            executor,
            project,
            tools,
            options,
        })
    }

    pub(super) fn policy(&self, dry_run: bool) -> Policy {
        let jobs = self.settings.jobs;
        Policy {
            jobs: jobs.unwrap_or_else(host::cores),
            // `-j` overrides an enclosing `make`, as it does for `make` itself.
            join_jobserver: jobs.is_none() && Jobs::inherited(),
            // The rest is for tepui, and for estimates that are too low.
            memory: host::available_memory() / 10 * 9,
            keep_going: self.request.keep_going,
            dry_run,
            reverse_listings: self.trial.as_ref().is_some_and(|trial| trial.varied),
        }
    }
}

/// Freeing a large graph takes long enough to notice, and nobody has to wait for it.
fn discard(value: impl Send + 'static) {
    _ = std::thread::Builder::new().spawn(move || drop(value));
}
