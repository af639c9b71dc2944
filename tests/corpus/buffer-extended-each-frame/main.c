#include "work.h"

static void *history;

static int append_frame(size_t frames) {
    void *longer = device_malloc(frames * 320 * MIB);
    gpusim_launch(compute, NULL);
    cudaFree(history);
    history = longer;
    return longer != NULL;
}

int main(void) {
    for (size_t frames = 1; frames <= 100; frames++)
        if (!append_frame(frames))
            return 1;
    return 0;
}
