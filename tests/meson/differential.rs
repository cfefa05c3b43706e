//! Builds real projects with Meson and with tepui, and compares the results.

use crate::compare::{self, Build};
use crate::job::{Failure, Job, VARIABLES, peer};
use crate::support::MesonRecipe;
use crate::work;
use serde::Deserialize;
use std::process::Command;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Project {
    file: String,
    sha256: String,
    recipe: Option<String>,
    /// Where the top `meson.build` is.
    folder: Option<String>,
    options: String,
    /// Generated files that differ even between two builds by Meson.
    varying: Vec<String>,
    quick: bool,
}

fn all() -> Vec<(String, Project)> {
    let complete = |(name, entry): (String, toml::Value)| {
        let mut project: Project = entry.try_into().unwrap();
        if let Some(recipe) = project.recipe.as_deref().map(MesonRecipe::read) {
            project.options = format!("{} {}", project.options, recipe.options.join(" "));
            (project.file, project.sha256) = (recipe.file, recipe.sha256);
        }
        (name, project)
    };
    let table: toml::Table = include_str!("projects.toml").parse().unwrap();
    table.into_iter().map(complete).collect()
}

fn differences(name: &str, project: &Project) -> Result<String, Failure> {
    let tree = work::unpack(name, &project.file, &project.sha256);
    let reference = format!("ref/{name}");
    let meson = Job {
        source: project.folder.as_ref().map_or(tree.clone(), |folder| tree.join(folder)),
        build: work::path(&reference),
        options: project.options.split_whitespace().map(String::from).collect(),
        log: work::vacant(&format!("logs/{name}.log")),
        ..Job::default()
    };
    let tepui = Job { build: work::vacant(&format!("out/{name}")), ..meson.clone() };
    let [theirs, ours] = ["ref", "out"].map(|side| work::vacant(&format!("stage/{side}/{name}")));

    let version = work::run(Command::new(peer("meson")).arg("--version"));
    let ingredients = format!("{version}{}\n{}\n{VARIABLES:?}\n", project.sha256, project.options);
    work::once(&reference, &ingredients, |_| {
        meson.meson_setup().unwrap_or_else(|failure| panic!("Meson on {name}: {failure}"));
    });
    meson.meson_install(&theirs)?;

    // Before installing, which could build what the plain command forgot.
    tepui.tepui("build", &[])?;
    let builds = [&meson, &tepui].map(|job| Build::new(&job.source, &job.build));
    let mut report = compare::builds(&builds, &project.varying);
    report += &compare::tests(&meson.meson_tests()?, &tepui.tepui_tests()?);
    match tepui.tepui_install(&ours) {
        Ok(_) => report += &compare::installs(&builds, [&theirs, &ours]),
        Err(failure) => report += &format!("{failure}\n"),
    }
    Ok(report)
}

fn assert_all_match<'a>(projects: impl IntoIterator<Item = &'a (String, Project)>) {
    let mut differing = Vec::new();
    for (name, project) in projects {
        let report = differences(name, project).unwrap_or_else(|failure| format!("{failure}\n"));
        if report.is_empty() {
            println!("{name}: the same as Meson's");
        } else {
            println!("{name}: differs (- Meson, + tepui)\n{report}");
            differing.push(name);
        }
    }
    assert!(differing.is_empty(), "{differing:?} differ; see {}", work::path("logs").display());
}

#[test]
fn quick_or_picked_projects_match() {
    let all = all();
    let picked = work::picked("PROJECTS", &all, |project, name| project.0 == name);
    assert_all_match(picked.unwrap_or(all.iter().filter(|project| project.1.quick).collect()));
}

#[test]
#[ignore = "slow"]
fn other_projects_match() {
    assert_all_match(all().iter().filter(|project| !project.1.quick));
}
