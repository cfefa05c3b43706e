//! Chooses the files that a worker gets.
//!
//! This is a guess, from the command, the includes of a source and the facts of the last run. A
//! wrong one shows in the facts that come back, which also name what to add.
//!
//! Only files of the project, its sources and the build folder are ever sent.

use super::job::ROOT;
use crate::base::path::{self, EntryKind};
use crate::base::{Map, Roots, Set};
use crate::facts::{Ask, Query};
use crate::graph::{Action, Command};
use crate::precompile::{Include, scan};
use crate::remote::{Blob, Node};
use crate::sys::{Stamp, fs};
use parking_lot::Mutex;
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

const FOLDER_FLAGS: [&str; 4] = ["-I", "-isystem", "-iquote", "-idirafter"];

/// Each version of a file is hashed and scanned once, however many actions need it.
#[derive(Default)]
pub struct Files(Mutex<Map<String, Arc<File>>>);

struct File {
    stamp: Stamp,
    blob: OnceLock<Option<Blob>>,
    includes: OnceLock<Vec<Include>>,
}

impl Files {
    fn get(&self, real: &str) -> Arc<File> {
        let stamp = Stamp::of_file(real);
        let mut files = self.0.lock();
        let known = files.get(real).filter(|file| file.stamp == stamp).cloned();
        known.unwrap_or_else(|| {
            let file = Arc::new(File { stamp, blob: OnceLock::new(), includes: OnceLock::new() });
            files.insert(real.into(), file.clone());
            file
        })
    }

    pub fn node(&self, real: &str) -> Option<Node> {
        let file = self.get(real);
        let blob = file.blob.get_or_init(|| Blob::of_file(real, false)).clone()?;
        Some(Node::File { blob, executable: file.stamp.is_executable() })
    }
}

pub struct Inputs<'a> {
    files: &'a Files,
    roots: &'a Roots,
    /// The client's key, which may lie in the project.
    secret: Option<String>,
    /// What has been looked at, by real path.
    tried: Set<(Ask, String)>,
    pub nodes: BTreeMap<String, Node>,
}

impl<'a> Inputs<'a> {
    pub fn guess(
        files: &'a Files,
        roots: &'a Roots,
        secret: Option<&str>,
        action: &Action,
        command: &Command,
    ) -> Self {
        let secret = secret.and_then(|file| fs::canonical(file).ok());
        let mut inputs =
            Self { files, roots, secret, tried: Set::default(), nodes: BTreeMap::new() };
        let declared = action.inputs.iter().map(|input| roots.real(input)).collect();
        match command.folder() {
            Some(folder) => inputs.add_for_script(action, command, folder, declared),
            None => inputs.add_for_compiler(command, declared),
        }
        inputs
    }

    fn add_for_script(
        &mut self,
        action: &Action,
        command: &Command,
        folder: &str,
        declared: Vec<String>,
    ) {
        let named =
            command.words().flat_map(|word| word.split('=')).map(|word| path::join(folder, word));
        for real in named.chain(declared).chain([folder.into()]) {
            // The way there may lead through the links of the build folder.
            let portable = self.roots.portable(&path::tidy(&real));
            let real = self.roots.real(&portable);
            if !action.owns(&portable) && self.add(&real) && path::extension(&real) == "py" {
                self.add_listing(path::parent(&real));
            }
        }
    }

