//! Answers queries about files, each at most once per build and from stamps where it can.

use super::{Answer, Ask, Group, Query};
use crate::base::path::{self, EntryKind};
use crate::base::{Digest, Map, Result, Roots};
use crate::sys::{Stamp, fs, hash};
use indexmap::IndexMap;
use parking_lot::{Mutex, RwLock};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

pub(super) const LOADER_CACHE: &str = "/etc/ld.so.cache";

/// Its files are hidden from generators, so it counts for nothing in a listing.
pub(super) const PYTHON_CACHE: &str = "__pycache__";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct QueryId(pub(super) u32);

pub struct Disk {
    pub roots: Roots,
    pub search_path: Vec<String>,
    pub(super) table: RwLock<Table>,
    pub(super) groups: Mutex<Map<Digest, Arc<Group>>>,
    /// The digests of large files, each made by whoever asks first.
    large: Mutex<Map<Stamp, Arc<OnceLock<Option<Digest>>>>>,
    libraries: OnceLock<Vec<String>>,
    disturbed: AtomicBool,
    learnt: AtomicBool,
    pub(super) any_deferred: AtomicBool,
}

pub(super) type Table = IndexMap<Query, Slot, rustc_hash::FxBuildHasher>;
pub(super) type Known = (Stamp, Answer);

#[derive(Clone, Copy, Default)]
pub(super) struct Slot {
    /// The answer that goes with a stamp. It may come from an earlier build.
    pub known: Option<Known>,
    /// Whether this build has seen that stamp.
    pub checked: bool,
    /// Whether `known` is newer than the last whole state.
    pub recent: bool,
}

impl Slot {
    /// What this build has found, if it has asked.
    pub fn answer(&self) -> Option<Answer> {
        self.known.filter(|_| self.checked).map(|(_, answer)| answer)
    }

    fn learn(&mut self, known: Known) {
        self.recent |= self.known != Some(known);
        (self.known, self.checked) = (Some(known), true);
    }
}

pub(super) fn query_in(table: &Table, id: QueryId) -> &Query {
    table.get_index(id.0 as usize).expect("ids come from this table").0
}

pub(super) fn intern_in(table: &mut Table, query: Query) -> QueryId {
    let entry = table.entry(query);
    let id = QueryId(entry.index() as u32);
    entry.or_default();
    id
}

/// An output may be left on a remote server until some action here needs its bytes. For as long as
/// nothing has its name, it is then answered as if it were there.
pub(super) fn is_deferred(known: Known) -> bool {
    matches!(known, (Stamp::Missing, Answer::File { .. }))
}

/// The stamp of the real path `real` that changes whenever the answer to `ask` does.
fn stamp(ask: Ask, real: &str) -> Stamp {
    ask.sight().map_or(Stamp::Other, |sight| Stamp::of(sight, real))
}

impl Disk {
    pub fn new(roots: Roots, search_path: Vec<String>) -> Self {
        let (table, groups, large, libraries, disturbed, learnt, any_deferred) = Default::default();
        Self {
            roots,
            search_path,
            table,
            groups,
            large,
            libraries,
            disturbed,
            learnt,
            any_deferred,
        }
    }

    pub fn intern(&self, ask: Ask, subject: &str) -> QueryId {
        let index = self.table.read().get_index_of(&Query { subject, ask });
        let add = || intern_in(&mut self.table.write(), ask.about(subject));
        index.map_or_else(add, |index| QueryId(index as u32))
    }

    pub fn query(&self, id: QueryId) -> Query {
        query_in(&self.table.read(), id).clone()
    }

    /// Lends the subjects of many queries at once. `look` must not call on the disk.
    pub fn with_subjects<T>(
        &self,
        ids: impl Iterator<Item = QueryId>,
        look: impl FnOnce(&mut dyn Iterator<Item = &str>) -> T,
    ) -> T {
        let table = self.table.read();
        look(&mut ids.map(|id| query_in(&table, id).subject.as_str()))
    }

    pub fn ask(&self, ask: Ask, subject: &str) -> Answer {
        self.answer(self.intern(ask, subject))
    }

    pub fn answer(&self, id: QueryId) -> Answer {
        self.answer_with(id, |query| self.stamp(query))
    }

