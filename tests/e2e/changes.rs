//! Changes that must be seen. Each `value()` also holds the build against a clean one.

use crate::support::{APP, BUILD, Fixture, wait_until};
use std::process::Stdio;

const INCLUDE_VALUE: &str = "#include <value.h>";

#[test]
fn edit_with_same_size_and_mtime() {
    let app = Fixture::app("", "#include \"value.h\"\n#define TWO 2")
        .with("value.h", "#define VALUE 1 + TWO");
    assert_eq!(app.value(), 3);
    app.edit_keeping_mtime("value.h", "1", "5");
    assert_eq!(app.value(), 7);
    app.edit_keeping_mtime("main.c", "TWO 2", "TWO 4");
    assert_eq!(app.value(), 9);
    app.write("../old.h", "#define VALUE 6 + TWO");
    app.shell("touch -d 2001-01-01 ../old.h; cp -p ../old.h value.h");
    assert_eq!(app.value(), 10);
}

#[test]
fn header_that_shadows_another() {
    for toolchain in ["--toolchain gcc", "--toolchain clang"] {
        let app = Fixture::app("include = ['absent', 'early', 'late']", "#include \"value.h\"")
            .with("late/value.h", "#define VALUE 1")
            .with("early/other.h", "");
        assert_eq!(app.value_with(toolchain), 1);
        for (value, header) in [(2, "early/value.h"), (3, "absent/value.h"), (4, "value.h")] {
            app.write(header, format!("#define VALUE {value}"));
            assert_eq!(app.value_with(toolchain), value);
        }
        app.remove("value.h");
        assert_eq!(app.value_with(toolchain), 3);
    }
}

#[test]
fn header_that_shadows_one_of_the_system() {
    let app = Fixture::app("include = ['.']", "#include <limits.h>\n#define VALUE CHAR_BIT");
    assert_eq!(app.value(), 8);
    app.write("limits.h", "#define CHAR_BIT 9");
    assert_eq!(app.value(), 9);
}

#[test]
fn header_under_has_include_with_a_computed_name() {
    let app = Fixture::app(
        "",
        "#define NAME \"maybe.h\"\n#if __has_include(NAME)\n#define VALUE 1\n#else\n#define VALUE 0\n#endif",
    );
    assert_eq!(app.value(), 0);
    app.write("maybe.h", "");
    assert_eq!(app.value(), 1);
    app.remove("maybe.h");
    assert_eq!(app.value(), 0);
}

#[test]
fn search_variables() {
    for variable in ["CPATH", "C_INCLUDE_PATH"] {
        let mut app = Fixture::app("", INCLUDE_VALUE)
            .with("../a/value.h", "#define VALUE 1")
            .with("../b/value.h", "#define VALUE 2");
        app.set(variable, "$ROOT/a");
        assert_eq!(app.value(), 1);
        app.set(variable, "../b:$ROOT/a");
        assert_eq!(app.value(), 2);
    }
}

#[test]
fn assembler_that_is_shadowed_or_replaced() {
    let app = Fixture::app(
        "",
        "extern char mark __attribute__((weak));\n#define VALUE (int)(long)address\nstatic char *volatile address = &mark;",
    );
    assert_eq!(app.value(), 0);
    for value in [5, 6] {
        app.script("../tools/as", &format!("exec /usr/bin/as --defsym mark={value} \"$@\""));
        let before = std::fs::read(app.output("obj/bin/app/main.c.o")).unwrap();
        assert!(app.build("").ran().contains(&"main.c".into()));
        assert_ne!(std::fs::read(app.output("obj/bin/app/main.c.o")).unwrap(), before);
        app.assert_clean("");
    }
}

#[test]
fn cc1_that_is_replaced() {
    let mut app = Fixture::app("", "#ifndef VALUE\n#define VALUE 0\n#endif");
    app.set("COMPILER_PATH", "$ROOT/parts");
    assert_eq!(app.value(), 0);
    let real = app.shell("gcc -print-prog-name=cc1");
    for value in [1, 2] {
        app.script("../parts/cc1", &format!("exec {} -DVALUE={value} \"$@\"", real.trim()));
        assert_eq!(app.value(), value);
    }
}

#[test]
fn target_of_a_wrapper_script() {
    let mut app = Fixture::app("", "");
    app.script("../tools/wrapper", "exec inner \"$@\"");
    app.set("CC", "wrapper");
    for value in [1, 2] {
        app.script("../tools/inner", &format!("exec gcc -DVALUE={value} \"$@\""));
        assert_eq!(app.value(), value);
    }
    app.script("../first/inner", "exec gcc -DVALUE=3 \"$@\"");
    app.set("PATH", "$ROOT/first:$ROOT/tools:/usr/bin:/bin");
    assert_eq!(app.value(), 3);
}

