// Reads a Python pickle of protocol 2 to 5 as plain data, into the arena. Nothing in it is run.
#pragma once

#include "decoder/util/index.h"

// A kind in the low bits, and above them a number or a pointer. Equal texts are equal values.
typedef uint64_t pickled;

enum pickled_kind { PICKLED_OTHER, PICKLED_NUMBER, PICKLED_TEXT, PICKLED_LIST, PICKLED_DICTIONARY };
enum { PICKLED_KIND_BITS = 3, PICKLED_KIND_MASK = (1 << PICKLED_KIND_BITS) - 1 };

// A dictionary's are keys and values by turns. Short lists that are equal share their items.
struct pickled_items {
    pickled *items;
    uint32_t count;
    uint32_t capacity; // 0 while they are shared
};

struct pickle {
    pickled root;
    uint64_t size; // in bytes, once it is unzipped
    struct index texts;
};

enum pickle_fault {
    PICKLE_IS_SOUND,
    PICKLE_IS_NONE,
    PICKLE_NAMES_CODE,
    PICKLE_IS_CUT_OFF,
    PICKLE_IS_DAMAGED,
    PICKLE_IS_TOO_LARGE,
    PICKLE_IS_OF_ANOTHER_FORM, // than its caller wants
};

// The file may be gzipped. This closes `fd`.
enum pickle_fault unpickle(int fd, struct pickle *pickle);
// The value that this text has in the pickle.
pickled pickled_key(struct pickle *pickle, const char *text);

static inline enum pickled_kind pickled_kind(pickled value) {
    return (enum pickled_kind)(value & PICKLED_KIND_MASK);
}

// Each of these gives something empty for a value of another kind. A boolean is a number, and a
// tuple or a set is a list.

static inline int64_t pickled_number(pickled value) {
    return pickled_kind(value) == PICKLED_NUMBER ? (int64_t)value >> PICKLED_KIND_BITS : 0;
}

static inline const char *pickled_text(pickled value) {
    return pickled_kind(value) == PICKLED_TEXT ? (const char *)(value - PICKLED_TEXT) : "";
}

static inline struct pickled_items pickled_items(pickled value, enum pickled_kind kind) {
    return pickled_kind(value) == kind ? *(const struct pickled_items *)(value - kind)
                                       : (struct pickled_items){0};
}

// 0 if it has no such key. Only a dictionary's first keys are searched, so that none costs much.
static inline pickled pickled_get(pickled dictionary, pickled key) {
    enum { KEYS_SEARCHED = 64 };
    struct pickled_items pairs = pickled_items(dictionary, PICKLED_DICTIONARY);
    for (size_t i = 0; i < GT_MIN(pairs.count, 2U * KEYS_SEARCHED); i += 2)
        if (pairs.items[i] == key)
            return pairs.items[i + 1];
    return 0;
}
