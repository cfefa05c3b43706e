//! The answer of `tepui doctor`: each problem, and one command to install what is missing.

use super::distributions::{self, DISTRIBUTIONS, Packages};
use crate::base::{Error, Missing, text};
use crate::cli::report::Reporter;
use crate::cli::{FAILED, tables};
use crate::events::Event;
use crate::probe::Findings;
use crate::sys::host;
use indexmap::IndexSet;
use serde_json::{Map, Value, json};

/// Gives the exit status.
pub fn answer(findings: &Findings, reporter: &Reporter) -> u8 {
    let packages = |error: &Error| match error.missing() {
        // A distribution's package would be for this machine.
        Some(Missing::Package(_)) if findings.cross => Packages::default(),
        missing => missing.map(distributions::packages).unwrap_or_default(),
    };
    let problems = Vec::from_iter(findings.problems.iter().map(|error| (error, packages(error))));
    let describe = |error: &Error, packages: &Packages| {
        let mut value = json!(Event::Error { error });
        let names = DISTRIBUTIONS.iter().map(|it| it.name.to_lowercase());
        value["packages"] = Map::from_iter(names.zip(packages.clone().map(Value::from))).into();
        value.as_object_mut().map(|keys| keys.remove("event"));
        value
    };
    let described = Vec::from_iter(problems.iter().map(|(error, names)| describe(error, names)));
    let stopped = findings
        .stopped
        .as_ref()
        .map(|error| error.span().map_or(error.to_string(), |span| format!("{span:?}: {error}")));
    let value = json!({ "problems": described, "stopped": stopped, "notes": findings.notes });
    let notes: String = findings.notes.iter().map(|note| format!("note: {note}\n\n")).collect();
    reporter.answer("doctor", value, || match (problems.is_empty(), notes.is_empty()) {
        (true, true) => "Nothing is missing.\n".into(),
        (true, false) => notes + "Nothing else is missing.\n",
        (false, _) => notes + &in_words(&problems, stopped.as_deref()),
    });
    if problems.is_empty() { 0 } else { FAILED }
}

fn in_words(problems: &[(&Error, Packages)], stopped: Option<&str>) -> String {
    let here = host::current_folder().unwrap_or_default();
    let mut text: String = problems.iter().map(|(error, _)| error.render(&here) + "\n\n").collect();
    text.extend(stopped.map(|it| format!("More may be missing. Evaluation stopped at {it}\n\n")));
    text += &format!("{}.\n", text::count(problems.len(), "problem"));
    let commands = DISTRIBUTIONS.iter().enumerate().filter_map(|(index, distribution)| {
        let names: IndexSet<_> = problems.iter().flat_map(|(_, names)| &names[index]).collect();
        let command = format!("{} {}", distribution.install, text::shell(&names));
        (!names.is_empty()).then(|| vec![format!("  {}", distribution.name), command])
    });
    text + &tables::columns(commands)
}
