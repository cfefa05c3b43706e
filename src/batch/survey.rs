//! Finds a declaration under which no file conflicts with another of its unit, by asking the
//! compiler. `docs/batches.md` lists what this cannot see.

use super::conflicts::{self, Expansion};
use super::symbols::Symbols;
use crate::base::{Map, Result, path};
use crate::model::{Batch, Language};
use serde::Serialize;

/// One call of the compiler, with the flags of the files' target.
pub struct Question<'a> {
    /// A single file is compiled by itself, and several as a unit.
    pub files: &'a [&'a str],
    pub undefine: &'a [String],
    pub options: &'a [&'a str],
}

/// Gives the compiler's output if it succeeded, and its messages. A failure of a single file is an error.
type Compiler<'a> = &'a (dyn Fn(&Question) -> Result<(Option<String>, String)> + Sync);

#[derive(Debug, Serialize)]
pub struct Conflict {
    pub file: String,
    pub reason: String,
}

/// What a file means by itself.
pub struct Meaning {
    expansion: Expansion,
    symbols: Symbols,
    /// A pragma that is still in force at its end.
    pragma: Option<String>,
}

pub struct Survey<'a> {
    compiler: Compiler<'a>,
    meanings: Map<&'a str, Meaning>,
    undefine: Vec<String>,
    conflicts: Vec<Conflict>,
}

