// Compares the shim's layout for this version of CPython with its headers, and prints each
// difference.
#define Py_BUILD_CORE 1
#include <Python.h>
#include <frameobject.h>
#include <structmember.h>
#if PY_MINOR_VERSION >= 14
#include <pycore_frame.h>
#include <pycore_interpframe_structs.h>
#include <pycore_stackref.h>
#elif PY_MINOR_VERSION >= 11
#include <pycore_frame.h>
#endif
#if PY_MINOR_VERSION >= 11
#include <pycore_dict.h>
#include <pycore_object.h>
#else
#include <pycore_gc.h>
#endif

#include "shim/python/layout.h"

#include <stddef.h>

static int differences;

static void compare(const char *name, long ours, long theirs) {
    if (ours != theirs) {
        fprintf(stderr, "%s is %ld, and the headers say %ld\n", name, ours, theirs);
        differences++;
    }
}

#define SAME(ours, theirs) compare(#ours, (long)(ours), (long)(theirs))

static void compare_frames(const struct gt_python_layout *layout) {
#if PY_MINOR_VERSION <= 10
    SAME(layout->thread_frame, offsetof(PyThreadState, frame));
    SAME(layout->cframe_frame, -1);
    SAME(layout->frame_previous, offsetof(PyFrameObject, f_back));
    SAME(layout->frame_code, offsetof(PyFrameObject, f_code));
    SAME(layout->frame_instruction, offsetof(PyFrameObject, f_lasti));
    SAME(layout->frame_locals, offsetof(PyFrameObject, f_localsplus));
    SAME(layout->frame_entry, 0);
    SAME(layout->frame_globals, offsetof(PyFrameObject, f_globals));
    SAME(layout->code_variables, offsetof(PyCodeObject, co_varnames));
    SAME(GT_PY_CODE_FREE, offsetof(PyCodeObject, co_freevars));
    SAME(GT_PY_CODE_CELLS, offsetof(PyCodeObject, co_cellvars));
#else
    SAME(layout->frame_globals, offsetof(_PyInterpreterFrame, f_globals));
    SAME(layout->code_variables, offsetof(PyCodeObject, co_localsplusnames));
    SAME(GT_PY_FRAME_OBJECT_DATA, offsetof(PyFrameObject, f_frame));
    SAME(layout->frame_previous, offsetof(_PyInterpreterFrame, previous));
    SAME(layout->frame_locals, offsetof(_PyInterpreterFrame, localsplus));
#if PY_MINOR_VERSION <= 12
    SAME(layout->thread_frame, offsetof(PyThreadState, cframe));
    SAME(layout->cframe_frame, offsetof(_PyCFrame, current_frame));
    SAME(layout->frame_code, offsetof(_PyInterpreterFrame, f_code));
    SAME(layout->frame_instruction, offsetof(_PyInterpreterFrame, prev_instr));
#else
    SAME(layout->thread_frame, offsetof(PyThreadState, current_frame));
    SAME(layout->cframe_frame, -1);
    SAME(layout->frame_code, offsetof(_PyInterpreterFrame, f_executable));
    SAME(layout->frame_instruction, offsetof(_PyInterpreterFrame, instr_ptr));
#endif
#if PY_MINOR_VERSION == 11
    SAME(layout->frame_entry, offsetof(_PyInterpreterFrame, is_entry));
#else
    SAME(layout->frame_entry, offsetof(_PyInterpreterFrame, owner));
#endif
#endif
#if PY_MINOR_VERSION >= 14
    SAME(GT_PY_FIRST_C_OWNER, FRAME_OWNED_BY_INTERPRETER);
    SAME(GT_PY_REFERENCE_TAGS, Py_TAG_BITS);
#elif PY_MINOR_VERSION >= 12
    SAME(GT_PY_FIRST_C_OWNER, FRAME_OWNED_BY_CSTACK);
#endif
}

static void compare_code(const struct gt_python_layout *layout) {
    SAME(layout->code_arguments, offsetof(PyCodeObject, co_argcount));
    SAME(layout->code_first_line, offsetof(PyCodeObject, co_firstlineno));
    SAME(layout->code_file, offsetof(PyCodeObject, co_filename));
    SAME(layout->code_name, offsetof(PyCodeObject, co_name));
#if PY_MINOR_VERSION <= 10
    SAME(layout->code_qualified_name, offsetof(PyCodeObject, co_name));
    SAME(layout->code_instructions, 0);
#else
    SAME(layout->code_qualified_name, offsetof(PyCodeObject, co_qualname));
    SAME(layout->code_instructions, offsetof(PyCodeObject, co_code_adaptive));
#endif
}

