//! `tepui test`: protocols, expectations, shards, reports and wrappers.

use crate::support::{APP, Fixture, wait_until};
use std::collections::BTreeSet;

fn tap(lines: &str, more: &str) -> Fixture {
    Fixture::new(&format!("[test.t]\ncommand = ['sh', 't.sh']\nprotocol = 'tap'\n{more}"))
        .with("t.sh", format!("echo 'not ok on stderr' >&2\n{lines}"))
}

/// Each case as `suite/name:outcome`, as Python's XML parser reads the report.
fn junit(fixture: &Fixture) -> String {
    let script = "import xml.etree.ElementTree as T\nfor c in T.parse('r.xml').iter('testcase'): print(c.get('classname') + '/' + c.get('name') + ':' + ''.join(e.tag for e in c))";
    fixture.write("read.py", script);
    fixture.shell("python3 read.py").trim().replace('\n', " ")
}

#[test]
fn tap_is_judged_by_its_cases_and_its_plan() {
    for (lines, status, message) in [
        (
            "echo 1..2; echo ok 1; echo 'not ok 2 # TODO later'",
            0,
            "PASS t (1 passed, 1 failed as expected",
        ),
        ("echo '1..0 # SKIP no device'", 0, "SKIP t"),
        ("echo 'not ok 1 - sum'; echo 1..1", 1, "failed in `sum`"),
        ("echo 1..2; echo ok", 1, "planned 2 cases, but ran 1"),
        ("echo ok", 1, "printed no plan"),
        (
            "echo 1..2; echo 'not ok 1 - page#skip'; echo 'not ok 2 - GET #todos'",
            1,
            "FAIL t (2 failed",
        ),
        ("echo 1..1; echo not ok; exit 77", 1, "FAIL t"),
        ("echo 1..2; echo ok 1; echo ok 1", 1, "printed case 1 twice"),
        ("echo 1..2; echo ok 1; echo ok 7", 1, "outside its plan"),
        ("echo 1..1; echo ok; exit 3", 1, "exited with status 3"),
        ("echo 1..1; echo 'Bail out! no disk'", 1, "bailed out: no disk"),
    ] {
        tap(lines, "").tepui("test").exits(status).says(message);
    }
}

#[test]
fn junit_holds_any_text_and_every_kind_of_failure() {
    let lines = r#"echo 1..3; echo 'ok 1 - <a&"b">'; printf 'not ok 2 - é\n# ]]> \001\033[31m\357\277\277\377\n'; echo 'ok 3 # skip why'"#;
    let fixture = tap(
        lines,
        &format!("[test.plain]\ncommand = ['true']\n[test.unbuilt]\nrun = 'app'\n{APP}"),
    )
    .with("main.c", "!");
    fixture.tepui("test -k --junit r.xml").exits(1);
    assert_eq!(
        junit(&fixture),
        "build/main.c:failure plain/plain: t/<a&\"b\">: t/é:failure t/3:skipped"
    );
}

#[test]
fn google_test_reports_each_case_and_toolchains_expect_failures() {
    let tables = "[executable.app]\nsources = ['*.cpp']\nuses = ['gtest_main']\n[package.gtest_main]\n[test.g]\nrun = 'app'\nprotocol = 'gtest'\npass_env = ['CRASH']";
    let code = "#include <gtest/gtest.h>\nTEST(A, Good) { printf(\"no line end\"); }\nTEST(A, Bad) { EXPECT_EQ(1, 2); }\n\
                TEST(A, Later) { if (getenv(\"CRASH\")) abort(); GTEST_SKIP(); }\n";
    let mut app = Fixture::new(tables).with("main.cpp", code);
    app.tepui("test --junit r.xml")
        .exits(1)
        .says("FAIL g (1 passed, 1 failed, 1 skipped")
        .says("failed in `A.Bad`");
    assert_eq!(junit(&app), "g/A.Good: g/A.Bad:failure g/A.Later:skipped");
    let expecting = |app: &Fixture, xfail: &str| {
        app.write("own.toml", format!("extends = 'native'\ntests.xfail = [{xfail}]"));
        app.tepui("test --toolchain own.toml")
    };
    expecting(&app, "'g'").succeeds().says("XFAIL g");
    expecting(&app, "'g::A.B*'")
        .succeeds()
        .says("XFAIL g (1 passed, 1 skipped, 1 failed as expected");
    expecting(&app, "'*::A.Bad', 'g::A.Good'").exits(1).says("failed in `A.Good`");
    app.set("CRASH", "1");
    expecting(&app, "'g::A.Bad'").exits(1).says("killed by signal 6");
    app.set("GTEST_FILTER", "A.Good");
    expecting(&app, "'g'").exits(1).says("passed, but the toolchain expects it to fail");
}

