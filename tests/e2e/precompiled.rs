//! Precompiled headers must change nothing: no byte of an object, and no message.

use crate::support::{BUILD, Fixture, assert_same_outputs, outputs};

const SOURCES: u64 = 5;
const PROFILES: [&str; 4] = ["debug", "debugoptimized", "release", "minsize"];

/// A guarded header that is large enough to be worth precompiling.
fn large(guard: &str, body: &str) -> String {
    format!(
        "#ifndef {guard}\n#define {guard}\n{body}\n{}#endif\n",
        "// padding that makes this header look costly\n".repeat(30_000)
    )
}

/// Sources that each start with `start` and give the value of `expression`.
fn library(
    extension: &str,
    settings: &str,
    header: &str,
    start: &str,
    expression: &str,
) -> Fixture {
    let fixture = Fixture::new(&format!(
        "[library.l]\nsources = ['src/**/*.{extension}']\ninclude = ['include']\n{settings}"
    ));
    for index in 0..SOURCES {
        fixture.write(&format!("src/{index}.{extension}"), format!("{start}\nlong f{index}(int x);\nlong f{index}(int x) {{ return x + (long)({expression}); }}\n"));
    }
    fixture.with("include/big.h", large("BIG_H", header))
}

const BIG: &str = "#include \"big.h\"";

/// Holds objects, messages and status against `--plain`. Gives how many compiles used a header.
#[track_caller]
fn compare(fixture: &Fixture) -> u64 {
    let counts = PROFILES.map(|profile| {
        let [tuned, plain] = ["-B $ROOT/tuned", "-B $ROOT/plain --plain"].map(|how| {
            fixture.tepui(&format!("build --json -k --no-cache --profile {profile} {how}"))
        });
        let messages = |run: &crate::support::Run| {
            let compiles = run
                .events()
                .into_iter()
                .filter(|event| event["event"] == "finished" && event["kind"] == "compile");
            compiles
                .map(|event| {
                    (
                        event["id"].to_string(),
                        event["status"].to_string(),
                        event["output"].to_string(),
                    )
                })
                .collect::<std::collections::BTreeSet<_>>()
        };
        assert_eq!(messages(&tuned), messages(&plain), "{profile}");
        assert_eq!((tuned.status, plain.count("accelerated")), (plain.status, 0));
        if plain.status == Some(0) {
            assert_same_outputs(&fixture.root.join("tuned"), &fixture.root.join("plain"));
        }
        tuned.count("accelerated")
    });
    assert!(counts.iter().all(|&count| count == counts[0]), "{counts:?}");
    counts[0]
}

#[track_caller]
fn compare_working(fixture: &Fixture) -> u64 {
    fixture.build("--plain --no-cache");
    compare(fixture)
}

#[test]
fn c_with_asserts_data_and_functions_in_the_header() {
    let header = "#include <assert.h>\n#include <stdio.h>\nstatic int counter = 3;\nstatic const char *const name = __FILE__;\n\
        static inline int checked(int x) { assert(x > __LINE__); return x + counter++; }\nstatic int unused(void) { return 1; }\n\
        __attribute__((weak)) int defined(void) { return puts(name); }\n__asm__(\".weak marker\");\nstatic inline int again(void) { return 2; }\nstatic int again(void);";
    assert_eq!(compare_working(&library("c", "", header, BIG, "checked(x)")), SOURCES);
}

#[test]
fn cpp_with_templates_and_static_objects() {
    let header = "#include <iostream>\n#include <map>\n#include <string>\nnamespace { struct Local { virtual ~Local() {} }; }\n\
        static std::string greeting = \"hello\";\ninline int twice(int x) { return [x] { return x * 2; }(); }\ntemplate <class T> T count(T x) { std::map<T, Local> m; m[x]; return m.size(); }";
    assert_eq!(
        compare_working(&library("cpp", "", header, BIG, "count(twice(x)) + greeting.size()")),
        SOURCES
    );
}

