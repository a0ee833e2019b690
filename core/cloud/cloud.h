/* A cloud as fits see it: float32 columns about a double origin, which is the "local" frame. */
#ifndef SF_CLOUD_CLOUD_H
#define SF_CLOUD_CLOUD_H

#include "core/base/arena.h"
#include "core/base/vec.h"
#include "core/scanfit.h"

/* The points that one station saw: from `first` to before `end`. */
typedef struct {
    size_t first, end;
} sf_scan_span;

struct sf_cloud {
    size_t count;     /* at least 1 */
    float *x, *y, *z; /* finite, in file order */
    sf_vec3 origin;   /* near the median point, so that a stray one costs the others no precision */
    size_t records;   /* in the files, dropped ones included */
    uint32_t *record; /* each point's record, rising; NULL where point i is record i */
    sf_unit units;
    const sf_region *region; /* borrowed, and in the files' frame: nothing is known outside it. NULL for none */
    sf_vec3 *stations;       /* scanner positions, local */
    size_t station_count;
    sf_scan_span *scans; /* one for each station; NULL where the files did not give the stations */
    char crs[SF_CRS_SIZE];
    sf_warnings warnings; /* about the files; every model repeats them */
    sf_arena memory;      /* owns the arrays */

    /* Only of a thinned cloud. */
    double spacing;
    struct sf_site *whole; /* owned: where all of the points can be read */
    bool whole_is_sparse;  /* for sf_cloud_needs_units, which the copy would mislead */
};

/* An empty cloud with room for `count` points, or NULL if memory runs out. */
sf_cloud *sf_cloud_new(size_t count);

static inline sf_vec3 sf_cloud_point(const sf_cloud *cloud, size_t i) {
    return (sf_vec3){cloud->x[i], cloud->y[i], cloud->z[i]};
}

static inline size_t sf_cloud_record(const sf_cloud *cloud, size_t i) {
    return cloud->record ? cloud->record[i] : i;
}

/* Whether a point is in the region, or no further than `slack` from it along each of its axes. */
static inline bool sf_near_region(const sf_region *region, sf_vec3 point, double slack) {
    sf_vec3 local = sf_into_frame(&region->rotation, sf_sub(point, region->center));
    return (fabs(local.x) <= region->size[0] / 2 + slack) & (fabs(local.y) <= region->size[1] / 2 + slack) &
           (fabs(local.z) <= region->size[2] / 2 + slack);
}

/* Whether a local place is at least `depth` inside the cloud's region, or it has none. */
static inline bool sf_cloud_region_holds(const sf_cloud *cloud, sf_vec3 place, double depth) {
    return !cloud->region || sf_near_region(cloud->region, sf_add(cloud->origin, place), -depth);
}

/* How many points it stands for: more than it holds, if it is thinned. */
size_t sf_cloud_whole_count(const sf_cloud *cloud);

/* Whether it has no unit, and its points would lie more than 0.2 m apart if they were in metres. */
bool sf_cloud_needs_units(const sf_cloud *cloud);

/* The gap between neighbouring float32 values of about this size. */
double sf_float_step(double size);

#endif
