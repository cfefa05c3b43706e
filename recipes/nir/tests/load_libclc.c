/* Loads libclc through Mesa's loader, and checks that it is the library for the pointer size. */

#include <stdio.h>
#include <stdlib.h>

#include "nir.h"
#include "spirv/nir_spirv.h"

static int fail(const char *message)
{
    fprintf(stderr, "load_libclc: %s\n", message);
    return EXIT_FAILURE;
}

static bool defines(nir_shader *shader, const char *name)
{
    nir_function *function = nir_shader_get_function_for_name(shader, name);
    return function && function->impl;
}

int main(int argc, char **argv)
{
    const unsigned bits = argc == 2 ? (unsigned)atoi(argv[1]) : 0;
    if (bits != 32 && bits != 64)
        return fail("give the pointer size, 32 or 64");
    if (!nir_can_find_libclc(bits))
        return fail("the loader finds no libclc");

    const nir_address_format global =
        bits == 64 ? nir_address_format_64bit_global : nir_address_format_32bit_global;
    const nir_address_format local =
        bits == 64 ? nir_address_format_32bit_offset_as_64bit : nir_address_format_32bit_offset;
    const struct spirv_to_nir_options spirv_options = {
        .environment = NIR_SPIRV_OPENCL,
        .caps = {.address = true, .float16 = true, .float64 = true, .generic_pointers = true,
                 .int8 = true, .int16 = true, .int64 = true, .kernel = true, .linkage = true},
        .constant_addr_format = global,
        .global_addr_format = global,
        .shared_addr_format = local,
        .temp_addr_format = local,
    };
    const nir_shader_compiler_options nir_options = {0};

    glsl_type_singleton_init_or_ref();
    nir_shader *shader = nir_load_libclc_shader(bits, NULL, &spirv_options, &nir_options);
    if (!shader)
        return fail("the loader gave no shader");
    if (shader->info.cs.ptr_size != bits)
        return fail("the module is for the other pointer size");
    /* `acos(float)`, and the `frexp` for generic pointers that the loader derives. */
    if (!defines(shader, "_Z4acosf") || !defines(shader, "_Z5frexpfPU3AS4i"))
        return fail("a function is missing");

    printf("%u functions for %u-bit pointers\n", exec_list_length(&shader->functions), bits);
    ralloc_free(shader);
    glsl_type_singleton_decref();
    return EXIT_SUCCESS;
}
