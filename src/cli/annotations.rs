//! Workflow commands, which make GitHub show a message at the line that it is about.

use crate::base::{Error, Set, path};
use crate::events::{Event, Status};
use crate::graph::Verb;
use crate::sys::host;
use anstream::adapter::strip_str;
use parking_lot::Mutex;

pub struct Annotations {
    /// The checkout, which files are named from.
    workspace: String,
    /// A header's warning comes once for each source that includes it.
    said: Mutex<Set<String>>,
}

struct Annotation<'a> {
    level: &'a str,
    /// A real path, a line, and perhaps a column.
    place: Option<(&'a str, usize, Option<usize>)>,
    message: String,
}

impl Annotations {
    pub fn if_on_github(here: &str) -> Option<Self> {
        host::variable("GITHUB_ACTIONS").filter(|value| value == "true")?;
        let workspace = host::variable("GITHUB_WORKSPACE").unwrap_or_else(|| here.into());
        Some(Self { workspace, said: Mutex::default() })
    }

    /// Whole lines.
    pub fn of(&self, event: &Event) -> String {
        let plain;
        let all = match *event {
            Event::Warning { message } => {
                vec![Annotation { level: "warning", place: None, message: message.into() }]
            }
            Event::Error { error } => vec![of_error(error)],
            Event::Finished { action, status, output, error, cases, .. } => {
                plain = strip_str(output).to_string();
                let lines = plain.lines().filter(|_| action.kind != Verb::Test);
                let mut all: Vec<_> = lines.filter_map(of_diagnostic).collect();
                if status == Status::Failed && action.kind == Verb::Test {
                    let failed = cases.iter().filter(|case| case.status == Status::Failed);
                    let names: String = failed.map(|case| format!("\n{}", case.name)).collect();
                    let message = format!("test `{}` failed{names}", action.subject);
                    all.push(Annotation { level: "error", place: None, message });
                } else if all.iter().all(|annotation| annotation.level != "error") {
                    all.extend(error.map(of_error));
                }
                all
            }
            _ => Vec::new(),
        };
        let lines = all.iter().map(|annotation| self.spell(annotation));
        lines.filter(|line| self.said.lock().insert(line.clone())).collect()
    }

    fn spell(&self, Annotation { level, place, message }: &Annotation) -> String {
        let escape =
            |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
        let place = place.map_or(String::new(), |(file, line, column)| {
            let file = path::normalize(file);
            let file = escape(path::below(&file, &self.workspace).unwrap_or(&file));
            let column = column.map_or(String::new(), |column| format!(",col={column}"));
            format!(" file={},line={line}{column}", file.replace(':', "%3A").replace(',', "%2C"))
        });
        format!("::{level}{place}::{}\n", escape(message))
    }
}

fn of_error(error: &Error) -> Annotation<'_> {
    let hint = error.advice().map_or(String::new(), |hint| format!("\nhint: {hint}"));
    let place = error.span().map(|span| (span.file.path.as_str(), span.line(), None));
    Annotation { level: "error", place, message: format!("{error}{hint}") }
}

/// `FILE:LINE:COLUMN: error: MESSAGE`, as GCC and Clang write it.
fn of_diagnostic(line: &str) -> Option<Annotation<'_>> {
    let marks = [(": fatal error: ", "error"), (": error: ", "error"), (": warning: ", "warning")];
    let found = marks.iter().filter_map(|&(mark, level)| Some((line.split_once(mark)?, level)));
    let ((place, message), level) = found.min_by_key(|((place, _), _)| place.len())?;
    let (rest, last) = without_number(place)?;
    let place = match without_number(rest) {
        Some((file, line)) => (file, line, Some(last)),
        None => (rest, last, None),
    };
    // The quoted source below a message may look like one.
    (!line.starts_with(' ')).then(|| Annotation {
        level,
        place: Some(place),
        message: message.into(),
    })
}

fn without_number(text: &str) -> Option<(&str, usize)> {
    let (rest, number) = text.rsplit_once(':')?;
    Some((rest, number.parse().ok()?))
}
