/* A libnvidia-ml.so.1 for the real pynvml binding. Its card is the folder $STUB_GPU: a file named by a live
 * process's id holds the MiB that it uses, and a few more files hold other readings. */
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned long long u64;
enum { OK = 0, NOT_SUPPORTED = 3, MIB = 1 << 20, RESERVED = 300 };
struct memory { unsigned version; u64 total, reserved, free, used; };
struct process { unsigned pid; u64 used; unsigned gpu_instance, compute_instance; };

static int reading(const char *name, u64 *value) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("STUB_GPU"), name);
    FILE *file = fopen(path, "r");
    if (!file) return NOT_SUPPORTED;
    int found = fscanf(file, "%llu", value);
    fclose(file);
    return found == 1 ? OK : NOT_SUPPORTED;
}

static unsigned processes(struct process *list) {
    unsigned count = 0;
    DIR *folder = opendir(getenv("STUB_GPU"));
    for (struct dirent *entry; count < 16 && (entry = readdir(folder));) {
        int pid = atoi(entry->d_name);
        u64 mib;
        if (pid > 0 && kill(pid, 0) == 0 && reading(entry->d_name, &mib) == OK)
            list[count++] = (struct process){pid, mib * MIB, 0, 0};
    }
    closedir(folder);
    return count;
}

int nvmlInitWithFlags(unsigned flags) { u64 code; return reading("init_error", &code) == OK ? code : OK; }
int nvmlShutdown(void) { return OK; }
const char *nvmlErrorString(int code) { return "stub error"; }
int nvmlDeviceGetCount_v2(unsigned *count) { *count = 1; return OK; }
int nvmlDeviceGetHandleByIndex_v2(unsigned index, void **handle) { *handle = (void *)1; return OK; }
int nvmlDeviceGetUUID(void *handle, char *uuid, unsigned size) { strncpy(uuid, "GPU-stub", size); return OK; }
int nvmlDeviceGetName(void *handle, char *name, unsigned size) { strncpy(name, "Stub 8GB", size); return OK; }
int nvmlDeviceGetCudaComputeCapability(void *handle, int *major, int *minor) { *major = 8; *minor = 6; return OK; }
int nvmlDeviceGetTotalEnergyConsumption(void *handle, u64 *energy) { return reading("millijoules", energy); }
int nvmlDeviceGetCurrentClocksEventReasons(void *handle, u64 *bits) { return reading("throttle", bits); }

int nvmlDeviceGetMemoryInfo_v2(void *handle, struct memory *memory) {
    struct process list[16];
    u64 total, used = 0;
    if (reading("total", &total) != OK) return NOT_SUPPORTED;
    reading("desktop", &used);
    used *= MIB;
    for (unsigned index = processes(list); index--;) used += list[index].used;
    *memory = (struct memory){memory->version, total * MIB, RESERVED * MIB, (total - RESERVED) * MIB - used, used};
    return OK;
}

int nvmlDeviceGetComputeRunningProcesses_v3(void *handle, unsigned *count, struct process *out) {
    struct process list[16];
    unsigned room = *count;
    *count = processes(list);
    if (*count > room) return 7; /* insufficient size */
    if (*count) memcpy(out, list, *count * sizeof *list);
    return OK;
}
