// c10's small values, as they travel in registers. tests/abi checks them against PyTorch's headers.
#pragma once

#include <stdbool.h>
#include <stdint.h>

// A device is a type byte, then an index byte.
enum { GT_C10_DEVICE_CPU = 0, GT_C10_DEVICE_CUDA = 1 };
enum { GT_C10_KEY_CUDA = 2 }; // in a DispatchKeySet

struct gt_c10_type {
    const char *name;
    uint8_t bytes;
};

// By ScalarType. PyTorch only ever adds to the list, since saved models hold these numbers.
static const struct gt_c10_type gt_c10_types[] = {
    {"uint8", 1},
    {"int8", 1},
    {"int16", 2},
    {"int32", 4},
    {"int64", 8},
    {"float16", 2},
    {"float32", 4},
    {"float64", 8},
    {"complex32", 4},
    {"complex64", 8},
    {"complex128", 16},
    {"bool", 1},
    {"qint8", 1},
    {"quint8", 1},
    {"qint32", 4},
    {"bfloat16", 2},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0}, // packed bits
    {"float8_e5m2", 1},
    {"float8_e4m3fn", 1},
    {"float8_e5m2fnuz", 1},
    {"float8_e4m3fnuz", 1},
    {"uint16", 2},
    {"uint32", 4},
    {"uint64", 8},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0},
    {0}, // of under a byte
    {"float8_e8m0fnu", 1},
    {"float4_e2m1fn_x2", 1},
};

// The name is NULL for a type that is not in the list.
static inline struct gt_c10_type gt_c10_type_of(uint8_t scalar_type) {
    return scalar_type < sizeof gt_c10_types / sizeof *gt_c10_types ? gt_c10_types[scalar_type]
                                                                    : (struct gt_c10_type){0};
}

static inline bool gt_c10_is_cuda(unsigned device) {
    return (device & 0xff) == GT_C10_DEVICE_CUDA;
}

// Negative for the current device.
static inline int gt_c10_index(unsigned device) {
    return (int8_t)(device >> 8); // NOLINT(bugprone-signed-char-misuse): it is a number
}
