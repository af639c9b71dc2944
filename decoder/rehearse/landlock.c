// For machines that allow no namespaces, as containers seldom do. Landlock refuses writes, so the
// command runs in a likeness of its working folder, where at least new files can be made.
#include "base/bytes.h"
#include "decoder/rehearse/sandbox.h"
#include "decoder/util/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// From linux/landlock.h, which is newer than the oldest systems that this is built on.
enum { CREATE_RULESET = 444, ADD_RULE = 445, RESTRICT_SELF = 446, ASK_VERSION = 1 };
enum { PATH_RULE = 1, PORT_RULE = 2, CONNECT = 1 << 1 };
enum {
    WRITE_FILE = 1 << 1,
    CHANGE_FOLDERS = 0x1ff0, // remove and make entries of each kind
    REFER = 1 << 13,         // from version 2
    TRUNCATE = 1 << 14,      // from version 3
    FIRST_WITH_PORTS = 4,
};

// Landlock knows ports and not addresses. These are the ones that launchers pick for their workers.
enum { FIRST_WORKER_PORT = 12345, LAST_WORKER_PORT = 65535 };
enum { DEEPEST_LIKENESS = 4, MOST_LINKS = 20000 };

static const char *const harmless_devices[] = {"/dev/null", "/dev/zero", "/dev/full", "/dev/tty",
                                               "/dev/ptmx", "/dev/pts",  "/dev/shm"};
// Compilers' caches, which would otherwise be refused.
static const char *const scratch_variables[] = {
    "TMPDIR",          "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR",   "TORCH_EXTENSIONS_DIR",
    "VLLM_CACHE_ROOT", "CUDA_CACHE_PATH",  "FLASHINFER_WORKSPACE_BASE", "HF_MODULES_CACHE",
    "MPLCONFIGDIR",
};

struct likeness {
    const char *root, *here;
    unsigned links;
};

static bool leads_to(const char *folder, const char *path) {
    return text_begins(path, folder) && strchr("/", path[strlen(folder)]);
}

// Folders on the way to the working folder, and some inside it, are made anew. The rest are links.
static void imitate(struct likeness *likeness, const char *path, unsigned depth) {
    DIR *folder = opendir(either(path, "/"));
    mkdir(text("%s%s", likeness->root, path), 0700);
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        const char *child = text("%s/%s", path, entry->d_name);
        if (leads_to(child, likeness->here))
            imitate(likeness, child, 0);
        else if (leads_to(likeness->here, path) && entry->d_type == DT_DIR &&
                 *entry->d_name != '.' && depth < DEEPEST_LIKENESS &&
                 likeness->links < MOST_LINKS && !leads_to(child, likeness->root))
            imitate(likeness, child, depth + 1);
        else if (symlink(child, text("%s%s", likeness->root, child)) == 0)
            likeness->links++;
    }
    if (folder)
        closedir(folder);
}

static bool move_to_likeness(const char *scratch) {
    char here[PATH_MAX];
    if (!getcwd(here, sizeof here))
        return false;
    struct likeness likeness = {.root = text("%s/root", scratch),
                                .here = text_is(here, "/") ? "" : here};
    imitate(&likeness, "", 0);
    const char *folder = text("%s%s", likeness.root, likeness.here);
    return setenv("PWD", folder, 1) == 0 && chdir(folder) == 0;
}

static bool allow_beneath(int rules, const char *path, uint64_t access) {
    struct __attribute__((packed)) {
        uint64_t access;
        int32_t fd;
    } rule = {is_folder(path) ? access : access & (WRITE_FILE | TRUNCATE),
              open(path, O_PATH | O_CLOEXEC)};
    bool is_allowed = syscall(ADD_RULE, rules, PATH_RULE, &rule, 0) == 0;
    close(rule.fd);
    return is_allowed;
}

// Refuses datagrams, and without rules for ports all sockets of the internet's kinds.
static bool filter_sockets(bool allows_streams) {
    enum { TYPE_BITS = 0xf };
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_socket, 0, 7),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[0])),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET, 1, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, AF_INET6, 0, 4),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[1])),
        BPF_STMT(BPF_ALU | BPF_AND | BPF_K, TYPE_BITS),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, allows_streams ? SOCK_STREAM : 0, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){GT_COUNT(steps), steps}) == 0;
}

const char *enter_landlock(const struct sandbox *sandbox) {
    long version = syscall(CREATE_RULESET, NULL, 0, ASK_VERSION);
    if (version < 0)
        return failed_to("use it");
    bool limits_ports = !sandbox->has_network && version >= FIRST_WITH_PORTS;
    uint64_t writes =
        WRITE_FILE | CHANGE_FOLDERS | (version >= 2 ? REFER : 0) | (version >= 3 ? TRUNCATE : 0);
    const uint64_t handled[] = {writes, limits_ports ? CONNECT : 0};
    int rules = (int)syscall(CREATE_RULESET, handled, sizeof handled, 0);
    if (rules < 0 || !allow_beneath(rules, sandbox->scratch, writes) ||
        !allow_beneath(rules, sandbox->run_folder, writes))
        return failed_to("make its rules");
    for (size_t i = 0; i < GT_COUNT(harmless_devices); i++)
        allow_beneath(rules, harmless_devices[i], writes);
    allow_beneath(rules, "/dev/stdout", writes);
    allow_beneath(rules, "/dev/stderr", writes);
    for (uint64_t port = FIRST_WORKER_PORT; limits_ports && port <= LAST_WORKER_PORT; port++)
        syscall(ADD_RULE, rules, PORT_RULE, (uint64_t[]){CONNECT, port}, 0);
    for (size_t i = 0; i < GT_COUNT(scratch_variables); i++) {
        const char *folder = text("%s/%zu", sandbox->scratch, i);
        mkdir(folder, 0700);
        setenv(scratch_variables[i], folder, 1);
    }
    if (!move_to_likeness(sandbox->scratch))
        return failed_to("imitate the working folder");
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 || syscall(RESTRICT_SELF, rules, 0) != 0 ||
        (!sandbox->has_network && !filter_sockets(limits_ports)))
        return failed_to("apply its rules");
    return NULL;
}
