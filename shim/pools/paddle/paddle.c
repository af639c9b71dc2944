#include "shim/pools/paddle/paddle.h"

#include "shim/base/settings.h"
#include "shim/base/shared_map.h"
#include "shim/file/notes.h"
#include "shim/record/allocators.h"
#include "shim/record/call.h"

#include <errno.h>
#include <stdlib.h>

// phi::Place, phi::AllocationType and phi::TracerMemEventType.
struct place {
    int8_t device, type;
};
enum { PLACE_GPU = 2, PLACE_CUSTOM = 9 };
enum { EVENT_ALLOCATE, EVENT_FREE };

struct request {
    const void *allocator;
    struct gt_pool_request request;
};

static struct gt_pool pool = {.name = "Paddle"};
static __thread struct request *open_request __attribute__((tls_model("initial-exec")));
// Paddle keeps its allocators until it exits. By address: the vendor, and the ordinal plus 1.
static struct gt_shared_map devices;

// A custom device is Ascend's if that is the vendor that memory comes from.
static bool find_device(const struct place *place, struct gt_pool_device *device) {
    device->vendor = place->type == PLACE_GPU ? GT_VENDOR_CUDA : GT_VENDOR_ASCEND;
    device->ordinal = (uint8_t)place->device;
    return place->type == PLACE_GPU ||
           (place->type == PLACE_CUSTOM && GT_LOAD(gt_vendor_in_use) == GT_VENDOR_ASCEND);
}

// 0 for none.
static uint64_t limit_in_bytes(void) {
    int saved_errno = errno;
    const char *mebibytes = gt_environment("FLAGS_gpu_memory_limit_mb");
    uint64_t bytes = mebibytes ? strtoull(mebibytes, NULL, 10) << 20 : 0;
    errno = saved_errno;
    return bytes;
}

static void note_limit(struct gt_pool_device device) {
    if (limit_in_bytes() && device.vendor == GT_VENDOR_CUDA)
        gt_pool_limit(&pool, device, limit_in_bytes());
}

static void remember_device(const void *allocator, struct gt_pool_device device) {
    if (GT_LIKELY(gt_shared_get(&devices, (uintptr_t)allocator)))
        return;
    gt_notes_lock();
    gt_shared_put(&devices, (uintptr_t)allocator,
                  (uint64_t)device.vendor << 32 | (uint32_t)(device.ordinal + 1));
    gt_notes_unlock();
    note_limit(device);
}

// At Paddle's own limit the device is not asked, and then the allocator's earlier blocks name it.
// With no limit and no refusal by the device, the exception is about something else.
static void record_refusal(void) {
    const struct request *open = open_request;
    open_request = NULL;
    if (!open)
        return;
    struct gt_device_request asked =
        gt_self ? gt_self->device_request : (struct gt_device_request){0};
    uint64_t known = gt_shared_get(&devices, (uintptr_t)open->allocator);
    if (asked.outcome == GT_REFUSED)
        gt_pool_refusal(&pool, gt_device_of_request(&asked), &open->request);
    else if (asked.outcome == GT_NOT_ASKED && known && limit_in_bytes())
        gt_pool_refusal(&pool,
                        (struct gt_pool_device){.vendor = (enum gt_vendor_id)(known >> 32),
                                                .ordinal = (int)(uint32_t)known - 1},
                        &open->request);
}

int gt_paddle_unwound(int version, int actions);
GT_UNWIND_ROUTINE(gt_paddle_unwound, record_refusal)

__attribute__((noinline)) P gt_paddle_allocate(P self, Z bytes, void *real) {
    GT_ON_UNWIND(gt_paddle_unwound);
    struct gt_origin origin = GT_ORIGIN();
    struct request request = {.allocator = self, .request = {.bytes = bytes, .origin = &origin}};
    open_request = &request;
    gt_allocation_begin();
    void *allocation = ((P(*)(P, Z))real)(self, bytes);
    open_request = NULL;
    return allocation;
}

void gt_paddle_memory_event(struct gt_watched *call) {
    enum { ADDRESS = 1, PLACE, BYTES, KIND };
    const void *address = (const void *)gt_watched_word(call, ADDRESS);
    int kind = (int)gt_watched_word(call, KIND);
    struct gt_pool_device device;
    if (!address || !find_device((const struct place *)gt_watched_word(call, PLACE), &device))
        return;
    if (kind == EVENT_FREE)
        gt_pool_give(&pool, device, address);
    if (kind != EVENT_ALLOCATE || !open_request)
        return;
    remember_device(open_request->allocator, device);
    open_request->request.bytes = gt_watched_word(call, BYTES);
    gt_pool_take(&pool, device, address, &open_request->request);
}
