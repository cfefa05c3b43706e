//! The cache, on a real server.

use crate::project::{noise, project};
use crate::server::Server;
use crate::support::{BUILD, Fixture, files_below};

/// A new machine, and a server that has the results of another.
fn warm(mut fixture: Fixture) -> (Fixture, Server) {
    let server = Server::casd();
    fixture.build(&format!("{} --remote-write", server.flag())).quietly();
    fixture.new_machine("second");
    (fixture, server)
}

#[test]
fn a_new_machine_runs_nothing_and_needs_few_calls() {
    let (fixture, server) = warm(project(40));
    let run = fixture.build(&server.flag()).quietly().ran_nothing();
    assert!(run.remote("hits") > 44 && run.remote("calls") <= 6, "{}", run.stdout);
    assert_eq!((run.count("cached"), fixture.status(), fixture.objects()), (44, 12, 0));
    assert_eq!(fixture.build("").count("fresh"), 44);
    fixture.tepui("build -n").succeeds().says("Up to date: 44 fresh");

    fixture.build_exactly(&server.flag()).quietly().ran_nothing();
    // What was downloaded is in the local cache too.
    fixture.build("-B build/other").ran_nothing();
}

#[test]
fn objects_come_when_an_action_or_the_user_needs_them() {
    let (fixture, server) = warm(project(3));
    fixture.build(&format!("{} app parts/p1.c", server.flag())).ran_nothing();
    assert_eq!(fixture.objects(), 1);
    fixture.edit("parts/p0.c", "+ 0", "+ 5");
    let run = fixture.build(&server.flag()).quietly();
    assert_eq!(run.ran(), ["bin/app", "lib/libparts.a", "parts/p0.c"]);
    assert_eq!(["ran", "cached", "fresh"].map(|name| run.count(name)), [3, 2, 2]);
    fixture.assert_clean("");
    assert_eq!(fixture.status(), 17);
}

#[test]
fn objects_left_on_a_server_that_is_gone_are_compiled() {
    let (fixture, server) = warm(project(3));
    fixture.build(&server.flag());
    drop(server);
    fixture.edit("parts/p0.c", "+ 0", "+ 5");
    assert_eq!(fixture.value(), 17);
}

#[test]
fn what_was_observed_elsewhere_must_hold_here() {
    let (mut fixture, server) = warm(project(1));
    type Change = fn(&Fixture);
    let changes: [(Change, i32); 4] = [
        (|fixture| fixture.edit_keeping_mtime("late/base.h", "10", "20"), 22),
        (|fixture| fixture.write("early/base.h", "#define BASE 30\n"), 32),
        (|fixture| fixture.edit("offset.py", "2", "3"), 33),
        (|fixture| fixture.script("../tools/as", "exec /usr/bin/as \"$@\""), 33),
    ];
    for (at, (change, status)) in changes.into_iter().enumerate() {
        fixture.new_machine(&format!("machine{at}"));
        change(&fixture);
        let run = fixture.build_exactly(&format!("{} --remote-write", server.flag())).quietly();
        assert!(run.ran().contains(&"parts/p0.c".into()), "{at}");
        assert_eq!(fixture.status(), status);
    }
    // The key has several results now, and the first is still among them.
    fixture.project = fixture.root.join("second");
    fixture.remove("../tools/as");
    fixture.new_machine("last");
    fixture.build_exactly(&server.flag()).ran_nothing();
}

#[test]
fn writing_sends_what_was_built_before_and_sends_it_once() {
    let (mut fixture, server) = (project(2), Server::casd());
    let write = format!("{} --remote-write", server.flag());
    fixture.build(&server.flag());
    assert!(fixture.build(&write).ran_nothing().remote("uploaded") > 6);
    assert_eq!(fixture.build(&write).remote("uploaded"), 0);
    fixture.new_machine("second");
    fixture.build(&server.flag()).ran_nothing();
}

#[test]
fn several_profiles_share_one_server() {
    let (mut fixture, server) = (project(2), Server::casd());
    let flags = format!("{} --profile debug --profile release", server.flag());
    fixture.build(&format!("{flags} --remote-write")).quietly();
    fixture.new_machine("second");
    assert_eq!(fixture.build(&flags).ran_nothing().count("cached"), 12);
    fixture.edit("parts/p0.c", "+ 0", "+ 5");
    assert_eq!(fixture.build(&flags).quietly().count("ran"), 6);
    fixture.assert_clean("");
}

