//! `tepui::cargo` under the real Cargo, with the commands and snippets of `docs/cargo.md`.

mod support;

use std::path::Path;
use std::process::Command;
use support::{Fixture, Run};

const CHECKOUT: &str = env!("CARGO_MANIFEST_DIR");
const PAGE: &str = include_str!("../docs/cargo.md");
const EXAMPLE: &str = "examples/nir-from-rust";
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

const MAIN: &str =
    "extern \"C\" { fn high() -> i32; }\nfn main() { print!(\"{}\", unsafe { high() }) }";

/// The page's code block that has `text`, without the commands that install something.
fn block(text: &str) -> String {
    let block = PAGE.split("```").skip(1).step_by(2).find(|block| block.contains(text));
    let installs = |line: &str| line.starts_with("scripts/setup ") || line.starts_with("rustup ");
    Vec::from_iter(block.expect(text).lines().skip(1).filter(|line| !installs(line))).join("\n")
}

fn with_cargo() -> Fixture {
    let mut fixture = Fixture::new("");
    let toolchain = Path::new(env!("CARGO")).parent().unwrap();
    // A folder with another Rust's `cargo` and `rustc`, such as one that has more targets.
    let toolchain = std::env::var("TEPUI_TEST_RUST").unwrap_or(toolchain.display().to_string());
    fixture.set("PATH", &format!("{toolchain}:/usr/bin:/bin"));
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
        .with("src/main.rs", MAIN)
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
    let commands = block("cargo run --target").replace(EXAMPLE, ".");
    assert_eq!(small_crate().shell(&commands), "12");
}

/// For a crate in `folder` that compiles this checkout, with the dependencies that it has locked.
fn with_tepui(folder: &str) -> Fixture {
    let mut fixture = with_cargo();
    let home = std::env::var("CARGO_HOME").unwrap_or(std::env::var("HOME").unwrap() + "/.cargo");
    fixture.set("CARGO_HOME", &home);
    fixture.set("CARGO_NET_OFFLINE", "true");
    fixture.set("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/nir-from-rust"));
    fixture.with(&format!("{folder}/Cargo.lock"), include_str!("../Cargo.lock"))
}

#[test]
#[ignore = "compiles tepui"]
fn the_build_script_of_the_page_links_a_library() {
    let manifest = format!(
        "[package]\nname = 'app'\nedition = '2021'\n{}\n[patch.crates-io]\ntepui.path = '{CHECKOUT}'",
        block("[build-dependencies]")
    );
    let fixture = with_tepui(".")
        .with("Cargo.toml", manifest)
        .with("build.rs", block("fn main"))
        .with("src/main.rs", MAIN)
        .with(
            "native/tepui.toml",
            "[project]\nname = 'native'\n[option.zstd]\ntype = 'feature'
             [library.codec]\nsources = ['*.c']\ndefines = ['${option.zstd}=7']",
        )
        .with("native/codec.c", "int high(void) { return disabled; }");
    assert_eq!(cargo(&fixture, "run").succeeds().stdout, "7");
}

fn run_example(commands: &str) {
    let fixture = with_tepui(EXAMPLE);
    fixture.shell(&format!(
        "tar c -C '{CHECKOUT}' --exclude=target --exclude=Cargo.lock {EXAMPLE} | tar x
         sed -i 's|[.][.]/[.][.]|{CHECKOUT}|' {EXAMPLE}/Cargo.toml {EXAMPLE}/build.rs"
    ));
    let printed = fixture.shell(commands);
    let facts = ["NIR knows vec4, and has libclc: true", "libclc starts with 0x07230203"];
    assert!(facts.iter().all(|fact| printed.contains(fact)), "{printed}");
    let crates = fixture.shell(&format!("cd {EXAMPLE} && cargo tree"));
    assert!(["clap", "indicatif", "tonic"].iter().all(|name| !crates.contains(name)), "{crates}");
}

#[test]
#[ignore = "compiles tepui and NIR"]
fn example_calls_nir_and_reads_libclc() {
    run_example(&block("cargo run --manifest-path"));
}

#[test]
#[ignore = "needs Rust's standard library for aarch64"]
fn cross_example_runs() {
    run_example(&block("cargo run --target"));
}
