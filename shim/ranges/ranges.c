// The functions behind gputrace.h, and the shim as an NVTX tool. NVTX v3 is header-only and v2's
// library defers to a tool as well, so both arrive through NVTX_INJECTION64_PATH.
#include "shim/ranges/nvtx.h"
#include "shim/record/exceptions.h"
#include "shim/record/scopes.h"

#include <string.h>
#include <wchar.h>

GT_EXPORT void gputrace_v1_push(const char *name);
GT_EXPORT void gputrace_v1_pop(void);
GT_EXPORT void gputrace_v1_mark(const char *name);
// For the Python package alone, which calls it with the GIL.
GT_EXPORT void gputrace_v1_find_keepers(void);
GT_EXPORT int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t));

void gputrace_v1_push(const char *name) {
    gt_scope_push(GT_SCOPE_RANGE, name);
}

void gputrace_v1_pop(void) {
    gt_scope_pop(GT_SCOPE_RANGE);
}

void gputrace_v1_mark(const char *name) {
    gt_scope_mark(name);
}

void gputrace_v1_find_keepers(void) {
    gt_record_keepers();
}

enum { NAME_SIZE = 112, REGISTERED_BYTES_LIMIT = 4 << 20 };

// NVIDIA's libraries annotate their own insides, which say nothing about the user's layers.
static char library_domain, user_domain;

static const char *narrow(const wchar_t *wide, char *name) {
    size_t length = 0;
    for (; wide && wide[length] && length < NAME_SIZE - 1; length++)
        name[length] = (char)(wide[length] < 0x80 ? wide[length] : '?');
    name[length] = 0;
    return name;
}

static const char *message_of(const struct gt_nvtx_attributes *attributes, char *name) {
    int type = attributes ? attributes->message_type : 0;
    if (type == GT_NVTX_MESSAGE_WIDE)
        return narrow(attributes->message, name);
    return type == GT_NVTX_MESSAGE_ASCII || type == GT_NVTX_MESSAGE_REGISTERED ? attributes->message
                                                                               : "";
}

static void domain_mark(const void *domain, const struct gt_nvtx_attributes *attributes) {
    if (domain != &library_domain)
        gt_scope_mark(message_of(attributes, (char[NAME_SIZE]){0}));
}

static uint64_t domain_start(const void *domain, const struct gt_nvtx_attributes *attributes) {
    return domain == &library_domain
               ? 0
               : gt_scope_start(message_of(attributes, (char[NAME_SIZE]){0}), 0);
}

static void domain_end(const void *domain, uint64_t id) {
    if (domain != &library_domain)
        gt_scope_end(id);
}

static int domain_push(const void *domain, const struct gt_nvtx_attributes *attributes) {
    return domain == &library_domain
               ? GT_NVTX_NO_TRACKING
               : gt_scope_push(GT_SCOPE_RANGE, message_of(attributes, (char[NAME_SIZE]){0}));
}

static int domain_pop(const void *domain) {
    return domain == &library_domain ? GT_NVTX_NO_TRACKING : gt_scope_pop(GT_SCOPE_RANGE);
}

static const char *register_string(const void *domain, const char *text) {
    static size_t used;
    size_t length = text && domain != &library_domain ? strnlen(text, NAME_SIZE - 1) : 0;
    if (!length || __atomic_add_fetch(&used, length, __ATOMIC_RELAXED) >= REGISTERED_BYTES_LIMIT)
        return "";
    char *copy = gt_permanent(length + 1);
    return copy ? memcpy(copy, text, length) : "";
}

static const void *create_domain(const char *name) {
    static const char *const libraries[] = {"NCCL",     "cuBLAS",  "cublas",  "cuDNN",  "cudnn",
                                            "CCCL",     "CUB",     "cuFFT",   "cuFile", "cuSPARSE",
                                            "cuSOLVER", "NVSHMEM", "cuTENSOR"};
    // Given this domain, XLA sends its annotations to NVTX and no longer to its own profiler.
    if (name && strcmp(name, "TSL") == 0)
        return NULL;
    for (size_t i = 0; name && i < GT_COUNT(libraries); i++)
        if (strncmp(name, libraries[i], strlen(libraries[i])) == 0)
            return &library_domain;
    return &user_domain;
}

