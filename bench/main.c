// LOOP EVENTS THREADS LIVE_BLOCKS
#include "loops.h"

#include <stdlib.h>

int main(int count, char **words) {
    return count == 5 ? run_loop(words[1], strtol(words[2], NULL, 10),
                                 (int)strtol(words[3], NULL, 10), strtol(words[4], NULL, 10))
                      : 2;
}
