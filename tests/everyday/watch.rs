use crate::support::{Fixture, wait_until};
use crate::{MAIN, empty};
use serde_json::Value;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

struct Watch(Child, Receiver<Value>);

impl Watch {
    fn start(app: &Fixture, arguments: &str) -> Self {
        let mut command = app.command(&format!("watch --json {arguments}"));
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
        let (lines, (sender, events)) =
            (BufReader::new(child.stdout.take().unwrap()).lines(), channel());
        std::thread::spawn(move || {
            lines
                .map_while(Result::ok)
                .try_for_each(|it| sender.send(serde_json::from_str(&it).unwrap()))
        });
        Self(child, events)
    }

    /// How each round ends, until it waits again: how many tests passed, or that something failed.
    #[track_caller]
    fn rounds(&self) -> Vec<String> {
        let mut rounds = Vec::new();
        loop {
            let event = self.1.recv_timeout(Duration::from_secs(60)).expect("it hangs");
            match event["event"].as_str().unwrap() {
                "watch" => return rounds,
                "summary" if event["failed"] != 0 => rounds.push("failed".into()),
                "summary" => rounds.push(format!("{} passed", event["tests"]["passed"])),
                _ => assert!(rounds.len() < 5, "it never rests"),
            }
        }
    }

    /// A write may be seen in two halves, so only the last round counts.
    #[track_caller]
    fn outcome(&self) -> String {
        self.rounds().pop().unwrap()
    }

