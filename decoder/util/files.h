// Opening files whose names come from a user or from a trace.
#pragma once

#include "decoder/util/text.h"

#include <stdio.h>

// Opens nothing but a regular file, so that a pipe or a device can neither hang the reader nor be
// disturbed by it. Returns -1 with errno set.
int open_regular(const char *path);
uint64_t size_of_file(int fd);
bool read_at(int fd, uint64_t position, void *out, size_t size);
// The whole file with a NUL after it, or NULL with errno set.
char *read_whole(const char *path, size_t limit, size_t *size);
bool is_folder(const char *path);
// The folder's entries that match `pattern`, as sorted paths.
texts list_folder(const char *folder, const char *pattern);

// "-" is standard output. A file appears only when it is whole; both end the command on failure.
FILE *output_open(const char *path);
void output_close(FILE *file, const char *path);
