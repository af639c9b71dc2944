// Namespaces in which the whole file system is an overlay, and the network is only loopback.
//
// The new root is built in the scratch folder. Without privileges an overlay cannot lie over a
// folder that has mounts inside it, so such a folder is rebuilt entry by entry.
#include "base/bytes.h"
#include "decoder/rehearse/sandbox.h"
#include "decoder/util/files.h"

#include <arpa/inet.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <mntent.h>
#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

// Newer than the headers of the oldest systems that this is built on.
enum { CALL_MOUNT_SETATTR = 442, WHOLE_TREE = 0x8000, READ_ONLY = 1 };

static const char *const system_folders[] = {"/proc", "/sys", "/dev", "/usr", "/etc", "/boot"};
static const char *const device_files[] = {"nvidia*",  "dxg", "davinci*", "devmm_svm",
                                           "hisi_hdc", "kfd", "dri",      "infiniband"};

struct builder {
    const char *scratch, *root;
    texts mounts;
    unsigned layers;
    const char *problem; // the first
};

static void require(struct builder *builder, bool has_worked, const char *step) {
    if (!has_worked && !builder->problem)
        builder->problem = failed_to(step);
}

static const char *inside(const struct builder *builder, const char *path) {
    return text("%s%s", builder->root, path);
}

static bool write_file(const char *path, const char *content) {
    FILE *file = fopen(path, "we");
    return file && (fputs(content, file) >= 0) & (fclose(file) == 0);
}

static const char *enter_namespaces(bool has_network) {
    int kinds = CLONE_NEWNS | CLONE_NEWIPC | (has_network ? 0 : CLONE_NEWNET);
    const char *users = text("%u %u 1", geteuid(), geteuid());
    const char *groups = text("%u %u 1", getegid(), getegid());
    if (unshare(kinds) != 0 &&
        (unshare(kinds | CLONE_NEWUSER) != 0 || !write_file("/proc/self/setgroups", "deny") ||
         !write_file("/proc/self/uid_map", users) || !write_file("/proc/self/gid_map", groups)))
        return failed_to("make namespaces");
    return mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) ? failed_to("mount") : NULL;
}

static texts list_mounts(void) {
    texts mounts = {0};
    FILE *table = setmntent("/proc/self/mounts", "re");
    for (const struct mntent *entry; table && (entry = getmntent(table));)
        PUSH(mounts, text("%s", entry->mnt_dir));
    if (table)
        endmntent(table);
    return mounts;
}

static bool has_mounts_inside(const struct builder *builder, const char *path) {
    EACH(point, builder->mounts)
        if (text_begins(*point, path) && (*point)[strlen(path)] == '/')
            return true;
    return false;
}

static bool bind_to(const char *source, const char *target) {
    return mount(source, target, NULL, MS_BIND | MS_REC, NULL) == 0;
}

// What cannot be bound is simply absent.
static void show_read_only(struct builder *builder, const char *path) {
    const uint64_t attributes[4] = {READ_ONLY};
    if (bind_to(path, inside(builder, path)))
        require(builder,
                syscall(CALL_MOUNT_SETATTR, AT_FDCWD, inside(builder, path), WHOLE_TREE, attributes,
                        sizeof attributes) == 0,
                "make a mount read-only");
}

// By descriptor and by relative names, since options cannot hold every path.
static bool lay_over(struct builder *builder, const char *path) {
    struct stat status;
    int lower = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (lower < 0)
        return false;
    const char *upper = text("upper-%u", ++builder->layers);
    const char *work = text("work-%u", builder->layers);
    bool is_laid = fstat(lower, &status) == 0 && mkdir(upper, 0700) == 0 &&
                   mkdir(work, 0700) == 0 && chmod(upper, status.st_mode | S_IRWXU) == 0 &&
                   mount("overlay", inside(builder, path), "overlay", 0,
                         text("lowerdir=/proc/self/fd/%d,upperdir=%s,workdir=%s,userxattr", lower,
                              upper, work)) == 0;
    close(lower);
    return is_laid;
}

static void show_folder(struct builder *builder, const char *path);

static bool is_of_system(const char *path) {
    for (size_t i = 0; i < GT_COUNT(system_folders); i++)
        if (text_is(path, system_folders[i]))
            return true;
    return false;
}

static void show_entry(struct builder *builder, const char *path) {
    struct stat status;
    char target[PATH_MAX] = "";
    if (lstat(path, &status) != 0 || text_is(path, builder->scratch))
        return;
    if (S_ISDIR(status.st_mode) && mkdir(inside(builder, path), 0755) == 0)
        (is_of_system(path) ? show_read_only : show_folder)(builder, path);
    else if (S_ISREG(status.st_mode) && write_file(inside(builder, path), ""))
        show_read_only(builder, path);
    else if (readlink(path, target, sizeof target - 1) > 0)
        require(builder, symlink(target, inside(builder, path)) == 0, "make a link");
}

