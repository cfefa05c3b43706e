//! The headers that a source completes, in order, before it says anything of its own.

use super::scan::{Guard, Include, Scan, scan};
use crate::base::{Digest, Map, Set, path, preprocessor};
use std::rc::Rc;

/// Includes nest no deeper than this before the route stops following them.
const DEPTH: usize = 64;
/// A longer route ends here.
const STEPS: usize = 512;

/// The files that a compile would see. Paths are as the compiler spells them.
pub trait Sources {
    fn is_file(&self, path: &str) -> bool;
    fn read(&self, path: &str) -> Option<Vec<u8>>;
}

/// The folders that the compiler searches, as it reports them itself.
#[derive(Debug, Default)]
pub struct SearchPath {
    quoted: Vec<String>,
    /// Each with whether it is a system folder.
    angled: Vec<(String, bool)>,
}

impl SearchPath {
    /// `log` is what `-E -v` printed for a compile with `flags`.
    pub fn parse(log: &str, flags: &[String]) -> Option<Self> {
        let [quoted, angled] = preprocessor::searched_folders(log)?;
        // A folder that is given with `-I` but is a system folder too is reported as a duplicate.
        let is_plain = |folder: &str| {
            let given = flags.contains(&format!("-I{folder}"))
                || flags.windows(2).any(|pair| pair[0] == "-I" && pair[1] == folder);
            given
                && !log
                    .contains(&format!("duplicate directory \"{folder}\"\n  as it is a non-system"))
        };
        Some(Self {
            quoted: quoted.into_iter().map(String::from).collect(),
            angled: angled.into_iter().map(|folder| (folder.into(), !is_plain(folder))).collect(),
        })
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Found {
    path: String,
    /// For a system header, the name that finds it again as one.
    system: Option<String>,
}

/// Finds and scans files, each once.
pub struct Headers<'a> {
    sources: &'a dyn Sources,
    search: &'a SearchPath,
    scans: Map<String, Option<Rc<Scan>>>,
    searched: Map<Include, Option<Found>>,
    included: Map<String, Rc<[String]>>,
}

#[derive(Clone, Debug, Default)]
pub struct Route {
    pub(super) steps: Vec<Step>,
}

#[derive(Clone, Debug)]
pub(super) struct Step {
    pub path: String,
    /// What follows `#include` to reach the header by the same spelling.
    operand: String,
    pub guard: Guard,
    /// The first step that the source reaches from inside this header; its own index if none.
    pub opened_at: usize,
    /// Names the prefix that ends here.
    pub id: Digest,
}

impl Route {
    pub fn len(&self) -> usize {
        self.steps.len()
    }

    /// Names the first `length` steps.
    pub fn prefix(&self, length: usize) -> Digest {
        self.steps[length - 1].id
    }

    pub fn last_header(&self, length: usize) -> &str {
        &self.steps[length - 1].path
    }

    /// The text of the header to precompile, with `after` following each include. It is compiled
    /// from the build folder, so each path is spelled as the source's own compile spells it.
    pub fn header_text(&self, length: usize, after: &str) -> String {
        self.steps[..length]
            .iter()
            .map(|step| format!("#include {}\n{after}", step.operand))
            .collect()
    }

    /// The headers that are still open, in the source's own compile, around some of the first
    /// `length` steps. Each comes with its own index.
    pub(super) fn enclosing(&self, length: usize) -> impl Iterator<Item = (usize, &Step)> {
        self.steps
            .iter()
            .enumerate()
            .filter(move |(index, step)| step.opened_at < *index.min(&length))
    }

    /// Names the way by which this source reaches a prefix.
    pub fn way(&self, length: usize) -> Digest {
        let around = self.enclosing(length).map(|(index, step)| {
            let guard = if let Guard::Macro(name) = &step.guard { name.as_str() } else { "" };
            (&step.path, guard, step.opened_at, index.min(length))
        });
        Digest::of_value(&around.collect::<Vec<_>>())
    }
}

impl<'a> Headers<'a> {
    pub fn new(sources: &'a dyn Sources, search: &'a SearchPath) -> Self {
        Self {
            sources,
            search,
            scans: Map::default(),
            searched: Map::default(),
            included: Map::default(),
        }
    }

