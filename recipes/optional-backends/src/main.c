#include <stdio.h>

int describe_spirv(void);

int main(void)
{
    puts("cpu");
#ifdef HAVE_SPIRV
    return describe_spirv();
#endif
}
