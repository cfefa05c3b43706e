//! The plain-text answers of the commands that build nothing.

use crate::base::text;
use crate::session::{Explanation, Listing, TargetInfo};
use crate::store::Stats;

pub fn columns(rows: impl Iterator<Item = Vec<String>>) -> String {
    let rows: Vec<_> = rows.collect();
    let width = |column: usize| {
        rows.iter()
            .filter_map(|row| row.get(column))
            .map(|cell| cell.chars().count())
            .max()
            .unwrap_or(0)
    };
    let widths: Vec<usize> = (0..rows.first().map_or(0, Vec::len)).map(width).collect();
    let line = |row: &Vec<String>| {
        let padded: String = row
            .iter()
            .zip(&widths)
            .map(|(cell, &width)| format!("{cell}{}", " ".repeat(width + 2 - cell.chars().count())))
            .collect();
        format!("{}\n", padded.trim_end())
    };
    rows.iter().map(line).collect()
}

pub fn listing(listing: &Listing) -> String {
    let targets = listing.targets.iter().map(|target| {
        let kind = format!("{}{}", target.kind, if target.default { " (default)" } else { "" });
        vec![target.name.clone(), kind, [&target.outputs[..], &target.suites].concat().join(", ")]
    });
    let options = listing.options.iter().map(|option| {
        vec![format!("-D {}={}", option.name, option.value), option.description.clone()]
    });
    let gap = if listing.options.is_empty() { "" } else { "\n" };
    [&columns(targets), gap, &columns(options)].concat()
}

pub fn tests(tests: &[TargetInfo]) -> String {
    columns(tests.iter().map(|test| vec![test.name.clone(), test.suites.join(", ")]))
}

pub fn explanations(name: &str, explanations: &[Explanation]) -> String {
    let outdated = explanations.iter().any(|explanation| explanation.outdated);
    let heading = format!("`{name}` is {}\n", if outdated { "out of date" } else { "up to date" });
    let line = |Explanation { id, outdated, cached, reason }: &Explanation| match (outdated, cached)
    {
        (true, _) => format!("  {id} would be built: {reason}\n"),
        (false, true) => format!("  {id} was last restored from the cache: {reason}\n"),
        (false, false) => format!("  {id} last ran: {reason}\n"),
    };
    std::iter::once(heading).chain(explanations.iter().map(line)).collect()
}

pub fn stats(folder: &str, stats: &Stats) -> String {
    let rows = [
        ("folder", folder.to_owned()),
        ("size", format!("{} of {}", text::size(stats.bytes), text::size(stats.limit))),
        ("keys", stats.keys.to_string()),
        ("blobs", stats.blobs.to_string()),
        ("sources", stats.sources.to_string()),
    ];
    columns(rows.into_iter().map(|(name, value)| vec![name.to_owned(), value]))
}
