#include "tests/support/import.h"

#include <check.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/file.h"
#include "core/base/vec.h"
#include "core/cloud/cache.h"

byte_string read_sample(const char *name) {
    char path[200];
    snprintf(path, sizeof path, "tests/core/formats/samples/%s", name);
    FILE *file = fopen(path, "rb");
    ck_assert_msg(file, "%s is missing: run the tests from the project's root", path);
    uint64_t size = 0;
    ck_assert_int_eq(sf_file_size(fileno(file), &size), SF_OK);
    byte_string bytes = {malloc(size + 1), size};
    ck_assert_int_eq(sf_file_read(fileno(file), 0, bytes.data, size), SF_OK);
    fclose(file);
    return bytes;
}

sf_vec3 sample_point(size_t i) {
    return (sf_vec3){(double)(i * 37 % 1001) / 1000, (double)(i * 91 % 2003) / 1000 - 1,
                     (double)(i * 53 % 307) / 1000 + 2};
}

static void read_cache(imported *file) {
    size_t count = file->info.points + file->info.dropped, next = 0;
    file->records = calloc(count, sizeof *file->records);
    sf_batch *batch = malloc(sizeof *batch);
    sf_cache cache;
    sf_cache_init(&cache, file->cache);
    ck_assert_int_eq(sf_cache_open(&cache), SF_OK);
    for (size_t chunk = 0; chunk < cache.chunk_count; chunk++) {
        ck_assert_int_eq(sf_cache_read(&cache, &cache.chunks[chunk], batch), SF_OK);
        for (size_t i = 0; i < batch->count; i++, next++) {
            file->records[next] = sf_batch_point(batch, i);
        }
    }
    sf_cache_release(&cache);
    free(batch);
}

imported import_with(const void *bytes, size_t size, sf_import_options options, int threads) {
    sf_pool *pool = threads > 1 ? sf_pool_new(threads) : NULL;
    sf_task *task = sf_task_new(pool);
    int source = memfd_create("source", 0);
    ck_assert_int_eq(sf_file_write(source, 0, bytes, size), SF_OK);
    imported file = {.cache = memfd_create("cache", 0)};
    file.status = sf_cloud_import(task, source, &options, file.cache, &file.info);
    snprintf(file.message, sizeof file.message, "%s", sf_task_message(task, file.status));
    if (file.status == SF_OK) read_cache(&file);
    close(source);
    sf_task_free(task);
    sf_pool_free(pool);
    return file;
}

imported import_text(const char *text) {
    return import_with(text, strlen(text), (sf_import_options){0}, 1);
}

imported import_sample(const char *name) {
    byte_string bytes = read_sample(name);
    imported file = import_with(bytes.data, bytes.size, (sf_import_options){0}, 3);
    free(bytes.data);
    return file;
}

imported import_points(const sf_vec3 *points, size_t count, sf_unit units) {
    byte_string bytes;
    FILE *out = open_memstream(&bytes.data, &bytes.size);
    fprintf(out, "ply\nformat binary_little_endian 1.0\nelement vertex %zu\n", count);
    fputs("property double x\nproperty double y\nproperty double z\nend_header\n", out);
    fwrite(points, sizeof *points, count, out);
    fclose(out);
    imported file = import_with(bytes.data, bytes.size, (sf_import_options){.units = units}, 3);
    free(bytes.data);
    return file;
}

void imported_free(imported *file) {
    close(file->cache);
    free(file->records);
}

sf_cloud *load_imported(const imported *file) {
    sf_task *task = sf_task_new(NULL);
    sf_cloud *cloud = NULL;
    ck_assert_int_eq(sf_cloud_load(task, &file->cache, 1, NULL, &cloud), SF_OK);
    sf_task_free(task);
    return cloud;
}

void assert_imported(const imported *file, uint64_t points, uint64_t dropped) {
    ck_assert_msg(file->status == SF_OK, "%s", file->message);
    ck_assert_uint_eq(file->info.points, points);
    ck_assert_uint_eq(file->info.dropped, dropped);
}

void assert_refused(imported file, sf_status status, const char *words) {
    ck_assert_msg(file.status == status && strstr(file.message, words), "wanted \"%s\", got status %d: %s", words,
                  file.status, file.message);
    imported_free(&file);
}

/* Check logs each assertion that passes, which is too slow for one on every point. */
void assert_near(sf_vec3 found, sf_vec3 expected, double tolerance) {
    if (sf_distance(found, expected) <= tolerance) return;
    ck_abort_msg("(%.17g, %.17g, %.17g) is not (%.17g, %.17g, %.17g)", found.x, found.y, found.z, expected.x,
                 expected.y, expected.z);
}
