//! Sources that a recipe declares to compile as one unit, and the help in declaring that.

use crate::support::{APP, BUILD, Fixture, assert_same_outputs};

/// `main` returns the sum of one function for each name.
fn project(batch: &str, files: &[(&str, &str)]) -> Fixture {
    let app = Fixture::new(&format!("{APP}{batch}"));
    let mut main = String::from("int main(void) { int sum = 0;\n");
    for (name, prelude) in files {
        app.write(
            &format!("{name}.c"),
            format!("{prelude}\nint {name}(void);\nint {name}(void) {{ return VALUE; }}\n"),
        );
        main += &format!("int {name}(void); sum += {name}();\n");
    }
    app.with("main.c", main + "return sum; }\n")
}

fn status(app: &Fixture, arguments: &str) -> i32 {
    app.tepui(&format!("run app {arguments}")).status.unwrap()
}

const FOUR: [(&str, &str); 4] = [
    ("a", "#define VALUE 1"),
    ("b", "#define VALUE 2"),
    ("c", "#define VALUE 3"),
    ("d", "#define VALUE 4"),
];

#[test]
fn units_follow_the_declaration_alone() {
    let mut app = project(
        "flags.c = ['-Werror']\nbatch = { size = 2, undefine = ['VALUE'], alone = ['main.c'] }",
        &FOUR,
    );
    assert_eq!(app.build("-j1").ran(), ["a.c and 1 more", "bin/app", "c.c and 1 more", "main.c"]);
    assert_eq!(status(&app, ""), 10);
    app.edit_keeping_mtime("d.c", "VALUE 4", "VALUE 5");
    assert_eq!(app.build("").ran(), ["bin/app", "c.c and 1 more"]);
    app.edit("b.c", "VALUE 2", "VALUE 7");
    assert_eq!(app.build("b.c").ran(), ["a.c and 1 more"]);
    assert_eq!(status(&app, ""), 16);
    assert_eq!(app.build("--plain --no-cache -B ../plain").ran().len(), 6);

    for toolchain in ["native", "clang"] {
        let first = app.path(&format!("build/{toolchain}-debug"));
        app.build(&format!("--toolchain {toolchain}"));
        app.check_out(&format!("else where/{toolchain}"));
        app.build(&format!("--toolchain {toolchain} --no-cache -j7 -B ../{toolchain}-build"));
        assert_same_outputs(&first, &app.path(&format!("../{toolchain}-build")));
    }
}

#[test]
fn messages_names_and_the_database_show_the_real_files() {
    let app = project("batch = { size = 9, undefine = ['VALUE'] }", &FOUR);
    app.write("e.c", "#include <stdio.h>\n__attribute__((constructor)) static void show(void) { puts(__FILE__); }\n");
    for toolchain in ["gcc", "clang"] {
        assert_eq!(app.tepui(&format!("run app --toolchain {toolchain}")).stdout, "e.c\n");
    }
    app.build("");
    let database: Vec<serde_json::Value> =
        serde_json::from_str(&app.read(&format!("{BUILD}/compile_commands.json"))).unwrap();
    assert_eq!(database.len(), 6);
    for entry in database {
        let arguments: Vec<String> = serde_json::from_value(entry["arguments"].clone()).unwrap();
        assert!(arguments.iter().any(|word| entry["file"] == **word));
        app.finish(app.program(&arguments[0]).args(&arguments[1..]).args(["-fsyntax-only"]))
            .succeeds();
    }
    app.edit("c.c", "return VALUE", "return unknown");
    for toolchain in ["gcc", "clang"] {
        app.tepui(&format!("build --toolchain {toolchain}")).exits(1).says("\nc.c:3:22: error");
    }
}

#[test]
fn groups_keep_their_order_and_a_checkout_can_switch_them_off() {
    let batch = "dir = '${source.lib}'\nbatch.when = \"'lib' not in checkouts\"\nbatch.undefine = ['VALUE']\n\
                 batch.groups = [['d.c', 'a.c'], ['*.c', 'b.c']]\n[source.lib]\npath = '.'";
    let app = project(batch, &FOUR);
    let names = |ran: Vec<String>| ran.join(", ").replace("lib/", "");
    assert_eq!(names(app.build("").ran()), "bin/app, c.c and 2 more, d.c and 1 more");
    assert_eq!(names(app.build("--source lib=.").ran()), "a.c, b.c, bin/app, c.c, d.c, main.c");
}