#[test]
fn system_headers_and_pragma_once() {
    let fixture = library(
        "c",
        "",
        "",
        "#include <stdio.h>\n#include \"once.h\"\n#include \"big.h\"",
        "sizeof(struct once) + EOF",
    );
    assert_eq!(
        compare_working(&fixture.with("include/once.h", "#pragma once\nstruct once { int a; };")),
        SOURCES
    );
}

#[test]
fn prefix_is_found_by_following_the_first_header_inward() {
    let fixture = library(
        "c",
        "",
        "#include <assert.h>\nstatic inline int big(int x) { assert(x); return x; }",
        BIG,
        "big(x)",
    );
    for index in 0..SOURCES {
        fixture.write(&format!("src/own{index}.h"), format!("#ifndef OWN{index}\n#define OWN{index}\n#include <big.h>\nint own{index}(void);\n#endif"));
        fixture.edit(&format!("src/{index}.c"), "big.h", &format!("own{index}.h"));
    }
    assert_eq!(compare_working(&fixture), SOURCES);
}

#[test]
fn directive_before_the_include_ends_the_prefix() {
    let header = "#ifndef SIZE\n#define SIZE 1\n#endif\nstruct s { char a[SIZE]; long b; };";
    for before in ["#define SIZE 20", "#pragma pack(1)", "#if 1\n#define SIZE 30\n#endif"] {
        assert_eq!(
            compare_working(&library(
                "c",
                "",
                header,
                &format!("{before}\n{BIG}"),
                "sizeof(struct s)"
            )),
            0
        );
    }
}

#[test]
fn unguarded_header_ends_the_prefix() {
    let start = format!("{BIG}\n#include \"again.h\"\n#include \"after.h\"");
    let fixture = library("c", "", "", &start, "SEEN")
        .with(
            "include/again.h",
            "#ifdef SEEN\n#undef SEEN\n#define SEEN 2\n#else\n#define SEEN 1\n#endif",
        )
        .with("include/after.h", large("AFTER_H", ""));
    assert_eq!(compare_working(&fixture), SOURCES);
}

#[test]
fn each_spelling_and_each_folder_gets_its_own_header() {
    let fixture = library("c", "", "static const char name[] = __FILE__;", BIG, "name[x]");
    for index in 0..SOURCES {
        let source = fixture.read(&format!("src/{index}.c"));
        fixture
            .write(&format!("src/spelled{index}.c"), source.replace("big.h", "../include/big.h"));
        fixture.write(&format!("src/near/{index}.c"), source);
    }
    fixture.write("src/near/big.h", large("BIG_H", "static const char name[] = \"near\";"));
    assert_eq!(compare_working(&fixture), 3 * SOURCES);
}

#[test]
fn outer_header_that_the_inner_one_notices_is_not_skipped() {
    let outer = "#ifndef OUTER_H\n#define OUTER_H\n#include \"big.h\"\nenum { LATER = __LINE__ };\n#define OUTER_DONE\n#endif";
    let tests_guard = "#ifdef OUTER_H\nenum { N = 1 };\n#else\nenum { N = 2 };\n#endif";
    let includes_back =
        "#include \"outer.h\"\n#ifdef OUTER_DONE\nenum { N = 1 };\n#else\nenum { N = 2 };\n#endif";
    for header in [tests_guard, includes_back] {
        compare_working(
            &library("c", "", header, "#include \"outer.h\"", "N").with("include/outer.h", outer),
        );
    }
    let skipped = library(
        "c",
        "defines = ['OUTER_H']",
        "#define N 1",
        "#include \"outer.h\"\n#ifndef N\n#define N 2\n#endif",
        "N",
    );
    compare_working(&skipped.with("include/outer.h", outer));
}

