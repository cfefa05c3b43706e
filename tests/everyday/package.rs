//! tepui as users get it: installed by Cargo, and far from this checkout.

use crate::support::Fixture;
use crate::{ROOT, empty, share_downloads};
use std::process::Command;

/// Both installations share one folder of compiled dependencies, which outlives the test.
fn cargo(app: &Fixture, folder: &str, arguments: &str) {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(shlex::split(&app.expand(arguments)).unwrap()).current_dir(app.expand(folder));
    cargo.env("CARGO_TARGET_DIR", concat!(env!("CARGO_TARGET_TMPDIR"), "/package"));
    app.finish(&mut cargo).succeeds();
}

/// `source` leads Cargo to `$ROOT/source`, which is gone by the time that tepui runs.
fn installs_and_builds_nir(app: &Fixture, source: &str) {
    cargo(app, "$ROOT", &format!("install --debug --locked --root $ROOT/installed {source}"));
    share_downloads(app);
    let symbols = app.shell(
        "rm -rf ../source; PATH=$ROOT/installed/bin:$PATH
         tepui init --recipe nir >&2; tepui build >&2; nm build/native-debug/lib/libnir.a",
    );
    assert!(symbols.contains(" T nir_shader_create\n"));
    assert!(symbols.contains(" R libclc_spirv64_mesa3d_spv\n"));
}

#[test]
#[ignore = "compiles tepui and NIR, which takes minutes"]
fn the_packaged_crate_installs_and_builds_nir() {
    let app = empty();
    cargo(&app, ROOT, "package --locked --no-verify --allow-dirty --target-dir $ROOT/packed");
    app.shell(
        "mkdir ../source; tar xf ../packed/package/*.crate --strip-components=1 -C ../source",
    );
    installs_and_builds_nir(&app, "--path $ROOT/source");
}

#[test]
#[ignore = "compiles tepui and NIR, which takes minutes"]
fn a_git_url_installs_and_builds_nir() {
    let app = empty();
    // What a commit of the working tree would hold.
    app.shell(&format!(
        "git init -q ../source; cd ../source
         git --work-tree='{ROOT}' add -A
         git -c user.name=test -c user.email=test@example.com commit -qm test"
    ));
    installs_and_builds_nir(&app, "--git file://$ROOT/source tepui");
}
