//! Checks whose answers are Meson's for reasons that are easy to miss.

use super::project;

#[test]
fn answers_are_mesons() {
    let claims = [
        "cc.sizeof('off_t') == 8 and cc.compute_int('-sizeof(ssize_t)') == -8",
        "cc.compiles(files('code.S')) and not cc.compiles(files('wrong.S'))",
        "cc.run('#include <stdio.h>\\nint main(void) { return !fopen(\"new\", \"w\"); }').returncode() == 0",
        "cc.run('#include <stdlib.h>\\nint main(void) { abort(); }').returncode() == -6",
        "run_command('sh', '-c', 'exit 7', check: false).returncode() == 7",
        "cc.has_function('cbrtf128', args: ['-l', 'm']) and cc.has_function('j0', args: ['-Xlinker', '-lm'])",
        "cc.has_function('getrandom', prefix: 'int getrandom(void *, int, int);')",
        "cc.has_function('popcount') and not cc.has_function('no_such')",
        "not cc.has_link_argument('-Wl,-z,no-such')",
    ];
    let fixture = project(&claims.map(|claim| format!("assert({claim})\n")).concat());
    fixture.with("code.S", "#define N 1\n.byte N\n").with("wrong.S", "int x;\n").build("");
}

#[test]
fn a_cross_file_names_the_processor() {
    let cross = "[binaries]\nc = 'aarch64-linux-gnu-gcc'\n[host_machine]\nsystem = 'linux'\n\
        cpu_family = 'aarch64'\ncpu = 'cortex-a53'\nendian = 'little'\n";
    let fixture =
        project("message(host_machine.cpu(), host_machine.cpu_family())").with("arm.ini", cross);
    fixture.tepui("build --toolchain arm.ini").succeeds().says("cortex-a53 aarch64");
}

#[test]
fn windows_programs_get_the_usual_libraries_and_can_export() {
    let fixture = project(
        "app = executable('app', 'main.c', export_dynamic: true)
         shared_module('module', 'module.c', link_with: app)",
    )
    .with("main.c", "#include <windows.h>\nint host(void) { return 1; }\nint main(void) { return !GetStockObject(0); }")
    .with("module.c", "int host(void);\nint plug(void) { return host(); }");
    fixture.build("--toolchain mingw -B out");
    assert!(
        fixture
            .shell("x86_64-w64-mingw32-objdump -p out/libmodule.dll")
            .contains("DLL Name: app.exe")
    );
}
