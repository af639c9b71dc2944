#include "decoder/read/unpickle.h"

#include "decoder/util/list.h"

#include <string.h>
#include <zlib.h>

// The opcodes of CPython's Lib/pickletools.py.
enum opcode {
    MARK = '(',
    EMPTY_TUPLE = ')',
    STOP = '.',
    POP = '0',
    POP_MARK = '1',
    DUP = '2',
    BINBYTES = 'B',
    SHORT_BINBYTES = 'C',
    BINFLOAT = 'G',
    BININT = 'J',
    BININT1 = 'K',
    BININT2 = 'M',
    NONE = 'N',
    PERSID = 'P',
    BINPERSID = 'Q',
    REDUCE = 'R',
    BINSTRING = 'T',
    SHORT_BINSTRING = 'U',
    BINUNICODE = 'X',
    EMPTY_LIST = ']',
    APPEND_ONE = 'a',
    BUILD = 'b',
    GLOBAL = 'c',
    DICT = 'd',
    APPENDS = 'e',
    BINGET = 'h',
    INST = 'i',
    LONG_BINGET = 'j',
    WHOLE_LIST = 'l',
    OBJ = 'o',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    SETITEM = 's',
    TUPLE = 't',
    SETITEMS = 'u',
    EMPTY_DICT = '}',
    PROTO = 0x80,
    NEWOBJ,
    EXT1,
    EXT2,
    EXT4,
    TUPLE1,
    TUPLE2,
    TUPLE3,
    NEWTRUE,
    NEWFALSE,
    LONG1,
    LONG4,
    SHORT_BINUNICODE,
    BINUNICODE8,
    BINBYTES8,
    EMPTY_SET,
    ADDITEMS,
    FROZENSET,
    NEWOBJ_EX,
    STACK_GLOBAL,
    MEMOIZE,
    FRAME,
    BYTEARRAY8,
};

enum {
    WINDOW_SIZE = 256 << 10,
    LONGEST_TEXT = 4096, // the rest is dropped
    LONGEST_SHARED_LIST = 1000,
    STACK_LIMIT = 1 << 24,
    MEMO_LIMIT = 1 << 28,
};
static const uint64_t size_limit = 16ULL << 30;

struct values {
    pickled *items;
    size_t count, capacity;
};

struct reader {
    struct pickle *pickle;
    gzFile file;
    uint8_t *window, *at, *end;
    struct values stack, marks, memo;
    struct index lists; // the items of short ones, by their hash
    enum pickle_fault fault;
};

static void give_up(struct reader *reader, enum pickle_fault fault) {
    if (!reader->fault)
        reader->fault = fault;
}

static void refill(struct reader *reader) {
    size_t kept = (size_t)(reader->end - reader->at);
    memmove(reader->window, reader->at, kept);
    int got = gzread(reader->file, reader->window + kept, (unsigned)(WINDOW_SIZE - kept));
    size_t added = got > 0 ? (size_t)got : 0;
    reader->at = reader->window;
    reader->end = reader->window + kept + added;
    reader->pickle->size += added;
    if (got < 0)
        give_up(reader, PICKLE_IS_DAMAGED);
    if (reader->pickle->size > size_limit)
        give_up(reader, PICKLE_IS_TOO_LARGE);
}

// At most LONGEST_TEXT bytes, valid until the next call. Past the end they mean nothing.
static inline const uint8_t *take(struct reader *reader, size_t size) {
    if (GT_UNLIKELY((size_t)(reader->end - reader->at) < size)) {
        refill(reader);
        if ((size_t)(reader->end - reader->at) < size) {
            give_up(reader, PICKLE_IS_CUT_OFF);
            return reader->window;
        }
    }
    reader->at += size;
    return reader->at - size;
}

static inline uint64_t take_number(struct reader *reader, size_t size) {
    uint64_t number = 0;
    memcpy(&number, take(reader, size), size);
    return number;
}

static void skip(struct reader *reader, uint64_t size) {
    for (; size && !reader->fault; size -= GT_MIN(size, (uint64_t)LONGEST_TEXT))
        take(reader, GT_MIN(size, (uint64_t)LONGEST_TEXT));
}

static inline void add(struct reader *reader, struct values *values, pickled value, size_t limit) {
    if (GT_UNLIKELY(values->count == values->capacity)) {
        if (values->count >= limit) {
            give_up(reader, PICKLE_IS_TOO_LARGE);
            return;
        }
        values->capacity = GT_MAX(2 * values->capacity, (size_t)1024);
        values->items = reallocarray(values->items, values->capacity, sizeof value);
        require_memory(values->items);
    }
    values->items[values->count++] = value;
}

static inline void push(struct reader *reader, pickled value) {
    add(reader, &reader->stack, value, STACK_LIMIT);
}

static void push_number(struct reader *reader, int64_t number) {
    pickled value = (uint64_t)number << PICKLED_KIND_BITS | PICKLED_NUMBER;
    push(reader, pickled_number(value) == number ? value : PICKLED_OTHER);
}

