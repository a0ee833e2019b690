#include "core/cloud/sparse.h"

#include "core/base/parallel.h"
#include "core/base/simd.h"
#include "core/cloud/cloud.h"
#include "core/cloud/cubes.h"

/* Metres. No scan of pipes or boxes is sparser, so one that seems to be is in a smaller unit. */
static const float WIDEST_SPACING = 0.2F;

enum {
    PROBES = 31, /* points that vote, which makes the spacing a median */
    BLOCK = 1024,
};

SF_KERNEL static bool has_neighbour_in(const sf_cloud *cloud, size_t point, size_t first, size_t end) {
    const float *x = cloud->x, *y = cloud->y, *z = cloud->z;
    int found = 0;
#pragma omp simd reduction(| : found)
    for (size_t i = first; i < end; i++) {
        float dx = x[i] - x[point], dy = y[i] - y[point], dz = z[i] - z[point], squared = dx * dx + dy * dy + dz * dz;
        found |= (squared > 0) & (squared <= WIDEST_SPACING * WIDEST_SPACING);
    }
    return found;
}

/* Starts at the point's own place in the file, where a scan's neighbours are, so that it seldom reads far. */
static bool has_neighbour(const sf_cloud *cloud, size_t point) {
    size_t blocks = sf_chunk_count(cloud->count, BLOCK);
    for (size_t step = 0; step < blocks; step++) {
        size_t block = (point / BLOCK + step) % blocks;
        if (has_neighbour_in(cloud, point, block * BLOCK, sf_chunk_end(block, cloud->count, BLOCK))) return true;
    }
    return false;
}

bool sf_cloud_needs_units(const sf_cloud *cloud) {
    if (cloud->units != SF_UNIT_UNKNOWN) return false;
    if (cloud->whole) return cloud->whole_is_sparse;
    int votes[2] = {0};
    for (size_t probe = 0; votes[false] <= PROBES / 2 && votes[true] <= PROBES / 2; probe++)
        votes[has_neighbour(cloud, (2 * probe + 1) * cloud->count / (2 * PROBES))]++;
    return votes[false] > votes[true];
}

/* Points are sparse if most, not counting repeats, have a cube of twice the widest spacing to themselves. */
sf_status sf_pieces_are_sparse(sf_task *task, const sf_pieces *pieces, double spacing, bool *sparse) {
    sf_grid grids[2] = {sf_grid_of(2 * (double)WIDEST_SPACING), sf_grid_of(0)};
    double cubes[2] = {0};
    sf_status status = spacing > WIDEST_SPACING ? sf_cubes_count(task, pieces, grids, 2, cubes) : SF_OK;
    *sparse = cubes[0] > cubes[1] / 2;
    return status;
}
