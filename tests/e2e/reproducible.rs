//! The same bytes under other circumstances, and no stale ones where circumstances matter.

use crate::support::{BUILD, Fixture, assert_same_outputs, outputs};

#[test]
fn same_bytes_whatever_the_surroundings() {
    let tables = r#"
        uses = ["shared", "blob", "names"]
        system_include = ["system"]
        [library.shared]
        kind = "both"
        sources = ["lib/*.cpp"]
        [embed.blob]
        file = "main.c"
        compress = "zstd"
        [generate.names]
        command = ["python3", "-c", "import time; print('//', {'a', 'b', 'c', 'd', 'é'}, time.ctime(0))"]
        stdout = "names.h"
    "#;
    for toolchain in ["gcc", "clang"] {
        let mut app = Fixture::app(tables, "#include <value.h>\n#include \"names.h\"")
            .with("system/value.h", "static const char file[] = __FILE__;\n#define VALUE file[0]");
        ["z", "a", "m"].iter().for_each(|name| {
            app.write(
                &format!("lib/{name}.cpp"),
                format!("#include <cassert>\nvoid {name}(int x) {{ assert(x); }}"),
            )
        });
        app.build(&format!("--no-cache -j1 --toolchain {toolchain} -B {BUILD}"));
        let first = app.path(BUILD);
        app.check_out("another place/é");
        for (name, value) in [
            ("TZ", "Asia/Tokyo"),
            ("LC_ALL", "POSIX"),
            ("LANG", "de_DE"),
            ("PYTHONHASHSEED", "7"),
            ("USER", "other"),
            ("TMPDIR", "$ROOT"),
        ] {
            app.set(name, value);
        }
        app.shell(&format!("umask 077; find . -type f -exec touch -d 2001-01-01 {{}} +; $TEPUI build --no-cache -j8 --toolchain {toolchain} -B $ROOT/out"));
        assert_same_outputs(&first, &app.root.join("out"));
        app.shell("! grep -r -l $ROOT $ROOT/out/bin $ROOT/out/lib");
    }
}

#[test]
fn files_are_named_from_their_project_or_source() {
    let tables = "[source.vendor]\npath = '../vendor'\n[executable.app]\nsources = ['src/main.c', '${source.vendor}/v.c']";
    let app = Fixture::new(tables).with("src/main.c", "#include <stdio.h>\nextern char v[];\nint main(void) { printf(\"%s %s\", __FILE__, v); }").with("../vendor/v.c", "char v[] = __FILE__;");
    assert_eq!(app.tepui("run app").stdout, "src/main.c vendor/v.c");
}

#[test]
fn date_macros_honour_the_epoch_and_never_come_from_the_cache() {
    for toolchain in ["gcc", "clang"] {
        let mut app = Fixture::new(crate::support::APP)
            .with("main.c", "#include <stdio.h>\nint main(void) { puts(__DATE__); }")
            .with("other.c", "/* __DATE__ */ int other;");
        let arguments = format!("--toolchain {toolchain}");
        app.build(&arguments);
        assert_eq!(app.build(&arguments).count("ran"), 0);
        app.check_out("second");
        assert!(app.build(&arguments).ran().contains(&"main.c".into()));
        app.check_out("third");
        assert!(!app.build(&arguments).ran().contains(&"other.c".into()));
        for (epoch, date) in [("0", "Jan  1 1970\n"), ("86400", "Jan  2 1970\n")] {
            app.set("SOURCE_DATE_EPOCH", epoch);
            assert_eq!(app.tepui(&format!("run app {arguments}")).stdout, date);
        }
    }
}

#[test]
fn native_tuning_is_keyed_on_the_processor() {
    let app = Fixture::app("flags.c = ['-mtune=native']", "#define VALUE 0")
        .with("../cpuinfo", "model\t: another\n");
    app.build("");
    assert_eq!(app.build("").count("ran"), 0);
    let said =
        app.shell("unshare -rm sh -ec 'mount --bind ../cpuinfo /proc/cpuinfo; $TEPUI build -n'");
    assert!(said.contains("would compile main.c") && said.contains("processor="), "{said}");
}

#[test]
fn git_describe_follows_commits_tags_and_edits() {
    let fixture = Fixture::new("[generate.version]\ncommand = ['git', 'describe', '--tags', '--dirty']\nstdout = 'version.txt'").with("file", "one");
    let git = "git -c user.name=test -c user.email=test@example.org";
    let steps = [
        format!("git -C .. init -q; git add .; {git} commit -qm one; git tag v1"),
        "echo two > file".into(),
        format!("{git} commit -qam two"),
        "git tag v2".into(),
    ];
    let mut seen = std::collections::HashSet::new();
    for step in steps {
        fixture.shell(&step);
        fixture.build("");
        assert_eq!(
            fixture.read(&format!("{BUILD}/gen/version/version.txt")),
            fixture.shell("git describe --tags --dirty")
        );
        assert!(seen.insert(format!("{:?}", outputs(&fixture.path(BUILD)))));
    }
}
