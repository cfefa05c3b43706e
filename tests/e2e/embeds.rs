//! Embedded files, from a recipe and from the command line.

use crate::support::{APP, Fixture};

const DUMP: &str = "#include <stdio.h>\n#include \"blob.h\"\nint main(void) { fwrite(blob, 1, sizeof blob, stdout); return (unsigned long)blob % 4; }\n";

fn libclc(fixture: &Fixture) -> Vec<u8> {
    std::fs::read(format!(
        "{}/spirv64-mesa3d-.spv",
        fixture.shell("pkg-config --variable=libexecdir libclc").trim()
    ))
    .unwrap()
}

fn project(settings: &str) -> Fixture {
    Fixture::new(&format!("{APP}uses = ['blob']\nflags.c = ['-Wall', '-pedantic', '-Werror']\nflags.link = ['-Wl,--fatal-warnings']\n[embed.blob]\nfile = 'blob.bin'\n{settings}")).with("main.c", DUMP)
}

#[test]
fn array_has_exactly_the_files_bytes() {
    let app = project("");
    for bytes in [vec![], vec![0], (0..=255).collect()] {
        app.write("blob.bin", &bytes);
        for toolchain in ["gcc", "clang"] {
            app.shell(&format!(
                "$TEPUI run app --toolchain {toolchain} > ../out; cmp ../out blob.bin"
            ));
        }
    }
    assert!(app.shell("readelf -lW build/gcc-debug/bin/app | grep GNU_STACK").contains(" RW "));
}

#[test]
fn compressed_blob_states_its_size_and_is_no_larger_than_zstd_makes_it() {
    let app = project("compress = 'zstd'\nvalidate = 'spirv'");
    let original = libclc(&app);
    app.write("blob.bin", &original);
    app.shell("$TEPUI run app > ../ours.zst; zstd -dc ../ours.zst | cmp - blob.bin; zstd -q blob.bin -o ../theirs.zst");
    let [ours, theirs] =
        ["ours.zst", "theirs.zst"].map(|name| std::fs::read(app.root.join(name)).unwrap());
    assert!(ours.len() <= theirs.len());
    assert_eq!(
        zstd::zstd_safe::get_frame_content_size(&ours).unwrap(),
        Some(original.len() as u64)
    );
}

#[test]
fn bad_spirv_is_named_for_what_it_is() {
    let app = project("validate = 'spirv'");
    let good = libclc(&app);
    let words = || good.chunks(4).map(|word| <[u8; 4]>::try_from(word).unwrap());
    let function_end =
        4 * (1 + words().position(|word| u32::from_le_bytes(word) == 0x0001_0038).unwrap());
    for (bytes, problem) in [
        (vec![], "is empty"),
        (good[..10].to_vec(), "is cut short"),
        (good[..20].to_vec(), "is cut short"),
        (good[..good.len() - 1].to_vec(), "is cut short"),
        (good[..good.len() - 4].to_vec(), "is cut short"),
        (good[..function_end].to_vec(), "is cut short"),
        (words().flat_map(|word| word.into_iter().rev()).collect(), "is byte-swapped"),
        (b"; SPIR-V\nOpCapability Kernel\n".to_vec(), "is text"),
        (b"BC\xc0\xde\x35\x14\0\0".to_vec(), "is LLVM bitcode"),
        ([&good[..20], &[0xff, 0xfe, 1, 0], &good[20..]].concat(), "is invalid SPIR-V"),
    ] {
        app.write("blob.bin", bytes);
        app.tepui("build").exits(2).says(&format!("blob.bin` {problem}")).says("--> tepui.toml:");
    }
}

#[test]
fn command_writes_an_object_and_a_header_without_other_programs() {
    let fixture = Fixture::new("").with("main.cpp", DUMP).with("data.bin", "some bytes");
    fixture.shell(
        "PATH= $TEPUI embed data.bin --symbol blob; g++ main.cpp blob.o; ./a.out | cmp - data.bin",
    );
    fixture.tepui("embed data.bin --validate spirv").exits(2).says("is text");
    fixture.tepui("embed data.bin --symbol 9lives").exits(2).says("no C identifier");
    fixture.tepui("embed data.bin -o data.bin").exits(2);
    assert_eq!(fixture.read("data.bin"), "some bytes");
}

#[test]
fn object_is_for_the_machine_of_its_model() {
    let fixture = Fixture::new("").with("data.bin", "bytes");
    for triple in ["i686-linux-gnu", "aarch64_be-linux-gnu", "riscv64-linux-gnu"] {
        fixture.shell(&format!("$(ls /usr/bin/clang /usr/bin/clang-[0-9]* 2>/dev/null | tail -1) --target={triple} -c -xc /dev/null -o like.o; $TEPUI embed data.bin -o d.o --like like.o"));
        let machine = |file: &str| {
            fixture.shell(&format!("readelf -h {file} | grep -E 'Class|Data|Machine|Flags'"))
        };
        assert_eq!(machine("d.o"), machine("like.o"));
    }
}
