//! Servers with limits, and servers that are down, slow, full or wrong.

use crate::mock::{Mock, hang};
use crate::project::{noise, project, slow_project};
use crate::server::free_port;
use crate::support::{Fixture, Run, wait_until};
use bazel_remote_apis::build::bazel::remote::execution::v2::*;
use bazel_remote_apis::google::{protobuf, rpc};
use prost::Message;
use std::process::Stdio;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;
use tonic::{Code, Status};

fn write(fixture: &Fixture, mock: &Mock) -> Run {
    fixture.build(&format!("{} --remote-write", mock.flag()))
}

fn warm(mut fixture: Fixture, mock: Mock) -> (Fixture, Mock) {
    write(&fixture, &mock).quietly();
    fixture.new_machine("second");
    (fixture, mock)
}

/// An object or a program, as a server without compression gets it.
fn is_binary(blob: &[u8]) -> bool {
    zstd::decode_all(blob).is_ok_and(|plain| plain.starts_with(b"\x7fELF"))
}

fn with(change: impl FnOnce(&mut CacheCapabilities)) -> Mock {
    let mock = Mock::new();
    change(&mut mock.state().capabilities);
    mock
}

#[test]
fn batch_limits_and_compression_are_honoured() {
    for compressors in [vec![], vec![compressor::Value::Zstd as i32]] {
        for fixture in [project(8), noise(2 << 20)] {
            let mock = with(|offered| {
                offered.max_batch_total_size_bytes = 8000;
                offered.supported_compressors = compressors.clone();
                offered.supported_batch_update_compressors = compressors.clone();
            });
            let (fixture, mock) = warm(fixture, mock);
            fixture.build_exactly(&mock.flag()).quietly().ran_nothing();
            let kind = if compressors.is_empty() { "/blobs/" } else { "/compressed-blobs/" };
            assert!(mock.calls("uploads/") > 0 && mock.calls(&format!("main{kind}")) > 0);
            assert_eq!(mock.calls(kind), mock.calls("blobs/"));
        }
    }
}

#[test]
fn a_blob_past_the_servers_limit_stays_at_home() {
    let (fixture, mock) =
        warm(noise(200_000), with(|offered| offered.max_cas_blob_size_bytes = 100_000));
    assert_eq!(fixture.build_exactly(&mock.flag()).quietly().ran(), ["noise"]);
}

#[test]
fn a_server_without_the_needed_capabilities_is_left_alone() {
    let mock = with(|offered| offered.digest_functions = vec![digest_function::Value::Md5 as i32]);
    write(&project(1), &mock).warns_once("does not offer SHA-256");
    assert_eq!(mock.calls(""), 1);
    let mock = with(|offered| offered.action_cache_update_capabilities = Some(Default::default()));
    write(&project(1), &mock).warns_once("takes no results");
    assert_eq!(mock.calls("Update"), 0);
}

#[test]
fn a_server_that_is_down_costs_one_warning() {
    let flags = format!("--remote grpc://127.0.0.1:{} --remote-write --remote-exec", free_port());
    let run = project(3).build_exactly(&flags).warns_once("Connection refused");
    assert_eq!(run.remote("calls"), 3);
}

#[test]
fn a_server_that_hangs_in_any_call_is_given_up() {
    let reading = ["GetCapabilities", "GetActionResult", "BatchReadBlobs", "Read"];
    for stuck in reading.into_iter().chain(["FindMissingBlobs", "Write", "UpdateActionResult"]) {
        let mock = with(|offered| offered.max_batch_total_size_bytes = 100_000);
        let is_read = reading.contains(&stuck);
        let (fixture, mock) =
            if is_read { warm(noise(150_000), mock) } else { (noise(150_000), mock) };
        mock.before_each(move |method, _| if method == stuck { hang() } else { Ok(()) });
        let flags = format!("{} --remote-write --remote-timeout 1", mock.flag());
        assert_eq!(
            fixture.build_exactly(&flags).warns_once("too slow").ran(),
            ["noise"],
            "{stuck}"
        );
    }
}

#[test]
fn a_server_that_is_always_a_little_late_is_given_up() {
    let mock = Mock::new();
    mock.before_each(|_, _| {
        std::thread::sleep(Duration::from_millis(1100));
        Ok(())
    });
    project(20).build(&format!("{} --remote-timeout 1", mock.flag())).warns_once("too slow");
    assert!(mock.calls("") <= 2, "{:?}", mock.state().calls);
}

#[test]
fn no_action_waits_for_an_upload_and_an_interrupt_ends_the_wait() {
    let (fixture, mock) = (project(2), Mock::new());
    mock.before_each(|method, _| if method == "FindMissingBlobs" { hang() } else { Ok(()) });
    let mut build =
        fixture.command(&format!("build {} --remote-write --remote-timeout 999", mock.flag()));
    let mut build = build.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    wait_until(|| fixture.output("bin/app").exists() && mock.calls("FindMissingBlobs") == 1);
    fixture.shell(&format!("kill -INT {}", build.id()));
    wait_until(|| build.try_wait().unwrap().is_some());
    assert_eq!(fixture.value(), 12);
}

