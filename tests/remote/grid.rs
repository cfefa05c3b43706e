//! BuildGrid with two workers. `scripts/test-remote grid` runs these.

use crate::server::Server;
use crate::support::{Fixture, assert_same_outputs, wait_until};
use rustix::process::Signal;

const RECIPE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/nir");

#[test]
#[ignore = "it needs BuildGrid, and takes minutes"]
fn nir_survives_the_death_of_a_worker_and_is_then_in_the_cache() {
    let (fixture, grid) = (Fixture::new(""), Server::start("grid", &[]));
    let workers = [grid.add_worker(), grid.add_worker()];
    let nir = |flags: &str| fixture.build(&format!("-C {RECIPE} {flags}"));
    let finished = |worker: &Server| worker.log().matches("Runner exited").count();
    let remote = format!("{} --remote-timeout 30", grid.flag());
    let run = std::thread::scope(|scope| {
        scope.spawn(|| {
            wait_until(|| finished(&workers[0]) >= 5);
            workers[0].signal(Signal::KILL);
        });
        nir(&format!("{remote} --remote-exec --remote-write --remote-jobs 4 -j1 -B grid"))
    });
    println!("{}", run.stdout.lines().rev().take(2).collect::<Vec<_>>().join("\n"));
    assert!(run.remote("executed") > 20 && finished(&workers[1]) > finished(&workers[0]));
    nir("--plain --no-cache -B plain");
    assert_same_outputs(&fixture.path("grid"), &fixture.path("plain"));

    nir(&format!("{remote} --remote-objects --cache empty -B fresh")).quietly().ran_nothing();
    assert_same_outputs(&fixture.path("fresh"), &fixture.path("plain"));
}
