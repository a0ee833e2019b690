/* Imports bytes as an upload would, and shows what the cache then holds. */
#ifndef TESTS_SUPPORT_IMPORT_H
#define TESTS_SUPPORT_IMPORT_H

#include "core/cloud/cloud.h"

typedef struct {
    char *data; /* from malloc */
    size_t size;
} byte_string;

typedef struct {
    sf_status status;
    char message[SF_MESSAGE_SIZE];
    sf_cloud_info info;
    int cache;
    sf_vec3 *records; /* exactly as cached; NaN where dropped */
} imported;

/* A file of tests/core/formats/samples. */
byte_string read_sample(const char *name);
/* The point that every sample has as its record `i`, before any pose or offset. */
sf_vec3 sample_point(size_t i);

imported import_with(const void *bytes, size_t size, sf_import_options options, int threads);
imported import_text(const char *text);
imported import_sample(const char *name);
/* As a PLY of doubles. */
imported import_points(const sf_vec3 *points, size_t count, sf_unit units);
void imported_free(imported *file);
/* Loads one cache, which must work. */
sf_cloud *load_imported(const imported *file);

void assert_imported(const imported *file, uint64_t points, uint64_t dropped);
/* Checks that the import failed with a message that holds `words`, and frees it. */
void assert_refused(imported file, sf_status status, const char *words);
void assert_near(sf_vec3 found, sf_vec3 expected, double tolerance);

#endif
