//! `tepui cache export` and `import`.

use crate::project::project;
use crate::server::Server;
use crate::support::Fixture;

fn keys(fixture: &Fixture) -> u64 {
    fixture.tepui("cache stats --json").events()[0]["keys"].as_u64().unwrap()
}

#[test]
fn a_bundle_has_what_the_build_used_and_no_more() {
    let mut fixture = project(2);
    fixture.build("");
    let used = keys(&fixture);
    fixture.edit("parts/p0.c", "+ 0", "+ 1");
    fixture.build("");
    fixture.build("--profile release");
    fixture
        .tepui("cache export $ROOT/new/bundle")
        .succeeds()
        .says(&format!("exported {used} results"));
    fixture.new_machine("second");
    fixture
        .tepui("cache import $ROOT/new/bundle")
        .succeeds()
        .says(&format!("imported {used} results"));
    assert_eq!(keys(&fixture), used);
    fixture.build_exactly("").ran_nothing();

    // A build that only restored passes on as much.
    fixture.tepui("cache export again").succeeds().says(&format!("exported {used} results"));
    fixture.write("early/base.h", "#define BASE 30\n");
    assert_eq!(fixture.value(), 33);
}

#[test]
fn results_that_only_the_build_folder_has_are_exported_and_uploaded() {
    let (mut fixture, server) = (project(2), Server::casd());
    fixture.build("--no-cache");
    fixture.tepui("cache export $ROOT/bundle").succeeds();
    fixture.shell("rm -r $TEPUI_CACHE");
    fixture.build(&format!("{} --remote-write", server.flag())).quietly();
    fixture.new_machine("second");
    fixture.build(&server.flag()).ran_nothing();
    fixture.new_machine("third");
    fixture.tepui("cache import $ROOT/bundle").succeeds();
    fixture.build("").ran_nothing();
}

#[test]
fn what_is_not_there_is_named() {
    let fixture = project(1);
    fixture.tepui("cache export bundle").exits(2).says("there is no build in");
    fixture.tepui("cache import bundle").exits(2).says("cannot read `bundle`");
    fixture.tepui("cache import main.c").exits(2).says("cannot import `main.c`");
}

#[test]
fn a_damaged_bundle_adds_all_its_results_or_none() {
    let mut fixture = project(1);
    fixture.build("");
    fixture.tepui("cache export bundle").succeeds();
    let (packed, used) = (std::fs::read(fixture.path("bundle")).unwrap(), keys(&fixture));
    let (mut random, mut refused) = (fastrand::Rng::with_seed(1), 0);
    for round in 0..60 {
        let mut bytes =
            if round % 2 == 0 { packed.clone() } else { zstd::decode_all(&packed[..]).unwrap() };
        let at = random.usize(..bytes.len());
        if random.bool() {
            bytes.truncate(at)
        } else {
            bytes[at] ^= random.u8(1..)
        }
        fixture.write(
            "damaged",
            if round % 2 == 0 { bytes } else { zstd::encode_all(&bytes[..], 1).unwrap() },
        );
        fixture.set("TEPUI_CACHE", &format!("$ROOT/cache{round}"));
        let status = fixture.tepui("cache import damaged").status;
        assert!([(Some(0), used), (Some(2), 0)].contains(&(status, keys(&fixture))), "{round}");
        fixture.tepui("cache verify").says("dropped 0");
        refused += usize::from(status == Some(2));
    }
    assert!(refused > 40, "{refused}");
}
