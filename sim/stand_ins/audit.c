// An auditor for the loader (LD_AUDIT). However a program names a vendor's library, by RPATH or by
// its whole path, it gets a stand-in: the simulated library, with a function that does nothing for
// each other one that the real library has.
//
// The simulated libraries lie beside this one as sim-NAME, where no search for a real one finds
// them. Stand-ins are made in GPUSIM_STAND_INS, and links with the true names in its `simulated`.
#include "sim/machine.h"
#include "sim/stand_ins/exports.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <libgen.h>
#include <link.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

// Those that come with the driver, so that a machine without a device lacks them.
static const char *const drivers[][2] = {
    {"libcuda.so*", "libcuda.so.1"},
    {"libnvidia-ml.so*", "libnvidia-ml.so.1"},
    {"libdcmi.so*", "libdcmi.so"},
};

// All that would talk to a driver. Compilers such as NVRTC work without one.
static const char *const replaced[] = {
    "libcudart[.-]*",      "libcublas.so*",    "libcublasLt.so*", "libcudnn*.so*",
    "libnccl.so*",         "libcufft.so*",     "libcurand.so*",   "libcusolver*.so*",
    "libcusparse*.so*",    "libcutensor*.so*", "libcufile.so*",   "libcupti.so*",
    "libnvshmem_host.so*", "libascendcl.so",   "libacl_rt.so",    "libhccl.so",
    "libascend_hal.so",    "libopapi*.so",     "libnnopbase.so",  "libacl_op_compiler.so",
};

static const char driver_functions[] =
#include "sim/stand_ins/driver_functions.def"
    ;

static const char *folder;
static char *kit;

__attribute__((format(printf, 1, 2))) static char *text(const char *format, ...) {
    va_list arguments;
    char *result;
    va_start(arguments, format);
    if (vasprintf(&result, format, arguments) < 0)
        abort();
    va_end(arguments);
    return result;
}

static const char *file_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

static bool is_inside(const char *path, const char *parent) {
    return strncmp(path, parent, strlen(parent)) == 0 && path[strlen(parent)] == '/';
}

// A link to the simulated library with this name, or NULL if there is none.
static const char *simulated(const char *soname) {
    const char *file = text("%s/sim-%s", kit, soname);
    const char *link = text("%s/simulated/%s", folder, soname);
    if (access(file, R_OK) != 0)
        return NULL;
    return symlink(file, link) == 0 || access(link, R_OK) == 0 ? link : NULL;
}

// Running on with the real library could touch a real device.
static _Noreturn void give_up(const char *path) {
    fprintf(stderr, "gpusim: cannot write %s: %m\n", path);
    _exit(126);
}

static char *stand_in_for(struct exports *real, const char *name, uint64_t identity) {
    // Tools know a library by its file name, and two environments may have different ones.
    const char *own_folder = text("%s/%llx", folder, (unsigned long long)identity);
    char *path = text("%s/%s", own_folder, name);
    if (access(path, R_OK) == 0)
        return path;
    const char *needed[] = {text("%s/stand_in.so", kit), simulated(real->soname), NULL};
    struct exports implemented = {0};
    if (needed[1] && exports_read(needed[1], &implemented))
        exports_remove(real, &implemented);
    const char *unfinished = text("%s.%d", path, getpid());
    mkdir(own_folder, 0700);
    if (!exports_write(unfinished, real, needed) || rename(unfinished, path) != 0)
        give_up(path);
    return path;
}

static char *driver_named(const char *soname) {
    if (strcmp(soname, "libcuda.so.1") != 0)
        return (char *)simulated(soname);
    struct exports driver = {.soname = soname};
    char *names = text("%s", driver_functions);
    for (const char *name; (name = strsep(&names, " "));)
        if (*name)
            exports_add(&driver, (struct export){text("cu%s", name), 0});
    return stand_in_for(&driver, soname, 0);
}

static bool is_replaced(const char *path) {
    for (size_t i = 0; i < SIM_COUNT(replaced); i++)
        if (fnmatch(replaced[i], file_name(path), 0) == 0)
            return true;
    // Many projects have a library of this name. CANN's lies beside ACL.
    return strcmp(file_name(path), "libruntime.so") == 0 &&
           (!strchr(path, '/') ||
            access(text("%s/libascendcl.so", dirname(text("%s", path))), F_OK) == 0);
}

SIM_EXPORT unsigned la_version(unsigned version) {
    Dl_info self;
    folder = getenv("GPUSIM_STAND_INS");
    if (!folder || !dladdr((void *)la_version, &self))
        return 0;
    folder = text("%s", folder);
    kit = dirname(text("%s", self.dli_fname));
    mkdir(folder, 0700);
    mkdir(text("%s/simulated", folder), 0700);
    return version;
}

// The loader asks first with the name as it was given, and then with each place that it tries.
SIM_EXPORT char *la_objsearch(const char *name, uintptr_t *cookie, unsigned flag) {
    const char *file = file_name(name);
    bool is_ours = is_inside(name, folder) || is_inside(name, kit);
    if (is_ours && flag == LA_SER_ORIG)
        return (char *)name;
    for (size_t i = 0; i < SIM_COUNT(drivers); i++)
        if (fnmatch(drivers[i][0], file, 0) == 0)
            return driver_named(drivers[i][1]);
    if (!strchr(name, '/') || is_ours)
        return (char *)name;
    struct exports real = {.soname = file};
    struct stat status;
    if (is_replaced(name) && stat(name, &status) == 0 && exports_read(name, &real))
        return stand_in_for(&real, file, status.st_ino ^ status.st_dev << 40);
    // The system's own folders come last, so no real one has been found.
    const char *last_resort = flag == LA_SER_DEFAULT && is_replaced(file) ? simulated(file) : NULL;
    return (char *)(last_resort ? last_resort : name);
}