#[test]
fn guard_that_is_undefined_and_twin_of_a_once_header() {
    let header = "#ifdef N\n#undef N\n#define N 2\n#else\n#define N 1\n#endif";
    let undo = "#ifndef UNDO_H\n#define UNDO_H\n#undef BIG_H\n#endif";
    compare_working(
        &library("c", "", header, &format!("{BIG}\n#include \"undo.h\""), "N")
            .with("include/undo.h", undo),
    );

    let once = format!("#pragma once\n{header}");
    let twins = library(
        "c",
        "",
        "#include \"a/once.h\"",
        &format!("{BIG}\nint between(void);\n#include \"b/once.h\""),
        "N",
    );
    let twins = twins.with("include/a/once.h", &once).with("include/b/once.h", &once);
    twins.shell("touch -d 2001-01-01 include/a/once.h");
    compare_working(&twins);
}

#[test]
fn include_next_goes_on_from_the_same_place() {
    let fixture = library(
        "c",
        "flags.c = ['-Ilater']",
        "#ifndef N\n#define N 1\n#endif",
        "#include <wrap.h>",
        "N",
    );
    let wrap = "#ifndef WRAP_H\n#define WRAP_H\n#include_next <wrap.h>\n#include <big.h>\n#endif";
    compare_working(&fixture.with("include/wrap.h", wrap).with("later/wrap.h", "#define N 2"));
}

#[test]
fn macros_that_tell_position() {
    for name in ["__COUNTER__", "__INCLUDE_LEVEL__", "sizeof(__BASE_FILE__)"] {
        assert_eq!(
            compare_working(&library(
                "c",
                "",
                &format!("enum {{ N = {name} }};"),
                BIG,
                &format!("N + {name}")
            )),
            0
        );
        assert_eq!(compare_working(&library("c", "", "", BIG, name)), SOURCES);
    }
}

#[test]
fn flags_that_show_the_order_of_inclusion() {
    for flags in ["'-g3'", "'-include', 'stddef.h'"] {
        assert_eq!(
            compare_working(&library(
                "c",
                &format!("flags.c = [{flags}]"),
                "#define N 1",
                BIG,
                "N"
            )),
            0
        );
    }
}

#[test]
fn warnings_and_errors_are_those_of_a_plain_compile() {
    let (all, strict) = (
        "flags.c = ['-Wall', '-Wextra', '-Wunused-const-variable']",
        "flags.c = ['-Wall', '-Werror']",
    );
    let unused = "({ int unused; 1; })";
    let hushed = "#pragma GCC diagnostic push\n#pragma GCC diagnostic ignored \"-Wunused-function\"\nstatic int idle(void) { return 1; }\n#pragma GCC diagnostic pop";
    for (flags, header, expression) in [
        (all, "#warning from the header", "1"),
        (
            all,
            "static int idle(void) { return 1; }\nstatic const int constant = 1;\nstatic int variable;",
            "1",
        ),
        (all, "void takes(int *);", "(takes(x), 1)"),
        (strict, "static inline int sloppy(void) { int unused; return 1; }", "1"),
        (strict, "#pragma GCC diagnostic ignored \"-Wunused-variable\"", unused),
        (strict, hushed, "1"),
        ("", "#pragma GCC diagnostic error \"-Wunused-variable\"", unused),
        ("", "_Pragma(\"GCC diagnostic error \\\"-Wunused-variable\\\"\")", unused),
        ("", "#pragma GCC poison forbidden", "({ int forbidden = 1; forbidden; })"),
        ("", "syntax error here", "1"),
    ] {
        compare(&library("c", flags, header, BIG, expression));
    }
    assert_eq!(compare_working(&library("c", all, "", BIG, unused)), SOURCES);
}

#[test]
fn pragmas_that_outlast_the_header() {
    for pragma in [
        "pack(1)",
        "GCC visibility push(hidden)",
        "GCC optimize(\"O1\")",
        "weak f0",
        "redefine_extname f0 other",
    ] {
        let fixture = library(
            "c",
            "",
            &format!("#pragma {pragma}"),
            BIG,
            "sizeof(struct { char a; long b; })",
        );
        assert_eq!(compare_working(&fixture), 0);
    }
}

