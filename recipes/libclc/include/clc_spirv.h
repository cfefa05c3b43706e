/* libclc's SPIR-V modules, without any file to find at run time. */
#ifndef CLC_SPIRV_H
#define CLC_SPIRV_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The module for pointers of 32 or 64 bits, in this machine's byte order. Stores its length in
 * `word_count`. Returns NULL if that module is not embedded, or memory is short. Any thread may
 * call it. */
const uint32_t *clc_spirv_load(unsigned pointer_bits, size_t *word_count);

/* Takes what `clc_spirv_load` returned. */
void clc_spirv_release(const uint32_t *words);

#ifdef __cplusplus
}
#endif

#endif
