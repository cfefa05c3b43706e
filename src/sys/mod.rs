//! Everything that touches the system: files, processes, the network and the machine's limits.
//!
//! An error from here names the file and the operation.

mod aid;
#[cfg(feature = "remote")]
pub mod channel;
pub mod download;
pub mod fs;
pub mod hash;
pub mod host;
mod jobs;
mod launch;
mod observe;
pub mod process;
mod sandbox;
mod stamp;
mod strays;
#[cfg(feature = "cli")]
pub mod watch;

pub use jobs::Jobs;
pub use observe::{Access, Observer};
pub use stamp::{Sight, Stamp};
