//! The bundled example of an optional back end.

use crate::support::Fixture;

const RECIPE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/optional-backends");
const TOOLKIT: &str = "siblings/spirv-toolkit";
const ON: &str = "-D spirv=enabled";

fn example() -> Fixture {
    let mut fixture = Fixture::new("");
    fixture.shell(&format!("tar c -C '{RECIPE}' --exclude=./build . | tar x"));
    fixture.check_out("a folder");
    fixture
}

#[test]
fn the_back_end_is_off_until_asked_for_and_then_says_all_that_it_lacks() {
    let fixture = example();
    fixture.remove("siblings");
    assert_eq!(fixture.tepui("run backends").succeeds().stdout, "cpu\n");
    fixture
        .tepui(&format!("build {ON}"))
        .exits(2)
        .says("git clone https://example.com/spirv-toolkit.git '$ROOT/a folder/siblings/spirv-toolkit'")
        .says("git clone https://example.com/level-zero.git")
        .says("the variable `JAVA_HOME`: it is not set");
}

fn example_with_java() -> Fixture {
    let mut fixture = example();
    let javac = std::fs::canonicalize("/usr/bin/javac").unwrap();
    fixture.set("JAVA_HOME", javac.ancestors().nth(2).unwrap().to_str().unwrap());
    fixture
}

fn run(fixture: &Fixture) -> String {
    fixture.tepui(&format!("run {ON} backends")).succeeds().stdout
}

#[test]
fn maven_projects_build_in_order_and_are_cached() {
    let mut fixture = example_with_java();
    let before = [TOOLKIT, "assembler"].map(|folder| fixture.inventory(folder));
    assert_eq!(run(&fixture), "cpu\nspirv 1.2\n");
    assert_eq!([TOOLKIT, "assembler"].map(|folder| fixture.inventory(folder)), before);
    assert!(!fixture.root.join("home").exists());

    fixture.check_out("elsewhere");
    fixture.write(&format!("{TOOLKIT}/target/classes/Left.class"), "by a build in the checkout");
    assert_eq!(fixture.build(ON).ran(), [""; 0]);
}

#[test]
#[ignore = "runs Maven six times"]
fn an_edit_in_the_sibling_gives_what_a_clean_build_does() {
    let fixture = example_with_java();
    fixture.build(ON);
    let source = format!("{TOOLKIT}/src/main/java/example/toolkit/Spirv.java");
    fixture.edit_keeping_mtime(&source, "0x00010200", "0x00010100");
    assert_eq!(run(&fixture), "cpu\nspirv 1.1\n");
    fixture.assert_clean(ON);
}
