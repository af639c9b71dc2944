// Runs stored inputs through the fuzz targets where there is no libFuzzer: fuzz FILE...
#include "tests/fuzz/fuzz.h"

#include <stdio.h>

int main(int count, char **paths) {
    static uint8_t input[4 << 20];
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "rb");
        if (!file) {
            perror(paths[i]);
            return 2;
        }
        size_t size = fread(input, 1, sizeof input, file);
        fclose(file);
        LLVMFuzzerTestOneInput(input, size);
    }
    return 0;
}
