//! Runs `test cases/common` of Meson's source distribution with tepui: build, test and install.
//!
//! What a case expects Meson to print is not checked.

use crate::expected::Expected;
use crate::job::{Failure, Job};
use crate::work;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Mutex;
use std::{fs, thread};

/// scripts/setup reads this name.
const ARCHIVE: &str = "meson-1.12.1.tar.gz";
const SHA256: &str = "ab0a6ca09f8ef70c564c8241fb5a23957886a0b53fb58412b5e07eaf07dba743";
const LEAST_PERCENT: f64 = 85.0;

#[derive(PartialEq)]
enum Verdict {
    Passed,
    Skipped,
    Failed,
}

/// Cases write into their sources, so each run gets a copy. Some read their neighbours or the licence.
fn copy_cases() -> PathBuf {
    const CASES: &str = "test cases/common";
    let copy = work::vacant("cases");
    fs::create_dir(&copy).unwrap();
    let mut cp = Command::new("cp");
    cp.args(["-a", "--parents", CASES, "COPYING"]).arg(&copy);
    work::run(cp.current_dir(work::unpack("meson", ARCHIVE, SHA256)));
    // The archive has no links; Meson's runner makes these too.
    let linked = copy.join(CASES).join("268 install functions and follow symlinks/foo");
    for link in ["link1", "link2.h"] {
        std::os::unix::fs::symlink("file1", linked.join(link)).unwrap();
    }
    copy.join(CASES)
}

fn prepare(cases: &Path, name: &str) -> (Job, Expected) {
    let source = cases.join(name);
    let expected = Expected::read(&source);
    let if_there = |file: &str| Some(source.join(file)).filter(|file| file.exists());
    // One case wants its home folder to exist.
    let home = ("HOME".into(), work::path("cases").display().to_string());
    let job = Job {
        native_file: if_there("nativefile.ini"),
        cross_file: if_there("crossfile.ini"),
        source,
        build: work::path(&format!("cases/{name}/build")),
        options: expected.options(),
        variables: [expected.variables(), vec![home]].concat(),
        log: work::path(&format!("cases/{name}/log")),
        seconds: 120,
    };
    (job, expected)
}

fn attempt(job: &Job, expected: &Expected, stage: &Path) -> Result<(), Failure> {
    job.tepui("build", &[])?;
    job.tepui("test", &[])?;
    job.tepui_install(stage)?;
    match expected.faults_of(stage).join(", ") {
        faults if faults.is_empty() => Ok(()),
        faults => Err(Failure { step: "installed", output: faults }),
    }
}

fn judge(cases: &Path, name: &str) -> Verdict {
    let (job, expected) = prepare(cases, name);
    let place = |folder: &str| work::path(&format!("cases/{name}/{folder}"));
    let Err(failure) = attempt(&job, &expected, &place("stage")) else { return Verdict::Passed };
    let skips = |failure: &Failure| failure.output.contains("MESON_SKIP_TEST");
    let meson = Job { build: place("ref"), ..job };
    if skips(&failure) && meson.meson_setup().is_err_and(|failure| skips(&failure)) {
        return Verdict::Skipped;
    }
    println!("{name}: {failure}");
    Verdict::Failed
}

#[test]
fn most_common_cases_pass() {
    let cases = copy_cases();
    let mut names: Vec<_> = fs::read_dir(&cases)
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap())
        .filter(|name| cases.join(name).join("meson.build").exists())
        .collect();
    let number = |name: &str| name.split(' ').next().unwrap().parse::<u32>().unwrap();
    names.sort_by_key(|name| number(name));
    let is_called = |name: &String, pick: &str| name == pick || pick.parse() == Ok(number(name));
    let picked = work::picked("CASES", &names, is_called).unwrap_or(names.iter().collect());

    let queue = Mutex::new(picked.into_iter());
    let next = || queue.lock().unwrap().next();
    let drain = || Vec::from_iter(std::iter::from_fn(next).map(|name| judge(&cases, name)));
    let verdicts: Vec<_> = thread::scope(|scope| {
        let cores = thread::available_parallelism().unwrap().get();
        let workers: Vec<_> = (0..cores).map(|_| scope.spawn(drain)).collect();
        workers.into_iter().flat_map(|worker| worker.join().unwrap()).collect()
    });

    let [passed, failed, skipped] = [Verdict::Passed, Verdict::Failed, Verdict::Skipped]
        .map(|kind| verdicts.iter().filter(|verdict| **verdict == kind).count());
    let percent = 100.0 * passed as f64 / (passed + failed) as f64;
    println!(
        "{passed} of {} cases pass ({percent:.1}%); Meson too skips {skipped} more. Logs: {}/*/log",
        passed + failed,
        work::path("cases").display()
    );
    assert!(percent >= LEAST_PERCENT);
}
