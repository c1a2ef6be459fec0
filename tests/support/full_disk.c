/* Preloaded into labbench. While the file $DISK_FULL exists, the folder that holds it acts as a full disk: a write
   that would make a file in it longer fails with ENOSPC. Filling a real disk would need the right to mount one. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static int has_no_room(int descriptor, off64_t end) {
    const char *marker = getenv("DISK_FULL");
    char link[64], path[PATH_MAX] = {0};
    struct stat file;
    if (!marker || access(marker, F_OK) || fstat(descriptor, &file) || end <= file.st_size) return 0;
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    if (readlink(link, path, sizeof path - 1) < 0 || strncmp(path, marker, strrchr(marker, '/') - marker + 1)) return 0;
    errno = ENOSPC;
    return 1;
}

ssize_t pwrite64(int descriptor, const void *bytes, size_t count, off64_t offset) {
    return has_no_room(descriptor, offset + count) ? -1 : syscall(SYS_pwrite64, descriptor, bytes, count, offset);
}

ssize_t write(int descriptor, const void *bytes, size_t count) {
    off64_t offset = lseek64(descriptor, 0, fcntl(descriptor, F_GETFL) & O_APPEND ? SEEK_END : SEEK_CUR);
    return offset >= 0 && has_no_room(descriptor, offset + count) ? -1 : syscall(SYS_write, descriptor, bytes, count);
}
