/* A random share of the records is loaded, so that memory follows the excerpt and not the site. Each cube of a grid
 * keeps its first point, at the edge that leaves a little more than is wanted, found by the secant method; the surplus
 * goes at random. Nothing is fitted to an excerpt, so it does without sf_winnow's slower care against bias. */
#include "core/cloud/excerpt.h"

#include <string.h>

#include "core/base/quantile.h"
#include "core/base/rng.h"
#include "core/cloud/cubes.h"

enum {
    /* Thinning can even out only as much as it has to choose from. */
    CANDIDATES_PER_POINT = 4,
    LEAST_CANDIDATES = 1 << 20,
    MAX_ROUNDS = 6, /* two or three usually do; repeated points may never reach the count */
    WIDTH_SAMPLE = 1024,
    BITS_PER_POINT = 32, /* a cube is one bit of a hash set, and about 2% are lost by sharing theirs */
};

/* Multiples of the number wanted: what a round aims at, and the most that ends the search. */
static const double AIM = 1.2, NEAR_ENOUGH = 1.5;

typedef struct {
    const sf_pieces *all;
    double share;
} lottery;

static sf_status read_winners(const void *context, size_t piece, sf_batch *batch) {
    const lottery *draw = context;
    sf_status status = draw->all->read(draw->all->context, piece, batch);
    sf_rng rng = sf_rng_stream(0, piece);
    for (size_t i = 0; status == SF_OK && i < batch->count; i++)
        batch->column[SF_X][i] = sf_rng_uniform(&rng) < draw->share ? batch->column[SF_X][i] : NAN;
    return status;
}

static sf_status load_candidates(sf_task *task, sf_pieces *all, size_t wanted, sf_cloud **candidates, size_t *total) {
    sf_status status = all->summarised ? SF_OK : sf_pieces_summarise(task, all);
    if (status != SF_OK) return status;
    *total = sf_pieces_points(all);
    lottery draw = {all, fmax(LEAST_CANDIDATES, CANDIDATES_PER_POINT * (double)wanted) / (double)*total};
    sf_pieces drawn = {.items = all->items, .count = all->count, .read = read_winners, .context = &draw};
    return sf_cloud_assemble(task, draw.share < 1 ? &drawn : all, "there is no point to show", candidates);
}

/* About the size of the scene, whatever strays it has. */
static double typical_width(const sf_cloud *cloud) {
    float distances[WIDTH_SAMPLE];
    for (size_t i = 0; i < WIDTH_SAMPLE; i++)
        distances[i] = (float)sf_norm(sf_cloud_point(cloud, i * cloud->count / WIDTH_SAMPLE));
    return 3 * (double)sf_quantile(distances, WIDTH_SAMPLE, 0.9);
}

typedef struct {
    uint32_t *points; /* rising */
    size_t count;
} choice;

static void first_in_each_cube(const sf_cloud *cloud, double edge, uint64_t *taken, size_t words, choice *kept) {
    sf_grid grid = sf_grid_of(edge);
    size_t count = 0;
    memset(taken, 0, words * sizeof *taken);
    for (size_t i = 0; i < cloud->count; i++) {
        uint64_t key = sf_hash(sf_cube_key(grid, cloud->x[i], cloud->y[i], cloud->z[i]));
        uint64_t *word = &taken[(key >> 32) * words >> 32], bit = 1ULL << (key >> 1 & 63);
        kept->points[count] = (uint32_t)i;
        count += !(*word & bit);
        *word |= bit;
    }
    kept->count = count;
}

/* The smallest choice found that has enough points; at worst, all. Its `points` are NULL if memory runs out. */
static choice thin_towards(sf_arena *arena, const sf_cloud *cloud, size_t wanted) {
    size_t words = wanted * BITS_PER_POINT / 64 + 1;
    uint64_t *taken = sf_arena_alloc(arena, words, sizeof *taken);
    choice best = {sf_arena_alloc(arena, cloud->count, sizeof(uint32_t)), cloud->count};
    choice tried = {sf_arena_alloc(arena, cloud->count, sizeof(uint32_t)), 0};
    if (arena->failed) return (choice){0};
    for (size_t i = 0; i < cloud->count; i++) best.points[i] = (uint32_t)i;
    double edge = typical_width(cloud) / sqrt((double)wanted), last_edge = 0, last_count = 0;
    for (int round = 0; round < MAX_ROUNDS && edge > 0 && (double)best.count > NEAR_ENOUGH * (double)wanted; round++) {
        first_in_each_cube(cloud, edge, taken, words, &tried);
        double count = (double)tried.count;
        if (tried.count >= wanted && tried.count < best.count) {
            choice spare = best;
            best = tried, tried = spare;
        }
        /* The count falls as this power of the edge: 2 on a surface, and less where points run out. */
        double power = round ? fmin(fmax(log(count / last_count) / log(last_edge / edge), 0.5), 3) : 2;
        last_edge = edge, last_count = count;
        edge *= pow(count / (AIM * (double)wanted), 1 / power);
    }
    return best;
}

/* Selection sampling, which keeps the order. */
static sf_status pick(const sf_cloud *cloud, choice offered, size_t wanted, sf_cloud **excerpt) {
    size_t count = wanted < offered.count ? wanted : offered.count;
    sf_cloud *copy = sf_cloud_new(count);
    if (copy) copy->record = sf_arena_alloc(&copy->memory, count, sizeof *copy->record);
    if (!copy || !copy->record) {
        sf_cloud_free(copy);
        return SF_NO_MEMORY;
    }
    sf_rng rng = sf_rng_stream(1, 0);
    for (size_t i = 0; copy->count < count; i++) {
        if (sf_rng_below(&rng, offered.count - i) >= count - copy->count) continue;
        size_t from = offered.points[i], to = copy->count++;
        copy->x[to] = cloud->x[from], copy->y[to] = cloud->y[from], copy->z[to] = cloud->z[from];
        copy->record[to] = (uint32_t)sf_cloud_record(cloud, from);
    }
    copy->origin = cloud->origin;
    copy->records = cloud->records;
    *excerpt = copy;
    return SF_OK;
}

sf_status sf_site_excerpt(sf_task *task, sf_site *site, size_t wanted, sf_cloud **excerpt, size_t *total) {
    sf_cloud *candidates = NULL;
    sf_status status = load_candidates(task, &site->pieces, wanted, &candidates, total);
    if (status != SF_OK) return status;
    sf_arena arena = {0};
    choice thinned = thin_towards(&arena, candidates, wanted < candidates->count ? wanted : candidates->count);
    status = thinned.points ? pick(candidates, thinned, wanted, excerpt) : SF_NO_MEMORY;
    sf_arena_release(&arena);
    sf_cloud_free(candidates);
    return status;
}
