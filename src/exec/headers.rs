//! Builds the precompiled headers that `precompile` plans.
//!
//! A header is built only when a compile has to run, and stays in the build folder.

use super::Executor;
use super::boost::Boost;
use super::check::{Pending, Verdict};
use super::scheduler::JobId;
use crate::base::{Digest, Map, Roots, path};
use crate::facts::{Answer, Ask, Disk, Reason, Record, Signature};
use crate::graph::{Action, ActionId, Command, Family, FamilyId, Graph, Verb};
use crate::precompile::{self, Approval, Headers, Inspection, Route, SearchPath, Sources};
use crate::sys::fs;
use parking_lot::Mutex;
use std::sync::{Arc, OnceLock};

pub struct Planner<'a> {
    executor: &'a Executor<'a>,
    graph: &'a Graph,
    families: Vec<Plans>,
}

#[derive(Default)]
struct Plans {
    search: OnceLock<Option<SearchPath>>,
    /// By prefix: those that earlier builds left, and those that this one has planned.
    headers: Mutex<Map<Digest, Option<Arc<Header>>>>,
    routes: Mutex<Map<ActionId, Arc<Route>>>,
    /// For a family whose headers are in its keys: the length of each member's prefix.
    fixed: OnceLock<Map<ActionId, usize>>,
}

pub struct Header {
    pub action: Action,
    pub job: OnceLock<JobId>,
    /// The text to compile lies here for the time that takes.
    source: String,
    family: FamilyId,
    route: Arc<Route>,
    length: usize,
    built: OnceLock<Option<(Arc<Record>, Approval)>>,
}

impl Sources for Disk {
    fn is_file(&self, path: &str) -> bool {
        matches!(self.ask(Ask::Content, &path::tidy(path)), Answer::File { .. })
    }

    fn read(&self, path: &str) -> Option<Vec<u8>> {
        Disk::read(self, &path::tidy(path)).ok()
    }
}

pub fn family_id(family: &Family) -> String {
    Digest::of_value(&(family.command.shared.digest(), family.language, &family.target)).short()
}

/// The [`family_id`] in the name of a record that serves precompiled headers.
pub fn family_of_header(name: &str) -> Option<&str> {
    path::below(name, Roots::PRECOMPILED)?.split('/').next()
}

impl Header {
    pub fn is_built(&self) -> bool {
        self.built.get().is_some()
    }

    /// What `-include` names. GCC takes the compiled file beside it instead.
    fn stem(&self) -> &str {
        self.action.name.trim_end_matches(".gch")
    }
}

impl<'a> Planner<'a> {
    pub fn new(executor: &'a Executor<'a>, graph: &'a Graph) -> Self {
        Self {
            executor,
            graph,
            families: graph.families.iter().map(|_| Plans::default()).collect(),
        }
    }

    fn family_of(&self, id: ActionId) -> Option<FamilyId> {
        self.graph[id].command()?.family
    }

    /// An action that serves the family, and so may read what its members may.
    fn helper(&self, family: FamilyId, verb: Verb, name: &str, command: Command) -> Action {
        let family = &self.graph.families[family.0];
        let first = &self.graph[family.members[0]];
        let name = format!("{}/{}/{name}", Roots::PRECOMPILED, family_id(family));
        Action { after: family.after.clone(), ..Action::new(verb, &name, &first.origin, command) }
    }

    /// `None` if the family is too small to gain, or its compiler does not tell.
    fn search_path(&self, id: FamilyId) -> Option<&SearchPath> {
        let (family, executor) = (&self.graph.families[id.0], self.executor);
        let ask = || {
            let command = family.command.with(&["-E", "-v", "-x", family.language.option(), "-"]);
            let action = self.helper(id, Verb::Probe, "search", command);
            let record = match executor.check(self.graph, &action, None, true) {
                Verdict::Fresh => executor.state.get(&action.name)?,
                Verdict::Restored(record) => record,
                Verdict::Stale(pending) => {
                    executor.fetch(self.graph, &action, &pending, false).or_else(|| {
                        let attempt = executor.attempt(&action, &[]).ok()?;
                        executor.keep(self.graph, &action, &pending, attempt).ok()
                    })?
                }
            };
            SearchPath::parse(&record.outcome.log, &family.command.shared)
        };
        let is_large = family.members.len() >= precompile::FEWEST_USERS;
        self.families[id.0].search.get_or_init(|| is_large.then(ask).flatten()).as_ref()
    }

    fn routes(
        &self,
        family: FamilyId,
        members: &[ActionId],
        headers: &mut Headers,
    ) -> Vec<Arc<Route>> {
        let mut known = self.families[family.0].routes.lock();
        let route = |&id: &ActionId| {
            known
                .entry(id)
                .or_insert_with(|| Arc::new(headers.route(&self.graph[id].inputs[0])))
                .clone()
        };
        members.iter().map(route).collect()
    }

