//! Each comparison accepts what is equivalent, and notices what is not.

use crate::compare::{self, Build};
use crate::support::Fixture;
use serde_json::json;

const MESON: &str = "/usr/bin/ccache gcc -Iapp.p -Ilib.p -I. -I../src/include -DA -UA \
    -DAT=$ROOT/project/ref -Winvalid-pch -O2 -MD -MQ app.p/a.o -MF app.p/a.o.d -o app.p/a.o \
    -c ../src/a.c";
const TEPUI: &str = "/usr/bin/gcc -I$ROOT/project/out/lib.p -I $ROOT/project/out \
    -I$ROOT/project/src/include -DA -UA -DAT=$ROOT/project/out -O2 -ffile-prefix-map=x/= \
    -c $ROOT/project/src/a.c -o obj/a.o";
const LINK: &str = "gcc -shared -fPIC -Wl,--as-needed,-soname,libf.so.1 f.c";

/// Two builds that agree, `ref` and `out`. Each has its install tree in `stage`.
fn agreeing() -> Fixture {
    let fixture = Fixture::new("")
        .with("f.c", "int f(void) { return 1; }\n")
        .with(
            "ref/build.ninja",
            "build lib.p/made.h: CUSTOM_COMMAND x\nbuild app.p/a.o: c_COMPILER",
        )
        .with("ref/app.p/a.o", "");
    for (side, command) in [("ref", MESON), ("out", TEPUI)] {
        let directory = fixture.path(side);
        let entry = json!({ "directory": directory, "command": command, "file": "../src/a.c" });
        fixture.write(
            &format!("{side}/compile_commands.json"),
            fixture.expand(&json!([entry]).to_string()),
        );
        fixture
            .write(&format!("{side}/lib.p/made.h"), format!("one\ntwo\n{}\n", directory.display()));
        fixture.write(&format!("{side}/data"), b"\xff\x01");
        fixture.write(&format!("{side}/time"), side);
        fixture.shell(&format!(
            "{LINK} -o {side}/libf.so.1; ln -s libf.so.1 {side}/libf.so; mkdir -p stage/{side}/empty; \
             cp -P {side}/libf.so* {side}/lib.p/made.h stage/{side}; chmod 644 stage/{side}/made.h"
        ));
    }
    fixture
}

fn differences(fixture: &Fixture) -> String {
    let builds = ["ref", "out"].map(|side| Build::new(&fixture.path("src"), &fixture.path(side)));
    compare::builds(&builds, &["time".into()])
        + &compare::installs(&builds, [&fixture.path("stage/ref"), &fixture.path("stage/out")])
}

/// Each script spoils tepui's side, and the report must then have the text beside it.
#[track_caller]
fn assert_noticed(faults: &[(&str, &str)]) {
    for (script, text) in faults {
        let fixture = agreeing();
        fixture.shell(script);
        let report = differences(&fixture);
        assert!(report.contains(text), "after `{script}`, no `{text}` in:\n{report}");
    }
}

#[test]
fn equivalent_builds_agree() {
    assert_eq!(differences(&agreeing()), "");
}

#[test]
fn other_sources_and_flags_are_noticed() {
    let edit = |script: &str| format!("sed -i '{script}' out/compile_commands.json");
    assert_noticed(&[
        (&edit("s/-O2/-O3/"), "compiled $SOURCE/a.c\n    - -O2\n    + -O3"),
        (&edit("s/-DA -UA/-UA -DA/"), "the order differs"),
        (&edit("s/bin.gcc/bin\\/g++/"), "+ g++"),
        (&edit("s/-I[^ ]*lib.p//"), "- -I$BUILD/lib.p"),
        (&edit("s/\\(-I[^ ]*lib.p\\)\\(.*\\) -DA /\\2 \\1 -DA /"), "the order differs"),
        (&edit("s/a\\.c/b.c/g"), "$SOURCE/a.c\n    only by Meson"),
        (&edit("s/{.*}/&,&/"), "$SOURCE/a.c (2)\n    only by tepui"),
    ]);
}

#[test]
fn other_generated_bytes_are_noticed() {
    assert_noticed(&[
        ("sed -i s/two/2/ out/lib.p/made.h", "built lib.p/made.h\n    - two\n    + 2"),
        ("truncate -s-1 out/lib.p/made.h", "built lib.p/made.h"),
        ("printf '\\376\\001' > out/data", "built data"),
        ("rm out/time", "built time\n    only by Meson"),
        ("rm out/data", "built data\n    only by Meson"),
    ]);
}

#[test]
fn other_interfaces_are_noticed() {
    let link = |flags: &str| format!("{LINK} -o out/libf.so.1 {flags}");
    let versioned =
        "echo 'V1 { global: f; };' > map; ".to_owned() + &link("-Wl,--version-script=map");
    assert_noticed(&[
        (&link("-fvisibility=hidden"), "- exports f FUNC"),
        (&versioned, "+ exports f@@V1"),
        (&link("-Wl,-soname,libf.so.2"), "+ (SONAME) [libf.so.2]"),
        (&link("-Wl,--no-as-needed -lm"), "+ (NEEDED) [libm.so.6]"),
    ]);
}

#[test]
fn other_install_trees_are_noticed() {
    assert_noticed(&[
        ("chmod 755 stage/out/made.h", "installed made.h\n    - mode 644\n    + mode 755"),
        ("echo three >> stage/out/made.h", "+ three"),
        ("ln -sf made.h stage/out/libf.so", "+ a link to made.h"),
        ("cp --remove-destination out/libf.so.1 stage/out/libf.so", "+ a binary"),
        ("rmdir stage/out/empty", "installed empty\n    only by Meson"),
        ("touch stage/out/more", "installed more\n    only by tepui"),
    ]);
}

#[test]
fn other_tests_are_noticed() {
    let meson = json!([{ "name": "t", "suite": ["p:a", "p:b"] }]);
    let against = |name: &str, suites: &[&str]| {
        compare::tests(&meson, &json!([{ "name": name, "suites": suites }]))
    };
    assert_eq!(against("t", &["p:b", "p:a"]), "");
    assert!(against("t", &["p:a"]).contains("+ suites p:a\n"));
    assert!(against("u", &["p:a", "p:b"]).contains("test t\n    only by Meson"));
}
