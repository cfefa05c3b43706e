/* usage: load BITS FILE. Passes if the embedded module has the words of FILE. */
#include "clc_spirv.h"

#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
   FILE *file = argc == 3 ? fopen(argv[2], "rb") : NULL;
   if (!file)
      return 2;

   size_t count, same = 0;
   const uint32_t *words = clc_spirv_load(atoi(argv[1]), &count);
   unsigned char b[4];
   while (same < count && fread(b, 4, 1, file) == 1 &&
          words[same] == (b[0] | b[1] << 8 | b[2] << 16 | (uint32_t)b[3] << 24))
      same++;
   printf("%zu of %zu words agree\n", same, count);
   int agrees = count > 0 && same == count && fgetc(file) == EOF;
   clc_spirv_release(words);
   fclose(file);
   return !agrees || clc_spirv_load(16, &count) != NULL;
}