    pub(super) fn answer_with(&self, id: QueryId, stamp: impl FnOnce(&Query) -> Stamp) -> Answer {
        let table = self.table.read();
        let slot = table[id.0 as usize];
        if let Some(answer) = slot.answer() {
            return answer;
        }
        let query = query_in(&table, id).clone();
        drop(table);
        let stamp = stamp(&query);
        let answer = self.answer_at(&query, stamp, slot);
        // Whoever came first decides, so that one build sees one version of each file.
        let slot = &mut self.table.write()[id.0 as usize];
        slot.answer().unwrap_or_else(|| {
            slot.learn((stamp, answer));
            answer
        })
    }

    /// A stamp that any later change will alter.
    pub fn stamp(&self, query: &Query) -> Stamp {
        let real = self.roots.real(&query.subject);
        let take = || stamp(query.ask, &real);
        // Nothing else writes in the locked build folder, and the build waits once, at its end.
        if Roots::is_built(&query.subject) { take() } else { Stamp::settled(take) }
    }

    /// The answer that an action got when it saw `before`, unless that has changed since.
    pub fn confirm(&self, query: &Query, before: Stamp) -> Option<(QueryId, Answer)> {
        let id = self.intern(query.ask, &query.subject);
        let slot = self.table.read()[id.0 as usize];
        let answer = self.answer_at(query, before, slot);
        // An action that missed a deferred output did not see what the answer says.
        let unchanged = stamp(query.ask, &self.roots.real(&query.subject)) == before
            && !is_deferred((before, answer));
        let slot = &mut self.table.write()[id.0 as usize];
        if !unchanged || slot.answer().is_some_and(|earlier| earlier != answer) {
            self.disturbed.store(true, Ordering::SeqCst);
        }
        unchanged.then(|| {
            slot.learn((before, answer));
            (id, answer)
        })
    }

    /// Notes what the build itself has just put at `path`, or that it has removed it.
    pub fn publish(&self, path: &str, answer: Answer) {
        let id = self.intern(Ask::Content, path);
        let stamp = Stamp::of_file(&self.roots.real(path));
        self.table.write()[id.0 as usize].learn((stamp, answer));
        self.learnt.store(true, Ordering::Relaxed);
        self.any_deferred.fetch_or(is_deferred((stamp, answer)), Ordering::Relaxed);
    }

    /// Whether `path` was published without being written, in this build or an earlier one.
    pub fn is_deferred(&self, path: &str) -> bool {
        self.may_have_deferred() && {
            let id = self.intern(Ask::Content, path);
            self.answer(id);
            self.table.read()[id.0 as usize].known.is_some_and(is_deferred)
        }
    }

    pub fn may_have_deferred(&self) -> bool {
        self.any_deferred.load(Ordering::Relaxed)
    }

    /// For what the build itself has just changed.
    pub fn look_again(&self, ask: Ask, path: &str) {
        let id = self.intern(ask, path);
        self.table.write()[id.0 as usize].checked = false;
        self.answer(id);
    }

    /// Waits until any write to what this build wrote would change its stamp.
    pub fn settle(&self) {
        let table = self.table.read();
        let built = table
            .iter()
            .filter(|(query, slot)| slot.checked && slot.recent && Roots::is_built(&query.subject));
        built.filter_map(|(_, slot)| slot.known).for_each(|(stamp, _)| _ = stamp.wait_for_tick());
    }

    /// Reads a file so that a change during or after the reading is noticed.
    pub fn read(&self, path: &str) -> Result<Vec<u8>> {
        let query = Ask::Content.about(path);
        let before = self.stamp(&query);
        let bytes = fs::read(&self.roots.real(path));
        self.confirm(&query, before);
        bytes
    }

    pub fn list(&self, folder: &str) -> Vec<(String, EntryKind)> {
        let id = self.intern(Ask::Entries, folder);
        // The build itself changes its own folders.
        self.table.write()[id.0 as usize].checked &= !Roots::is_built(folder);
        self.answer(id);
        fs::list(&self.roots.real(folder)).unwrap_or_default()
    }

    pub fn size(&self, path: &str) -> u64 {
        let query = Query { subject: path, ask: Ask::Content };
        let known = self.table.read().get(&query).and_then(|slot| slot.known);
        known.map_or(0, |(stamp, _)| stamp.size())
    }

