#include "driver.h"

int driver_load(const uint32_t *words, size_t count)
{
    return count >= 5 && words[0] == 0x07230203 ? (int)(words[1] >> 8) : -1;
}
