//! Names for the numbers in a module. One that has no name is given as its number.

use rspirv::spirv::Capability;

/// Tools by their number in Khronos's registry of generators.
const GENERATORS: [(u32, &str); 14] = [
    (0, "Khronos"),
    (6, "Khronos LLVM/SPIR-V Translator"),
    (7, "Khronos SPIR-V Tools Assembler"),
    (8, "Khronos Glslang Reference Front End"),
    (13, "Google Shaderc over Glslang"),
    (14, "Google spiregg"),
    (15, "Google rspirv"),
    (16, "X-LEGEND Mesa-IR/SPIR-V Translator"),
    (17, "Khronos SPIR-V Tools Linker"),
    (21, "Google Clspv"),
    (23, "Google Tint Compiler"),
    (28, "gfx-rs community Naga"),
    (40, "Khronos Slang Compiler"),
    (43, "LLVM SPIR-V Backend"),
];

/// Capabilities that the translator has of its own, or calls by the name that their extension
/// first gave them.
const CAPABILITIES: [(u32, &str); 20] = [
    (5943, "IOPipeINTEL"),
    (6016, "DotProductInputAllKHR"),
    (6017, "DotProductInput4x8BitKHR"),
    (6018, "DotProductInput4x8BitPackedKHR"),
    (6019, "DotProductKHR"),
    (6093, "FastCompositeINTEL"),
    (6094, "OptNoneINTEL"),
    (6112, "TokenTypeINTEL"),
    (6115, "Bfloat16ConversionINTEL"),
    (6118, "JointMatrixINTEL"),
    (6134, "HWThreadQueryINTEL"),
    (6144, "FPArithmeticFenceINTEL"),
    (6146, "GlobalVariableDecorationsINTEL"),
    (6192, "CooperativeMatrixCheckedInstructionsINTEL"),
    (6411, "CooperativeMatrixPrefetchINTEL"),
    (6414, "ComplexFloatMulDivINTEL"),
    (6435, "CooperativeMatrixInvocationInstructionsINTEL"),
    (6436, "JointMatrixTF32ComponentTypeINTEL"),
    (6437, "JointMatrixBF16ComponentTypeINTEL"),
    (6445, "SubgroupRequirementsINTEL"),
];

fn find(table: &[(u32, &str)], value: u32) -> Option<String> {
    table.iter().find(|(known, _)| *known == value).map(|(_, name)| (*name).to_owned())
}

pub fn of<T: std::fmt::Debug>(value: u32, known: fn(u32) -> Option<T>) -> String {
    known(value).map_or_else(|| value.to_string(), |known| format!("{known:?}"))
}

pub fn generator(id: u32) -> String {
    find(&GENERATORS, id).unwrap_or_else(|| format!("tool {id}"))
}

pub fn capability(value: u32) -> String {
    find(&CAPABILITIES, value)
        .unwrap_or_else(|| of(value, Capability::from_u32).replace("ALTERA", "INTEL"))
}