#[test]
fn edit_while_the_compiler_runs() {
    for (during, after) in [("2", "2"), ("2", "1")] {
        let mut app = Fixture::app("", "#include \"value.h\"").with("value.h", "#define VALUE 1");
        // The first compile of `main.c` waits before and after the real compiler.
        let pause = |stage| {
            format!(
                "case \"$*\" in *main.c\\ *) touch $ROOT/at-{stage}; until [ -e $ROOT/go-{stage} ]; do sleep 0.01; done;; esac"
            )
        };
        app.script(
            "../tools/slow",
            &format!("{}\ngcc \"$@\" || exit\n{}", pause("start"), pause("end")),
        );
        app.set("CC", "slow");
        let mut build = app.command("build").stdout(Stdio::null()).spawn().unwrap();
        for (stage, value) in [("start", during), ("end", after)] {
            wait_until(|| app.root.join(format!("at-{stage}")).exists());
            app.write("value.h", format!("#define VALUE {value}"));
            app.write(&format!("../go-{stage}"), "");
        }
        assert!(build.wait().unwrap().success());
        for value in [after, "1", "2"] {
            app.write("value.h", format!("#define VALUE {value}"));
            app.build("");
            assert_eq!(app.tepui("run app").status, value.parse().ok());
        }
    }
}

#[test]
fn edit_that_is_built_and_reverted() {
    let app = Fixture::app("", "#define VALUE 1");
    for (from, to) in [(1, 2), (2, 1), (1, 2)] {
        assert_eq!(app.value(), from);
        app.edit_keeping_mtime("main.c", &format!("VALUE {from}"), &format!("VALUE {to}"));
    }
}

#[test]
fn glob_that_gains_loses_and_renames_a_source() {
    let library =
        Fixture::new("[library.things]\nsources = ['src/**/*.c']").with("src/a.c", "int a;");
    let members = || {
        library.build("");
        library.assert_clean("");
        library.shell(&format!("ar t {BUILD}/lib/libthings.a | xargs"))
    };
    assert_eq!(members(), "a.c.o\n");
    library.write("src/deep/b.c", "int b;");
    assert_eq!(members(), "a.c.o b.c.o\n");
    library.shell("mv src/a.c src/z.c");
    assert_eq!(members(), "b.c.o z.c.o\n");
    library.remove("src/deep");
    assert_eq!(members(), "z.c.o\n");
}

#[test]
fn output_that_is_deleted_truncated_or_edited() {
    let app = Fixture::app(
        "uses = ['value']\n[config.value]\nheader = 'value.h'\nvalues.VALUE = 4",
        INCLUDE_VALUE,
    );
    assert_eq!(app.value(), 4);
    for output in ["bin/app", "obj/bin/app/main.c.o", "gen/value/value.h", "compile_commands.json"]
    {
        let before = std::fs::read(app.output(output)).unwrap();
        for damage in [
            "rm $f",
            "truncate -s 10 $f",
            "cp -p $f $ROOT/old; printf x | dd of=$f conv=notrunc status=none; touch -r $ROOT/old $f",
        ] {
            app.shell(&format!("f={BUILD}/{output}; {damage}"));
            assert_eq!(app.build("").count("ran"), 0, "the cache has it");
            assert_eq!(std::fs::read(app.output(output)).unwrap(), before, "{damage}");
        }
    }
    app.shell(&format!("chmod -x {BUILD}/bin/app"));
    assert_eq!(app.value(), 4);
}

#[test]
fn link_that_is_pointed_elsewhere() {
    let app = Fixture::app("include = ['current']", INCLUDE_VALUE)
        .with("a/value.h", "#define VALUE 1")
        .with("b/value.h", "#define VALUE 2");
    app.shell("touch -r a/value.h b/value.h; ln -s a current");
    assert_eq!(app.value(), 1);
    app.shell("ln -sfn b current");
    assert_eq!(app.value(), 2);
    app.shell("ln -sf ../a/value.h b/value.h");
    assert_eq!(app.value(), 1);
}

#[test]
fn package_file_and_its_library() {
    let mut app = Fixture::app(
        "uses = ['thing']\n[package.thing]",
        "int thing(void);\n#define VALUE BASE + thing()",
    );
    app.set("PKG_CONFIG_PATH", "$ROOT/prefix");
    app.write("../prefix/thing.pc", "Name: thing\nDescription: x\nVersion: 1\nCflags: -DBASE=10\nLibs: -L${pcfiledir}/first -L${pcfiledir}/lib -lthing");
    let install = |folder: &str, value: i32| {
        app.shell(&format!("mkdir -p ../prefix/{folder}; cd ../prefix/{folder}; echo 'int thing(void) {{ return {value}; }}' | gcc -xc -c - -o t.o; ar rcs libthing.a t.o"));
    };
    install("lib", 1);
    assert_eq!(app.value(), 11);
    app.edit_keeping_mtime("../prefix/thing.pc", "10", "20");
    assert_eq!(app.value(), 21);
    install("lib", 2);
    assert_eq!(app.value(), 22);
    install("first", 3);
    assert_eq!(app.value(), 23);
}

