//! Everything between a request and the graph of actions.

use super::Session;
use super::folder::{BuildFolder, CREATED, SEAL, STATE};
use super::goals::Selector;
use super::world::Window;
use crate::base::{Digest, Result, Roots, Set, path};
use crate::events::{Event, Summary};
use crate::exec::{Executor, Policy};
use crate::facts::{Disk, Seal, State};
use crate::lower::{self, Lowered, Manner};
use crate::model::{Origin, Project, Source};
use crate::recipe::Recipe;
use crate::resolve::{Choices, Given, OptionValue, Resolver};
use crate::store::{Fetcher, Tree};
use crate::sys::{Jobs, Sight, fs, host};
use crate::toolchain::{Toolchain, Tools};
use std::sync::Arc;

/// The memory for each job from which compilers may trade it for speed.
const ROOMY: u64 = 4 << 30;
const UNPACKED: &str = ".tepui/unpacked";

/// A recipe that is evaluated and lowered, with its build folder locked.
pub struct Loaded<'a> {
    pub project: &'a Project,
    pub lowered: &'a Lowered,
    pub tools: &'a Tools,
    pub selector: Selector<'a>,
    pub options: Vec<OptionValue>,
    pub probes: Set<Arc<str>>,
    pub disk: &'a Disk,
    pub state: &'a State,
    pub executor: &'a Executor<'a>,
    pub folder: &'a mut BuildFolder,
    /// Set it to seal the build folder: the request's digest, and how many actions it covers.
    pub seal: &'a mut Option<(Digest, usize)>,
}

