// Writes the least that the loader takes for a shared library, since no compiler may be at hand.
//
//     read and execute:  headers, symbols, versions, hash table, relocation, code, texts
//     read and write:    the dynamic section, and the address of gpusim_stand_in
#include "sim/stand_ins/exports.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PAGE = 64 << 10, // the largest that Linux uses
    SEGMENTS = 4,
    FIRST_EXPORT = 2, // after the null symbol and the one import
    THUNK_SIZE = 16,
    DYNAMIC_LIMIT = 24,
    ANY_SECTION = 1,
};

static const char import[] = "gpusim_stand_in";

struct version {
    Elf64_Verdef definition;
    Elf64_Verdaux name;
};

// Offsets in the file, which are also addresses.
struct image {
    char *bytes;
    size_t symbol_count;
    size_t symbols, symbol_versions, versions, hash, relocation, code, texts, dynamic, slot, size;
    size_t texts_used;
};

// Loads the first argument with `name`, and jumps to the address in `slot`.
#if defined(__x86_64__)
enum { MACHINE = EM_X86_64, RELOCATION = R_X86_64_GLOB_DAT };

static void write_thunk(struct image *image, size_t at, size_t name) {
    struct __attribute__((packed)) {
        uint8_t lea_rdi[3];
        int32_t name;
        uint8_t jmp[2];
        int32_t slot;
    } thunk = {{0x48, 0x8d, 0x3d},
               (int32_t)(name - at - 7),
               {0xff, 0x25},
               (int32_t)(image->slot - at - 13)};
    memcpy(image->bytes + at, &thunk, sizeof thunk);
}
#elif defined(__aarch64__)
enum { MACHINE = EM_AARCH64, RELOCATION = R_AARCH64_GLOB_DAT };

static void write_thunk(struct image *image, size_t at, size_t name) {
    uint32_t to_name = (uint32_t)(name - at);
    uint32_t to_slot = (uint32_t)((image->slot >> 12) - (at >> 12));
    uint32_t thunk[] = {
        0x10000000 | (to_name & 3) << 29 | to_name >> 2 << 5,   // adr x0, name
        0x90000010 | (to_slot & 3) << 29 | to_slot >> 2 << 5,   // adrp x16, slot
        0xf9400210 | (uint32_t)(image->slot & 0xfff) / 8 << 10, // ldr x16, [x16, slot]
        0xd61f0200,                                             // br x16
    };
    memcpy(image->bytes + at, thunk, sizeof thunk);
}
#endif

static uint32_t elf_hash(const char *name) {
    uint32_t hash = 0;
    for (; *name; name++) {
        hash = (hash << 4) + (uint8_t)*name;
        hash = (hash ^ (hash >> 24 & 0xf0)) & 0x0fffffff;
    }
    return hash;
}

static size_t reserve(struct image *image, size_t bytes, size_t alignment) {
    size_t at = (image->size + alignment - 1) / alignment * alignment;
    image->size = at + bytes;
    return at;
}

static size_t size_of_texts(const struct exports *exports, const char *const *needed) {
    size_t bytes = 1 + sizeof import + 2 * (strlen(exports->soname) + 1);
    for (size_t i = 0; i < exports->count; i++)
        bytes += strlen(exports->functions[i].name) + 1;
    for (unsigned i = 0; i < exports->version_count; i++)
        bytes += strlen(exports->versions[i]) + 1;
    for (; *needed; needed++)
        bytes += strlen(*needed) + 1;
    return bytes;
}

static struct image lay_out(const struct exports *exports, const char *const *needed) {
    size_t count = FIRST_EXPORT + exports->count;
    struct image image = {.symbol_count = count, .texts_used = 1};
    reserve(&image, sizeof(Elf64_Ehdr) + SEGMENTS * sizeof(Elf64_Phdr), 1);
    image.symbols = reserve(&image, count * sizeof(Elf64_Sym), 8);
    image.symbol_versions = reserve(&image, count * sizeof(Elf64_Versym), 8);
    image.versions = reserve(&image, (exports->version_count + 1) * sizeof(struct version), 8);
    image.hash = reserve(&image, (2 + 2 * count) * sizeof(uint32_t), 8);
    image.relocation = reserve(&image, sizeof(Elf64_Rela), 8);
    image.code = reserve(&image, exports->count * THUNK_SIZE, THUNK_SIZE);
    image.texts = reserve(&image, size_of_texts(exports, needed), 1);
    image.dynamic = reserve(&image, DYNAMIC_LIMIT * sizeof(Elf64_Dyn), PAGE);
    image.slot = reserve(&image, sizeof(void *), 8);
    image.bytes = calloc(1, image.size);
    return image;
}

static void *at(const struct image *image, size_t offset) {
    return image->bytes + offset;
}

static uint32_t add_text(struct image *image, const char *text) {
    size_t offset = image->texts_used;
    image->texts_used += strlen(text) + 1;
    memcpy(at(image, image->texts + offset), text, image->texts_used - offset);
    return (uint32_t)offset;
}

