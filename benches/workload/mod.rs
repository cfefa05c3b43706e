//! Mesa's NIR or all of Mesa, set up for tepui and for Meson and Ninja.

use crate::support::{Bench, CHECKOUT};

pub const ARCHIVES: [&str; 3] =
    ["src/compiler/nir/libnir.a", "src/compiler/libcompiler.a", "src/util/libmesa_util.a"];
/// A small configuration that embeds libclc and, like the recipe, describes the tests.
pub const MESON_OPTIONS: &str = "-Dplatforms= -Dgallium-drivers=swrast -Dvulkan-drivers= -Dglx=disabled -Degl=disabled \
    -Dgbm=disabled -Dosmesa=true -Dgallium-opencl=icd -Dstatic-libclc=all -Dzstd=enabled \
    -Dbuild-tests=true -Dvalgrind=disabled -Dlibunwind=disabled";

/// Each checkout is a folder with `mesa/` and `recipe/`, and the builds `peer/` and `ours/`.
pub struct Workload {
    pub bench: Bench,
    pub mesa: String,
    /// Whether both build all of Mesa from its `meson.build` files. The profile is then a build type.
    pub whole: bool,
}

impl Workload {
    pub fn new(name: &str) -> Self {
        let bench = Bench::new(name);
        let sources = bench.fetch("nir");
        for (file, launcher) in
            [("plain.ini", ""), ("ccache.ini", "'ccache', "), ("sccache.ini", "'sccache', ")]
        {
            let tools = "python3 = '/usr/bin/python3'\nllvm-config = 'llvm-config-15'\ncmake = '/bin/false'";
            bench.write(
                file,
                &format!("[binaries]\nc = [{launcher}'gcc']\ncpp = [{launcher}'g++']\n{tools}\n"),
            );
        }
        Self { bench, mesa: sources["mesa"].as_str().unwrap().to_owned(), whole: false }
    }

    pub fn check_out(&self, name: &str) {
        let script = format!(
            "rm -rf {name}; mkdir -p {name}/recipe; cp -r \"$0\" {name}/mesa; cp -r \"$1\"/*.toml \"$1\"/tests {name}/recipe; chmod -R u+w {name}; sync"
        );
        self.bench.run(&format!("sh -ec '{script}' '{}' '{CHECKOUT}/recipes/nir'", self.mesa));
    }

    pub fn setup(&self, checkout: &str, profile: &str, native: &str) -> String {
        format!(
            "meson setup {checkout}/peer {checkout}/mesa --native-file {native} -Dbuildtype={profile} {MESON_OPTIONS}"
        )
    }

    pub fn ninja(&self, checkout: &str) -> String {
        let targets = if self.whole { String::new() } else { ARCHIVES.join(" ") };
        format!("ninja -C {checkout}/peer -j{} {targets}", self.bench.jobs)
    }

    pub fn tepui(&self, checkout: &str, profile: &str) -> String {
        let project = match self.whole {
            true => format!(
                "{checkout}/mesa --toolchain plain.ini -Dbuildtype={profile} {MESON_OPTIONS}"
            ),
            false => format!("{checkout}/recipe --source mesa={checkout}/mesa --profile {profile}"),
        };
        format!("tepui build -B {checkout}/ours -j{} -C {project}", self.bench.jobs)
    }
}
