// The symbol table in a loaded library's file.
#pragma once

#include "shim/base/dynamic.h"

struct gt_symbol_file {
    void *mapping;
    size_t size;
    const ElfW(Sym) * symbols;
    size_t count;
    const char *names;
    size_t names_size;
};

// False for a stripped library.
bool gt_symbol_file_open(struct gt_symbol_file *file, const char *path);
// The first of this type and name whose value is between `lowest` and `highest`, or NULL. Names are
// most of the file, so narrow bounds spare reading it.
const ElfW(Sym) * gt_symbol_named(const struct gt_symbol_file *file, unsigned type,
                                  const char *name, uintptr_t lowest, uintptr_t highest);
void gt_symbol_file_close(struct gt_symbol_file *file);