    /// The members whose source is there as soon as the family's headers are.
    fn early_members(&self, family: FamilyId) -> Vec<ActionId> {
        let members = self.graph.families[family.0].members.iter().copied();
        members.filter(|&id| !Roots::is_built(&self.graph[id].inputs[0])).collect()
    }

    /// A plan from the sources alone: not from what is cached, nor from what was built before.
    fn fixed_plan(&self, family: FamilyId) -> &Map<ActionId, usize> {
        self.families[family.0].fixed.get_or_init(|| {
            let Some(search) = self.search_path(family) else { return Map::default() };
            let mut headers = Headers::new(self.executor.disk, search);
            let members = self.early_members(family);
            let lengths = precompile::plan(
                &self.routes(family, &members, &mut headers),
                &vec![0; members.len()],
                &mut headers,
            );
            members.into_iter().zip(lengths).filter(|(_, length)| *length > 0).collect()
        })
    }

    /// The header that belongs in an action's key, because it may change the object.
    pub fn keyed_header(&self, id: ActionId) -> Option<Digest> {
        let family = self.family_of(id).filter(|family| self.graph.families[family.0].inexact)?;
        let length = *self.fixed_plan(family).get(&id)?;
        Some(self.families[family.0].routes.lock()[&id].prefix(length))
    }

    /// The header for each of `members`, which all have to run.
    pub fn assign(&self, family: FamilyId, members: &[ActionId]) -> Vec<Option<Arc<Header>>> {
        let Some(search) = self.search_path(family) else { return vec![None; members.len()] };
        let mut headers = Headers::new(self.executor.disk, search);
        let routes = self.routes(family, members, &mut headers);
        let lengths = if self.graph.families[family.0].inexact {
            members.iter().map(|id| self.fixed_plan(family).get(id).copied().unwrap_or(0)).collect()
        } else {
            let serves = |route: &Arc<Route>, length: usize| {
                self.find(family, route, length).is_some_and(|header| match header.built.get() {
                    None => true,
                    Some(built) => built
                        .as_ref()
                        .is_some_and(|(_, approval)| approval.ways.contains(&route.way(length))),
                })
            };
            let longest = |route: &Arc<Route>| {
                (1..=route.len()).rev().find(|&length| serves(route, length)).unwrap_or(0)
            };
            precompile::plan(&routes, &routes.iter().map(longest).collect::<Vec<_>>(), &mut headers)
        };
        let header = |(route, length): (&Arc<Route>, usize)| {
            let planned = || {
                let header = Arc::new(self.describe(family, route, length));
                self.families[family.0]
                    .headers
                    .lock()
                    .insert(route.prefix(length), Some(header.clone()));
                header
            };
            // One that was built before may not have been inspected for this source's way to it.
            let is_enough = |header: &Arc<Header>| {
                let knows_way = |(record, approval): &(Arc<Record>, Approval)| {
                    !record.outcome.success || approval.seen.contains(&route.way(length))
                };
                header.job.get().is_some()
                    || header.built.get().is_none_or(|built| built.as_ref().is_none_or(knows_way))
            };
            (length > 0)
                .then(|| self.find(family, route, length).filter(is_enough).unwrap_or_else(planned))
        };
        routes.iter().zip(lengths).map(header).collect()
    }

    fn describe(&self, family: FamilyId, route: &Arc<Route>, length: usize) -> Header {
        let Family { language, clang, command, .. } = &self.graph.families[family.0];
        let id = route.prefix(length).short();
        let mut action =
            self.helper(family, Verb::Precompile, &format!("{id}.h.gch"), command.clone());
        // In the build folder itself, so that no folder gets prefixed to the paths that it includes.
        let source =
            format!("{}{}.h", Roots::PREFIX_HEADER, Digest::of(action.name.as_bytes()).short());
        let kind = format!("{}-header", language.option());
        let timeless: &[&str] = if *clang { &["-Xclang", "-fno-pch-timestamp"] } else { &[] };
        action.work =
            command.with(&[&["-x", &kind, &source, "-o", &action.name], timeless].concat()).into();
        action.outputs = vec![action.name.clone()];
        action.subject = route.last_header(length).into();
        Header {
            action,
            source,
            job: OnceLock::new(),
            family,
            route: route.clone(),
            length,
            built: OnceLock::new(),
        }
    }

