//! What is wrong or unsupported is an error with its place, and only once it is reached.

use super::project;

#[test]
fn wording() {
    let error = |(body, arguments): (&str, &str)| {
        let fixture = project(body)
            .with("main.c", "")
            .with("lib.rs", "")
            .with("t.in", "ok\n#mesondefine A B\n");
        let run = fixture.tepui(&format!("build {arguments}")).exits(2);
        run.stderr
            .lines()
            .filter(|line| !line.starts_with('['))
            .map(|line| format!("{line}\n"))
            .collect::<String>()
    };
    let errors = [
        ("x = [1, 2", ""),
        ("executible('app')", ""),
        ("executable('app', 'mian.c')", ""),
        ("executable('app', 'main.c', dependency: [])", ""),
        ("static_library('app', 'lib.rs')", ""),
        ("add_languages('rust')", ""),
        ("import('gnome').mkenums()", ""),
        ("dependency('no-such', version: '>= 2')", ""),
        ("configure_file(input: 't.in', output: 't', configuration: {})", ""),
        ("executable('app', 'main.c')\nexecutable('app', 'main.c')", ""),
        ("custom_target(output: '../out', command: 'true')", ""),
        ("", "-Dwerorr=true"),
        ("", "-Dbuildtype=fast"),
    ];
    insta::assert_snapshot!(errors.map(error).join("\n"));
}

#[test]
fn misspelt_and_reserved_names_are_refused() {
    for (body, arguments, message) in [
        ("", "-Db_ltoo=true", "unknown option `b_ltoo`"),
        ("executable('app', linker_args: [])", "", "no keyword `linker_args`"),
        ("executable('.tepui/state')", "", "for itself"),
        ("configure_file(output: 'compile_commands.json', configuration: {})", "", "for itself"),
        (
            "configure_file(output: 'a', configuration: {})\ncustom_target(output: 'a', command: 'true')",
            "",
            "configured file too",
        ),
    ] {
        project(body).tepui(&format!("build {arguments}")).exits(2).says(message);
    }
}

#[test]
fn what_is_not_reached_is_no_error() {
    let fixture =
        project("rust = import('rust')\nif false\n add_languages('rust')\n jar('x')\nendif");
    fixture.build("");
}

#[test]
fn an_optional_subproject_does_not_hide_what_is_unsupported() {
    let fixture = project("subproject('sub', required: false)")
        .with("subprojects/sub/meson.build", "project('sub', 'rust')");
    fixture.tepui("build").exits(2).says("does not support the language `rust`");
    fixture.write(
        "subprojects/sub/meson.build",
        "project('sub')\ninstall_data('meson.build')\nerror('broken')",
    );
    let run = fixture
        .tepui("install --destdir stage")
        .succeeds()
        .says("going on without the subproject `sub`: broken");
    assert!(!run.stdout.contains("installed"));
}

#[test]
fn a_command_cannot_write_into_the_sources() {
    let fixture = project("run_command('touch', 'stray', check: true)");
    fixture.tepui("build").exits(2).says("Permission denied");
    assert!(!fixture.path("stray").exists());
}

#[test]
fn long_chains_are_refused() {
    for link in
        ["d = declare_dependency(dependencies: d)", "d = static_library(f'l@i@', link_with: d)"]
    {
        let fixture = project(&format!("d = []\nforeach i : range(100000)\n{link}\nendforeach"));
        fixture.tepui("build").exits(2).says("past the limit of 500");
    }
}
