//! Tools for the build machine beside code for the target, and several builds in one run.

use crate::support::{BUILD, Fixture, assert_same_outputs};

/// `common` is linked by both the tool and the program, and has a header that differs between them.
const TABLES: &str = r#"
[generate.constant]
command = ["sh", "-c", "echo '#define CONSTANT 100'"]
stdout = "constant.h"
[probe.size]
sizeof = "long"
[config.sizes]
header = "sizes.h"
values.SIZE = "${probe.size}"
[library.common]
kind = "shared"
sources = ["common.c"]
uses = ["constant", "sizes"]
[executable.tool]
machine = "build"
sources = ["tool.c"]
uses = ["common"]
[generate.table]
command = ["${executable.tool}"]
stdout = "table.h"
[embed.blob]
file = "tool.c"
compress = "zstd"
[executable.app]
sources = ["main.c"]
uses = ["common", "table", "blob"]
"#;

fn project(more: &str) -> Fixture {
    Fixture::new(&format!("{TABLES}{more}"))
        .with("common.c", "#include \"constant.h\"\n#include \"sizes.h\"\nint size(void) { return SIZE + CONSTANT - 100; }\n")
        .with("tool.c", "#include <stdio.h>\nint size(void);\nint main(void) { printf(\"#define TOOL %d\\n\", size()); }\n")
        .with("main.c", "#include \"table.h\"\nint size(void);\nint main(void) { return TOOL * 10 + size(); }\n")
}

fn times(ran: &[String], subject: &str) -> usize {
    ran.iter().filter(|name| *name == subject).count()
}

#[test]
fn a_tool_and_its_libraries_are_built_for_the_build_machine() {
    let app = project("");
    let ran = app.build(&format!("-B {BUILD} --toolchain armhf")).ran();
    let subjects = [
        "constant",
        "constant@tools",
        "sizes",
        "sizes@tools",
        "common.c",
        "common.c for the build machine",
        "tool.c",
    ];
    assert_eq!(subjects.map(|subject| times(&ran, subject)), [1, 0, 1, 1, 1, 1, 0]);
    app.tepui(&format!("run app -B {BUILD} --toolchain armhf")).exits(84);
    app.edit("common.c", "- 100", "- 99");
    app.tepui(&format!("run app -B {BUILD} --toolchain armhf")).exits(95);
    app.assert_clean("--toolchain armhf");
    assert_eq!(app.tepui("run tool --toolchain armhf").stdout, "#define TOOL 9\n");
    assert_eq!(app.value(), 99);
}

#[test]
fn a_program_that_a_generator_runs_needs_no_declaration() {
    let app = project("[test.tool]\nrun = 'tool'");
    app.edit("tepui.toml", "machine = \"build\"\n", "");
    app.tepui("run app --toolchain i686").exits(84);
    app.tepui("test -v --toolchain i686").succeeds().says("#define TOOL 4");
    assert_eq!(times(&app.build("").ran(), "tool.c for the build machine"), 0);
}

#[test]
fn each_machine_needs_only_its_own_packages() {
    let more = "[package.zlib]\nmachine = 'build'\n[package.own]\nwhen = 'toolchain.cross'\n[package.absent]\nrequired = '${not toolchain.cross}'";
    let app = project(more)
        .with("pc/own.pc", "Name: own\nDescription: own\nVersion: 1\n")
        .with("arm.toml", "extends = 'armhf'\npkg_config.libdir = ['pc']");
    app.edit("tepui.toml", "uses = [\"common\"]", "uses = ['common', 'zlib']");
    app.edit("tool.c", "int main(void) {", "#include <zlib.h>\nint main(void) { zlibVersion();");
    app.edit(
        "tepui.toml",
        "[\"main.c\"]",
        "['main.c']\ndefines = ['ZLIB=${package.zlib.version | c_string}']",
    );
    app.tepui("run app --toolchain arm.toml").exits(84);
    app.edit("tepui.toml", "kind = \"shared\"", "machine = 'build'");
    app.tepui("build --toolchain arm.toml").exits(2).says("`common` is for the build machine only");
}

#[test]
fn a_matrix_runs_shared_work_once_and_equals_single_builds() {
    for cache in ["", "--no-cache"] {
        let app = project("[test.app]\nrun = 'app'\nshould_fail = true");
        let matrix = format!(
            "--toolchain native --toolchain aarch64 --toolchain armhf --profile debug --profile release {cache}"
        );
        let built = app.build(&format!("-j6 {matrix}"));
        let ran = built.ran();
        assert_eq!(
            ["constant", "table", "tool.c for the build machine", "main.c"]
                .map(|subject| times(&ran, subject)),
            [1, 1, 1, 6]
        );
        assert_eq!(
            built
                .events()
                .iter()
                .filter(|event| event["kind"] == "compress" && event["status"] == "ran")
                .count(),
            1
        );
        assert_eq!(app.build(&matrix).count("fresh"), built.count("ran") + built.count("cached"));
        app.build("--toolchain armhf --profile release --no-cache -B ../single");
        assert_same_outputs(&app.path("build/arm-linux-gnueabihf-release"), &app.path("../single"));
        app.tepui(&format!("test {matrix}"))
            .succeeds()
            .says("PASS app [aarch64-linux-gnu-release]")
            .says("6 passed");
        app.tepui(&format!("list {matrix}")).exits(2).says("one toolchain and one profile");
        app.tepui(&format!("clean {matrix}")).succeeds();
        assert!(!app.path("build").exists());
    }
}

#[test]
fn shared_work_that_fails_is_reported_for_each_variant() {
    let app = project("");
    app.edit("tool.c", "printf", "!!");
    let run = app.tepui("build --json -k --profile debug --profile release -B ../out").exits(1);
    assert_eq!(run.count("failed"), 2);
    app.edit("tool.c", "!!", "printf");
    app.build("--profile debug --profile release -B ../out");
    assert!(app.path("../out/native-release/bin/app").exists());
}
