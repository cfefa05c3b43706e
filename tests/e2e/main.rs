//! The real binary, with real compilers, on projects that each test writes for itself.

#[path = "../support/mod.rs"]
mod support;

mod bad_input;
mod batches;
mod cache;
mod changes;
mod commands;
mod cross;
mod diagnostics;
mod embeds;
mod faults;
mod generators;
mod histories;
#[cfg(feature = "meson")]
mod import;
mod install;
mod llvm;
mod machines;
mod meson;
mod precompiled;
mod probes;
mod reproducible;
mod savings;
mod sources;
mod spirv;
mod targets;
mod testing;
mod verify;
mod why;
