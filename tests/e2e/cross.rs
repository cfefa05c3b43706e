//! Toolchains for other machines, with Debian's cross compilers and qemu-user.

use crate::support::{APP, BUILD, Fixture};

const SIZES: &str = "flags.c = ['-Wall', '-Werror']\nuses = ['size', 'align', 'links', 'blob', 'words']\n\
    defines = ['BIG=${1 if target.endian == \"big\" else 0}']\n\
    [probe.size]\nsizeof = 'long'\npublic.defines = ['SIZE=${value}']\n\
    [probe.align]\nalignment = 'double'\npublic.defines = ['ALIGN=${value}']\n\
    [probe.links]\nfunction = 'puts'\npublic.defines = ['LINKS']\n\
    [embed.blob]\nfile = 'blob.bin'\n[embed.words]\nfile = 'blob.bin'\nelement = 'word'\n";
const MAIN: &str = "#include <stddef.h>\n#include \"blob.h\"\n#include \"words.h\"\nstruct s { char c; double d; };\n\
    _Static_assert(SIZE == sizeof(long) && ALIGN == offsetof(struct s, d) && LINKS, \"probes\");\n\
    _Static_assert(BIG == (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__), \"order\");\n\
    int main(void) { return blob[0] == 'a' && sizeof blob == 8 && words[1] == 0x68676665 ? SIZE * 10 + ALIGN : 0; }\n";

fn sizes() -> Fixture {
    Fixture::new(&format!("{APP}{SIZES}")).with("main.c", MAIN).with("blob.bin", "abcdefgh")
}

const S390X: &str =
    "[target]\ntriple = 's390x-linux-gnu'\nrunner = ['qemu-s390x', '-L', '/usr/s390x-linux-gnu']\n";

#[test]
fn probes_and_embeds_are_right_on_each_machine() {
    let app = sizes().with("s390x.toml", S390X);
    for (toolchain, status) in [
        ("aarch64-linux-gnu", 88),
        ("armhf", 48),
        ("riscv64", 88),
        ("i686", 44),
        ("s390x.toml", 88),
    ] {
        app.tepui(&format!("run app --toolchain {toolchain}")).exits(status);
    }
    app.build(&format!("-B {BUILD} --toolchain aarch64"));
    app.assert_clean("--toolchain aarch64");
}

#[test]
fn windows_gets_its_own_names_formats_and_no_time() {
    let app = sizes().with("lib/twice.c", "int twice(int x) { return 2 * x; }\n");
    app.edit("tepui.toml", "uses = [", "uses = ['twice', ");
    app.write("tepui.toml", app.read("tepui.toml") + "[library.twice]\nkind = 'both'\nsources = ['lib/*.c']\n[install.all]\ntargets = ['app', 'twice']\n");
    app.edit("main.c", "SIZE * 10", "twice(SIZE * 5)");
    app.edit("main.c", "struct s {", "int twice(int); struct s {");
    app.write("i686.toml", "[target]\ntriple = 'i686-w64-mingw32'");
    for (toolchain, format) in [("mingw", "pei-x86-64"), ("i686.toml", "pei-i386")] {
        app.tepui(&format!("install --toolchain {toolchain} --strip --prefix ../{toolchain}"))
            .succeeds();
        assert_eq!(
            app.shell(&format!("cd ../{toolchain}; echo */*")),
            "bin/app.exe bin/libtwice.dll lib/libtwice.a lib/libtwice.dll.a\n"
        );
        let dump =
            app.shell(&format!("x86_64-w64-mingw32-objdump -p -s ../{toolchain}/bin/app.exe"));
        assert!(
            [format, "DLL Name: libtwice.dll", "abcdefgh", "Jan  1 00:00:00 1970"]
                .iter()
                .all(|text| dump.contains(text)),
            "{dump:.3000}"
        );
        app.tepui(&format!("verify --toolchain {toolchain}")).succeeds();
    }
    assert!(!std::path::Path::new("/dev/null.exe").exists());
    app.tepui("run app --toolchain i686.toml")
        .exits(2)
        .says("has no way to run a program for i686-w64-mingw32");
}