static void push_long(struct reader *reader, uint64_t size) {
    if (size > sizeof(int64_t)) {
        skip(reader, size);
        push(reader, PICKLED_OTHER);
        return;
    }
    unsigned unused_bits = size ? 64 - 8 * (unsigned)size : 0;
    push_number(reader, (int64_t)(take_number(reader, size) << unused_bits) >> unused_bits);
}

static pickled text_value(struct pickle *pickle, const void *data, size_t size) {
    uint64_t hash = gt_hash_bytes(size, data, size);
    pickled value = index_get(&pickle->texts, hash);
    if (!value) {
        value = (uintptr_t)memcpy(arena_alloc(size + 1), data, size) | PICKLED_TEXT;
        index_put(&pickle->texts, hash, value);
    }
    return value;
}

pickled pickled_key(struct pickle *pickle, const char *text) {
    return text_value(pickle, text, strlen(text));
}

static void push_text(struct reader *reader, size_t size_of_length) {
    uint64_t size = take_number(reader, size_of_length);
    size_t kept = GT_MIN(size, (uint64_t)LONGEST_TEXT);
    push(reader, text_value(reader->pickle, take(reader, kept), kept));
    skip(reader, size - kept);
}

// How many values lie above the latest mark, which is dropped.
static size_t marked(struct reader *reader) {
    if (reader->marks.count && reader->marks.items[reader->marks.count - 1] <= reader->stack.count)
        return reader->stack.count - reader->marks.items[--reader->marks.count];
    give_up(reader, PICKLE_IS_DAMAGED);
    return 0;
}

// Gives the values, which stay in place until the next push; NULL if there are not that many.
static const pickled *pop(struct reader *reader, size_t count) {
    if (reader->stack.count < count || !reader->stack.items) {
        give_up(reader, PICKLE_IS_DAMAGED);
        return NULL;
    }
    reader->stack.count -= count;
    return reader->stack.items + reader->stack.count;
}

static pickled top(struct reader *reader) {
    if (reader->stack.count)
        return reader->stack.items[reader->stack.count - 1];
    give_up(reader, PICKLE_IS_DAMAGED);
    return PICKLED_OTHER;
}

// Nearly all of a snapshot is a few thousand stacks, over and over.
static bool share(struct reader *reader, struct pickled_items *list, const pickled *values,
                  size_t count) {
    uint64_t hash = count;
    for (size_t i = 0; i < count; i++)
        hash = gt_mix(hash, values[i]);
    const struct pickled_items *known = index_pointer(&reader->lists, hash);
    size_t size = count * sizeof *values;
    if (!known) {
        struct pickled_items *first = NEW(struct pickled_items);
        *first = (struct pickled_items){.items = memcpy(arena_alloc(size), values, size),
                                        .count = (uint32_t)count};
        index_put(&reader->lists, hash, (uintptr_t)first);
        known = first;
    } else if (known->count != count || memcmp(known->items, values, size) != 0) {
        return false;
    }
    *list = *known;
    return true;
}

static void extend(struct reader *reader, pickled container, const pickled *values, size_t count) {
    enum pickled_kind kind = pickled_kind(container);
    struct pickled_items *own = (struct pickled_items *)(container - kind);
    if (kind == PICKLED_DICTIONARY && count % 2)
        give_up(reader, PICKLE_IS_DAMAGED);
    if (reader->fault || !count ||
        (kind == PICKLED_LIST && !own->count && count <= LONGEST_SHARED_LIST &&
         share(reader, own, values, count)))
        return;
    size_t wanted = own->count + count;
    if (wanted > own->capacity) { // the arena's limit keeps this within 32 bits
        size_t capacity = GT_MAX(wanted, 2 * (size_t)own->capacity);
        pickled *items = NEW_ARRAY(pickled, capacity);
        if (own->count)
            memcpy(items, own->items, own->count * sizeof *items);
        own->items = items;
        own->capacity = (uint32_t)capacity;
    }
    memcpy(own->items + own->count, values, count * sizeof *values);
    own->count = (uint32_t)wanted;
}

// The values on top of the stack become a new container.
static void gather(struct reader *reader, enum pickled_kind kind, size_t count) {
    pickled container = (uintptr_t)NEW(struct pickled_items) | kind;
    const pickled *values = count ? pop(reader, count) : NULL;
    if (values)
        extend(reader, container, values, count);
    push(reader, container);
}

// They go into the container that lies below them.
static void fill(struct reader *reader, enum pickled_kind kind, size_t count) {
    const pickled *values = pop(reader, count);
    if (values && pickled_kind(top(reader)) == kind)
        extend(reader, top(reader), values, count);
    else
        give_up(reader, PICKLE_IS_DAMAGED);
}

static void remember(struct reader *reader, uint64_t number) {
    if (number > reader->pickle->size) // no writer skips numbers
        give_up(reader, PICKLE_IS_DAMAGED);
    while (!reader->fault && reader->memo.count <= number)
        add(reader, &reader->memo, PICKLED_OTHER, MEMO_LIMIT);
    if (!reader->fault)
        reader->memo.items[number] = top(reader);
}

