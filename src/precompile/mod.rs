//! Plans precompiled headers that leave every object exactly as it would be without them.
//!
//! A source that starts with guarded headers compiles the same if those were read beforehand.
//! [`Route`] lists such headers for one source, following its first includes inward, so that
//! sources which spell their start differently still share a prefix. [`plan`] picks the prefixes
//! that pay, and [`Inspection`] turns down those whose content could make a difference.
//!
//! Nothing here touches the system; `exec` runs the compiler.

mod flags;
mod inspect;
mod plan;
mod route;
mod scan;

pub use flags::allows_flags;
pub use inspect::{Approval, Inspection};
pub use plan::{FEWEST_USERS, plan};
pub use route::{Headers, Route, SearchPath, Sources};
pub use scan::{Include, scan};
