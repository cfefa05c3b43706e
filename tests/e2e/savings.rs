//! Changes that must cost nothing, or no more than they have to.

use crate::support::Fixture;

fn project() -> Fixture {
    let tables = r#"
        uses = ["part", "zlib", "stdio"]
        [package.zlib]
        [probe.stdio]
        header = "stdio.h"
        [program.python]
        names = ["python3"]
        modules = ["json"]
        [library.part]
        sources = ["part/*.c"]
        uses = ["value"]
        [generate.value]
        command = ["${program.python}", "scripts/make.py"]
        stdout = "value.h"
    "#;
    let app = Fixture::app(tables, "#include \"value.h\"")
        .with("part/part.c", "int part; /* one */")
        .with("scripts/make.py", "print('#define VALUE 1') # one");
    app.build("");
    app
}

#[test]
fn touching_every_file() {
    let app = project();
    app.shell("find . ../cache -exec touch {} +");
    let run = app.build("");
    assert_eq!(["ran", "cached", "probes"].map(|name| run.count(name)), [0; 3]);
}

#[test]
fn switching_branches_away_and_back() {
    let app = project();
    let git = "git -c user.name=test -c user.email=test@example.org";
    app.shell(&format!(
        "git init -q -b main; git add .; {git} commit -qm one; git checkout -qb other"
    ));
    app.edit("scripts/make.py", "VALUE 1", "VALUE 2");
    app.shell(&format!("{git} commit -qam two"));
    assert_eq!(app.value(), 2);
    app.shell("git checkout -q main");
    assert_eq!(app.build("").count("ran"), 0);
    assert_eq!(app.value(), 1);
    assert_eq!(app.shell("git status --porcelain"), "");
}

#[test]
fn new_checkout_after_the_old_one_is_gone() {
    let mut app = project();
    app.check_out("some/where else");
    app.remove("../../project");
    for folder in ["", "-B $ROOT/outside"] {
        let run = app.build(folder);
        assert_eq!(
            ["ran", "probes", "cached"].map(|name| run.count(name)),
            [0, 0, 5],
            "{}",
            run.stdout
        );
    }
    app.assert_clean("");
}

#[test]
fn comment_in_a_generator_reruns_it_alone() {
    let app = project();
    app.edit("scripts/make.py", "# one", "# two");
    assert_eq!(app.build("").ran(), ["value"]);
}

#[test]
fn comment_in_a_source_does_not_relink() {
    let app = project();
    app.edit("part/part.c", "one", "another");
    assert_eq!(app.build("").ran(), ["part/part.c"]);
}

#[test]
fn another_path_with_the_same_compiler_recompiles_nothing() {
    let mut app = project();
    app.set("PATH", "$ROOT/tools:$ROOT/venv/bin:/usr/bin");
    assert_eq!(app.build("").ran(), ["value"]);
}

#[test]
fn a_small_edit_leaves_the_whole_state_alone() {
    let app = Fixture::app("[config.'c${n}']\neach.n = '${range(40)}'\nheader = 'c.h'", "");
    let [state, recent] = [".tepui/state", ".tepui/recent"].map(|name| app.output(name));
    let edit = |value: i32| {
        app.write("main.c", format!("int main(void) {{ return {value}; }}"));
        assert_eq!(app.value(), value);
    };
    edit(1);
    let whole = std::fs::read(&state).unwrap();
    edit(2);
    let outdated = std::fs::read(&recent).unwrap();
    edit(3);
    assert!(std::fs::read(&state).unwrap() == whole && outdated.len() < whole.len());
    app.shell("touch tepui.toml");
    assert_eq!(app.build("--no-cache").count("ran"), 0);

    for bytes in [&outdated[..], &outdated[1..]] {
        std::fs::write(&recent, bytes).unwrap();
        assert_eq!(app.build("--no-cache").count("ran"), 2);
        assert_eq!(app.value(), 3);
    }
    app.edit("tepui.toml", "range(40)", "range(39)");
    assert_eq!(app.value(), 3);
    assert!(!recent.exists());
}