#[test]
fn advice_finds_loud_and_silent_conflicts_and_is_sound_once_pasted() {
    let files = [
        ("a", "static int helper(void) { return 1; }\n#define VALUE helper()"),
        ("b", "static int helper(void) { return 2; }\n#define VALUE helper()"),
        ("c", "static int count;\n#define VALUE ++count"),
        ("d", "static int count;\n#define VALUE ++count"),
        ("e", "#define FAST\n#define VALUE 0"),
        ("f", "#include \"mode.h\"\n#define VALUE mode()"),
        ("g", "#include <stdio.h>\n#define VALUE 0"),
    ];
    for toolchain in ["--toolchain gcc", "--toolchain clang"] {
        let app = project("", &files).with(
            "mode.h",
            "static int mode(void) {\n#ifdef FAST\nreturn 100;\n#endif\nreturn 10; }\n",
        );
        assert_eq!(status(&app, toolchain), 15);
        let advice =
            app.tepui(&format!("batch app {toolchain}")).succeeds().says("# b.c: redefinition of");
        let advice = advice
            .says("# d.c: its `count` would be that of c.c")
            .says("change the code of mode.h");
        assert!(!advice.stdout.contains("g.c"), "{}", advice.stdout);
        app.recipe(&format!("{APP}{}", advice.stdout));
        assert_eq!(app.build(toolchain).ran(), ["a.c and 4 more", "b.c and 2 more", "bin/app"]);
        assert_eq!(status(&app, toolchain), 15);
        app.tepui(&format!("batch app {toolchain}")).succeeds().says("No file conflicts");
    }
}

#[test]
fn advice_sees_captured_names_shared_state_and_lasting_pragmas() {
    let user = "#include \"state.h\"\nint NAME(void) { return next++; }";
    for (first, second, reason) in [
        (
            "static int rand(void) { return 4; }\nint a(void) { return rand(); }",
            "int rand(void);\nint b(void) { return rand(); }",
            "rand",
        ),
        (&user.replace("NAME", "a"), &user.replace("NAME", "b"), "next"),
        ("#pragma pack(1)\nint a;", "int b;", "it leaves `#pragma pack(1)` in force"),
        ("#define TAG 1\nint a;", "#define TAG 2\nint b;", "batch.undefine = [\"TAG\"]"),
    ] {
        for (toolchain, extension) in
            [("gcc", "c"), ("clang", "c"), ("gcc", "cpp"), ("clang", "cpp")]
        {
            let declared =
                "batch.when = \"not false\"\nbatch.size = 8\nbatch.alone = [\"later*\"]\n";
            let app =
                Fixture::new(&format!("[library.l]\nsources = ['*.{extension}']\n{declared}"))
                    .with(&format!("a.{extension}"), first)
                    .with(&format!("b.{extension}"), second)
                    .with("state.h", "#pragma once\nstatic int next = 1;");
            let advice =
                app.tepui(&format!("batch l --toolchain {toolchain}")).succeeds().says(reason);
            advice
                .says("batch.when = \"not false\"\nbatch.size = 8\n")
                .says("batch.alone = [\"later*\"");
        }
    }
}

#[test]
fn bad_declarations_are_refused() {
    for (batch, message) in [
        ("batch.size = 0", "at least 1"),
        ("batch.alone = ['a.c']", "needs a size"),
        ("batch.groups = ['a.c']", "expected an array"),
        ("batch.groups = [['a.c', 'z.c']]", "cannot find the file"),
        ("batch = { size = 2, undefine = [\"A\\n#error\"] }", "no macro's name"),
    ] {
        project(batch, &FOUR).tepui("build").exits(2).says(message).says("--> tepui.toml:");
    }
    let app = project("", &FOUR).with("e.c", "int broken = ;");
    app.tepui("batch app").exits(1).says("e.c` does not compile by itself");
    app.tepui("batch apq").exits(2).says("did you mean `app`");
}
