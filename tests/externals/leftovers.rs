//! What a build in the checkout has left there never reaches the result.

use crate::native::{MAKEFILE, automake_project, project};

const TAKE: &str = "targets = []\ntake.'lib/liblow.a' = 'liblow.a'\ntake.'include/low.h' = 'low.h'";

#[test]
fn an_archive_does_not_keep_the_object_of_a_removed_source() {
    for rules in [
        "liblow.a: $(patsubst %.c,%.o,$(wildcard *.c))\n\t$(AR) rcs $@ $^\n",
        "all: $(patsubst %.c,%.o,$(wildcard *.c))\n\tar -r -c liblow.a $^\n",
        "all:\n\t$(CC) -c *.c\n\t$(AR) rcs liblow.a *.o\nclean:\n\trm -f *.o\n",
    ] {
        let fixture = project("make", TAKE).with("low/Makefile", rules);
        fixture.shell("make -C low; rm low/low.c");
        fixture.write("low/new.c", "int low(void) { return 5; }");
        assert_eq!(fixture.value(), 5, "{rules}");
    }
}

#[test]
fn what_only_install_needs_is_made_anew() {
    let fixture = project("make", "").with("low/Makefile", format!("help:\n\t@true\n{MAKEFILE}"));
    fixture.shell("make -C low CC=cc liblow.a");
    fixture.edit("low/low.c", " 4", " 5");
    assert_eq!(fixture.value(), 5);
}

#[test]
fn shipped_objects_archives_and_touched_sources_are_kept() {
    let rules = "liblow.a: low.o two.o vendor.a\n\tcp -p vendor.a $@\n\t$(AR) rcs $@ low.o two.o\n\
                 low.c: low.h\n\ttouch $@\nclean:\n\trm -f low.o liblow.a\n";
    let fixture = project("make", TAKE)
        .with("low/Makefile", rules)
        .with("low/low.c", "int one(void), two(void);\nint low(void) { return one() + two(); }")
        .with("low/one.c", "int one(void) { return 1; }")
        .with("low/two.c", "int two(void) { return 2; }");
    fixture.shell("cd low; cc -c one.c two.c; ar rcs vendor.a one.o; rm one.? two.c; make");
    assert_eq!(fixture.value(), 3);
}

#[test]
fn autotools_sees_edits_and_a_release_needs_no_maintainer_tools() {
    let built = "BUILT_SOURCES = v.h\nv.h: v.txt\n\tsed 's/^/#define V /' v.txt > v.h\n";
    let fixture = automake_project("")
        .with("low/v.txt", "1\n")
        .with("low/low.c", "#include \"v.h\"\nint low(void) { return V + W; }");
    fixture.edit("low/Makefile.am", "lib_", &format!("AM_CPPFLAGS = -DW=0\n{built}lib_"));
    fixture.shell("cd low; (autoreconf -i && ./configure && make) 2>&1; rm -r autom4te.cache");
    fixture.edit_keeping_mtime("low/v.txt", "1", "2");
    fixture.edit_keeping_mtime("low/Makefile.am", "W=0", "W=9");
    fixture.tepui("run app").exits(11);

    fixture.script("../tools/autoreconf", "exit 1");
    fixture.edit("low/v.txt", "2", "3");
    fixture.tepui("run app").exits(3);
}