    /// All that this build has asked.
    pub fn checked(&self) -> Vec<(Query, Answer)> {
        let table = self.table.read();
        table
            .iter()
            .filter_map(|(query, slot)| slot.answer().map(|it| (query.clone(), it)))
            .collect()
    }

    /// Whether a file changed between two looks at it during this build.
    pub fn is_disturbed(&self) -> bool {
        self.disturbed.load(Ordering::SeqCst)
    }

    /// Whether there are answers worth saving for the next build.
    pub(super) fn has_learnt(&self) -> bool {
        self.learnt.load(Ordering::Relaxed)
    }

    fn answer_at(&self, query: &Query, stamp: Stamp, slot: Slot) -> Answer {
        // A folder keeps its identity when it moves, so its place is always worked out anew.
        let is_stamped = query.ask.is_about_path() && query.ask != Ask::Target;
        match slot.known {
            Some((known, answer)) if known == stamp && (slot.checked || is_stamped) => answer,
            _ => self.work_out(query, stamp),
        }
    }

    fn work_out(&self, query: &Query, stamp: Stamp) -> Answer {
        let Query { subject, ask } = query;
        let real = self.roots.real(subject);
        let executable = stamp.is_executable();
        let of_path =
            |path: String| Answer::Value(Digest::of(self.roots.portable(&path).as_bytes()));
        let answer = match (ask, stamp) {
            (Ask::Program, _) => Some(Answer::Value(Digest::of_value(&self.programs(subject)))),
            (Ask::Library, _) => Some(Answer::Value(Digest::of_value(&self.libraries(subject)))),
            (Ask::Location, _) => Some(Answer::Value(self.roots.location())),
            (_, Stamp::Missing) => Some(Answer::Missing),
            (_, Stamp::Folder) => Some(Answer::Folder),
            (_, Stamp::Other) => None,
            (Ask::Kind, _) => Some(Answer::Unread { executable }),
            (Ask::Modified, Stamp::Content { modified, .. }) => {
                Some(Answer::Value(Digest::of_value(&modified)))
            }
            (Ask::Content, _) => {
                self.learnt.store(true, Ordering::Relaxed);
                self.digest(subject, &real, stamp).map(|digest| Answer::File { digest, executable })
            }
            (Ask::Link, _) => fs::link_target(&real).map(of_path),
            (Ask::Target, _) => fs::canonical(&real).ok().map(of_path),
            (Ask::Entries, _) => fs::list(&real).ok().map(|mut entries| {
                entries.retain(|(name, _)| name != PYTHON_CACHE);
                Answer::Value(Digest::of_value(&entries))
            }),
        };
        answer.unwrap_or(Answer::Other)
    }

    /// A compiler or a library is wanted by many actions at once, and under several names.
    fn digest(&self, subject: &str, real: &str, stamp: Stamp) -> Option<Digest> {
        let hash = || hash::digest(real).ok();
        if stamp.size() < hash::LARGE || Roots::is_built(subject) {
            return hash();
        }
        let shared = self.large.lock().entry(stamp).or_default().clone();
        // If this name has come to lead elsewhere, the digest is not that of the other names.
        let checked = || hash().filter(|_| Stamp::of_file(real) == stamp);
        shared.get_or_init(checked).or_else(hash)
    }

    /// The distinct files called `name` on `PATH`, in order.
    fn programs(&self, name: &str) -> Vec<String> {
        let places = self.search_path.iter().map(|folder| path::join(folder, name));
        let present = places.filter(|place| self.ask(Ask::Kind, place) != Answer::Missing);
        let distinct: indexmap::IndexSet<_> =
            present.filter_map(|place| fs::canonical(&place).ok()).collect();
        distinct.into_iter().collect()
    }

    /// The loader's cache changes with every installed package, so only the entries for `name`
    /// count. It keeps each path as a C string.
    fn libraries(&self, name: &str) -> Vec<&String> {
        let paths = self.libraries.get_or_init(|| {
            let cache = self.read(LOADER_CACHE).unwrap_or_default();
            let strings =
                cache.split(|&byte| byte == 0).filter_map(|text| str::from_utf8(text).ok());
            let mut paths: Vec<_> =
                strings.filter(|text| path::is_absolute(text)).map(String::from).collect();
            paths.sort_unstable();
            paths
        });
        paths.iter().filter(|path| path::file_name(path) == name).collect()
    }
}
