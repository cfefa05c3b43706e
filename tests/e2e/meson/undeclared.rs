//! What commands write in the build folder without declaring it.

use super::{MAIN, project, value};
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
