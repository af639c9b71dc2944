// Where CPython keeps what the shim reads, by version: offsets in bytes, which tests/abi checks
// against each version's headers. Only builds with the GIL are described.
#pragma once

#include <stdint.h>

struct gt_python_layout {
    uint16_t minor;

    uint16_t thread_frame; // to the top frame, or to the _PyCFrame that holds it
    int16_t cframe_frame;  // -1 where there is no _PyCFrame

    uint16_t frame_previous;
    uint16_t frame_code;
    uint16_t frame_instruction;
    uint16_t frame_locals;
    uint16_t frame_entry; // 3.11: is_entry; from 3.12: owner; 0 before
    uint16_t frame_globals;

    uint16_t code_variables; // the names of a frame's locals
    uint16_t code_arguments;
    uint16_t code_first_line;
    uint16_t code_file;
    uint16_t code_name;
    uint16_t code_qualified_name; // the plain name, before 3.11
    uint16_t code_instructions;   // 0 where a frame holds an index instead of a pointer

    uint16_t ascii_data;   // the characters of an ASCII string
    uint16_t compact_data; // those of any other compact string
    uint16_t tuple_items;
    uint16_t split_values; // the first value, from where a split dictionary's ma_values points

    // ht_cached_keys: the names of the attributes of an object that has no dictionary yet.
    // From 3.11.
    uint16_t type_shared_keys;

    // ma_version_tag, or 0 where there is none. A new dictionary gets a value that no other has
    // had, and so does a changed one. In 3.13, though, setting an object's attribute may leave the
    // tag of its __dict__ as it was.
    uint16_t dict_version;
};

static const struct gt_python_layout gt_python_layouts[] = {
    {
        .minor = 9,
        .thread_frame = 24,
        .cframe_frame = -1,
        .frame_previous = 24,
        .frame_code = 32,
        .frame_instruction = 104,
        .frame_locals = 360,
        .frame_entry = 0,
        .frame_globals = 48,
        .code_variables = 72,
        .code_arguments = 16,
        .code_first_line = 40,
        .code_file = 104,
        .code_name = 112,
        .code_qualified_name = 112,
        .code_instructions = 0,
        .ascii_data = 48,
        .compact_data = 72,
        .tuple_items = 24,
        .split_values = 0,
        .type_shared_keys = 0,
        .dict_version = 24,
    },
    {
        .minor = 10,
        .thread_frame = 24,
        .cframe_frame = -1,
        .frame_previous = 24,
        .frame_code = 32,
        .frame_instruction = 96,
        .frame_locals = 352,
        .frame_entry = 0,
        .frame_globals = 48,
        .code_variables = 72,
        .code_arguments = 16,
        .code_first_line = 40,
        .code_file = 104,
        .code_name = 112,
        .code_qualified_name = 112,
        .code_instructions = 0,
        .ascii_data = 48,
        .compact_data = 72,
        .tuple_items = 24,
        .split_values = 0,
        .type_shared_keys = 0,
        .dict_version = 24,
    },
    {
        .minor = 11,
        .thread_frame = 56,
        .cframe_frame = 8,
        .frame_previous = 48,
        .frame_code = 32,
        .frame_instruction = 56,
        .frame_locals = 72,
        .frame_entry = 68,
        .frame_globals = 8,
        .code_variables = 96,
        .code_arguments = 56,
        .code_first_line = 72,
        .code_file = 112,
        .code_name = 120,
        .code_qualified_name = 128,
        .code_instructions = 184,
        .ascii_data = 48,
        .compact_data = 72,
        .tuple_items = 24,
        .split_values = 0,
        .type_shared_keys = 872,
        .dict_version = 24,
    },
    {
        .minor = 12,
        .thread_frame = 56,
        .cframe_frame = 0,
        .frame_previous = 8,
        .frame_code = 0,
        .frame_instruction = 56,
        .frame_locals = 72,
        .frame_entry = 70,
        .frame_globals = 24,
        .code_variables = 96,
        .code_arguments = 52,
        .code_first_line = 68,
        .code_file = 112,
        .code_name = 120,
        .code_qualified_name = 128,
        .code_instructions = 192,
        .ascii_data = 40,
        .compact_data = 56,
        .tuple_items = 24,
        .split_values = 0,
        .type_shared_keys = 880,
        .dict_version = 24,
    },
    {
        .minor = 13,
        .thread_frame = 72,
        .cframe_frame = -1,
        .frame_previous = 8,
        .frame_code = 0,
        .frame_instruction = 56,
        .frame_locals = 72,
        .frame_entry = 70,
        .frame_globals = 24,
        .code_variables = 96,
        .code_arguments = 52,
        .code_first_line = 68,
        .code_file = 112,
        .code_name = 120,
        .code_qualified_name = 128,
        .code_instructions = 200,
        .ascii_data = 40,
        .compact_data = 56,
        .tuple_items = 24,
        .split_values = 8,
        .type_shared_keys = 880,
        .dict_version = 24,
    },
    {
        .minor = 14,
        .thread_frame = 72,
        .cframe_frame = -1,
        .frame_previous = 8,
        .frame_code = 0,
        .frame_instruction = 56,
        .frame_locals = 80,
        .frame_entry = 74,
        .frame_globals = 24,
        .code_variables = 96,
        .code_arguments = 52,
        .code_first_line = 68,
        .code_file = 112,
        .code_name = 120,
        .code_qualified_name = 128,
        .code_instructions = 208,
        .ascii_data = 40,
        .compact_data = 56,
        .tuple_items = 32,
        .split_values = 8,
        .type_shared_keys = 880,
        .dict_version = 0,
    },
};

