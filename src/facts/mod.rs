//! What an action depended on, and whether that still holds.
//!
//! One rule decides freshness for probes, generators, compiles and links alike. A result stands
//! while its [`Signature`] is the same and every fact that was observed while it ran is still true.
//!
//! | Tracked                                   | As                             |
//! |-------------------------------------------|--------------------------------|
//! | Command, allowed variables, outputs       | the signature                  |
//! | Files read or run, and paths not found    | [`Ask::Content`]               |
//! | Links read, folders entered and listed    | `Link`, `Target` and `Entries` |
//! | A compiler's searches of `PATH`           | [`Ask::Program`]               |
//! | The loader's choice of shared libraries   | [`Ask::Library`]               |
//! | The checkout's path, if an output has it  | [`Ask::Location`]              |
//!
//! Left out are `/proc`, `/sys`, `/dev`, the clock and nearly all file times, because they differ
//! from run to run. File metadata only saves hashing a file again.

mod disk;
mod group;
mod reason;
mod record;
mod recorder;
mod seal;
mod signature;
mod state;

pub use disk::{Disk, QueryId};
pub use group::Group;
pub use reason::Reason;
pub use record::{Outcome, Output, Record};
pub use recorder::{Evidence, Recorder, twin_headers};
pub use seal::Seal;
pub use signature::Signature;
pub use state::{Saving, State};

use crate::base::Digest;
use crate::sys::Sight;
use serde::{Deserialize, Serialize};

/// A question about the machine.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Query<Text = String> {
    /// A portable path, or for a program or library its name.
    pub subject: Text,
    pub ask: Ask,
}

impl indexmap::Equivalent<Query> for Query<&str> {
    fn equivalent(&self, other: &Query) -> bool {
        self.ask == other.ask && self.subject == other.subject
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Ask {
    /// What is there, through any links.
    Content,
    /// The same without reading a file.
    Kind,
    /// When it was last modified, where GCC goes by that.
    Modified,
    /// Whether it is a link, and its text.
    Link,
    /// Which folder it really is.
    Target,
    /// The names in a folder.
    Entries,
    /// Which files on `PATH` have this name.
    Program,
    /// Where the loader's cache has this name.
    Library,
    /// Where the project, its sources and the build folder are.
    Location,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Answer {
    Missing,
    Folder,
    /// A device, or something that cannot be read.
    Other,
    Unread {
        executable: bool,
    },
    File {
        digest: Digest,
        executable: bool,
    },
    Value(Digest),
}

impl Ask {
    pub fn about(self, subject: &str) -> Query {
        Query { subject: subject.to_owned(), ask: self }
    }

    /// What stamp stands in for the answer. `None` if the subject is no path.
    fn sight(self) -> Option<Sight> {
        match self {
            Self::Content | Self::Kind | Self::Modified => Some(Sight::File),
            Self::Link => Some(Sight::Link),
            Self::Entries => Some(Sight::Entries),
            Self::Target => Some(Sight::Identity),
            Self::Program | Self::Library | Self::Location => None,
        }
    }

    fn is_about_path(self) -> bool {
        self.sight().is_some()
    }
}