#[test]
fn what_the_header_read_is_an_input_of_each_user() {
    let mut fixture =
        library("c", "", "#include <inner.h>", BIG, "N").with("late/inner.h", "enum { N = 1 };");
    fixture.edit("tepui.toml", "'include'", "'include', 'late'");
    let rebuild = |fixture: &Fixture| {
        let run = fixture.build("");
        fixture.assert_clean("");
        (run.count("precompiled"), run.count("accelerated"))
    };
    assert_eq!(rebuild(&fixture), (1, SOURCES));
    fixture.edit_keeping_mtime("late/inner.h", "1", "2");
    assert_eq!(rebuild(&fixture), (1, SOURCES));
    fixture.write("include/inner.h", "enum { N = 3 };");
    assert_eq!(rebuild(&fixture), (1, SOURCES));
    fixture.edit("src/0.c", "x +", "x -");
    assert_eq!(rebuild(&fixture), (0, 1), "one edit reuses the header");
    fixture.check_out("second");
    assert_eq!(rebuild(&fixture), (0, 0), "cache hits need no header");
    assert!(
        crate::support::files_below(&fixture.root.join("cache/v1/blobs"))
            .iter()
            .all(|blob| !std::fs::read(blob).unwrap().starts_with(b"gpch"))
    );
}

#[test]
fn clang_precompiles_only_when_asked_and_then_reproducibly() {
    let mut fixture = library(
        "c",
        "",
        "#include <assert.h>\nstatic inline int big(int x) { assert(x); return x; }",
        BIG,
        "big(x)",
    );
    let arguments = format!("--toolchain clang -B {BUILD}");
    assert_eq!(fixture.build(&arguments).count("accelerated"), 0);
    fixture.edit("tepui.toml", "[library.l]", "[library.l]\nprecompile = 'always'");
    assert_eq!(
        fixture.build(&arguments).count("accelerated"),
        SOURCES,
        "the plan is part of the key"
    );
    fixture.edit("src/0.c", "x +", "x -");
    fixture.shell("touch include/big.h");
    assert_eq!(fixture.build(&arguments).count("accelerated"), 1);
    let incremental = outputs(&fixture.path(BUILD));

    fixture.check_out("else/where");
    fixture.build(&format!("{arguments} --no-cache src/0.c"));
    fixture.build(&format!("{arguments} --no-cache -j1"));
    assert_eq!(outputs(&fixture.path(BUILD)), incremental);
}

#[test]
fn macro_of_the_command_line_that_the_header_undefines() {
    let value = format!(
        "{BIG}\n#if defined GIVEN || defined linux\n#define N 1\n#else\n#define N 2\n#endif"
    );
    for (header, accelerated) in [
        ("#undef GIVEN", 0),
        ("#undef linux", 0),
        ("#undef GIVEN\n#define GIVEN 2\n#undef OTHER", SOURCES),
    ] {
        assert_eq!(
            compare_working(&library("c", "defines = ['GIVEN']", header, &value, "N")),
            accelerated
        );
    }
}

#[test]
#[cfg(target_arch = "x86_64")]
fn global_register_variable() {
    let header = "register long kept\n__asm__(\"rbx\");\nlong g(long);";
    assert_eq!(compare_working(&library("c", "", header, BIG, "g(x) + g(x + 1)")), 0);
}

#[test]
fn header_that_shares_its_guard_with_its_includer_is_not_entered() {
    let util = |inner: &str| format!("#ifndef UTIL_H\n#define UTIL_H\n#include <{inner}>\n#endif");
    let fixture = library("c", "", "int data = 1;", BIG, "1")
        .with("include/a.h", util("b.h"))
        .with("include/b.h", util("big.h"));
    fixture.edit("src/0.c", "big.h", "a.h");
    assert_eq!(compare_working(&fixture), SOURCES - 1);
}

#[test]
fn source_with_nothing_but_includes_and_header_with_line_directives() {
    compare_working(
        &library("c", "flags.c = ['-Wpedantic']", "int declared(void);", BIG, "1")
            .with("src/empty.c", BIG),
    );
    compare_working(&library(
        "c",
        "flags.c = ['-Wall']",
        "#line 5 \"grammar.y\"\nstatic int idle(void) { return 1; }",
        BIG,
        "1",
    ));
}
