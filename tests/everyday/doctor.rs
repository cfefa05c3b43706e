use crate::support::Fixture;
use crate::{MAIN, answer, each, empty};
use serde_json::json;

#[test]
fn all_that_is_missing_is_listed_at_once_with_packages() {
    let mut app = Fixture::new(
        "[package.libzstd]\n[package.rare]\n[package.optional]\nrequired = false\n\
         [program.python]\nnames = ['./python']\nmodules = ['mako']\n\
         [program.absent-tool]\n\
         [generate.waits]\ncommand = ['${program.python}']\nstdout = 'a.h'\n\
         [[require]]\nthat = 'false'\nmessage = 'it takes a newer kernel'\n\
         [executable.app]\nsources = ['main.cpp']\nuses = ['libzstd', 'waits']\n",
    )
    .with("main.cpp", MAIN);
    app.script("python", "exit 1");
    app.set("PKG_CONFIG_LIBDIR", "$ROOT/none");
    app.set("CXX", "$ROOT/none/g++");
    let found = answer(&app, "doctor", 1);
    let mut messages = each(&found["problems"], "message");
    messages.sort();
    insta::assert_snapshot!(messages.join("\n"), @r"
    cannot find the C++ compiler `$ROOT/none/g++`
    cannot find the package `libzstd`
    cannot find the package `rare`
    cannot find the program `absent-tool`
    it takes a newer kernel
    none of `$ROOT/project/python` can import `mako`
    ");
    app.tepui("doctor")
        .exits(1)
        .says("tepui.toml:5:10")
        .says("Debian  apt install libzstd-dev python3-mako g++\n")
        .says("Fedora  dnf install libzstd-devel 'pkgconfig(rare)' python3-mako gcc-c++\n")
        .says("Arch    pacman -S zstd python-mako gcc\n");
}

#[test]
fn a_sound_project_passes_and_is_not_built() {
    let app = Fixture::app("[package.zlib]\n", "#define VALUE 1");
    assert_eq!(app.tepui("doctor").succeeds().stdout, "Nothing is missing.\n");
    assert!(!app.output("bin/app").exists());
    app.recipe("[executable.app]\nsource = []\n");
    app.tepui("doctor").exits(1).says("unknown key `source`");
    empty().tepui("doctor").exits(2).says("cannot find `tepui.toml`");
}

#[test]
fn a_cross_build_lacks_its_runner_and_no_package_of_this_machine() {
    let app = Fixture::app("[package.libzstd]\n[test.app]\nrun = 'app'\n", "").with(
        "board.toml",
        "extends = 'aarch64'\ntarget.runner = ['absent/qemu-aarch64']\npkg_config.libdir = ['none']\n",
    );
    let problems = &answer(&app, "doctor --toolchain board.toml", 1)["problems"];
    assert_eq!(each(problems, "message").len(), 2, "{problems}");
    assert_eq!(problems[0]["packages"], json!({ "debian": [], "fedora": [], "arch": [] }));
    assert_eq!(problems[1]["packages"]["debian"], json!(["qemu-user"]));
}

#[test]
fn a_meson_project_goes_on_until_it_uses_what_is_missing() {
    let mut app = empty()
        .with(
            "meson.build",
            "project('p', 'c')\nzstd = dependency('libzstd')\nsubproject('extra', required: false)\n\
             if not meson.get_compiler('c').has_header('absent.h')\n  find_program('absent-tool')\n\
             else\n  dependency('only-on-a-guess')\nendif\n\
             zstd.get_variable('prefix')\ndependency('later')\n",
        )
        .with("subprojects/extra/meson.build", "project('extra')\ndependency('not-needed')\n");
    app.set("PKG_CONFIG_LIBDIR", "$ROOT/none");
    let found = answer(&app, "doctor", 1);
    assert_eq!(
        each(&found["problems"], "message"),
        ["cannot find the dependency `libzstd`", "cannot find the program `absent-tool`"]
    );
    assert_eq!(found["problems"][1]["line"], 5);
    app.tepui("doctor")
        .says("stopped at $ROOT/project/meson.build:9")
        .says("apt install libzstd-dev");
    app.tepui("build").exits(2).says("cannot find the dependency `libzstd`");
}

#[test]
fn the_programs_that_an_external_project_runs_are_looked_for() {
    let mut app = Fixture::new("[external.a]\nkind = 'autotools'\n[external.b]\nkind = 'cmake'\n")
        .with("configure.ac", "AM_INIT_AUTOMAKE\nLT_INIT\n")
        .with("CMakeLists.txt", "");
    app.shell(
        "mkdir -p ../tools; for it in cc as ld ar cmake; do ln -s /usr/bin/$it ../tools; done",
    );
    app.set("PATH", "$ROOT/tools");
    app.tepui("doctor").exits(1).says("apt install autoconf automake libtool make\n");
}

#[test]
fn a_module_says_what_it_lacks() {
    let app = Fixture::new(
        "[module.m]\nprograms = ['mvn']\nvariables.JDK = 'a JDK'\n[program.mvn]\nnames = ['none/mvn']\n",
    );
    app.tepui("doctor").succeeds().says("module `m` is off").says("`JDK`: it is not set");
    app.tepui("doctor -D m=enabled").exits(1).says("2 problems").says("apt install maven\n");
}

#[test]
fn a_missing_folder_hides_nothing_else() {
    let app = Fixture::new(
        "[source.a]\npath = 'a'\n[source.b]\npath = 'b'\n[program.absent]\n\
         [executable.app]\nsources = ['${source.a}/main.c']\n",
    );
    app.tepui("doctor").exits(1).says("3 problems").says("More may be missing");
}

#[test]
fn a_package_that_is_too_old_is_not_offered_again() {
    let app = Fixture::new("[package.zlib]\nversion = '>=99'\n");
    let run = app.tepui("doctor").exits(1).says("get a version that fits");
    assert!(!run.stdout.contains("apt install"), "{}", run.stdout);
}
