//! The options that every Meson project has.

use super::{Declared, Kind, Options};
use crate::base::{Error, Result, path};
use crate::meson::Value;
use std::rc::Rc;

/// In the order in which `.pc` files list them.
pub const FOLDERS: [&str; 14] = [
    "prefix",
    "bindir",
    "datadir",
    "includedir",
    "infodir",
    "libdir",
    "licensedir",
    "libexecdir",
    "localedir",
    "localstatedir",
    "mandir",
    "sbindir",
    "sharedstatedir",
    "sysconfdir",
];

/// A name, and then its default with any other choices after it.
const TEXTS: &str = "prefix=/usr/local bindir=bin datadir=share includedir=include infodir=share/info \
    libdir=lib licensedir= libexecdir=libexec localedir=share/locale localstatedir=/var/local \
    mandir=share/man sbindir=sbin sharedstatedir=/var/local/lib sysconfdir=etc install_umask=022 \
    c_std=none cpp_std=none build.c_std=none build.cpp_std=none python.platlibdir= python.purelibdir= \
    b_thinlto_cache_dir= b_vscrt=from_buildtype backend=ninja|none layout=mirror|flat \
    buildtype=debug|plain|debugoptimized|release|minsize|custom optimization=0|plain|g|1|2|3|s \
    default_library=shared|static|both default_both_libraries=shared|static|auto unity=off|on|subprojects \
    warning_level=1|0|2|3|everything wrap_mode=default|nofallback|nodownload|forcefallback|nopromote \
    namingscheme=classic|platform python.install_env=prefix|auto|system|venv b_lto_mode=default|thin \
    b_pgo=off|generate|use b_colorout=always|auto|never b_ndebug=false|true|if-release \
    cpp_eh=default|none|a|s|sc";
const ON: &str = "debug errorlogs stdsplit b_pch b_lundef b_asneeded b_staticpic cpp_rtti python.allow_limited_api";
const OFF: &str = "prefer_static strip werror vsenv pkgconfig.relocatable b_lto b_thinlto_cache b_coverage \
    b_pie b_bitcode b_freestanding cpp_debugstl";
const LISTS: &str = "force_fallback_for b_sanitize pkg_config_path cmake_prefix_path c_args cpp_args \
    c_link_args cpp_link_args build.pkg_config_path build.cmake_prefix_path build.c_args build.cpp_args \
    build.c_link_args build.cpp_link_args";
const INTEGERS: [(&str, i64); 4] =
    [("unity_size", 4), ("b_lto_threads", 0), ("python.bytecompile", 0), ("backend_max_links", 0)];
/// Meson's, with which the names of their options and keywords start.
pub const LANGUAGES: &str =
    "c cpp cs cuda cython d fortran java linearasm masm nasm objc objcpp rust swift vala";
/// Those of back ends and compilers that tepui does not have.
const FOREIGN: &str = "backend_startup_project genvslite os2_emxomf python.build_config c_thread_count cpp_thread_count cpp_importstd";
const WINDOWS_LIBRARIES: &str =
    "kernel32 user32 gdi32 winspool shell32 ole32 oleaut32 uuid comdlg32 advapi32";

/// Whether the name is Meson's, even if what it is for is not in use.
pub fn is_builtin(name: &str) -> bool {
    let name = name.strip_prefix("build.").unwrap_or(name);
    let lists = [TEXTS, ON, OFF, LISTS, FOREIGN, "auto_features c_winlibs cpp_winlibs"];
    let entries =
        lists.into_iter().flat_map(str::split_whitespace).chain(INTEGERS.map(|(name, _)| name));
    let language = name.split_once('_').map_or("", |(language, _)| language);
    LANGUAGES.split(' ').skip(2).any(|other| other == language)
        || entries.into_iter().any(|entry| entry.split('=').next() == Some(name))
}

impl Options {
    pub fn builtin(libdir: &str) -> Self {
        let texts = TEXTS.split_whitespace().filter_map(|entry| entry.split_once('=')).map(
            |(name, values)| {
                let values: Vec<String> = values.split('|').map(String::from).collect();
                let value = if name == "libdir" { libdir } else { &values[0] }.into();
                match values.len() {
                    1 => (name, Declared::new(Kind::Text, Vec::new(), value)),
                    _ => (name, Declared::new(Kind::Choice, values, value)),
                }
            },
        );
        let each = |names: &'static str, kind: Kind, value: Value| {
            names
                .split_whitespace()
                .map(move |name| (name, Declared::new(kind.clone(), Vec::new(), value.clone())))
        };
        let integers = INTEGERS.map(|(name, value)| {
            (name, Declared::new(Kind::Integer(-1..=i64::MAX), Vec::new(), value.into()))
        });
        let all = texts
            .chain(each(ON, Kind::Bool, true.into()))
            .chain(each(OFF, Kind::Bool, false.into()))
            .chain(each(LISTS, Kind::List, Vec::new().into()))
            .chain(each(
                "c_winlibs cpp_winlibs",
                Kind::List,
                WINDOWS_LIBRARIES.split(' ').map(|name| Value::from(format!("-l{name}"))).collect(),
            ))
            .chain(integers)
            .chain([("auto_features", Declared::feature())]);
        Self(all.map(|(name, declared)| (name.to_owned(), Rc::new(declared))).collect())
    }
}

impl Declared {
    pub(super) fn feature() -> Self {
        Self::new(
            Kind::Feature,
            ["enabled", "disabled", "auto"].map(String::from).into(),
            "auto".into(),
        )
    }
}

/// `given` in the form that its option's kind reads, where Meson allows another.
pub(super) fn spelled(name: &str, given: &Value) -> Result<Value> {
    let refuse = |why: &str| Error::invalid(format!("option `{name}` {why}"));
    Ok(match given {
        Value::Str(text)
            if name.ends_with("_args") && is_builtin(name) && !text.starts_with('[') =>
        {
            let words = shlex::split(text).ok_or_else(|| refuse("has an unclosed quote"))?;
            words.into_iter().map(Value::from).collect()
        }
        Value::Str(text) if name == "b_sanitize" && &**text == "none" => Vec::new().into(),
        Value::Str(text) if name == "prefix" && !path::is_absolute(text) => {
            return Err(refuse("must be an absolute path"));
        }
        Value::Str(text) if name.ends_with("pkg_config_path") => text.replace(':', ",").into(),
        Value::Array(_) if name.ends_with("_std") && is_builtin(name) => {
            super::words_of(given).join(",").into()
        }
        _ => given.clone(),
    })
}

/// What setting `name` gives to other options.
pub(super) fn implied(name: &str, options: &Options) -> Vec<(&'static str, &'static str)> {
    let (names, values): (&[_], &[_]) = match (name, options.text(name).trim_end_matches('/')) {
        ("buildtype", kind) => (
            &["optimization", "debug"],
            match kind {
                "plain" => &["plain", "false"],
                "debug" => &["0", "true"],
                "debugoptimized" => &["2", "true"],
                "release" => &["3", "false"],
                "minsize" => &["s", "true"],
                _ => &[],
            },
        ),
        ("prefix", prefix) => (
            &["sysconfdir", "localstatedir", "sharedstatedir"],
            match prefix {
                "/usr" => &["/etc", "/var", "/var/lib"],
                "/usr/local" => &["etc", "/var/local", "/var/local/lib"],
                _ => &["etc", "var", "com"],
            },
        ),
        _ => (&[], &[]),
    };
    names.iter().copied().zip(values.iter().copied()).collect()
}
