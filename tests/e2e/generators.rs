//! Generators: what they read is observed, and what they may do is confined.

use crate::support::{BUILD, Fixture, files_below};
use std::io::ErrorKind;
use std::net::{TcpListener, UdpSocket};
use std::os::unix::process::CommandExt;

/// `app` returns what the Python expression `value` gives after `prelude`.
fn python(prelude: &str, value: &str) -> Fixture {
    let tables = "uses = ['value']\n[generate.value]\ndir = 'scripts'\ncommand = ['python3', 'make.py']\nstdout = 'value.h'";
    Fixture::app(tables, "#include \"value.h\"")
        .with("scripts/make.py", format!("{prelude}\nprint('#define VALUE', {value})"))
}

fn shell(script: &str, more: &str) -> Fixture {
    Fixture::new(&format!(
        "[generate.g]\ncommand = ['sh', 'g.sh', '${{out}}']\nstdout = 'g.txt'\n{more}"
    ))
    .with("g.sh", script)
}

fn printed(fixture: &Fixture) -> String {
    fixture.build("");
    fixture.read(&format!("{BUILD}/gen/g/g.txt"))
}

#[test]
fn undeclared_module_template_folder_and_child_are_seen() {
    let sum = "module.N + int(open('../template').read()) + len(os.listdir('../listed')) + int(subprocess.check_output('child'))";
    let app = python("import module, os, subprocess", sum)
        .with("scripts/module.py", "N = 1")
        .with("template", "10")
        .with("listed/a", "");
    app.script("../tools/child", "echo 100");
    assert_eq!(app.value(), 112);
    app.edit_keeping_mtime("scripts/module.py", "1", "2");
    assert_eq!(app.value(), 113);
    app.edit_keeping_mtime("template", "10", "20");
    assert_eq!(app.value(), 123);
    app.write("listed/b", "");
    assert_eq!(app.value(), 124);
    app.script("../tools/child", "echo 200");
    assert_eq!(app.value(), 224);
    assert!(
        files_below(&app.project)
            .iter()
            .all(|file| file.extension().is_none_or(|extension| extension != "pyc"))
    );
}

#[test]
fn reads_after_changing_folder_through_a_link_are_seen() {
    let fixture = shell("cd current && find . -type f -exec cat {} +", "")
        .with("a/deep/x", "a")
        .with("b/deep/x", "b");
    fixture.shell("ln -s a current");
    assert_eq!(printed(&fixture), "a");
    fixture.shell("ln -sfn b current");
    assert_eq!(printed(&fixture), "b");
    fixture.write("b/deep/x", "c");
    assert_eq!(printed(&fixture), "c");
}

#[test]
fn interpreter_of_a_script_is_seen() {
    let fixture = Fixture::new("[generate.g]\ncommand = ['./run']\nstdout = 'g.txt'");
    fixture
        .shell("printf '#!$ROOT/interpreter\\n' > run; chmod +x run; cp /bin/echo ../interpreter");
    assert!(printed(&fixture).contains("/run"));
    fixture.shell("cp /bin/true ../interpreter");
    assert_eq!(printed(&fixture), "");
}

#[test]
fn file_above_the_project_is_that_of_each_checkout() {
    let mut app = python(
        "import pathlib",
        "(pathlib.Path(__file__).resolve().parents[2] / 'VERSION').read_text()",
    )
    .with("../VERSION", "1");
    assert_eq!(app.value(), 1);
    app.write("../other/VERSION", "2");
    app.check_out("other/project");
    assert_eq!(app.value(), 2);
}

#[test]
fn output_with_the_checkouts_path_is_not_shared() {
    let mut fixture = shell("pwd", "");
    assert_eq!(printed(&fixture).trim(), fixture.project.to_str().unwrap());
    fixture.check_out("second");
    assert_eq!(printed(&fixture).trim(), fixture.project.to_str().unwrap());
}

