//! A little of Mesa's NIR, and libclc's SPIR-V from inside the program.

use std::ffi::{CStr, c_char, c_uint, c_void};

unsafe extern "C" {
    safe fn nir_can_find_libclc(pointer_bits: c_uint) -> bool;
    fn glsl_vec4_type() -> *const c_void;
    fn glsl_get_type_name(glsl_type: *const c_void) -> *const c_char;
    fn clc_spirv_load(pointer_bits: c_uint, word_count: &mut usize) -> *const u32;
    fn clc_spirv_release(words: *const u32);
}

pub fn nir_has_libclc(pointer_bits: u32) -> bool {
    nir_can_find_libclc(pointer_bits)
}

/// What NIR calls a vector of four floats.
pub fn vector_name() -> String {
    // SAFETY: a built-in type and its name are static.
    unsafe { CStr::from_ptr(glsl_get_type_name(glsl_vec4_type())) }.to_string_lossy().into()
}

pub fn libclc(pointer_bits: u32) -> Option<Vec<u32>> {
    let mut count = 0;
    // SAFETY: the loader gives null or `count` words, which live until they are released.
    unsafe {
        let words = clc_spirv_load(pointer_bits, &mut count);
        (!words.is_null()).then(|| {
            let copy = std::slice::from_raw_parts(words, count).to_vec();
            clc_spirv_release(words);
            copy
        })
    }
}
