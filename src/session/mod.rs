//! The library's entry point: wires a request through recipe, resolver, lowering and execution.

mod batches;
mod build;
mod bundle;
mod folder;
mod goals;
mod guest;
#[cfg(feature = "meson")]
mod import;
#[cfg(feature = "cli")]
pub mod insight;
mod install;
mod journal;
mod load;
mod mirror;
mod overlay;
mod provenance;
mod queries;
mod remote;
mod replay;
mod request;
mod round;
mod site;
mod verify;
mod world;

pub use batches::BatchAdvice;
pub use goals::{Goal, TestChoice};
pub use guest::Watched;
pub use queries::{Explanation, Listing, TargetInfo};
pub use remote::RemoteRequest;
pub use request::Request;
#[cfg(feature = "cli")]
pub use request::parse_cache_limit;
pub use verify::{Difference, Verification};

use crate::base::{Result, Roots, path};
use crate::events::Listener;
use crate::store::Store;
use crate::sys::{fs, host};
use crate::toolchain::Environment;
use folder::BuildFolder;
use request::{Settings, Variant};

pub struct Session<'a> {
    request: Request,
    settings: Settings,
    environment: Environment,
    listener: Listener<'a>,
    /// Set for the builds that `verify` compares.
    trial: Option<verify::Trial>,
    /// Set for `doctor`, which goes on past errors.
    survey: Option<&'a crate::probe::Survey>,
    /// Set for `watch`, which builds and then tests.
    round: Option<&'a round::Round>,
}

impl<'a> Session<'a> {
    /// Reads the settings files. The recipe is read by whatever is asked next.
    pub fn new(request: Request, listener: Listener<'a>) -> Result<Self> {
        let settings = Settings::new(&request)?;
        let environment = Environment::capture(&settings.here, host::variable);
        Ok(Self {
            request,
            settings,
            environment,
            listener,
            trial: None,
            survey: None,
            round: None,
        })
    }

    pub fn store(&self) -> &Store {
        &self.settings.store
    }

    /// Where outputs go: one folder for each toolchain in each profile.
    pub fn build_folders(&self) -> Result<Vec<String>> {
        self.settings.variants.iter().map(|variant| self.build_folder(variant)).collect()
    }

    fn build_folder(&self, variant: &Variant) -> Result<String> {
        Ok(self.settings.build_folder(path::parent(&self.settings.find_recipe()?), variant))
    }

    /// Removes what tepui created in the build folders. Returns how many outputs that was.
    pub fn clean(&self) -> Result<usize> {
        let recipe = self.settings.find_recipe()?;
        let (project, mut removed) = (path::parent(&recipe), 0);
        for folder in self
            .build_folders()?
            .iter()
            .filter(|folder| fs::exists(&path::join(folder, Roots::PRIVATE)))
        {
            removed += BuildFolder::open(folder, project, self.listener)?.clean()?;
            if self.settings.build_folder.is_none() {
                fs::remove_empty_folders(path::parent(folder), project);
            }
        }
        Ok(removed)
    }
}
