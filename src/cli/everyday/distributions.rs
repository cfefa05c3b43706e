//! Which package of a Linux distribution has a program, a library or a Python module.

use crate::base::{Missing, path};
use crate::toolchain::debian_package;

pub struct Distribution {
    pub name: &'static str,
    pub install: &'static str,
}

pub const DISTRIBUTIONS: [Distribution; 3] = [
    Distribution { name: "Debian", install: "apt install" },
    Distribution { name: "Fedora", install: "dnf install" },
    Distribution { name: "Arch", install: "pacman -S" },
];

/// For each of [`DISTRIBUTIONS`]; empty where none is known.
pub type Packages = [Vec<String>; 3];

fn rows() -> impl Iterator<Item = Vec<&'static str>> {
    let lines = include_str!("distributions.txt").lines();
    let lines = lines.filter(|line| !line.is_empty() && !line.starts_with('#'));
    lines.map(|line| line.split_whitespace().collect())
}

fn look_up(kind: &str, name: &str) -> Option<Packages> {
    let row = rows().find(|row| row[0] == kind && row[1].split(',').any(|it| it == name))?;
    let names = |cell: &str| cell.split(',').filter(|it| *it != "-").map(String::from).collect();
    Some([row[2], row[3], row[4]].map(names))
}

pub fn packages(missing: &Missing) -> Packages {
    match missing {
        Missing::Program(name) => look_up("program", path::file_name(name))
            .unwrap_or_else(|| [Vec::from_iter(debian_package(name)), Vec::new(), Vec::new()]),
        // dnf finds a package by its `.pc` file.
        Missing::Package(name) => look_up("package", name)
            .unwrap_or_else(|| [Vec::new(), vec![format!("pkgconfig({name})")], Vec::new()]),
        Missing::Modules(names) => {
            let each = Vec::from_iter(names.iter().filter_map(|name| look_up("module", name)));
            [0, 1, 2].map(|index| each.iter().flat_map(|names| names[index].clone()).collect())
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_row_is_whole_and_no_name_is_in_two() {
        let mut names = std::collections::BTreeSet::new();
        for row in super::rows() {
            assert!(
                row.len() == 5 && ["program", "package", "module"].contains(&row[0]),
                "{row:?}"
            );
            assert!(row[1].split(',').all(|name| names.insert((row[0], name))), "{row:?}");
        }
    }
}
