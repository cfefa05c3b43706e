//! Turns the accesses of a running action into facts.
//!
//! Each path is stamped while the process waits to open it, and again when the action is over.
//! Only if the two agree is the file's content known to be what the action saw.

use super::disk::{LOADER_CACHE, PYTHON_CACHE};
use super::{Answer, Ask, Disk, Group, Query, QueryId};
use crate::base::{Map, Roots, path};
use crate::graph::{Action, Command, Style};
use crate::sys::{Access, Observer, Stamp, fs};
use crate::toolchain::Environment;
use std::io::Read;
use std::sync::Arc;

pub struct Recorder<'a> {
    disk: &'a Disk,
    action: &'a Action,
    /// Where the action starts.
    folder: &'a str,
    is_script: bool,
    seen: Map<Query, Stamp>,
    /// What a tool opened for writing in the build folder, and its stamp before that.
    written: Map<String, Stamp>,
    /// Paths that the action itself says were missing.
    missed: Vec<String>,
    lost: Option<String>,
    asked_time: bool,
    used_loader: bool,
    /// Hands the action the names in each folder backwards, to show whether it depends on their order.
    pub reverse_listings: bool,
}

/// All that is known of one run.
pub struct Evidence {
    pub groups: Vec<Arc<Group>>,
    /// Why the groups may not tell the whole story.
    pub doubt: Option<String>,
}

impl<'a> Recorder<'a> {
    /// Starts from the action's declared inputs.
    pub fn new(disk: &'a Disk, action: &'a Action) -> Self {
        let (folder, is_script) = match action.command().map(|command| &command.style) {
            Some(Style::Script { folder, .. }) => (folder.as_str(), true),
            _ => (disk.roots.build(), false),
        };
        let (seen, written) = Default::default();
        let mut recorder = Self {
            disk,
            action,
            folder,
            is_script,
            seen,
            written,
            missed: Vec::new(),
            lost: None,
            asked_time: false,
            used_loader: false,
            reverse_listings: false,
        };
        action.inputs.iter().for_each(|input| recorder.note(Ask::Content, input.to_string()));
        recorder
    }

    /// Files in the build folder that it wrote without declaring them, such as coverage notes.
    pub fn side_outputs(&self) -> impl Iterator<Item = &String> {
        self.changed()
            .filter(|(path, before)| !self.is_foreign(path, *before))
            .map(|(path, _)| path)
    }

    fn changed(&self) -> impl Iterator<Item = (&String, Stamp)> {
        let all = self.written.iter().map(|(path, before)| (path, *before));
        // A link that leads nowhere has no stamp.
        let is_new = |path: &str, before| {
            before == Stamp::Missing && fs::exists(&self.disk.roots.real(path))
        };
        all.filter(move |(path, before)| {
            is_new(path, *before) || self.disk.stamp(&Ask::Content.about(path)) != *before
        })
    }

    /// Whether a step found a file there that is neither its input nor of its making.
    fn is_foreign(&self, path: &str, before: Stamp) -> bool {
        self.is_script && before != Stamp::Missing && !self.is_input(path)
    }

    fn is_input(&self, path: &str) -> bool {
        self.action.inputs.iter().any(|input| **input == *path)
    }

    /// Whether what is at `path`, if anything, is from a build that came after the question in a
    /// new folder.
    fn is_beyond_question(&self, path: &str) -> bool {
        self.action.is_question()
            && Roots::is_built(path)
            && path::stays_inside(path)
            && !path::is_within(path, Roots::PRIVATE)
            && !(self.is_input(path) || self.is_own(path) || self.written.contains_key(path))
            && !fs::is_folder(&self.disk.roots.real(path))
    }

    /// The paths in the build folder that it read or looked for.
    pub fn built_paths(&self) -> Vec<String> {
        self.seen
            .keys()
            .map(|query| &query.subject)
            .chain(&self.missed)
            .filter(|path| Roots::is_built(path))
            .cloned()
            .collect()
    }

    /// For a probe that failed. No fact says what was there where it tried to write.
    pub fn suspect_obstacles(&mut self) {
        let obstacles = self.written.iter().filter(|(path, it)| self.is_foreign(path, **it));
        let obstacle = obstacles.map(|(path, _)| path).max();
        let doubt =
            obstacle.map(|path| format!("it failed, and `{path}` may have been in its way"));
        self.lost = self.lost.take().or(doubt);
    }

