#include "decoder/commands/launch.h"

#include "base/trusted_path.h"
#include "decoder/commands/preload_path.h"
#include "decoder/read/starts.h"
#include "decoder/util/files.h"
#include "format/layout.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char *absolute(const char *path) {
    char resolved[PATH_MAX];
    return realpath(path, resolved) ? text("%s", resolved) : NULL;
}

const char *own_folder(void) {
    const char *self = either(absolute("/proc/self/exe"), "./");
    return text("%.*s", (int)(base_name(self) - self - 1), self);
}

const char *installed_file(const char *name, const char *build_folder,
                           const char *installed_folder) {
    const char *places[] = {text("../%s", build_folder), installed_folder, "."};
    for (size_t i = 0; i < GT_COUNT(places); i++) {
        const char *folder = *places[i] == '/' ? places[i] : text("%s/%s", own_folder(), places[i]);
        const char *path = absolute(text("%s/%s", folder, name));
        if (path)
            return path;
    }
    fail("%s is not installed in %s/%s", name, own_folder(), installed_folder);
}

const char *shim_path(void) {
    return installed_file("libgputrace.so", "shim", GT_LIBRARY_FROM_COMMAND);
}

// A trace needs a shared writable mapping, which WSL's Windows drives may not offer.
static bool can_hold_traces(const char *folder) {
    char *path = text("%s/.probe-XXXXXX", folder);
    int fd = mkstemp(path);
    void *page = fd >= 0 && ftruncate(fd, 1) == 0
                     ? mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                     : MAP_FAILED;
    int error = errno;
    if (page != MAP_FAILED)
        munmap(page, 1);
    if (fd >= 0) {
        close(fd);
        unlink(path);
    }
    errno = error;
    return page != MAP_FAILED;
}

static void require_trusted(const char *folder, bool must_exist) {
    char *path = text("%s", folder);
    for (size_t length = strlen(path); length > 1 && path[length - 1] == '/';)
        path[--length] = 0;
    if (!gt_path_is_trusted(path, must_exist))
        fail("cannot record in %s: another user made it, in a folder that everyone can write to",
             folder);
}

const char *make_run_folder(const char *wanted) {
    if (wanted) {
        char *path = text("%s/", wanted);
        require_trusted(wanted, false);
        for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
            *slash = 0;
            if (mkdir(path, 0700) != 0 && errno != EEXIST && !is_folder(path))
                fail("cannot create %s: %s", path, strerror(errno));
        }
        require_trusted(wanted, true);
        if (!can_hold_traces(wanted))
            fail("cannot record in %s: %s; choose another folder with -o", wanted, strerror(errno));
        return absolute(wanted);
    }
    char stamp[32];
    time_t now = time(NULL);
    strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", gmtime(&now));
    const char *parents[] = {".", either(getenv("TMPDIR"), "/tmp")};
    for (size_t i = 0; i < GT_COUNT(parents); i++) {
        const char *path = text("%s/" GT_RUN_PREFIX "%s-%d", parents[i], stamp, getpid());
        if (mkdir(path, 0700) == 0 && (can_hold_traces(path) || rmdir(path) != 0))
            return absolute(path);
    }
    fail("cannot create a run folder here or in %s: %s; choose one with -o", parents[1],
         strerror(errno));
}

const char *find_program(const char *name) {
    if (strchr(name, '/'))
        return name;
    char *folders = text("%s", either(getenv("PATH"), "/usr/local/bin:/usr/bin:/bin"));
    for (const char *folder; (folder = strsep(&folders, ":"));) {
        const char *path = text("%s/%s", either(folder, "."), name);
        if (access(path, X_OK) == 0 && !is_folder(path))
            return path;
    }
    return NULL;
}

// torch_npu resolves links before it looks at the name, so this has to be a copy.
static const char *copy_of_shim(const char *folder, const char *name) {
    size_t size;
    const char *content = read_whole(shim_path(), SIZE_MAX, &size);
    const char *path = text("%s/%s", folder, name);
    if (!content)
        fail("cannot read %s: %s", shim_path(), strerror(errno));
    FILE *file = output_open(path);
    fwrite(content, 1, size, file);
    output_close(file, path);
    return path;
}

void prepare_environment(const char *folder, const char *start_id, bool npu_tensors) {
    const char *shim = npu_tensors ? copy_of_shim(folder, "libascend_kernel_hook.so") : shim_path();
    shim = preload_path(shim, folder);
    // AddressSanitizer has to come first where it is preloaded, and to be told where it is linked.
    texts before = {0};
    texts after = {0};
    char *preloads = text("%s", either(getenv("LD_PRELOAD"), ""));
    for (const char *entry; (entry = strsep(&preloads, ": "));)
        if (*entry && !text_is(base_name(entry), "libgputrace.so"))
            texts_add(text_matches("*asan*", base_name(entry)) ? &before : &after, entry);
    PUSH(before, shim);
    EACH(entry, after)
        PUSH(before, *entry);
    setenv("LD_PRELOAD", text_join(before, ":", SIZE_MAX), 1);
    const char *sanitizer = either(getenv("ASAN_OPTIONS"), NULL);
    setenv("ASAN_OPTIONS",
           text("verify_asan_link_order=0%s%s", sanitizer ? ":" : "", either(sanitizer, "")), 1);
    setenv("GPUTRACE_DIR", folder, 1);
    setenv(START_VARIABLE, start_id, 1);
    setenv("GPUTRACE_QUIET", "1", 1);
}

pid_t fork_dependant(void) {
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        if (getppid() != parent)
            _exit(CANNOT_RUN);
    }
    return child;
}

int refusal_to_run(const char *name) {
    const char *program = find_program(name);
    if (program && access(program, X_OK) == 0)
        return 0;
    bool exists = program && access(program, F_OK) == 0;
    fprintf(stderr, "gputrace: cannot run %s: %s\n", name, strerror(exists ? EACCES : ENOENT));
    return exists ? CANNOT_RUN : NOT_FOUND;
}

void become(texts command) {
    char **words = NEW_ARRAY(char *, command.count + 1);
    memcpy(words, command.items, command.count * sizeof *words);
    execvp(words[0], words);
    int error = errno;
    fprintf(stderr, "gputrace: cannot run %s: %s\n", words[0], strerror(error));
    _exit(error == ENOENT ? NOT_FOUND : CANNOT_RUN);
}
