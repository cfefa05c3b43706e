//! Mesa's NIR with tepui and with Meson and Ninja: the same sources, targets, flags and jobs.
//!
//! `cargo bench --bench nir -- CASE...` runs some of `release`, `debugoptimized`, `debug`,
//! `matrix`, `warm` and `blob`. `RUNS` sets how often the slow cases are repeated.

mod support;
mod workload;

use std::collections::BTreeSet;
use support::{code_flags, compare, summary};
use workload::{ARCHIVES, MESON_OPTIONS, Workload};

impl Workload {
    /// Both sides define the same symbols, with functions of the same size.
    fn assert_same_symbols(&self, ours: &str, peer: &str) {
        let symbols = |archive: String| -> BTreeSet<(String, String)> {
            let describe = |line: &str| match line.split_whitespace().collect::<Vec<_>>()[..] {
                [_, size, "T" | "t", name] => Some((name.to_owned(), size.to_owned())),
                [_, _, _, name] => Some((name.to_owned(), String::new())),
                _ => None,
            };
            self.bench
                .run(&format!("nm -S --defined-only {archive}"))
                .lines()
                .filter_map(describe)
                .collect()
        };
        for archive in ARCHIVES {
            let ours = symbols(format!("{ours}/lib/{}", archive.rsplit('/').next().unwrap()));
            let peer = symbols(format!("{peer}/{archive}"));
            assert!(
                !ours.is_empty() && ours == peer,
                "{archive}: {:?}",
                ours.symmetric_difference(&peer).take(20).collect::<Vec<_>>()
            );
        }
    }

    /// Each source gets the same flags for code generation on both sides.
    fn assert_same_flags(&self, ours: &str, peer: &str) {
        let is_ours = |object: &str| {
            let folders = ["nir", "compiler", "mesa_util"]
                .map(|name| [format!("lib{name}.a.p/"), format!("obj/lib/{name}/")]);
            folders.iter().flatten().any(|folder| object.contains(folder))
        };
        let flags = |build: &str| {
            code_flags(&self.bench.read(&format!("{build}/compile_commands.json")), is_ours)
        };
        let (ours, peer) = (flags(ours), flags(peer));
        assert!(ours.len() > 200 && ours.keys().eq(peer.keys()));
        ours.iter().zip(&peer).for_each(|(ours, peer)| assert_eq!(ours, peer));
    }

    /// Gives tepui's peak memory in bytes.
    fn cold(&self, profile: &str, runs: usize) -> u64 {
        let (mut peak, mut peers) = (0, Vec::new());
        compare(&format!("Cold, {profile}"), runs, |_| {
            self.bench.run("rm -rf cache");
            self.check_out("a");
            let peer = self.bench.time(&[&self.setup("a", profile, "plain.ini"), &self.ninja("a")]);
            let started = std::time::Instant::now();
            peak = peak.max(summary(
                &self.bench.run(&(self.tepui("a", profile) + " --json")),
                "peak_memory",
            ));
            peers.push(peer);
            (peer, started.elapsed().as_secs_f64())
        });
        self.assert_same_flags("a/ours", "a/peer");
        self.assert_same_symbols("a/ours", "a/peer");
        compare(&format!("Cold, {profile}, with `-D batch=true`"), runs, |run| {
            self.bench.run("rm -rf cache a/ours");
            (peers[run], self.bench.time(&[&(self.tepui("a", profile) + " -D batch=true")]))
        });
        peak
    }

    /// Three machines. Meson's Mesa embeds libclc only with LLVM for the target, so neither side does.
    fn matrix(&self, profile: &str, runs: usize) {
        const MACHINES: [&str; 3] = ["native", "aarch64-linux-gnu", "riscv64-linux-gnu"];
        let bench = &self.bench;
        let options = MESON_OPTIONS
            .replace("-Dgallium-opencl=icd -Dstatic-libclc=all -Dzstd=enabled", "-Dzstd=disabled")
            + " -Dzlib=disabled -Dshader-cache=disabled -Dllvm=disabled --wrap-mode=nodownload";
        // Mesa's set-up insists on it, although none of the three archives uses it.
        bench.write("pc/expat.pc", "Name: expat\nDescription: unused\nVersion: 2\n");
        let mut peer = Vec::new();
        for machine in MACHINES {
            let mut setup = format!(
                "meson setup a/peer/{machine} a/mesa --native-file plain.ini -Dbuildtype={profile} {options}"
            );
            if let Some((cpu, _)) = machine.split_once('-') {
                bench.write(&format!("{machine}.ini"), &format!(
                    "[binaries]\nc = '{machine}-gcc'\ncpp = '{machine}-g++'\nar = '{machine}-ar'\npkg-config = 'pkg-config'\n\
                     [properties]\npkg_config_libdir = '@DIRNAME@/pc'\n\
                     [host_machine]\nsystem = 'linux'\ncpu_family = '{cpu}'\ncpu = '{cpu}'\nendian = 'little'\n"
                ));
                setup += &format!(" --cross-file {machine}.ini");
            }
            peer.extend([setup, self.ninja("a").replace("a/peer", &format!("a/peer/{machine}"))]);
        }
        let toolchains: String =
            MACHINES.iter().map(|machine| format!(" --toolchain {machine}")).collect();
        let ours = self.tepui("a", profile)
            + &toolchains
            + " -Dlibclc=disabled -Dzstd=disabled -Dzlib=disabled";
        compare(&format!("Cold, {profile}, for three machines"), runs, |_| {
            bench.run("rm -rf cache");
            self.check_out("a");
            (bench.time(&Vec::from_iter(peer.iter().map(String::as_str))), bench.time(&[&ours]))
        });
        for machine in MACHINES {
            let (ours, peer) = (format!("a/ours/{machine}-{profile}"), format!("a/peer/{machine}"));
            self.assert_same_flags(&ours, &peer);
            self.assert_same_symbols(&ours, &peer);
        }
    }