static void rebuild(struct builder *builder, const char *path) {
    DIR *folder = opendir(either(path, "/"));
    for (const struct dirent *entry; folder && (entry = readdir(folder));)
        if (!text_is(entry->d_name, ".") && !text_is(entry->d_name, ".."))
            show_entry(builder, text("%s/%s", path, entry->d_name));
    if (folder)
        closedir(folder);
}

static void show_folder(struct builder *builder, const char *path) {
    if (has_mounts_inside(builder, path))
        rebuild(builder, path);
    else if (!lay_over(builder, path))
        show_read_only(builder, path);
}

// An overlay cannot copy a folder of another user's, and so nothing below one. The places that
// programs write to get their own.
static void open_for_writing(struct builder *builder, const char *given) {
    char path[PATH_MAX];
    if (given && realpath(given, path) && !text_is(path, "/") && !has_mounts_inside(builder, path))
        lay_over(builder, path);
}

static bool hide(const char *path) {
    return is_folder(path) ? mount("tmpfs", path, "tmpfs", MS_RDONLY, NULL) == 0
                           : bind_to("/dev/null", path);
}

static void arrange_devices(struct builder *builder) {
    if (mount("tmpfs", inside(builder, "/dev/shm"), "tmpfs", 0, "size=90%") == 0)
        rebuild(builder, "/dev/shm");
    for (size_t i = 0; i < GT_COUNT(device_files); i++) {
        texts files = list_folder("/dev", device_files[i]);
        EACH(file, files)
            require(builder, hide(inside(builder, *file)), "hide a device");
    }
}

// Launchers look up this machine's name, and expect to reach it.
static void start_loopback(struct builder *builder) {
    struct ifreq loopback = {.ifr_name = "lo", .ifr_flags = IFF_UP | IFF_LOOPBACK | IFF_RUNNING};
    int handle = socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    require(builder, ioctl(handle, SIOCSIFFLAGS, &loopback) == 0, "start the loopback interface");
    close(handle);
    char name[HOST_NAME_MAX + 1] = "";
    gethostname(name, sizeof name - 1);
    if (write_file(
            "hosts",
            text("127.0.0.1 localhost %s\n::1 localhost\n::ffff:127.0.0.1 localhost\n", name)))
        bind_to("hosts", inside(builder, "/etc/hosts"));
}

// The scratch folder itself may lie on an overlay, as in a container. Memory serves then.
static bool has_working_overlays(struct builder *builder) {
    const char *trial = text("%s/trial", builder->scratch);
    struct builder alone = {.root = ""};
    bool works = chdir(builder->scratch) == 0 && mkdir(trial, 0700) == 0 && lay_over(&alone, trial);
    builder->layers = alone.layers;
    return works && umount(trial) == 0;
}

const char *enter_overlay(const struct sandbox *sandbox) {
    char here[PATH_MAX];
    const char *problem = getcwd(here, sizeof here) ? enter_namespaces(sandbox->has_network)
                                                    : failed_to("find the working folder");
    if (problem)
        return problem;
    struct builder builder = {.scratch = sandbox->scratch,
                              .root = text("%s/root", sandbox->scratch),
                              .mounts = list_mounts()};
    if (!has_working_overlays(&builder) &&
        (mount("tmpfs", builder.scratch, "tmpfs", 0, "mode=700") != 0 ||
         !has_working_overlays(&builder)))
        return failed_to("mount an overlay");
    if (mkdir(builder.root, 0755) != 0 || mkdir("shared", 0700) != 0 ||
        !bind_to(builder.root, builder.root))
        return failed_to("make a new root");
    rebuild(&builder, "");
    arrange_devices(&builder);
    open_for_writing(&builder, getenv("HOME"));
    open_for_writing(&builder, getenv("TMPDIR"));
    open_for_writing(&builder, here);
    if (!sandbox->has_network)
        start_loopback(&builder);
    mkdir(inside(&builder, builder.scratch), 0700);
    require(&builder, bind_to("shared", inside(&builder, builder.scratch)), "mount");
    require(&builder, bind_to(sandbox->run_folder, inside(&builder, sandbox->run_folder)),
            "mount the run's folder");
    require(&builder, chroot(builder.root) == 0 && chdir(here) == 0, "enter the new root");
    return builder.problem;
}
