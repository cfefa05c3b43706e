//! tepui builds C and C++ from TOML recipes: quickly, and never stale.
//!
//! ```no_run
//! use tepui::{Goal, Request, Session};
//!
//! let request = Request { profiles: vec!["release".into()], ..Request::default() };
//! let summary = Session::new(request, &|_event| {})?.build(&Goal::Build(vec![]))?;
//! assert_eq!(summary.failed, 0);
//! # Ok::<(), tepui::Error>(())
//! ```

// Parts of the model and of probing serve only that front end.
#![cfg_attr(not(feature = "meson"), allow(dead_code, unused_imports))]

#[cfg(not(target_os = "linux"))]
compile_error!("tepui observes processes with seccomp, and so runs on Linux only");

// Each module imports only from those above it. `tests/architecture.rs` holds them to that.
mod base;

mod sys;

mod spirv;

mod model;

mod graph;

mod events;

mod recipe;

mod toolchain;

mod probe;

#[cfg(feature = "meson")]
mod meson;

mod resolve;

mod precompile;

mod batch;

mod lower;

mod audit;

mod facts;

mod builtin;

#[cfg(feature = "meson")]
mod import;

mod store;

mod remote;

mod exec;

mod session;

pub mod cargo;

#[cfg(feature = "cli")]
pub mod cli;

pub use base::{Error, ErrorKind, Result};
pub use batch::Conflict;
pub use events::{Case, Event, Label, Listener, Progress, Status, Summary, Tests, Traffic};
pub use exec::Replay;
pub use graph::Verb;
pub use lower::{Installing, Testing};
pub use resolve::OptionValue;
pub use session::{
    BatchAdvice, Difference, Explanation, Goal, Listing, RemoteRequest, Request, Session,
    TargetInfo, TestChoice, Verification,
};
pub use spirv::{
    EntryPoint, Info as SpirvInfo, SpecConstant, Version as SpirvVersion, inspect as inspect_spirv,
};
pub use store::{Bundled, Collected, Stats, Store, Verified};
pub use sys::process::interrupt;