    /// A failure leaves no record, but `watch` has to know where its cure may come from.
    pub fn tell_disk(&self) {
        let seen = self.seen.keys().filter(|query| query.ask.is_about_path());
        let seen = seen.map(|query| (query.ask == Ask::Entries, &query.subject));
        for (is_listed, path) in seen.chain(self.missed.iter().map(|path| (false, path))) {
            if !Roots::is_built(path) && !self.written.contains_key(path) {
                self.disk.ask(if is_listed { Ask::Entries } else { Ask::Kind }, path);
            }
        }
    }

    /// Whether a compile expanded `__DATE__`, `__TIME__` or `__TIMESTAMP__`.
    pub fn used_clock(&self) -> bool {
        let mentions = |bytes: &[u8]| {
            ["__DATE__", "__TIME"]
                .iter()
                .any(|name| memchr::memmem::find(bytes, name.as_bytes()).is_some())
        };
        // A wrapper script may ask for the time too, so some source must name one of the macros.
        let names_it = |bytes: Vec<u8>| !bytes.starts_with(b"\x7fELF") && mentions(&bytes);
        let mut sources = self.files().map(|file| self.disk.roots.real(file));
        self.asked_time
            && (self
                .action
                .command()
                .is_some_and(|command| command.words().any(|word| mentions(word.as_bytes())))
                || sources.any(|file| fs::read(&file).is_ok_and(names_it)))
    }

    /// The existing files that it has read, as portable paths.
    fn files(&self) -> impl Iterator<Item = &str> {
        let is_file =
            |(query, stamp): &(&Query, &Stamp)| query.ask == Ask::Content && stamp.size() > 0;
        self.seen.iter().filter(is_file).map(|(query, _)| query.subject.as_str())
    }

    /// `located` says that an output spells out where the checkout is.
    pub fn finish(self, located: bool) -> Evidence {
        let disk = self.disk;
        let anchors =
            self.action.command().filter(|_| self.is_script).map(|command| anchors(command, disk));
        let created = self
            .written
            .iter()
            .filter(|(_, before)| **before == Stamp::Missing)
            .map(|(path, _)| path);
        let written: Vec<String> = self.side_outputs().chain(created).cloned().collect();
        let foreign = self.changed().find(|(path, before)| self.is_foreign(path, *before));
        let foreign =
            foreign.map(|(path, _)| format!("it changed `{path}`, which it did not make"));
        let mut doubt = self.lost.or(foreign);
        let mut facts = Vec::with_capacity(self.seen.len());
        let mut derived = Vec::from_iter(located.then(|| Ask::Location.about("")));
        for subject in self.missed {
            let id = disk.intern(Ask::Content, &subject);
            match disk.answer(id) {
                Answer::Missing => facts.push((id, Answer::Missing)),
                _ => doubt = Some(format!("`{subject}` changed while it ran")),
            }
        }
        for (query, stamp) in self.seen {
            let (subject, name) = (query.subject.as_str(), path::file_name(&query.subject));
            let is_outside = path::is_absolute(subject);
            if written.contains(&query.subject) {
                continue;
            }
            if self.used_loader && is_outside && name.contains(".so") && stamp.size() > 0 {
                derived.push(Ask::Library.about(name));
            }
            // A compiler's `PATH` is in no key. What it found there counts instead.
            let on_path = !self.is_script
                && query.ask == Ask::Content
                && disk.search_path.iter().any(|folder| folder == path::parent(subject));
            derived.extend(on_path.then(|| Ask::Program.about(name)));
            // A script may have climbed out of its checkout to get here, and in another checkout
            // would then get elsewhere. So the file must also match at the same distance.
            let is_anchored = |anchors: &Vec<String>| {
                anchors.iter().any(|anchor| path::is_within(subject, anchor))
            };
            let climbed = anchors
                .as_ref()
                .filter(|anchors| is_outside && !is_anchored(anchors))
                .and_then(|_| disk.roots.climb(self.folder, subject));
            let climbed = climbed.map(|path| query.ask.about(&path));
            for query in climbed.iter().chain([&query]) {
                match disk.confirm(query, stamp) {
                    Some((_, Answer::Missing)) if on_path => {}
                    Some(fact) => facts.push(fact),
                    None => doubt = Some(format!("`{subject}` changed while it ran")),
                }
            }
        }
        derived.extend(twin_headers(&facts, disk).iter().map(|file| Ask::Modified.about(file)));
        let derived = derived.into_iter().map(|query| disk.intern(query.ask, &query.subject));
        facts.extend(derived.map(|id| (id, disk.answer(id))));
        Evidence { groups: disk.split_into_groups(facts), doubt }
    }

