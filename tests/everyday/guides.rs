//! Follows each page in `docs/guides`, from top to bottom, in an empty folder.
//!
//! A code block after a line of the form `` `PATH`: `` is written to that file. In a `console`
//! block, a line after `$ ` is a command that must succeed, and each line below it must be part of
//! what it prints. Any other block is only shown.

use crate::support::{Fixture, TEPUI, files_below};
use crate::{ROOT, empty};
use std::path::Path;

/// Gives the number of commands.
fn run_console(fixture: &Fixture, lines: &[&str]) -> usize {
    let run = |lines: &[&str]| {
        let command = lines[0].strip_prefix("$ ").expect("a console block starts with `$ `");
        println!("$ {command}");
        let run = fixture.finish(fixture.program("sh").args(["-ec", command])).succeeds();
        lines[1..].iter().fold(run, |run, line| run.says(line));
    };
    lines.chunk_by(|_, next| !next.starts_with("$ ")).map(run).count()
}

fn follow(page: &str) -> usize {
    let fixture = empty();
    fixture.shell(&format!("mkdir ../tools && ln -s '{TEPUI}' ../tools/tepui"));
    let (mut lines, mut caption, mut commands) = (page.lines(), "", 0);
    while let Some(line) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let block = Vec::from_iter(lines.by_ref().take_while(|line| *line != "```"));
            let file = caption.strip_prefix('`').and_then(|rest| rest.strip_suffix("`:"));
            match file.filter(|name| !name.contains([' ', '`'])) {
                Some(file) => fixture.write(file, block.join("\n") + "\n"),
                None if language == "console" => commands += run_console(&fixture, &block),
                None => {}
            }
        }
        if !line.is_empty() {
            caption = line;
        }
    }
    commands
}

#[test]
fn every_guide_works_as_written() {
    let pages = files_below(&Path::new(ROOT).join("docs/guides"));
    assert!(pages.len() >= 5);
    for page in pages {
        println!("{}", page.display());
        let commands = follow(&std::fs::read_to_string(&page).unwrap());
        assert!(commands > 0, "{} has no `console` block", page.display());
    }
}
