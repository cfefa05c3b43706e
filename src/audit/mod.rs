//! What a build made and what from, and how two builds differ. Nothing here touches the system.

mod difference;
mod provenance;

pub use difference::describe_difference;
pub use provenance::{Artifact, Statement};