static inline void recall(struct reader *reader, uint64_t number) {
    if (GT_LIKELY(number < reader->memo.count))
        push(reader, reader->memo.items[number]);
    else
        give_up(reader, PICKLE_IS_DAMAGED);
}

static bool read_plain_value(struct reader *reader, enum opcode opcode) {
    switch (opcode) {
    case NEWTRUE:
    case NEWFALSE:
        push_number(reader, opcode == NEWTRUE);
        return true;
    case BININT1:
    case BININT2:
        push_number(reader, (int64_t)take_number(reader, opcode == BININT1 ? 1 : 2));
        return true;
    case BININT:
        push_long(reader, 4);
        return true;
    case LONG1:
    case LONG4:
        push_long(reader, take_number(reader, opcode == LONG1 ? 1 : 4));
        return true;
    case NONE:
    case BINFLOAT:
        skip(reader, opcode == NONE ? 0 : sizeof(double));
        push(reader, PICKLED_OTHER);
        return true;
    case SHORT_BINUNICODE:
    case SHORT_BINSTRING:
    case SHORT_BINBYTES:
        push_text(reader, 1);
        return true;
    case BINUNICODE:
    case BINSTRING:
    case BINBYTES:
        push_text(reader, 4);
        return true;
    case BINUNICODE8:
    case BINBYTES8:
    case BYTEARRAY8:
        push_text(reader, 8);
        return true;
    default:
        return false;
    }
}

static bool build_container(struct reader *reader, enum opcode opcode) {
    switch (opcode) {
    case EMPTY_LIST:
    case EMPTY_TUPLE:
    case EMPTY_SET:
        gather(reader, PICKLED_LIST, 0);
        return true;
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        gather(reader, PICKLED_LIST, opcode - TUPLE1 + 1U);
        return true;
    case WHOLE_LIST:
    case TUPLE:
    case FROZENSET:
        gather(reader, PICKLED_LIST, marked(reader));
        return true;
    case APPEND_ONE:
    case APPENDS:
    case ADDITEMS:
        fill(reader, PICKLED_LIST, opcode == APPEND_ONE ? 1 : marked(reader));
        return true;
    case EMPTY_DICT:
    case DICT:
        gather(reader, PICKLED_DICTIONARY, opcode == DICT ? marked(reader) : 0);
        return true;
    case SETITEM:
    case SETITEMS:
        fill(reader, PICKLED_DICTIONARY, opcode == SETITEM ? 2 : marked(reader));
        return true;
    default:
        return false;
    }
}

static bool keep_books(struct reader *reader, enum opcode opcode) {
    switch (opcode) {
    case MARK:
        add(reader, &reader->marks, reader->stack.count, STACK_LIMIT);
        return true;
    case MEMOIZE:
        remember(reader, reader->memo.count);
        return true;
    case BINPUT:
    case LONG_BINPUT:
        remember(reader, take_number(reader, opcode == BINPUT ? 1 : 4));
        return true;
    case POP:
    case POP_MARK:
        pop(reader, opcode == POP ? 1 : marked(reader));
        return true;
    case DUP:
        push(reader, top(reader));
        return true;
    case PROTO:
    case FRAME:
        skip(reader, opcode == PROTO ? 1 : 8);
        return true;
    default:
        return false;
    }
}

static bool is_about_code(enum opcode opcode) {
    static const uint8_t opcodes[] = {GLOBAL,    STACK_GLOBAL, INST, OBJ,  REDUCE, BUILD,    NEWOBJ,
                                      NEWOBJ_EX, EXT1,         EXT2, EXT4, PERSID, BINPERSID};
    return memchr(opcodes, (int)opcode, sizeof opcodes);
}

static void read_opcodes(struct reader *reader) {
    enum opcode opcode = *take(reader, 1);
    if (opcode != PROTO) {
        give_up(reader, opcode == GLOBAL ? PICKLE_NAMES_CODE : PICKLE_IS_NONE);
        return;
    }
    for (; !reader->fault && opcode != STOP; opcode = *take(reader, 1)) {
        if (opcode == BINGET)
            recall(reader, take_number(reader, 1));
        else if (opcode == LONG_BINGET)
            recall(reader, take_number(reader, 4));
        else if (!keep_books(reader, opcode) && !build_container(reader, opcode) &&
                 !read_plain_value(reader, opcode))
            give_up(reader, is_about_code(opcode) ? PICKLE_NAMES_CODE : PICKLE_IS_DAMAGED);
    }
    reader->pickle->root = top(reader);
}

enum pickle_fault unpickle(int fd, struct pickle *pickle) {
    *pickle = (struct pickle){0};
    struct reader reader = {.pickle = pickle, .file = gzdopen(fd, "rb")};
    require_memory(reader.file);
    reader.window = reader.at = reader.end = arena_alloc(WINDOW_SIZE);
    read_opcodes(&reader);
    gzclose(reader.file);
    free(reader.stack.items);
    free(reader.marks.items);
    free(reader.memo.items);
    return reader.fault;
}
