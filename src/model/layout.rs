//! Where in the build folder a target's files go.

use super::Linkage;
use crate::base::{Roots, path};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Machine {
    /// The one that the toolchain builds for.
    Target,
    /// The one that the build runs on, for tools that it runs.
    Build,
}

#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub machine: Machine,
    pub windows: bool,
}

impl Layout {
    pub const TOOLS: Self = Self { machine: Machine::Build, windows: false };
    /// Holds the `bin`, `lib` and `obj` of the build machine.
    pub const TOOLS_FOLDER: &str = "tools/";
    /// Ends a name that would otherwise be the same on both machines.
    pub const TOOLS_MARK: &str = "@tools";

    pub fn path(self, inside: &str) -> String {
        [if self.machine == Machine::Build { Self::TOOLS_FOLDER } else { "" }, inside].concat()
    }

    pub fn label(self, name: &str) -> String {
        [name, if self.machine == Machine::Build { Self::TOOLS_MARK } else { "" }].concat()
    }

    pub fn generated(self, name: &str) -> String {
        format!("gen/{}", self.label(name))
    }

    /// The file that is run, loaded or archived. Windows looks for a library beside its program.
    pub fn binary(self, linkage: Linkage, name: &str) -> String {
        self.path(&match (linkage, self.windows) {
            (Linkage::Executable, false) => format!("bin/{name}"),
            (Linkage::Executable, true) => format!("bin/{name}.exe"),
            (Linkage::Static, _) => format!("lib/lib{name}.a"),
            (Linkage::Shared | Linkage::Both, false) => format!("lib/lib{name}.so"),
            (Linkage::Shared | Linkage::Both, true) => format!("bin/lib{name}.dll"),
        })
    }

    /// A name that no other source of a target gets. Those outside its folder go under `@`.
    pub fn object_name(source: &str, folder: &str) -> String {
        let escape = |path: &str| path.replace('@', "@@").replace("../", "@up/");
        match path::below(source, folder) {
            Some(inside) => escape(inside),
            None => format!(
                "@/{}",
                escape(source.trim_start_matches(Roots::PRIVATE).trim_start_matches('/'))
            ),
        }
    }

    /// What users of a shared library link on Windows.
    pub fn import_library(self, name: &str) -> Option<String> {
        self.windows.then(|| self.path(&format!("lib/lib{name}.dll.a")))
    }
}