#[test]
fn header_that_is_no_longer_made_cannot_be_included() {
    let tables = "uses = ['value']\n[generate.value]\ncommand = ['sh', 'make.sh', '${out}']\noutputs = ['value.h', 'other.h']";
    let app = Fixture::app(tables, "#include \"value.h\"")
        .with("make.sh", "touch $1/other.h\necho '#define VALUE 1' > $1/value.h");
    assert_eq!(app.value(), 1);
    app.write("make.sh", "touch $1/other.h");
    app.tepui("build").exits(1).says("did not write `gen/value/value.h`");
    app.edit("tepui.toml", "'value.h', ", "");
    app.tepui("build").exits(1).says("value.h: No such file");
    app.write(&format!("{BUILD}/gen/value/value.h"), "#define VALUE 2");
    app.tepui("build").exits(1).says("value.h: No such file");
}

#[test]
fn failure_after_half_the_output_leaves_and_caches_nothing() {
    let fixture = shell("echo half; echo trouble >&2; exit 3", "");
    for _ in 0..2 {
        fixture.tepui("build").exits(1).says("trouble").says("generate `g` exited with status 3");
        assert!(!fixture.output("gen/g/g.txt").exists());
    }
    fixture.tepui("cache stats --json").says("\"keys\":0");
}

#[test]
fn reading_an_output_without_using_it_names_the_missing_use() {
    let maker = "[generate.maker]\ncommand = ['echo', 'made']\nstdout = 'made.txt'";
    let fixture = shell("cat $1/../maker/made.txt", &format!("uses = ['maker']\n{maker}"));
    assert_eq!(printed(&fixture), "made\n");
    fixture.edit("tepui.toml", "uses = ['maker']", "");
    let refused = |fixture: &Fixture| {
        fixture
            .tepui("build g")
            .exits(2)
            .says("`g` reads `gen/maker/made.txt` without using")
            .says("add `\"maker\"` to `uses`");
    };
    refused(&fixture);
    fixture.remove("build");
    refused(&fixture);
}

#[test]
fn built_program_generates_a_source() {
    let tables = r#"
        uses = ["table"]
        [executable.tool]
        machine = "build"
        sources = ["tool/tool.c"]
        [generate.table]
        command = ["${executable.tool}"]
        stdout = "table.c"
    "#;
    let app = Fixture::app(tables, "extern int table;\n#define VALUE table")
        .with("tool/tool.c", "#include <stdio.h>\nint main(void) { puts(\"int table = 1;\"); }");
    assert_eq!(app.value(), 1);
    app.edit("tool/tool.c", "= 1", "= 2");
    assert_eq!(app.value(), 2);
}

#[test]
fn only_allowed_variables_arrive_and_no_secret_is_kept() {
    let mut fixture = shell(
        "env | grep -v -e ^PWD -e ^TMPDIR -e ^MAKEFLAGS -e ^PATH -e ^TOKEN | sort; test -n \"$TOKEN\"",
        "env.OWN = 'own'\npass_env = ['TOKEN']",
    );
    fixture.set("SECRET", "hunter2-unlisted");
    fixture.set("TOKEN", "hunter2-passed");
    assert_eq!(
        printed(&fixture),
        "LC_ALL=C.UTF-8\nOWN=own\nPYTHONDONTWRITEBYTECODE=1\nPYTHONHASHSEED=0\nTZ=UTC0\n"
    );
    fixture.set("SECRET", "hunter2-other");
    assert_eq!(fixture.build("").count("ran"), 0);
    fixture.set("TOKEN", "hunter2-changed");
    let rerun = fixture.build("-v");
    assert_eq!(rerun.ran(), ["g"]);
    assert!(!rerun.stdout.contains("hunter2"));
    fixture.shell("! grep -r hunter2 $ROOT");
}

