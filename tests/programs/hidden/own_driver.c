// A driver that finds its own functions through the loader.
#include <dlfcn.h>
#include <stdio.h>

static int start(unsigned flags) {
    static int depth;
    Dl_info own;
    Dl_info found;
    dladdr(&depth, &own);
    int (*self)(unsigned) = dlsym(dlopen(own.dli_fname, RTLD_NOW), "cuInit");
    dladdr((void *)self, &found);
    printf("its own: %d\n", found.dli_fbase == own.dli_fbase);
    return depth++ ? 0 : self(flags);
}

int cuInit(unsigned flags) __attribute__((alias("start")));
