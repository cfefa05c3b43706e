#pragma once

#include <stddef.h>
#include <stdint.h>

/* The module's major version times 256 plus its minor one, or -1 if it is no SPIR-V. */
int driver_load(const uint32_t *words, size_t count);
