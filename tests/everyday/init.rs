use crate::support::files_below;
use crate::{MAIN, ROOT, empty};
use std::path::Path;

#[test]
fn a_folder_of_sources_gets_a_recipe_that_builds_and_tests() {
    let app = empty()
        .with("include/shapes/area.h", "double side(double area);\n")
        .with("src/private/time.h", "#error not the system's\n")
        .with("src/table.c", "static const double scale = 1;\n")
        .with(
            "src/area.c",
            "#include <math.h>\n#include <time.h>\n#include <zlib.h>\n#include <shapes/area.h>\n#include \"table.c\"\n\
             /* int main(void) { } */ const char *usage = \"// int main(void) {\";\n\
             double side(double area) { return zlibVersion() ? sqrt(area) * scale : 0; }\n\
             #ifdef SELF_TEST\nint main(void) { return 1; }\n#endif\n",
        )
        .with("src/main.c", "#include \"shapes/area.h\"\nint\nmain (int n, char **v)\n{ return side(49); }\n")
        .with("tools/${odd} [1].cpp", MAIN)
        .with("tests/area.c", MAIN)
        .with("tests/more/area.c", MAIN)
        .with("old/CMakeCache.txt", "")
        .with("old/probe.c", "nonsense");
    app.tepui("init").succeeds().says("wrote tepui.toml");
    insta::assert_snapshot!(app.read("tepui.toml"), @r#"
    [project]
    name = "project"

    [package.zlib]

    [library.project_core]
    sources = ["src/*.c"]
    exclude = ["src/main.c", "src/table.c"]
    uses = ["package.zlib"]
    public.include = ["include"]
    public.flags.link = ["-lm"]

    [executable.project]
    sources = ["src/main.c"]
    uses = ["project_core"]

    [executable.area]
    sources = ["tests/area.c"]
    uses = ["project_core"]

    [test.area]
    run = "area"

    [executable.area_2]
    sources = ["tests/more/area.c"]
    uses = ["project_core"]

    [test.area_2]
    run = "area_2"

    [executable.__odd___1_]
    sources = ["tools/$${odd} [1].cpp"]
    uses = ["project_core"]
    "#);
    app.build("");
    app.tepui("run project").exits(7);
    assert_eq!(app.tepui("test --json").succeeds().count("tests/passed"), 2);
}

#[test]
fn a_new_folder_gets_a_program_and_a_folder_without_one_a_library() {
    let app = empty().with("lib/a.c", "int a;\n");
    app.tepui("init -n -C 'new one'").succeeds().says("would write main.c");
    assert!(!app.path("new one").exists());
    app.tepui("init -C 'new one'").succeeds();
    assert_eq!(app.tepui("run new_one -C 'new one'").succeeds().stdout, "Hello\n");
    app.tepui("init -C lib").succeeds();
    assert_eq!(app.build("-C lib").ran(), ["a.c", "lib/liblib.a"]);
}

#[test]
fn nothing_is_written_if_any_file_is_in_the_way() {
    let app = empty().with("util.toml", "mine");
    app.tepui("init --recipe nir").exits(2).says("util.toml` exists already");
    assert_eq!(files_below(&app.project), [app.path("util.toml")]);
    app.shell("ln -s nowhere tepui.toml");
    app.tepui("init").exits(2).says("tepui.toml` exists already");
    assert_eq!(app.shell("ls; cat util.toml"), "tepui.toml\nutil.toml\nmine");
}

#[test]
fn bundled_recipes_are_whole() {
    let app = empty();
    for name in ["nir", "libclc"] {
        app.tepui(&format!("init --recipe {name} -C {name}")).succeeds();
        let original = Path::new(ROOT).join("recipes").join(name);
        assert_eq!(app.shell(&format!("diff -r -x build {name} '{}'", original.display())), "");
    }
}

#[test]
fn old_and_new_spellings_of_a_program_are_read() {
    let app = empty()
        .with("привет/include/a.h", "#define A 3\n")
        .with("привет/главный.c", "\u{feff}#include \"a.h\"\nint main(void) { return A; }\n")
        .with("привет/второй.cpp", "int x=1'004; int main(){ return x - 1000; }\n")
        .with("привет/old.c", "int main(n, v)\nint n; char **v;\n{ return 5; }\n");
    app.tepui("init -C привет").succeeds();
    for (program, status) in [("главный", 3), ("второй", 4), ("old", 5)] {
        app.tepui(&format!("run {program} -C привет")).exits(status);
    }
}

#[test]
fn programs_keep_their_own_definitions_and_tests_their_helpers() {
    let main = "int v(void); extern int w; int main(void) { return v() + w; }\n";
    let app = empty()
        .with("a/main.c", main)
        .with("a/v.c", "int v(void) { return 1; }\n")
        .with("a/w.c", "int w = 10;\n")
        .with(
            "a/shared.c",
            "static int own(void) { return 0; }\nint shared(void) { return own(); }\n",
        )
        .with("b/main.c", main)
        .with(
            "b/deep/other.c",
            "static int own(void) { return 2; }\nint v(void) { return own(); }\n",
        )
        .with("b/w.c", "int w = 20;\n")
        .with("tests/helper.c", "int shared(void); int help(void) { return shared(); }\n")
        .with("tests/check.c", "int help(void); int main(void) { return help(); }\n");
    app.tepui("init").succeeds();
    app.tepui("run a").exits(11);
    app.tepui("run b").exits(22);
    assert!(!app.output("lib/libproject_testing.a").exists());
    assert_eq!(app.shell("ar t build/*/lib/libproject_core.a | wc -l"), "1\n");
    assert_eq!(app.tepui("test --json").succeeds().count("tests/passed"), 1);
}
