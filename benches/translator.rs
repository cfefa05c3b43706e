//! The SPIR-V/LLVM translator with tepui and with CMake and Ninja: the same sources, flags and jobs.
//!
//! `cargo bench --bench translator -- CASE...` runs some of `cold`, `modes` and `warm`. `RUNS`
//! sets how often the cold build is repeated.

mod support;

use std::collections::BTreeSet;
use support::{Bench, CHECKOUT, code_flags, compare};

struct Translator {
    bench: Bench,
    sources: serde_json::Value,
}

impl Translator {
    fn new() -> Self {
        let bench = Bench::new("translator");
        Self { sources: bench.fetch("spirv-llvm-translator"), bench }
    }

    /// Makes a folder with `translator/`, `headers/` and `recipe/`.
    fn check_out(&self, name: &str) {
        let (translator, headers) = (&self.sources["translator"], &self.sources["spirv_headers"]);
        self.bench.time(&[
            &format!("rm -rf {name}"),
            &format!("mkdir -p {name}/recipe"),
            &format!("cp -r {translator} {name}/translator"),
            &format!("cp -r {headers} {name}/headers"),
            &format!("cp -rT '{CHECKOUT}/recipes/spirv-llvm-translator' {name}/recipe"),
            &format!("chmod -R u+w {name}"),
            "sync",
        ]);
        self.bench.write(
            &format!("{name}/recipe/.tepui/config.toml"),
            &format!("downloads = '{CHECKOUT}/cache'"),
        );
    }

    fn cmake(&self, checkout: &str, options: &str) -> String {
        format!(
            "cmake -G Ninja -S {checkout}/translator -B {checkout}/peer -DCMAKE_BUILD_TYPE=Release \
             -DLLVM_DIR={} -DLLVM_SPIRV_INCLUDE_TESTS=OFF -DCMAKE_EXPORT_COMPILE_COMMANDS=ON \
             -DLLVM_EXTERNAL_SPIRV_HEADERS_SOURCE_DIR='{}/{checkout}/headers' -DCCACHE_ALLOWED=OFF {options}",
            self.bench.run("llvm-config-19 --cmakedir").trim(),
            self.bench.folder.display()
        )
    }

    fn ninja(&self, checkout: &str) -> String {
        format!("ninja -C {checkout}/peer -j{}", self.bench.jobs)
    }

    fn tepui(&self, checkout: &str, options: &str) -> String {
        format!(
            "tepui build -C {checkout}/recipe -B {checkout}/ours --profile release -j{} {options}",
            self.bench.jobs
        )
    }

    /// Gives tepui's seconds.
    fn cold(&self, runs: usize) -> f64 {
        let mut ours = 0.0;
        compare("Cold", runs, |_| {
            self.bench.run("rm -rf cache");
            self.check_out("a");
            let peer = self.bench.time(&[&self.cmake("a", ""), &self.ninja("a")]);
            ours = self.bench.time(&[&self.tepui("a", "")]);
            (peer, ours)
        });
        let flags = |build: &str| {
            let is_built =
                |output: &str| output.contains("LLVMSPIRVLib") || output.contains("llvm-spirv");
            code_flags(&self.bench.read(&format!("a/{build}/compile_commands.json")), is_built)
        };
        assert_eq!((flags("ours").len(), flags("ours")), (41, flags("peer")));
        ours
    }