#[test]
fn clang_builds_in_a_sysroot() {
    let mut app = sizes();
    app.tepui("build --toolchain clang-aarch64-sysroot")
        .exits(2)
        .says("the variable `SYSROOT` is not set");
    app.set("SYSROOT", "$ROOT/sysroot");
    app.tepui("build --toolchain clang-aarch64-sysroot").exits(2).says("cannot find the sysroot");
    app.shell(
        "mkdir -p $SYSROOT/usr/lib/gcc; cd $SYSROOT; cp -r /usr/aarch64-linux-gnu/include /usr/aarch64-linux-gnu/lib usr; ln -s usr/lib lib\n\
         ln -s . usr/aarch64-linux-gnu; ln -s /usr/lib/gcc-cross/aarch64-linux-gnu usr/lib/gcc",
    );
    app.tepui("run app --toolchain clang-aarch64-sysroot").exits(88);
}

#[test]
fn a_missing_or_wrong_compiler_names_the_package() {
    let mut app = Fixture::app("", "#define VALUE 0");
    for (toolchain, message) in [
        ("[target]\ntriple = 'sparc64-linux-gnu'", "install it (Debian: gcc-sparc64-linux-gnu)"),
        ("extends = 'aarch64'\ntools.c = ['gcc']", "(Debian: gcc-aarch64-linux-gnu)"),
        ("extends = 'mingw'\ntools.c = ['gcc']", "(Debian: gcc-mingw-w64-x86-64)"),
        (
            "extends = 'armhf'\nflags.c = ['-mfloat-abi=soft']",
            "but the toolchain is for arm-linux-gnueabihf",
        ),
        (
            "target.triple = 'powerpc64le-linux-gnu'\ntools.c = ['clang', '--target=powerpc64le-linux-gnu']",
            "(Debian: libc6-dev-ppc64el-cross)",
        ),
        (
            "target.triple = 'arm-linux-gnueabi'\ntools.c = ['arm-linux-gnueabihf-gcc']",
            "but the toolchain is for",
        ),
        ("target.triple = 'x86_64-linux-musl'\ntools.c = ['gcc']", "has no C library"),
        ("tools.c = ['aarch64-linux-gnu-gcc']", "and not for this machine"),
        ("extends = 'own.toml'", "in a cycle"),
        ("extends = 'aarch46'", "did you mean `aarch64`"),
    ] {
        app.write("own.toml", toolchain);
        app.tepui("build --toolchain own.toml").exits(2).says(message);
    }
    app.write("own.toml", "extends = 'aarch64'\ntarget.runner = ['qemu-none']");
    app.build("--toolchain own.toml");
    app.tepui("run app --toolchain own.toml")
        .exits(2)
        .says("(Debian: qemu-user)")
        .says("--> own.toml:2");
    app.tepui("build --build-toolchain riscv64").exits(2).says("cannot run here");
    app.set("CC", "aarch64-linux-gnu-gcc");
    app.tepui("build").exits(2).says("a cross compiler needs a `--toolchain`");
}

