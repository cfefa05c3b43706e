//! `tepui import`: each recipe has to build once Meson's files are gone.

use crate::support::Fixture;

fn project(build: &str) -> Fixture {
    let app = Fixture::new("").with("meson.build", format!("project('app', 'c')\n{build}"));
    app.remove("tepui.toml");
    app
}

/// Gives the recipe.
fn leave_meson(app: &Fixture, arguments: &str) -> String {
    app.tepui(&format!("import -B $ROOT/meson -o tepui.toml {arguments}")).succeeds();
    app.shell("find . -name meson.build -delete; rm -r $ROOT/meson");
    let recipe = app.read("tepui.toml");
    assert!(!recipe.contains(".tepui") && !recipe.contains(&app.expand("$ROOT")), "{recipe}");
    recipe
}

fn returning(prelude: &str, value: &str) -> String {
    format!("{prelude}\nint main(void) {{ return {value}; }}\n")
}

#[test]
fn generated_and_configured_headers_are_found_by_each_of_their_names() {
    let includes = "#include \"src/config.h\"\n#include \"deep/made.h\"\n#include \"made.h\"\n\
        #include \"filled.h\"\n#include \"odd.h\"\nint table(void);";
    let app = project(
        "add_project_arguments('-DTEXT=\"${x}\"', language: 'c')
        subdir('src')
        executable('app', 'main.c', table, include_directories: ['src/deep', 'src'])",
    )
    .with(
        "src/meson.build",
        "values = {'ONE': get_option('one'), 'ON': true, 'OFF': false}
        configure_file(output: 'config.h', configuration: values)
        configure_file(input: 'filled.in', output: 'filled.h', configuration: values)
        configure_file(input: 'odd.in', output: 'odd.h', configuration: values, format: 'cmake')
        subdir('deep')",
    )
    .with(
        "src/deep/meson.build",
        "make = find_program('make.sh')
        custom_target(output: 'made.h', command: [make, '@OUTDIR@'], build_by_default: true)
        custom_target(output: 'unused.h', command: ['false'], capture: true, build_by_default: true)
        table = custom_target(input: 'table.in', output: 'table.c', command: ['cp', '@INPUT@', '@OUTPUT@'])",
    )
    .with("meson_options.txt", "option('one', type: 'integer', value: 0)")
    .with("src/filled.in", "#mesondefine OFF\n#define TWO (@ONE@ * 2)\n")
    .with("src/odd.in", "#cmakedefine ON\n#define FOUR (${ONE} * 4)\n")
    .with("src/deep/table.in", "int table(void) { return 16; }")
    .with("src/made.h", "#error the generated one comes first")
    .with("main.c", returning(includes, "ONE + TWO + FOUR + EIGHT + table() + 32 * (TEXT[0] == '$')"));
    app.script("src/deep/make.sh", "echo '#define EIGHT 8' > $1/made.h");
    let recipe = leave_meson(&app, "app -Done=1");
    assert!(recipe.contains("one=1") && recipe.contains("[config.filled_h]"), "{recipe}");
    assert!(!recipe.contains("unused"), "{recipe}");
    assert_eq!(app.value(), 63);
}

#[test]
fn libraries_keep_their_names_and_symbols_and_tests_come_along() {
    let mut app = project(
        "add_project_arguments('-DSHARED_FLAG', language: 'c')
        base = static_library('base', 'base.c')
        whole = static_library('whole', 'whole.c', link_with: base)
        spare = static_library('spare', 'taken.c', 'left.c')
        api = shared_library('api', link_whole: whole, objects: spare.extract_objects('taken.c'),
            version: '1.2.3', link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'api.map')
        bare = shared_library('bare', link_whole: base)
        app = executable('app', 'main.c', link_with: [api, bare], dependencies: dependency('seven'))
        test('fails', app, should_fail: true, args: files('api.map'), suite: 'quick')
        test('lonely', app, is_parallel: false)",
    )
    .with("base.c", "int base(void) { return 1; }")
    .with("whole.c", "int base(void); int whole(void) { return base() + 1; }")
    .with("taken.c", "int taken(void) { return 3; }")
    .with("left.c", "int left(void) { return 4; }")
    .with("api.map", "{ local: base; };")
    .with("../pc/seven.pc", "Name: seven\nDescription:\nVersion: 7.0\nCflags: -DSEVEN=7\n")
    .with("main.c", returning("int whole(void), taken(void);", "whole() + taken() + SEVEN"));
    app.set("PKG_CONFIG_PATH", "$ROOT/pc");
    app.tepui("import -B $ROOT/meson").says("seven 7.0").says("the test `lonely` is left out");
    let recipe = leave_meson(&app, "");
    assert_eq!(recipe.matches("SHARED_FLAG").count(), 1, "{recipe}");
    assert!(recipe.contains("[package.seven]") && !recipe.contains("SEVEN"), "{recipe}");
    assert_eq!(app.value(), 12);
    let symbols = |file| app.shell(&format!("nm -Dj --defined-only build/*/lib/{file}"));
    assert_eq!(symbols("libapi.so.1"), "taken\nwhole\n");
    assert_eq!(symbols("libbare.so"), "base\n");
    assert_eq!(app.tepui("test --json --suite quick").succeeds().count("tests/passed"), 1);
}

#[test]
fn a_pinned_source_is_carried_over_to_a_recipe_in_another_folder() {
    let mut app = Fixture::new("")
        .with(
            "up/meson.build",
            "project('up', 'c')
            configure_file(output: 'five.h', configuration: {'FIVE': 5})
            tool = executable('tool', 'tool.c', native: true)
            made = generator(tool, output: '@BASENAME@.c', arguments: '@INPUT@', capture: true)
            executable('app', made.process('five.txt'))",
        )
        .with("up/five.txt", "")
        .with(
            "up/tool.c",
            returning(
                "#include <stdio.h>",
                r#"puts("\043include <five.h>\nint main() { return FIVE; }") < 0"#,
            ),
        );
    let sum = app.shell("tar cf up.tar up && rm -r up && sha256sum up.tar | cut -c-64");
    let source = format!("[source.up]\nfile = \"up.tar\"\nsha256 = \"{}\"\n", sum.trim());
    app.recipe(&format!("{source}[meson]\nsource = '${{source.up}}'"));
    app.tepui("import app -o ../new/tepui.toml").succeeds();
    app.project = app.root.join("new");
    assert!(app.read("tepui.toml").contains(&source));
    assert_eq!(app.value(), 5);
}

#[test]
fn what_cannot_be_said_is_refused_by_name() {
    let app = project(
        "run_target('greet', command: ['echo'])
        custom_target('blind', output: 'blind.h', command: ['true'])
        executable('nosy', 'main.c', c_args: '-DHERE=\"@0@\"'.format(meson.build_root()))",
    )
    .with("main.c", returning("", "0"));
    for name in ["greet", "blind", "nosy"] {
        app.tepui(&format!("import {name} -o new.toml")).exits(2).says(&format!("import `{name}`"));
    }
    assert!(!app.path("new.toml").exists());
    app.tepui("import nosey").exits(2).says("did you mean `nosy`?");
    app.tepui("import -o main.c").exits(2).says("main.c` exists");
    Fixture::new("").tepui("import").exits(2).says("no Meson project");
}
