//! `tepui verify`, and provenance statements.

use crate::support::Fixture;
use serde_json::Value;

const GENERATOR: &str = "uses = ['text']\ninclude = ['../shared']\n[source.data]\npath = '../data'\n\
    [generate.text]\ndir = '${source.data}'\ncommand = ['sh', '${project.dir}/text.sh']\nstdout = 'text.h'\npass_env = ['LANG']";

const LIST: &str =
    "import os, threading\nthreading.Thread(target=lambda: print(*os.listdir())).start()";

fn project(script: &str) -> Fixture {
    Fixture::app(GENERATOR, "#include <assert.h>\n#include \"shared.h\"\n#include \"text.h\"\n#define VALUE (assert(text), 0)")
        .with("text.sh", format!("echo '/* text */'\necho \"const char *text = \\\"$({script})\\\";\""))
        .with("../shared/shared.h", "extern const char *text;")
        .with("../data/a", "a")
        .with("../data/b", "b")
}

#[test]
fn an_honest_project_is_reproducible_and_nothing_is_left_behind() {
    let app = project("cat $(ls)");
    app.tepui("verify --toolchain gcc --toolchain clang --toolchain aarch64")
        .succeeds()
        .says("Reproducible: 9 outputs");
    assert_eq!(app.shell("find build -name 'tmp' -o -name '*.o' -o -type l"), "");
    app.write("main.c", "!");
    app.tepui("verify").exits(1).says("Failed");
}

#[test]
fn flags_that_name_the_checkout_move_with_it_and_neighbours_stay_untouched() {
    let mut app = Fixture::app("", "#include <one.h>\n#include <two.h>\n#define VALUE one + two")
        .with("a/one.h", "int one;")
        .with("b/two.h", "int two;")
        .with("own.toml", "extends = 'native'\nflags.c = ['-Ia']");
    (2..9).for_each(|number| app.write(&format!("../moved{number}/main.c"), "precious"));
    app.set("CFLAGS", "-I$ROOT/project/b");
    app.tepui("verify --toolchain own.toml").succeeds();
    assert_eq!(app.shell("cat ../moved*/*"), "precious".repeat(7));
}

#[test]
fn a_generator_that_leaks_is_named_with_its_line() {
    for script in [
        "pwd",
        "basename $PWD",
        "echo $0",
        "umask",
        "echo $LANG",
        "date +%s",
        "stat -c %y a",
        "ls -U | xargs",
        "readlink -f link",
        "python3 list.py",
    ] {
        let app = project(script).with("../data/list.py", LIST);
        app.shell("ln -s $ROOT/data/a ../data/link");
        let run = app.tepui("verify").exits(1).says("3 of 3 outputs differ");
        run.says("the first is `gen/text/text.h`, from the action `gen/text`\nat line 2:\n  first:  const char *text");
    }
}

#[test]
fn the_clock_in_an_object_is_shown_unless_it_is_fixed() {
    for name in ["__TIME__", "__DATE__"] {
        let mut app =
            Fixture::app("", &format!("const char *when = \"built \" {name};\n#define VALUE 0"));
        app.tepui("verify")
            .exits(1)
            .says("`obj/bin/app/main.c.o`")
            .says("of section .rodata:\n  first:  built ");
        app.shell("cd build/*/.tepui/difference; test -s first/main.c.o; ! cmp first/main.c.o second/main.c.o");
        app.set("SOURCE_DATE_EPOCH", "1000");
        app.tepui("verify").succeeds();
    }
}

#[test]
fn provenance_lists_true_digests_and_is_the_same_in_another_checkout() {
    let mut app = project("cat a");
    app.build("");
    app.build("--provenance ../one.json");
    let statement: Value = serde_json::from_str(&app.read("../one.json")).unwrap();
    assert_eq!(statement["_type"], "https://in-toto.io/Statement/v1");
    let inputs = &statement["predicate"]["buildDefinition"]["resolvedDependencies"];
    let cc1 = app.shell("cc -print-prog-name=cc1");
    for (list, name, file) in [
        (&statement["subject"], "bin/app", "build/native-debug/bin/app"),
        (inputs, "project/tepui.toml", "tepui.toml"),
        (inputs, "project/../shared/shared.h", "../shared/shared.h"),
        (inputs, "source/data/a", "../data/a"),
        (inputs, "/usr/include/assert.h", "/usr/include/assert.h"),
        (inputs, cc1.trim(), cc1.trim()),
    ] {
        let item = list.as_array().unwrap().iter().find(|item| item["name"] == name).expect(name);
        assert_eq!(item["digest"]["sha256"], app.shell(&format!("sha256sum {file}"))[..64]);
    }
    app.check_out("other");
    app.build("--no-cache --provenance ../two.json");
    assert_eq!(app.read("../one.json"), app.read("../two.json"));
    app.write("main.c", "!");
    app.tepui("build --provenance ../two.json").exits(1);
    assert_eq!(app.read("../two.json"), "");
}

#[test]
fn a_build_is_checked_against_a_statement_from_elsewhere() {
    let mut app = project("cat a");
    app.build("--profile debug --profile release --provenance ../theirs.json");
    app.check_out("other");
    app.tepui("verify --profile release --against ../theirs.json")
        .succeeds()
        .says("Reproducible: 3 outputs");
    app.tepui("verify --profile minsize --against ../theirs.json")
        .exits(2)
        .says("describes `native-debug`, `native-release`");
    app.tepui("verify --against tepui.toml").exits(2).says("is no provenance statement");
    app.tepui("verify --against ../theirs.json --provenance ../theirs.json")
        .exits(2)
        .says("would overwrite");
    app.write("../data/a", "changed");
    app.tepui("verify --against ../theirs.json")
        .exits(1)
        .says("`gen/text/text.h`")
        .says("source files that differ: `source/data/a`");
    app.write("../data/a", "a");
    app.script("../tools/cc", "exec /usr/bin/cc -fno-ident \"$@\"");
    app.tepui("verify --against ../theirs.json")
        .exits(1)
        .says("tool files that differ: ")
        .says("`$ROOT/tools/cc`");
}
