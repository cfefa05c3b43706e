//! The bundled Mesa recipes build drivers that draw.

use crate::support::{Fixture, Run};
use crate::work::CHECKOUT;

/// Without optimization or debug information, which would only take time.
fn tepui(fixture: &Fixture, recipe: &str, arguments: &str) -> Run {
    let options = "-Dbuildtype=plain -Db_ndebug=true -Dprefix=$ROOT/prefix -Dlibdir=lib";
    fixture.tepui(&format!("{arguments} -C '{CHECKOUT}/{recipe}' -B b {options}")).succeeds()
}

fn passes_its_tests_and_draws_once_installed(recipe: &str, version: &str) {
    let fixture = Fixture::new("");
    tepui(&fixture, recipe, "test --timeout-multiplier 10").says("triangle");
    tepui(&fixture, recipe, "install");
    fixture.remove("b");
    let drawn = fixture.shell(&format!(
        "export PKG_CONFIG_PATH=$ROOT/prefix/lib/pkgconfig LD_LIBRARY_PATH=$ROOT/prefix/lib
         gcc '{CHECKOUT}/recipes/mesa/triangle.c' $(pkg-config --cflags --libs osmesa) -o triangle
         ldd triangle | grep -F $ROOT/prefix/lib/libOSMesa
         ./triangle"
    ));
    assert!(drawn.contains("llvmpipe") && drawn.contains(version), "{drawn}");
}

#[test]
#[ignore = "slow"]
fn mesa_22_draws() {
    passes_its_tests_and_draws_once_installed("recipes/mesa", "Mesa 22.3.6");
}

#[test]
#[ignore = "slow"]
fn mesa_25_draws() {
    passes_its_tests_and_draws_once_installed("recipes/mesa/25", "Mesa 25.0.7");
}

/// With the target's expat, which `scripts/setup` unpacks beside this toolchain file.
#[test]
#[ignore = "slow"]
fn softpipe_draws_on_aarch64() {
    let fixture = Fixture::new("");
    let arguments = format!(
        "test triangle -v --toolchain '{CHECKOUT}/cache/cross/aarch64-linux-gnu.toml' \
         -Dllvm=disabled -Dgallium-opencl=disabled -Dstatic-libclc= -Dbuild-tests=false \
         -Dshader-cache=disabled -Dzlib=disabled -Dzstd=disabled"
    );
    tepui(&fixture, "recipes/mesa", &arguments).says("softpipe, ");
    assert!(fixture.shell("readelf -h b/bin/triangle").contains("AArch64"));
}
