// One recorded call. Every number in this file is part of the format (docs/format.md).
#pragma once

#include "base/bytes.h"

enum gt_op {
    GT_OP_VOID = 0, // a withdrawn record, never shown
    GT_OP_ALLOC = 1,
    GT_OP_FREE = 2,
    GT_OP_FREE_RESULT = 3, // the outcome of this thread's free that was stored as pending
    GT_OP_MAP = 4,
    GT_OP_UNMAP = 5,
    GT_OP_RETAIN = 6,
    GT_OP_LAUNCH = 7,
    GT_OP_SYNC = 8,
    GT_OP_INIT = 9,
    GT_OP_LOAD_DRIVER = 10,
    GT_OP_SET_DEVICE = 11,
    GT_OP_CONTEXT_CREATE = 12,
    GT_OP_CONTEXT_DESTROY = 13,
    GT_OP_MEMORY_INFO = 14,
    GT_OP_POOL_INFO = 15,
    GT_OP_PEER = 16,
    GT_OP_LOAD_CODE = 17,
    GT_OP_LIBRARY_CREATE = 18,
    GT_OP_LIBRARY_DESTROY = 19,
    GT_OP_RESOURCE = 20,
    GT_OP_CAPTURE = 21,
    GT_OP_OTHER = 22,
    GT_OP_LAST_ERROR = 23,
    GT_OP_OUT_OF_MEMORY = 24, // a framework's allocator gave up
    GT_OP_LABEL = 25,
    GT_OP_RANGE = 26,
    GT_OP_MARK = 27,
    GT_OP_SIGNAL = 28,
    GT_OP_SIGNAL_RETURN = 29,
    GT_OP_EXCEPTION = 30,
    GT_OP_FORK = 31,
    GT_OP_POOL = 32,
    GT_OP_POOL_LIMIT = 33,   // the most that a framework's pool may hold
    GT_OP_STEP = 34,         // a step, or a phase of one, begins
    GT_OP_SAVED = 35,        // a live tensor is kept for a backward pass
    GT_OP_LOAD_LIBRARY = 36, // of the vendor's, other than its driver; only if it failed
    GT_OP_GRADIENT = 37,     // a live tensor is a parameter's gradient
    GT_OP_KEPT = 38,         // a variable of the program keeps a tensor alive
    GT_OP_INPUT = 39,        // a model is called with a view of a live tensor
    GT_OP_UPLOAD = 40,       // a thread fills the block that it has just taken, from the host
    GT_OP_SEGMENT = 41,      // the memory at an address is a framework's pool's
    GT_OP_POOL_CLEAR = 42,   // all blocks of such a pool are given back
    GT_OP_COUNT = 64,        // room for later operations, which readers pass over
};

enum gt_memory_kind {
    GT_MEMORY_NONE = 0,
    GT_MEMORY_DEVICE = 1,
    GT_MEMORY_MANAGED = 2,
    GT_MEMORY_ARRAY = 3,
    GT_MEMORY_POOL = 4,
    GT_MEMORY_PHYSICAL = 5,
    GT_MEMORY_PINNED = 6,
    GT_MEMORY_REGISTERED = 7,
    GT_MEMORY_HOST_PHYSICAL = 8,
    GT_MEMORY_TENSOR = 9,
    GT_MEMORY_ADDRESSES = 10,
    GT_MEMORY_KIND_COUNT
};

enum gt_phase {
    GT_PHASE_NONE = 0,
    GT_PHASE_LOAD = 1,
    GT_PHASE_FORWARD = 2,
    GT_PHASE_BACKWARD = 3,
    GT_PHASE_OPTIMIZER = 4,
    GT_PHASE_PREFILL = 5,
    GT_PHASE_DECODE = 6,
    GT_PHASE_COUNT
};

// What is known of a pass as it begins. These lie above the phase's byte.
enum gt_pass_hint {
    GT_PASS_IS_EVALUATING = 1 << 8, // it builds a graph, though the model is not in training mode
    GT_PASS_HAS_LABELS = 1 << 9,
};

// A pass is one round through a model, with the backward pass that may follow.
static inline bool gt_phase_begins_pass(uint64_t phase) {
    return phase == GT_PHASE_FORWARD || phase == GT_PHASE_PREFILL || phase == GT_PHASE_DECODE;
}

// Frameworks' pools are numbered from 1 in each trace. 0 is a pool that no note describes.
enum { GT_POOL_LIMIT = 256 };

enum gt_event_flag {
    GT_EVENT_PENDING = 1,       // a free whose real call had not returned
    GT_EVENT_TAKEN = 2,         // in a tail only: the pending record was copied to the ring
    GT_EVENT_CAPTURING = 4,     // some stream of the process was being captured
    GT_EVENT_DEFERRED = 8,      // became a graph node: it has no effect until the graph runs
    GT_EVENT_REPLAYED = 16,     // the effect of such a node, at the graph's launch
    GT_EVENT_QUERY = 32,        // asked by the shim, not by the program
    GT_EVENT_NO_GRADIENTS = 64, // a pass that builds no graph
};

// An event names a device by a slot. Each vendor has a row of slots, which a note gives: one for
// each index of its devices in the process, and the last for a device that is not known.
struct gt_slots {
    uint8_t first, count;
};
enum { GT_DEVICE_UNKNOWN = 0x7f, GT_DEVICE_SLOTS = 256 };

