//! What each command prints and does.

use crate::support::{BUILD, Fixture, files_below};

#[test]
fn plain_lines_without_a_terminal() {
    let app = Fixture::app("", "#define VALUE 0");
    let run = app.tepui("build").succeeds();
    assert!(
        run.stdout.starts_with("[1/2] compile main.c\n[2/2] link bin/app\nBuilt: 2 ran in "),
        "{run:?}"
    );
    assert!(app.tepui("build").stdout.starts_with("Up to date: 2 fresh in "));
}

#[test]
fn progress_bar_and_colours_on_a_terminal() {
    let mut app = Fixture::app("", "#warning careful\n#define VALUE 0");
    app.set("TERM", "xterm");
    let screen = app.shell("script -qec \"stty cols 120; $TEPUI build\" /dev/null");
    assert!(
        screen.contains("1/2, ") && screen.contains(" left") && !screen.contains("[1/2]"),
        "{screen}"
    );
    assert!(screen.contains("\x1b[01;35m\x1b[Kwarning"), "{screen:?}");
}

#[test]
fn warnings_are_replayed_with_this_checkouts_paths() {
    let mut app = Fixture::app("", "#warning careful\n#define VALUE 0");
    let first = app.tepui("build").succeeds();
    assert!(first.stderr.starts_with("main.c:1:2: warning: #warning careful"), "{first:?}");
    app.check_out("second");
    assert_eq!(app.tepui("build").says("(cached)").stderr, first.stderr);
    app.finish(app.command("build -C second -B b").current_dir(&app.root))
        .says("second/main.c:1:2");
}

#[test]
fn failure_stops_the_build_unless_told_to_keep_going() {
    let library = Fixture::new("[library.l]\nsources = ['*.c']")
        .with("a.c", "not C")
        .with("b.c", "nor this")
        .with("c.c", "int c;");
    assert_eq!(library.tepui("build --json -j1 a.c b.c").exits(1).count("failed"), 1);
    let run = library.tepui("build --json -k").exits(1).says("a.c:1:1: error");
    assert_eq!((run.count("failed"), run.ran()), (2, vec!["c.c".to_owned()]));
}

#[test]
fn dry_run_builds_nothing_and_verbose_shows_commands_that_work() {
    let app = Fixture::app("", "#define VALUE 5");
    app.tepui("build -n").succeeds().says("would compile main.c").says("would link bin/app");
    assert!(!app.output("obj").exists());
    let shown = app.tepui("build -v").stdout;
    app.remove(&format!("{BUILD}/bin/app"));
    shown
        .lines()
        .filter(|line| line.starts_with("cd ") && line.contains("main.c"))
        .for_each(|line| _ = app.shell(line));
    assert_eq!(app.program(app.output("bin/app")).status().unwrap().code(), Some(5));
}

#[test]
fn compile_commands_are_complete_and_runnable() {
    let app = Fixture::app(
        "include = ['inc']\n[library.other]\nsources = ['other/*.cpp']",
        "#include <v.h>",
    )
    .with("inc/v.h", "#define VALUE 0")
    .with("other/o.cpp", "");
    app.build("");
    app.build("app");
    let entries: Vec<serde_json::Value> =
        serde_json::from_str(&app.read(&format!("{BUILD}/compile_commands.json"))).unwrap();
    assert_eq!(
        entries
            .iter()
            .map(|entry| entry["file"].as_str().unwrap().into())
            .collect::<Vec<std::path::PathBuf>>(),
        [app.path("main.c"), app.path("other/o.cpp")]
    );
    for entry in entries {
        let words: Vec<_> = entry["arguments"]
            .as_array()
            .unwrap()
            .iter()
            .map(|word| word.as_str().unwrap())
            .collect();
        app.finish(
            app.program(words[0])
                .args(&words[1..])
                .current_dir(entry["directory"].as_str().unwrap()),
        )
        .succeeds();
    }
}

#[test]
fn run_passes_arguments_and_status_and_works_from_a_subfolder() {
    let app = Fixture::new(crate::support::APP)
        .with("main.c", "#include <stdio.h>\nint main(int n, char **a) { puts(a[2]); return n; }")
        .with("sub/file", "");
    let run =
        app.finish(app.command("run app -- -x 'two words'").current_dir(app.path("sub"))).exits(3);
    assert_eq!(run.stdout, "two words\n");
}

