//! A project that another build system builds, into a folder of its own.

use super::Invocation;
use crate::base::path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Maven,
    CMake,
    Autotools,
    Make,
    Cargo,
}

#[derive(Debug)]
pub struct External {
    pub system: System,
    /// The system's program and the recipe's arguments, in the project's folder. Its variables
    /// include those that the scripts of `lower::external` read.
    pub invocation: Invocation,
    /// The real folder that it installs into.
    pub prefix: String,
    /// What to copy from the project's folder, unless it is built where it is.
    pub copied: Option<Vec<String>>,
    /// The files among those, as portable paths.
    pub inputs: Vec<String>,
    /// Files of its build tree, each with its name below the prefix.
    pub taken: Vec<(String, String)>,
    /// Below the prefix. Whatever else it installs is kept too.
    pub outputs: Vec<String>,
    pub network: bool,
}

impl External {
    /// The outputs that users link as they are.
    pub fn archives(&self) -> impl Iterator<Item = &String> {
        self.outputs.iter().filter(|file| path::extension(file) == "a")
    }

    pub fn shared_libraries(&self) -> impl Iterator<Item = &String> {
        self.outputs.iter().filter(|file| path::extension(file) == "so")
    }
}

/// GNU's name for each machine that a bundled toolchain builds for, and Rust's.
pub const RUST_TARGETS: [(&str, &str); 6] = [
    ("aarch64-linux-gnu", "aarch64-unknown-linux-gnu"),
    ("arm-linux-gnueabihf", "armv7-unknown-linux-gnueabihf"),
    ("riscv64-linux-gnu", "riscv64gc-unknown-linux-gnu"),
    ("i686-linux-gnu", "i686-unknown-linux-gnu"),
    ("x86_64-w64-mingw32", "x86_64-pc-windows-gnu"),
    ("aarch64-linux-android", "aarch64-linux-android"),
];