struct gt_event {
    uint64_t time; // CLOCK_MONOTONIC, ns
    uint64_t address;
    uint64_t bytes;
    uint64_t extra;
    uint64_t stream;
    uint32_t site;
    uint32_t object;
    uint32_t tid;
    int32_t code;
    uint16_t call;
    uint16_t within;
    uint8_t op;
    uint8_t kind;
    uint8_t device;
    uint8_t flags;
};
_Static_assert(sizeof(struct gt_event) == 64, "the size of a tail record is part of the format");

static inline bool gt_kind_is_device(uint64_t kind) {
    return kind >= GT_MEMORY_DEVICE && kind <= GT_MEMORY_PHYSICAL;
}

static inline bool gt_kind_is_host(uint64_t kind) {
    return kind >= GT_MEMORY_PINNED && kind <= GT_MEMORY_HOST_PHYSICAL;
}

// What `extra` and `object` mean, by operation. docs/format.md has the whole table.

// The size that an allocation obtained, which padding can make larger than the size asked for.
static inline uint64_t gt_event_obtained(const struct gt_event *event) {
    return event->extra && !event->code ? event->extra : event->bytes;
}

// Of a tensor's allocation, free or refusal, and of POOL_LIMIT, SEGMENT and POOL_CLEAR.
static inline uint8_t gt_event_pool(const struct gt_event *event) {
    return (uint8_t)(event->object % GT_POOL_LIMIT);
}

// Of a tensor's allocation or refusal: its SHAPE note, or 0.
static inline uint32_t gt_event_shape(const struct gt_event *event) {
    return event->kind == GT_MEMORY_TENSOR ? event->object / GT_POOL_LIMIT : 0;
}

// Of STEP, whose `object` is the shape of a pass's input.
static inline uint64_t gt_event_step(const struct gt_event *event) {
    return event->bytes;
}

static inline uint64_t gt_event_pass(const struct gt_event *event) {
    return event->address;
}

static inline uint64_t gt_event_input_elements(const struct gt_event *event) {
    return event->stream;
}

static inline enum gt_phase gt_event_phase(const struct gt_event *event) {
    uint8_t phase = (uint8_t)event->extra;
    return phase < GT_PHASE_COUNT ? (enum gt_phase)phase : GT_PHASE_NONE;
}

static inline unsigned gt_event_pass_hints(const struct gt_event *event) {
    return event->extra & (GT_PASS_IS_EVALUATING | GT_PASS_HAS_LABELS);
}

// Of GRADIENT.
static inline uint64_t gt_event_parameter(const struct gt_event *event) {
    return event->extra;
}

// Of KEPT: the passes that built the tensor's graph. Both are 0 if it has none.
static inline uint64_t gt_event_oldest_pass(const struct gt_event *event) {
    return event->bytes;
}

static inline uint64_t gt_event_newest_pass(const struct gt_event *event) {
    return event->extra;
}

// Of KEPT: a graph that was built later has a higher number.
static inline uint64_t gt_event_graph_serial(const struct gt_event *event) {
    return event->stream;
}

// Of a failed call: the failure inside it that caused its own. Both are 0 if there was none.
static inline uint16_t gt_event_inner_call(const struct gt_event *event) {
    return event->code ? (uint16_t)(event->extra >> 32) : 0;
}

static inline int32_t gt_event_inner_code(const struct gt_event *event) {
    return event->code ? (int32_t)(uint32_t)event->extra : 0;
}

// Of MEMORY_INFO, whose `bytes` are the free ones.
static inline uint64_t gt_event_total_bytes(const struct gt_event *event) {
    return event->extra;
}

// Of POOL_INFO, whose `bytes` are the reserved ones.
static inline uint64_t gt_event_used_bytes(const struct gt_event *event) {
    return event->extra;
}

// Of MAP.
static inline uint64_t gt_event_mapped_handle(const struct gt_event *event) {
    return event->extra;
}

// Of RETAIN.
static inline uint64_t gt_event_mapped_address(const struct gt_event *event) {
    return event->extra;
}

// Of SYNC.
static inline bool gt_event_syncs_device(const struct gt_event *event) {
    return event->extra;
}

// Of PEER: it begins a new list of the device's other users.
static inline bool gt_event_is_first_peer(const struct gt_event *event) {
    return !event->extra;
}

// Of EXCEPTION.
static inline bool gt_event_is_uncaught(const struct gt_event *event) {
    return event->extra;
}

// Of RANGE and CAPTURE.
static inline bool gt_event_opens(const struct gt_event *event) {
    return event->extra;
}

// Of SIGNAL.
static inline int gt_event_signal_number(const struct gt_event *event) {
    return (int)event->object;
}

static inline int32_t gt_event_signal_code(const struct gt_event *event) {
    return (int32_t)event->bytes;
}

static inline uint64_t gt_event_sender_pid(const struct gt_event *event) {
    return event->extra;
}

// It tells what the program's blocks are for, and is no call to a device.
static inline bool gt_event_only_describes(const struct gt_event *event) {
    return event->op == GT_OP_STEP || event->op == GT_OP_SAVED || event->op == GT_OP_GRADIENT ||
           event->op == GT_OP_KEPT || event->op == GT_OP_INPUT || event->op == GT_OP_UPLOAD;
}

static inline bool gt_event_failed(const struct gt_event *event) {
    return event->code && event->op != GT_OP_FREE_RESULT;
}

static inline bool gt_event_requests_memory(const struct gt_event *event) {
    return event->op == GT_OP_ALLOC || event->op == GT_OP_OUT_OF_MEMORY;
}
