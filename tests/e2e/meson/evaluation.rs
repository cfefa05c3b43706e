//! Evaluating ahead, options, and the order of generated headers.

use super::{MAIN, project, value};
use crate::support::BUILD;

#[test]
fn checks_that_follow_each_other_run_together() {
    let mut fixture = project(
        "foreach name : ['one', 'two']\n assert(cc.compiles('', args: '-DMEET=' + name))\nendforeach",
    );
    // Each waits until the other has started.
    fixture.script(
        "../tools/meeting-cc",
        "case \"$*\" in *MEET=one*) me=one other=two ;; *MEET=two*) me=two other=one ;; *) exec gcc \"$@\" ;; esac
         touch $ROOT/$me; timeout 100 sh -c \"until [ -e $ROOT/$other ]; do sleep 0.01; done\"",
    );
    fixture.set("CC", "meeting-cc");
    fixture.build("-j2");
}

#[test]
fn a_wrong_guess_leaves_no_trace() {
    let fixture = project(
        "if cc.has_header('no-such.h') or dependency('no-such', required: false).found()
           message('guessed')
           run_command('touch', meson.current_build_dir() / 'ran', check: true)
           configure_file(output: 'configured', configuration: {})
           subproject('wrapped')
           error('guessed')
         endif
         executable('app', 'main.c', c_args: '-DVALUE=@0@'.format(cc.sizeof('short')))",
    )
    .with(
        "subprojects/wrapped.wrap",
        "[wrap-git]\nurl = /nowhere\nrevision = 0123456789012345678901234567890123456789\n",
    )
    .with("main.c", MAIN);
    let first = fixture.tepui("build").succeeds();
    assert!(!first.stderr.contains("guessed") && !first.stderr.contains("fetching"), "{first:?}");
    assert!(!fixture.output("ran").exists() && !fixture.output("configured").exists());
    assert_eq!(value(&fixture, ""), 2);
}

#[test]
fn a_generated_header_that_a_target_forgets_is_waited_for() {
    let fixture = project(
        "executable('app', 'main.c')
         subdir('late')",
    )
    .with("late/meson.build", "custom_target(output: 'v.h', command: ['echo', '#define VALUE 7'], capture: true, build_by_default: true)")
    .with("main.c", format!("#include \"late/v.h\"\n{MAIN}"));
    fixture.build("app");
    assert_eq!(value(&fixture, ""), 7);
}

#[test]
fn a_program_may_have_the_name_of_a_folder_of_headers() {
    let fixture = project("executable('app', 'main.c')")
        .with("app/v.h", "#define VALUE 4\n")
        .with("main.c", format!("#include <app/v.h>\n{MAIN}"));
    assert_eq!(value(&fixture, ""), 4);
}

#[test]
fn the_project_keeps_its_build_type_unless_a_profile_or_an_option_says_otherwise() {
    let fixture = project("").with(
        "meson.build",
        "project('demo', default_options: ['buildtype=debugoptimized', 'my-name=project'])
         message(get_option('optimization'), get_option('debug'), get_option('my-name'), get_option('sysconfdir'))",
    )
    .with("meson_options.txt", "option('my-name', type: 'string', value: 'file')");
    for (arguments, expected) in [
        ("", "2 true project etc"),
        ("--profile release", "3 false project etc"),
        ("--profile release -Ddebug=true -Dmy_name=user", "3 true user etc"),
        ("-Dbuildtype=plain -Dprefix=/usr", "plain false project /etc"),
    ] {
        fixture.tepui(&format!("build {arguments}")).succeeds().says(expected);
    }
}

#[test]
fn messages_are_shown_when_they_change() {
    let fixture = project("message('hello')\nwarning('careful')\nexecutable('app', 'main.c')")
        .with("main.c", "int main(void) { return 0; }");
    fixture.tepui("build").says("hello").says("meson.build:4: careful");
    fixture.edit("main.c", "0", "1");
    assert!(!fixture.tepui("build").succeeds().stderr.contains("hello"));
    fixture.edit("meson.build", "hello", "again");
    fixture.tepui("build").says("again");
}