static const char *register_wide_string(const void *domain, const wchar_t *text) {
    return register_string(domain, narrow(text, (char[NAME_SIZE]){0}));
}

static const void *create_wide_domain(const wchar_t *name) {
    return create_domain(narrow(name, (char[NAME_SIZE]){0}));
}

static void mark_attributes(const struct gt_nvtx_attributes *attributes) {
    domain_mark(NULL, attributes);
}

static void mark_wide(const wchar_t *name) {
    gt_scope_mark(narrow(name, (char[NAME_SIZE]){0}));
}

static uint64_t start_attributes(const struct gt_nvtx_attributes *attributes) {
    return domain_start(NULL, attributes);
}

static uint64_t start_text(const char *name) {
    return gt_scope_start(name, 0);
}

static uint64_t start_wide(const wchar_t *name) {
    return start_text(narrow(name, (char[NAME_SIZE]){0}));
}

static int push_attributes(const struct gt_nvtx_attributes *attributes) {
    return domain_push(NULL, attributes);
}

static int push_text(const char *name) {
    return gt_scope_push(GT_SCOPE_RANGE, name);
}

static int push_wide(const wchar_t *name) {
    return push_text(narrow(name, (char[NAME_SIZE]){0}));
}

static int pop(void) {
    return domain_pop(NULL);
}

static void attach(const struct gt_nvtx_callbacks *callbacks, int module, void *const *functions,
                   size_t count) {
    void ***table = NULL;
    unsigned size = 0;
    if (!callbacks->get_module_table(module, &table, &size) || !table)
        return;
    for (size_t slot = 0; slot < GT_MIN(count, size); slot++)
        if (functions[slot] && table[slot])
            *table[slot] = functions[slot];
}

int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t)) {
    static void *const core[] = {
        [GT_NVTX_MARK_EX] = (void *)mark_attributes,
        [GT_NVTX_MARK_A] = (void *)gt_scope_mark,
        [GT_NVTX_MARK_W] = (void *)mark_wide,
        [GT_NVTX_START_EX] = (void *)start_attributes,
        [GT_NVTX_START_A] = (void *)start_text,
        [GT_NVTX_START_W] = (void *)start_wide,
        [GT_NVTX_END] = (void *)gt_scope_end,
        [GT_NVTX_PUSH_EX] = (void *)push_attributes,
        [GT_NVTX_PUSH_A] = (void *)push_text,
        [GT_NVTX_PUSH_W] = (void *)push_wide,
        [GT_NVTX_POP] = (void *)pop,
    };
    static void *const domains[] = {
        [GT_NVTX_DOMAIN_MARK_EX] = (void *)domain_mark,
        [GT_NVTX_DOMAIN_START_EX] = (void *)domain_start,
        [GT_NVTX_DOMAIN_END] = (void *)domain_end,
        [GT_NVTX_DOMAIN_PUSH_EX] = (void *)domain_push,
        [GT_NVTX_DOMAIN_POP] = (void *)domain_pop,
        [GT_NVTX_DOMAIN_REGISTER_STRING_A] = (void *)register_string,
        [GT_NVTX_DOMAIN_REGISTER_STRING_W] = (void *)register_wide_string,
        [GT_NVTX_DOMAIN_CREATE_A] = (void *)create_domain,
        [GT_NVTX_DOMAIN_CREATE_W] = (void *)create_wide_domain,
    };
    const struct gt_nvtx_callbacks *callbacks = get_table(GT_NVTX_EXPORTED_CALLBACKS);
    if (!callbacks || !callbacks->get_module_table)
        return 0;
    attach(callbacks, GT_NVTX_MODULE_CORE, core, GT_COUNT(core));
    attach(callbacks, GT_NVTX_MODULE_DOMAINS, domains, GT_COUNT(domains));
    return 1;
}
