//! The wording of errors. Each exits with status 2, and its text is in `snapshots/`.

use crate::support::Fixture;

fn errors(cases: &[(&str, &str)]) -> String {
    let error = |(tables, arguments): &(&str, &str)| {
        let fixture = Fixture::new(tables)
            .with("main.c", "int main(void) { return 0; }")
            .with("t.h.in", "#define A @VALEU@")
            .with("cmake.h.in", "#cmakedefine A");
        fixture.tepui(&format!("build {arguments}")).exits(2).stderr
    };
    cases.iter().map(error).collect::<Vec<_>>().join("\n")
}

fn recipe_errors(cases: &[&str]) -> String {
    errors(&cases.iter().map(|tables| (*tables, "")).collect::<Vec<_>>())
}

#[test]
fn shape() {
    let errors = recipe_errors(&[
        "[executable.app\nsources = []",
        "[executible.app]",
        "[executable]\nsources = ['main.c']",
        "[executable.app]\nsource = ['*.c']",
        "[executable.app]\nwhen = 'false'\npublic.includes = ['.']",
        "[executable.app]\nsources = '*.c'",
        "[executable.app]\nflags = ['-O2']",
        "[[executable.app.add]]\nvisibility = 'hidden'",
        "[generate.g]\nstdout = 'x'",
        "version = 1.2",
        "include = ['absent.toml']",
        "include = ['tepui.toml']",
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn expressions() {
    let errors = recipe_errors(&[
        "[option.level]\ntype = 'bool'\n[executable.app]\nwhen = 'option.levle'",
        "[executable.app]\nwhen = 'optoin.level'",
        "[executable.app]\nwhen = 'true && false'",
        "[executable.app]\nsources = ['${open']",
        "[executable.app]\nwhen = 'target.arhc'",
        "[option.f]\ntype = 'feature'\n[executable.app]\nwhen = 'option.f'",
        "[package.absent]\nrequired = false\n[executable.app]\ndir = '${package.absent.prefix}'",
        "[probe.a]\nwhen = 'probe.b'\nheader = 'a.h'\n[probe.b]\nwhen = 'probe.a'\nheader = 'b.h'",
        "[option.f]\ntype = 'feature'\n[executable.app]\nwhen = 'not option.f'",
        "[executable.app]\nwhen = '${false} and ${false}'",
        "[executable.app]\nwhen = \"profile == 'debug'\"",
        "version = '${1}'",
        "[library.same]\neach.n = [1, 2]\nkind = 'headers'",
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn targets() {
    let errors = recipe_errors(&[
        "[executable.app]\nsources = ['mian.c']",
        "[executable.app]\nsources = ['*.cpp']",
        "[library.util]\nsources = ['main.c']\n[executable.app]\nuses = ['utils']",
        "[library.a]\nkind = 'headers'\nuses = ['b']\n[library.b]\nkind = 'headers'\nuses = ['a']",
        "[config.twice]\nheader = 'a.h'\n[embed.twice]\nfile = 'main.c'",
        "[library.l]\nkind = 'statik'",
        "[library.l]\ndir = 'absent'",
        "[config.c]\nheader = 'c.h'\n[library.l]\nsources = ['${config.c}/*.c']",
        "[config.c]\nheader = 'c.h'\ntemplate = 'cmake.h.in'",
        "[library.'../l']",
        "[generate.g]\ncommand = ['true']\noutputs = ['../x.h']",
        "[generate.g]\ncommand = ['echo hi > x']\nstdout = 'x'",
        "[embed.e]\nfile = 'main.c'\nsymbol = 'a-b'",
        "[config.c]\nheader = 'c.h'\ntemplate = 't.h.in'\nvalues.VALUE = 1",
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn missing_things() {
    let errors = recipe_errors(&[
        "[package.absent]",
        "[program.absent]\nhint = 'install absent-tools'",
        "[probe.p]\nheader = 'absent.h'\n[[require]]\nthat = 'probe.p'\nmessage = 'this needs absent.h'",
        "[source.s]\nfile = 's.tar.gz'",
        "[source.s]\npath = 'absent'",
    ]);
    insta::assert_snapshot!(errors);
}

#[test]
fn requests() {
    let recipe = "[option.blobs]\ntype = 'array'\nchoices = ['spirv', 'spirv64']\n[option.n]\ntype = 'integer'\nmin = 1\nmax = 9\n[executable.app]\nsources = ['main.c']";
    let arguments = [
        "ap",
        "-Dblob=all",
        "-Dblobs=spirv32",
        "-Dn=10",
        "--profile relase",
        "--toolchain clnag",
        "--source mesa=.",
        "-C absent",
        "-C ..",
    ];
    let errors = errors(&arguments.map(|arguments| (recipe, arguments)));
    insta::assert_snapshot!(errors);
}
