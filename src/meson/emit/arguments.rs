//! A command line that grows by Meson's rules, on which projects rely for the order of headers.
//!
//! Each batch's `-I` and `-L` go before all so far. Of a repeated `-I` or `-L` the first stays, of
//! a repeated `-D`, `-U` or `-isystem` the last, and a library is not added twice.

use crate::base::{Set, path};
use std::collections::VecDeque;

#[derive(Default)]
pub struct Arguments {
    folders: VecDeque<String>,
    others: Vec<String>,
    libraries: Set<String>,
}

pub fn is_library(word: &str) -> bool {
    let name = path::file_name(word);
    word.starts_with("-l")
        || word.starts_with("-Wl,-l")
        || !word.starts_with('-')
            && (name.ends_with(".a") || name.ends_with(".so") || name.contains(".so."))
}

impl Arguments {
    pub fn add<'a>(&mut self, batch: impl IntoIterator<Item = &'a String>) {
        let (mut batch, mut folders) = (batch.into_iter(), Vec::new());
        while let Some(word) = batch.next() {
            let is_single = is_library(word)
                || ["-pthread", "-pipe", "-Wl,--export-dynamic"].contains(&word.as_str());
            match word.get(..2) {
                Some("-I" | "-L") if word.len() == 2 => {
                    folders.extend(batch.next().map(|folder| format!("{word}{folder}")))
                }
                Some("-I" | "-L") => folders.push(word.clone()),
                _ if is_single && !self.libraries.insert(word.clone()) => {}
                _ => self.others.push(word.clone()),
            }
        }
        folders.into_iter().rev().for_each(|folder| self.folders.push_front(folder));
    }

    /// Keeps `-L` and `-l` where they are, since a package's link line depends on their order.
    pub fn add_in_order(&mut self, batch: &[String]) {
        for word in batch {
            match word.starts_with("-l") || word.starts_with("-L") {
                true => self.others.push(word.clone()),
                false => self.add([word]),
            }
        }
    }

    pub fn finish(self) -> Vec<String> {
        let mut seen = Set::default();
        let mut words =
            Vec::from_iter(self.folders.iter().filter(|folder| seen.insert(*folder)).cloned());
        let is_overridden = |word: &String| {
            ["-D", "-U", "-isystem"]
                .iter()
                .any(|start| word.len() > start.len() && word.starts_with(start))
        };
        let kept = Vec::from_iter(
            self.others.iter().rev().filter(|word| !is_overridden(word) || seen.insert(*word)),
        );
        // The compiler's own folders have an order that `#include_next` depends on.
        let is_own = |word: &&String| {
            ["-isystem/usr/include", "-isystem/usr/local/include"].contains(&word.as_str())
        };
        words.extend(kept.into_iter().rev().filter(|word| !is_own(word)).cloned());
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn later_folders_come_first_and_later_macros_last() {
        let mut arguments = Arguments::default();
        for batch in ["-Ia -Ib -DX -Wall -lm", "-Ic -I a -UX -DX -Wall -lm"] {
            arguments.add(&Vec::from_iter(batch.split(' ').map(String::from)));
        }
        assert_eq!(arguments.finish().join(" "), "-Ic -Ia -Ib -Wall -lm -UX -DX -Wall");
    }
}