    /// The portable name of a path that the action spelled.
    fn name(&self, access: Access, spelled: &str, located: bool) -> String {
        let roots = &self.disk.roots;
        let absolute = path::tidy(&path::join(self.folder, spelled));
        let real = roots.real(&roots.portable(&absolute));
        if real.contains("/..") {
            let folded = path::normalize(&real);
            let [written, folded] = [&real, &folded].map(|path| roots.portable(path));
            if generated_folder(&written)
                .is_some_and(|folder| Some(folder) == generated_folder(&folded))
            {
                return written;
            }
            if Roots::is_built(&written) || Roots::is_built(&folded) {
                return folded;
            }
        }
        // A compiler's command is in the key as it stands, so what it names in full stays so.
        let is_fixed = !self.is_script
            && !located
            && path::is_absolute(spelled)
            && !path::is_within(&absolute, roots.build());
        let portable = roots.portable(&real);
        // But it also comes upon the checkout's real path when it resolves the links that lead there.
        let is_resolving = || match access {
            Access::Read => self.seen.contains_key(&Ask::Link.about(&portable)),
            _ => access == Access::Link,
        };
        if is_fixed && portable != absolute && !is_resolving() { absolute } else { portable }
    }

    fn note(&mut self, ask: Ask, subject: String) {
        let query = Query { subject, ask };
        if !self.seen.contains_key(&query) {
            let stamp = self.disk.stamp(&query);
            // Other than those that a generator makes, folders come and go with the order of the build.
            let is_passing = stamp == Stamp::Folder && generated_folder(&query.subject).is_none();
            if !(Roots::is_built(&query.subject) && (is_passing || ask == Ask::Target)) {
                self.seen.insert(query, stamp);
            }
        }
    }

    /// The kernel opens a script's interpreter itself, where no filter sees it.
    fn note_interpreters(&mut self, program: &str) {
        let mut start = [0; 256];
        let mut program = self.disk.roots.real(program);
        for _ in 0..4 {
            let file = fs::is_file(&program).then(|| fs::open(&program).ok()).flatten();
            let length = file.and_then(|mut file| file.read(&mut start).ok()).unwrap_or(0);
            let Some(line) = start[..length].strip_prefix(b"#!") else { return };
            let Some(interpreter) =
                String::from_utf8_lossy(line).split_whitespace().next().map(String::from)
            else {
                return;
            };
            self.access(Access::Read, &interpreter, false);
            program = path::join(self.folder, &interpreter);
        }
    }

    fn is_own(&self, path: &str) -> bool {
        self.action.owns(path)
            || [Roots::SCRATCH, Roots::EMPTY, Roots::PRECOMPILED]
                .iter()
                .any(|folder| path::is_within(path, folder))
            || path.starts_with(Roots::PREFIX_HEADER)
    }
}

/// The generator's folder that `path` is strictly inside of.
fn generated_folder(path: &str) -> Option<&str> {
    Some(path.strip_prefix("gen/")?.split_once('/')?.0)
}

/// GCC takes two `#pragma once` headers for one if they agree in content and time.
pub fn twin_headers(facts: &[(QueryId, Answer)], disk: &Disk) -> Vec<String> {
    let mut by_content: Map<_, Vec<QueryId>> = Map::default();
    for &(id, answer) in facts {
        if let Answer::File { digest, .. } = answer {
            by_content.entry(digest).or_default().push(id);
        }
    }
    let paths =
        |ids: &Vec<QueryId>| ids.iter().map(|&id| disk.query(id).subject).collect::<Vec<_>>();
    let are_twins = |files: &Vec<String>| {
        let real: Vec<_> = files.iter().map(|file| disk.roots.real(file)).collect();
        let is_once = |text: String| {
            text.lines().any(|line| line.contains("pragma") && line.contains("once"))
        };
        real.iter().any(|file| Stamp::of_file(file) != Stamp::of_file(&real[0]))
            && fs::read(&real[0]).is_ok_and(|bytes| {
                !bytes.contains(&0) && is_once(String::from_utf8_lossy(&bytes).into_owned())
            })
    };
    by_content.values().filter(|ids| ids.len() > 1).map(paths).filter(are_twins).flatten().collect()
}