#[test]
fn nothing_of_this_machine_leaks_into_a_cross_build() {
    let tables = "uses = ['zlib', 'own', 'llvm']\n[package.zlib]\nrequired = false\npublic.defines = ['FOUND']\n\
                  [package.own]\nrequired = false\npublic.defines = ['FOUND']\n\
                  [package.llvm]\ntool = 'llvm-config'\nrequired = false\npublic.defines = ['FOUND']";
    let prelude = "#ifndef __STDC_ISO_10646__\n#error\n#endif\n#ifdef FOUND\n#include <zlib.h>\n#define VALUE 2\n#elif __has_include(<zlib.h>) || __has_include(<own.h>)\n#define VALUE 3\n#else\n#define VALUE 1\n#endif";
    let mut app = Fixture::app(tables, prelude)
        .with("own/own.h", "")
        .with("own/own.pc", "includedir=/usr/include\nName: own\nDescription: own\nVersion: 1\n");
    app.set("PKG_CONFIG_PATH", "own");
    app.set("CPATH", "own");
    app.write("bare.toml", "target = { triple = 'aarch64-linux-gnu', runner = ['qemu-aarch64', '-L', '/usr/aarch64-linux-gnu'] }");
    app.tepui("run app --toolchain aarch64").exits(1);
    app.tepui("run app --toolchain bare.toml").exits(1);
    app.write(
        "named.toml",
        "extends = 'bare.toml'\ntools.pkg_config = ['x86_64-linux-gnu-pkg-config']",
    );
    app.tepui("run app --toolchain named.toml").exits(1);
    // A package of the target's may have its headers in the shared folder.
    app.write("with.toml", "extends = 'bare.toml'\npkg_config.libdir = ['own']");
    app.tepui("run app --toolchain with.toml").exits(2);
    assert!(app.path("build/with-debug/bin/app").exists());
}

#[test]
fn meson_cross_and_native_files_work_as_they_are() {
    let tables = "defines = ['LEVEL=${toolchain.properties.level + option.extra}']\n[option.extra]\ntype = 'integer'\n\
                  [test.broken]\nrun = 'app'\n[probe.runs]\nruns = 'int main(void) { return 0; }'\n[[require]]\nthat = 'probe.runs'";
    let app = Fixture::app(tables, "#include <base.h>\n#define VALUE (BASE + LEVEL + FLAG)")
        .with("cross/v", "V { local: *; };")
        .with("cross/include/base.h", "#define BASE 100");
    let cross = "# Comments, constants and CRLF.\n[constants]\narch = 'aarch64-linux-gnu'\ncommon = ['-I' + '@DIRNAME@' / 'include']\n\n\
        [binaries]\nc = ['ccache', arch + '-gcc']\ncpp = '/usr/lib/ccache/' + arch + '-g++'\nrust = ['rustc']\n\
        exe_wrapper = ['qemu-aarch64',\n    '-L', '/usr' / arch]\n\n[properties]\nlevel = 20\nneeds_exe_wrapper = True\nxfail = 'other broken'\n\n\
        [built-in options]\nc_args = common + ['-DFLAG=3']\nc_std = 'gnu11,c11'\ncpp_std = 'none'\nc_link_args = ['-Wl,--version-script=@DIRNAME@/v']\ncpp_link_args = c_link_args + ['-s']\ndefault_library = 'static'\n[project options]\nextra = 4\nunknown = true\n\
        [host_machine]\nsystem = 'linux'\ncpu_family = 'aarch64'\ncpu = 'armv8'\nendian = 'little'\n; vim: ft=dosini\n";
    app.write("cross/arm.txt", format!("\u{feff}{}", cross.replace('\n', "\r\n")));
    app.tepui("run app --toolchain cross/arm.txt").exits(127).says("sets `default_library`");
    app.tepui("test --toolchain cross/arm.txt").succeeds().says("XFAIL broken");
    app.write("native.ini", "[binaries]\nc = 'gcc'\n[properties]\nlevel = 1\nc_args = '-DFLAG=1 -I@GLOBAL_SOURCE_ROOT@/cross/include'\n");
    app.tepui("run app --toolchain native.ini").exits(102);
    for (from, to, message) in [
        ("'little'", "'big'", "but the toolchain is for"),
        ("arch + '-gcc'", "arhc", "did you mean `arch`"),
        ("'armv8'", "\"armv8\"", "single quotes"),
    ] {
        app.write("cross/arm.txt", cross.replace(from, to));
        app.tepui("build --toolchain cross/arm.txt")
            .exits(2)
            .says(message)
            .says("--> cross/arm.txt:");
    }
}