impl<'a> Survey<'a> {
    /// The files that [`Self::new`] needs the meaning of.
    pub fn files(batch: &'a Batch, sources: &'a [String]) -> Vec<&'a str> {
        super::pools(batch, sources).concat().concat()
    }

    pub fn meaning(compiler: Compiler, file: &str) -> Result<Meaning> {
        let ask = |options: &[&str]| {
            Ok::<_, crate::base::Error>(
                compiler(&Question { files: &[file], undefine: &[], options })?
                    .0
                    .unwrap_or_default(),
            )
        };
        let assembly =
            ask(&["-S", "-O0", "-g0", "-w", "-fno-lto", "-fno-data-sections", "-o", "-"])?;
        let preprocessed = ask(&["-E"])?;
        Ok(Meaning {
            expansion: Expansion::read(&preprocessed),
            symbols: Symbols::read(&assembly, Language::of(file) == Some(Language::C)),
            pragma: conflicts::lasting_pragma(&preprocessed),
        })
    }

    pub fn new(compiler: Compiler<'a>, meanings: Map<&'a str, Meaning>) -> Self {
        Self { compiler, meanings, undefine: Vec::new(), conflicts: Vec::new() }
    }

    /// Keeps what is sound of `declared`. The result's `alone` has only the files to add to that.
    pub fn run(
        mut self,
        declared: &'a Batch,
        sources: &'a [String],
    ) -> Result<(Batch, Vec<Conflict>)> {
        self.undefine = declared.undefine.clone();
        loop {
            let known = self.undefine.len();
            let batch = self.sort_out(declared, sources)?;
            // Undefining a macro changes the units that were checked before.
            if self.undefine.len() == known {
                return Ok((batch, self.conflicts));
            }
            self.conflicts.retain(|conflict| conflict.reason.ends_with(REDEFINED));
        }
    }

    fn sort_out(&mut self, declared: &'a Batch, sources: &'a [String]) -> Result<Batch> {
        let [groups, rests] = super::pools(declared, sources);
        let (mut units, mut leftovers) = (Vec::new(), Vec::new());
        for mut group in groups {
            leftovers.extend(self.sift(&mut group)?);
            units.push(group);
        }
        for mut rest in rests {
            // All of them together, so that a new file, which moves the cuts, brings no old conflict out.
            leftovers.extend(self.sift(&mut rest)?);
            while let Some(clashing) = self.first_clash(&rest, declared.size)? {
                rest.retain(|file| !clashing.contains(file));
                leftovers.extend(clashing);
            }
        }
        for language in Language::ALL {
            let mut pool: Vec<_> = leftovers
                .iter()
                .copied()
                .filter(|file| Language::of(file) == Some(language))
                .collect();
            while !pool.is_empty() {
                let mut unit: Vec<_> = pool.drain(..pool.len().min(declared.size.max(2))).collect();
                pool.splice(..0, self.sift(&mut unit)?);
                units.push(unit);
            }
        }
        let owned = |unit: &Vec<&str>| Vec::from_iter(unit.iter().map(|&file| file.to_owned()));
        let single = units.iter().filter(|unit| unit.len() == 1).flat_map(owned);
        Ok(Batch {
            alone: single.collect(),
            groups: units.iter().filter(|unit| unit.len() > 1).map(owned).collect(),
            undefine: self.undefine.clone(),
            ..declared.clone()
        })
    }

    /// The files that have to leave the first faulty unit among those cut from `files`.
    fn first_clash(&mut self, files: &[&'a str], size: usize) -> Result<Option<Vec<&'a str>>> {
        for mut unit in super::cut(files, size).filter(|unit| unit.len() < files.len()) {
            let clashing = self.sift(&mut unit)?;
            if !clashing.is_empty() {
                return Ok(Some(clashing));
            }
        }
        Ok(None)
    }

    /// Takes files out of `unit` until it is sound, and gives them. The first file always stays.
    fn sift(&mut self, unit: &mut Vec<&'a str>) -> Result<Vec<&'a str>> {
        let before = unit.clone();
        while unit.len() > 1 {
            let Some(mut blamed) = self.examine(unit)? else { break };
            if let Some(reason) = blamed.remove(&0).filter(|_| blamed.is_empty()) {
                blamed.extend(
                    (unit.len().div_ceil(2)..unit.len()).map(|index| (index, reason.clone())),
                );
            }
            let mut index = 0..;
            unit.retain(|file| {
                let Some(reason) = index.next().and_then(|index| blamed.remove(&index)) else {
                    return true;
                };
                if self.conflicts.iter().all(|known| known.file != *file) {
                    self.conflicts.push(Conflict { file: (*file).to_owned(), reason });
                }
                false
            });
        }
        Ok(before.into_iter().filter(|file| !unit.contains(file)).collect())
    }

    /// `None` if the unit is sound. What cannot be pinned on any file is pinned on the first.
    fn examine(&mut self, files: &[&'a str]) -> Result<Option<Map<usize, String>>> {
        let ask = |undefine: &[String], options: &[&str]| {
            (self.compiler)(&Question { files, undefine, options })
        };
        let (mut text, mut log) = ask(&self.undefine, &["-E"])?;
        let known = self.undefine.len();
        for name in conflicts::redefined_macros(&log, files) {
            if !self.undefine.contains(&name) {
                self.conflicts.push(Conflict { file: name.clone(), reason: REDEFINED.into() });
                self.undefine.push(name);
            }
        }
        if self.undefine.len() > known {
            (text, log) = ask(&self.undefine, &["-E"])?;
        }
        if let Some(text) = &text {
            let changed = self.silent_changes(files, &Expansion::read(text));
            if !changed.is_empty() {
                return Ok(Some(changed));
            }
            let (compiled, messages) = ask(&self.undefine, &["-fsyntax-only"])?;
            if compiled.is_some() {
                return Ok(None);
            }
            log = messages;
        }
        let mut blamed = conflicts::blame(&log, files);
        if blamed.is_empty() {
            blamed.insert(0, "its unit does not compile".into());
        }
        Ok(Some(blamed))
    }

    fn silent_changes(&self, files: &[&str], unit: &Expansion) -> Map<usize, String> {
        let change = |(index, file): (usize, &&str)| {
            let Meaning { expansion, symbols, pragma } = &self.meanings[file];
            let shared = files[..index].iter().find_map(|earlier| {
                let name = symbols.shared_with(&self.meanings[earlier].symbols)?;
                Some(format!("its `{name}` would be that of {}", path::file_name(earlier)))
            });
            let changed = || {
                let file = expansion.changed_in(unit)?;
                Some(format!(
                    "an earlier file's macros or headers change the code of {}",
                    path::file_name(file)
                ))
            };
            let leaks = pragma.as_ref().filter(|_| index + 1 < files.len());
            Some((
                index,
                shared
                    .or_else(changed)
                    .or(leaks.map(|pragma| format!("it leaves `{pragma}` in force")))?,
            ))
        };
        files.iter().enumerate().filter_map(change).collect()
    }
}

const REDEFINED: &str = "several files define this macro";
