/* Walks the embedded module and prints its kernels. Fails unless `saxpy` is the only one. */
#include "saxpy.h"

#include <stdio.h>
#include <string.h>

enum { MAGIC = 0x07230203, HEADER_WORDS = 5, OP_ENTRY_POINT = 15, MODEL_KERNEL = 6 };

int main(void)
{
   const size_t count = sizeof saxpy / sizeof *saxpy;
   int kernels = 0, found = 0;
   size_t at = HEADER_WORDS;
   for (; at < count && saxpy[at] >> 16; at += saxpy[at] >> 16) {
      if ((saxpy[at] & 0xffff) != OP_ENTRY_POINT || saxpy[at + 1] != MODEL_KERNEL)
         continue;
      char name[64] = {0};
      for (size_t i = 0; i + 1 < sizeof name; i++)
         if (!(name[i] = (char)(saxpy[at + 3 + i / 4] >> i % 4 * 8)))
            break;
      puts(name);
      kernels++;
      found += !strcmp(name, "saxpy");
   }
   return !(saxpy[0] == MAGIC && at == count && kernels == 1 && found == 1);
}
