//! Imports point one way, and only the modules that have to touch the system do.

mod support;

use std::path::Path;

/// Modules that decide, and leave the doing to others.
const PURE: &[&str] = &[
    "base",
    "spirv",
    "batch",
    "audit",
    "model",
    "graph",
    "events",
    "recipe",
    "toolchain",
    "probe",
    "meson",
    "resolve",
    "precompile",
    "lower",
];

/// The ways to files, processes and the network. tonic's calls go over a channel from `sys`.
const SYSTEM: &[&str] = &[
    "std::fs",
    "std::env",
    "std::net",
    "process::Command",
    "libc::",
    "rustix::",
    "ureq::",
    "tokio::",
    "tonic::transport",
    "Client::connect",
];

fn code_of(module: &str) -> String {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let files = support::files_below(&source.join(module))
        .into_iter()
        .chain([source.join(format!("{module}.rs"))]);
    let text: String = files.filter_map(|file| std::fs::read_to_string(file).ok()).collect();
    assert!(!text.is_empty(), "{module}");
    text.lines().filter(|line| !line.trim_start().starts_with("//")).collect()
}

#[test]
fn imports_point_one_way() {
    let declared = |line: &'static str| {
        line.trim_start_matches("pub ").strip_prefix("mod ")?.strip_suffix(';')
    };
    let modules: Vec<_> = include_str!("../src/lib.rs").lines().filter_map(declared).collect();
    assert!(PURE.iter().all(|module| modules.contains(module)));
    for (index, module) in modules.iter().enumerate() {
        let code = code_of(module);
        let forbidden = modules[index + 1..].iter().chain(PURE.contains(module).then_some(&"sys"));
        for other in forbidden {
            assert!(!code.contains(&format!("crate::{other}")), "`{module}` imports `{other}`");
        }
        for system in SYSTEM {
            assert!(*module == "sys" || !code.contains(system), "`{module}` uses `{system}`");
        }
    }
}
