#include "decoder/util/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

int open_regular(const char *path) {
    struct stat status;
    if (stat(path, &status) != 0)
        return -1;
    errno = S_ISDIR(status.st_mode) ? EISDIR : EINVAL;
    return S_ISREG(status.st_mode) ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;
}

uint64_t size_of_file(int fd) {
    struct stat status;
    return fstat(fd, &status) == 0 ? (uint64_t)status.st_size : 0;
}

bool read_at(int fd, uint64_t position, void *out, size_t size) {
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, (char *)out + done, size - done, (off_t)(position + done));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

char *read_whole(const char *path, size_t limit, size_t *size) {
    int fd = open_regular(path);
    if (fd < 0)
        return NULL;
    *size = size_of_file(fd);
    char *content = *size <= limit ? arena_alloc(*size + 1) : NULL;
    bool is_whole = content && read_at(fd, 0, content, *size);
    close(fd);
    errno = content ? EIO : EFBIG;
    return is_whole ? content : NULL;
}

bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static int by_version(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

texts list_folder(const char *folder, const char *pattern) {
    texts paths = {0};
    DIR *stream = opendir(folder);
    for (const struct dirent *entry; stream && (entry = readdir(stream));)
        if (entry->d_name[0] != '.' && text_matches(pattern, entry->d_name))
            PUSH(paths, text_is(folder, ".") ? text("%s", entry->d_name)
                                             : text("%s/%s", folder, entry->d_name));
    if (stream)
        closedir(stream);
    SORT(paths, by_version);
    return paths;
}

// /dev/stdout, a pipe or a link must not be replaced by renaming.
static bool is_written_in_place(const char *path) {
    struct stat status;
    return text_begins(path, "/dev/") || (lstat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

static const char *draft_of(const char *path) {
    return is_written_in_place(path) ? path : text("%s.%d.part", path, getpid());
}

FILE *output_open(const char *path) {
    FILE *file = text_is(path, "-")
                     ? stdout
                     : fopen(draft_of(path), is_written_in_place(path) ? "we" : "wxe");
    if (!file)
        fail("cannot write %s: %s", path, strerror(errno));
    return file;
}

void output_close(FILE *file, const char *path) {
    bool is_draft = file != stdout && !is_written_in_place(path);
    bool failed = fflush(file) != 0 || ferror(file);
    failed |= file != stdout && fclose(file) != 0;
    if (!failed && (!is_draft || rename(draft_of(path), path) == 0))
        return;
    int error = errno;
    if (is_draft)
        unlink(draft_of(path));
    fail("cannot write %s: %s", path, strerror(error));
}
