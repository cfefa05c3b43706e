//! One build folder while it is in use: its recipe, its sources, and what it remembers.

use super::folder::{BuildFolder, CREATED, RECENT, SEAL, STATE, read_state};
use super::{Session, Variant};
use crate::base::{Digest, Result, Roots, path, text};
use crate::events::{Event, Summary};
use crate::exec::Shared;
use crate::facts::{Disk, Saving, Seal, State};
use crate::lower::Installing;
use crate::model::{Machine, Origin, Source};
use crate::probe::Given;
use crate::recipe::Recipe;
use crate::resolve::{Choices, Resolver};
use crate::store::{Fetcher, Tree};
use crate::sys::{Sight, fs};
use crate::toolchain::{self, Surroundings, Toolchain};
use parking_lot::Mutex;

const UNPACKED: &str = ".tepui/unpacked";

/// All that a resolver starts from.
pub struct Inputs {
    pub seal: Seal,
    pub recipe: Recipe,
    /// The folder of the recipe.
    pub project: String,
    toolchain: Toolchain,
    build_toolchain: Toolchain,
    /// The toolchain's, then the user's.
    options: Vec<Given>,
}

pub struct Site<'a> {
    pub variant: &'a Variant,
    pub inputs: Inputs,
    /// With checkouts in place of what they replace.
    pub sources: Vec<(Source, Tree)>,
    pub folder: Mutex<BuildFolder>,
    pub disk: Disk,
    pub state: State,
    pub history_id: Digest,
    /// Set it to seal the build folder: the request's digest, and how many actions it covers.
    pub sealed: Mutex<Option<(Digest, usize)>>,
}

impl Session<'_> {
    fn toolchain(
        &self,
        choice: &str,
        machine: Machine,
        project: &str,
        seal: &Seal,
    ) -> Result<Toolchain> {
        let (variable, read) =
            (&|name: &str| seal.variable(name), &mut |file: &str| seal.read(file));
        Toolchain::load(
            choice,
            machine,
            &self.environment,
            &mut Surroundings { project, variable, read },
        )
    }

    pub(super) fn read_inputs(
        &self,
        variant: &Variant,
        installing: Option<&Installing>,
    ) -> Result<Inputs> {
        let (seal, file) = (Seal::default(), self.settings.find_recipe()?);
        let recipe = Recipe::load(&file, &mut |file| seal.read(file))?;
        let project = path::parent(&file).to_owned();
        let toolchain = self.toolchain(&variant.toolchain, Machine::Target, &project, &seal)?;
        if !toolchain.meson_options.is_empty() && !recipe.has_meson() {
            let message = format!(
                "toolchain `{}` sets {}, which tepui leaves to the recipe and to its own flags",
                toolchain.name,
                text::list(&Vec::from_iter(toolchain.meson_options.iter().map(|(name, _)| name)))
            );
            (self.listener)(&Event::Warning { message: &message });
        }
        let mut options = Vec::new();
        for entry in toolchain.entries("options") {
            options.push(Given {
                name: entry.key.clone(),
                value: entry.value.spell()?,
                span: Some(entry.span.clone()),
                shared: true,
            });
        }
        options.extend(self.settings.options.iter().cloned());
        // To a Meson project these are options, which may reach its code.
        let folders = installing.filter(|_| recipe.has_meson()).into_iter();
        for (name, folder) in
            folders.flat_map(|it| [("prefix", &it.prefix), ("libdir", &it.libdir)])
        {
            options.extend(folder.clone().map(|value| Given {
                name: name.into(),
                value,
                span: None,
                shared: false,
            }));
        }
        let build_toolchain =
            self.toolchain(&self.settings.build_toolchain, Machine::Build, &project, &seal)?;
        Ok(Inputs { seal, recipe, project, toolchain, build_toolchain, options })
    }

    /// One that knows the options and the sources.
    pub(super) fn resolver<'r>(
        &'r self,
        inputs: &'r Inputs,
        variant: &'r Variant,
    ) -> Result<Resolver<'r>> {
        let choices = Choices {
            options: &inputs.options,
            checkouts: &self.settings.sources,
            profile: &variant.profile,
            is_profile_chosen: self.settings.is_profile_chosen,
            toolchain: &inputs.toolchain,
            build_toolchain: &inputs.build_toolchain,
            environment: &self.environment,
            survey: self.survey,
        };
        Resolver::new(&inputs.recipe, choices)
    }

    /// Downloads and unpacks every source. Returns their names and folders.
    pub fn fetch(&self) -> Result<Vec<(String, String)>> {
        let variant = &self.settings.variants[0];
        let inputs = self.read_inputs(variant, None)?;
        let sources = self.fetch_sources(&self.resolver(&inputs, variant)?, &inputs, variant)?;
        Ok(sources.into_iter().map(|(source, tree)| (source.name, tree.folder)).collect())
    }

    pub(super) fn fetch_tree(&self, source: &Source, build_folder: &str) -> Result<Tree> {
        let settings = &self.settings;
        let note = |message: String| (self.listener)(&Event::Note { message: &message });
        let fetcher = Fetcher {
            store: &settings.store,
            downloads: &settings.downloads,
            offline: settings.offline,
            search_path: self.environment.search_path(),
            note: &note,
        };
        fetcher.fetch(source, &path::join(build_folder, UNPACKED))
    }

    fn fetch_sources(
        &self,
        resolver: &Resolver,
        inputs: &Inputs,
        variant: &Variant,
    ) -> Result<Vec<(Source, Tree)>> {
        let (settings, sources) = (&self.settings, resolver.sources());
        let known: Vec<_> = sources.iter().map(|source| source.name.as_str()).collect();
        Given::check_names(&settings.sources, "source", &known, |name| known.contains(&name))?;
        let build_folder = settings.build_folder(&inputs.project, variant);
        let fetch = |source: &Source| {
            let mut source = source.clone();
            let given = settings.sources.iter().map(|given| (&given.name, &given.value));
            let moved = self
                .trial
                .iter()
                .flat_map(|trial| &trial.sources)
                .map(|(name, folder)| (name, folder));
            if let Some((_, folder)) = given.chain(moved).rfind(|(name, _)| **name == source.name) {
                source.origin = Origin::Folder(folder.clone());
            }
            if let Origin::Folder(folder) = &source.origin {
                inputs.seal.watch(Sight::Identity, folder);
            }
            let is_missing = matches!(&source.origin, Origin::Folder(it) if !fs::is_folder(it));
            if resolver.does_without(&source.name, is_missing) {
                return Ok(None);
            }
            let tree = self.fetch_tree(&source, &build_folder)?;
            inputs.seal.watch(Sight::Identity, &tree.folder);
            Ok(Some((source, tree)))
        };
        sources.iter().map(fetch).filter_map(Result::transpose).collect()
    }

    /// Locks the build folder.
    pub(super) fn open<'v>(
        &self,
        variant: &'v Variant,
        installing: Option<&Installing>,
    ) -> Result<Site<'v>> {
        let inputs = self.read_inputs(variant, installing)?;
        let resolver = self.resolver(&inputs, variant)?;
        let sources = self.fetch_sources(&resolver, &inputs, variant)?;
        let history_id = Digest::of_value(&(
            resolver.project_name(),
            toolchain::name(&variant.toolchain),
            &variant.profile,
        ));
        drop(resolver);
        let folder = BuildFolder::open(
            &self.settings.build_folder(&inputs.project, variant),
            &inputs.project,
            self.listener,
        )?;
        let roots = Roots::new(&folder.path, &inputs.project, &folders_of(&sources));
        folder.link(&roots)?;
        let disk = Disk::new(roots, self.environment.search_path());
        let state = read_state(&disk, true).unwrap_or_default();
        Ok(Site {
            variant,
            inputs,
            sources,
            folder: Mutex::new(folder),
            disk,
            state,
            history_id,
            sealed: Mutex::new(None),
        })
    }
}

