#include "core/model/offers.h"

#include <stdatomic.h>

#include "core/base/parallel.h"
#include "core/base/task.h"
#include "core/base/vec.h"

/* An offer reaches half to one and a half edges, which spans the gaps that thinning leaves. */
static const double EDGE_PER_SPACING = 1.5;

enum {
    CUBES_OFFERED = 8,
    SLOTS_PER_POINT = 10, /* so the table cannot fill. Neighbours share their offers, and most slots stay free */
    CHUNK = 1 << 12,      /* points */
    AHEAD = 8,            /* points whose slots are fetched before they are needed */
};

typedef struct {
    const sf_cloud *cloud;
    const int32_t *labels;
    const sf_offers *offers;
} offering;

static void make_offer(const sf_offers *offers, uint64_t key, int32_t shape) {
    uint64_t offer = key << SF_OFFER_SHAPE_BITS | (uint64_t)shape;
    for (size_t slot = sf_cube_home(key, offers->capacity);; slot = sf_offers_after(offers, slot)) {
        uint64_t held = offers->slots[slot];
        if (held == 0 && atomic_compare_exchange_strong(&offers->slots[slot], &held, offer)) return;
        if (held == offer) return;
    }
}

static void find_cubes(const offering *work, size_t point, uint64_t keys[CUBES_OFFERED]) {
    const sf_offers *offers = work->offers;
    double half = EDGE_PER_SPACING * work->cloud->spacing / 2;
    sf_vec3 at = sf_add(work->cloud->origin, sf_cloud_point(work->cloud, point));
    uint64_t lowest = sf_cube_key(offers->grid, at.x - half, at.y - half, at.z - half);
    for (unsigned k = 0; k < CUBES_OFFERED; k++) {
        keys[k] = lowest + sf_cube_step(k & 1, k >> 1 & 1, k >> 2);
        __builtin_prefetch((const void *)&offers->slots[sf_cube_home(keys[k], offers->capacity)]);
    }
}

static sf_status offer_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const offering *work = context;
    uint64_t keys[AHEAD][CUBES_OFFERED];
    for (size_t first = chunk * CHUNK, end = sf_chunk_end(chunk, work->cloud->count, CHUNK); first < end;
         first += AHEAD) {
        size_t count = end - first < AHEAD ? end - first : AHEAD;
        for (size_t i = 0; i < count; i++) find_cubes(work, first + i, keys[i]);
        for (size_t i = 0; i < count; i++)
            for (int k = 0; k < CUBES_OFFERED && work->labels[first + i] >= 0; k++)
                make_offer(work->offers, keys[i][k], work->labels[first + i]);
    }
    return SF_OK;
}

sf_status sf_offers_make(sf_task *task, const sf_cloud *thinned, const sf_fit *fit, sf_arena *arena,
                         sf_offers *offers) {
    if (fit->shape_count >> SF_OFFER_SHAPE_BITS)
        return sf_fail(task, SF_TOO_LARGE, "%zu shapes are too many to label a thinned cloud with", fit->shape_count);
    *offers = (sf_offers){.grid = sf_grid_of(EDGE_PER_SPACING * thinned->spacing),
                          .capacity = SLOTS_PER_POINT * thinned->count};
    sf_status status = sf_cubes_table(task, arena, offers->capacity, &offers->slots);
    offering work = {thinned, fit->labels, offers};
    return status == SF_OK ? sf_parallel_for(task, sf_chunk_count(thinned->count, CHUNK), offer_chunk, &work) : status;
}
