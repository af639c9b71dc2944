// Makes folders named "windows" refuse shared mappings, as some of WSL's drives do.
#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset) {
    char link[64];
    char path[4096] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    if (flags & MAP_SHARED && readlink(link, path, sizeof path - 1) > 0 &&
        strstr(path, "/windows/")) {
        errno = EINVAL;
        return MAP_FAILED;
    }
    return ((__typeof__(mmap) *)dlsym(RTLD_NEXT, "mmap64"))(addr, len, prot, flags, fd, offset);
}
