//! The real binary against real Remote Execution API servers, and against one that misbehaves.
//! `scripts/test-remote` installs the servers; each test starts its own.

#[path = "../support/mod.rs"]
mod support;

mod bundles;
mod cache;
mod ci;
mod execution;
mod faults;
mod grid;
mod mock;
mod project;
mod server;
mod trust;
mod wire;
