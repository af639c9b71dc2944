// Files that are built into the command, by their base names (decoder/embed.py).
#pragma once

#include <string.h>

struct resource {
    const char *name, *content;
};

// Ends with an empty entry.
extern const struct resource resources[];

static inline const char *resource(const char *name) {
    const struct resource *found = resources;
    while (found->name && strcmp(found->name, name) != 0)
        found++;
    return found->content;
}
