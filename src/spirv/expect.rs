//! What an embed requires of its module.

use super::{Info, Version};
use crate::base::{Error, Result, Set, text};
use serde::Serialize;

#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Expected {
    pub addressing: Option<String>,
    pub max_version: Option<Version>,
    /// Exported functions or entry points.
    pub exports: Vec<String>,
}

impl Expected {
    pub const ADDRESSING: [&str; 4] =
        ["Logical", "Physical32", "Physical64", "PhysicalStorageBuffer64"];

    pub fn check(&self, file: &str, info: &Info) -> Result<()> {
        let refuse = |problem: String| Error::invalid(format!("`{file}` {problem}"));
        let found = &info.addressing_model;
        if let Some(wanted) = self.addressing.as_ref().filter(|wanted| *wanted != found) {
            let error =
                refuse(format!("has the addressing model {found}, but {wanted} is expected"));
            return Err(error.hint("it may be the module for the other size of pointers"));
        }
        if let Some(highest) = self.max_version.filter(|highest| info.version > *highest) {
            let error =
                refuse(format!("is SPIR-V {}, but at most {highest} is expected", info.version));
            return Err(error.hint(format!("translate it with `--spirv-max-version={highest}`")));
        }
        let entry_points = info.entry_points.iter().map(|entry| &entry.name);
        let offered: Set<&str> =
            info.exports.iter().chain(entry_points).map(String::as_str).collect();
        let lacking: Vec<_> =
            self.exports.iter().filter(|name| !offered.contains(name.as_str())).collect();
        let Some(first) = lacking.first() else { return Ok(()) };
        let error = refuse(format!("does not export {}", text::list(&lacking)));
        Err(error.hint("it exports no function at all").suggest(first, offered))
    }
}