#[test]
fn writes_stay_in_the_output_folder() {
    let fixture = shell("echo fine > $TMPDIR/a && cp $TMPDIR/a $1/extra && cat $1/extra", "")
        .with("source.txt", "mine");
    assert_eq!(printed(&fixture), "fine\n");
    for escape in [
        "echo x > source.txt",
        "rm source.txt",
        "touch new",
        "mkdir $1/../elsewhere",
        "truncate -s0 source.txt",
        "touch $ROOT/new",
    ] {
        fixture.write("g.sh", fixture.expand(escape));
        fixture.tepui("build").exits(1).says("may write only into `${out}`");
    }
    assert_eq!(fixture.read("source.txt"), "mine");
}

#[test]
fn network_is_closed_unless_asked_for_and_then_never_cached() {
    let (stream, datagram) =
        (TcpListener::bind("127.0.0.1:0").unwrap(), UdpSocket::bind("127.0.0.1:0").unwrap());
    stream.set_nonblocking(true).unwrap();
    let send = format!(
        "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', {}))",
        datagram.local_addr().unwrap().port()
    );
    let connect =
        format!("socket.create_connection(('127.0.0.1', {}))", stream.local_addr().unwrap().port());
    let fixture = shell("python3 reach.py", "");
    for code in [&send, &connect] {
        fixture.write("reach.py", format!("import socket\n{code}"));
        fixture.tepui("build").exits(1).says("network = true");
    }
    assert_eq!(stream.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
    fixture.edit("tepui.toml", "stdout", "network = true\nstdout");
    for _ in 0..2 {
        assert_eq!(fixture.build("").ran(), ["g"]);
        stream.accept().unwrap();
    }
}

/// Makes `seccomp` and Landlock fail, as a strict container does.
fn forbid_observation() -> std::io::Result<()> {
    let step = |code: u32, k, jt, jf| libc::sock_filter { code: code as u16, jt, jf, k };
    let (equals, finish) =
        (libc::BPF_JMP | libc::BPF_JEQ | libc::BPF_K, libc::BPF_RET | libc::BPF_K);
    let mut code = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0, 0),
        step(equals, libc::SYS_seccomp as u32, 1, 0),
        step(equals, libc::SYS_landlock_create_ruleset as u32, 0, 1),
        step(finish, libc::SECCOMP_RET_ERRNO | libc::EPERM as u32, 0, 0),
        step(finish, libc::SECCOMP_RET_ALLOW, 0, 0),
    ];
    let program = libc::sock_fprog { len: code.len() as u16, filter: code.as_mut_ptr() };
    // SAFETY: `program` points at `code`, which outlives both calls.
    let failed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0
            || libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &program) != 0
    };
    if failed { Err(std::io::Error::last_os_error()) } else { Ok(()) }
}

#[test]
fn results_stay_right_where_observation_is_forbidden() {
    let app = python("", "open('../number').read()");
    let build_unobserved = |number: i32| {
        app.write("number", number.to_string());
        let mut command = app.command("build --json");
        // SAFETY: the function makes two system calls and does not allocate.
        let run = app.finish(unsafe { command.pre_exec(forbid_observation) }).succeeds();
        assert_eq!(app.program(app.output("bin/app")).status().unwrap().code(), Some(number));
        run
    };
    build_unobserved(1).says("forbids observing");
    build_unobserved(2);
    app.write("number", "1");
    assert_eq!(app.value(), 1);
    assert_eq!(build_unobserved(1).count("ran"), 0, "what was observed elsewhere still counts");
}

#[test]
fn observation_and_confinement_need_no_root() {
    let app = python("import os", "int(open('../number').read()) + (os.getuid() == 0)")
        .with("number", "1");
    let user = if app.shell("id -u") == "0\n" {
        "setpriv --reuid=65534 --regid=65534 --clear-groups"
    } else {
        ""
    };
    app.shell("cp $TEPUI ../tepui; chmod -R a+rwX $ROOT");
    let run = || app.shell(&format!("{user} ../tepui run app 2>&1 || echo status $?"));
    assert!(run().ends_with("status 1\n"));
    assert!(run().starts_with("Up to date"));
    app.edit_keeping_mtime("number", "1", "2");
    assert!(run().ends_with("status 2\n"));
    app.write("scripts/make.py", "open('../number', 'w')");
    assert!(run().contains("Permission denied"));
}

