// Notes: everything that events refer to by id, and the context of the process.
#pragma once

#include "base/bytes.h"

// The numbers, then the texts, of each kind. docs/format.md explains them.
enum gt_note_kind {
    GT_NOTE_FACT = 1,      // - | key, value
    GT_NOTE_CALL = 2,      // call, api | name
    GT_NOTE_MODULE = 3,    // load bias, size | path, build id
    GT_NOTE_UNLOAD = 4,    // module, time
    GT_NOTE_NATIVE = 5,    // caller, module, offset
    GT_NOTE_FUNCTION = 6,  // - | qualified name, file
    GT_NOTE_PYTHON = 7,    // caller, function, line, instance, starts an interpreter call
    GT_NOTE_SCOPE = 8,     // parent, scope kind, instance | name
    GT_NOTE_SITE = 9,      // native, python, scope, instance
    GT_NOTE_INSTANCE = 10, // identity, model, is a model that was called | class, variable
    GT_NOTE_PATH = 11,     // instance | module path
    GT_NOTE_CODE = 12,     // module, targets... | file
    GT_NOTE_KERNEL = 13,   // code | name
    GT_NOTE_DEVICE = 14,   // device, total bytes, architecture, shares host memory | name, identity
    GT_NOTE_THREAD = 15,   // tid | name
    GT_NOTE_TEXT = 16,     // next | text, detail
    GT_NOTE_HANDLE = 17,   // value
    // Only in a bundle:
    GT_NOTE_SYMBOL = 18,  // module, offset, line | function, file; innermost first where inlined
    GT_NOTE_NO_CODE = 19, // module, architecture that it cannot run on, targets...
    // From version 2:
    GT_NOTE_VENDOR = 20,   // first slot, slots | name
    GT_NOTE_POOL = 21,     // pool | name
    GT_NOTE_SHAPE = 22,    // dimensions... | type, "?" if the dimensions were not kept
    GT_NOTE_KEEPER = 23,   // keeper kind, members, function | expression, type
    GT_NOTE_RESULT = 24,   // only in a bundle: function, line | what that compiled line is for
    GT_NOTE_GUESS = 25,    // site | what kind of thing a simulator made up, and which
    GT_NOTE_GEOMETRY = 26, // instance, factor, sides that it covers or 0 for each | setting
};

enum gt_keeper_kind {
    GT_KEEPER_TENSOR = 1,     // the expression is the tensor itself
    GT_KEEPER_COLLECTION = 2, // a list, a dictionary or their like
    GT_KEEPER_MODEL = 3,      // a model, or a collection of `members` of them
    GT_KEEPER_TRACEBACK = 4,  // an exception, or a collection of `members` of them
    GT_KEEPER_CYCLE = 5,      // objects that only refer to each other
};

enum gt_scope_kind {
    GT_SCOPE_RANGE = 1,     // named by the program
    GT_SCOPE_GRAPH = 2,     // an ATB graph or a queued operator
    GT_SCOPE_LIBRARY = 3,   // inside a call such as cublasCreate
    GT_SCOPE_COMPONENT = 4, // an Ascend module id
    GT_SCOPE_PARAMETER = 5, // a label: the tensor is a parameter of the instance
    GT_SCOPE_BUFFER = 6,    // a label: the instance holds the tensor in another way
    GT_SCOPE_BACKWARD = 7,  // a backward pass: the Python frames are those of its forward pass
    GT_SCOPE_OPERATOR = 8,  // what a framework is computing, which says nothing of where
};

enum {
    GT_NOTE_NUMBERS = 48,
    GT_NOTE_TEXTS = 2,
    GT_NOTE_TEXT_MAX = 4096,
    GT_NOTE_MAX = (GT_NOTE_NUMBERS + 8) * GT_VARINT_MAX + GT_NOTE_TEXTS * GT_NOTE_TEXT_MAX,
    GT_NOTE_BLOCK_HEADER = 8,
    GT_NOTE_BLOCK_MAX = 0xffff,
    GT_NOTE_ID_LIMIT = 1 << 20,
};

struct gt_text {
    const char *data;
    size_t size;
};

struct gt_note {
    uint32_t kind, id, count;
    const uint64_t *numbers;
    struct gt_text texts[GT_NOTE_TEXTS];
};

// The designated initialisers for `count` and `numbers`.
#define GT_NUMBERS(...)                                                                            \
    .count = GT_COUNT(((const uint64_t[]){__VA_ARGS__})), .numbers = (const uint64_t[]) {          \
        __VA_ARGS__                                                                                \
    }

struct gt_text gt_text_of(const char *text);

// Writes at most GT_NOTE_MAX bytes, cutting long texts, and returns their end.
uint8_t *gt_note_encode(uint8_t *out, const struct gt_note *note);
// Fills in the header at `block`, which `size` bytes of encoded notes follow.
void gt_note_seal_block(uint8_t *block, size_t size);
// Appends one note as a block of its own.
void gt_note_put(struct gt_buffer *out, const struct gt_note *note);

struct gt_note_reader {
    struct gt_cursor stream, block;
    uint64_t numbers[GT_NOTE_NUMBERS];
    size_t skipped_bytes;
    size_t wasted_work;
};

// Gives the next intact note, valid until the next call. Numbers past `count` read as 0.
bool gt_note_next(struct gt_note_reader *reader, struct gt_note *note);
