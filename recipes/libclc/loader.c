#include "clc_spirv.h"

#include <stdlib.h>

#ifdef HAVE_SPIRV
#include "clc_spirv_data.h"
#endif
#ifdef HAVE_SPIRV64
#include "clc_spirv64_data.h"
#endif

#ifdef HAVE_ZSTD
#include <zstd.h>

static inline const uint32_t *unpack(const void *data, size_t size, size_t *word_count)
{
   size_t length = ZSTD_getFrameContentSize(data, size);
   uint32_t *words = malloc(length);
   if (!words || ZSTD_decompress(words, length, data, size) != length) {
      free(words);
      return NULL;
   }
   *word_count = length / sizeof *words;
#if __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
   for (size_t i = 0; i < *word_count; i++)
      words[i] = __builtin_bswap32(words[i]);
#endif
   return words;
}

void clc_spirv_release(const uint32_t *words)
{
   free((void *)words);
}
#else
static inline const uint32_t *unpack(const uint32_t *data, size_t size, size_t *word_count)
{
   *word_count = size / sizeof *data;
   return data;
}

void clc_spirv_release(const uint32_t *words)
{
   (void)words;
}
#endif

const uint32_t *clc_spirv_load(unsigned pointer_bits, size_t *word_count)
{
   *word_count = 0;
   switch (pointer_bits) {
#ifdef HAVE_SPIRV
   case 32:
      return unpack(clc_spirv_data, sizeof clc_spirv_data, word_count);
#endif
#ifdef HAVE_SPIRV64
   case 64:
      return unpack(clc_spirv64_data, sizeof clc_spirv64_data, word_count);
#endif
   default:
      return NULL;
   }
}
