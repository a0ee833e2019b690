#include "core/reconstruct/atlas.h"

enum { MOST_BEADS = 32 }; /* for each part; a longer one gets fatter beads, which keeps the atlas linear in the parts */

/* `hull` is the part without its outline, whose distances are exact only close by. */
static sf_status gather_below(const sf_tree *tree, const sf_node *node, const sf_part *part, const sf_part *hull,
                              double band, sf_indices *found) {
    sf_vec3 center = sf_box_centre(&node->box);
    double reach = sf_box_radius(&node->box) + band;
    if (fabs(sf_surface_distance(&hull->surface, center)) > reach || sf_part_beyond(hull, center) > reach) return SF_OK;
    sf_status status = SF_OK;
    for (int side = 0; side < 2 && node->children && status == SF_OK; side++)
        status = gather_below(tree, &tree->nodes[node->children + side], part, hull, band, found);
    for (uint32_t i = node->first; i < node->first + node->count && !node->children && status == SF_OK; i++) {
        sf_vec3 point = sf_tree_position(&tree->points[i]);
        if (fabs(sf_surface_distance(&part->surface, point)) <= band && sf_part_beyond(part, point) <= band)
            status = SF_PUSH(found, tree->points[i].index);
    }
    return status;
}

sf_status sf_balls_on_part(const sf_balls *balls, const sf_part *part, double band, sf_indices *found) {
    sf_part hull = *part;
    hull.outline = NULL;
    return balls->tree.count ? gather_below(&balls->tree, balls->tree.nodes, part, &hull, band, found) : SF_OK;
}

/* Beads cover a part along its length, each about as long as the part is wide. */
static int bead_count(const sf_part *part) {
    double width = 4 * sf_part_radius(part) + fabs(part->breadth[1] - part->breadth[0]);
    return (int)fmin(fmax(sf_part_length(part) / width, 1), MOST_BEADS);
}

static sf_part bead_of(const sf_part *part, int bead, int count) {
    sf_part stretch = *part;
    double step = (part->span[1] - part->span[0]) / count;
    stretch.span[0] = part->span[0] + bead * step, stretch.span[1] = stretch.span[0] + step;
    return stretch;
}

sf_status sf_atlas_build(sf_task *task, const sf_part *const *parts, size_t count, sf_arena *arena, sf_atlas *atlas) {
    uint32_t total = 0, made = 0;
    for (size_t p = 0; p < count; p++) total += parts[p] ? bead_count(parts[p]) : 0;
    sf_tree_point *points = sf_arena_alloc(arena, total, sizeof *points);
    float *radii = sf_arena_alloc(arena, total, sizeof *radii);
    atlas->parts = sf_arena_alloc(arena, total, sizeof *atlas->parts);
    if (arena->failed) return SF_NO_MEMORY;
    for (uint32_t p = 0; p < count; p++)
        for (int k = 0, beads = parts[p] ? bead_count(parts[p]) : 0; k < beads; k++, made++) {
            sf_part bead = bead_of(parts[p], k, beads);
            points[made] = sf_tree_point_at(sf_part_center(&bead), made);
            radii[made] = (float)sf_part_reach(&bead);
            atlas->parts[made] = p;
        }
    return sf_balls_build(task, points, radii, total, arena, &atlas->balls);
}

enum { RECENT = 256 };

typedef struct {
    const sf_atlas *atlas;
    sf_indices *found;
    uint32_t recent[RECENT]; /* one more than a part that was listed, by its remainder; it keeps most repeats from the
                                sort */
} listing;

static bool list_part(void *context, const sf_tree_point *ball) {
    listing *list = context;
    uint32_t part = list->atlas->parts[ball->index], *recent = &list->recent[part % RECENT];
    if (*recent == part + 1) return true;
    *recent = part + 1;
    return SF_PUSH(list->found, part) == SF_OK;
}

static int rising(const void *a, const void *b) {
    return (*(const uint32_t *)a > *(const uint32_t *)b) - (*(const uint32_t *)a < *(const uint32_t *)b);
}

sf_status sf_atlas_near_part(const sf_atlas *atlas, const sf_part *part, double reach, sf_indices *found) {
    listing list = {.atlas = atlas, .found = found};
    found->count = 0;
    for (int k = 0, beads = bead_count(part); k < beads; k++) {
        sf_part bead = bead_of(part, k, beads);
        if (!sf_balls_near(&atlas->balls, sf_part_center(&bead), sf_part_reach(&bead) + reach, list_part, &list))
            return SF_NO_MEMORY;
    }
    SF_SORT(found, rising);
    size_t kept = 0;
    for (size_t i = 0; i < found->count; i++)
        if (kept == 0 || found->items[i] != found->items[kept - 1]) found->items[kept++] = found->items[i];
    found->count = kept;
    return SF_OK;
}

sf_status sf_atlas_near_point(const sf_atlas *atlas, sf_vec3 point, double reach, sf_indices *found) {
    return sf_atlas_near_part(atlas, &(sf_part){.surface = {SF_SPHERE, point, {0, 0, 1}, {0}}}, reach, found);
}