    /// The header for a prefix, if this build has planned it or an earlier one left it up to date.
    fn find(&self, family: FamilyId, route: &Arc<Route>, length: usize) -> Option<Arc<Header>> {
        let executor = self.executor;
        let left_behind = || {
            let header = self.describe(family, route, length);
            let record = executor.state.get(&header.action.name)?;
            let signature = Signature::of(&header.action, None, &executor.disk.roots);
            if executor.objection(self.graph, &header.action, &record, &signature).is_some() {
                _ = executor.clear_outputs(&header.action);
                _ = fs::remove_file(&executor.disk.roots.real(header.stem()));
                executor.state.retain(|name, _| name != &*header.action.name);
                return None;
            }
            let approval = serde_json::from_str(&record.outcome.stdout).ok()?;
            _ = header.built.set(Some((record, approval)));
            Some(Arc::new(header))
        };
        self.families[family.0]
            .headers
            .lock()
            .entry(route.prefix(length))
            .or_insert_with(left_behind)
            .clone()
    }

    /// Gives the time that it took, and the memory.
    pub fn build(&self, header: &Header) -> (u64, Option<u64>) {
        self.executor.announce(&header.action);
        let built = header.built.get_or_init(|| self.inspect_and_compile(header));
        built.as_ref().map_or((0, None), |(record, _)| {
            (record.outcome.millis, Some(record.outcome.peak_memory))
        })
    }

    /// A header that is turned down is recorded too, with no approved way, so that it is not
    /// tried again until something in it changes. `None` if something went wrong on the way.
    fn inspect_and_compile(&self, header: &Header) -> Option<(Arc<Record>, Approval)> {
        let (executor, disk) = (self.executor, self.executor.disk);
        let (family, Header { action, route, length, .. }) =
            (&self.graph.families[header.family.0], header);
        let scratch = disk.roots.real(Roots::SCRATCH);

        let mut command = family.command.with(&["-E", "-dD", "-x", family.language.option(), "-"]);
        command.stdin =
            Inspection::SEPARATOR.to_owned() + &route.header_text(*length, Inspection::SEPARATOR);
        let mut attempt = executor
            .attempt(&self.helper(header.family, Verb::Probe, "inspect", command), &[])
            .ok()?;
        let inspection =
            Inspection::new(&attempt.outcome.stdout, route, *length, &family.command.shared, disk);
        let mut approval = Approval::default();
        if let (true, Ok(inspection)) = (attempt.outcome.success, inspection) {
            let source = disk.roots.real(&header.source);
            fs::write(&source, &scratch, route.header_text(*length, "").as_bytes()).ok()?;
            let compiled = executor.attempt(action, &[]);
            _ = fs::remove_file(&source);
            match compiled {
                // A plain compile would repeat a header's warnings for every source.
                Ok(compiled) if compiled.outcome.log.is_empty() => {
                    let mut headers = Headers::new(disk, self.search_path(header.family)?);
                    self.routes(header.family, &self.early_members(header.family), &mut headers);
                    let routes: Vec<_> =
                        self.families[header.family.0].routes.lock().values().cloned().collect();
                    let users = routes.iter().filter(|other| {
                        other.len() >= *length && other.prefix(*length) == route.prefix(*length)
                    });
                    approval = inspection.approve(users.map(|route| &**route), *length, disk);
                    // GCC reads this only if it turns the compiled file down. The compile then fails.
                    fs::write(
                        &disk.roots.real(header.stem()),
                        &scratch,
                        b"#error unusable precompiled header\n",
                    )
                    .ok()?;
                    attempt = compiled;
                }
                Err(failure) if failure.log.is_empty() || failure.is_mishap() => return None,
                _ => executor.clear_outputs(action).ok()?,
            }
        }
        attempt.outcome.success = !approval.files.is_empty();
        attempt.outcome.stdout = serde_json::to_string(&approval).ok()?;
        let pending = Pending {
            signature: Signature::of(action, None, &disk.roots),
            key: None,
            reason: Reason::NeverRan,
        };
        Some((executor.keep(self.graph, action, &pending, attempt).ok()?, approval))
    }

    pub fn boost<'h>(&self, header: &'h Header, member: ActionId) -> Boost<'h> {
        let family = &self.graph.families[header.family.0];
        let route = self.families[header.family.0].routes.lock()[&member].clone();
        let built = header.built.get().and_then(Option::as_ref);
        let usable =
            built.filter(|(_, approval)| approval.ways.contains(&route.way(header.length)));
        // Clang gives the files in a header absolute names, and would compare their times.
        let build = self.executor.disk.roots.build();
        let hide = ["", Roots::PROJECT, Roots::SOURCES]
            .map(|link| format!("-ffile-prefix-map={}/=", path::join(build, link)));
        let flags = match family.clang {
            true => ["-include-pch", &header.action.name, "-Xclang", "-fno-validate-pch"]
                .map(String::from)
                .into_iter()
                .chain(hide)
                .collect(),
            false => vec!["-include".into(), header.stem().into()],
        };
        Boost {
            flags,
            record: built.map(|(record, _)| &**record),
            approval: usable.map(|(_, approval)| approval),
            inexact: family.inexact,
        }
    }
}