static void compare_objects(const struct gt_python_layout *layout) {
    SAME(GT_PY_TYPE, offsetof(PyObject, ob_type));
    SAME(GT_PY_SIZE, offsetof(PyVarObject, ob_size));
    SAME(GT_PY_CELL_VALUE, offsetof(PyCellObject, ob_ref));
    SAME(GT_PY_LIST_ITEMS, offsetof(PyListObject, ob_item));
    SAME(GT_PY_OS_ERROR_FILE_FROM_END,
         sizeof(PyOSErrorObject) - offsetof(PyOSErrorObject, filename));
    SAME(GT_PY_EXCEPTION_ARGUMENTS, offsetof(PyBaseExceptionObject, args));
    SAME(GT_PY_TRACEBACK_NEXT, offsetof(PyTracebackObject, tb_next));
    SAME(GT_PY_TRACEBACK_FRAME, offsetof(PyTracebackObject, tb_frame));
    SAME(GT_PY_TRACEBACK_OFFSET, offsetof(PyTracebackObject, tb_lasti));
    SAME(layout->tuple_items, offsetof(PyTupleObject, ob_item));

    SAME(GT_PY_SIZE, offsetof(PyASCIIObject, length));
    SAME(GT_PY_STRING_HASH, offsetof(PyASCIIObject, hash));
    SAME(GT_PY_STRING_STATE, offsetof(PyASCIIObject, state));
    SAME(layout->ascii_data, sizeof(PyASCIIObject));
    SAME(layout->compact_data, sizeof(PyCompactUnicodeObject));

    SAME(GT_PY_TYPE_NAME, offsetof(PyTypeObject, tp_name));
    SAME(GT_PY_FLOAT_VALUE, offsetof(PyFloatObject, ob_fval));
#if PY_MINOR_VERSION >= 12
    SAME(GT_PY_INT_DIGITS, offsetof(PyLongObject, long_value.ob_digit));
#else
    SAME(GT_PY_INT_DIGITS, offsetof(PyLongObject, ob_digit));
#endif
    SAME(GT_PY_TYPE_FLAGS, offsetof(PyTypeObject, tp_flags));
    SAME(GT_PY_FLAG_HEAP_TYPE, Py_TPFLAGS_HEAPTYPE);
    SAME(GT_PY_TYPE_DICT_OFFSET, offsetof(PyTypeObject, tp_dictoffset));
    SAME(GT_PY_TYPE_MRO, offsetof(PyTypeObject, tp_mro));
    SAME(GT_PY_TYPE_TRAVERSE, offsetof(PyTypeObject, tp_traverse));
    SAME(GT_PY_TYPE_MEMBERS, offsetof(PyTypeObject, tp_members));
    SAME(0, offsetof(PyMemberDef, name));
    SAME(GT_PY_MEMBER_OFFSET, offsetof(PyMemberDef, offset));
    SAME(GT_PY_MEMBER_BYTES, sizeof(PyMemberDef));
    SAME(GT_PY_TYPE_DICT, offsetof(PyTypeObject, tp_dict));
    SAME(GT_PY_TYPE_IS_COLLECTED, offsetof(PyTypeObject, tp_is_gc));
    SAME(GT_PY_TYPE_SUBCLASSES, offsetof(PyTypeObject, tp_subclasses));
    SAME(GT_PY_FLAG_COLLECTED, Py_TPFLAGS_HAVE_GC);
    SAME(GT_PY_FLAG_LIST, Py_TPFLAGS_LIST_SUBCLASS);
    SAME(GT_PY_FLAG_TUPLE, Py_TPFLAGS_TUPLE_SUBCLASS);
    SAME(GT_PY_FLAG_TEXT, Py_TPFLAGS_UNICODE_SUBCLASS);
    SAME(GT_PY_FLAG_DICT, Py_TPFLAGS_DICT_SUBCLASS);
    SAME(GT_PY_FLAG_EXCEPTION, Py_TPFLAGS_BASE_EXC_SUBCLASS);
    SAME(GT_PY_WEAK_REFERENT, offsetof(PyWeakReference, wr_object));
    SAME(GT_PY_COLLECTOR_HEADER, sizeof(PyGC_Head));
    SAME(0, offsetof(PyGC_Head, _gc_next));
}

static void compare_dictionaries(const struct gt_python_layout *layout) {
    SAME(GT_PY_DICT_KEYS, offsetof(PyDictObject, ma_keys));
    SAME(GT_PY_DICT_VALUES, offsetof(PyDictObject, ma_values));
    PyObject *values[2];
    PyDictObject dict = {.ma_values = (void *)values};
#if PY_MINOR_VERSION <= 10
    PyObject **first_value = &dict.ma_values[0];
#else
    PyObject **first_value = &dict.ma_values->values[0];
    SAME(GT_PY_FLAG_MANAGED_DICT, Py_TPFLAGS_MANAGED_DICT);
    SAME(layout->type_shared_keys, offsetof(PyHeapTypeObject, ht_cached_keys));
#endif
#if PY_MINOR_VERSION >= 13
    SAME(GT_PY_FLAG_INLINE_VALUES, Py_TPFLAGS_INLINE_VALUES);
    SAME(GT_PY_TYPE_BASIC_SIZE, offsetof(PyTypeObject, tp_basicsize));
#endif
    SAME(layout->split_values, (char *)first_value - (char *)values);
#if PY_MINOR_VERSION <= 13
    SAME(layout->dict_version, offsetof(PyDictObject, ma_version_tag));
#else
    SAME(layout->dict_version, 0);
#endif
}

int main(void) {
    const struct gt_python_layout *layout = &gt_python_layouts[PY_MINOR_VERSION - 9];
    SAME(layout->minor, PY_MINOR_VERSION);
    compare_frames(layout);
    compare_code(layout);
    compare_objects(layout);
    compare_dictionaries(layout);
    return differences != 0;
}