/// Folders that a script reaches by their absolute path: the installations of the programs on
/// `PATH`, and whatever its command and variables name.
fn anchors(command: &Command, disk: &Disk) -> Vec<String> {
    let programs =
        disk.search_path.iter().map(String::as_str).chain([path::parent(&command.shared[0])]);
    let installations = programs.flat_map(|folder| [folder, path::parent(folder)]);
    let named = command
        .words()
        .chain(command.environment.iter().map(String::as_str))
        .flat_map(|word| word.split(['=', ':']));
    let folders = installations
        .chain(named)
        .filter(|folder| path::is_absolute(folder) && !disk.roots.leads_to_root(folder));
    folders.map(String::from).collect()
}

impl Observer for Recorder<'_> {
    fn access(&mut self, access: Access, spelled: &str, located: bool) {
        let spelled = spelled.strip_prefix("/proc/self/cwd/").unwrap_or(spelled);
        let name = self.name(access, spelled, located);
        let within = |folders: &[&str]| folders.iter().any(|folder| path::is_within(&name, folder));
        if within(&["/proc", "/sys", "/dev"]) && !within(&["/dev/shm"])
            || self.is_own(&name)
            || name == Roots::SOURCES
        {
            return;
        }
        let is_on_the_way = || self.disk.roots.leads_to_root(&self.disk.roots.real(&name));
        let is_link_for_step =
            || self.action.is_step() && fs::link_target(&self.disk.roots.real(&name)).is_some();
        match access {
            _ if name == Environment::CLOCK => self.asked_time = true,
            _ if name == LOADER_CACHE => self.used_loader = true,
            // A script with a folder of its own is confined to it, and all of that counts anyway.
            Access::Write if self.action.folder.is_some() || !Action::may_leave(&name) => {}
            Access::Write => {
                let before = self.disk.stamp(&Ask::Content.about(&name));
                // So that it can be removed, should the step fail or tepui be killed.
                if self.is_script && before == Stamp::Missing && !self.written.contains_key(&name) {
                    let list = self.disk.roots.real(Roots::UNDECLARED);
                    _ = fs::append(&list, format!("{name}\0").as_bytes());
                }
                self.written.entry(name).or_insert(before);
            }
            Access::List if Roots::is_built(&name) && !name.starts_with("gen/") => {
                self.lose_track("it listed the build folder")
            }
            Access::List => self.note(Ask::Entries, name),
            _ if is_on_the_way() => {}
            Access::Read => self.note(Ask::Content, name),
            Access::Link if Roots::is_built(&name) && !is_link_for_step() => {}
            Access::Link => self.note(Ask::Link, name),
            Access::Enter => self.note(Ask::Target, name),
            Access::Execute => {
                self.note(Ask::Content, name.clone());
                self.note_interpreters(&name);
            }
        }
    }

    fn missed(&mut self, spelled: &str) {
        let name = self.name(Access::Read, spelled, false);
        if !self.is_own(&name) && !self.is_beyond_question(&name) {
            self.missed.push(name);
        }
    }

    /// Python trusts a `.pyc` for as long as its source keeps its time, and other tools leave
    /// them in checkouts. Without them it reads the source, and every checkout is alike.
    fn hides(&self, spelled: &str, located: bool) -> bool {
        let name = || self.name(Access::Read, spelled, located);
        let is_compiled =
            self.is_script && spelled.ends_with(".pyc") && spelled.contains(PYTHON_CACHE);
        is_compiled && !path::is_absolute(&name())
            || self.action.is_question() && self.is_beyond_question(&name())
    }

    fn reverses_listings(&self) -> bool {
        self.reverse_listings
    }

    fn lose_track(&mut self, reason: &'static str) {
        self.lost = Some(reason.into());
    }
}
