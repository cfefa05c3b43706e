//! Subprojects that a wrap file fetches.

use super::{project, value};
use crate::support::Fixture;

/// `app` exits with 1 from the archive, 10 from the overlay's build file, and what a patch adds.
fn wrapped(more: &str) -> Fixture {
    let fixture = project("executable('app', 'main.c', dependencies: dependency('sum'))")
        .with("main.c", "int sum(void);\nint main(void) { return sum(); }\n")
        .with("../up/sum-1/sum.c", "int sum(void) {\nreturn 1 + MORE;\n}\n")
        .with(
            "../overlay/sum-1/meson.build",
            "project('sum', 'c')\nsum_dep = declare_dependency(link_with: static_library('sum', 'sum.c', c_args: '-DMORE=10'))",
        );
    let hash = fixture.shell(
        "mkdir -p subprojects/packagecache subprojects/packagefiles
         tar czf subprojects/packagecache/sum.tar.gz -C $ROOT/up sum-1
         (cd $ROOT/overlay && python3 -m zipfile -c $ROOT/project/subprojects/packagefiles/overlay.zip sum-1)
         sha256sum subprojects/packagecache/sum.tar.gz | cut -c-64",
    );
    let wrap = format!(
        "[wrap-file]\ndirectory = sum-1\nsource_url = http://127.0.0.1:1/sum.tar.gz\nsource_filename = sum.tar.gz\n\
         source_hash = {hash}patch_filename = overlay.zip\n{more}\n[provide]\nsum = sum_dep\n"
    );
    fixture.with("subprojects/sum.wrap", wrap)
}

#[test]
fn an_archive_is_overlaid_and_patched_outside_the_checkout() {
    let patch = "--- a/sum.c\n+++ b/sum.c\n@@ -1,3 +1,3 @@\n int sum(void) {\n-return 1 + MORE;\n+return 101 + MORE;\n }\n";
    let fixture =
        wrapped("diff_files = more.patch").with("subprojects/packagefiles/more.patch", patch);
    assert_eq!(value(&fixture, "--offline"), 111);
    assert!(!fixture.path("subprojects/sum-1").exists());
    fixture.edit_keeping_mtime("subprojects/packagefiles/more.patch", "101", "201");
    assert_eq!(value(&fixture, "--offline"), 211);
    fixture.edit("subprojects/packagefiles/more.patch", "-return 1", "-return 7");
    fixture.tepui("build --offline").exits(2).says("more.patch` does not apply");
}

#[test]
fn a_folder_of_the_wraps_name_takes_its_place() {
    let fixture = wrapped("");
    assert_eq!(value(&fixture, "--offline"), 11);
    fixture.shell("cp -r $ROOT/up/sum-1 $ROOT/overlay/sum-1 subprojects/");
    fixture.edit("subprojects/sum-1/sum.c", "1 +", "2 +");
    assert_eq!(value(&fixture, "--offline"), 12);
}

#[test]
fn a_wrong_checksum_or_a_path_that_leaves_its_folder_is_refused() {
    let fixture = wrapped("");
    fixture.shell("echo >> subprojects/packagecache/sum.tar.gz");
    fixture.tepui("build --offline").exits(2).says("has the checksum");

    let fixture = wrapped("");
    fixture.shell("python3 -c \"import zipfile; zipfile.ZipFile('subprojects/packagefiles/overlay.zip', 'w').writestr('../out', '')\"");
    fixture.tepui("build --offline").exits(2).says("`../out` points outside its folder");
    wrapped("diff_files = ../../x")
        .tepui("build --offline")
        .exits(2)
        .says("points outside `packagefiles`");
}
