//! Puts into words how two sets of facts differ.

use std::collections::{BTreeMap, BTreeSet};

/// Some lines about each subject.
pub type Facts = BTreeMap<String, String>;

const LINES_SHOWN: usize = 12;
const WIDTH: usize = 200;

/// Subjects that differ in the same way share an entry, as one wrong flag reaches many sources.
pub fn report(what: &str, [meson, tepui]: [Facts; 2]) -> String {
    let mut entries: BTreeMap<String, Vec<&str>> = BTreeMap::new();
    for subject in BTreeSet::from_iter(meson.keys().chain(tepui.keys())) {
        let difference = match (meson.get(subject), tepui.get(subject)) {
            (Some(meson), Some(tepui)) if meson == tepui => continue,
            (Some(meson), Some(tepui)) => explain(meson, tepui),
            (Some(_), None) => "    only by Meson\n".into(),
            (None, _) => "    only by tepui\n".into(),
        };
        entries.entry(difference).or_default().push(subject);
    }
    let entry = |(difference, subjects): (String, Vec<&str>)| {
        listed(&format!("  {what}"), &subjects) + &difference
    };
    entries.into_iter().map(entry).collect()
}

fn explain(meson: &str, tepui: &str) -> String {
    let [meson, tepui] = [meson, tepui].map(|text| text.split('\n').collect::<Vec<_>>());
    let only = |sign: &str, lines: &[&str], others: &[&str]| {
        let others = BTreeSet::from_iter(others);
        listed(sign, &Vec::from_iter(lines.iter().copied().filter(|line| !others.contains(line))))
    };
    let unshared = only("    -", &meson, &tepui) + &only("    +", &tepui, &meson);
    if !unshared.is_empty() {
        return unshared;
    }
    let same = meson.iter().zip(&tepui).take_while(|(one, other)| one == other).count();
    let [meson, tepui] = [meson, tepui].map(|lines| *lines.get(same).unwrap_or(&"(the end)"));
    format!(
        "    the order differs, first at\n{}{}",
        listed("    -", &[meson]),
        listed("    +", &[tepui])
    )
}

fn listed(start: &str, lines: &[&str]) -> String {
    let show = |line: &&str| format!("{start} {}\n", &line[..line.floor_char_boundary(WIDTH)]);
    let mut text: String = lines.iter().take(LINES_SHOWN).map(show).collect();
    if lines.len() > LINES_SHOWN {
        text += &format!("{start} and {} more\n", lines.len() - LINES_SHOWN);
    }
    text
}
