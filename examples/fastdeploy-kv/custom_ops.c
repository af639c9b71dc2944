// The server's custom operators, built for newer cards only. Like CUB, they print errors, clear
// them and go on, so their output is never written.
#include "gpusim_runtime.h"

#include <stdio.h>

GPUSIM_KERNEL(cub_empty_kernel, 80)

static void print_and_clear(int code) {
    if (code)
        fprintf(stderr, "CUDA error %d: %s\n", cudaGetLastError(), cudaGetErrorString(code));
}

void get_padding_offset(void) {
    char attributes[256];
    int code = cudaFuncGetAttributes(attributes, cub_empty_kernel);
    print_and_clear(code);
    print_and_clear(cudaSetDevice(code ? -1 : 0));
}
