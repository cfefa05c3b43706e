//! `tepui spirv info`, and what an embed expects of its module.

use crate::support::{APP, Fixture};
use serde_json::json;

const MODULE: &str = r#"
OpCapability Addresses
OpCapability Linkage
OpCapability Kernel
OpCapability Float64
OpExtension "SPV_KHR_no_integer_wrap_decoration"
%std = OpExtInstImport "OpenCL.std"
OpMemoryModel Physical32 OpenCL
OpEntryPoint Kernel %main "start"
OpDecorate %given LinkageAttributes "given" Export
OpDecorate %taken LinkageAttributes "taken" Import
OpDecorate %flag SpecId 4
OpDecorate %scale SpecId 9
%void = OpTypeVoid
%bool = OpTypeBool
%double = OpTypeFloat 64
%flag = OpSpecConstantTrue %bool
%scale = OpSpecConstant %double 1.5
%unnamed = OpSpecConstantFalse %bool
%type = OpTypeFunction %void
%taken = OpFunction %void None %type
OpFunctionEnd
%given = OpFunction %void None %type
%1 = OpLabel
OpReturn
OpFunctionEnd
%main = OpFunction %void None %type
%2 = OpLabel
OpReturn
OpFunctionEnd
"#;

fn assembled(tables: &str) -> Fixture {
    let fixture = Fixture::new(tables).with("m.spvasm", MODULE);
    fixture.shell("spirv-as --target-env spv1.3 m.spvasm -o m.spv");
    fixture
}

#[test]
fn info_reports_all_that_a_module_declares() {
    let fixture = assembled("");
    assert_eq!(
        fixture.tepui("spirv info m.spv --json").succeeds().events(),
        [json!({
            "event": "spirv", "version": "1.3",
            "generator": "Khronos SPIR-V Tools Assembler", "generator_id": 7, "generator_version": 0,
            "addressing_model": "Physical32", "memory_model": "OpenCL",
            "capabilities": ["Addresses", "Linkage", "Kernel", "Float64"],
            "extensions": ["SPV_KHR_no_integer_wrap_decoration"],
            "extended_instruction_sets": ["OpenCL.std"],
            "entry_points": [{ "name": "start", "model": "Kernel" }],
            "exports": ["given"], "imports": ["taken"],
            "spec_constants": [{ "id": 4, "size": 1, "type": "i1" }, { "id": 9, "size": 8, "type": "f64" }],
        })]
    );
    fixture
        .tepui("spirv info m.spv")
        .succeeds()
        .says("Specialization constants: 2\n  id 4, size 1, type i1\n");
    fixture.tepui("spirv info m.spvasm").exits(2).says("is text");
    fixture.tepui("spirv info absent.spv").exits(2).says("cannot read `absent.spv`");
}

#[test]
fn an_embed_says_which_expectation_fails() {
    let embed = |settings: &str| format!("[embed.m]\nfile = 'm.spv'\n{settings}");
    let fixture = assembled(&embed(
        "expect = { addressing = 'Physical32', max_version = '1.3', exports = ['given', 'start'] }",
    ));
    fixture.build("");
    for (settings, message) in [
        (
            "expect.addressing = 'Physical64'",
            "has the addressing model Physical32, but Physical64 is expected",
        ),
        ("expect.addressing = 'Physical64'\ncompress = 'zstd'", "m.spv` has the addressing model"),
        ("expect.max_version = '1.2'", "is SPIR-V 1.3, but at most 1.2 is expected"),
        ("expect.exports = ['taken', 'given']", "does not export `taken`"),
        ("expect.addressing = 'physical64'", "did you mean `Physical64`"),
        ("expect.max_version = 'new'", "no version of SPIR-V"),
        ("element = 'word'\ncompress = 'zstd'", "no array of words"),
        ("element = 'word'\nalignment = 2", "cannot be aligned to 2 bytes"),
        ("compress = 'zstd'\nlevel = 23", "no level 23"),
        ("level = 9", "no effect without compression"),
        ("[embed.'a-b']\nfile = 'm.spv'\n[embed.a_b]\nfile = 'm.spv'", "has the symbol `a_b` too"),
    ] {
        fixture.recipe(&embed(settings));
        fixture.tepui("build").exits(2).says(message).says("--> tepui.toml:");
    }
    fixture.tepui("embed m.spv --addressing Physical64").exits(2).says("has the addressing model");
    fixture
        .tepui("embed m.spv --max-version 1.3 --export gvien")
        .exits(2)
        .says("did you mean `given`");
}

#[test]
fn a_built_module_is_embedded_as_aligned_words() {
    let tables = "uses = ['m']\n[generate.assembled]\ncommand = ['spirv-as', 'm.spvasm', '-o', '${out}/m.spv']\noutputs = ['m.spv']\n\
                  [embed.m]\nfile = '${generate.assembled}/m.spv'\nexpect.addressing = 'Physical32'\nelement = 'word'\nalignment = 4096";
    let app = assembled(&format!("{APP}{tables}")).with(
        "main.c",
        "#include \"m.h\"\nint main(void) { const uint32_t *volatile at = m; return at[0] == 0x07230203 && (uintptr_t)at % 4096 == 0 ? sizeof m / sizeof *m : 0; }",
    );
    assert_eq!(app.value() as u64, app.path("m.spv").metadata().unwrap().len() / 4);
    app.edit("m.spvasm", "Physical32", "Physical64");
    app.tepui("build").exits(2).says("has the addressing model Physical64");
}

#[test]
fn a_rust_module_has_the_bytes_or_the_words() {
    let fixture = assembled("[embed.bytes]\nfile = 'm.spv'\nformat = 'rust'\nalignment = 64");
    fixture.build("-B b");
    fixture.tepui("embed m.spv --format rust --element word --symbol words").succeeds();
    fixture.write(
        "main.rs",
        "#![deny(warnings, unsafe_code)]\ninclude!(\"b/gen/bytes/bytes.rs\");\nmod words;\nfn main() {\n\
         assert_eq!((BYTES, BYTES.as_ptr().addr() % 64), (include_bytes!(\"m.spv\"), 0));\n\
         assert_eq!((words::WORDS[0], words::WORDS.len() * 4), (0x07230203, BYTES.len())); }",
    );
    let rustc = std::path::Path::new(env!("CARGO")).with_file_name("rustc");
    fixture.shell(&format!("'{}' --edition=2024 main.rs && ./main", rustc.display()));
    fixture
        .with("odd", "12345")
        .tepui("embed odd --element word")
        .exits(2)
        .says("no whole number of words");
}

#[test]
fn libclc_library_loads_each_module_raw_and_at_any_level() {
    let fixture = Fixture::new("");
    let size = |options: &str| {
        let recipe = concat!(env!("CARGO_MANIFEST_DIR"), "/recipes/libclc");
        let run = fixture.tepui(&format!("test --json -C '{recipe}' -B b {options}")).succeeds();
        assert_eq!(run.count("tests/passed"), 2);
        fixture.path("b/lib/libclc_spirv.a").metadata().unwrap().len()
    };
    assert!([size("-Dzstd=disabled"), size(""), size("-Dlevel=9")].is_sorted_by(|a, b| a > b));
}
