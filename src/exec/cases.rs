//! Reads the cases of a test from what it printed.

use crate::base::text;
use crate::events::{Case, Status};

pub struct Report {
    pub cases: Vec<Case>,
    /// What is wrong with the report as a whole. It completes the sentence "the test ...".
    pub problem: Option<String>,
    /// Whether the test says that there is nothing to do here.
    pub skipped: bool,
}

fn case(name: &str, status: Status, message: &str) -> Case {
    Case { name: name.into(), status, millis: 0, message: message.into() }
}

/// From GoogleTest's lines on the console, which reach tepui through any runner.
pub fn google_test(log: &str) -> Report {
    let (mut cases, mut running) = (Vec::new(), None::<Case>);
    let (mut started, mut ended, mut is_empty) = (false, false, false);
    for line in log.lines() {
        let verdicts = [
            ("[       OK ] ", Status::Passed),
            ("[  FAILED  ] ", Status::Failed),
            ("[  SKIPPED ] ", Status::Skipped),
        ];
        // What a case prints need not end its line.
        let verdict =
            verdicts.iter().find_map(|(mark, status)| Some((line.rsplit_once(mark)?, *status)));
        let own = verdict.and_then(|verdict| {
            Some((running.take_if(|case| verdict.0.1.starts_with(&case.name))?, verdict))
        });
        match (own, &mut running, line.rsplit_once("[ RUN      ] ")) {
            (Some((mut case, ((printed, rest), status))), ..) => {
                let millis = rest
                    .strip_suffix(" ms)")
                    .and_then(|rest| rest.rsplit_once('(')?.1.parse().ok());
                case.message =
                    if status == Status::Passed { String::new() } else { case.message + printed };
                cases.push(Case { status, millis: millis.unwrap_or(0), ..case });
            }
            (_, Some(case), _) => case.message.extend([line, "\n"]),
            (_, None, Some((_, name))) => running = Some(case(name, Status::Failed, "")),
            _ if line.contains("[==========] ") => {
                (started, ended, is_empty) =
                    (true, line.contains(" ran."), line.contains("] 0 tests"));
            }
            _ if let Some(suite) = line
                .strip_prefix("[  FAILED  ] ")
                .filter(|rest| rest.contains(": SetUpTestSuite")) =>
            {
                cases.push(case(suite, Status::Failed, ""));
            }
            _ => {}
        }
    }
    let problem = match &running {
        Some(case) => Some(format!("ended inside its case `{}`", case.name)),
        None if !started => Some("printed nothing that GoogleTest would".into()),
        None => (!ended).then(|| "ended before its last case".into()),
    };
    cases.extend(running);
    // With `--gtest_brief`, cases that pass leave no line.
    let skipped =
        is_empty || !cases.is_empty() && cases.iter().all(|case| case.status == Status::Skipped);
    Report { skipped, cases, problem }
}

/// From the Test Anything Protocol, up to version 14. Indented lines belong to the case before.
pub fn tap(stdout: &str) -> Report {
    let (mut cases, mut planned, mut problem) = (Vec::<Case>::new(), None, None);
    let mut numbers = std::collections::BTreeSet::new();
    for line in stdout.lines() {
        let point = [("ok", true), ("not ok", false)].into_iter().find_map(|(word, ok)| {
            line.strip_prefix(word)
                .filter(|rest| rest.is_empty() || rest.starts_with(' '))
                .map(|rest| (ok, rest.trim()))
        });
        if let Some((ok, rest)) = point {
            let number = rest
                .split(' ')
                .next()
                .and_then(|word| word.parse().ok())
                .unwrap_or(cases.len() + 1);
            if !numbers.insert(number) {
                problem = problem.or(Some(format!("printed case {number} twice")));
            }
            cases.push(test_point(ok, rest, number));
        } else if let Some(count) = line
            .strip_prefix("1..")
            .and_then(|rest| rest.split([' ', '#']).next()?.parse::<usize>().ok())
        {
            problem = problem.or(planned.replace(count).map(|_| "printed two plans".into()));
        } else if line.get(..9).is_some_and(|start| start.eq_ignore_ascii_case("Bail out!")) {
            problem = Some(format!("bailed out: {}", line[9..].trim()));
            break;
        } else if let Some(case) = cases.last_mut().filter(|case| case.status == Status::Failed) {
            case.message.extend([line, "\n"]);
        }
    }
    let miscount = match planned {
        None => Some("printed no plan, such as `1..3`".into()),
        Some(count) if count == cases.len() => numbers
            .iter()
            .find(|number| !(1..=count).contains(number))
            .map(|number| format!("printed case {number}, which is outside its plan")),
        Some(count) => {
            Some(format!("planned {}, but ran {}", text::count(count, "case"), cases.len()))
        }
    };
    Report {
        skipped: cases.iter().all(|case| case.status == Status::Skipped),
        cases,
        problem: problem.or(miscount),
    }
}

/// `rest` is what follows `ok` or `not ok`.
fn test_point(ok: bool, rest: &str, number: usize) -> Case {
    let directive = rest
        .match_indices('#')
        .filter(|(at, _)| *at == 0 || rest[..*at].ends_with([' ', '\t']))
        .find_map(|(at, _)| {
            let after = rest[at + 1..].trim_start();
            let word = after.split(|c: char| !c.is_alphanumeric()).next()?.to_ascii_uppercase();
            let reason = after.split_once(' ').map_or("", |(_, reason)| reason);
            ["SKIP", "SKIPPED", "TODO"].contains(&word.as_str()).then_some((
                at,
                word != "TODO",
                reason,
            ))
        });
    let name = rest[..directive.map_or(rest.len(), |found| found.0)]
        .trim_start_matches(|c: char| c.is_ascii_digit());
    let name = name.trim().trim_start_matches("- ").replace("\\#", "#");
    let status = match (ok, directive) {
        (_, Some((_, true, _))) => Status::Skipped,
        (true, _) => Status::Passed,
        (false, Some(_)) => Status::Xfailed,
        (false, None) => Status::Failed,
    };
    case(
        &if name.is_empty() { number.to_string() } else { name },
        status,
        directive.map_or("", |found| found.2),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzzed_reports_never_crash_and_cut_ones_never_pass() {
        let google = "[==========] Running 2 tests\n[ RUN      ] A.b\né[       OK ] A.b (3 ms)\n[ RUN      ] A.c\n\
                      [       OK ] A.c (0 ms)\n[==========] 2 tests from 1 test suite ran.";
        let anything = "ok 1 - é \\# x # skip é\nnot ok # TODO\n  ok 9\n1..2";
        let mut random = fastrand::Rng::with_seed(1);
        for (sample, read) in [(google, google_test as fn(&str) -> Report), (anything, tap)] {
            assert_eq!((read(sample).cases.len(), read(sample).problem), (2, None));
            for (end, _) in sample.char_indices() {
                assert!(read(&sample[..end]).problem.is_some(), "{}", &sample[..end]);
            }
            for _ in 0..10_000 {
                let mut text: Vec<char> = sample.chars().collect();
                for _ in 0..3 {
                    let (to, from) = (random.usize(..text.len()), random.usize(..text.len()));
                    text[to] = text[from];
                }
                assert!(read(&String::from_iter(text)).cases.len() <= 4);
            }
        }
    }
}