#[test]
fn a_generator_gets_the_objects_behind_what_it_uses() {
    let fixture = project(2).with("seed", "1");
    fixture.build("");
    let object = files_below(&fixture.output("obj/lib")).remove(0);
    let object = object.strip_prefix(fixture.output("")).unwrap().display();
    let table = format!(
        "[generate.copy]\ncommand = ['cat', 'seed', '${{out}}/../../{object}']\n\
         uses = ['app']\nstdout = 'copy'\n[probe.stdio]"
    );
    fixture.edit("tepui.toml", "[probe.stdio]", &table);
    let (fixture, server) = warm(fixture);
    fixture.write("seed", "2");
    assert_eq!(fixture.build(&server.flag()).quietly().ran(), ["copy"]);
    fixture.assert_clean("");
}

#[test]
fn a_result_is_found_without_the_index() {
    let (fixture, server) = warm(project(2));
    // The index goes by the project's name.
    fixture.edit("tepui.toml", "name = 'test'", "name = 'renamed'");
    fixture.build_exactly(&server.flag()).quietly().ran_nothing();
}

#[test]
fn a_blob_past_the_batch_limit_is_streamed() {
    let (fixture, server) = warm(noise(9 << 20));
    assert!(
        fixture.build_exactly(&server.flag()).quietly().ran_nothing().remote("received") > 9 << 20
    );
}

#[test]
fn outputs_are_compressed_even_if_the_server_offers_no_compression() {
    let table = "[generate.g]\ncommand = ['sh', '-c', 'yes | head -c 9M']\nstdout = 'data'";
    let (fixture, server) = warm(Fixture::new(table));
    assert!(fixture.build_exactly(&server.flag()).ran_nothing().remote("received") < 50_000);
}

#[test]
fn many_large_outputs_of_one_action_do_not_block_each_other() {
    let script = "import random, sys\nfor n in range(6): open(f'{sys.argv[1]}/{n}', 'wb').write(random.Random(n).randbytes(9 << 20))";
    let table = format!(
        "[generate.g]\ncommand = ['python3', '-c', {script:?}, '${{out}}']\noutputs = ['1']"
    );
    let (fixture, server) = warm(Fixture::new(&table));
    fixture.build_exactly(&server.flag()).quietly().ran_nothing();
}

#[test]
fn no_cache_and_offline_leave_the_server_alone() {
    let (fixture, server) = warm(project(1));
    for flag in ["--no-cache", "--offline"] {
        let run = fixture.build(&format!("{} {flag} -B ./{flag}", server.flag()));
        assert!(run.count("cached") == 0 && !run.stdout.contains("\"remote\""), "{flag}");
    }
}

#[test]
fn random_histories_on_several_machines_end_like_clean_builds() {
    let (mut fixture, server) = warm(project(3));
    let mut random = fastrand::Rng::with_seed(7);
    let (mut base, mut offset, mut own, mut hits) = (10, 2, 0, 0);
    for step in 0..30 {
        match random.u8(..8) {
            0 | 1 => fixture.new_machine(&format!("machine{step}")),
            2 => base = random.i32(1..3) * 10,
            3 => offset = random.i32(2..4),
            4 | 5 => own = random.i32(0..2),
            6 => _ = fixture.shell(&format!("rm -rf {BUILD}/{}", ["obj", "lib", "gen"][step % 3])),
            _ => _ = fixture.shell("rm -rf \"$TEPUI_CACHE\""),
        }
        fixture.write("late/base.h", format!("#define BASE {base}\n"));
        fixture.write("offset.py", format!("OFFSET = {offset}\n"));
        let body = format!("int part0(void) {{ return BASE + OFFSET + {own}; }}");
        fixture.write("parts/p0.c", format!("#include <base.h>\n#include \"table.h\"\n{body}\n"));
        let usage = ["", "--remote-write", "--remote-write", "--remote-exec -j1", "--offline"];
        let flags = format!("{} {}", server.flag(), random.choice(usage).unwrap());
        hits += fixture.build(&flags).quietly().count("cached");
        assert_eq!(fixture.status(), base + offset + own, "step {step}");
        fixture.build(&flags).ran_nothing();
        if step % 5 == 4 {
            fixture.build_exactly(&flags);
        }
    }
    assert!(hits > 30, "{hits}");
}
