//! The library's entry point: wires a request through recipe, resolver, lowering and execution.

mod batches;
mod build;
mod folder;
mod goals;
mod load;
mod queries;
mod request;
mod world;

pub use batches::BatchAdvice;
pub use goals::Goal;
pub use queries::{Explanation, Listing, TargetInfo};
pub use request::{Request, parse_cache_limit};

use crate::base::{Result, path};
use crate::events::Listener;
use crate::store::Store;
use crate::sys::{fs, host};
use crate::toolchain::Environment;
use folder::BuildFolder;
use request::Settings;

pub struct Session<'a> {
    request: Request,
    settings: Settings,
    environment: Environment,
    listener: Listener<'a>,
}

impl<'a> Session<'a> {
    /// Reads the settings files. The recipe is read by whatever is asked next.
    pub fn new(request: Request, listener: Listener<'a>) -> Result<Self> {
        let settings = Settings::new(&request)?;
        let environment = Environment::capture(&settings.here, host::variable);
        Ok(Self { request, settings, environment, listener })
    }

    pub fn store(&self) -> &Store {
        &self.settings.store
    }

    /// Where outputs go.
    pub fn build_folder(&self) -> Result<String> {
        Ok(self.settings.build_folder(path::parent(&self.settings.find_recipe()?)))
    }

    /// Removes what tepui created in the build folder. Returns how many outputs that was.
    pub fn clean(&self) -> Result<usize> {
        let (recipe, folder) = (self.settings.find_recipe()?, self.build_folder()?);
        let project = path::parent(&recipe);
        if !fs::exists(&path::join(&folder, crate::base::Roots::PRIVATE)) {
            return Ok(0);
        }
        let removed = BuildFolder::open(&folder, project, self.listener)?.clean()?;
        if self.settings.build_folder.is_none() {
            fs::remove_empty_folders(path::parent(&folder), project);
        }
        Ok(removed)
    }
}
