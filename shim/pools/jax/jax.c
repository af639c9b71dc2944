#include "shim/pools/jax/jax.h"

#include "shim/base/settings.h"
#include "shim/base/slots.h"
#include "shim/pools/jax/symbols.h"
#include "shim/record/bfc.h"

#include <errno.h>

enum { SLOT_LIMIT = 64, NO_SLOT = -1 };
enum function { ALLOCATE, DEALLOCATE, ALLOCATED_SIZE, STATISTICS, FUNCTION_COUNT };

static const char type_name[] = "N3tsl12BFCAllocatorE";
static const char *const function_names[FUNCTION_COUNT] = {
    [ALLOCATE] = "_ZN3tsl12BFCAllocator11AllocateRawEmmRKNS_20AllocationAttributesE",
    [DEALLOCATE] = "_ZN3tsl12BFCAllocator13DeallocateRawEPv",
    [ALLOCATED_SIZE] = "_ZNK3tsl12BFCAllocator13AllocatedSizeEPKv",
    [STATISTICS] = "_ZN3tsl12BFCAllocator8GetStatsEv",
};

static struct gt_bfc bfc = {.pool_name = "JAX"};
static void (*deallocate)(void *self, void *address);

static void *take(void *self, size_t alignment, size_t bytes, const void *attributes) {
    struct gt_origin origin = GT_ORIGIN();
    return gt_bfc_take(&bfc, self, alignment, bytes, attributes, &origin);
}

static void give(void *self, void *address) {
    gt_allocator_give(self, address);
    deallocate(self, address);
}

// What is in memory has to agree with the file, which may have been replaced since.
static int slot_of(const struct gt_symbol_file *file, const struct gt_loaded *plugin,
                   void *const *slots, size_t count, const char *name) {
    uintptr_t lowest = UINTPTR_MAX;
    uintptr_t highest = 0;
    for (size_t slot = 0; slot < count; slot++) {
        lowest = GT_MIN(lowest, (uintptr_t)slots[slot] - plugin->bias);
        highest = GT_MAX(highest, (uintptr_t)slots[slot] - plugin->bias);
    }
    const ElfW(Sym) *symbol = gt_symbol_named(file, STT_FUNC, name, lowest, highest);
    for (size_t slot = 0; symbol && slot < count; slot++)
        if ((uintptr_t)slots[slot] == plugin->bias + symbol->st_value)
            return (int)slot;
    return NO_SLOT;
}

static void swap_proved_slots(const struct gt_symbol_file *file, const struct gt_loaded *plugin) {
    enum { WORDS_BEFORE_SLOTS = 2 };
    const ElfW(Sym) *table =
        gt_symbol_named(file, STT_OBJECT, "_ZTVN3tsl12BFCAllocatorE", 0, UINTPTR_MAX);
    if (!table)
        return;
    void **slots = (void **)(plugin->bias + table->st_value) + WORDS_BEFORE_SLOTS;
    size_t count = table->st_size / sizeof *slots - WORDS_BEFORE_SLOTS;
    if (count > SLOT_LIMIT || !gt_slots_are_of_class(plugin, slots, count, type_name))
        return;
    int places[FUNCTION_COUNT];
    for (enum function function = 0; function < FUNCTION_COUNT; function++)
        if ((places[function] = slot_of(file, plugin, slots, count, function_names[function])) ==
            NO_SLOT)
            return;
    bfc.allocate = slots[places[ALLOCATE]];
    bfc.allocated_size = slots[places[ALLOCATED_SIZE]];
    bfc.statistics = slots[places[STATISTICS]];
    deallocate = slots[places[DEALLOCATE]];
    void *values[SLOT_LIMIT] = {0};
    values[places[ALLOCATE]] = (void *)take;
    values[places[DEALLOCATE]] = (void *)give;
    gt_swap_slots(plugin, slots, values, count);
}

// Only the first plug-in with such an allocator is entered.
P gt_jax_plugin_starts(void *real) {
    static bool is_busy;
    int saved_errno = errno;
    if (gt_settings()->swaps_slots && !__atomic_exchange_n(&is_busy, true, __ATOMIC_ACQ_REL)) {
        struct gt_loaded plugin;
        struct gt_symbol_file file;
        if (!deallocate && gt_loaded_at((uintptr_t)real, &plugin) &&
            gt_symbol_file_open(&file, plugin.path)) {
            swap_proved_slots(&file, &plugin);
            gt_symbol_file_close(&file);
        }
        GT_STORE(is_busy, false);
    }
    errno = saved_errno;
    return ((P(*)(void))real)();
}
