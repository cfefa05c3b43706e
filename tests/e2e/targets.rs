//! What recipes can say about libraries, options and profiles.

use crate::support::{APP, BUILD, Fixture};

#[test]
fn public_settings_travel_and_private_ones_do_not() {
    let tables = r#"
        uses = ["middle"]
        [library.middle]
        sources = ["middle/*.c"]
        uses = ["open"]
        private.uses = ["closed"]
        defines = ["OWN"]
        [library.open]
        kind = "headers"
        public.include = ["open"]
        public.defines = ["OPEN=1"]
        [library.closed]
        sources = ["closed/*.cpp"]
        public.defines = ["CLOSED=2"]
        flags.link = ["-lm"]
    "#;
    let main = "#include <open.h>\n#if defined OWN || defined CLOSED\n#error\n#endif\n#define VALUE OPEN + middle()";
    let app = Fixture::app(tables, main)
        .with("open/open.h", "int middle(void);")
        .with("middle/m.c", "#include <open.h>\nint closed(double);\nint middle(void) { return CLOSED + closed(16); }")
        .with("closed/c.cpp", "#include <cmath>\n#include <string>\nextern \"C\" int closed(double x) { return std::string(std::sqrt(x), 'x').size(); }");
    assert_eq!(app.value(), 7);
}

#[test]
fn shared_library_hides_symbols_and_is_found_after_a_move() {
    let tables = "uses = ['api']\n[library.api]\nkind = 'both'\nsources = ['api/*.c']\nvisibility = 'hidden'";
    let code = "int inner(void) { return 6; }\n__attribute__((visibility(\"default\"))) int api(void) { return inner(); }";
    let app = Fixture::app(tables, "int api(void);\n#define VALUE api()").with("api/api.c", code);
    assert_eq!(app.value(), 6);
    assert_eq!(app.shell(&format!("nm -D --defined-only -j {BUILD}/lib/libapi.so")), "api\n");
    assert!(app.output("lib/libapi.a").exists());
    assert_eq!(app.shell(&format!("mv {BUILD} ../moved; ../moved/bin/app || echo $?")), "6\n");
}

#[test]
fn assembly_and_link_time_optimization() {
    let tables = "uses = ['l']\n[library.l]\nsources = ['l/*']\n[profile.lto]\ninherits = 'release'\nflags.c = ['-flto']";
    let app = Fixture::app(tables, "extern char byte; int f(void);\n#define VALUE byte + f()")
        .with("l/a.S", "#define N 3\n.data\n.globl byte\nbyte: .byte N\n.section .note.GNU-stack,\"\",%progbits\n")
        .with("l/f.c", "int f(void) { return 4; }");
    assert_eq!(app.value_with("--profile lto"), 7);
}

#[test]
fn each_multiplies_tables_and_additions() {
    let tables = r#"
        uses = ["part-*"]
        defines = ["VALUE=A_1+A_2+B_1+B_2+SUM"]
        [[executable.app.add]]
        each.n = "${range(5)}"
        when = "n == 3"
        defines = ["SUM=${n}"]
        [library."part-${letter}${n}"]
        each.letter = ["a", "b"]
        each.n = [1, 2]
        kind = "headers"
        public.defines = ["${letter | upper}_${n}=${n}"]
    "#;
    assert_eq!(Fixture::app(tables, "").value(), 9);
}

