// Runs a command as if the system lacked some calls: deny_calls NAME[,NAME...] COMMAND...
#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

static const struct {
    const char *name;
    unsigned number, error;
} calls[] = {
    {"fallocate", SYS_fallocate, EOPNOTSUPP},
    {"unshare", SYS_unshare, EPERM}, // as in Docker
    {"landlock", 444, ENOSYS},
};

static int deny(unsigned number, unsigned error) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){4, filter});
}

int main(int count, char **words) {
    if (count < 3 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0)
        return 99;
    for (size_t i = 0; i < sizeof calls / sizeof *calls; i++)
        if (strstr(words[1], calls[i].name) && deny(calls[i].number, calls[i].error) != 0)
            return 99;
    return execv(words[2], words + 2);
}
