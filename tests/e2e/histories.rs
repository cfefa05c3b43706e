//! Random histories of edits, kills and cache damage, held against a clean build at each step.
//!
//! `TEPUI_STEPS`, `TEPUI_KILLS` and `TEPUI_SEED` make a longer or another run.

use crate::support::{BUILD, Fixture, Outputs, files_below};
use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::process::Stdio;
use std::time::{Duration, Instant};

const STEPS_PER_PROJECT: u64 = 40;
const HEADERS: u64 = 4;

const RECIPE: &str = r#"
    [option.level]
    type = "integer"
    [generate.table]
    dir = "data"
    command = ["sh", "table.sh"]
    stdout = "table.h"
    [library.parts]
    sources = ["src/*.c", "src/*.cpp"]
    include = ["early", "late"]
    uses = ["table"]
    defines = ["LEVEL=${option.level}"]
    [executable.app]
    sources = ["main.c"]
    uses = ["parts"]
    # With these, an edit is small enough to be saved apart from the whole state.
    [config."ballast${n}"]
    each.n = "${range(40)}"
    header = "ballast.h"
"#;

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

/// A project, and a model of what each of its compiles depends on.
struct History {
    fixture: Fixture,
    random: fastrand::Rng,
    /// Each source, with the headers that it includes.
    sources: BTreeMap<String, Vec<String>>,
    level: u64,
    /// Keeps names and contents from repeating.
    serial: u64,
    /// For each compile, all the inputs that the cache should have a result for.
    cached: BTreeSet<String>,
    /// The inputs of the outputs that are in the build folder.
    built: BTreeSet<String>,
    /// The outputs of the latest clean build, and the files and option that it was made from.
    clean: (String, Outputs),
    build_time: Duration,
}

impl History {
    fn new(seed: u64) -> Self {
        let fixture = Fixture::new(RECIPE)
            .with("main.c", "int main(void) { return 0; }")
            .with("data/table.sh", "read number < number; echo \"enum { TABLE = $number };\"")
            .with("data/number", "1\n")
            // Large enough to be worth precompiling.
            .with(
                "late/common.h",
                format!(
                    "#ifndef COMMON_H\n#define COMMON_H\n{}enum {{ COMMON = 100000 }};\n#endif\n",
                    "// padding\n".repeat(150_000 * (seed % 2) as usize)
                ),
            );
        let (sources, cached, built, clean, build_time) = Default::default();
        let mut history = Self {
            fixture,
            random: fastrand::Rng::with_seed(seed),
            sources,
            level: 0,
            serial: 100_000,
            cached,
            built,
            clean,
            build_time,
        };
        (0..HEADERS).for_each(|index| history.write_header("late", index));
        (0..4 + seed % 3).for_each(|_| history.add_source());
        history
    }

    fn next(&mut self) -> u64 {
        self.serial += 1;
        self.serial
    }

    fn write_header(&mut self, folder: &str, index: u64) {
        let value = self.next();
        self.fixture.write(
            &format!("{folder}/h{index}.h"),
            format!(
                "#ifndef H{index}_H\n#define H{index}_H\nenum {{ H{index} = {value} }};\n#endif\n"
            ),
        );
    }

    fn add_source(&mut self) {
        let (serial, extension) = (self.next(), if self.random.u8(..5) == 0 { "cpp" } else { "c" });
        let mut headers = vec!["common".to_owned()];
        headers.extend(
            (0..HEADERS)
                .map(|index| format!("h{index}"))
                .chain(["table".into()])
                .filter(|_| self.random.bool()),
        );
        let includes: String =
            headers.iter().map(|header| format!("#include \"{header}.h\"\n")).collect();
        let sum: String =
            headers.iter().map(|header| format!(" + (int){}", header.to_uppercase())).collect();
        let name = format!("src/s{serial}.{extension}");
        self.fixture
            .write(&name, format!("{includes}int value{serial} = {serial} + LEVEL{sum};\n"));
        self.sources.insert(name, headers);
    }

    fn pick_source(&mut self) -> String {
        self.random.choice(self.sources.keys()).unwrap().clone()
    }

