//! CMake, Autotools, Make and Cargo projects, whose libraries a recipe links.

use crate::support::{Fixture, wait_until};

const AARCH64: &str = "--toolchain aarch64-linux-gnu";

const CMAKE: &str = "cmake_minimum_required(VERSION 3.15)
project(low C)
add_library(low low.c)
set_target_properties(low PROPERTIES SOVERSION 1)
install(TARGETS low)
install(FILES low.h TYPE INCLUDE)
file(WRITE ${CMAKE_BINARY_DIR}/low.pc \"prefix=${CMAKE_INSTALL_PREFIX}
Name: low\nDescription: low\nVersion: 1\nCflags: -I\\${prefix}/include -DFROM_PC=10\n\")
install(FILES ${CMAKE_BINARY_DIR}/low.pc DESTINATION lib/pkgconfig)
";

pub const MAKEFILE: &str = "CC = no-such-compiler
liblow.a: low.o
\t$(AR) rcs $@ $^
install: liblow.a
\tinstall -D -m644 liblow.a $(PREFIX)/lib/liblow.a
\tinstall -D -m644 low.h $(PREFIX)/include/low.h
";

/// `app` returns what the library `low` does, at first 4. `keys` are the rest of its table.
pub fn project(kind: &str, keys: &str) -> Fixture {
    let outputs = if keys.contains("outputs") { "" } else { "outputs = ['lib/liblow.a']" };
    let tables =
        format!("uses = ['low']\n[external.low]\nkind = '{kind}'\ndir = 'low'\n{outputs}\n{keys}");
    Fixture::app(&tables, "#include <low.h>\n#define VALUE low()")
        .with("low/low.h", "int low(void);\n")
        .with("low/low.c", "const char *file = __FILE__;\nint low(void) { return 4; }\n")
}

/// What every kind promises. `source` has the number that `low` returns.
#[track_caller]
fn assert_kept_fresh(fixture: &mut Fixture, source: &str) {
    let before = fixture.inventory("low");
    fixture.build("");
    assert_eq!(fixture.inventory("low"), before);
    fixture.check_out("elsewhere");
    assert_eq!(fixture.build("").ran(), [""; 0]);
    fixture.edit_keeping_mtime(source, " 4", " 5");
    assert_eq!(fixture.value(), 5);
}

#[track_caller]
fn assert_crosses(fixture: &Fixture, value: i32) {
    fixture.tepui(&format!("run {AARCH64} app")).exits(value);
}

#[test]
fn cmake() {
    let mut fixture =
        project("cmake", "").with("low/CMakeLists.txt", CMAKE).with("low/notes/README", "");
    assert_kept_fresh(&mut fixture, "low/low.c");
    fixture.write("low/notes/README", "read by nobody");
    assert_eq!(fixture.build("").ran(), [""; 0]);
    assert_crosses(&fixture, 5);
}

#[test]
fn cmake_writes_into_its_sources_only_in_a_copy() {
    let writes = "file(WRITE ${CMAKE_SOURCE_DIR}/left.h \"\")";
    let fixture = project("cmake", "").with("low/CMakeLists.txt", format!("{CMAKE}{writes}"));
    fixture.tepui("build").exits(1).says("Permission denied");
    fixture.edit("tepui.toml", "kind = 'cmake'", "kind = 'cmake'\ncopy = true");
    fixture.tepui("run app").exits(4);
    assert!(!fixture.path("low/left.h").exists());
}

pub fn automake_project(keys: &str) -> Fixture {
    project("autotools", keys)
        .with(
            "low/configure.ac",
            "AC_INIT([low], [1])\nAM_INIT_AUTOMAKE([foreign])\nAC_PROG_CC\nAC_PROG_RANLIB\nAC_CONFIG_FILES([Makefile])\nAC_OUTPUT\n",
        )
        .with("low/Makefile.am", "lib_LIBRARIES = liblow.a\nliblow_a_SOURCES = low.c\ninclude_HEADERS = low.h\n")
}

#[test]
fn autotools() {
    let mut fixture = automake_project("args = ['--disable-dependency-tracking']")
        .with("low/low.o", "left by a build in the checkout");
    assert_kept_fresh(&mut fixture, "low/low.c");
    assert_crosses(&fixture, 5);
}

#[test]
fn make() {
    let mut fixture = project("make", "exclude = ['*.md']")
        .with("low/Makefile", MAKEFILE)
        .with("low/low.o", "left by a build in the checkout")
        .with("low/it's a \"name\" $x", "");
    fixture.shell("ln -s .. low/up; ln -s gone low/dangling; mkdir low/empty");
    assert_kept_fresh(&mut fixture, "low/low.c");
    fixture.write("low/README.md", "left out");
    fixture.write("low/.git/index", "left out");
    assert_eq!(fixture.build("").ran(), [""; 0]);
    assert_crosses(&fixture, 5);

    fixture.write("low/new.h", "");
    fixture.tepui("why low").succeeds().says("low/new.h");

    fixture.write("low/Makefile", format!("CFLAGS = -Wall\n{MAKEFILE}"));
    fixture.write("low/low.c", "int low(void) {\n#if NDEBUG && __OPTIMIZE__ && __PIC__ && !__PIE__\nreturn LEVEL;\n#endif\n}");
    fixture.set("CFLAGS", "'-DLEVEL=3 + 4'");
    assert_eq!(fixture.value_with("--profile release"), 7);
}

#[test]
fn cargo() {
    let manifest = "[package]\nname = 'low'\nedition = '2021'\n[lib]\ncrate-type = ['cdylib']\n";
    let mut fixture = project(
        "cargo",
        "outputs = ['lib/liblow.so', 'bin/low']\ntake.'include/low.h' = '${project.dir}/low/low.h'",
    )
    .with("low/Cargo.toml", manifest)
    .with("low/Cargo.lock", "version = 3\n\n[[package]]\nname = \"low\"\nversion = \"0.0.0\"\n")
    .with("low/src/main.rs", "fn main() { print!(\"{}\", file!()) }")
    .with("low/src/lib.rs", "#[no_mangle] pub extern \"C\" fn low() -> i32 { 4 }");
    let toolchain = std::path::Path::new(env!("CARGO")).parent().unwrap();
    fixture.set("PATH", &format!("{}:/usr/bin:/bin", toolchain.display()));
    assert_kept_fresh(&mut fixture, "low/src/lib.rs");
    assert_eq!(fixture.shell("build/native-debug/gen/low/bin/low"), "src/main.rs");
}

#[test]
fn a_later_project_finds_an_earlier_one_and_both_are_installed() {
    let tables = "uses = ['high']
[external.low]
kind = 'cmake'
dir = 'low'
args = ['-DBUILD_SHARED_LIBS=ON']
outputs = ['lib/liblow.so', 'lib/liblow.so.1']
[external.high]
kind = 'make'
dir = 'high'
uses = ['low']
targets = []
take.'lib/libhigh.so' = 'high.so'
[install.all]
targets = ['app', 'high', 'low']";
    let rule =
        "high.so:\n\t$(CC) $(CFLAGS) `$(PKG_CONFIG) --cflags low` -shared high.c -llow -o $@\n";
    let mut fixture = project("cmake", "")
        .with("low/CMakeLists.txt", CMAKE)
        .with("high/Makefile", rule)
        .with("high/high.c", "#include <low.h>\nint high(void) { return low() + FROM_PC; }")
        .with("main.c", "int high(void);\nint main(void) { return high(); }");
    fixture.recipe(&format!("{}{tables}", crate::support::APP));
    assert_eq!(fixture.value(), 14);
    fixture.check_out("elsewhere");
    assert_eq!(fixture.build("").ran(), [""; 0]);
    fixture.tepui("install --prefix $ROOT/prefix").succeeds();
    assert!(!fixture.shell("readelf -d $ROOT/prefix/bin/app").contains("gen/"));
    fixture.remove("build");
    fixture.finish(&mut fixture.program(fixture.root.join("prefix/bin/app"))).exits(14);
}

#[test]
fn a_tool_from_an_archive_or_a_commit_is_built_for_this_machine() {
    let fixture =
        Fixture::app("", "#include \"value.h\"").with("../tool/Makefile", "tool: tool.c\n").with(
            "../tool/tool.c",
            "#include <stdio.h>\nint main(void) { puts(\"#define VALUE 6\"); }",
        );
    let sha256 = fixture.shell("tar cf tool.tar -C .. tool; sha256sum tool.tar | cut -c-64");
    let commit = fixture.shell("cd ../tool; git init -q; git add .; git -c user.name=a -c user.email=a@b commit -qm a; git rev-parse HEAD");
    for origin in [
        format!("file = 'tool.tar'\nsha256 = '{}'", sha256.trim()),
        format!("git = '../tool'\nrev = '{}'", commit.trim()),
    ] {
        fixture.recipe(&format!(
            "{}uses = ['value']\n[source.tool]\n{origin}
[external.tool]\nkind = 'make'\ndir = '${{source.tool}}'\nmachine = 'build'\ntargets = []\ntake.tool = 'tool'
[generate.value]\ncommand = ['${{external.tool}}/tool']\nstdout = 'value.h'",
            crate::support::APP
        ));
        assert_crosses(&fixture, 6);
    }
}

#[test]
fn make_shares_the_job_slots_and_sees_no_secret() {
    // Each of the two waits until the other has started.
    let rules = "all: a b\n\techo \"[$$SECRET] $(MAKEFLAGS)\" > seen\na b:\n\ttouch $@.on; until [ -e a.on -a -e b.on ]; do sleep .01; done\n";
    let mut fixture = Fixture::new(
        "[external.both]\nkind = 'make'\ntargets = []\ntake.seen = 'seen'\ntimeout = 60",
    )
    .with("Makefile", rules);
    fixture.set("SECRET", "hunter2");
    fixture.build("-j2");
    let seen = fixture.read("build/native-debug/gen/both/seen");
    assert!(seen.starts_with("[] ") && seen.contains("--jobserver-auth="), "{seen}");
}

#[test]
fn a_failed_or_killed_run_leaves_nothing_to_trust() {
    let fixture =
        project("make", "").with("low/Makefile", format!("{MAKEFILE}\t@echo the cause; false\n"));
    fixture
        .tepui("build")
        .exits(1)
        .says("the cause")
        .says("tepui.toml:")
        .says("this step failed: /usr/bin/make CC=");
    assert!(!fixture.output("gen/low").exists());

    fixture.write("low/Makefile", format!("{MAKEFILE}\ttouch $(PREFIX)/half; sleep 100\n"));
    let mut build = fixture.command("build").spawn().unwrap();
    wait_until(|| fixture.output("gen/low/half").exists());
    build.kill().and_then(|()| build.wait()).unwrap();
    fixture.write("low/Makefile", MAKEFILE);
    assert_eq!(fixture.value(), 4);

    fixture.write("low/Makefile", "all install:\n\ttrue\n");
    fixture.tepui("build").exits(1).says("the project installed nothing");
}

#[test]
fn a_makefile_need_not_quote_the_build_folder() {
    let mut fixture = project("make", "").with("low/Makefile", MAKEFILE);
    fixture.check_out("with space");
    assert_kept_fresh(&mut fixture, "low/low.c");
}

#[test]
fn a_prefix_that_is_compiled_in_is_the_real_one() {
    let rule = "all:\n\techo '$(PREFIX)' > prefix\n";
    let mut fixture =
        Fixture::new("[external.a]\nkind = 'make'\ntargets = []\ntake.prefix = 'prefix'")
            .with("Makefile", rule);
    fixture.check_out("with space");
    fixture.build("");
    assert!(fixture.read("build/native-debug/gen/a/prefix").contains("with space/"));
    fixture.write("Makefile", format!("{rule}\ttest -d $(PREFIX)\n"));
    fixture.tepui("build").exits(1).says("has a ` `, which many Makefiles cannot take");
}

#[test]
fn libtool_builds_below_a_space() {
    let mut fixture = automake_project("");
    fixture.edit("low/configure.ac", "AC_PROG_RANLIB", "LT_INIT");
    fixture.edit(
        "low/Makefile.am",
        "LIBRARIES = liblow.a\nliblow_a",
        "LTLIBRARIES = liblow.la\nliblow_la",
    );
    fixture.check_out("with space");
    fixture.tepui("run app").exits(4);
}