#[test]
fn files_as_people_save_them_give_the_same_build() {
    let body = "code = '''#if 1\nint x;\n#endif'''\nassert(cc.compiles(code) and code.split('\\n')[0] == '#if 1')
        subdir('süb dir')\nexecutable('app', sources, c_args: '-DVALUE=' + get_option('v'))";
    let fixture = project(body)
        .with("meson.options", "option('v', type: 'string',\n value: '3')\n")
        .with("süb dir/meson.build", "sources = files('ma$n #1.c')\n")
        .with("süb dir/ma$n #1.c", MAIN);
    assert_eq!(value(&fixture, ""), 3);
    for file in ["meson.build", "meson.options", "süb dir/meson.build"] {
        fixture.write(file, format!("\u{feff}{}", fixture.read(file).replace('\n', "\r\n")));
    }
    assert_eq!(fixture.build("").ran(), [""; 0]);
}

#[test]
fn the_prefix_of_an_installation_reaches_the_code_and_build_paths_do_not() {
    let fixture = project(
        "lib = shared_library('v', 'v.c', c_args: '-DPREFIX=\"@0@\"'.format(get_option('prefix')), install: true)
         executable('app', 'main.c', link_with: lib, install: true, install_rpath: '$ORIGIN/../lib')",
    )
    .with("v.c", "const char *v(void) { return PREFIX; }")
    .with("main.c", "#include <stdio.h>\nconst char *v(void);\nint main(void) { puts(v()); }");
    fixture.tepui("install --prefix /opt/x --libdir lib --destdir stage").succeeds();
    fixture.remove(BUILD);
    assert_eq!(fixture.shell("stage/opt/x/bin/app"), "/opt/x\n");
    assert!(fixture.shell("readelf -d stage/opt/x/bin/app").contains("[$ORIGIN/../lib]"));
}

#[test]
fn tests_go_by_either_half_of_a_suite_and_may_run_alone() {
    let fixture = project(
        "alone = ['-c', 'mkdir busy && sleep 0.2 && rmdir busy']
         foreach suite : ['a', 'a', 'b']
           test('same', find_program('sh'), args: alone, suite: suite, is_parallel: false)
         endforeach",
    );
    let passed = |arguments: &str| {
        fixture.tepui(&format!("test --json -j3 {arguments}")).succeeds().count("tests/passed")
    };
    assert_eq!(["", "--suite a", "--suite demo:b", "--suite demo"].map(passed), [3, 2, 1, 3]);
}

#[test]
fn a_test_that_expects_a_status_may_still_skip() {
    let fixture = project(
        "foreach status : ['0', '5', '6', '77']
           test(status, find_program('sh'), args: ['-c', 'exit ' + status], expected_exitcode: 5)
         endforeach",
    );
    let run = fixture.tepui("test --json -k");
    let counts = ["passed", "failed", "skipped"].map(|name| run.count(&format!("tests/{name}")));
    assert_eq!(counts, [1, 2, 1]);
}

#[test]
fn a_cross_build_makes_its_tools_for_this_machine() {
    let fixture = project(
        "tool = executable('tool', 'tool.c', native: true)
         made = custom_target(output: 'v.h', command: tool, capture: true)
         test('app', executable('app', 'main.c', made), should_fail: host_machine.cpu_family() == 'aarch64')",
    )
    .with("tool.c", "#include <stdio.h>\nint main(void) { puts(\"#define VALUE 1\"); }")
    .with("main.c", format!("#include \"v.h\"\n{MAIN}"));
    fixture.tepui("test --toolchain aarch64 -B out").succeeds();
    assert!(fixture.shell("readelf -h out/app").contains("AArch64"));
    assert_eq!(fixture.shell("out/tool"), "#define VALUE 1\n");
}
