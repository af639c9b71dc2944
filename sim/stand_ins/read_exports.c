#include "sim/stand_ins/exports.h"

#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { VERSION_INDEX = 0x7fff, GROWTH = 1024 };

extern const Elf64_Ehdr __ehdr_start;

struct file {
    const char *bytes;
    const Elf64_Shdr *sections;
    size_t section_count;
};

static bool map_library(const char *path, struct file *file) {
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    struct stat status;
    if (fd < 0)
        return false;
    size_t size = fstat(fd, &status) == 0 ? (size_t)status.st_size : 0;
    const Elf64_Ehdr *header =
        size > sizeof *header ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0) : MAP_FAILED;
    close(fd);
    if (header == MAP_FAILED || memcmp(header->e_ident, __ehdr_start.e_ident, EI_VERSION) != 0 ||
        header->e_machine != __ehdr_start.e_machine ||
        header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr) > size)
        return false;
    *file = (struct file){(const char *)header,
                          (const Elf64_Shdr *)((const char *)header + header->e_shoff),
                          header->e_shnum};
    return true;
}

static const Elf64_Shdr *section_of(const struct file *file, uint32_t type) {
    for (size_t i = 0; i < file->section_count; i++)
        if (file->sections[i].sh_type == type)
            return &file->sections[i];
    return NULL;
}

static const void *content_of(const struct file *file, const Elf64_Shdr *section) {
    return section ? file->bytes + section->sh_offset : NULL;
}

// The first definition is the library's own name, and the others are numbered from 2.
static void read_versions(const struct file *file, const char *texts, struct exports *exports) {
    const char *at = content_of(file, section_of(file, SHT_GNU_verdef));
    while (at) {
        const Elf64_Verdef *version = (const Elf64_Verdef *)at;
        const Elf64_Verdaux *name = (const Elf64_Verdaux *)(at + version->vd_aux);
        if (version->vd_ndx == exports->version_count + 2 && exports->version_count < VERSION_LIMIT)
            exports->versions[exports->version_count++] = texts + name->vda_name;
        at = version->vd_next ? at + version->vd_next : NULL;
    }
}

// Some of these libraries export their copy of C++'s runtime, and templates. A stand-in for those
// would take the place of the program's own.
static bool is_own_function(const Elf64_Sym *symbol, const char *name) {
    static const char *const foreign[] = {"_Z[!N1-9]*", "_ZN[!K1-9]*", "_ZNK[!1-9]*", "*__gnu_*",
                                          "*__cxxabi*", "_[!Z_]*",     "__[!c]*",     "__cx*"};
    for (size_t i = 0; i < sizeof foreign / sizeof *foreign; i++)
        if (fnmatch(foreign[i], name, 0) == 0)
            return false;
    unsigned binding = ELF64_ST_BIND(symbol->st_info);
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    // The loader binds variables at once. PyTorch 2.16 names one of NVSHMEM's, so it needs an
    // address.
    bool is_wanted = type == STT_FUNC || (type == STT_OBJECT && strncmp(name, "nvshmem", 7) == 0);
    return symbol->st_shndx != SHN_UNDEF && is_wanted &&
           (binding == STB_GLOBAL || (binding == STB_WEAK && strncmp(name, "_Z", 2) != 0));
}

bool exports_read(const char *path, struct exports *exports) {
    struct file file;
    const Elf64_Shdr *table = map_library(path, &file) ? section_of(&file, SHT_DYNSYM) : NULL;
    if (!table)
        return false;
    const char *texts = content_of(&file, &file.sections[table->sh_link]);
    const Elf64_Dyn *entry = content_of(&file, section_of(&file, SHT_DYNAMIC));
    for (; entry && entry->d_tag; entry++)
        if (entry->d_tag == DT_SONAME)
            exports->soname = texts + entry->d_un.d_val;
    read_versions(&file, texts, exports);
    const Elf64_Sym *symbols = content_of(&file, table);
    const Elf64_Versym *versions = content_of(&file, section_of(&file, SHT_GNU_versym));
    for (size_t i = 0; i < table->sh_size / sizeof *symbols; i++) {
        unsigned index = versions ? versions[i] & VERSION_INDEX : 0;
        if (is_own_function(&symbols[i], texts + symbols[i].st_name))
            exports_add(exports,
                        (struct export){texts + symbols[i].st_name,
                                        index - 1 <= exports->version_count ? index - 1 : 0});
    }
    return true;
}

void exports_add(struct exports *exports, struct export function) {
    if (exports->count % GROWTH == 0)
        exports->functions =
            reallocarray(exports->functions, exports->count + GROWTH, sizeof function);
    if (!exports->functions)
        abort();
    exports->functions[exports->count++] = function;
}

static bool has_function(const struct exports *exports, const char *name) {
    for (size_t i = 0; i < exports->count; i++)
        if (strcmp(exports->functions[i].name, name) == 0)
            return true;
    return false;
}

void exports_remove(struct exports *exports, const struct exports *others) {
    size_t kept = 0;
    for (size_t i = 0; i < exports->count; i++)
        if (!has_function(others, exports->functions[i].name))
            exports->functions[kept++] = exports->functions[i];
    exports->count = kept;
}
