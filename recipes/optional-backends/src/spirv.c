#include <stdio.h>

#include "driver.h"
#include "kernel_spv.h"

int describe_spirv(void)
{
    const int version = driver_load(kernel_spv, sizeof kernel_spv / sizeof *kernel_spv);
    if (version < 0)
        return 1;
    printf("spirv %d.%d\n", version / 256, version % 256);
    return 0;
}