#[test]
fn options_of_every_type_reach_a_config_header() {
    let tables = r#"
        [option.on]
        type = "bool"
        [option.the-text]
        type = "string"
        [option.list]
        type = "array"
        choices = ["a", "b"]
        [option.feature]
        type = "feature"
        [config.c]
        header = "c.h"
        values = { ON = "${option.on}", TEXT = "${option.the_text}", LIST = "${option.list | join('+')}", FEATURE = "${option.feature}" }
        tokens.COUNT = "(${option.list | length})"
    "#;
    let fixture = Fixture::new(tables);
    let header = |arguments| {
        fixture.build(arguments);
        fixture
            .read(&format!("{BUILD}/gen/c/c.h"))
            .lines()
            .skip(3)
            .collect::<Vec<_>>()
            .join(" ")
            .replace("#define ", "")
    };
    assert_eq!(header(""), r#"/* #undef ON */ TEXT "" LIST "" FEATURE "auto" COUNT (0)"#);
    assert_eq!(
        header("-Don=true -D the_text=x -Dlist=all -Dfeature=disabled"),
        r#"ON 1 TEXT "x" LIST "a+b" FEATURE "disabled" COUNT (2)"#
    );
}

#[test]
fn text_stays_text_in_headers_templates_and_defines() {
    let tables = r#"
        uses = ["whole", "filled"]
        defines = ["C=${option.text | c_string}"]
        [option.text]
        type = "string"
        [config.whole]
        header = "whole.h"
        values.A = "${option.text}"
        [config.filled]
        header = "filled.h"
        template = "filled.h.in"
        values.TEXT = "${option.text}"
    "#;
    let app = Fixture::new(&format!("{APP}flags.c = ['-std=c99']\n{tables}"))
        .with("filled.h.in", "\u{feff}#define B \"@TEXT@\" /* a@b */\r\n#mesondefine TEXT\r\n#mesondefine UNSET\r\n")
        .with("main.c", "#include <stdio.h>\n#include \"whole.h\"\n#include \"filled.h\"\nint main(void) { fputs(A B C TEXT, stdout); }");
    let text = "a \"quote\" \\ ??/ ${x} $(y) @TEXT@ */\n#error é";
    assert_eq!(
        app.finish(app.command("run app").arg(format!("-Dtext={text}"))).succeeds().stdout,
        text.repeat(4)
    );
}

#[test]
fn native_toolchain_honours_variables_and_a_file_replaces_it() {
    let mut app = Fixture::app(
        "",
        "#ifndef __clang__\n#define __clang__ 0\n#endif\n#define VALUE __clang__ + N",
    );
    app.set("CC", "ccache gcc -DN=2");
    assert_eq!(app.value(), 2);
    app.set("CC", "clang");
    app.set("CPPFLAGS", "'-DN=(2 + 2)'");
    assert_eq!(app.value(), 5);
    app.write("mine.toml", "tools.c = ['gcc']\nflags.c = ['-DN=8']");
    assert_eq!(app.value_with("--toolchain mine.toml"), 8);
}

#[test]
fn globs_pass_build_folders_by() {
    let tables = "[executable.app]\nsources = ['**/*.c']\nexclude = ['skip']\nuses = ['g']\n[generate.g]\ncommand = ['echo', 'int g;']\nstdout = 'g.c'";
    let app = Fixture::new(tables)
        .with("a/b/main.c", "int main(void) { return 1; }")
        .with("skip/bad.c", "not C")
        .with(".hidden/bad.c", "not C");
    app.build("-B other");
    assert_eq!(app.value(), 1);
}

#[test]
fn flags_of_what_is_used_keep_their_written_order() {
    let tables = "uses = ['w*']\n[probe.'w${flag}']\neach.flag = ['-fsigned-char', '-funsigned-char']\nflag = '${flag}'";
    assert_eq!(Fixture::app(tables, "#define VALUE ((char)-1 > 0)").value(), 1);
}

#[test]
fn generator_keeps_its_tools_settings_and_may_make_a_source_to_include() {
    let tables = r#"
        uses = ["table"]
        exclude = ["${generate.table}/table.c"]
        [library.tool]
        kind = "headers"
        public.defines = ["TOOL"]
        [generate.table]
        uses = ["tool"]
        command = ["echo", "int table = 4;"]
        stdout = "table.c"
    "#;
    assert_eq!(
        Fixture::app(tables, "#include \"table.c\"\n#ifndef TOOL\n#define VALUE table\n#endif")
            .value(),
        4
    );
}

#[test]
fn archive_may_call_back_into_its_user() {
    let tables = "uses = ['upper']\n[library.upper]\nsources = ['upper/*.c']\nuses = ['lower']\n[library.lower]\nsources = ['lower/*.c']";
    let app = Fixture::app(tables, "int a(void);\n#define VALUE a()")
        .with("upper/a.c", "int b(void); int a(void) { return b(); }")
        .with("lower/b.c", "int c(void); int b(void) { return c(); }")
        .with("upper/c.c", "int c(void) { return 3; }");
    assert_eq!(app.value(), 3);
}
