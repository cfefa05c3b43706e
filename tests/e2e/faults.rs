//! Kills, full disks, damaged files, rivals and unruly actions.

use crate::support::{BUILD, Fixture, TEPUI, files_below, wait_until};
use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};

fn project() -> Fixture {
    let app = Fixture::app(
        "uses = ['part', 'value']\n[library.part]\nsources = ['part/*.c']\n[generate.value]\ncommand = ['cat', 'value.txt']\nstdout = 'value.h'",
        "#include \"value.h\"",
    );
    (0..6).for_each(|index| app.write(&format!("part/{index}.c"), format!("int part{index};")));
    app.with("value.txt", "#define VALUE 1")
}

fn start(fixture: &Fixture, arguments: &str) -> Child {
    fixture.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

/// Whether a process with this word in its command line is alive.
fn is_running(word: &str) -> bool {
    let command_of = |entry: std::fs::DirEntry| std::fs::read(entry.path().join("cmdline")).ok();
    let mut commands = std::fs::read_dir("/proc").unwrap().flatten().filter_map(command_of);
    commands
        .any(|command| command.split(|&byte| byte == 0).any(|argument| argument == word.as_bytes()))
}

/// An argument for `sleep` that no other test uses.
fn unique_sleep(fixture: &Fixture) -> String {
    format!("600.{}", fixture.shell("echo $$").trim())
}

#[test]
fn interrupt_stops_the_whole_tree_and_keeps_what_was_done() {
    let app = project();
    let long = unique_sleep(&app);
    app.write(
        "slow.sh",
        format!("trap '' INT TERM; sleep {long} & setsid sleep {long} & touch $1/started; wait"),
    );
    app.edit("tepui.toml", "[library.part]", "[generate.slow]\ncommand = ['sh', 'slow.sh', '${out}']\nstdout = 'x'\nuses = ['app']\n[library.part]");
    let build = start(&app, "build --no-cache");
    wait_until(|| app.output("gen/slow/started").exists() && is_running(&long));
    app.shell(&format!("kill -INT {}", build.id()));
    assert_eq!(build.wait_with_output().unwrap().status.code(), Some(130));
    wait_until(|| !is_running(&long));
    assert!(!app.output("gen/slow/x").exists());
    assert_eq!(app.build("--no-cache app").count("ran"), 0);
}

#[test]
fn full_disk_is_an_error_and_the_next_build_is_right() {
    for kib in [16, 40, 64, 100] {
        let app = project();
        let script = format!(
            "mount -t tmpfs -o size={kib}k none $ROOT/small; $TEPUI build -B $ROOT/small/b 2>&1 || echo status $?; \
             mount -o remount,size=50m $ROOT/small; $TEPUI build -B $ROOT/small/b >/dev/null; mkdir build; cp -a $ROOT/small/b {BUILD}"
        );
        let said = app.shell(&format!("mkdir ../small; unshare -rm sh -ec '{script}'"));
        assert!(!said.contains("panicked") && (kib > 40 || said.contains("status 1")), "{said}");
        assert_eq!(app.value(), 1);
    }
}

#[test]
fn full_or_read_only_cache_costs_one_warning() {
    for options in ["size=8k", "ro"] {
        let app = project();
        let said = app.shell(&format!("mkdir ../cache; unshare -rm sh -ec 'mount -t tmpfs -o {options} none $ROOT/cache; $TEPUI build 2>&1'"));
        assert_eq!(said.matches("warning: results are not being cached").count(), 1, "{said}");
        assert_eq!(app.value(), 1);
    }
}

#[test]
fn read_only_cache_still_serves() {
    let mut app = project();
    app.build("");
    app.check_out("second");
    let said = app.shell(
        "unshare -rm sh -ec 'mount --bind -o ro $ROOT/cache $ROOT/cache; $TEPUI build 2>&1'",
    );
    assert!(said.contains("Built: 10 cached") && !said.contains("warning"), "{said}");
}

#[test]
fn damaged_store_and_state_cost_only_a_rebuild() {
    let damages: [fn(&mut Vec<u8>); 3] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| bytes.iter_mut().rev().step_by(50).for_each(|byte| *byte ^= 1),
    ];
    let app = project();
    assert_eq!(app.value(), 1);
    for damage in damages {
        for places in [
            &["../cache/v1/blobs"][..],
            &["../cache/v1/actions"],
            &["../cache", "build/native-debug/.tepui"],
        ] {
            for file in places.iter().flat_map(|place| files_below(&app.path(place))) {
                let mut bytes = std::fs::read(&file).unwrap();
                damage(&mut bytes);
                std::fs::write(file, bytes).unwrap();
            }
            app.remove(&format!("{BUILD}/obj"));
            assert_eq!(app.value(), 1);
            app.remove(&format!("{BUILD}/obj"));
            assert_eq!(app.build("").ran(), [""; 0], "the rebuild mends the cache");
        }
    }
}

