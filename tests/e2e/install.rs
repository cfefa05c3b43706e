//! `tepui install`, and other projects that use what it installed.

use crate::support::Fixture;

const TABLES: &str = r#"
[package.zlib]
[library.base]
sources = ["base.c"]
private.uses = ["zlib"]
flags.link = ["-lm"]
[config.settings]
header = "settings.h"
values.ANSWER = 42
[library.core]
kind = "both"
version = "1.2.3"
sources = ["core.c"]
private.uses = ["base"]
public.include = ["include"]
public.defines = ['GREETING="$ b#"']
public.flags = { c = ["-include", "stdio.h", "-I/opt/eigen/x"], cpp = ["-include", "cstdio", "-I/opt/eigen/x"] }
[executable.app]
sources = ["main.c"]
uses = ["core", "settings"]
[install.libraries]
targets = ["core"]
pkg_config = { name = "core", description = "costs $5 #1", version = "1.2.3" }
[install.others]
targets = ["app", "base"]
[install.headers]
files = ["include/**/*.h"]
exclude = ["include/private.h"]
targets = ["settings"]
to = "include"
[install.data]
files = ["data/my script"]
to = "share/app"
"#;

fn project() -> Fixture {
    let app = Fixture::new(TABLES)
        .with("base.c", "#include <math.h>\n#include <zlib.h>\nint base(double x) { return zlibVersion() ? cbrt(x) + 0.5 : 0; }\n")
        .with("core.c", "int base(double);\nint core(void) { return base(27); }\n")
        .with("include/core/core.h", "int core(void);\n")
        .with("include/private.h", "")
        .with("main.c", "#include <core/core.h>\n#include <settings.h>\nint main(void) { return core() + ANSWER + sizeof GREETING; }\n")
        .with("data/my script", "#!/bin/sh\n");
    app.shell("chmod +x data/*");
    app
}

#[test]
fn the_tree_has_the_right_names_modes_and_links_and_can_move() {
    let app = project();
    app.tepui("run app").exits(50);
    app.shell("umask 077; DESTDIR=../stage $TEPUI install --prefix /opt/it");
    let tree = "cd ../stage/opt/it; find . -mindepth 1 -printf '%m %P %l\\n' | sort -k2";
    insta::assert_snapshot!(app.shell(tree).replace(" \n", "\n"));
    app.shell("mv ../stage/opt/it '../else where'; rm -r build");
    assert_eq!(app.shell("'../else where/bin/app' || echo $?"), "50\n");
    assert!(app.shell("readelf -d '../else where/bin/app'").contains("[libcore.so.1]"));

    assert!(app.read("../else where/lib/pkgconfig/core.pc").contains("\\\" -I/opt/eigen/x\n"));
    let flags = |options: &str| {
        format!(
            "export PKG_CONFIG_PATH='$ROOT/else where/lib/pkgconfig'; eval cc main.c -o ../user {options}; LD_LIBRARY_PATH='../else where/lib' ../user || echo $?"
        )
    };
    assert_eq!(app.shell(&flags("$(pkg-config --cflags --libs core)")), "50\n");
    assert_eq!(app.shell(&flags("-static $(pkg-config --static --cflags --libs core)")), "50\n");
}

#[test]
fn run_paths_follow_the_folders_and_strip_strips() {
    let app = project();
    app.write(
        "tepui.toml",
        app.read("tepui.toml") + "[install.helper]\ntargets = ['app']\nto = 'libexec/app'\n",
    );
    for toolchain in ["gcc", "clang"] {
        app.tepui(&format!(
            "install --toolchain {toolchain} --prefix ../{toolchain} --libdir lib/x86_64 --strip"
        ))
        .succeeds();
        app.build(&format!("--toolchain {toolchain}"));
        assert!(
            app.shell(&format!("readelf -S build/{toolchain}-debug/bin/app"))
                .contains(".debug_info")
        );
        app.shell("rm -r build");
        assert_eq!(
            app.shell(&format!(
                "cd ../{toolchain}; bin/app || echo $?; libexec/app/app || echo $?"
            )),
            "50\n50\n"
        );
        assert!(
            !app.shell(&format!("cd ../{toolchain}; readelf -S bin/app lib/*/*.a lib/*/*.so"))
                .contains(".debug")
        );
        let libdir = format!(
            "PKG_CONFIG_PATH=../{toolchain}/lib/x86_64/pkgconfig pkg-config --variable=libdir core"
        );
        app.shell(&format!("test -f $({libdir})/libcore.a"));
    }
}

#[test]
fn installing_again_touches_only_what_changed() {
    let app = project();
    let install = || {
        app.shell("$TEPUI install --prefix ../p >&2; cd ../p; stat -c '%i %y' bin/app lib/libcore.so.1.2.3")
    };
    let before = install();
    assert_eq!(install(), before);
    assert_eq!(app.shell("chmod 600 ../p/include/settings.h; $TEPUI install --prefix ../p >&2; stat -c %a ../p/include/settings.h"), "644\n");
    app.edit("core.c", "27", "64");
    let after = install();
    assert_eq!(
        [0, 1].map(|line| before.lines().nth(line) == after.lines().nth(line)),
        [true, false]
    );
    app.edit("core.c", "64", "!");
    app.tepui("install --prefix ../none").exits(1);
    app.tepui("install -n --prefix ../none").succeeds();
    assert!(!app.path("../none").exists());
}

#[test]
fn a_matrix_installs_side_by_side() {
    let app = Fixture::app("[install.app]\ntargets = ['app']", "#define VALUE 0");
    app.tepui("install --toolchain native --toolchain aarch64 --prefix ../p")
        .exits(2)
        .says("over each other");
    app.tepui(
        "install --toolchain native --toolchain aarch64 --prefix /usr --destdir ../d --strip",
    )
    .succeeds();
    assert!(app.shell("readelf -h ../d/aarch64-linux-gnu-debug/usr/bin/app").contains("AArch64"));
    app.shell("../d/native-debug/usr/bin/app");
}

#[test]
fn an_installation_that_could_not_work_is_refused() {
    for (from, to, message) in [
        (
            "targets = [\"core\"]",
            "targets = []",
            "`app` needs the library `core`, which is not installed",
        ),
        ("[\"app\", \"base\"]", "['app']", "`core` needs the library `base`"),
        ("share/app", "../app", "points outside the prefix"),
        ("to = \"share/app\"", "", "is incomplete"),
        ("data/my script", "data/*.txt", "no file matches"),
        ("[\"app\", \"base\"]", "['app', 'base', 'settings']", "has no usual folder"),
        ("\"data/my script\"]", "'include/core/core.h', 'other/core.h']", "two different files"),
        ("version = \"1.2.3\"\ns", "version = '1/2'\ns", "is no version"),
    ] {
        let app = project().with("other/core.h", "");
        app.edit("tepui.toml", from, to);
        app.tepui("install --destdir ../d").exits(2).says(message).says("--> tepui.toml:");
        assert!(!app.path("../d").exists());
    }
    Fixture::app("", "").tepui("install --destdir ../d").exits(2).says("installs nothing");
}