    fn rebuild(&self, checkout: &str) -> (f64, f64) {
        (
            self.bench.time(&[&self.ninja(checkout)]),
            self.bench.time(&[&self.tepui(checkout, "release")]),
        )
    }

    fn warm(&self, runs: usize) {
        self.check_out("a");
        self.bench.time(&[
            &self.setup("a", "release", "ccache.ini"),
            &self.ninja("a"),
            &self.tepui("a", "release"),
        ]);
        self.bench.run("rm -rf a");
        compare("Fresh checkout in another folder, warm cache", 3, |_| {
            self.check_out("b");
            self.bench.run("ccache --zero-stats");
            let peer =
                self.bench.time(&[&self.setup("b", "release", "ccache.ini"), &self.ninja("b")]);
            (peer, self.bench.time(&[&self.tepui("b", "release")]))
        });
        assert!(self.bench.ccache_hits() > 250, "the peer's cache must be warm too");
        self.assert_same_symbols("b/ours", "b/peer");

        // An edit misses ccache, which then only costs time, so the peer goes without it here.
        self.bench.time(&[
            "rm -rf b/peer",
            &self.setup("b", "release", "plain.ini"),
            &self.ninja("b"),
        ]);
        let edit = |file: &str, before: &str, code: String| {
            let file = format!("b/mesa/src/compiler/nir/{file}");
            let text = self.bench.read(&file);
            let at = text.rfind(before).unwrap();
            self.bench.write(&file, &[&text[..at], &code, &text[at..]].concat());
            self.rebuild("b")
        };
        // A weak definition changes every object, so tepui cannot skip the archive.
        compare("Edit `nir.h`", runs, |run| {
            edit("nir.h", "#endif", format!("__attribute__((weak)) int edit{run} = 1;\n"))
        });
        compare("Edit one small `.c`", 11, |run| {
            edit("nir_lower_alpha_test.c", "\n", format!("\nint small_edit{run} = 1;"))
        });
        self.assert_same_symbols("b/ours", "b/peer");
        compare("Nothing to do", 51, |_| self.rebuild("b"));
    }

    fn blob(&self) {
        let bench = &self.bench;
        let blob = format!(
            "{}/spirv64-mesa3d-.spv",
            bench.run("pkg-config --variable=libexecdir libclc").trim()
        );
        bench.write("blob.c", "#include \"blob.h\"\nconst char *const start = blob;\n");
        let xxd = format!("python3 '{}/src/util/xxd.py' -b blob.zst blob.h -n blob", self.mesa);
        compare("A blob to a compiled object", 11, |_| {
            let peer = bench.time(&[
                &format!("zstd -qf {blob} -o blob.zst"),
                &xxd,
                "gcc -O3 -fPIC -c blob.c -o blob.o",
            ]);
            (
                peer,
                bench.time(&[&format!(
                    "tepui embed {blob} --compress zstd --validate spirv --symbol blob -o ours.o"
                )]),
            )
        });
    }
}

fn main() {
    let nir = Workload::new("nir");
    let runs = support::runs();
    nir.bench.describe_machine();
    support::print_heading();
    let profiles = ["release", "debugoptimized", "debug"]
        .into_iter()
        .filter(|profile| nir.bench.wants(profile));
    let peak = profiles.map(|profile| nir.cold(profile, runs)).max();
    for profile in ["release", "debug"].into_iter().filter(|_| nir.bench.wants("matrix")) {
        nir.matrix(profile, runs);
    }
    if nir.bench.wants("warm") {
        nir.warm(runs);
    }
    if nir.bench.wants("blob") {
        nir.blob();
    }
    if let Some(peak) = peak {
        println!("\ntepui's own peak memory in a cold build: {:.0} MB", peak as f64 / 1e6);
    }
}
