//! The cache's limit, its collection and its checks.

use crate::support::{BUILD, Fixture, files_below};

/// `-D n=N` makes another megabyte of output.
fn project() -> Fixture {
    Fixture::new(
        "[option.n]\ntype = 'integer'\n[generate.g]\ncommand = ['sh', '-c', 'yes ${option.n} | head -c 1M']\nstdout = 'data'",
    )
}

fn size(fixture: &Fixture) -> u64 {
    fixture.tepui("cache stats --json").succeeds().events()[0]["bytes"].as_u64().unwrap()
}

#[test]
fn default_limit_is_finite() {
    project().tepui("cache stats").succeeds().says("0 B of 10.0 GiB");
}

#[test]
fn builds_keep_the_cache_under_its_limit() {
    let mut fixture = project();
    fixture.set("TEPUI_CACHE_LIMIT", "4M");
    for n in 0..10 {
        fixture.build(&format!("-Dn={n}"));
        assert!((1 << 20..=4 << 20).contains(&size(&fixture)));
    }
    assert_eq!(fixture.build("-Dn=8").count("cached"), 1);
}

#[test]
fn least_recently_used_goes_first() {
    let fixture = project();
    for n in [1, 2, 3, 1] {
        fixture.build(&format!("-Dn={n}"));
    }
    fixture.tepui("cache gc --cache-limit 2500K").succeeds().says("freed 1.0 MiB");
    assert_eq!([3, 1, 2].map(|n| fixture.build(&format!("-Dn={n}")).count("cached")), [1, 1, 0]);
}

#[test]
fn verify_drops_what_is_corrupt() {
    let fixture = project();
    fixture.build("");
    fixture.tepui("cache verify").succeeds().says("dropped 0");
    let blob = files_below(&fixture.root.join("cache/v1/blobs"))
        .into_iter()
        .max_by_key(|file| file.metadata().unwrap().len())
        .unwrap();
    std::fs::write(&blob, "other").unwrap();
    fixture.tepui("cache verify").succeeds().says("dropped 2");
    assert!(!blob.exists());
}

#[test]
fn editing_a_restored_output_does_not_reach_the_cache() {
    let fixture = project();
    for _ in 0..3 {
        fixture.build("");
        fixture.assert_clean("");
        fixture.shell(&format!("echo more >> {BUILD}/gen/g/data"));
    }
    fixture.tepui("cache verify").says("dropped 0");
}

#[test]
fn no_cache_neither_reads_nor_writes() {
    let fixture = project();
    fixture.build("--no-cache");
    assert!(!fixture.root.join("cache").exists());
    fixture.build("-Dn=1");
    assert_eq!(fixture.build("-Dn=1 --no-cache -B other").ran(), ["g"]);
}
