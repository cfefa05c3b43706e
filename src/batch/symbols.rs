//! The private names of a file, read from its assembly. In one unit, two files can come to share
//! one without a word from the compiler.

use crate::base::Set;

#[derive(Default)]
pub struct Symbols {
    /// All that it defines or mentions.
    mentioned: Set<String>,
    defined: Set<String>,
    /// In order, so that reports are stable.
    private: Vec<String>,
    /// Private variables that another definition of the name would become one with.
    merging: Vec<String>,
}

/// C++ marks a `static` function's name, which has to match the same name without.
fn plain(name: &str) -> String {
    name.strip_prefix("_ZL").map_or(name.to_owned(), |rest| format!("_Z{rest}"))
}

impl Symbols {
    pub fn read(assembly: &str, is_c: bool) -> Self {
        let (mut symbols, mut public, mut writable) = (Self::default(), Set::default(), false);
        let mut variables = Vec::new();
        for line in assembly
            .lines()
            .filter(|line| !line.contains('"') || line.trim_start().starts_with(".section"))
        {
            let line = ["# ", "// ", "@ "]
                .iter()
                .fold(line, |line, comment| line.split(comment).next().unwrap_or(line));
            let is_name = |word: &&str| !word.is_empty();
            let words: Vec<&str> = line
                .split(|c: char| !c.is_alphanumeric() && !"_.:".contains(c))
                .filter(is_name)
                .collect();
            // A dot marks a name that the compiler made up, or one inside a function of C.
            match words[..] {
                [".section", name, ..] | [name @ (".text" | ".data" | ".bss")] => {
                    writable = [".data", ".bss", ".tdata", ".tbss"]
                        .iter()
                        .any(|start| name.starts_with(start))
                        && !name.contains(".ro");
                }
                [".globl" | ".global" | ".weak", name] => _ = public.insert(name),
                [".comm" | ".lcomm", name, size, ..] => {
                    symbols.private.push(name.into());
                    variables.push((name, size, is_c));
                }
                [".size", name, size] if writable => variables.push((name, size, false)),
                [label] if label.ends_with(':') => {
                    symbols.private.push(label.trim_end_matches(':').into())
                }
                // The first word is an instruction or a directive.
                _ => symbols
                    .mentioned
                    .extend(words.iter().skip(1).map(|word| plain(word.trim_start_matches(':')))),
            }
        }
        symbols.defined = symbols.private.iter().map(|name| plain(name)).collect();
        let is_private = |name: &str| !name.contains('.') && !public.contains(name);
        symbols.private.retain(|name| is_private(name));
        // Larger ones in headers are nearly always tables that nothing writes to.
        let merges = |&(name, size, tentative): &(&str, &str, bool)| {
            is_private(name) && (tentative || ["2", "4", "8"].contains(&size))
        };
        symbols.merging =
            variables.into_iter().filter(merges).map(|(name, ..)| name.into()).collect();
        symbols
    }

    /// A name that would mean the same thing in both files, and does not when they are apart.
    pub fn shared_with<'a>(&'a self, other: &'a Self) -> Option<&'a String> {
        let one_way = |one: &'a Self, other: &Self| {
            let captures = |name: &&String| {
                other.mentioned.contains(&plain(name)) && !other.defined.contains(&plain(name))
            };
            one.merging
                .iter()
                .find(|name| other.defined.contains(&plain(name)))
                .or_else(|| one.private.iter().find(captures))
        };
        one_way(self, other).or_else(|| one_way(other, self))
    }
}