    /// The same functions are exported, and the same tests of the translator's own suite pass.
    fn assert_same_library(&self) -> String {
        let bench = &self.bench;
        let exported = |archive: &str| -> BTreeSet<String> {
            let symbols = bench.run(&format!("nm --defined-only {archive}"));
            symbols.lines().filter_map(|line| Some(line.split_once(" T ")?.1.to_owned())).collect()
        };
        assert_eq!(
            exported("a/ours/lib/libLLVMSPIRVLib.a"),
            exported("a/peer/lib/SPIRV/libLLVMSPIRVLib.a")
        );

        bench.run(&self.tepui("a", "lit_site"));
        let lit = format!("{}/build/utils/lit/lit.py", bench.run("llvm-config-19 --prefix").trim());
        let verdicts = |program: &str| -> BTreeSet<String> {
            let folder = bench.folder.display();
            bench.time(&["rm -rf lit", "mkdir lit"]);
            let log = bench.run(&format!(
                "env 'TMPDIR={folder}/lit' python3 {lit} --ignore-fail --param 'program={folder}/{program}' a/ours/gen/lit_site"
            ));
            log.lines()
                .filter_map(|line| {
                    Some(
                        line.rsplit_once(" (")
                            .filter(|_| line.contains(": LLVM_SPIRV :: "))?
                            .0
                            .to_owned(),
                    )
                })
                .collect()
        };
        let ours = verdicts("a/ours/bin/llvm-spirv");
        assert_eq!(ours, verdicts("a/peer/tools/llvm-spirv/llvm-spirv"));
        let count = |verdict: &str| ours.iter().filter(|line| line.starts_with(verdict)).count();
        assert!(count("PASS") > 700);
        let counts = ["PASS", "FAIL", "XFAIL", "UNSUPPORTED"]
            .map(|verdict| format!("{} {verdict}", count(verdict)));
        format!(
            "lit gives both programs the same verdict on each of {} tests: {}",
            ours.len(),
            counts.join(", ")
        )
    }

    /// In a working checkout, where tepui compiles file by file.
    fn edits(&self) {
        let ours = self.tepui("a", "--source translator=a/translator");
        let alone = self.bench.time(&[&ours]);
        println!("| Cold, with `--source` and so without batches | | {alone:.1} s | | | 1 |");
        for (file, runs) in [("SPIRVLowerBool.cpp", 5), ("SPIRVWriter.cpp", 1)] {
            compare(&format!("Edit `{file}`"), runs, |run| {
                let file = format!("a/translator/lib/SPIRV/{file}");
                self.bench.write(
                    &file,
                    &format!("{}\nint edit_{}_{run} = 1;\n", self.bench.read(&file), file.len()),
                );
                (self.bench.time(&[&self.ninja("a")]), self.bench.time(&[&ours]))
            });
        }
    }

    /// CMake's own ways to go faster, against the `ours` seconds of tepui's cold build.
    fn modes(&self, ours: f64) {
        let common = ["libSPIRV/SPIRVModule.h", "SPIRVInternal.h", "OCLUtil.h"].join(" ");
        let header = format!("\ntarget_precompile_headers(LLVMSPIRVLib PRIVATE {common})\n");
        for (mode, options, addition) in
            [("unity build", "-DCMAKE_UNITY_BUILD=ON", ""), ("precompiled header", "", &header)]
        {
            self.check_out("m");
            let list = "m/translator/lib/SPIRV/CMakeLists.txt";
            self.bench.write(list, &(self.bench.read(list) + addition));
            let started = std::time::Instant::now();
            self.bench.run(&self.cmake("m", options));
            match self.bench.try_run(&self.ninja("m")) {
                Ok(_) => compare(&format!("Cold, CMake's {mode}"), 1, |_| {
                    (started.elapsed().as_secs_f64(), ours)
                }),
                Err(log) => {
                    let error = log.lines().find_map(|line| line.split_once("error: ")).unwrap().1;
                    println!("| Cold, CMake's {mode} | does not build: {error} | | | | |");
                }
            }
        }
    }

    fn warm(&self) {
        let build = |checkout: &str| {
            self.check_out(checkout);
            let peer = self
                .bench
                .time(&[&self.cmake(checkout, "-DCCACHE_ALLOWED=ON"), &self.ninja(checkout)]);
            (peer, self.bench.time(&[&self.tepui(checkout, "")]))
        };
        build("w");
        self.bench.time(&["rm -rf w", "ccache --zero-stats"]);
        compare("Fresh checkout in another folder, warm cache", 5, |_| build("b"));
        assert_eq!(self.bench.ccache_hits(), 5 * 41, "the peer's cache must be warm too");
    }
}

fn main() {
    let translator = Translator::new();
    let bench = &translator.bench;
    bench.describe_machine();
    support::print_heading();
    let mut proof = String::new();
    if bench.wants("cold") || bench.wants("modes") {
        let ours = translator.cold(support::runs());
        if bench.wants("modes") {
            translator.modes(ours);
        }
        proof = translator.assert_same_library();
        translator.edits();
    }
    if bench.wants("warm") {
        translator.warm();
    }
    println!("\n{proof}");
}