#[test]
fn a_full_server_is_still_read() {
    let (fixture, mock) = warm(project(3), Mock::new());
    mock.before_each(|method, _| match method.contains("Update") {
        true => Err(Status::resource_exhausted("the disk is full")),
        false => Ok(()),
    });
    fixture.edit("parts/p0.c", "+ 0", "+ 1");
    assert_eq!(write(&fixture, &mock).warns_once("the disk is full").count("ran"), 3);
    fixture.assert_clean("");
}

#[test]
fn a_passing_failure_is_tried_again() {
    let (fixture, mock) = warm(project(1), Mock::new());
    let calls = AtomicUsize::new(0);
    // A `RetryInfo` with a delay of one nanosecond.
    let info =
        protobuf::Any { type_url: "x/google.rpc.RetryInfo".into(), value: vec![10, 2, 16, 1] };
    let details = rpc::Status { details: vec![info], ..Default::default() }.encode_to_vec();
    mock.before_each(move |_, _| match calls.fetch_add(1, Ordering::Relaxed) {
        0 => Err(Status::unavailable("starting")),
        2 => Err(Status::with_details(Code::ResourceExhausted, "busy", details.clone().into())),
        _ => Ok(()),
    });
    fixture.build_exactly(&mock.flag()).quietly().ran_nothing();
}

#[test]
fn evicted_blobs_are_made_again_and_sent_again() {
    let mock = with(|offered| offered.max_batch_total_size_bytes = 1500);
    let (mut fixture, mock) = warm(project(3), mock);
    mock.state().blobs.retain(|_, blob| !is_binary(blob));
    assert_eq!(write(&fixture, &mock).quietly().ran(), ["bin/app", "main.c"]);
    fixture.build_exactly(&format!("{} --remote-write", mock.flag())).quietly();
    fixture.new_machine("third");
    fixture.build_exactly(&mock.flag()).ran_nothing();
}

#[test]
fn wrong_bytes_never_reach_an_output() {
    for limit in [0, 400] {
        let (fixture, mock) =
            warm(project(2), with(|offered| offered.max_batch_total_size_bytes = limit));
        let mut state = mock.state();
        state.blobs.values_mut().filter(|blob| is_binary(blob)).for_each(|blob| blob[99] ^= 1);
        drop(state);
        fixture.build_exactly(&mock.flag()).warns_once("building a result here");
    }
}

#[test]
fn the_result_of_another_action_is_refused() {
    let (fixture, mock) = warm(project(2), Mock::new());
    let results = std::mem::take(&mut mock.state().results);
    let others = results.values().cycle().skip(1).cloned();
    mock.state().results = results.keys().cloned().zip(others).collect();
    assert_eq!(
        fixture.build_exactly(&mock.flag()).warns_once("another action's").count("cached"),
        0
    );
}

#[test]
fn a_result_cannot_write_outside_the_build_folder() {
    let (fixture, mock) = warm(noise(10), Mock::new());
    let mut state = mock.state();
    for (key, mut result) in state.results.clone() {
        let pack =
            zstd::decode_all(&state.blobs[&result.stdout_digest.take().unwrap().hash][..]).unwrap();
        let mut pack = pack[..pack.len() - 32].to_vec();
        let at = memchr::memmem::find(&pack, b"gen/noise/data").unwrap();
        pack[at..at + 14].copy_from_slice(b"../../escaping");
        pack.extend(blake3::hash(&pack).as_bytes());
        result.stdout_raw = zstd::encode_all(&pack[..], 1).unwrap();
        state.results.insert(key, result);
    }
    drop(state);
    fixture.build_exactly(&mock.flag()).warns_once("has the files of another");
    assert!(!fixture.path("escaping").exists());
}

#[test]
fn random_damage_on_the_server_changes_no_output() {
    let (mut fixture, mock) =
        warm(project(2), with(|offered| offered.max_batch_total_size_bytes = 1500));
    let (sound, clean) = (mock.state().blobs.clone(), fixture.clean_outputs(""));
    let (mut random, mut cached, mut ran) = (fastrand::Rng::with_seed(1), 0, 0);
    for round in 0..12 {
        let mut blobs = sound.clone();
        blobs.retain(|_, blob| {
            match (random.u8(..16), random.usize(..blob.len())) {
                (0, at) => blob[at] ^= 0x10,
                (1, at) => blob.truncate(at),
                (2, _) => blob.push(0),
                (kind, _) => return kind != 3,
            }
            true
        });
        mock.state().blobs = blobs;
        fixture.new_machine(&format!("machine{round}"));
        let run = fixture.build(&format!("{} --remote-objects", mock.flag()));
        assert!(run.warnings().len() <= 1);
        fixture.assert_matches(&clean, "");
        (cached, ran) = (cached + run.count("cached"), ran + run.count("ran"));
    }
    assert!(cached > 0 && ran > 0, "{cached} {ran}");
}

#[test]
fn a_queue_without_workers_costs_one_warning() {
    let mock = Mock::new();
    mock.before_each(|method, _| if method == "WaitExecution" { hang() } else { Ok(()) });
    let run = slow_project(4)
        .build_exactly(&format!("{} --remote-exec -j1 --remote-timeout 10", mock.flag()));
    assert_eq!(run.warns_once("do not finish actions in time").remote("executed"), 0);
    assert!(mock.calls("WaitExecution") > 0);
}
