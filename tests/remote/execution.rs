//! Remote execution, on a real server. With `-j1`, all but one of the ready actions go there.

use crate::project::slow_project;
use crate::server::Server;
use crate::support::{Fixture, Run, files_below, wait_until};
use rustix::process::Signal;

fn flags(server: &Server) -> String {
    format!("{} --remote-exec -j1", server.flag())
}

fn build(fixture: &Fixture, server: &Server) -> Run {
    fixture.build_exactly(&flags(server))
}

/// Three generators, each with `command`.
fn generators(command: &str) -> Fixture {
    let table = |n| format!("[generate.g{n}]\ncommand = [{command}, '{n}']\nstdout = 'out'\n");
    Fixture::new(&[1, 2, 3].map(table).concat())
}

#[test]
fn workers_and_cores_share_the_compiles_and_agree_to_the_byte() {
    let (fixture, server) = (slow_project(5), Server::casd());
    let run = build(&fixture, &server).quietly();
    assert!((1..=5).contains(&run.remote("executed")), "{}", run.stdout);
    assert_eq!(fixture.status(), 12);

    // What a worker read counts like what a compiler read here.
    fixture.build("-B build/other").ran_nothing();
    fixture.write("early/base.h", "#define BASE 30\n");
    assert_eq!(fixture.value(), 32);
}

#[test]
fn a_meson_projects_commands_run_here_and_their_results_are_shared() {
    let (mut fixture, server) = (Fixture::new("[meson]"), Server::casd());
    fixture.write("f.c", "int f;");
    fixture.write(
        "meson.build",
        "project('p', 'c')
         lib = shared_library('f', 'f.c', soversion: 1)
         foreach name : ['a', 'b', 'c']
           custom_target(output: name, command: ['sh', '-c', 'sleep 0.2; readlink libf.so || echo none'],
                         capture: true, depends: lib, build_by_default: true)
         endforeach",
    );
    let all = "cat build/native-debug/[abc]";
    fixture.build(&format!("{} --remote-write", flags(&server))).quietly();
    assert_eq!(fixture.shell(all), "libf.so.1\n".repeat(3));
    fixture.new_machine("second");
    assert_eq!(fixture.build(&server.flag()).ran(), ["libf.so"]);
    fixture.edit("meson.build", "soversion: 1", "soversion: 2");
    fixture.build(&server.flag());
    assert_eq!(fixture.shell(all), "libf.so.2\n".repeat(3));
}

#[test]
fn inputs_that_no_scan_finds_are_learnt_from_the_worker() {
    let server = Server::casd();
    let fixture = generators("'python3', 'scripts/main.py'")
        .with(
            "scripts/main.py",
            "import os, time, deep.module\ntime.sleep(0.2)\nprint(deep.module.TEXT, sorted(os.listdir('data')))",
        )
        .with("scripts/deep/module.py", "TEXT = 'text'")
        .with("data/name", "");
    let run = build(&fixture, &server).quietly();
    assert!(run.remote("executed") > 0);

    let fixture =
        slow_project(3).with("late/base.h", "#define NAME \"../hidden/deep.h\"\n#include NAME\n");
    fixture.write(
        "hidden/deep.h",
        "#if __has_include(\"extra.h\")\n#define BASE 50\n#else\n#define BASE 60\n#endif\n",
    );
    fixture.write("hidden/extra.h", "");
    assert!(build(&fixture, &server).quietly().remote("executed") > 0);
    assert_eq!(fixture.status(), 52);
}

#[test]
fn a_worker_with_another_compiler_makes_nothing() {
    let (mut fixture, server) = (slow_project(4), Server::casd());
    fixture.script("../tools/cc", "exec /usr/bin/gcc \"$@\"");
    fixture.script("../theirs", "exec /usr/bin/gcc -fno-ident \"$@\"");
    fixture.set("CC", "$ROOT/tools/cc");
    // In a mount namespace of its own, each worker finds that other file at the compiler's path.
    let runner = server.folder().join("buildbox-run-hosttools").display().to_string();
    let mount = format!("mount --bind $ROOT/theirs $ROOT/tools/cc && exec {runner}.real \"$@\"");
    fixture.script("../runner", &format!("exec unshare -rm sh -c '{mount}' sh \"$@\""));
    fixture.shell(&format!("mv {runner} {runner}.real && mv ../runner {runner}"));
    let run = build(&fixture, &server).warns_once("`$ROOT/tools/cc` is not the same on a worker");
    assert_eq!(run.remote("executed"), 0);
}

#[test]
fn a_failure_on_a_worker_is_shown_as_it_would_be_here() {
    let (fixture, server) = (slow_project(3), Server::casd());
    fixture.write("late/base.h", "#error broken\n");
    let run = fixture.tepui(&format!("build -k --json {}", flags(&server))).exits(1).quietly();
    assert_eq!(run.says("late/base.h:1:2: error: #error broken").count("failed"), 3);
}

#[test]
fn an_output_that_names_its_checkout_is_made_here() {
    let run = build(&generators("'sh', '-c', 'sleep 0.2; pwd'"), &Server::casd()).quietly();
    assert!(run.remote("executed") == 0 && run.remote("sent") > 1 << 20);
}

#[test]
fn what_lies_around_the_project_is_not_taken_from_a_worker() {
    let script =
        "import os, time; time.sleep(0.2); print(os.path.exists(os.path.realpath(\"../beside\")))";
    let fixture = generators(&format!("'python3', '-c', '{script}'")).with("../beside", "");
    let run = build(&fixture, &Server::casd()).quietly();
    assert!(run.remote("executed") == 0 && run.remote("sent") > 1 << 20);
}

#[test]
fn copies_of_a_header_are_told_apart_as_they_are_here() {
    let header = "#pragma once\n+ 1\n";
    let fixture = slow_project(0).with("late/one.h", header).with("late/two.h", header);
    fixture.shell("touch -d yesterday late/one.h");
    for n in 0..3 {
        let body = "return 0\n#include <one.h>\n#include <two.h>\n;";
        fixture.write(&format!("parts/p{n}.c"), format!("int part{n}(void) {{ {body} }}"));
    }
    build(&fixture, &Server::casd()).quietly();
    assert_eq!(fixture.status(), 2);
}

#[test]
fn only_what_an_action_reads_is_sent_and_never_the_repository() {
    let server = Server::casd();
    let fixture = generators("'sh', '-c', 'sleep 0.2; ls -a >/dev/null; cat sent .git/config'")
        .with("sent", "is wanted")
        .with(".env", "is unread")
        .with(".git/config", "is private");
    build(&fixture, &server).quietly();
    let stored = files_below(&server.folder().join("store"))
        .into_iter()
        .filter_map(|file| std::fs::read(file).ok());
    assert_eq!(stored.filter(|blob| blob.starts_with(b"is ")).collect::<Vec<_>>(), [b"is wanted"]);
}

#[test]
fn a_server_that_dies_under_its_actions_costs_one_warning() {
    let server = Server::casd();
    // Only on a worker does it take long.
    let fixture = generators(
        "'sh', '-c', 'case $PWD in */tepui-server-*) sleep 20;; esac; sleep 0.5; echo $0'",
    );
    let is_working = || files_below(server.folder()).iter().any(|file| file.ends_with("out"));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until(is_working);
            server.signal(Signal::KILL);
        });
        assert_eq!(build(&fixture, &server).warns_once("the remote server").ran().len(), 3);
    });
}
