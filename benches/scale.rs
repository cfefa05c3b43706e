//! Generated projects of many small compiles, with tepui and with Ninja on the same graph.
//!
//! `cargo bench --bench scale -- 10000 100000` chooses the numbers of actions.

mod support;

use std::fmt::Write;
use support::{Bench, CHECKOUT, TEPUI, compare, summary};

/// With its archive, a library is a hundred actions.
const SOURCES: usize = 99;

fn generate(bench: &Bench, libraries: usize) {
    bench.run("rm -rf project cache");
    let recipe = format!(
        "[project]\nname = 'scale'\n[library.'l${{n}}']\neach.n = '${{range({libraries})}}'\nsources = ['l${{n}}/*.[cs]']\ninclude = ['include']\n"
    );
    bench.write("project/tepui.toml", &recipe);
    bench.write("project/include/common.h", "#pragma once\nenum { COMMON = 1 };\n");
    let mut ninja = String::from(
        "rule cc\n command = cc -O0 -g -fPIC -pipe -I../include -MD -MF $out.d -c $in -o $out\n depfile = $out.d\n deps = gcc\n\
         rule as\n command = cc -O0 -g -fPIC -pipe -I../include -c $in -o $out\n\
         rule ar\n command = rm -f $out && ar qcsD $out $in\n",
    );
    for library in 0..libraries {
        bench.write(
            &format!("project/l{library}/own.h"),
            &format!("#pragma once\nenum {{ OWN = {library} }};\n"),
        );
        let mut objects = String::new();
        for source in 0..SOURCES {
            let name = format!("f{library}_{source}");
            // Assembly is quicker to build, which keeps the run short.
            let (rule, file, code) = match source % 4 {
                0 => (
                    "cc",
                    format!("l{library}/s{source}.c"),
                    format!(
                        "#include \"common.h\"\n#include \"own.h\"\nint {name}(void) {{ return COMMON + OWN; }}\n"
                    ),
                ),
                _ => (
                    "as",
                    format!("l{library}/s{source}.s"),
                    format!(".data\n.globl {name}\n{name}: .byte 1\n"),
                ),
            };
            bench.write(&format!("project/{file}"), &code);
            writeln!(ninja, "build obj/l{library}/s{source}.o: {rule} ../{file}").unwrap();
            write!(objects, " obj/l{library}/s{source}.o").unwrap();
        }
        writeln!(ninja, "build lib/libl{library}.a: ar{objects}").unwrap();
    }
    bench.write("project/peer/build.ninja", &ninja);
}

fn main() {
    let bench = Bench::new("scale");
    let sizes: Vec<usize> = std::env::args().filter_map(|argument| argument.parse().ok()).collect();
    let (peer, ours) =
        (format!("-C project/peer -j{}", bench.jobs), format!("build -C project -j{}", bench.jobs));
    let both =
        || (bench.time(&[&format!("ninja {peer}")]), bench.time(&[&format!("tepui {ours}")]));
    let mut memory = String::from("\n| Peak memory | Ninja | tepui |\n|---|---|---|\n");
    bench.describe_machine();
    support::print_heading();
    for actions in if sizes.is_empty() { vec![10_000, 100_000] } else { sizes } {
        generate(&bench, actions / (SOURCES + 1));
        let mut note = |case: &str, change: &dyn Fn()| {
            change();
            let ninja = bench.memory(&format!("{CHECKOUT}/cache/peers/bin/ninja"), &peer);
            writeln!(
                memory,
                "| {actions} actions, {case} | {ninja:.0} MB | {:.0} MB |",
                bench.memory(TEPUI, &ours)
            )
            .unwrap();
        };
        let mut cold = String::new();
        compare(&format!("{actions} actions, cold"), 1, |_| {
            let peer = bench.time(&[&format!("ninja {peer}")]);
            let started = std::time::Instant::now();
            cold = bench.run(&format!("tepui {ours} --json"));
            (peer, started.elapsed().as_secs_f64())
        });
        assert_eq!(summary(&cold, "ran"), actions as u64);
        let edit = |run: usize| bench.write("project/l0/s0.c", &format!("int edited = {run};\n"));
        compare(&format!("{actions} actions, nothing to do"), 11, |_| both());
        compare(&format!("{actions} actions, one edit"), 5, |run| {
            edit(run);
            both()
        });
        note("nothing to do", &|| ());
        note("one edit", &|| edit(99));
        writeln!(
            memory,
            "| {actions} actions, cold | | {:.0} MB |",
            summary(&cold, "peak_memory") as f64 / 1e6
        )
        .unwrap();
    }
    print!("{memory}");
}
