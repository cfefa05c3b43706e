//! Where the time of a build went, from its journal and from the records of its compiles.

use super::files_read;
use crate::base::{Error, Map, Result, Roots, Set, codec, path};
use crate::events::Status;
use crate::graph::{Graph, Verb};
use crate::lower::{Manner, Testing};
use crate::model::Language;
use crate::session::Session;
use crate::session::journal::{FORMAT, JOURNAL, Run, Step};
use crate::session::load::Loaded;
use crate::sys::fs;
use std::cmp::Reverse;

pub struct Report {
    /// The project's name and the variant's.
    pub title: String,
    pub folder: String,
    pub micros: u64,
    pub steps: Vec<Step>,
    /// The steps that really ran, by their start.
    pub timeline: Vec<Slot>,
    /// Positions in `steps`: the longest chain in which each waited for the one before.
    pub critical_path: Vec<usize>,
    /// Every compile that the folder has a record of, the slowest first.
    pub files: Vec<Cost>,
    /// The costliest first.
    pub headers: Vec<Cost>,
}

/// When and where a step ran. Times are in microseconds.
pub struct Slot {
    pub step: usize,
    pub lane: usize,
    pub start: u64,
    pub length: u64,
}

pub struct Cost {
    pub name: String,
    /// For a header, the time of all compiles that read it.
    pub millis: u64,
    pub compiles: usize,
    pub peak_memory: u64,
}

impl Session<'_> {
    pub(crate) fn report(&self) -> Result<Report> {
        let folder = self.build_folder(self.settings.only_variant()?)?;
        let saved = fs::read(&path::join(&folder, JOURNAL)).ok();
        let Some(Run { micros, steps }) = saved.and_then(|bytes| codec::decode(FORMAT, &bytes))
        else {
            let error = Error::invalid(format!("`{folder}` has no record of a build"));
            return Err(
                error.hint("build first, with the same `-B`, `--toolchain` and `--profile`")
            );
        };
        let testing = Testing::default();
        self.load_one(Manner { testing: Some(&testing), ..Manner::default() }, true, |loaded| {
            let (files, headers) = costs(loaded);
            let Loaded { site, lowered, .. } = loaded;
            let resolver = self.resolver(&site.inputs, site.variant)?;
            Ok(Report {
                title: format!("{} ({})", resolver.project_name(), site.variant.name),
                timeline: timeline(&steps),
                critical_path: critical_path(&steps, &lowered.graph),
                folder,
                micros,
                steps,
                files,
                headers,
            })
        })
    }
}

/// Each step takes the first lane that is free, so there are as many lanes as ever ran at once.
fn timeline(steps: &[Step]) -> Vec<Slot> {
    let ran = steps.iter().enumerate().filter(|(_, step)| step.status != Status::Cached);
    let mut slots = Vec::from_iter(ran.map(|(index, step)| {
        let start = step.end.saturating_sub(step.millis.saturating_mul(1000));
        Slot { step: index, lane: 0, start, length: step.end - start }
    }));
    slots.sort_by_key(|slot| slot.start);
    let mut free_from: Vec<u64> = Vec::new();
    for slot in &mut slots {
        slot.lane = free_from.iter().position(|&end| end <= slot.start).unwrap_or(free_from.len());
        free_from.resize(free_from.len().max(slot.lane + 1), 0);
        free_from[slot.lane] = slot.start + slot.length;
    }
    slots
}

fn critical_path(steps: &[Step], graph: &Graph) -> Vec<usize> {
    let ran = steps.iter().enumerate().filter(|(_, step)| step.status != Status::Cached);
    let ran: Map<&str, usize> = ran.map(|(index, step)| (step.id.as_str(), index)).collect();
    // For each action, the length of the longest chain that ends with it, and the action before.
    let mut chains: Vec<(u64, Option<usize>)> = Vec::with_capacity(graph.actions.len());
    for action in &graph.actions {
        let before = action.after.iter().map(|id| id.0).max_by_key(|&id| chains[id].0);
        // One more, so that a step too short to measure still counts.
        let own = ran.get(&*action.name).map_or(0, |&step| steps[step].millis + 1);
        chains.push((own + before.map_or(0, |id| chains[id].0), before));
    }
    let last = (0..chains.len()).max_by_key(|&id| chains[id].0);
    let chain = std::iter::successors(last, |&id| chains[id].1);
    let mut path =
        Vec::from_iter(chain.filter_map(|id| ran.get(&*graph.actions[id].name).copied()));
    path.reverse();
    path
}

/// One of the project's, of a source's or generated, rather than the system's or tepui's.
fn is_own_header(file: &str) -> bool {
    let is_tepuis = Roots::is_built(file) && file.starts_with(Roots::PRIVATE);
    !path::is_absolute(file) && !is_tepuis && Language::of(file).is_none()
}

fn costs(Loaded { site, lowered, .. }: &Loaded) -> (Vec<Cost>, Vec<Cost>) {
    let (mut files, mut headers) = (Vec::new(), Map::<String, (u64, usize)>::default());
    let mut groups = Map::default();
    for action in lowered.graph.actions.iter().filter(|action| action.verb == Verb::Compile) {
        let Some(record) = site.state.get(&action.name) else { continue };
        let (millis, peak_memory) = (record.outcome.millis, record.outcome.peak_memory);
        files.push(Cost { name: action.title().into(), millis, compiles: 1, peak_memory });
        for group in &record.groups {
            groups.entry(group.digest).or_insert_with(|| {
                let read = files_read(group, &site.disk).filter(|file| is_own_header(file));
                Vec::from_iter(read.map(|file| Roots::shown(&path::normalize(&file)).to_owned()))
            });
        }
        // A compile may reach one header by several paths.
        for header in Set::from_iter(record.groups.iter().flat_map(|it| &groups[&it.digest])) {
            let (total, compiles) = headers.entry(header.clone()).or_default();
            (*total, *compiles) = (*total + millis, *compiles + 1);
        }
    }
    let cost = |(name, (millis, compiles))| Cost { name, millis, compiles, peak_memory: 0 };
    let mut headers = Vec::from_iter(headers.into_iter().map(cost));
    for costs in [&mut files, &mut headers] {
        costs.sort_by(|a, b| (Reverse(a.millis), &a.name).cmp(&(Reverse(b.millis), &b.name)));
    }
    (files, headers)
}
