//! Packages that a program describes: LLVM, of which the tests need versions 15 and 19.

use crate::support::Fixture;

fn project(settings: &str) -> Fixture {
    let recipe = "[executable.app]\nsources = ['*.cpp']\nuses = ['llvm*']\n[package.llvm]\ntool = 'llvm-config'\ncomponents = ['core']\n";
    let code = "#include <llvm-c/Core.h>\n#include <llvm/Config/llvm-config.h>\nint main() { LLVMContextCreate(); return LLVM_VERSION_MAJOR; }\n";
    Fixture::new(&format!("{recipe}{settings}")).with("main.cpp", code)
}

#[track_caller]
fn refused_before_compiling(app: &Fixture, message: &str) {
    assert!(!app.tepui("build --json").exits(2).says(message).stdout.contains("\"compile\""));
}

#[test]
fn the_version_in_range_is_linked_either_way() {
    for (settings, version, shared) in [
        ("version = '>= 19.1, < 20'", 19, true),
        ("version = '>= 15, < 16'", 15, true),
        ("version = '>= 19, < 20'\nlink = 'static'", 19, false),
    ] {
        let app = project(settings);
        app.tepui("run app").exits(version);
        assert_eq!(app.shell("readelf -d build/*/bin/app").contains("libLLVM"), shared);
    }
}

#[test]
fn a_wrong_version_or_component_is_an_error() {
    refused_before_compiling(&project("version = '>= 99'"), "but the recipe needs >= 99");
    let mut app = project("version = '>= 19'");
    app.set("LLVM_CONFIG", "llvm-config-15");
    refused_before_compiling(&app, "llvm-config-15` has version 15.");
    let app = project("");
    app.edit("tepui.toml", "'core'", "'kore'");
    refused_before_compiling(&app, "kore");
}

#[test]
fn mixed_versions_are_an_error() {
    let with_tool = |script: &str| {
        let mut app = project("");
        app.script("../tools/mixed", &format!("llvm-config-19 \"$@\" | sed '{script}'"));
        app.set("LLVM_CONFIG", "mixed");
        app
    };
    refused_before_compiling(
        &with_tool("s,llvm-19/include,llvm-15/include,"),
        "finds the headers of LLVM 15.",
    );
    refused_before_compiling(
        &with_tool("s,llvm-19/lib,llvm-15/lib,; s,LLVM-19,LLVM-15,"),
        "libraries are of another version",
    );
    let mut app = project("version = '19'");
    app.set("LDFLAGS", "-L/usr/lib/llvm-15/lib -lLLVM");
    refused_before_compiling(&app, "mixes LLVM 15 from the toolchain");
    let app = project("version = '19'");
    app.edit("tepui.toml", "uses =", "include = ['/usr/lib/llvm-15/include']\nuses =");
    refused_before_compiling(&app, "mixes LLVM 15 from `executable.app`");
    let both = project(
        "version = '>= 15, < 16'\n[package.llvm_new]\ntool = 'llvm-config'\nversion = '>= 19, < 20'",
    );
    refused_before_compiling(&both, "mixes LLVM 15 from `package.llvm` with LLVM 19");
}

#[test]
fn any_other_config_tool_gives_its_flags() {
    let app = Fixture::app(
        "uses = ['thing']\n[package.thing]\ntool = 'thing-config'\nversion = '>= 2'",
        "",
    );
    app.tepui("build").exits(2).says("cannot find the program `thing-config`");
    for value in [3, 4] {
        app.script(
            "../tools/thing-config",
            &format!("case $1 in --version) echo 2.1;; --cflags) echo -DVALUE={value};; esac"),
        );
        assert_eq!(app.value(), value);
    }
}