    fn scan(&mut self, path: &str) -> Option<Rc<Scan>> {
        let read = || Some(Rc::new(scan(&self.sources.read(path)?)));
        self.scans.entry(path.to_owned()).or_insert_with(read).clone()
    }

    fn find(&mut self, include: &Include, includer: &str) -> Option<Found> {
        let (sources, search) = (self.sources, self.search);
        let file_in = |folder: &str| {
            Some(path::join(folder, &include.name)).filter(|path| sources.is_file(path))
        };
        if let Some(path) = (!include.angled).then(|| file_in(path::parent(includer))).flatten() {
            return Some(Found { path, system: None });
        }
        let look = || {
            let quoted =
                search.quoted.iter().filter(|_| !include.angled).map(|folder| (folder, false));
            let mut folders =
                quoted.chain(search.angled.iter().map(|(folder, system)| (folder, *system)));
            folders.find_map(|(folder, system)| {
                Some(Found { path: file_in(folder)?, system: system.then(|| include.name.clone()) })
            })
        };
        self.searched.entry(include.clone()).or_insert_with(look).clone()
    }

    pub fn route(&mut self, source: &str) -> Route {
        let mut route = Route::default();
        // What follows a guard in a source may be skipped, for all that is known here.
        if let Some(scan) =
            self.sources.read(source).map(|bytes| scan(&bytes)).filter(|scan| scan.guard.is_none())
        {
            self.follow(source, &scan, &mut route, &mut Set::default(), 0);
        }
        route
    }

    /// Adds the leading includes of `file`, up to the first that could not be read twice.
    fn follow(
        &mut self,
        file: &str,
        scan: &Scan,
        route: &mut Route,
        met: &mut Set<String>,
        depth: usize,
    ) {
        for include in &scan.includes[..scan.leading] {
            let Some(Found { path, system }) = self.find(include, file) else { return };
            let Some(header) = self.scan(&path) else { return };
            let operand = system.as_ref().map_or(format!("\"{path}\""), |name| format!("<{name}>"));
            let is_spellable =
                !path.contains(['"', '>', '\\', '\n', '?']) && !path::is_absolute(&include.name);
            let Some(guard) = header.guard.clone().filter(|_| is_spellable && route.len() < STEPS)
            else {
                return;
            };
            // Another file with the same guard is skipped just as the same file is.
            let identity =
                if let Guard::Macro(name) = &guard { format!("#{name}") } else { path.clone() };
            if !met.insert(identity) {
                continue;
            }
            let opened_at = route.len();
            // What a system header includes is a system header too, which no include from outside repeats.
            if system.is_none() && depth < DEPTH {
                self.follow(&path, &header, route, met, depth + 1);
            }
            let id = Digest::of_value(&(route.steps.last().map(|step| step.id), &operand));
            route.steps.push(Step { path, operand, guard, opened_at, id });
        }
    }

    /// About how many bytes the compiler reads for a prefix. Conditions are not evaluated.
    pub(super) fn weight(&mut self, route: &Route, length: usize) -> usize {
        let mut unread: Vec<String> =
            route.steps[..length].iter().map(|step| step.path.clone()).collect();
        let mut met: Set<String> = unread.iter().cloned().collect();
        let mut bytes = 0;
        while let Some(file) = unread.pop() {
            let Some(scan) = self.scan(&file) else { continue };
            bytes += scan.size;
            if !self.included.contains_key(&file) {
                let found = scan.includes.iter().filter_map(|include| self.find(include, &file));
                let found = found.map(|found| path::normalize(&found.path)).collect();
                self.included.insert(file.clone(), found);
            }
            unread.extend(
                self.included[&file]
                    .iter()
                    .filter(|&path| !met.contains(path) && met.insert(path.clone()))
                    .cloned(),
            );
        }
        bytes
    }
}
