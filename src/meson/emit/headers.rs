//! Which generated files the compiles of a target wait for.
//!
//! Projects leave many out, and get by because Ninja happens to run generators early. So beside
//! those that a target and its libraries list, it waits for each header below its include path
//! whose generator needs nothing compiled.

use super::{Declared, Makers, What, reached};
use crate::base::{Roots, Set};
use crate::meson::objects::Binary;
use crate::model::Language;
use indexmap::IndexSet;
use std::rc::Rc;

pub struct Headers<'a> {
    /// Those that a default build makes without a compiler.
    early: Vec<&'a String>,
}

impl<'a> Headers<'a> {
    pub fn new(declared: &'a [Rc<Declared>], makers: &Makers) -> Self {
        let earlier = |one: &'a Declared| {
            let files: Vec<&String> = match &one.what {
                What::Binary(it) => it
                    .headers
                    .iter()
                    .chain(it.compiles.iter().map(|(source, _)| source))
                    .chain(&it.objects)
                    .collect(),
                What::Step(step) => step.inputs.iter().chain(&step.after).collect(),
                _ => Vec::new(),
            };
            let linked = match &one.what {
                What::Binary(it) => Vec::from_iter(
                    it.linking.with.iter().chain(&it.linking.whole).map(|library| library.file()),
                ),
                _ => Vec::new(),
            };
            let files = files.into_iter().chain(&one.needs).map(String::as_str).chain(linked);
            Vec::from_iter(
                files.filter_map(|file| makers.get(file).copied()).chain(one.goals.iter().copied()),
            )
        };
        let earlier = Vec::from_iter(declared.iter().map(|one| earlier(one)));
        let mut is_wanted = Vec::from_iter(declared.iter().map(|one| one.is_default));
        for place in (0..declared.len()).rev() {
            let wanted = is_wanted[place];
            earlier[place].iter().for_each(|&other| is_wanted[other] |= wanted);
        }
        let (mut is_early, mut early) = (vec![false; declared.len()], Vec::new());
        for (place, one) in declared.iter().enumerate() {
            let What::Step(step) = &one.what else { continue };
            is_early[place] = earlier[place].iter().all(|&other| is_early[other]);
            let headers = step.outputs.iter().filter(|file| Language::is_header(file));
            early.extend(headers.filter(|_| is_early[place] && is_wanted[place]));
        }
        Self { early }
    }

    /// `flags` are those of its compiles.
    pub fn of<'f>(&self, binary: &Binary, flags: impl Iterator<Item = &'f String>) -> Vec<String> {
        let folders =
            flags.filter_map(|flag| flag.strip_prefix("-I").or(flag.strip_prefix("-isystem")));
        let folders = Set::from_iter(folders.filter(|folder| Roots::is_built(folder)));
        let is_reachable = |file: &&&String| {
            folders.contains(".")
                || file.match_indices('/').any(|(slash, _)| folders.contains(&file[..slash]))
        };
        let libraries =
            reached(&binary.linking.with, &binary.linking.whole, true, &mut Set::default());
        let listed =
            libraries.iter().filter_map(|(library, _)| library.binary()).flat_map(|it| &it.headers);
        let all = binary
            .headers
            .iter()
            .chain(listed)
            .chain(self.early.iter().filter(is_reachable).copied());
        IndexSet::<&String>::from_iter(all.filter(|file| Roots::is_built(file)))
            .into_iter()
            .cloned()
            .collect()
    }
}
