//! The commands around a build, each with the real tools that read its output.

#[path = "../support/mod.rs"]
mod support;

mod doctor;
mod editors;
mod graph;
mod guides;
mod init;
mod options;
mod package;
mod report;
mod watch;

use serde_json::Value;
use support::Fixture;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const MAIN: &str = "int main(void) { return 0; }\n";

/// A project folder with nothing in it.
fn empty() -> Fixture {
    let fixture = Fixture::new("");
    fixture.remove("tepui.toml");
    fixture
}

/// The event with which a command that builds nothing ends.
#[track_caller]
fn answer(fixture: &Fixture, arguments: &str, status: i32) -> Value {
    fixture.tepui(&format!("{arguments} --json")).exits(status).events().pop().unwrap()
}

/// The text under `key` in each object of an array.
fn each<'a>(objects: &'a Value, key: &str) -> Vec<&'a str> {
    objects.as_array().unwrap().iter().map(|object| object[key].as_str().unwrap()).collect()
}

/// Lets a recipe outside the checkout find the archives that `scripts/setup` fetched.
fn share_downloads(fixture: &Fixture) {
    fixture.write("../.tepui/config.toml", format!("downloads = '{ROOT}/cache'\noffline = true\n"));
}
