#include "sim/values.h"

#include "sim/guess.h"
#include "sim/memory.h"

#include <stdlib.h>
#include <string.h>

enum {
    PIECE_LIMIT = 256,
    LARGEST_PIECE = 256 << 10,
    LARGEST_COUNTERS = 4 << 10, // a larger read is of results, and not of counts or flags
};

struct piece {
    uint64_t address;
    size_t bytes;
    uint8_t *content;
    bool is_doubtful;
    bool has_own_block; // in a pool, a kernel's result may take its place unnoticed
};

static struct piece pieces[PIECE_LIMIT]; // oldest first
static size_t piece_count;

// For the Python package, which has to know of kernels that are not PyTorch's.
SIM_EXPORT uint64_t gpusim_launches;

static void drop(size_t at) {
    free(pieces[at].content);
    memmove(&pieces[at], &pieces[at + 1], (--piece_count - at) * sizeof *pieces);
}

static struct piece *piece_around(uint64_t address, size_t bytes) {
    for (struct piece *piece = pieces; piece < pieces + piece_count; piece++)
        if (address >= piece->address && address + bytes <= piece->address + piece->bytes)
            return piece;
    return NULL;
}

void sim_forget_values(uint64_t address, uint64_t bytes) {
    for (size_t at = piece_count; at-- > 0;)
        if (pieces[at].address < address + bytes && address < pieces[at].address + pieces[at].bytes)
            drop(at);
}

void sim_doubt_values(void) {
    gpusim_launches++;
    for (size_t at = piece_count; at-- > 0;) {
        pieces[at].is_doubtful = true;
        if (!pieces[at].has_own_block)
            drop(at);
    }
}

// Takes over `content`, which is NULL if it is not known.
static void keep(uint64_t address, size_t bytes, uint8_t *content, bool is_doubtful) {
    struct piece *around = content ? piece_around(address, bytes) : NULL;
    if (around && around->bytes > bytes && around->is_doubtful == is_doubtful) {
        memcpy(around->content + (address - around->address), content, bytes);
        free(content);
        return;
    }
    sim_forget_values(address, bytes);
    if (!content)
        return;
    if (piece_count == PIECE_LIMIT)
        drop(0);
    const struct sim_block *block = sim_find(SIM_ALLOCATIONS, address);
    pieces[piece_count++] = (struct piece){address, bytes, content, is_doubtful,
                                           block && block->bytes <= LARGEST_PIECE};
}

// Returns whether all of it is known for certain.
static bool read_into(uint8_t *out, uint64_t from, size_t bytes) {
    size_t certain = 0;
    memset(out, 0, bytes);
    for (const struct piece *piece = pieces; piece < pieces + piece_count; piece++) {
        uint64_t begin = piece->address > from ? piece->address : from;
        uint64_t end = piece->address + piece->bytes;
        end = end < from + bytes ? end : from + bytes;
        if (begin >= end)
            continue;
        memcpy(out + (begin - from), piece->content + (begin - piece->address), end - begin);
        certain += piece->is_doubtful ? 0 : end - begin;
    }
    return certain == bytes;
}

static uint8_t *room_for(size_t bytes) {
    return bytes <= LARGEST_PIECE ? malloc(bytes) : NULL;
}

void sim_copy(uint64_t to, uint64_t from, size_t bytes) {
    if (!bytes)
        return;
    if (!sim_is_on_device(to) && !sim_is_on_device(from)) {
        memmove((void *)to, (const void *)from, bytes);
    } else if (!sim_is_on_device(to)) {
        if (!read_into((uint8_t *)to, from, bytes))
            sim_guess(bytes <= LARGEST_COUNTERS && gpusim_launches ? "value" : "results", "");
    } else {
        uint8_t *content = room_for(bytes);
        bool is_doubtful = false;
        if (content && sim_is_on_device(from))
            is_doubtful = !read_into(content, from, bytes);
        else if (content)
            memcpy(content, (const void *)from, bytes);
        keep(to, bytes, content, is_doubtful);
    }
}

void sim_fill(uint64_t to, uint32_t pattern, size_t width, size_t count) {
    if (!count)
        return;
    uint8_t *content = sim_is_on_device(to) ? room_for(width * count) : (uint8_t *)to;
    for (size_t i = 0; content && i < count; i++)
        memcpy(content + i * width, &pattern, width);
    if (sim_is_on_device(to))
        keep(to, width * count, content, false);
}