#[test]
fn make_inside_a_generator_joins_the_jobserver() {
    // Each job waits for the other, so this ends only if `make` gets a second slot.
    let job = |own, other| {
        format!("{own}:\n\t@touch $(OUT)/{own}; until [ -e $(OUT)/{other} ]; do sleep 0.01; done\n")
    };
    let fixture = shell("make -s OUT=$1 a b", "timeout = 60")
        .with("Makefile", job("a", "b") + &job("b", "a"));
    fixture.build("-j2");
}

#[test]
fn tepui_inside_make_takes_only_the_slots_that_it_is_given() {
    let tables = "[test.'t${n}']\neach.n = [1, 2, 3, 4]\ncommand = ['sh', '-c', 'mkdir busy && sleep 0.1 && rmdir busy']";
    // Of the two slots, `hold` keeps one until tepui is done.
    let makefile = "all: hold inner\nhold:\n\t@until [ -e done ]; do sleep 0.01; done\ninner:\n\t+@$(TEPUI) test; s=$$?; touch done; exit $$s\n";
    assert!(Fixture::new(tables).with("Makefile", makefile).shell("make -j2").contains("4 passed"));
}

#[test]
fn output_that_a_reader_first_tries_to_open_for_writing_is_still_an_input() {
    let prelude = "import sys\ntry: file = open(sys.argv[1], 'r+b')\nexcept OSError: file = open(sys.argv[1], 'rb')";
    let app =
        python(prelude, "file.read().count(b'MARK')").with("l/l.c", "char text[] = \"MARK\";");
    app.edit("tepui.toml", "'make.py']", "'make.py', '${library.l}']");
    app.edit("tepui.toml", "[generate", "[library.l]\nsources = ['l/*.c']\n[generate");
    assert_eq!(app.value_with("--profile release"), 1);
    app.edit("l/l.c", "MARK", "MARKMARK");
    assert_eq!(app.value_with("--profile release"), 2);
}

#[test]
fn folders_and_links_that_a_generator_leaves_are_part_of_its_result() {
    let maker =
        "uses = ['maker']\n[generate.maker]\ncommand = ['sh', 'maker.sh', '${out}']\nstdout = 'x'";
    let mut fixture = shell("test -d $1/../maker/sub && echo yes || echo no", maker);
    for (script, answer) in [("mkdir $1/sub", "yes\n"), ("", "no\n"), ("ln -s . $1/sub", "yes\n")] {
        fixture.write("maker.sh", script);
        assert_eq!(printed(&fixture), answer);
        assert_eq!(fixture.build("g").ran(), [""; 0]);
        fixture.check_out(&format!("checkout{}", script.len()));
        assert_eq!(printed(&fixture), answer);
    }
}

#[test]
fn path_from_the_output_folder_is_that_of_each_build_folder() {
    let fixture = shell("realpath --relative-to=$1 g.sh", "");
    assert_eq!(printed(&fixture), "../../../../g.sh\n");
    fixture.build("-B near");
    assert_eq!(fixture.read("near/gen/g/g.txt"), "../../../g.sh\n");
}

#[test]
fn compiled_python_in_the_checkout_changes_nothing() {
    let app = python("import module", "module.N").with("scripts/module.py", "N = 1");
    app.build("");
    app.shell("python3 scripts/make.py; test -d scripts/__pycache__");
    assert_eq!(app.build("").count("ran"), 0);
    app.edit_keeping_mtime("scripts/module.py", "1", "2");
    assert_eq!(app.value(), 2);
}
