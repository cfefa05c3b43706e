//! The few variables that reach actions. All others, secrets among them, stay outside.

use crate::base::{Error, Result, path};
use crate::graph::Words;
use crate::model::Machine;
use serde::Serialize;
use std::collections::BTreeMap;

/// Read by tepui itself, for the native toolchain.
const TOOLCHAIN: &[&str] = &[
    "CC",
    "CXX",
    "AR",
    "STRIP",
    "PKG_CONFIG",
    "LLVM_CONFIG",
    "CPPFLAGS",
    "CFLAGS",
    "CXXFLAGS",
    "LDFLAGS",
];
const EVERY_ACTION: &[&str] = &["PATH", "LD_LIBRARY_PATH", "SOURCE_DATE_EPOCH"];
const COMPILERS: &[&str] = &[
    "CPATH",
    "C_INCLUDE_PATH",
    "CPLUS_INCLUDE_PATH",
    "LIBRARY_PATH",
    "COMPILER_PATH",
    "GCC_EXEC_PREFIX",
    "LD_RUN_PATH",
];
const SCRIPTS: &[&str] =
    &["PYTHONPATH", "PYTHONHOME", "PYTHONUSERBASE", "PYENV_VERSION", "PERL5LIB", "JAVA_HOME"];
const PACKAGES: &[&str] = &["PKG_CONFIG_PATH", "PKG_CONFIG_LIBDIR", "PKG_CONFIG_SYSROOT_DIR"];
const TESTS: &[&str] =
    &["HOME", "ASAN_OPTIONS", "LSAN_OPTIONS", "TSAN_OPTIONS", "UBSAN_OPTIONS", "GTEST_FILTER"];
/// Lists of folders, where a relative entry means one below the folder that tepui started in.
const SEARCHED: &[&str] = &["PKG_CONFIG_LIBDIR", "PERL5LIB"];
const FIXED: &[&str] =
    &["LC_ALL=C.UTF-8", "TZ=UTC0", "PYTHONHASHSEED=0", "PYTHONDONTWRITEBYTECODE=1"];

/// Compilers allocate many small blocks and exit soon, so they gain from a heap that grows in
/// large steps, never shrinks, and uses huge pages.
const ALLOCATOR: &str = "glibc.malloc.hugetlb=1:glibc.malloc.top_pad=4194304:\
    glibc.malloc.mmap_threshold=33554432:glibc.malloc.trim_threshold=268435456:glibc.malloc.tcache_count=1000";

#[derive(Debug, Serialize)]
pub struct Environment {
    variables: BTreeMap<String, String>,
    /// What compilers take for the present time, in seconds, unless the user has fixed it.
    pub clock: Option<u64>,
    /// Where tepui started.
    #[serde(skip)]
    pub folder: String,
}

impl Environment {
    /// The time zone file of compilers. It does not exist, which means UTC; but a compiler that
    /// looks for it has asked for the time.
    pub const CLOCK: &str = "/tepui-clock";

    pub fn capture(folder: &str, read: impl Fn(&str) -> Option<String>) -> Self {
        let names = [TOOLCHAIN, EVERY_ACTION, COMPILERS, SCRIPTS, PACKAGES, TESTS].concat();
        let for_build =
            TOOLCHAIN.iter().chain(PACKAGES).map(|&name| (name, format!("{name}_FOR_BUILD")));
        let value = |(name, full): (&str, String)| {
            let value =
                read(&full).or((name == "PATH").then(|| "/usr/local/bin:/usr/bin:/bin".into()))?;
            if name == "LD_RUN_PATH" || !(name.ends_with("PATH") || SEARCHED.contains(&name)) {
                return Some((full, value));
            }
            let entries = value.split(':').filter(|entry| !entry.is_empty());
            let entries: Vec<_> =
                entries.map(|entry| path::tidy(&path::join(folder, entry))).collect();
            Some((full, entries.join(":")))
        };
        Self {
            variables: names
                .into_iter()
                .map(|name| (name, name.to_owned()))
                .chain(for_build)
                .filter_map(value)
                .collect(),
            clock: None,
            folder: folder.to_owned(),
        }
    }