pub fn folders_of(sources: &[(Source, Tree)]) -> Vec<(String, String)> {
    sources.iter().map(|(source, tree)| (source.name.clone(), tree.folder.clone())).collect()
}

impl Site<'_> {
    /// Lists what actions have made in this build as tepui's, and removes what else they have left.
    pub fn take_stock(&self) -> Result<()> {
        let records = self.state.new_records();
        let outputs = records.iter().flat_map(|record| &record.outcome.outputs);
        let mut folder = self.folder.lock();
        folder.adopt(outputs.map(|output| output.path.as_str()))?;
        folder.sweep()
    }

    /// Keeps what was learnt, for the next build.
    pub fn save(&self, summary: &Summary, shared: &Shared) {
        let Self { disk, state, inputs: Inputs { seal, .. }, .. } = self;
        let folder = self.folder.lock();
        let sealed = *self.sealed.lock();
        let (encoded, stamps) = std::thread::scope(|scope| {
            let stamps = scope.spawn(|| sealed.map(|_| Seal::stamps_of(disk)));
            (state.encode(disk), stamps.join().expect("encoding does not panic"))
        });
        // A small edit leaves the earlier history about as good a guide to misses.
        if let (Some(Saving::Whole(state)), 1..) = (&encoded, summary.ran) {
            shared.try_store(|store| store.put_history(self.history_id, state));
        }
        let save = || {
            disk.settle();
            match &encoded {
                Some(Saving::Whole(state)) => {
                    fs::remove_file(&folder.file(RECENT))?;
                    folder.write(STATE, state)?;
                }
                Some(Saving::Recent(changes)) => folder.write(RECENT, changes)?,
                None => {}
            }
            let Some(((request, actions), stamps)) = sealed.zip(stamps) else { return Ok(()) };
            // If one of these is damaged, the next build mends it while the other can help.
            [STATE, RECENT, CREATED]
                .iter()
                .for_each(|name| seal.watch(Sight::File, &folder.file(name)));
            folder.write(SEAL, &seal.encode(request, actions, stamps, &disk.roots))
        };
        if let Err(error) = save() {
            shared.warn("state", &format!("the next build will have more to do: {error}"));
        }
    }
}
