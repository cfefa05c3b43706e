//! Compiles the library that tepui preloads into compilers.

use std::env::var;
use std::process::Command;

const SOURCE: &str = "src/sys/aid/preloaded.rs";

fn main() {
    println!("cargo::rerun-if-changed=src/sys/aid");
    println!("cargo::rustc-check-cfg=cfg(preloaded)");
    let output = format!("{}/preloaded.so", var("OUT_DIR").unwrap());
    let target = var("TARGET").unwrap();
    let is_known = ["x86_64", "aarch64", "riscv64"].iter().any(|arch| target.starts_with(arch))
        && target.ends_with("linux-gnu");
    if !is_known {
        return std::fs::write(output, "").unwrap();
    }
    let mut rustc = Command::new(var("RUSTC").unwrap());
    rustc.args([
        SOURCE,
        "--edition=2024",
        "--crate-type=cdylib",
        "--cfg=preloaded",
        "--target",
        &target,
        "-o",
        &output,
    ]);
    rustc.args(["-Copt-level=2", "-Cpanic=abort", "-Clto", "-Cstrip=symbols"]);
    rustc.args(var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    assert!(rustc.status().unwrap().success(), "cannot compile {SOURCE}");
}
