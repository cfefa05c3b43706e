//! What commands write in the build folder without declaring it.

use super::{MAIN, project, value, write_build_file};
use crate::support::{BUILD, Fixture, wait_until};

/// `script` gets the file `in` as `$0`, and has to make `made.c`.
fn making(script: &str) -> Fixture {
    project(&format!(
        "made = custom_target(output: 'made.c', command: ['sh', '-c', '{script}', files('in')])
         executable('app', 'main.c', made)"
    ))
    .with("in", "int made = 1;\n")
    .with("main.c", "extern int made;\nint main(void) { return made; }\n")
}

#[test]
fn a_header_that_changes_after_it_was_read_is_read_again() {
    // The script waits for the compile's check by being slow; being quick would only pass sooner.
    let fixture = making("sleep 0.2; cp $0 side.h; echo > made.c").with("in", "#define VALUE 1\n");
    fixture.build("made.c");
    fixture.write("main.c", format!("#include \"side.h\"\n{MAIN}"));
    fixture.build("");
    fixture.edit("in", "1", "2");
    fixture.build("-j2");
    assert_eq!(fixture.shell(&format!("{BUILD}/app || echo $?")), "2\n");
}

#[test]
fn a_run_that_fails_or_is_killed_leaves_nothing_for_the_next() {
    let fixture = making(
        "mkdir d && cat $0 >> d/all; grep -q hang $0 && sleep 100; grep -q made $0 && cp d/all made.c",
    );
    fixture.write("in", "wrong\n");
    fixture.tepui("build").exits(1);
    fixture.write("in", "hang\n");
    let mut build = fixture.command("build").stderr(std::process::Stdio::null()).spawn().unwrap();
    wait_until(|| std::fs::read(fixture.output("d/all")).is_ok_and(|bytes| bytes == b"hang\n"));
    build.kill().and_then(|()| build.wait()).unwrap();
    for number in [3, 4] {
        fixture.write("in", format!("int made = {number};\n"));
        assert_eq!(value(&fixture, ""), number);
    }
}

#[test]
fn a_file_that_was_there_before_is_never_removed_or_restored_over() {
    let fixture = making("echo more >> notes; cp $0 made.c");
    fixture.build("");
    fixture.write("out/notes", "mine\n");
    fixture.build("-B out");
    fixture.build("-B out");
    fixture.tepui("clean -B out").succeeds();
    assert_eq!(fixture.read("out/notes"), "mine\nmore\nmore\n");
}

#[test]
fn an_output_may_be_a_folder_that_the_user_adds_to() {
    let fixture = project(
        "custom_target(output: 'html', command: ['sh', '-c', 'mkdir -p html; touch html/$(cat $0)', files('in')], build_by_default: true)",
    )
    .with("in", "one");
    fixture.build("-B out");
    fixture.write("out/html/mine", "");
    fixture.write("in", "two");
    fixture.build("-B out");
    assert_eq!(fixture.shell("ls out/html"), "mine\ntwo\n");
    assert_eq!(fixture.build("-B out").ran(), [""; 0]);
}

#[test]
fn a_name_may_pass_from_any_kind_of_maker_to_any_other() {
    let step = |name: &str, script: &str, more: &str| {
        format!(
            "{name} = custom_target(output: '{name}', command: ['sh', '-c', '{script}'], build_by_default: true{more})\n"
        )
    };
    let reader = |after| step("late", "cat x > late || touch late", after);
    let makers = [
        step("late", "echo 1 > late; echo side > x", ""),
        step("x", "echo declared > x", "") + &reader(", depends: x"),
        step("early", "touch early; echo earlier > x", "") + &reader(", depends: early"),
        step("x", "mkdir x; echo inside > x/file", ""),
        "configure_file(output: 'x', configuration: {'A': 1})\n".to_owned() + &reader(""),
        "run_command('sh', '-c', 'echo ran > $0/x', meson.current_build_dir(), check: true)".into(),
        "subdir('x')".into(),
    ];
    let fixture = project("")
        .with("main.c", "int main(void) { return 0; }")
        .with("x/meson.build", "configure_file(output: 'inner', configuration: {'B': 1})");
    // Round a prime number of makers in steps of each size, so that every one follows every other.
    let tour = (1..makers.len()).flat_map(|size| (0..makers.len()).map(move |turn| size * turn));
    for maker in tour.chain([0]).map(|index| &makers[index % makers.len()]) {
        println!("{maker}");
        write_build_file(&fixture, &format!("executable('app', 'main.c')\n{maker}"));
        assert_eq!(value(&fixture, ""), 0);
    }
}

#[test]
fn a_dry_run_does_not_spoil_the_mending_of_a_damaged_list() {
    let fixture = project("configure_file(output: 'y', configuration: {'A': 1})");
    fixture.build("");
    fixture.write(&format!("{BUILD}/.tepui/created"), "junk");
    fixture.build("-n");
    fixture.build("");
    fixture.tepui("clean").succeeds();
    assert!(!fixture.output("y").exists());
}

#[test]
fn a_step_that_adds_to_the_folder_of_another_is_remembered() {
    let fixture = project(
        "html = custom_target(output: 'html', command: ['mkdir', '-p', 'html'])
         custom_target(output: 'done', command: ['touch', 'done', 'html/more'], depends: html, build_by_default: true)",
    );
    fixture.build("");
    fixture.shell("touch meson.build");
    assert_eq!(fixture.build("--no-cache").ran(), [""; 0]);
}