    #[track_caller]
    fn stays_quiet(&self) {
        assert_eq!(self.1.recv_timeout(Duration::from_millis(500)).ok(), None);
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

#[test]
fn each_save_builds_and_tests_again_and_no_failure_ends_it() {
    let app = Fixture::new(
        "[executable.app]\nsources = ['**/*.c']\ninclude = ['$ROOT/outside']\n[test.app]\nrun = 'app'\n",
    )
    .with("main.c", "#include <value.h>\nint main(void) { return VALUE; }\n")
    .with("../outside/value.h", "#define VALUE 0\n");
    let mut watch = Watch::start(&app, "");
    assert_eq!(watch.rounds(), ["1 passed"]);
    app.write("../outside/value.h", "#define VALUE 1\n");
    assert_eq!(watch.outcome(), "failed");
    // As editors save.
    app.shell("echo '#define VALUE 0' > ../outside/new && mv ../outside/new ../outside/value.h");
    assert_eq!(watch.outcome(), "1 passed");
    app.shell("mkdir -p ../new/deep && echo nonsense > ../new/deep/more.c && mv ../new .");
    assert_eq!(watch.outcome(), "failed");
    app.write("new/deep/more.c", "int more;\n");
    assert_eq!(watch.outcome(), "1 passed");
    app.edit("tepui.toml", "run =", "rnu =");
    assert_eq!(watch.outcome(), "failed");
    app.edit("tepui.toml", "rnu =", "run =");
    assert_eq!(watch.outcome(), "1 passed");

    app.shell("touch .main.c.swp main.c~ ../outside/unread.h");
    watch.stays_quiet();
    app.shell(&format!("kill -INT {}", watch.0.id()));
    assert_eq!(watch.0.wait().unwrap().code(), Some(130));
}

#[test]
fn a_save_during_a_round_is_not_lost() {
    let app = Fixture::app(
        "include = ['$ROOT/outside']\n[test.app]\ncommand = ['sh', 'test.sh', '${executable.app}']\n",
        "#include <value.h>",
    )
    .with("../outside/value.h", "#define VALUE 1\n");
    app.write("test.sh", "touch ../started; until [ -e ../go ]; do sleep 0.01; done; $1\n");
    let watch = Watch::start(&app, "");
    wait_until(|| app.path("../started").exists());
    // Nothing watches this folder yet.
    app.write("../outside/value.h", "#define VALUE 0\n");
    app.write("../go", "");
    assert_eq!(watch.rounds(), ["failed", "1 passed"]);
}

#[test]
fn a_test_that_writes_beside_the_sources_causes_one_more_round() {
    let app = Fixture::new(
        "[test.logs]\ncommand = ['mktemp', 'log.XXXXXX']\n[test.other]\ncommand = ['false']\n",
    );
    assert_eq!(Watch::start(&app, "--test logs").rounds(), ["1 passed", "1 passed"]);
    assert_eq!(Watch::start(&app, "--no-test").rounds(), ["0 passed"]);
}

#[test]
fn a_meson_project_outside_the_recipes_folder_is_watched() {
    let app = empty()
        .with("../meson/meson.build", "project('p', 'c')\napp = executable('app', 'main.c')\n")
        .with("../meson/main.c", MAIN);
    app.recipe("[meson]\nsource = '../meson'\n");
    let watch = Watch::start(&app, "");
    assert_eq!(watch.rounds(), ["0 passed"]);
    app.shell("echo \"test('runs', app)\" >> ../meson/meson.build");
    assert_eq!(watch.outcome(), "1 passed");
}

#[test]
fn a_log_in_the_project_starts_no_round() {
    let app = Fixture::app("[test.app]\nrun = 'app'\n", "#define VALUE 0");
    let mut log = std::fs::File::create(app.path("watch.log")).unwrap();
    let watch = Watch::start(&app, "");
    assert_eq!(watch.rounds(), ["1 passed"]);
    writeln!(log, "Waiting for changes").unwrap();
    watch.stays_quiet();
}

#[test]
fn a_log_that_is_opened_for_each_line_comes_to_rest() {
    let app = Fixture::new("[test.logs]\ncommand = ['sh', '-c', 'echo >> watch.log']\n");
    let watch = Watch::start(&app, "");
    assert_eq!(watch.rounds(), ["1 passed", "1 passed"]);
    app.shell("echo >> watch.log");
    watch.stays_quiet();
}

#[test]
fn a_file_that_nothing_reads_shows_no_round() {
    let app = Fixture::new("[executable.app]\nsources = ['*.c']\n").with("main.c", MAIN);
    let watch = Watch::start(&app, "");
    assert_eq!(watch.rounds(), ["0 passed"]);
    app.write("notes.txt", "");
    watch.stays_quiet();
}

#[test]
fn what_a_failure_looked_at_is_watched() {
    let app = Fixture::app("include = ['../outside']", "#include <value.h>")
        .with("../outside/value.h", "#include <deep/more.h>\n");
    let watch = Watch::start(&app, "");
    assert_eq!(watch.rounds(), ["failed"]);
    app.shell("mkdir ../deep; echo nonsense > ../deep/more.h; mv ../deep ../outside");
    assert_eq!(watch.outcome(), "failed");
    app.write("../outside/deep/more.h", "#define VALUE 0\n");
    assert_eq!(watch.outcome(), "0 passed");

    let app = Fixture::new("[external.mk]\nkind = 'make'\ndir = '../mk'\ntake.'a.o' = 'a.o'\n")
        .with("../mk/Makefile", "install:\n\t$(CC) -c a.c\n")
        .with("../mk/a.c", "nonsense");
    let watch = Watch::start(&app, "mk");
    assert_eq!(watch.rounds(), ["failed"]);
    app.write("../mk/a.c", "int a;\n");
    assert_eq!(watch.outcome(), "0 passed");
}

#[test]
fn new_files_outside_the_project_and_new_settings_are_seen() {
    let app = Fixture::new("[executable.app]\nsources = ['../shared/*.c']\n")
        .with("../shared/main.c", MAIN);
    app.build("");
    let watch = Watch::start(&app, "");
    assert_eq!(watch.rounds(), ["0 passed"]);
    app.write("../shared/new.c", "nonsense");
    assert_eq!(watch.outcome(), "failed");
    app.remove("../shared/new.c");
    assert_eq!(watch.outcome(), "0 passed");
    app.shell("mkdir ../new; echo nonsense > ../new/config.toml; mv ../new .tepui");
    assert_eq!(watch.outcome(), "failed");
    app.write(".tepui/config.toml", "profile = 'release'\n");
    assert_eq!(watch.outcome(), "0 passed");
    assert!(app.path("build/native-release/bin/app").exists());
}

#[test]
fn the_report_has_a_whole_round() {
    let app = Fixture::app("[test.app]\nrun = 'app'\n", "#define VALUE 0");
    assert_eq!(Watch::start(&app, "").rounds(), ["1 passed"]);
    app.tepui("report --trace trace.json").succeeds();
    let trace: Value = serde_json::from_str(&app.read("trace.json")).unwrap();
    let kinds = trace["traceEvents"].as_array().unwrap().iter().filter_map(|it| it["cat"].as_str());
    assert_eq!(Vec::from_iter(kinds.filter(|it| *it != "probe")), ["compile", "link", "test"]);
}

#[test]
fn a_link_or_folder_on_the_way_to_a_header_may_be_swapped() {
    let app = Fixture::app("include = ['../outside/current']", "#include \"value.h\"")
        .with("../outside/good/value.h", "#define VALUE 0\n")
        .with("../outside/bad/value.h", "#error\n");
    app.shell("ln -s good ../outside/current");
    let watch = Watch::start(&app, "");
    assert_eq!(watch.outcome(), "0 passed");
    app.shell("ln -sfn bad ../outside/current");
    assert_eq!(watch.outcome(), "failed");
    app.shell("cp -a ../outside ../new; ln -sfn good ../new/current");
    app.shell("mv ../outside ../old; mv ../new ../outside");
    assert_eq!(watch.outcome(), "0 passed");
    app.write("../outside/good/value.h", "#error\n");
    assert_eq!(watch.outcome(), "failed");
}
