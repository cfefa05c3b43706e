//! The report as one HTML page, with no script and nothing to load.

use crate::base::{path, text};
use crate::events::Status;
use crate::graph::Verb;
use crate::session::insight::{Report, Slot, Step};
use anstream::adapter::strip_str;

/// The rows of a ranking.
const TOP: usize = 15;
/// In pixels: the timeline's row of times, and each lane.
const AXIS: usize = 18;
const LANE: usize = 30;

fn escape(text: &str) -> String {
    strip_str(text).to_string().replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

fn time(millis: u64) -> String {
    if millis < 1000 { format!("{millis} ms") } else { format!("{:.1} s", millis as f64 / 1000.0) }
}

fn total<'a>(steps: impl IntoIterator<Item = &'a Step>) -> u64 {
    steps.into_iter().map(|step| step.millis).sum()
}

fn title(step: &Step) -> String {
    escape(&format!("{} {}", step.kind.name(), step.subject))
}

/// Nothing, if `body` is empty.
fn section(heading: &str, about: &str, body: &str) -> String {
    if body.is_empty() {
        return String::new();
    }
    format!("<section><h2>{heading}</h2><p>{about}</p>\n{body}</section>\n")
}

/// Cells are HTML. Nothing, if there are no rows.
fn table<const N: usize>(heads: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let row = |cells: [String; N]| format!("<tr><td>{}</tr>\n", cells.join("<td>"));
    let rows: String = rows.map(row).collect();
    if rows.is_empty() {
        return rows;
    }
    format!("<table><tr><th>{}</tr>\n{rows}</table>", heads.join("<th>"))
}

pub fn write(report: &Report) -> String {
    let chain = report.critical_path.iter().map(|&index| &report.steps[index]);
    let files = report.files.iter().take(TOP);
    let headers = report.headers.iter().take(TOP);
    let sections = [
        figures(report),
        section("Failures", "The end of what each printed.", &failures(report)),
        section(
            "Timeline",
            "One row for each core in use. Point at a bar to see what ran, and why.",
            &timeline(report),
        ),
        section(
            "Critical path",
            "Each of these needs the one before, so more cores would not shorten their sum.",
            &table(["Action", "Time"], chain.map(|step| [title(step), time(step.millis)])),
        ),
        section("Tests", "Failures come first.", &tests(report)),
        section("Cache", "Actions that were up to date are not counted.", &cache(report)),
        section(
            "Slowest files",
            "Of all compiles in this build folder, as each last ran.",
            &table(
                ["File", "Memory", "Time"],
                files.map(|it| [escape(&it.name), text::size(it.peak_memory), time(it.millis)]),
            ),
        ),
        section(
            "Costliest headers",
            "What an edit to each costs: the time of all the compiles that read it.",
            &table(
                ["Header", "Compiles", "Time"],
                headers.map(|it| [escape(&it.name), it.compiles.to_string(), time(it.millis)]),
            ),
        ),
    ];
    format!(
        "<!doctype html>\n<html lang=\"en\"><meta charset=\"utf-8\">\n\
         <meta name=\"viewport\" content=\"width=device-width\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">\n\
         <title>{title}</title>\n<style>\n{style}</style>\n<h1>{title}</h1>\n{body}</html>\n",
        title = escape(&report.title),
        style = include_str!("page.css"),
        body = sections.concat(),
    )
}

fn figures(Report { micros, steps, timeline, critical_path, .. }: &Report) -> String {
    // As the summary of a build counts.
    let count = |status| {
        let counted = steps.iter().filter(|it| !matches!(it.kind, Verb::Probe | Verb::Precompile));
        counted.filter(|step| step.status == status).count().to_string()
    };
    let figures = [
        ("Elapsed", time(micros / 1000)),
        ("Work", time(total(timeline.iter().map(|slot| &steps[slot.step])))),
        ("Critical path", time(total(critical_path.iter().map(|&index| &steps[index])))),
        ("Ran", count(Status::Ran)),
        ("From the cache", count(Status::Cached)),
        ("Failed", count(Status::Failed)),
    ];
    let figures =
        figures.map(|(name, value)| format!("<div><dt>{name}</dt><dd>{value}</dd></div>"));
    format!("<dl>{}</dl>\n", figures.concat())
}

fn failures(report: &Report) -> String {
    let describe = |step: &Step| {
        let cases = step.cases.1.iter().map(|name| format!("failed: {name}\n")).collect::<String>();
        let output = escape(&(cases + step.output.trim()));
        format!("<b class=\"failed\">{}</b><pre>{output}</pre>\n", title(step))
    };
    report.steps.iter().filter(|step| step.status == Status::Failed).map(describe).collect()
}