#[test]
fn shards_cover_every_test_once_and_stay_when_tests_are_added() {
    let fixture = Fixture::new("");
    let shards = |count: usize| {
        fixture.recipe(&format!(
            "[test.'t${{n}}']\neach.n = '${{range({count})}}'\ncommand = ['true']"
        ));
        [1, 2, 3].map(|index| {
            let events =
                fixture.tepui(&format!("test --json --shard {index}/3")).succeeds().events();
            let passed = events.iter().filter(|event| event["status"] == "passed");
            passed.map(|event| event["subject"].to_string()).collect::<BTreeSet<_>>()
        })
    };
    let (few, more) = (shards(30), shards(40));
    assert_eq!(
        (few.iter().flatten().count(), few.iter().flatten().collect::<BTreeSet<_>>().len()),
        (30, 30)
    );
    assert!(few.iter().zip(&more).all(|(few, more)| !few.is_empty() && few.is_subset(more)));
    fixture.tepui("test --shard 0/3").exits(2);
}

#[test]
fn repeats_run_apart_and_a_wrapper_sees_what_the_test_hides() {
    let app = Fixture::app(
        "[test.app]\nrun = 'app'",
        "#include <stdlib.h>\n#define VALUE (((volatile char *)malloc(1))[1] = 0)",
    );
    assert_eq!(app.tepui("test --json --repeat 4").succeeds().count("tests/passed"), 4);
    app.tepui("test --wrapper 'valgrind -q --error-exitcode=9'").exits(1).says("Invalid write");
    app.tepui("test --wrapper absent").exits(2).says("cannot find the wrapper");
    app.tepui("test --profile asan").exits(1).says("heap-buffer-overflow");
    app.edit("tepui.toml", "run = 'app'", "run = 'app'\nshould_fail = true");
    app.tepui("test --profile asan").exits(1).says("exited with status 99");
    app.write(
        "main.c",
        "int main(int count, char **words) { volatile int most = 2147483647; most += count; }",
    );
    app.tepui("test --profile ubsan").exits(1).says("signed integer overflow");
}

#[test]
fn a_timeout_kills_even_what_left_the_process_group() {
    let script = "env -i setsid sleep 600 & echo $! > child\n(setsid sleep 600 & echo $! > orphan)\nsleep 600";
    let fixture =
        Fixture::new("[test.t]\ncommand = ['sh', 't.sh']\ntimeout = 100").with("t.sh", script);
    fixture.tepui("test --timeout-multiplier 0.02").exits(1).says("timed out");
    for name in ["child", "orphan"] {
        let status = format!("/proc/{}/status", fixture.read(name).trim());
        wait_until(|| {
            std::fs::read_to_string(&status).map_or(true, |text| text.contains("zombie"))
        });
    }
}

#[test]
fn a_script_reaches_the_runner_and_is_not_run_through_it() {
    let tables = "[test.t]\ncommand = ['sh', '-c', '$TEPUI_RUNNER \"$0\"; test $? = 7', '${executable.app}']";
    Fixture::app(tables, "#define VALUE 7")
        .tepui("test --toolchain riscv64 --toolchain native")
        .succeeds()
        .says("2 passed");
}