static void write_symbols(struct image *image, const struct exports *exports) {
    Elf64_Sym *symbols = at(image, image->symbols);
    Elf64_Versym *versions = at(image, image->symbol_versions);
    uint32_t *hash = at(image, image->hash);
    uint32_t *buckets = hash + 2;
    uint32_t *chains = buckets + image->symbol_count;
    hash[0] = hash[1] = (uint32_t)image->symbol_count;
    symbols[1] = (Elf64_Sym){.st_name = add_text(image, import),
                             .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC)};
    versions[1] = VER_NDX_GLOBAL;
    *(Elf64_Rela *)at(image, image->relocation) =
        (Elf64_Rela){.r_offset = image->slot, .r_info = ELF64_R_INFO(1, RELOCATION)};
    for (uint32_t i = FIRST_EXPORT; i < image->symbol_count; i++) {
        const struct export *function = &exports->functions[i - FIRST_EXPORT];
        symbols[i] = (Elf64_Sym){.st_name = add_text(image, function->name),
                                 .st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
                                 .st_shndx = ANY_SECTION,
                                 .st_value = image->code + (i - FIRST_EXPORT) * THUNK_SIZE,
                                 .st_size = THUNK_SIZE};
        versions[i] = (Elf64_Versym)(VER_NDX_GLOBAL + function->version);
        write_thunk(image, symbols[i].st_value, image->texts + symbols[i].st_name);
        uint32_t *bucket = &buckets[elf_hash(function->name) % image->symbol_count];
        chains[i] = *bucket;
        *bucket = i;
    }
}

static void write_versions(struct image *image, const struct exports *exports) {
    struct version *versions = at(image, image->versions);
    for (unsigned i = 0; i <= exports->version_count; i++) {
        const char *name = i ? exports->versions[i - 1] : exports->soname;
        versions[i] =
            (struct version){{.vd_version = VER_DEF_CURRENT,
                              .vd_flags = i ? 0 : VER_FLG_BASE,
                              .vd_ndx = (Elf64_Half)(i + 1),
                              .vd_cnt = 1,
                              .vd_hash = elf_hash(name),
                              .vd_aux = sizeof(Elf64_Verdef),
                              .vd_next = i < exports->version_count ? sizeof(struct version) : 0},
                             {.vda_name = add_text(image, name)}};
    }
}

static void write_dynamic(struct image *image, const struct exports *exports,
                          const char *const *needed) {
    Elf64_Dyn *entry = at(image, image->dynamic);
    for (; *needed; needed++)
        *entry++ = (Elf64_Dyn){DT_NEEDED, {add_text(image, *needed)}};
    *entry++ = (Elf64_Dyn){DT_SONAME, {add_text(image, exports->soname)}};
    const Elf64_Dyn tables[] = {
        {DT_SYMTAB, {image->symbols}},      {DT_SYMENT, {sizeof(Elf64_Sym)}},
        {DT_STRTAB, {image->texts}},        {DT_STRSZ, {image->texts_used}},
        {DT_HASH, {image->hash}},           {DT_VERSYM, {image->symbol_versions}},
        {DT_VERDEF, {image->versions}},     {DT_VERDEFNUM, {exports->version_count + 1}},
        {DT_RELA, {image->relocation}},     {DT_RELASZ, {sizeof(Elf64_Rela)}},
        {DT_RELAENT, {sizeof(Elf64_Rela)}},
    };
    memcpy(entry, tables, sizeof tables);
}

static Elf64_Phdr segment(uint32_t type, uint32_t flags, size_t begin, size_t end) {
    return (Elf64_Phdr){type,  flags,       begin,       begin,
                        begin, end - begin, end - begin, type == PT_LOAD ? PAGE : 8};
}

static void write_headers(struct image *image) {
    *(Elf64_Ehdr *)at(image, 0) = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = MACHINE,
        .e_version = EV_CURRENT,
        .e_phoff = sizeof(Elf64_Ehdr),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = SEGMENTS,
    };
    const Elf64_Phdr segments[SEGMENTS] = {
        segment(PT_LOAD, PF_R | PF_X, 0, image->texts + image->texts_used),
        segment(PT_LOAD, PF_R | PF_W, image->dynamic, image->size),
        segment(PT_DYNAMIC, PF_R | PF_W, image->dynamic, image->slot),
        segment(PT_GNU_STACK, PF_R | PF_W, 0, 0),
    };
    memcpy(at(image, sizeof(Elf64_Ehdr)), segments, sizeof segments);
}

bool exports_write(const char *path, const struct exports *exports, const char *const *needed) {
    struct image image = lay_out(exports, needed);
    if (!image.bytes)
        return false;
    write_symbols(&image, exports);
    write_versions(&image, exports);
    write_dynamic(&image, exports, needed);
    write_headers(&image);
    FILE *file = fopen(path, "we");
    bool is_written = file && fwrite(image.bytes, 1, image.size, file) == image.size;
    free(image.bytes);
    return file && fclose(file) == 0 && is_written;
}
