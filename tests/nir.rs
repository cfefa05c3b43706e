//! The bundled NIR recipe, on the real Mesa. `scripts/setup` installs what it needs.

mod support;

use std::collections::BTreeSet;
use support::{Fixture, Run, assert_same_outputs};

const RECIPE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/nir");

fn nir(fixture: &Fixture, arguments: &str) -> Run {
    fixture.finish(fixture.command(arguments).args(["--json", "-C", RECIPE]))
}

/// Builds on the tuned path, then plainly without the cache, and compares every output.
fn build_both_ways(profile: &str) -> Fixture {
    let fixture = Fixture::new("");
    let tuned = nir(&fixture, &format!("build --profile {profile} -B tuned")).succeeds();
    assert!(tuned.count("accelerated") > 170, "{}", tuned.count("accelerated"));
    assert!(tuned.count("peak_memory") < 100_000_000, "{}", tuned.count("peak_memory"));
    let plain =
        nir(&fixture, &format!("build --profile {profile} -B plain --plain --no-cache")).succeeds();
    assert_eq!((plain.count("accelerated"), plain.count("cached")), (0, 0));
    assert_same_outputs(&fixture.path("tuned"), &fixture.path("plain"));
    fixture
}

#[test]
fn debugoptimized_is_exact() {
    build_both_ways("debugoptimized");
}

#[test]
fn minsize_is_exact() {
    build_both_ways("minsize");
}

#[test]
fn release_is_exact_hidden_and_restored_whole_in_another_folder() {
    let fixture = build_both_ways("release");
    assert_eq!(fixture.shell("readelf -sW tuned/lib/libnir.a | awk '$5 == \"GLOBAL\" && $7 != \"UND\" { print $6 }' | sort -u"), "HIDDEN\n");
    let restored = nir(&fixture, "build --profile release -B restored").succeeds();
    assert_eq!(["ran", "probes", "precompiled"].map(|name| restored.count(name)), [0; 3]);
    assert_same_outputs(&fixture.path("tuned"), &fixture.path("restored"));
}

#[test]
fn debug_is_exact_and_passes_the_tests() {
    let fixture = build_both_ways("debug");
    let passed = |arguments: &str| -> BTreeSet<String> {
        let events = nir(&fixture, &format!("test -B tuned {arguments}")).succeeds().events();
        events
            .iter()
            .filter(|event| event["status"] == "passed")
            .map(|event| event["subject"].as_str().unwrap().to_owned())
            .collect()
    };
    assert_eq!(
        passed("--suite nir"),
        ["load_store_vectorizer", "nir_algebraic_parser", "nir_opt_dce", "nir_tests"]
            .map(String::from)
            .into()
    );
    let modes = ["compressed", "dynamic", "library", "raw"];
    assert_eq!(
        passed("--suite libclc"),
        modes
            .iter()
            .flat_map(|mode| [32, 64].map(|bits| format!("libclc_{mode}_{bits}")))
            .collect()
    );

    let embedded =
        || fixture.shell("nm --defined-only -j tuned/lib/libnir.a | grep mesa3d_spv | xargs");
    assert_eq!(embedded(), "libclc_spirv_mesa3d_spv libclc_spirv64_mesa3d_spv\n");
    assert_eq!(
        passed("-Dstatic-libclc=spirv64 -Dzstd=disabled 'libclc_library_*'"),
        ["libclc_library_64".to_owned()].into()
    );
    assert_eq!(embedded(), "libclc_spirv64_mesa3d_spv\n");
    assert_eq!(passed("-Dstatic-libclc= 'libclc_library_*'").len(), 2);
    assert_eq!(embedded(), "\n");
}

#[test]
fn batches_define_the_same_functions_and_pass_the_tests() {
    let fixture = Fixture::new("");
    let exported = |options: &str| {
        nir(&fixture, &format!("build -B b nir {options}")).succeeds();
        fixture.shell("nm --defined-only b/lib/libnir.a | awk '$2 == \"T\" { print $3 }' | sort")
    };
    assert_eq!(exported(""), exported("-Dbatch=true"));
    assert!(fixture.shell("ar t b/lib/libnir.a").lines().count() < 60);
    assert_eq!(nir(&fixture, "test -B b -Dbatch=true").succeeds().count("tests/passed"), 12);
}

/// With the target's zlib and zstd, which `scripts/setup` unpacks beside this toolchain file.
#[test]
fn passes_the_tests_on_aarch64() {
    let fixture = Fixture::new("");
    let toolchain = concat!(env!("CARGO_MANIFEST_DIR"), "/cache/cross/aarch64-linux-gnu.toml");
    let tested =
        nir(&fixture, &format!("test -B b --toolchain '{toolchain}' -Dzstd=enabled")).succeeds();
    assert_eq!(tested.count("tests/passed"), 12);
    let cases =
        tested.events().into_iter().filter_map(|event| Some(event["cases"].as_array()?.len()));
    assert!(cases.sum::<usize>() > 250);
    assert!(fixture.shell("readelf -h b/bin/nir_tests").contains("AArch64"));
}

#[test]
fn is_reproducible() {
    nir(&Fixture::new(""), "verify -B b").succeeds().says("\"differences\":[]");
}

#[test]
fn builds_without_libclc_and_fails_with_a_generator() {
    let mut fixture = Fixture::new("");
    fixture.shell("mkdir pc; cp $(pkg-config --variable=pcfiledir zlib)/zlib.pc pc");
    fixture.set("PKG_CONFIG_LIBDIR", "pc");
    let loader = "src/compiler/spirv/nir_load_libclc.c";
    nir(&fixture, &format!("build -B b {loader}")).succeeds();
    assert!(!fixture.read("b/compile_commands.json").contains("LIBCLC"));
    nir(&fixture, "build -B b -Dlibclc=enabled").exits(2).says("cannot find the package `libclc`");

    let mesa = nir(&fixture, "fetch").succeeds().events().pop().unwrap();
    fixture.shell(&format!("cp -r {} mesa; chmod -R u+w mesa; echo 'raise Exception(\"planted\")' >> mesa/src/compiler/nir/nir_opcodes.py", mesa["sources"]["mesa"]));
    nir(&fixture, &format!("build -B b --source mesa=mesa {loader}")).exits(1).says("planted");
}
