#include "shim/pools/jax/symbols.h"

#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// NULL unless the file has all of it.
static const void *part_of(const struct gt_symbol_file *file, uint64_t offset, uint64_t size,
                           size_t alignment) {
    return offset <= file->size && size <= file->size - offset && offset % alignment == 0
               ? (const char *)file->mapping + offset
               : NULL;
}

static bool find_tables(struct gt_symbol_file *file) {
    const ElfW(Ehdr) *header = part_of(file, 0, sizeof *header, 1);
    if (!header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return false;
    const ElfW(Shdr) *sections =
        part_of(file, header->e_shoff, header->e_shnum * sizeof *sections, sizeof(void *));
    for (size_t i = 0; sections && i < header->e_shnum; i++) {
        if (sections[i].sh_type != SHT_SYMTAB || sections[i].sh_link >= header->e_shnum)
            continue;
        const ElfW(Shdr) *names = &sections[sections[i].sh_link];
        file->symbols = part_of(file, sections[i].sh_offset, sections[i].sh_size, sizeof(void *));
        file->count = sections[i].sh_size / sizeof *file->symbols;
        file->names = part_of(file, names->sh_offset, names->sh_size, 1);
        file->names_size = names->sh_size;
    }
    return file->symbols && file->names;
}

bool gt_symbol_file_open(struct gt_symbol_file *file, const char *path) {
    *file = (struct gt_symbol_file){.mapping = MAP_FAILED};
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return false;
    struct stat status;
    if (fstat(descriptor, &status) == 0) {
        file->size = (size_t)status.st_size;
        file->mapping = mmap(NULL, file->size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    }
    close(descriptor);
    if (file->mapping != MAP_FAILED && find_tables(file))
        return true;
    gt_symbol_file_close(file);
    return false;
}

const ElfW(Sym) * gt_symbol_named(const struct gt_symbol_file *file, unsigned type,
                                  const char *name, uintptr_t lowest, uintptr_t highest) {
    size_t size = strlen(name) + 1;
    for (const ElfW(Sym) *symbol = file->symbols; symbol < file->symbols + file->count; symbol++)
        if (ELF64_ST_TYPE(symbol->st_info) == type && symbol->st_value >= lowest &&
            symbol->st_value <= highest && symbol->st_name + size <= file->names_size &&
            memcmp(file->names + symbol->st_name, name, size) == 0)
            return symbol;
    return NULL;
}

void gt_symbol_file_close(struct gt_symbol_file *file) {
    if (file->mapping != MAP_FAILED)
        munmap(file->mapping, file->size);
}