const TESTS: &str = r#"
    [executable.status]
    sources = ["status.c"]
    [test."exit_${code}"]
    each.code = [0, 1, 77]
    run = "status"
    args = ["${code}"]
    suites = ["${'bad' if code == 1 else 'good'}"]
    [test.expected]
    command = ["sh", "-c", "exit $CODE"]
    env.CODE = 4
    should_fail = true
    [test.unexpected]
    command = ["true"]
    should_fail = true
    [test.slow]
    command = ["sleep", "600"]
    timeout = 1
"#;

#[test]
fn tests_pass_fail_skip_and_time_out() {
    let fixture = Fixture::new(TESTS).with("status.c", "#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char **a) { printf(\"got %s\\n\", a[1]); return atoi(a[1]); }");
    let run =
        fixture.tepui("test").exits(1).says("tests: 2 passed, 3 failed, 1 skipped").says("got 1");
    assert!(
        !run.says("`slow` timed out")
            .says("`unexpected` passed, but should fail")
            .stderr
            .contains("got 0")
    );
    for _ in 0..2 {
        fixture.tepui("test --suite good").succeeds().says("1 passed, 0 failed, 1 skipped");
    }
    fixture.tepui("test 'ex*ted' exit_0").succeeds().says("2 passed");
    assert_eq!(fixture.tepui("test --list --suite good").stdout, "exit_0   good\nexit_77  good\n");
    fixture.tepui("test --suite goof").exits(2).says("did you mean `good`?");
}

#[test]
fn list_shows_targets_and_options() {
    let app = Fixture::app(
        "[option.level]\ntype = 'choice'\nchoices = ['low', 'high']\ndescription = 'how much'\n[test.t]\nrun = 'app'",
        "",
    );
    assert_eq!(
        app.tepui("list").stdout,
        "app  executable (default)  bin/app\nt    test\n\n-D level=low  how much\n"
    );
}

#[test]
fn clean_removes_all_that_was_built_and_nothing_else() {
    let app = Fixture::app(
        "uses = ['g']\nflags.c = ['-gsplit-dwarf']\n[generate.g]\ncommand = ['sh', '-c', 'touch ${out}/extra']\nstdout = 'g.h'",
        "#define VALUE 0",
    );
    let before = files_below(&app.project);
    app.build("");
    app.tepui("clean").succeeds();
    assert!(files_below(&app.project) == before && !app.path("build").exists());

    app.build("");
    assert!(
        app.output("obj/bin/app/main.c.dwo").exists(),
        "files beside an object are cached with it"
    );
    let mine = ["bin/mine", "gen/g/mine", "notes.txt", "obj/bin/app/mine.o"];
    mine.iter().for_each(|name| app.write(&format!("{BUILD}/{name}"), "mine"));
    app.tepui("clean").succeeds();
    assert!(mine.iter().all(|name| app.output(name).exists()) && !app.output("bin/app").exists());
}

#[test]
fn build_folder_never_overwrites_a_strangers_file() {
    for name in ["bin/app", "compile_commands.json", "obj/bin/app/main.c.o"] {
        let app = Fixture::app("", "#define VALUE 0").with(&format!("../out/{name}"), "mine");
        for _ in 0..2 {
            app.tepui("build -B ../out").exits(2).says("is in the way");
        }
        app.tepui("clean -B ../out").succeeds();
        assert_eq!(app.read(&format!("../out/{name}")), "mine");
    }
    let app = Fixture::app("", "#define VALUE 0");
    app.tepui("build -B .").exits(2).says("cannot be the build folder");
    app.tepui("clean -B .").succeeds();
    assert!(app.path("main.c").exists());
}

#[test]
fn options_count_on_both_sides_of_the_subcommand_and_shared_settings_may_name_others() {
    let fixture = Fixture::new("[option.a]\ntype = 'string'\n[option.b]\ntype = 'string'")
        .with("../home/.config/tepui/config.toml", "options.other = 1\nsources.mesa = '~/mesa'");
    assert_eq!(
        fixture.tepui("-D a=list -j2 list -Db=2 -j1").succeeds().stdout.trim(),
        "-D a=list\n-D b=2"
    );
    fixture.write(".tepui/config.toml", "options.other = 1");
    fixture.tepui("list").exits(2).says("--> .tepui/config.toml:1:9");
}

#[test]
fn test_waits_for_executables_that_a_pattern_names() {
    let app = Fixture::app(
        &format!("[test.t]\ncommand = ['{BUILD}/bin/app']\nuses = ['ap*']"),
        "#define VALUE 0",
    );
    app.tepui("test").succeeds().says("1 passed");
}
