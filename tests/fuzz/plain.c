#include "tests/fuzz/fuzz.h"

#include <string.h>
#include <zstd.h>

bool is_plain = true;

uint32_t __real_gt_checksum(const void *data, size_t size);
__typeof__(ZSTD_decompressDCtx) __real_ZSTD_decompressDCtx;
__typeof__(ZSTD_compressStream2) __real_ZSTD_compressStream2;

uint32_t __wrap_gt_checksum(const void *data, size_t size) {
    return is_plain ? 0 : __real_gt_checksum(data, size);
}

size_t __wrap_ZSTD_decompressDCtx(ZSTD_DCtx *context, void *out, size_t room, const void *data,
                                  size_t size) {
    if (!is_plain)
        return __real_ZSTD_decompressDCtx(context, out, room, data, size);
    if (size && size <= room)
        memcpy(out, data, size);
    return size;
}

size_t __wrap_ZSTD_compressStream2(ZSTD_CCtx *context, ZSTD_outBuffer *out, ZSTD_inBuffer *in,
                                   ZSTD_EndDirective then) {
    if (!is_plain)
        return __real_ZSTD_compressStream2(context, out, in, then);
    if (in->size)
        memcpy((char *)out->dst + out->pos, in->src, in->size);
    out->pos += in->pos = in->size;
    return 0;
}
