//! Awkward names, files as people save them, and input past the limits.

use crate::support::{APP, BUILD, Fixture, assert_same_outputs};

#[test]
fn awkward_characters_in_every_path() {
    let names = [
        "a b",
        "#hash",
        "$dollar",
        "co:lon",
        "qu\"o'te",
        "-dash",
        "@at",
        "日本語",
        "back\\slash",
        "[brackets]",
        "per%cent,comma=sign",
    ];
    for toolchain in ["--toolchain gcc", "--toolchain clang"] {
        let mut app = Fixture::app(
            "uses = ['l i b']\n[library.'l i b']\nsources = ['src/*.c', 'src/*/*.c']",
            "#define VALUE 1",
        );
        for (index, name) in names.iter().enumerate() {
            app.write(&format!("src/{name}.c"), format!("int top{index};"));
            app.write(
                &format!("src/{name}/same.c"),
                format!("#include \"own.h\"\nint inner{index} = N;"),
            );
            app.write(&format!("src/{name}/own.h"), "#define N 1");
        }
        app.check_out("-a b#$:\"[é]*=,");
        assert_eq!(app.value_with(toolchain), 1);
        names.iter().for_each(|name| app.write(&format!("src/{name}/own.h"), "#define N 2"));
        assert_eq!(app.value_with(toolchain), 1);
        assert_eq!(
            app.shell(&format!(
                "mkdir ../x; cd ../x; ar x \"$OLDPWD/{BUILD}/lib/libl i b.a\"; ls | wc -l"
            ))
            .trim(),
            (2 * names.len()).to_string()
        );
    }
}

#[test]
fn command_past_the_systems_limit() {
    let tables = r#"flags.link = ["${['-Wl,--defsym=' ~ 'long' * 250 ~ '=1'] * 2500}"]"#;
    assert_eq!(Fixture::app(tables, "#define VALUE 2").value(), 2);
}

#[test]
fn line_endings_and_byte_order_marks_change_nothing() {
    let tables = "uses = ['g'] # комментарий\n[generate.g]\ncommand = ['printf', '''\n#define A 1\n#define B 2\n''']\nstdout = 'g.h'\n";
    let mut app = Fixture::app(tables, "#include \"g.h\" // 注釈\n#define VALUE A + \\\n B");
    assert_eq!(app.value_with("--profile release"), 3);
    let clean = app.path(BUILD);
    app.check_out("windows");
    ["tepui.toml", "main.c"].iter().for_each(|file| {
        app.write(file, format!("\u{feff}{}", app.read(file).replace('\n', "\r\n")))
    });
    assert_eq!(app.value_with("--profile release"), 3);
    assert_same_outputs(&clean, &app.path(BUILD));
}

#[test]
fn header_among_the_sources_is_not_compiled() {
    let app = Fixture::new("[executable.app]\nsources = ['main.c', 'broken.h', '*']")
        .with("main.c", "int main(void) { return 0; }")
        .with("broken.h", "not C");
    assert_eq!(app.build("").ran(), ["bin/app", "main.c"]);
}

#[test]
fn input_past_a_limit_is_refused() {
    let each: String =
        (0..4).map(|index| format!("each.v{index} = '${{range(1000)}}'\n")).collect();
    let define = |value: &str| format!("{APP}defines = [\"X=${{{value}}}\"]");
    for (tables, problem) in [
        (format!("[library.'l${{v0}}']\n{each}"), "past the limit of 1000000 tables"),
        (format!("x = {}{}", "[".repeat(100_000), "]".repeat(100_000)), "recurs"),
        (format!("[{}]", ["a"; 100_000].join(".")), "recurs"),
        (define(&"(".repeat(100_000)), "at most 4096 bytes"),
        (define(&format!("{}1{}", "(".repeat(2000), ")".repeat(2000))), "cannot evaluate"),
        (define("'x' * 50000000"), "the limit of 100000 steps"),
        (define("[range(100000)] * 100"), "past the limit of 4.0 MiB"),
    ] {
        Fixture::new(&tables).with("main.c", "").tepui("build").exits(2).says(problem);
    }
    let huge = Fixture::new("");
    huge.shell("truncate -s 1T tepui.toml");
    huge.tepui("build").exits(2).says("over the limit of 64.0 MiB");
}

#[test]
fn long_chain_of_targets_needs_no_deep_stack() {
    let tables = "[library.'l${n}']\neach.n = '${range(30000)}'\nkind = 'headers'\nuses = [\"${['l' ~ (n + 1)] if n < 29999 else []}\"]";
    assert_eq!(Fixture::app(&format!("uses = ['l0']\n{tables}"), "#define VALUE 1").value(), 1);
}
