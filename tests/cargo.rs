//! `tepui::cargo` under the real Cargo.

mod support;

use std::path::Path;
use std::process::Command;
use support::{Fixture, Run};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
const AARCH64: &str = "aarch64-unknown-linux-gnu";
/// Set where this program runs as a crate's build script.
const AS_SCRIPT: &str = "TEPUI_TEST_AS_BUILD_SCRIPT";
/// The test that such a crate's `build.rs` hands over to, which spares compiling tepui again.
const SCRIPT: &str = "a_crate_links_a_library_and_reruns_only_for_its_inputs";

const RECIPE: &str = "[project]\nname = 'native'
[library.high]\nsources = ['high/*.c']\ninclude = ['first', 'second']\nprivate.uses = ['low']\nflags.link = ['-lm']
[library.low]\nsources = ['low.cpp']";

const HIGH: &str = "#include <math.h>\n#include <value.h>\nint low(void);
#ifdef NDEBUG\n#define BASE 100\n#else\n#define BASE 0\n#endif
int high(void) { return BASE + VALUE + (int)cbrt(low()); }";

fn with_cargo() -> Fixture {
    let mut fixture = Fixture::new("");
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    // A folder with another Rust's `cargo` and `rustc`, such as one that has more targets.
    let toolchain = std::env::var("TEPUI_TEST_RUST").unwrap_or(toolchain.display().to_string());
    fixture.set("PATH", &format!("{toolchain}:/usr/bin:/bin"));
    fixture.set("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
    fixture.set(
        "CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER",
        "qemu-aarch64 -L /usr/aarch64-linux-gnu",
    );
    fixture
}

fn small_crate() -> Fixture {
    let script = format!(
        "fn main() {{ let mut test = std::process::Command::new({:?});
         test.args(['--exact', '{SCRIPT}', '--nocapture', '-q']).env('{AS_SCRIPT}', '1');
         assert!(test.status().unwrap().success()); }}",
        std::env::current_exe().unwrap()
    );
    with_cargo()
        .with("Cargo.toml", "[package]\nname = 'app'\nedition = '2021'\n")
        .with("build.rs", script.replace('\'', "\""))
        .with(
            "src/main.rs",
            "extern \"C\" { fn high() -> i32; }\nfn main() { print!(\"{}\", unsafe { high() }) }",
        )
        .with("native/tepui.toml", RECIPE)
        .with("native/high/high.c", HIGH)
        .with("native/second/value.h", "#define VALUE 10")
        .with(
            "native/low.cpp",
            "#include <string>\nextern \"C\" int low() { return std::stoi(\"9\"); }",
        )
}

fn cargo(fixture: &Fixture, arguments: &str) -> Run {
    fixture.finish(fixture.program("/usr/bin/env").arg("cargo").args(arguments.split(' ')))
}

#[test]
fn a_crate_links_a_library_and_reruns_only_for_its_inputs() {
    if std::env::var_os(AS_SCRIPT).is_some() {
        let build = tepui::cargo::Build::new("native");
        let is_exact = std::env::var_os("RERUN_ALWAYS").is_some();
        let built = if is_exact { build.rerun_always() } else { build }.link("high");
        return assert!(built.folder.starts_with(std::env::var("OUT_DIR").unwrap()));
    }
    let mut fixture = small_crate();
    let value = |fixture: &Fixture| cargo(fixture, "run").succeeds().stdout;
    assert_eq!(value(&fixture), "12");
    fixture.write("README.md", "read by nobody");
    cargo(&fixture, "build -v").succeeds().says("Fresh app");

    fixture.write(
        "native/first/value.h",
        "#define VALUE (20 + EXTRA)\n#ifndef EXTRA\n#define EXTRA 0\n#endif",
    );
    assert_eq!(value(&fixture), "22");
    fixture.set("CFLAGS", "-DEXTRA=5");
    assert_eq!(value(&fixture), "27");
    assert_eq!(cargo(&fixture, "run --release").succeeds().stdout, "127");
    assert!(!fixture.path("native/build").exists());

    fixture.write("native/high/new.c", "\nthis is no C");
    cargo(&fixture, "build").exits(101).says("new.c:2").says("tepui cannot build `high`");
}

#[test]
fn a_backdated_edit_is_seen_if_it_reruns_always() {
    let mut fixture = small_crate();
    fixture.set("RERUN_ALWAYS", "1");
    assert_eq!(cargo(&fixture, "run").succeeds().stdout, "12");
    fixture.edit_keeping_mtime("native/second/value.h", "10", "30");
    assert_eq!(cargo(&fixture, "run").succeeds().stdout, "32");
}

#[test]
fn the_toolchain_follows_the_target() {
    let fixture = small_crate();
    let script = |target: &str| {
        let mut script: Command = fixture.program(std::env::current_exe().unwrap());
        script.args(["--exact", SCRIPT, "--nocapture"]).env(AS_SCRIPT, "1");
        script.envs([("TARGET", target), ("HOST", "host"), ("OPT_LEVEL", "0"), ("DEBUG", "true")]);
        fixture.finish(script.env("OUT_DIR", fixture.root.join("out")))
    };
    script(AARCH64).succeeds().says("cargo::rustc-link-lib=static:+verbatim=liblow.a");
    assert!(fixture.shell("readelf -h ../out/*/lib/liblow.a").contains("AArch64"));
    script("wasm32-wasip1").exits(101).says("name a toolchain file in `TEPUI_TOOLCHAIN`");
}

#[test]
#[ignore = "needs Rust's standard library for aarch64"]
fn cross_crate_runs() {
    let run = cargo(&small_crate(), &format!("run --target {AARCH64}"));
    assert_eq!(run.succeeds().stdout, "12");
}

fn run_example(arguments: &str) {
    let mut fixture = with_cargo();
    let home = std::env::var("CARGO_HOME").unwrap_or(std::env::var("HOME").unwrap() + "/.cargo");
    fixture.set("CARGO_HOME", &home);
    fixture.set("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/nir-from-rust"));
    fixture.shell(&format!(
        "tar c -C '{CHECKOUT}/examples/nir-from-rust' --exclude=./target . | tar x
         cp '{CHECKOUT}/Cargo.lock' .
         sed -i 's|[.][.]/[.][.]|{CHECKOUT}|' Cargo.toml build.rs"
    ));
    cargo(&fixture, arguments)
        .succeeds()
        .says("NIR knows vec4, and has libclc: true")
        .says("libclc starts with 0x07230203");
    let crates = cargo(&fixture, "tree --offline").succeeds().stdout;
    assert!(["clap", "indicatif", "tonic"].iter().all(|name| !crates.contains(name)), "{crates}");
}

#[test]
#[ignore = "compiles tepui and NIR"]
fn example_calls_nir_and_reads_libclc() {
    run_example("run --offline");
}

#[test]
#[ignore = "needs Rust's standard library for aarch64"]
fn cross_example_runs() {
    run_example(&format!("run --offline --target {AARCH64}"));
}