    /// Follows every include, whatever conditions surround it, into every folder that has it.
    fn add_for_compiler(&mut self, command: &Command, mut unscanned: Vec<String>) {
        let words: Vec<&str> = command.words().collect();
        let values = |flag: &'static str| {
            words
                .iter()
                .enumerate()
                .filter_map(|(at, word)| match word.strip_prefix(flag)? {
                    "" => words.get(at + 1).copied(),
                    joined => Some(joined),
                })
                .filter(|value| !path::is_absolute(value))
                .collect::<Vec<_>>()
        };
        let folders: Vec<String> = FOLDER_FLAGS
            .into_iter()
            .flat_map(values)
            .map(|folder| self.roots.real(folder))
            .collect();
        folders.iter().for_each(|folder| _ = self.add(folder));
        let mut searched = Set::default();
        let mut search = |name: &str| -> Vec<String> {
            let folders = folders.iter().filter({
                let is_new = searched.insert(name.to_owned());
                move |_| is_new
            });
            folders.map(|folder| path::join(folder, name)).collect()
        };
        for forced in values("-include") {
            unscanned.extend(search(forced).into_iter().chain([self.roots.real(forced)]));
        }
        while let Some(real) = unscanned.pop() {
            if !self.add(&real) {
                continue;
            }
            let (real, file) = (path::normalize(&real), self.files.get(&real));
            let read = || scan(&fs::read(&real).unwrap_or_default()).includes;
            for Include { name, angled } in file.includes.get_or_init(read) {
                unscanned.extend(search(name));
                unscanned.extend((!angled).then(|| path::join(path::parent(&real), name)));
            }
        }
    }

    /// Adds what makes a worker answer `query` as this machine does. Returns whether that is new.
    pub fn satisfy(&mut self, query: &Query) -> bool {
        let (before, real) = (self.tried.len(), self.roots.real(&query.subject));
        match query.ask {
            _ if path::is_absolute(&query.subject) => {}
            Ask::Entries | Ask::Target => self.add_listing(&real),
            Ask::Content | Ask::Kind | Ask::Link => _ = self.add(&real),
            Ask::Modified | Ask::Program | Ask::Library | Ask::Location => {}
        }
        self.tried.len() > before
    }

    /// Its name among the nodes, if it is there, is ours to send, and has not been asked for yet.
    fn admit(&mut self, ask: Ask, real: &str) -> Option<String> {
        let is_ours = |path: &str| {
            let is_private = path.split('/').any(|part| part == ".git")
                || path.ends_with("/.tepui/config.toml")
                || self.secret.as_deref() == Some(path);
            !is_private && self.roots.folders().any(|root| path::is_within(path, root))
        };
        let folded = path::normalize(real);
        if !fs::exists(real) || !is_ours(&folded) {
            return None;
        }
        // The kernel enters a folder even to leave it at once.
        for (end, _) in real.match_indices("/..").filter(|(end, _)| fs::is_folder(&real[..*end])) {
            self.nodes.insert([ROOT, &path::normalize(&real[..end])].concat(), Node::Folder);
        }
        let is_new = self.tried.insert((ask, folded.clone()));
        (is_new && is_ours(&fs::canonical(real).ok()?)).then(|| [ROOT, &folded].concat())
    }

    /// Returns whether a file was added.
    fn add(&mut self, real: &str) -> bool {
        let Some(name) = self.admit(Ask::Content, real) else { return false };
        let file = fs::is_file(real).then(|| self.files.node(real)).flatten();
        let is_file = file.is_some();
        self.nodes
            .extend(file.or(fs::is_folder(real).then_some(Node::Folder)).map(|node| (name, node)));
        is_file
    }

    /// Adds the names in a folder. Python lists a folder to import from it, so modules come with
    /// their content. Other files are empty until they turn out to be read.
    fn add_listing(&mut self, real: &str) {
        let Some(folder) = self.admit(Ask::Entries, real) else { return };
        for (name, kind) in fs::list(real).unwrap_or_default() {
            self.nodes.entry(path::join(&folder, &name)).or_insert_with(|| match kind {
                EntryKind::File => Node::File { blob: Blob::of([]), executable: false },
                EntryKind::Folder => Node::Folder,
                EntryKind::Link => Node::Link(name.clone()),
            });
            if path::extension(&name) == "py" {
                self.add(&path::join(real, &name));
            }
        }
        self.nodes.entry(folder).or_insert(Node::Folder);
    }
}
