#include "core/cloud/cloud.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "core/cloud/site.h"

sf_cloud *sf_cloud_new(size_t count) {
    sf_cloud *cloud = calloc(1, sizeof *cloud);
    if (!cloud) return NULL;
    cloud->x = sf_arena_alloc(&cloud->memory, count, sizeof(float));
    cloud->y = sf_arena_alloc(&cloud->memory, count, sizeof(float));
    cloud->z = sf_arena_alloc(&cloud->memory, count, sizeof(float));
    if (!cloud->memory.failed) return cloud;
    sf_cloud_free(cloud);
    return NULL;
}

void sf_cloud_free(sf_cloud *cloud) {
    if (!cloud) return;
    sf_site_free(cloud->whole);
    sf_arena_release(&cloud->memory);
    free(cloud);
}

size_t sf_cloud_whole_count(const sf_cloud *cloud) {
    return cloud->whole ? sf_pieces_points(&cloud->whole->pieces) : cloud->count;
}

double sf_float_step(double size) {
    int exponent = 0;
    frexp(size, &exponent);
    return ldexp(1, exponent - FLT_MANT_DIG);
}
