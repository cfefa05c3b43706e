//! Times commands side by side, and prints the table.

#![allow(dead_code, reason = "each benchmark uses a part")]

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Instant;

pub const TEPUI: &str = env!("CARGO_BIN_EXE_tepui");
pub const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");

/// An empty folder to work in, and one environment for tepui and its peers.
pub struct Bench {
    pub folder: PathBuf,
    pub jobs: usize,
    filters: Vec<String>,
}

impl Bench {
    pub fn new(name: &str) -> Self {
        let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        _ = std::fs::remove_dir_all(&folder);
        std::fs::create_dir_all(&folder).unwrap();
        assert!(
            Path::new(CHECKOUT).join("cache/peers/bin/ninja").exists(),
            "run `scripts/setup bench` first"
        );
        let filters =
            std::env::args().skip(1).filter(|argument| !argument.starts_with('-')).collect();
        Self { folder, jobs: std::thread::available_parallelism().unwrap().get(), filters }
    }

    /// Whether the command line leaves this case in.
    pub fn wants(&self, case: &str) -> bool {
        self.filters.is_empty() || self.filters.iter().any(|filter| filter == case)
    }

    fn command(&self, words: &[String]) -> Command {
        let mut command = Command::new(&words[0]);
        command.args(&words[1..]).current_dir(&self.folder).stdin(Stdio::null()).env_clear();
        command
            .env("PATH", format!("/usr/bin:/bin:{CHECKOUT}/cache/peers/bin"))
            .env("HOME", &self.folder)
            .env("LC_ALL", "C.UTF-8");
        // Paths below the base are made relative, which lets ccache share between checkouts.
        command
            .env("CCACHE_DIR", self.folder.join("ccache"))
            .env("CCACHE_BASEDIR", &self.folder)
            .env("CCACHE_NOHASHDIR", "1");
        command.env("TEPUI_CACHE", self.folder.join("cache"));
        command
    }

    /// Runs one program without a shell, and gives its stdout.
    pub fn run(&self, line: &str) -> String {
        self.try_run(line).unwrap_or_else(|log| panic!("{line}\n{log}"))
    }

    /// Gives all that it printed if it fails.
    pub fn try_run(&self, line: &str) -> Result<String, String> {
        let mut words = shlex::split(line).unwrap();
        match words[0].as_str() {
            "tepui" => words[0] = TEPUI.into(),
            "meson" | "ninja" => words[0] = format!("{CHECKOUT}/cache/peers/bin/{}", words[0]),
            _ => {}
        }
        let output =
            self.command(&words).output().unwrap_or_else(|error| panic!("{line}: {error}"));
        let stdout = String::from_utf8_lossy(&output.stdout).into_owned();
        if output.status.success() {
            Ok(stdout)
        } else {
            Err(stdout + &String::from_utf8_lossy(&output.stderr))
        }
    }

    /// The folders of a bundled recipe's sources, by name.
    pub fn fetch(&self, recipe: &str) -> serde_json::Value {
        let events = self
            .run(&format!("tepui fetch --json -C '{CHECKOUT}/recipes/{recipe}' --cache unpacked"));
        serde_json::from_str::<serde_json::Value>(events.lines().last().unwrap()).unwrap()["sources"].take()
    }

    pub fn ccache_hits(&self) -> u32 {
        statistic(&self.run("ccache --print-stats"), "direct_cache_hit") as u32
    }

    /// The seconds that the commands take, one after another.
    pub fn time(&self, lines: &[&str]) -> f64 {
        let started = Instant::now();
        lines.iter().for_each(|line| _ = self.run(line));
        started.elapsed().as_secs_f64()
    }

