//! The bundled translator recipe, on the real sources. `scripts/setup` installs what it needs.

mod support;

use serde_json::Value;
use std::path::Path;
use support::{Fixture, Run, files_below};

const RECIPE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/spirv-llvm-translator");

const PEERS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/cache/peers/bin");

fn translator(fixture: &Fixture, arguments: &str) -> Run {
    fixture.finish(fixture.command(arguments).args([
        "--json",
        "--profile",
        "release",
        "-B",
        "b",
        "-C",
        RECIPE,
    ]))
}

/// One test, because all its parts need the same slow build.
#[test]
fn builds_in_two_units_and_passes_its_tests() {
    let fixture = Fixture::new("");
    let built = translator(&fixture, "build").succeeds();
    assert_eq!(built.count("ran"), 5, "{:?}", built.ran());
    assert_eq!(
        fixture
            .read("b/compile_commands.json")
            .matches("\"output\":\"obj/lib/LLVMSPIRVLib/")
            .count(),
        40
    );
    let tested = translator(&fixture, "test").succeeds();
    assert_eq!(tested.count("tests/passed"), 3);
    info_agrees_with_the_translator(&fixture);
    other_projects_link_the_installed_library(&fixture);
}

#[test]
fn is_reproducible() {
    translator(&Fixture::new(""), "verify").succeeds().says("\"differences\":[]");
}

fn other_projects_link_the_installed_library(fixture: &Fixture) {
    translator(fixture, "install --prefix /usr --destdir stage --strip").succeeds();
    fixture.write(
        "user/meson.build",
        "project('user', 'cpp', default_options: ['cpp_std=c++17'])\nexecutable('user', 'interface.cpp', dependencies: dependency('LLVMSPIRVLib', version: '>= 19'))\n",
    );
    fixture.write(
        "user/CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(user CXX)\nset(CMAKE_CXX_STANDARD 17)\nfind_package(PkgConfig)\n\
         pkg_check_modules(SPIRV REQUIRED IMPORTED_TARGET LLVMSPIRVLib>=19)\nadd_executable(user interface.cpp)\ntarget_link_libraries(user PkgConfig::SPIRV)\n",
    );
    fixture.shell(&format!(
        "mv stage/usr moved; moved/bin/llvm-spirv --version; cp '{RECIPE}/tests/interface.cpp' user; PATH=$PATH:'{PEERS}'\n\
         PKG_CONFIG_PATH=$PWD/moved/lib/pkgconfig meson setup by-meson user; ninja -C by-meson; by-meson/user\n\
         cmake -G Ninja -S user -B by-cmake -DCMAKE_PREFIX_PATH=$PWD/moved; ninja -C by-cmake; by-cmake/user"
    ));
}

/// On libclc, and on every module of the translator's suite that it can translate or convert.
fn info_agrees_with_the_translator(fixture: &Fixture) {
    let sources = translator(fixture, "fetch").succeeds().events().pop().unwrap();
    let suite = Path::new(sources["sources"]["translator"].as_str().unwrap()).join("test");
    fixture.script(
        "make-module",
        "out=modules/$(echo \"$1\" | tr / _).spv\ncase $1 in\n\
         *.ll) llvm-as-19 \"$1\" -o - | b/bin/llvm-spirv --spirv-ext=+all -o \"$out\";;\n\
         *.spt) b/bin/llvm-spirv --to-binary \"$1\" -o \"$out\";;\n\
         *.spvasm) spirv-as --target-env spv1.4 \"$1\" -o \"$out\";;\nesac 2>/dev/null || rm -f \"$out\"",
    );
    fixture.shell(&format!(
        "mkdir modules; ln -s '{}' suite; find suite/ -type f ! -path '*/negative/*' -print0 | xargs -0 -n1 -P$(nproc) ./make-module\n\
         cp $(pkg-config --variable=libexecdir libclc)/*.spv modules",
        suite.display()
    ));
    let (mut compared, mut constants) = (0, 0);
    for module in files_below(&fixture.path("modules")) {
        let theirs = fixture.finish(
            fixture
                .program("b/bin/llvm-spirv")
                .args(["--spec-const-info", "--spirv-print-report"])
                .arg(&module),
        );
        // The text of this one has wrong word counts, past where the translator's report stops.
        if theirs.status != Some(0) || module.to_string_lossy().contains("basic-type-with-flag") {
            continue;
        }
        let info = fixture
            .finish(fixture.command("spirv info --json").arg(&module))
            .succeeds()
            .events()
            .remove(0);
        let lines = |label: &str| {
            Vec::from_iter(theirs.stdout.lines().filter_map(|line| line.trim().strip_prefix(label)))
        };
        let list = |key: &str| {
            Vec::from_iter(info[key].as_array().unwrap().iter().map(|item| item.as_str().unwrap()))
        };
        let text = |key: &str| vec![info[key].as_str().unwrap()];
        let describe = |it: &Value| {
            format!(
                "{}, size in bytes = {}, type = {}",
                it["id"],
                it["size"],
                it["type"].as_str().unwrap()
            )
        };
        let name = module.display();
        assert!(lines("Version: ")[0].starts_with(text("version")[0]), "{name}");
        assert_eq!(lines("Memory model: "), text("memory_model"), "{name}");
        assert_eq!(lines("Addressing model: "), text("addressing_model"), "{name}");
        assert_eq!(lines("Capability: "), list("capabilities"), "{name}");
        assert_eq!(lines("Extension: "), list("extensions"), "{name}");
        assert_eq!(
            lines("Extended Instruction Set: "),
            list("extended_instruction_sets"),
            "{name}"
        );
        assert_eq!(
            lines("Spec const id = "),
            Vec::from_iter(info["spec_constants"].as_array().unwrap().iter().map(describe)),
            "{name}"
        );
        compared += 1;
        constants += lines("Spec const id = ").len();
    }
    println!("compared {compared} modules with {constants} specialization constants");
    assert!(compared > 600 && constants > 30, "{compared} {constants}");
}
