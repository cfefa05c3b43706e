//! A file that becomes an array in a program.

use crate::base::{Error, Result, text};
use crate::spirv::Expected;
use serde::Serialize;

#[derive(Clone, Debug)]
pub struct Embed {
    pub file: String,
    pub packing: Packing,
    pub array: Array,
}

/// What is done to an embedded file, the same for every machine.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
pub struct Packing {
    /// Set if the file must be SPIR-V.
    pub spirv: Option<Expected>,
    /// Set to compress it, at this level.
    pub zstd: Option<i32>,
}

/// How a program sees the embedded bytes.
#[derive(Clone, Debug, Serialize)]
pub struct Array {
    pub symbol: String,
    /// The name of the C header or the Rust module.
    pub header: String,
    pub rust: bool,
    /// Whether the elements are 32-bit words.
    pub words: bool,
    pub alignment: u64,
}

impl Packing {
    /// The level is that of the `zstd` program unless one is given.
    pub fn zstd_level(compress: bool, level: Option<i64>) -> Result<Option<i32>> {
        match (compress, level) {
            (false, None) => Ok(None),
            (false, Some(_)) => Err(Error::invalid("a level has no effect without compression")
                .hint("compress with `zstd`, or remove the level")),
            (true, None) => Ok(Some(3)),
            (true, Some(level @ 1..=22)) => Ok(Some(level as i32)),
            (true, Some(level)) => {
                Err(Error::invalid(format!("zstd has no level {level}"))
                    .hint("choose from 1 to 22"))
            }
        }
    }
}

impl Embed {
    /// The file beside a Rust module that holds its bytes.
    pub fn data_file(module: &str) -> String {
        format!("{module}.bin")
    }

    /// Users cast bytes to words, so the default is generous. COFF allows no more than the limit.
    pub fn alignment(given: Option<i64>, words: bool) -> Result<u64> {
        let least = if words { 4 } else { 1 };
        match given.unwrap_or(16) {
            bytes if (least..=8192).contains(&bytes) && bytes.count_ones() == 1 => Ok(bytes as u64),
            bytes => Err(Error::invalid(format!("the array cannot be aligned to {bytes} bytes"))
                .hint(format!("give a power of two from {least} to 8192"))),
        }
    }

    pub fn check_words(&self) -> Result<()> {
        if self.array.words && self.packing.zstd.is_some() {
            let error = Error::invalid("compressed data is no array of words");
            return Err(error.hint("embed bytes, or do not compress"));
        }
        Ok(())
    }

    pub fn check_symbol(symbol: &str) -> Result<()> {
        const KEYWORDS: &str = "_ alignas alignof asm auto bool break case catch char class const constexpr \
            continue default delete do double else enum explicit export extern false float for friend \
            goto if inline int long namespace new nullptr operator private protected public register \
            restrict return short signed sizeof static struct switch template this throw true try \
            typedef typename typeof union unsigned using virtual void volatile while";
        if text::is_c_identifier(symbol) && !KEYWORDS.split(' ').any(|keyword| keyword == symbol) {
            return Ok(());
        }
        let error =
            Error::invalid(format!("the symbol `{}` is no C identifier", symbol.escape_debug()));
        Err(error.hint("use letters, digits and `_`, start with a letter, and avoid keywords"))
    }
}
