// What a shared library offers: its name, its functions and their versions.
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { VERSION_LIMIT = 64 };

struct export {
    const char *name;
    unsigned version; // its position in `versions` plus 1, or 0 for none
};

struct exports {
    const char *soname;
    const char *versions[VERSION_LIMIT];
    unsigned version_count;
    struct export *functions;
    size_t count;
};

// False if the file is no library for this processor. The texts stay in a mapping of it.
bool exports_read(const char *path, struct exports *exports);
void exports_add(struct exports *exports, struct export function);
void exports_remove(struct exports *exports, const struct exports *others);

// Writes a library with these exports that needs the `needed` ones, which end with NULL. Each
// function passes its own name to gpusim_stand_in.
bool exports_write(const char *path, const struct exports *exports, const char *const *needed);
