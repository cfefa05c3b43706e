//! `tepui why` names the exact cause.

use crate::support::{BUILD, Fixture};

#[test]
fn names_the_file_flag_variable_or_tool() {
    let mut app =
        Fixture::app("include = ['early', 'late']\ndefines = ['A=1']", "#include <value.h>")
            .with("late/value.h", "#define VALUE 1")
            .with("early/other.h", "");
    app.tepui("why app").says("it had not run before");
    app.build("");
    let explains = |app: &Fixture, cause: &str| {
        app.tepui("why main.c")
            .succeeds()
            .says(&format!("obj/bin/app/main.c.o would be built: {cause}"));
        app.build("");
        app.tepui("why app")
            .succeeds()
            .says("`app` is up to date")
            .says(&format!("obj/bin/app/main.c.o last ran: {cause}"));
    };
    app.edit_keeping_mtime("late/value.h", "1", "2");
    explains(&app, "`$ROOT/project/late/value.h` changed");
    app.write("early/value.h", "#define VALUE 3");
    explains(&app, "`$ROOT/project/early/value.h` appeared");
    app.edit("tepui.toml", "A=1", "A=2");
    explains(&app, "its arguments changed from `-DA=1` to `-DA=2`");
    app.set("CPATH", "$ROOT");
    explains(&app, "the variable `CPATH` changed");
    app.script("../tools/as", "exec /usr/bin/as \"$@\"");
    explains(&app, "`PATH` leads to another `as`");
    app.script("../tools/as", "exec /usr/bin/as -W \"$@\"");
    explains(&app, "`$ROOT/tools/as` changed");
    app.remove(&format!("{BUILD}/bin/app"));
    app.tepui("why bin/app").says("its output `bin/app` was missing");
}

#[test]
fn names_what_missed_the_cache_in_a_new_checkout() {
    let mut app = Fixture::app("", "#include \"value.h\"").with("value.h", "#define VALUE 1");
    app.build("");
    app.check_out("second");
    app.write("value.h", "#define VALUE 2");
    app.build("");
    app.tepui("why main.c").says("last ran: `$ROOT/second/value.h` changed");
    app.check_out("third");
    app.set("CFLAGS", "-fwrapv");
    app.build("");
    app.tepui("why main.c").says("last ran: its arguments gained `-fwrapv`");
}

#[test]
fn counts_what_only_waits() {
    let app = Fixture::app(
        "uses = ['value']\n[generate.value]\ncommand = ['cat', 'value.in']\nstdout = 'value.h'",
        "#include <value.h>",
    )
    .with("value.in", "#define VALUE 1");
    app.build("");
    app.write("value.in", "#define VALUE 2");
    let said = app.tepui("why app").succeeds().says("value.in` changed").stdout;
    assert_eq!(
        Vec::from_iter(said.lines().skip(2)),
        ["  2 actions after these may have to run too"]
    );
    app.tepui("why app --json").says("comes first");
}
