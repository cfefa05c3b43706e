//! Switching modules, and what they say when something is missing.

use crate::support::Fixture;

const MODULE: &str = r#"
[[executable.app.add]]
when = "module.extra"
sources = ["${source.sibling}/extra.c"]
defines = ["EXTRA=${module.extra.EXTRA_LEVEL}"]

[module.extra]
checkouts = ["sibling"]
programs = ["helper"]
packages = ["absent"]
variables = { EXTRA_LEVEL = "a number", TOOL_HOME = "the tool's folder" }

[source.sibling]
path = "../sibling"
clone = "https://example.com/sibling.git"

[program.helper]
hint = "build the helper"

[package.absent]
"#;

fn fixture() -> Fixture {
    let prelude =
        "#ifdef EXTRA\nint extra(void);\n#define VALUE extra()\n#else\n#define VALUE 1\n#endif";
    let mut fixture = Fixture::app(MODULE, prelude);
    fixture.set("PKG_CONFIG_PATH", "$ROOT/packages");
    fixture
}

#[test]
fn one_message_has_all_that_every_enabled_module_lacks() {
    let mut fixture = fixture();
    fixture.set("TOOL_HOME", "$ROOT/nowhere");
    fixture.edit(
        "tepui.toml",
        "[package.absent]",
        "[package.absent]\n[module.other]\nprograms = ['helper']",
    );
    let run = fixture.tepui("build -D extra=enabled -D other=enabled").exits(2);
    let lines: Vec<_> = run.stderr.lines().map(str::trim).collect();
    let expected = "\
error: module `extra` is enabled, but lacks:
- the checkout `sibling`: there is nothing at `$ROOT/sibling`
run `git clone https://example.com/sibling.git $ROOT/sibling`, or name another with `--source sibling=DIR`
- cannot find the program `helper`; looked in $ROOT/tools:/usr/bin:/bin
build the helper
- cannot find the package `absent`
install the package that has `absent.pc`, or add its folder to `PKG_CONFIG_PATH`
- the variable `EXTRA_LEVEL`: it is not set
set it to a number
- the variable `TOOL_HOME`: it names `$ROOT/nowhere`, which is no absolute folder
set it to the tool's folder
module `other` is enabled, but lacks:
- cannot find the program `helper`; looked in $ROOT/tools:/usr/bin:/bin
build the helper
--> tepui.toml:12:9";
    assert!(lines.join("\n").starts_with(expected), "{}", run.stderr);
    run.says("`-D extra=disabled -D other=disabled`");
}

#[test]
fn auto_follows_what_is_there() {
    let mut fixture = fixture();
    fixture.tepui("build").succeeds().says("module `extra` is off");
    fixture.script("../tools/helper", "");
    fixture.write("../packages/absent.pc", "Name: a\nDescription: a\nVersion: 1\n");
    fixture.set("EXTRA_LEVEL", "7");
    fixture.set("TOOL_HOME", "$ROOT/tools");
    assert_eq!(fixture.value(), 1);
    fixture.shell("mkdir ../sibling");
    assert_eq!(fixture.value(), 1);
    fixture.write("../sibling/extra.c", "int extra(void) { return EXTRA; }");
    assert_eq!(fixture.value(), 7);
    fixture.set("EXTRA_LEVEL", "8");
    assert_eq!(fixture.value(), 8);
    assert_eq!(fixture.value_with("-D extra=disabled"), 1);
    fixture.shell("mv ../sibling ../moved");
    assert_eq!(fixture.value(), 1);
    assert_eq!(fixture.value_with("-D extra=enabled --source sibling=../moved"), 8);
    fixture.shell("mv ../moved ../sibling");
    assert_eq!(fixture.value(), 8);
}

#[test]
fn a_disabled_module_fetches_nothing() {
    let source = format!("[source.pinned]\nfile = 'gone.tar'\nsha256 = '{}'\n", "0".repeat(64));
    let module = "[module.big-one]\ndefault = 'disabled'\ncheckouts = ['pinned']\n";
    let fixture = Fixture::app(&format!("{module}{source}"), "#define VALUE 3");
    assert_eq!(fixture.value(), 3);
    fixture.tepui("list").succeeds().says("big_one");
    fixture.tepui("build -D big-one=enabled").exits(2).says("gone.tar");
}

#[test]
fn mistakes_are_named() {
    for (tables, arguments, message) in [
        ("[module.a]", "-D a=yes", "choose from `auto`, `enabled`"),
        ("[module.a]\n[option.a]\ntype = 'bool'", "", "there is an option `a` already"),
        ("[module.a]\nprograms = ['mvn']", "", "declare it as `[program.mvn]`"),
        ("[external.a]\nkind = 'ant'", "", "`kind` cannot be `ant`"),
        ("[external.a]\nkind = 'maven'", "", "has no `pom.xml`"),
        ("[external.a]\nkind = 'make'\ncopy = false", "", "`copy` has no meaning"),
        ("[external.a]\nkind = 'make'\ntake.'../x' = 'x'", "", "is not inside the target's folder"),
        ("[external.a]\nkind = 'make'\nprogram = 'bmake9'", "", "cannot find the program `bmake9`"),
    ] {
        let fixture = Fixture::new(tables).with("Makefile", "");
        fixture.tepui(&format!("build {arguments}")).exits(2).says(message).says("tepui.toml:");
    }
}

#[test]
fn a_target_that_is_off_names_its_module() {
    let fixture = Fixture::new(
        "[module.big-one]\ndefault = 'disabled'\n[executable.big]\nwhen = \"module['big-one']\"\nsources = ['a.c']",
    );
    for command in ["build big", "run big"] {
        fixture.tepui(command).exits(2).says("add `-D big_one=enabled`");
    }
}
