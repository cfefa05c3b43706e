//! The plain-text answers of the commands that build nothing.

use crate::base::text;
use crate::session::{BatchAdvice, Explanation, Listing, TargetInfo, Verification};
use crate::spirv::Info;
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
    let line =
        |Explanation { id, outdated, cached, reason, .. }: &Explanation| match (outdated, cached) {
            (true, _) => format!("  {id} would be built: {reason}\n"),
            (false, true) => format!("  {id} was last restored from the cache: {reason}\n"),
            (false, false) => format!("  {id} last ran: {reason}\n"),
        };
    let (waiting, causes): (Vec<_>, Vec<_>) = explanations.iter().partition(|it| it.waits);
    let rest = (!waiting.is_empty()).then(|| {
        format!("  {} after these may have to run too\n", text::count(waiting.len(), "action"))
    });
    std::iter::once(heading).chain(causes.into_iter().map(line)).chain(rest).collect()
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

pub fn spirv(info: &Info) -> String {
    let mut text = format!(
        "Version: {}\nGenerator: {}, version {}\nAddressing model: {}\nMemory model: {}\n",
        info.version,
        info.generator,
        info.generator_version,
        info.addressing_model,
        info.memory_model
    );
    let entry_points =
        info.entry_points.iter().map(|entry| format!("{} ({})", entry.name, entry.model));
    let constants = info.spec_constants.iter();
    let constants = constants.map(|it| format!("id {}, size {}, type {}", it.id, it.size, it.kind));
    for (title, items) in [
        ("Capabilities", &info.capabilities),
        ("Extensions", &info.extensions),
        ("Extended instruction sets", &info.extended_instruction_sets),
        ("Entry points", &entry_points.collect()),
        ("Specialization constants", &constants.collect()),
        ("Imported functions", &info.imports),
        ("Exported functions", &info.exports),
    ] {
        text += &format!("{title}: {}\n", items.len());
        // A name in a module can hold anything, terminal commands too.
        text.extend(
            items.iter().map(|item| format!("  {}\n", item.replace(char::is_control, "\u{fffd}"))),
        );
    }
    text
}

/// As a recipe spells it.
pub fn array(names: &[String]) -> String {
    // A JSON string is a TOML string too.
    let quoted = names.iter().map(|name| serde_json::json!(name.replace("${", "$${")).to_string());
    format!("[{}]", quoted.collect::<Vec<_>>().join(", "))
}

/// Valid TOML, with the reasons as comments.
pub fn batch_advice(advice: &BatchAdvice) -> String {
    let mut text = String::new();
    for conflict in &advice.conflicts {
        text += &format!("# {}: {}", conflict.file, conflict.reason).replace(char::is_control, " ");
        text.push('\n');
    }
    if advice.conflicts.is_empty() {
        text += "# No file conflicts with another of its batch.\n";
    }
    text.extend(advice.when.iter().map(|when| format!("batch.when = {when}\n")));
    text += &format!("batch.size = {}\n", advice.size);
    for (key, names) in [("undefine", &advice.undefine), ("alone", &advice.alone)] {
        text.extend((!names.is_empty()).then(|| format!("batch.{key} = {}\n", array(names))));
    }
    if !advice.groups.is_empty() {
        let groups: String =
            advice.groups.iter().map(|group| format!("  {},\n", array(group))).collect();
        text += &format!("batch.groups = [\n{groups}]\n");
    }
    text
}

pub fn verification(Verification { outputs, differences }: &Verification) -> String {
    let outputs = text::count(*outputs, "output");
    let described = differences.iter().map(|it| {
        format!("Not reproducible in {}: {} of {outputs} differ\nthe first is `{}`, from the action `{}`\n{}\n", it.variant, it.count, it.output, it.action, it.how)
    });
    if differences.is_empty() {
        format!("Reproducible: {outputs}, all the same\n")
    } else {
        described.collect()
    }
}