// The same in every version above.
enum {
    GT_PY_TYPE = 8,
    GT_PY_SIZE = 16,
    GT_PY_CELL_VALUE = 16,
    GT_PY_FLOAT_VALUE = 16,
    GT_PY_INT_DIGITS = 24,
    GT_PY_LIST_ITEMS = 24,
    GT_PY_STRING_HASH = 24,
    GT_PY_STRING_STATE = 32,
    GT_PY_TYPE_NAME = 24,
    GT_PY_TYPE_BASIC_SIZE = 32,
    GT_PY_TYPE_FLAGS = 168,
    GT_PY_TYPE_TRAVERSE = 184,
    GT_PY_TYPE_MEMBERS = 240,
    GT_PY_TYPE_DICT = 264,
    GT_PY_TYPE_IS_COLLECTED = 328,
    GT_PY_TYPE_SUBCLASSES = 360,
    GT_PY_TYPE_DICT_OFFSET = 288,
    GT_PY_TYPE_MRO = 344,
    GT_PY_MEMBER_OFFSET = 16, // in a PyMemberDef, which begins with its name
    GT_PY_MEMBER_BYTES = 40,
    GT_PY_DICT_KEYS = 32,
    GT_PY_DICT_VALUES = 40,
    GT_PY_MANAGED_DICT = -24,
    GT_PY_MANAGED_VALUES = -32,        // 3.11 only
    GT_PY_FLAG_INLINE_VALUES = 1 << 2, // from 3.13
    GT_PY_FLAG_MANAGED_DICT = 1 << 4,
    GT_PY_FLAG_HEAP_TYPE = 1 << 9,
    GT_PY_FLAG_COLLECTED = 1 << 14,
    GT_PY_FLAG_LIST = 1 << 25,
    GT_PY_FLAG_TUPLE = 1 << 26,
    GT_PY_FLAG_TEXT = 1 << 28,
    GT_PY_FLAG_DICT = 1 << 29,
    GT_PY_FLAG_EXCEPTION = 1 << 30,
    GT_PY_WEAK_REFERENT = 16,
    GT_PY_COLLECTOR_HEADER = 16,  // before an object; it begins with a link to the next one's
    GT_PY_FRAME_OBJECT_DATA = 24, // from 3.11
    GT_PY_CODE_FREE = 80,         // before 3.11
    GT_PY_CODE_CELLS = 88,        // likewise
    GT_PY_FIRST_C_OWNER = 3,      // frames with this owner or above only mark an interpreter call
    GT_PY_REFERENCE_TAGS = 3,
    GT_PY_EXCEPTION_ARGUMENTS = 24,
    GT_PY_OS_ERROR_FILE_FROM_END = 24,
    GT_PY_TRACEBACK_NEXT = 16,
    GT_PY_TRACEBACK_FRAME = 24,
    GT_PY_TRACEBACK_OFFSET = 32,
};
