/* The libFuzzer target of every cloud reader. `--reader=ply`, say, keeps it to inputs that that reader gets. Whatever
 * imports must load, with the counts that the import gave. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include "core/base/file.h"
#include "core/cloud/cloud.h"
#include "core/formats/e57_pages.h"

int LLVMFuzzerInitialize(const int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Checksums would stop nearly every mutation at the door, so these two put them right. */

static void seal_e57(unsigned char *bytes, size_t size) {
    for (size_t page = 0; page + SF_E57_PAGE <= size; page += SF_E57_PAGE) {
        uint32_t checksum = sf_e57_checksum(bytes + page);
        memcpy(bytes + page + SF_E57_PAYLOAD, &checksum, sizeof checksum);
    }
}

static void seal_png(unsigned char *bytes, size_t size) {
    for (size_t chunk = 8; chunk + 12 <= size;) {
        uint32_t length;
        memcpy(&length, bytes + chunk, sizeof length);
        length = __builtin_bswap32(length);
        if (length > size - chunk - 12) return;
        uint32_t checksum = __builtin_bswap32((uint32_t)crc32(0, bytes + chunk + 4, length + 4));
        memcpy(bytes + chunk + 8 + length, &checksum, sizeof checksum);
        chunk += length + 12;
    }
}

/* Each is named for the suffix of its samples. */
static const struct reader {
    const char *name, *signature;
    void (*seal)(unsigned char *bytes, size_t size);
} READERS[] = {
    {"txt", "", NULL},       {"ply", "ply", NULL},       {"pcd", "# .PCD", NULL},       {"las", "LASF", NULL},
    {"laz", "LASF", NULL},   {"npy", "\x93NUMPY", NULL}, {"e57", "ASTM-E57", seal_e57}, {"png", "\x89PNG", seal_png},
    {"ptx", "4\n5\n", NULL}, {"gz", "\x1f\x8b", NULL},
};

static const struct reader *chosen = READERS;

int LLVMFuzzerInitialize(const int *argc, char ***argv) {
    static const char FLAG[] = "--reader=";
    for (int i = 1; i < *argc; i++) {
        if (strncmp((*argv)[i], FLAG, strlen(FLAG)) != 0) continue;
        const struct reader *end = READERS + sizeof READERS / sizeof *READERS;
        while (chosen < end && strcmp(chosen->name, (*argv)[i] + strlen(FLAG)) != 0) chosen++;
        if (chosen < end) continue;
        fprintf(stderr, "%s names no reader\n", (*argv)[i]);
        exit(EXIT_FAILURE);
    }
    return 0;
}

static void import_and_load(sf_task *task, int source, int cache) {
    sf_import_options options = {.intrinsics = {.fx = 500, .fy = 500}};
    sf_cloud_info info;
    sf_status status = sf_cloud_import(task, source, &options, cache, &info);
    if (status == SF_BAD_INPUT || status == SF_TOO_LARGE) return;
    if (status != SF_OK) abort();
    sf_cloud *cloud = NULL;
    status = sf_cloud_load(task, &cache, 1, NULL, &cloud);
    if (status == SF_BAD_INPUT && strstr(sf_task_message(task, status), "degrees")) return;
    if (status != SF_OK || cloud->count != info.points || cloud->records != info.points + info.dropped) abort();
    sf_cloud_free(cloud);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    size_t length = strlen(chosen->signature);
    if (size <= length || memcmp(data, chosen->signature, length) != 0) return 0;
    unsigned char *bytes = malloc(size);
    sf_task *task = sf_task_new(NULL);
    int source = memfd_create("source", 0), cache = memfd_create("cache", 0);
    if (!bytes || !task) abort();
    memcpy(bytes, data, size);
    if (chosen->seal) chosen->seal(bytes, size);
    if (sf_file_write(source, 0, bytes, size) != SF_OK) abort();
    import_and_load(task, source, cache);
    close(source);
    close(cache);
    sf_task_free(task);
    free(bytes);
    return 0;
}