#[test]
fn second_build_in_one_folder_waits_for_the_first() {
    let fixture = Fixture::new(
        "[test.hold]\ncommand = ['sh', '-c', 'touch held; until [ -e go ]; do sleep 0.01; done']\n[config.c]\nheader = 'c.h'",
    );
    let first = start(&fixture, "test");
    wait_until(|| fixture.path("held").exists());
    let mut second = start(&fixture, "build");
    let mut line = String::new();
    BufReader::new(second.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert!(line.starts_with("waiting for another build") && !fixture.output("gen/c/c.h").exists());
    fixture.write("go", "");
    assert!(
        [first, second].into_iter().all(|build| build.wait_with_output().unwrap().status.success())
    );
}

#[test]
fn builds_share_a_cache_while_it_is_collected() {
    let app = project();
    for round in 0..3 {
        app.write("value.txt", format!("#define VALUE {round}"));
        let mut builds = ["", "", "-B $ROOT/b1", "-B $ROOT/b2"]
            .map(|folder| start(&app, &format!("build {folder}")));
        while builds.iter_mut().any(|build| build.try_wait().unwrap().is_none()) {
            app.tepui("cache gc --cache-limit 60K").succeeds();
        }
        for build in builds {
            let output = build.wait_with_output().unwrap();
            assert!(
                output.status.success()
                    && !String::from_utf8_lossy(&output.stderr).contains("warning"),
                "{output:?}"
            );
        }
        assert_eq!(app.value(), round);
        ["b1", "b2"].iter().for_each(|other| {
            crate::support::assert_same_outputs(&app.path(BUILD), &app.root.join(other))
        });
    }
}

#[test]
fn compiler_that_is_killed_runs_again_alone() {
    let mut app = project();
    let cc1 = app.shell("gcc -print-prog-name=cc1");
    let script =
        "case \"$*\" in *part/3.c*) mkdir $ROOT/killed 2>/dev/null && kill -KILL $$;; esac";
    app.script("../parts/cc1", &format!("{script}\nexec {} \"$@\"", cc1.trim()));
    app.set("COMPILER_PATH", "$ROOT/parts");
    let events = app.build("-j4").says("will run again alone").events();
    let retry = events
        .iter()
        .rposition(|event| event["event"] == "started" && event["subject"] == "part/3.c")
        .unwrap();
    let count = |name: &str| events[..retry].iter().filter(|event| event["event"] == name).count();
    assert_eq!(count("started"), count("finished") + 1, "only its own first try is unfinished");
    assert_eq!(events[retry + 1]["subject"], "part/3.c");
    assert_eq!(app.tepui("run app").status, Some(1));
}

#[test]
#[ignore = "needs the right to create a memory cgroup; scripts/test runs it as root"]
fn many_jobs_finish_under_a_memory_limit() {
    // Each compile holds about 300 MB, so 64 at once would need nine times the limit.
    let library = Fixture::new("[library.heavy]\nsources = ['*.c']");
    library.write("big.h", "#define A 1,1,1,1,1,1,1,1,1,1,\n#define B A A A A A A A A A A\n#define C B B B B B B B B B B\n#define D C C C C C C C C C C\n#define E D D D D D D D D D D\n");
    (0..64).for_each(|index| {
        library.write(
            &format!("{index}.c"),
            format!(
                "#include \"big.h\"\nint size{index} = sizeof((char[]){{E E E E E E E E E E}});"
            ),
        )
    });
    let script = "
        own=$(sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup)
        if [ -n \"$own\" ]; then group=/sys/fs/cgroup/memory$own/tepui-$$ limit=memory.limit_in_bytes
        else group=/sys/fs/cgroup$(dirname $(sed -n 's/^0:://p' /proc/self/cgroup))/tepui-$$ limit=memory.max; fi
        mkdir $group; trap 'rmdir $group' EXIT; echo 2147483648 > $group/$limit
        sh -c \"echo \\$\\$ > $group/cgroup.procs && exec $TEPUI build -j64\"";
    assert!(library.shell(script).contains("Built: 65 ran"));
}

#[test]
fn flood_of_output_is_cut_in_the_middle() {
    let fixture = Fixture::new(
        "[generate.g]\ncommand = ['sh', '-c', '(echo first; yes | head -c 2G; echo last) >&2; exit 1']\nstdout = 'x'",
    );
    let run =
        fixture.tepui("build --json").exits(1).says("first\n").says("GiB left out]").says("last\n");
    assert!(run.count("peak_memory") < 400 << 20);
}

#[test]
fn action_that_reads_stdin_gets_nothing() {
    let fixture = Fixture::new("[generate.g]\ncommand = ['cat']\nstdout = 'x'");
    assert_eq!(
        fixture.shell(&format!("yes | $TEPUI build >/dev/null; wc -c < {BUILD}/gen/g/x")),
        "0\n"
    );
}

#[test]
fn action_that_hangs_is_killed_at_its_timeout() {
    let fixture = Fixture::new("[generate.g]\ncommand = ['sh', 'g.sh']\nstdout = 'x'\ntimeout = 1");
    let long = unique_sleep(&fixture);
    fixture.write("g.sh", format!("sleep {long} & wait"));
    fixture.tepui("build").exits(1).says("generate `g` timed out");
    wait_until(|| !is_running(&long));
}

#[test]
fn daemon_neither_holds_up_the_build_nor_outlives_it() {
    let fixture = Fixture::new("[generate.g]\ncommand = ['sh', 'g.sh']\nstdout = 'x'");
    let long = unique_sleep(&fixture);
    fixture.write("g.sh", format!("sleep {long} & setsid sh -c 'touch $TMPDIR/up; exec sleep {long}' & until [ -e $TMPDIR/up ]; do sleep 0.01; done; sleep 0.1"));
    fixture.build("");
    wait_until(|| !is_running(&long));
}

#[test]
fn lost_list_of_created_files_leaves_no_ghost() {
    let app = project();
    app.build("");
    app.write(&format!("{BUILD}/.tepui/created"), "damaged");
    app.remove("part/0.c");
    assert_eq!(app.value(), 1);
}

/// As the C library's allocator now and then does.
#[test]
fn a_thread_of_ours_that_opens_a_file_as_it_ends_does_not_hang() {
    let library = "#include <fcntl.h>\n#include <pthread.h>\n#include <signal.h>
        static void last(void *unused) { open(\"/dev/null\", O_RDONLY | O_CLOEXEC); }
        int pthread_sigmask(int how, const sigset_t *set, sigset_t *old) {
            pthread_key_t key;
            pthread_key_create(&key, last);
            pthread_setspecific(key, \"\");
            return sigprocmask(how, set, old);
        }";
    let app = Fixture::app("", "#define VALUE 0").with("../late.c", library);
    app.shell("cc -shared -fPIC ../late.c -o ../late.so");
    app.shell(&format!("LD_PRELOAD=$PWD/../late.so timeout -s KILL 60 '{TEPUI}' build"));
    assert!(app.output("bin/app").exists());
}
