//! Preloads `preloaded.rs` into a compiler, and reads back the paths that it found missing.
//!
//! Nothing depends on the library being loaded: without it, every look goes through the filter.

use super::process::memory_file;
use std::fs::File;
use std::io::{Read, Seek};
use std::os::fd::AsRawFd;
use std::sync::LazyLock;

include!("protocol.rs");

/// Empty on architectures that the library does not know.
const LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/preloaded.so"));

/// A path through `/proc` has no space or colon, which `LD_PRELOAD` could not hold.
fn path_of(file: &File) -> Option<String> {
    static PROCESS: LazyLock<Option<String>> =
        LazyLock::new(|| super::fs::link_target("/proc/self"));
    Some(format!("/proc/{}/fd/{}", PROCESS.as_ref()?, file.as_raw_fd()))
}

pub struct Aid {
    library: String,
    list: File,
}

impl Aid {
    pub fn new() -> Option<Self> {
        static FILE: LazyLock<Option<File>> =
            LazyLock::new(|| memory_file(LIBRARY).ok().filter(|_| !LIBRARY.is_empty()));
        Some(Self { library: path_of(FILE.as_ref()?)?, list: memory_file(b"").ok()? })
    }

    pub fn variables(&self, folder: &str) -> [String; 3] {
        let list = path_of(&self.list).unwrap_or_default();
        [
            format!("LD_PRELOAD={}", self.library),
            format!("{}={list}", LIST_VARIABLE.to_string_lossy()),
            format!("{}={folder}", FOLDER_VARIABLE.to_string_lossy()),
        ]
    }

    /// `None` if the list cannot be read whole.
    pub fn missing_paths(&mut self) -> Option<String> {
        let mut list = String::new();
        self.list.rewind().and_then(|()| self.list.read_to_string(&mut list)).ok()?;
        (list.is_empty() || list.ends_with('\0')).then_some(list)
    }

    /// The loader of a program that cannot take the library says so, and goes on.
    pub fn remove_complaints(&self, log: String) -> String {
        let quoted = format!("'{}' from LD_PRELOAD", self.library);
        if log.contains(&quoted) {
            log.split_inclusive('\n').filter(|line| !line.contains(&quoted)).collect()
        } else {
            log
        }
    }
}