    /// The variables that can change an output.
    pub fn names() -> impl Iterator<Item = String> {
        let for_build = TOOLCHAIN.iter().chain(PACKAGES).map(|name| format!("{name}_FOR_BUILD"));
        let names = [TOOLCHAIN, EVERY_ACTION, COMPILERS, SCRIPTS, PACKAGES].concat();
        names.into_iter().map(String::from).chain(for_build)
    }

    /// The folders on `PATH`.
    pub fn search_path(&self) -> Vec<String> {
        self.variables["PATH"].split(':').map(str::to_owned).collect()
    }

    /// Where a program may be: on `PATH`, or for a name with a slash as seen from `folder`.
    pub fn places_of(&self, name: &str, folder: &str) -> Vec<String> {
        match name.contains('/') {
            true => vec![path::resolve(folder, name)],
            false => self.search_path().iter().map(|folder| path::join(folder, name)).collect(),
        }
    }

    /// A variable split as a shell would.
    pub(super) fn words(&self, name: &str, machine: Machine) -> Result<Vec<String>> {
        let for_build =
            self.variables.get(&format!("{name}_FOR_BUILD")).filter(|_| machine == Machine::Build);
        let value = for_build.or(self.variables.get(name)).map_or("", String::as_str);
        shlex::split(value)
            .ok_or_else(|| Error::invalid(format!("`{name}` has an unclosed quote: {value}")))
    }

    /// For a `cross` compiler, folders that the user has set up for this machine are left out.
    pub(super) fn for_compilers(&self, cross: bool) -> Words {
        let mut own = Vec::from(
            [("TZ", Self::CLOCK), ("GLIBC_TUNABLES", ALLOCATOR)]
                .map(|(name, value)| (name.into(), value.into())),
        );
        let clock = self.clock.filter(|_| !self.variables.contains_key("SOURCE_DATE_EPOCH"));
        own.extend(clock.map(|seconds| ("SOURCE_DATE_EPOCH".into(), seconds.to_string())));
        self.select(if cross { &[] } else { &[COMPILERS] }, &own)
    }

    pub(super) fn for_packages(
        &self,
        cross: bool,
        machine: Machine,
        own: Vec<(String, String)>,
    ) -> Words {
        let for_build = PACKAGES.iter().filter(|_| machine == Machine::Build);
        let for_build = for_build.filter_map(|&name| {
            Some((name.into(), self.variables.get(&format!("{name}_FOR_BUILD"))?.clone()))
        });
        self.select(
            if cross { &[] } else { &[PACKAGES] },
            &for_build.chain(own).collect::<Vec<_>>(),
        )
    }

    pub fn for_scripts(&self, own: &[(String, String)]) -> Words {
        self.select(&[SCRIPTS], own)
    }

    pub fn for_tests(&self, own: &[(String, String)]) -> Words {
        let mut own = own.to_vec();
        // A finding gets a status of its own, which no expected failure excuses.
        for &name in TESTS.iter().filter(|name| name.ends_with("SAN_OPTIONS")) {
            let given = own
                .iter()
                .rfind(|(known, _)| known == name)
                .map(|(_, value)| value)
                .or(self.variables.get(name));
            own.push((name.into(), format!("exitcode=99:{}", given.map_or("", String::as_str))));
        }
        self.select(&[SCRIPTS, TESTS], &own)
    }

    fn select(&self, lists: &[&[&str]], own: &[(String, String)]) -> Words {
        let allowed = lists.iter().copied().flatten().chain(EVERY_ACTION);
        let passed = allowed.filter_map(|&name| Some((name, self.variables.get(name)?.as_str())));
        let fixed = FIXED.iter().filter_map(|setting| setting.split_once('='));
        let own = own.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let merged: BTreeMap<_, _> = passed.chain(fixed).chain(own).collect();
        merged.into_iter().map(|(name, value)| format!("{name}={value}")).collect()
    }
}