impl Session<'_> {
    /// Gives `act` the resolver once the options and sources are known.
    fn with_resolver<T>(
        &self,
        seal: &Seal,
        act: impl FnOnce(Resolver, &str) -> Result<T>,
    ) -> Result<T> {
        let settings = &self.settings;
        let file = settings.find_recipe()?;
        let recipe = Recipe::load(&file, &mut |file| seal.read(file))?;
        let toolchain =
            Toolchain::load(&settings.toolchain, &self.environment, &mut |file| seal.read(file))?;
        let choices = Choices {
            options: &settings.options,
            checkouts: &settings.sources,
            profile: &settings.profile,
            toolchain: &toolchain,
            environment: &self.environment,
        };
        act(Resolver::new(&recipe, choices)?, path::parent(&file))
    }

    /// Downloads and unpacks every source. Returns their names and folders.
    pub fn fetch(&self) -> Result<Vec<(String, String)>> {
        let seal = Seal::default();
        let trees = self.with_resolver(&seal, |resolver, project| {
            self.fetch_sources(resolver.sources(), project, &seal)
        })?;
        Ok(trees.into_iter().map(|(name, tree)| (name, tree.folder)).collect())
    }

    fn fetch_sources(
        &self,
        sources: &[Source],
        project: &str,
        seal: &Seal,
    ) -> Result<Vec<(String, Tree)>> {
        let settings = &self.settings;
        let known: Vec<_> = sources.iter().map(|source| source.name.as_str()).collect();
        Given::check_names(&settings.sources, "source", &known, |name| known.contains(&name))?;
        let note = |message: String| (self.listener)(&Event::Note { message: &message });
        let search_path = self.environment.search_path();
        let fetcher = Fetcher {
            store: &settings.store,
            downloads: &settings.downloads,
            offline: settings.offline,
            search_path,
            note: &note,
        };
        let spare = path::join(&settings.build_folder(project), UNPACKED);
        let fetch = |source: &Source| {
            let mut source = source.clone();
            if let Some(given) = settings.sources.iter().rfind(|given| given.name == source.name) {
                source.origin = Origin::Folder(given.value.clone());
            }
            if let Origin::Folder(folder) = &source.origin {
                seal.watch(Sight::Identity, folder);
            }
            let tree = fetcher.fetch(&source, &spare)?;
            seal.watch(Sight::Identity, &tree.folder);
            Ok((source.name, tree))
        };
        sources.iter().map(fetch).collect()
    }

    /// Whatever `act` returns, what was learnt on the way is saved.
    pub(super) fn load<T>(
        &self,
        dry_run: bool,
        act: impl FnOnce(Loaded) -> Result<T>,
    ) -> Result<T> {
        let (settings, seal) = (&self.settings, Seal::default());
        self.with_resolver(&seal, |resolver, project| {
            let trees = self.fetch_sources(resolver.sources(), project, &seal)?;
            let sources: Vec<_> =
                trees.iter().map(|(name, tree)| (name.clone(), tree.folder.clone())).collect();
            let mut folder =
                BuildFolder::open(&settings.build_folder(project), project, self.listener)?;
            let roots = Roots::new(&folder.path, project, &sources);
            folder.link(&roots)?;
            let disk = Disk::new(roots, self.environment.search_path());
            let saved = fs::read(&folder.file(STATE)).ok();
            let state =
                saved.and_then(|bytes| State::decode(&bytes, &disk, true)).unwrap_or_default();

            let store = (!self.request.no_cache).then_some(&settings.store);
            let history_id = Digest::of_value(&(
                resolver.project_name(),
                Toolchain::name(&settings.toolchain),
                &settings.profile,
            ));
            let policy = self.policy(dry_run);
            let manner = Manner {
                plain: self.request.plain,
                roomy: policy.memory / policy.jobs as u64 >= ROOMY,
            };
            let executor = Executor::new(&disk, &state, store, history_id, policy, self.listener);
            _ = store.map(|store| store.create());
            let mut sealed = None;
            let result = (|| {
                let window = Window {
                    disk: &disk,
                    state: &state,
                    seal: &seal,
                    executor: &executor,
                    asked: Default::default(),
                };
                let options = resolver.options().to_vec();
                let (project, tools) = resolver.finish(&sources, &window)?;
                let lowered = lower::lower(&project, &tools, &self.environment, manner)?;
                let selector = Selector {
                    project: &project,
                    lowered: &lowered,
                    roots: &disk.roots,
                    folders: [&settings.here, &settings.start],
                };
                let (probes, folder, seal) = (window.asked.into_inner(), &mut folder, &mut sealed);
                act(Loaded {
                    project: &project,
                    lowered: &lowered,
                    tools: &tools,
                    selector,
                    options,
                    probes,
                    disk: &disk,
                    state: &state,
                    executor: &executor,
                    folder,
                    seal,
                })
            })();

            let encoded = state.needs_saving(&disk).then(|| state.encode(&disk));
            executor.try_store(|store| {
                // A small edit leaves the earlier history about as good a guide to misses.
                let Summary { ran, fresh, .. } = executor.summary();
                encoded
                    .iter()
                    .filter(|_| ran > fresh / 20)
                    .try_for_each(|state| store.put_history(history_id, state))?;
                store.finish()
            });
            let save = || {
                encoded.iter().try_for_each(|state| folder.write(STATE, state))?;
                disk.settle();
                let Some((request, actions)) = sealed else { return Ok(()) };
                // If one of these is damaged, the next build mends it while the other can help.
                [STATE, CREATED]
                    .iter()
                    .for_each(|name| seal.watch(Sight::File, &folder.file(name)));
                folder.write(SEAL, &seal.encode(request, actions, &disk))
            };
            if let Err(error) = save() {
                executor.warn("state", &format!("the next build will have more to do: {error}"));
            }
            result
        })
    }

    fn policy(&self, dry_run: bool) -> Policy {
        let jobs = self.settings.jobs;
        // `-j` overrides an enclosing `make`, as it does for `make` itself.
        let join_jobserver = jobs.is_none() && Jobs::inherited();
        // The rest is for tepui, and for estimates that are too low.
        let memory = host::available_memory() / 10 * 9;
        Policy {
            jobs: jobs.unwrap_or_else(host::cores),
            join_jobserver,
            memory,
            keep_going: self.request.keep_going,
            dry_run,
        }
    }
}