    /// Changes the last number of six digits in a source or header, so its size stays the same.
    fn edit(&mut self, keep_mtime: bool) {
        let mut files = ["src", "early", "late"]
            .iter()
            .flat_map(|folder| files_below(&self.fixture.path(folder)))
            .collect::<Vec<_>>();
        let file = files.swap_remove(self.random.usize(..files.len()));
        let name = file.to_str().unwrap();
        let text = self.fixture.read(name);
        let (from, to) = (
            &text[text.rfind("= ").unwrap()..][..8],
            format!("= {}", 200_000 + self.random.u32(..3)),
        );
        if keep_mtime {
            self.fixture.edit_keeping_mtime(name, from, &to)
        } else {
            self.fixture.edit(name, from, &to)
        }
    }

    /// Makes one random change, and says what kind.
    fn change(&mut self) -> &'static str {
        let kinds = [
            "edit", "backdate", "add", "shadow", "unshadow", "delete", "rename", "option", "data",
            "touch", "output", "kill", "corrupt", "evict", "checkout",
        ];
        let kind = self.random.choice(kinds).unwrap();
        let header = self.random.u64(..HEADERS);
        let folder = self.random.choice(["early", "src"]).unwrap();
        match kind {
            "edit" | "backdate" => self.edit(kind == "backdate"),
            "add" if self.sources.len() < 7 => self.add_source(),
            "shadow" => self.write_header(folder, header),
            "unshadow" => {
                _ = std::fs::remove_file(self.fixture.path(&format!("{folder}/h{header}.h")))
            }
            "delete" | "rename" if self.sources.len() > 2 => {
                let source = self.pick_source();
                let headers = self.sources.remove(&source).unwrap();
                if kind == "rename" {
                    let renamed = format!("src/r{}.c", self.next());
                    self.fixture.write(&renamed, self.fixture.read(&source));
                    self.sources.insert(renamed, headers);
                }
                self.fixture.remove(&source);
            }
            "option" => self.level = self.random.u64(..3),
            "data" => self.fixture.write("data/number", format!("{}\n", self.random.u8(..3))),
            "touch" => _ = self.fixture.shell("find . -type f -exec touch {} +"),
            "output" => self.damage(BUILD, |name| {
                ["/obj/", "/lib/", "/bin/", "/gen/", ".gch"].iter().any(|part| name.contains(part))
            }),
            "kill" => self.kill(),
            "corrupt" => {
                self.damage("../cache", |_| true);
                self.damage(BUILD, |name| name.contains("/.tepui/"));
                (self.cached, self.built) = Default::default();
            }
            "evict" => {
                self.fixture
                    .tepui(&format!("cache gc --cache-limit {}K", self.random.u32(..300)))
                    .succeeds();
                self.cached.clear();
            }
            "checkout" => {
                let (old, name) =
                    (self.fixture.project.clone(), format!("checkout{}", self.next()));
                self.fixture.check_out(&name);
                std::fs::remove_dir_all(old).unwrap();
                self.built.clear();
            }
            _ => {}
        }
        kind
    }

    /// Deletes, cuts or flips a bit in one file.
    fn damage(&mut self, folder: &str, wanted: fn(&str) -> bool) {
        let files: Vec<_> = files_below(&self.fixture.path(folder))
            .into_iter()
            .filter(|file| file.is_file() && wanted(file.to_str().unwrap()))
            .collect();
        let Some(file) = self.random.choice(&files) else { return };
        self.built.clear();
        let mut bytes = std::fs::read(file).unwrap();
        let at = self.random.usize(..=bytes.len());
        match (self.random.u8(..3), bytes.get_mut(at)) {
            (0, Some(byte)) => *byte ^= 1,
            (1, _) => bytes.truncate(at),
            _ => return std::fs::remove_file(file).unwrap(),
        }
        std::fs::write(file, bytes).unwrap();
    }

    /// Gives a build something to do, and kills it somewhere in the time that builds take.
    /// Returns once it has hit one that was still running.
    fn kill(&mut self) {
        loop {
            match self.random.u8(..4) {
                0 => _ = std::fs::remove_dir_all(self.fixture.path("build")),
                1 => self.edit(false),
                _ => self.level = self.next(),
            }
            let mut build = self
                .fixture
                .command(&format!("build -Dlevel={}", self.level))
                .stdout(Stdio::null())
                .spawn()
                .unwrap();
            std::thread::sleep(self.build_time.mul_f64(self.random.f64().powi(2)));
            build.kill().unwrap();
            self.built.clear();
            if build.wait().unwrap().code().is_none() {
                return;
            }
        }
    }

    /// All that a source's object depends on, by the model. A folder that comes into being
    /// changes the compiler's search, so that counts too.
    fn inputs(&self, source: &str) -> String {
        let read = |name: String| {
            std::fs::read(self.fixture.path(&name)).ok().map(|bytes| (name, blake3::hash(&bytes)))
        };
        let header = |name: &String| match name.as_str() {
            "table" => read("data/number".into()),
            _ => ["src", "early", "late"]
                .iter()
                .find_map(|folder| read(format!("{folder}/{name}.h"))),
        };
        let headers: Vec<_> = self.sources[source].iter().map(header).collect();
        format!(
            "{:?}",
            (read(source.into()), self.level, headers, self.fixture.path("early").exists())
        )
    }

    fn check(&mut self) {
        let (arguments, started) = (format!("-Dlevel={}", self.level), Instant::now());
        let run = self.fixture.build(&arguments);
        let ran = run.ran();
        self.build_time = self.build_time.max(started.elapsed());
        let inputs: BTreeMap<_, _> =
            self.sources.keys().map(|source| (source, self.inputs(source))).collect();
        for (source, inputs) in &inputs {
            let is_known = self.cached.contains(inputs) || self.built.contains(inputs);
            assert!(
                !(is_known && ran.contains(source)),
                "{source} was compiled needlessly: {}",
                run.stdout
            );
            if ran.contains(source) {
                self.cached.insert(inputs.clone());
            }
        }
        let unchanged = inputs.values().cloned().collect::<BTreeSet<_>>() == self.built;
        assert!(
            !unchanged || ran.is_empty() || ran == ["table"],
            "{ran:?} ran needlessly: {}",
            run.stdout
        );

        self.built = inputs.into_values().collect();

        // Many steps change no source, and the clean build is most of a step's time.
        let files = ["src", "early", "late", "data"]
            .iter()
            .flat_map(|folder| files_below(&self.fixture.path(folder)));
        let describe = |file: PathBuf| {
            (
                file.strip_prefix(&self.fixture.project).unwrap().to_owned(),
                blake3::hash(&std::fs::read(&file).unwrap()),
            )
        };
        let project = format!("{arguments} {:?}", files.map(describe).collect::<Vec<_>>());
        if self.clean.0 != project {
            self.clean = (project, self.fixture.clean_outputs(&arguments));
        }
        self.fixture.assert_matches(&self.clean.1, &arguments);
    }
}

/// Plays `steps` steps on new projects, one after another on each core.
fn play(steps: u64, step: fn(&mut History) -> &'static str) {
    let first_seed = setting("TEPUI_SEED", 1);
    let threads = std::thread::available_parallelism().unwrap().get();
    let play_project = |project: u64| {
        let seed = first_seed + project;
        let (mut history, mut story) = (History::new(seed), format!("seed {seed}:"));
        history.check();
        for _ in 0..STEPS_PER_PROJECT.min(steps - project * STEPS_PER_PROJECT) {
            story += &format!(" {}", step(&mut history));
            let checked =
                std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| history.check()));
            assert!(checked.is_ok(), "wrong after {story}");
        }
    };
    std::thread::scope(|scope| {
        for thread in 0..threads {
            scope.spawn(move || {
                (thread as u64..steps.div_ceil(STEPS_PER_PROJECT))
                    .step_by(threads)
                    .for_each(play_project)
            });
        }
    });
}

#[test]
fn any_history_ends_in_a_clean_build() {
    play(setting("TEPUI_STEPS", 160), History::change);
}

#[test]
fn a_kill_at_any_moment_leaves_nothing_wrong() {
    play(setting("TEPUI_KILLS", 50), |history| {
        history.kill();
        "kill"
    });
}
