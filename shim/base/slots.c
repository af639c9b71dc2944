#include "shim/base/slots.h"

#include "shim/base/safe_read.h"

#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { STRETCH_LIMIT = 8, TYPE_NAME_SIZE = 128 };

struct stretch {
    uintptr_t start, end;
};

struct layout {
    uintptr_t bias;
    struct stretch relocated;                // constants that hold addresses
    struct stretch constants[STRETCH_LIMIT]; // what is never writable, data before code
    size_t count;
};

static int read_layout(struct dl_phdr_info *info, size_t size, void *argument) {
    (void)size;
    struct layout *layout = argument;
    if (info->dlpi_addr != layout->bias)
        return 0;
    for (int is_code = 0; is_code < 2; is_code++) {
        for (size_t i = 0; i < info->dlpi_phnum; i++) {
            const ElfW(Phdr) *header = &info->dlpi_phdr[i];
            uintptr_t start = info->dlpi_addr + header->p_vaddr;
            if (header->p_type == PT_GNU_RELRO)
                layout->relocated = (struct stretch){start, start + header->p_memsz};
            if (header->p_type == PT_LOAD && header->p_flags == (is_code ? PF_R | PF_X : PF_R) &&
                layout->count < STRETCH_LIMIT)
                layout->constants[layout->count++] =
                    (struct stretch){start, start + header->p_filesz};
        }
    }
    return 1;
}

static struct layout layout_of(const struct gt_loaded *module) {
    struct layout layout = {.bias = module->bias};
    gt_each_module(read_layout, &layout);
    return layout;
}

uintptr_t gt_find_constant(const struct gt_loaded *module, const void *bytes, size_t size) {
    struct layout layout = layout_of(module);
    for (size_t i = 0; i < layout.count; i++) {
        struct stretch stretch = layout.constants[i];
        void *found = memmem((const void *)stretch.start, stretch.end - stretch.start, bytes, size);
        if (found)
            return (uintptr_t)found;
    }
    return 0;
}

static bool holds(struct stretch stretch, const void *words, size_t count) {
    return (uintptr_t)words >= stretch.start && (uintptr_t)words <= stretch.end &&
           count <= (stretch.end - (uintptr_t)words) / sizeof(void *);
}

// Before the first slot lie the offset 0 and the type's information, whose second word is its name.
static bool begins_class(struct stretch relocated, void *const *slots, const char *type_name) {
    char name[TYPE_NAME_SIZE];
    void *const *information = slots[-1];
    return !slots[-2] && holds(relocated, information, 2) &&
           gt_safe_read_text((uintptr_t)information[1], name, sizeof name) &&
           strcmp(name, type_name) == 0;
}

void **gt_slots_of_class(const struct gt_loaded *module, const char *type_name) {
    struct stretch relocated = layout_of(module).relocated;
    if (!relocated.start || relocated.start % sizeof(void *))
        return NULL;
    for (void **slots = (void **)relocated.start + 2; holds(relocated, slots, 1); slots++)
        if (begins_class(relocated, slots, type_name))
            return slots;
    return NULL;
}

bool gt_slots_are_of_class(const struct gt_loaded *module, void *const *slots, size_t count,
                           const char *type_name) {
    struct stretch relocated = layout_of(module).relocated;
    return holds(relocated, slots - 2, count + 2) && begins_class(relocated, slots, type_name);
}

bool gt_swap_slots(const struct gt_loaded *module, void **slots, void *const *values,
                   size_t count) {
    uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    uintptr_t start = (uintptr_t)slots / page * page;
    // The loader protects only whole pages, and the program's variables share the last one.
    uintptr_t end =
        GT_MIN((uintptr_t)(slots + count), layout_of(module).relocated.end / page * page);
    size_t protected_size = end > start ? end - start : 0;
    if (mprotect((void *)start, protected_size, PROT_READ | PROT_WRITE) != 0)
        return false;
    for (size_t i = 0; i < count; i++)
        if (values[i])
            GT_STORE(slots[i], values[i]);
    mprotect((void *)start, protected_size, PROT_READ);
    return true;
}