    /// The peak resident memory of a program, in MB.
    pub fn memory(&self, program: &str, arguments: &str) -> f64 {
        self.run(&format!("time -f %M -o memory {program} {arguments}"));
        self.read("memory").trim().parse::<f64>().unwrap() * 1024.0 / 1e6
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.folder.join(name)).unwrap()
    }

    pub fn write(&self, name: &str, text: &str) {
        let file = self.folder.join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, text).unwrap();
    }

    pub fn describe_machine(&self) {
        let info = std::fs::read_to_string("/proc/cpuinfo").unwrap();
        let processor = info
            .lines()
            .find_map(|line| line.strip_prefix("model name"))
            .unwrap_or("")
            .trim_start_matches(['\t', ':', ' ']);
        let version = |program: &str| {
            self.run(&format!("{program} --version")).lines().next().unwrap().to_owned()
        };
        println!(
            "{} cores of {processor}; {}; Meson {}; Ninja {}; {}\n",
            self.jobs,
            version("gcc"),
            version("meson"),
            version("ninja"),
            version("ccache")
        );
    }
}

/// A number from the summary of `tepui --json`.
pub fn summary(stdout: &str, name: &str) -> u64 {
    serde_json::from_str::<serde_json::Value>(stdout.lines().last().unwrap()).unwrap()[name]
        .as_u64()
        .unwrap()
}

/// The number after `name` in the statistics of ccache or sccache.
pub fn statistic(stats: &str, name: &str) -> u64 {
    stats.lines().find_map(|line| line.strip_prefix(name)?.trim().parse().ok()).unwrap()
}

/// How often the slow cases are repeated.
pub fn runs() -> usize {
    std::env::var("RUNS").map_or(3, |runs| runs.parse().unwrap())
}

/// For each source in a `compile_commands.json` whose object is `wanted`, the flags that decide its code.
pub fn code_flags(
    database: &str,
    wanted: impl Fn(&str) -> bool,
) -> BTreeMap<String, BTreeSet<String>> {
    let describe = |entry: serde_json::Value| {
        let words: Vec<String> = match entry["command"].as_str() {
            Some(command) => shlex::split(command).unwrap(),
            None => serde_json::from_value(entry["arguments"].clone()).unwrap(),
        };
        let object = words.iter().skip_while(|word| *word != "-o").nth(1).unwrap();
        let matters = |word: &&String| {
            let starts = |starts: &[&str]| starts.iter().any(|start| word.starts_with(start));
            starts(&["-O", "-g", "-f", "-m", "-std", "-pthread", "-DNDEBUG", "-DDEBUG"])
                && !starts(&["-fdiagnostics", "-ffile-prefix-map", "-fno-canonical"])
        };
        let name = entry["file"].as_str().unwrap().rsplit('/').next().unwrap();
        wanted(object).then(|| (name.to_owned(), words.iter().filter(matters).cloned().collect()))
    };
    serde_json::from_str::<Vec<_>>(database).unwrap().into_iter().filter_map(describe).collect()
}

pub fn print_heading() {
    println!("| Case | Peer | tepui | Ratio | Range | Runs |\n|---|---|---|---|---|---|");
}

/// Calls `round` for the peer's seconds and tepui's, and prints their medians. Taking turns keeps
/// a machine's changing moods out of the ratio.
pub fn compare(case: &str, runs: usize, round: impl FnMut(usize) -> (f64, f64)) {
    let pairs: Vec<(f64, f64)> = (0..runs).map(round).collect();
    let sorted = |value: fn(&(f64, f64)) -> f64| {
        let mut values: Vec<_> = pairs.iter().map(value).collect();
        values.sort_by(f64::total_cmp);
        values
    };
    let (peer, ours, ratios) = (
        sorted(|pair| pair.0)[runs / 2],
        sorted(|pair| pair.1)[runs / 2],
        sorted(|pair| pair.0 / pair.1),
    );
    let show = |seconds: f64| {
        if seconds < 1.0 { format!("{:.1} ms", seconds * 1e3) } else { format!("{seconds:.1} s") }
    };
    println!(
        "| {case} | {} | {} | {:.2}x | {:.2}–{:.2} | {runs} |",
        show(peer),
        show(ours),
        peer / ours,
        ratios[0],
        ratios[runs - 1]
    );
}
