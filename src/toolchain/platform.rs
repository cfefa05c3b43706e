//! The machine that code is for: as a toolchain asks for it, and as a compiler turns out to have it.

use super::Identity;
use crate::base::path;

/// An architecture, Debian's triple for it, and Debian's name.
const DEBIAN: [(&str, &str, &str); 7] = [
    ("aarch64", "aarch64-linux-gnu", "arm64"),
    ("arm", "arm-linux-gnueabihf", "armhf"),
    ("ppc64", "powerpc64le-linux-gnu", "ppc64el"),
    ("riscv64", "riscv64-linux-gnu", "riscv64"),
    ("s390x", "s390x-linux-gnu", "s390x"),
    ("x86", "i686-linux-gnu", "i386"),
    ("x86_64", "x86_64-linux-gnu", "amd64"),
];

#[derive(Clone, Debug)]
pub struct Platform {
    pub triple: String,
    arch: String,
    os: &'static str,
    /// Where the triple says.
    big_endian: Option<bool>,
}

impl Platform {
    pub fn new(triple: &str, big_endian: Option<bool>) -> Self {
        let first = triple.split('-').next().unwrap_or_default();
        let arch = match first {
            "i386" | "i486" | "i586" | "i686" => "x86",
            "amd64" => "x86_64",
            "arm64" | "aarch64_be" => "aarch64",
            "powerpc" => "ppc",
            "powerpc64" | "powerpc64le" | "ppc64le" => "ppc64",
            "mipsel" => "mips",
            "mips64el" => "mips64",
            _ if first.starts_with("arm") || first.starts_with("thumb") => "arm",
            _ if first.starts_with("riscv") => first.get(..7).unwrap_or(first),
            _ => first,
        };
        let systems = [
            ("android", "android"),
            ("linux", "linux"),
            ("mingw", "windows"),
            ("windows", "windows"),
            ("freebsd", "freebsd"),
        ];
        let os = systems
            .iter()
            .find(|(word, _)| triple.contains(word))
            .map_or("unknown", |found| found.1);
        let ends = |suffixes: &[&str]| suffixes.iter().any(|suffix| first.ends_with(suffix));
        let spelled =
            (ends(&["_be", "eb"]).then_some(true)).or(ends(&["le", "el"]).then_some(false));
        Self { triple: triple.into(), arch: arch.into(), os, big_endian: big_endian.or(spelled) }
    }

    /// The machine that tepui runs on.
    pub fn own() -> Self {
        const ARCHITECTURES: [(&str, bool); 4] = [
            ("x86_64", cfg!(target_arch = "x86_64")),
            ("x86", cfg!(target_arch = "x86")),
            ("aarch64", cfg!(target_arch = "aarch64")),
            ("riscv64", cfg!(target_arch = "riscv64")),
        ];
        let arch = ARCHITECTURES.iter().find(|(_, is_own)| *is_own).map_or("", |found| found.0);
        Self::new(&format!("{arch}-linux"), None)
    }

    /// Its architecture and system, and whether it is big-endian.
    pub fn parts(&self) -> (&str, &str, bool) {
        (&self.arch, self.os, self.big_endian == Some(true))
    }

    pub fn is_windows(&self) -> bool {
        self.os == "windows"
    }

    /// Whether this machine runs programs for `arch` and `os` by itself, as with `-m32`.
    fn runs(&self, arch: &str, os: &str) -> bool {
        let pair = (self.arch.as_str(), arch);
        os == self.os
            && (pair.0 == pair.1
                || matches!(pair, ("", _) | ("x86_64", "x86") | ("aarch64", "arm")))
    }

    pub fn runs_code_of(&self, compiler: &Identity) -> bool {
        self.runs(compiler.arch, compiler.os)
    }

    pub fn runs_code_for(&self, other: &Self) -> bool {
        self.runs(&other.arch, other.os)
    }

    pub fn is_target_of(&self, compiler: &Identity) -> bool {
        let is_new = compiler.arch == "unknown" && !Identity::knows(&self.arch);
        (self.arch == compiler.arch || is_new)
            && self.os == compiler.os
            && self.big_endian.is_none_or(|big| big == compiler.big_endian)
            && (!self.triple.ends_with("eabihf") || compiler.hard_float)
            && !(self.os == "linux" && self.triple.ends_with("eabi") && compiler.hard_float)
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (&self.arch, self.os) == (&other.arch, other.os)
    }

    /// Whether its C library may be the one whose headers this machine has.
    pub fn may_use_glibc(&self) -> bool {
        self.os == "linux" && !["musl", "uclibc"].iter().any(|other| self.triple.contains(other))
    }

    /// What its programs are named after. Meson's files give only a processor and a system.
    pub fn gnu_triple(&self) -> String {
        if self.triple.matches('-').count() > 1 {
            self.triple.clone()
        } else {
            self.debian_triple()
        }
    }

    fn debian(&self) -> Option<&(&str, &str, &str)> {
        DEBIAN.iter().find(|(arch, ..)| {
            *arch == self.arch && self.may_use_glibc() && self.triple != "powerpc64-linux-gnu"
        })
    }

    pub fn debian_triple(&self) -> String {
        let mingw = format!("{}-w64-mingw32", if self.arch == "x86" { "i686" } else { &self.arch });
        if self.is_windows() {
            mingw
        } else {
            self.debian().map_or(self.triple.as_str(), |known| known.1).into()
        }
    }

    pub fn debian_c_library(&self) -> Option<String> {
        self.debian().map(|(.., name)| format!("libc6-dev-{name}-cross"))
    }
}

/// The package in which Debian has `program`, where its name tells.
pub fn debian_package(program: &str) -> Option<String> {
    let name = path::file_name(program).trim_end_matches("-posix").trim_end_matches("-win32");
    let (triple, tool) = name.rsplit_once('-').unwrap_or(("", name));
    let triple = match triple.strip_suffix("-w64-mingw32") {
        Some(arch) => format!("mingw-w64-{arch}"),
        None => triple.to_owned(),
    };
    Some(match (triple.replace('_', "-").as_str(), tool) {
        ("qemu", _) => "qemu-user".into(),
        ("llvm", _) => "llvm".into(),
        ("", "cc" | "gcc") => "gcc".into(),
        ("", "c++" | "g++") => "g++".into(),
        ("", "clang" | "clang++") => "clang".into(),
        ("", "wine" | "wine64") => "wine".into(),
        ("", "ar" | "strip") => "binutils".into(),
        (triple, _) if !triple.contains('-') => return None,
        (triple, "gcc" | "g++") => format!("{tool}-{triple}"),
        (triple, "ar" | "strip") => format!("binutils-{triple}"),
        _ => return None,
    })
}
