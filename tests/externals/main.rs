//! Other build systems' projects, each with its real tool, and the modules that need them.

#[path = "../support/mod.rs"]
mod support;

mod leftovers;
mod maven;
mod modules;
mod native;

use support::Fixture;

impl Fixture {
    /// The name and content of all that is in a folder, whatever it is.
    fn inventory(&self, folder: &str) -> String {
        self.shell(&format!(
            "cd '{folder}'; find . | sort; find . -type f -exec cksum {{}} + | sort"
        ))
    }
}
