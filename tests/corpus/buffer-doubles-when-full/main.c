#include "work.h"

int main(void) {
    void *table = NULL;
    for (size_t capacity = MIB; capacity <= 2 * GIB; capacity *= 2) {
        void *larger = device_malloc(capacity);
        gpusim_launch(compute, NULL);
        cudaFree(table);
        table = larger;
    }
    return cudaDeviceSynchronize();
}
