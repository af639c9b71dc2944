#include "decoder/rehearse/input.h"

#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

struct input_mark input_mark(void) {
    struct stat status;
    struct pollfd input = {.fd = STDIN_FILENO, .events = POLLIN};
    struct input_mark mark = {.position = lseek(STDIN_FILENO, 0, SEEK_CUR)};
    mark.is_pipe = fstat(STDIN_FILENO, &status) == 0 && S_ISFIFO(status.st_mode) &&
                   ioctl(STDIN_FILENO, FIONREAD, &mark.waiting) == 0;
    mark.is_closed = poll(&input, 1, 0) > 0 && input.revents & POLLHUP;
    return mark;
}

bool input_rewind(struct input_mark mark) {
    if (mark.position >= 0)
        lseek(STDIN_FILENO, mark.position, SEEK_SET);
    struct input_mark now = input_mark();
    bool came_and_went = now.is_closed && !mark.is_closed && !now.waiting;
    return !mark.is_pipe || (now.waiting >= mark.waiting && !came_and_went);
}
