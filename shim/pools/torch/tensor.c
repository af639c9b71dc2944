#include "shim/pools/torch/tensor.h"

#include "shim/base/safe_read.h"
#include "shim/pools/torch/c10.h"
#include "shim/python/objects.h"

// A TensorImpl and a StorageImpl begin with one header, of two or three words. The pointer that
// matters comes next.
enum { SHORTEST_HEADER = 16, LONGEST_HEADER = 24, SEARCHES = 4096 };

// In words from a tensor's number of dimensions: its sizes, strides, offset, number of elements,
// and one word with its type and device.
enum { INLINE_DIMENSIONS = 5, ELEMENTS = 12, TYPE_AND_DEVICE = 13 };
enum { FIRST_PLACE = 6, LAST_PLACE = 12, WORDS = LAST_PLACE + TYPE_AND_DEVICE + 1 };

static unsigned header_bytes, searches, place_of_dimensions;
static __thread uintptr_t newest_data __attribute__((tls_model("initial-exec")));

void gt_torch_tensor_was_made(uintptr_t data) {
    newest_data = data;
}

static __attribute__((noinline)) uintptr_t search_for_header(uintptr_t tensor) {
    if (!newest_data || GT_LOAD(searches) >= SEARCHES)
        return 0;
    __atomic_fetch_add(&searches, 1, __ATOMIC_RELAXED);
    for (unsigned bytes = SHORTEST_HEADER; bytes <= LONGEST_HEADER; bytes += sizeof tensor) {
        if (gt_safe_word(gt_safe_word(tensor + bytes) + bytes) == newest_data) {
            GT_STORE(header_bytes, bytes);
            return newest_data;
        }
    }
    return 0;
}

uintptr_t gt_torch_data_of(uintptr_t tensor) {
    unsigned bytes = GT_LOAD(header_bytes);
    if (GT_UNLIKELY(!bytes))
        return search_for_header(tensor);
    uintptr_t storage = gt_word_at(tensor + bytes);
    return storage ? gt_word_at(storage + bytes) : 0;
}

uintptr_t gt_torch_autograd_part_of(uintptr_t tensor) {
    unsigned bytes = GT_LOAD(header_bytes);
    return bytes ? gt_safe_word(tensor + bytes + sizeof tensor) : 0;
}

static bool are_dimensions(const uint64_t *words) {
    uint64_t elements = 1;
    for (uint64_t i = 1; i <= words[0] && i <= INLINE_DIMENSIONS; i++)
        elements *= words[i];
    return words[0] <= INLINE_DIMENSIONS && words[ELEMENTS] == elements;
}

// Only a tensor with several elements can prove the place.
static unsigned find_dimensions(const uint64_t *words) {
    for (unsigned at = FIRST_PLACE; !GT_LOAD(place_of_dimensions) && at <= LAST_PLACE; at++)
        if (are_dimensions(words + at) && words[at + ELEMENTS] > 1)
            GT_STORE(place_of_dimensions, at);
    return GT_LOAD(place_of_dimensions);
}

bool gt_torch_knows_layout(void) {
    return GT_LOAD(place_of_dimensions);
}

struct gt_torch_tensor gt_torch_describe(uintptr_t tensor) {
    struct gt_torch_tensor found = {0};
    uint64_t all_words[WORDS];
    unsigned at =
        gt_safe_read(tensor, all_words, sizeof all_words) ? find_dimensions(all_words) : 0;
    const uint64_t *words = all_words + at;
    if (!at || !are_dimensions(words))
        return found;
    struct gt_c10_type type = gt_c10_type_of((uint8_t)words[TYPE_AND_DEVICE]);
    found.shape.type = type.name;
    found.element_bytes = type.bytes;
    found.shape.count = (uint32_t)words[0];
    for (uint32_t i = 0; i < found.shape.count; i++)
        found.shape.dimensions[i] = words[1 + i];
    // The old c10::optional<Device> began with a flag, which reads as CUDA. That only costs time.
    found.is_on_host = (uint8_t)(words[TYPE_AND_DEVICE] >> 16) == GT_C10_DEVICE_CPU;
    return found;
}