fn tests(report: &Report) -> String {
    let mut tests = Vec::from_iter(report.steps.iter().filter(|step| step.kind == Verb::Test));
    tests.sort_by_key(|test| (test.status != Status::Failed, &test.subject));
    let row = |test: &Step| {
        let verdict = match test.status {
            Status::Passed => "<span class=\"passed\">passed</span>",
            Status::Skipped => "skipped",
            Status::Xfailed => "failed as expected",
            _ => "<span class=\"failed\">failed</span>",
        };
        let cases = Some(test.cases.0).filter(|&cases| cases > 0);
        let cases = cases.map_or(String::new(), |cases| cases.to_string());
        [escape(&test.subject), verdict.into(), cases, time(test.millis)]
    };
    table(["Test", "Result", "Cases", "Time"], tests.into_iter().map(row))
}

fn cache(report: &Report) -> String {
    let mut steps = Vec::from_iter(report.steps.iter().filter(|step| step.kind != Verb::Test));
    steps.sort_by_key(|step| step.kind as u8);
    let row = |all: &[&Step]| {
        let (hits, ran): (Vec<&Step>, Vec<&Step>) =
            all.iter().partition(|step| step.status == Status::Cached);
        let (hit_count, ran_count) = (hits.len().to_string(), ran.len().to_string());
        [all[0].kind.name(), hit_count, time(total(hits)), ran_count, time(total(ran))]
    };
    let kinds = steps.chunk_by(|a, b| a.kind == b.kind);
    table(["Kind", "Hits", "Time saved", "Ran", "Time"], kinds.map(row))
}

/// The class that gives a bar its colour.
fn colour(step: &Step) -> &'static str {
    match step.kind {
        _ if step.status == Status::Failed => "failed",
        Verb::Compile => "compile",
        Verb::Precompile => "precompile",
        Verb::Generate => "generate",
        Verb::Link | Verb::Archive => "link",
        Verb::Test => "test",
        _ => "other",
    }
}

/// Widths are in percent, so that the bars stretch with the window and the text does not.
fn timeline(Report { micros, steps, timeline, critical_path, .. }: &Report) -> String {
    let Some(lanes) = timeline.iter().map(|slot| slot.lane + 1).max() else { return String::new() };
    let percent = |part: u64| part as f64 * 100.0 / (*micros).max(1) as f64;
    let height = AXIS + lanes * LANE;
    let mut svg = format!(
        "<svg class=\"timeline\" height=\"{height}\" role=\"img\" aria-label=\"Timeline\">\n"
    );
    let round = (3..16).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
    let tick = round.into_iter().find(|tick| micros / tick < 8).unwrap_or(u64::MAX);
    for at in (0..*micros).step_by(tick as usize).filter(|&at| percent(at) < 95.0) {
        let (x, label) = (percent(at), time(at / 1000));
        svg += &format!(
            "<line x1=\"{x:.3}%\" x2=\"{x:.3}%\" y2=\"{height}\"/><text x=\"{x:.3}%\" dx=\"3\" y=\"11\">{label}</text>\n"
        );
    }
    let mut colours = Vec::new();
    for &Slot { step: index, lane, start, length } in timeline {
        let (step, y) = (&steps[index], AXIS + lane * LANE);
        // The hairline between two bars comes off the first.
        let (x, width) = (percent(start), (percent(length) - 0.06).max(0.05));
        let label = match width > 4.0 {
            true => {
                format!("<text x=\"4\" y=\"15\">{}</text>", escape(path::file_name(&step.subject)))
            }
            false => String::new(),
        };
        let mark = match critical_path.contains(&index) {
            true => "<rect class=\"critical\" y=\"23\" width=\"100%\" height=\"4\"/>",
            false => "",
        };
        svg += &format!(
            "<svg class=\"{}\" x=\"{x:.3}%\" y=\"{y}\" width=\"{width:.3}%\" height=\"27\">\
             <title>{}, {}\n{}</title><rect width=\"100%\" height=\"22\"/>{mark}{label}</svg>\n",
            colour(step),
            title(step),
            time(step.millis),
            escape(&step.reason),
        );
        if !colours.contains(&colour(step)) {
            colours.push(colour(step));
        }
    }
    let legend = colours.iter().map(|&class| (class, class)).chain([("critical", "critical path")]);
    let legend =
        legend.map(|(class, name)| format!("<span><i class=\"{class}\"></i>{name}</span>"));
    format!("{svg}</svg><div class=\"legend\">{}</div>", legend.collect::<String>())
}