#[test]
fn linker_script_response_file_and_incbin() {
    let flags = "flags.c = ['@flags.txt', '-I.']\nflags.link = ['${project.dir}/alias.ld']";
    let code = "__asm__(\".pushsection .rodata\\nbyte: .incbin \\\"byte.bin\\\"\\n.popsection\");\nextern const char byte, chosen;\nconst char one = 1, two = 2;\n#define VALUE BASE + byte + chosen";
    let app = Fixture::app(flags, code)
        .with("flags.txt", "-DBASE=100")
        .with("byte.bin", [10])
        .with("alias.ld", "chosen = one;");
    assert_eq!(app.value(), 111);
    app.edit_keeping_mtime("flags.txt", "100", "200");
    assert_eq!(app.value(), 211);
    app.write("byte.bin", [20]);
    assert_eq!(app.value(), 221);
    app.edit_keeping_mtime("alias.ld", "one", "two");
    assert_eq!(app.value(), 222);
}

#[test]
fn package_header_and_program_that_come_and_go() {
    let tables = r#"
        defines = ["VALUE=${(1 if package.thing else 0) + (2 if probe.thing else 0) + (4 if program.thing else 0)}"]
        [package.thing]
        required = false
        [probe.thing]
        header = "thing.h"
        [program.thing]
        required = false
    "#;
    let mut app = Fixture::app(tables, "");
    app.set("PKG_CONFIG_PATH", "$ROOT/prefix");
    app.set("CPATH", "$ROOT/prefix");
    assert_eq!(app.value(), 0);
    app.write("../prefix/thing.pc", "Name: thing\nDescription: x\nVersion: 1");
    assert_eq!(app.value(), 1);
    app.write("../prefix/thing.h", "");
    assert_eq!(app.value(), 3);
    app.script("../tools/thing", "");
    assert_eq!(app.value(), 7);
    app.remove("../prefix");
    app.remove("../tools");
    assert_eq!(app.value(), 0);
}

#[test]
fn options_profiles_and_toolchains_in_one_folder() {
    let tables = "defines = ['BASE=${option.base}']\n[option.base]\ntype = 'integer'\n[library.extra]\nwhen = 'option.base'\nsources = ['extra/*.c']";
    let code = "#ifndef NDEBUG\n#define NDEBUG 0\n#endif\n#ifndef __clang__\n#define __clang__ 0\n#endif\n#define VALUE BASE + 2 * NDEBUG + 4 * __clang__";
    let app = Fixture::app(tables, code).with("extra/extra.c", "int extra;");
    let choices = [("", 0), ("-D base=1", 1), ("--profile release", 2), ("--toolchain clang", 4)];
    for (arguments, value) in choices {
        assert_eq!(app.value_with(arguments), value);
    }
    for (arguments, value) in choices {
        assert_eq!(app.build(&format!("-B {BUILD} {arguments}")).count("ran"), 0);
        assert_eq!(app.value_with(arguments), value);
    }
}

#[test]
fn included_recipe_file_and_settings_file() {
    let app =
        Fixture::app("", "").with("more.toml", "[option.value]\ntype = 'integer'\ndefault = 1");
    app.write("tepui.toml", format!("[project]\nname = 'x'\ninclude = ['more.toml']\n{APP}defines = ['VALUE=${{option.value}}']"));
    assert_eq!(app.value(), 1);
    app.edit_keeping_mtime("more.toml", "1", "2");
    assert_eq!(app.value(), 2);
    app.write("../.tepui/config.toml", "options.value = 3");
    assert_eq!(app.value(), 3);
    assert_eq!(app.value_with("-Dvalue=4"), 4);
}

#[test]
fn time_of_identical_once_headers() {
    let once =
        "#pragma once\n#ifdef VALUE\n#undef VALUE\n#define VALUE 2\n#else\n#define VALUE 1\n#endif";
    let app =
        Fixture::app("", "#include \"a.h\"\n#include \"b.h\"").with("a.h", once).with("b.h", once);
    app.shell("touch -d 2001-01-01 a.h b.h");
    assert_eq!(app.value(), 1);
    app.shell("touch b.h");
    assert_eq!(app.value(), 2);
}

#[test]
fn file_that_a_linker_writes_on_the_side_is_restored_with_its_output() {
    let mut app = Fixture::app("flags.link = ['-Wl,-Map=app.map']", "#define VALUE 0");
    app.build("");
    app.check_out("second");
    assert_eq!(app.build("").count("cached"), 2);
    assert!(app.output("app.map").exists());
}

#[test]
fn shadowing_header_when_a_wrapper_changes_folder() {
    let mut app = Fixture::app("", "#include <value.h>")
        .with("../kit/late/value.h", "#define VALUE 1")
        .with("../kit/early/other.h", "");
    let compile = "here=$PWD; for word; do case $word in *main.c) source=$here/$word;; esac; done\n\
        cd $ROOT/kit && exec gcc -Iearly -Ilate -c -xc - -o $here/obj/bin/app/main.c.o < $source";
    app.script(
        "../tools/wrapper",
        &format!("case \"$*\" in *' -c '*) {compile};; esac\nexec gcc \"$@\""),
    );
    app.set("CC", "wrapper");
    assert_eq!(app.value(), 1);
    app.write("../kit/early/value.h", "#define VALUE 2");
    assert_eq!(app.value(), 2);
}
