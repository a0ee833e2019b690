#include "core/cuboids/supports.h"

#include "core/base/parallel.h"

/* A panel with this share of its points on boxes is made of their faces. */
static const double PART_OF_BOX = 0.35;
/* A surface bounds a side only if it has this share of that side's area. */
static const double LEAST_SUPPORT = 0.3;

/* What the boxes make of a panel. */
typedef struct {
    double share;    /* of its points that lie on them */
    size_t touching; /* how many do */
} use;

typedef struct {
    const sf_stage *stage;
    sf_cartons cartons;
    sf_balls index;
} listing;

static sf_status list_nearby(void *context, size_t index, int thread) {
    (void)thread;
    const listing *work = context;
    sf_carton *carton = &work->cartons.items[index];
    const sf_region *block = &carton->guess.block;
    double margin = SF_DEEPEST * sf_region_diagonal(block);
    carton->neighbours = sf_nearby(&work->index, block, margin, &carton->memory);
    carton->panels = sf_nearby(&work->stage->panel_index, block, margin, &carton->memory);
    return carton->memory.failed ? SF_NO_MEMORY : SF_OK;
}

static void add_uses(const sf_stage *stage, const sf_carton *carton, use *uses) {
    const sf_partition *partition = &stage->scene->partition;
    for (const uint32_t *p = carton->panels.items; p < carton->panels.items + carton->panels.count; p++) {
        const sf_panel *panel = &stage->panels[*p];
        if (panel->backdrop)
            uses[*p].touching +=
                sf_region_gap(&carton->guess.block, &panel->rectangle) < sf_contact_distance(carton, panel->band);
        else if (sf_blocks_are_near(&carton->guess.block, &panel->rectangle, carton->guess.tolerance))
            uses[*p].share += sf_guess_share_of(&carton->guess, partition, &partition->patches[panel->patch]);
    }
}

/* The nearest panel behind a side, or -1. */
static int32_t panel_behind(const sf_stage *stage, const use *uses, const sf_carton *carton, int side) {
    const sf_region *block = &carton->guess.block;
    int32_t nearest = -1;
    double least = SF_DEEPEST * sf_region_diagonal(block);
    for (const uint32_t *p = carton->panels.items; p < carton->panels.items + carton->panels.count; p++) {
        const sf_region *rectangle = &stage->panels[*p].rectangle;
        if (uses[*p].share > PART_OF_BOX) continue;
        double gap = sf_gap_to(block, side, rectangle);
        if (gap >= least || gap < -fmin(sf_contact_distance(carton, 0), block->size[side % 3] / 2) ||
            sf_region_face_area(rectangle, 2) < LEAST_SUPPORT * sf_region_face_area(block, side))
            continue;
        least = gap;
        nearest = (int32_t)*p;
    }
    return nearest;
}

/* Returns whether that set a panel aside. */
static bool rest(sf_stage *stage, const use *uses, sf_carton *carton) {
    bool any = false;
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        int32_t p = carton->rests_on[side] =
            carton->guess.covered[side] > 0 ? -1 : panel_behind(stage, uses, carton, side);
        if (p < 0 || stage->panels[p].aside ||
            sf_gap_to(&carton->guess.block, side, &stage->panels[p].rectangle) >=
                sf_contact_distance(carton, stage->panels[p].band))
            continue;
        sf_stage_set_aside(stage, (size_t)p);
        any = true;
    }
    return any;
}

/* The normal of the floor or wall that most boxes touch, or else of the widest. */
static sf_vec3 upward(const sf_stage *stage, const use *uses, sf_cartons cartons) {
    const sf_panel *floor = NULL;
    for (size_t p = 0; p < stage->panel_count; p++)
        if (stage->panels[p].backdrop && (!floor || uses[p].touching > uses[floor - stage->panels].touching))
            floor = &stage->panels[p];
    if (!floor) return (sf_vec3){0};
    sf_vec3 normal = floor->rectangle.rotation.axis[2];
    double height = 0;
    for (const sf_carton *carton = cartons.items; carton < cartons.items + cartons.count; carton++)
        height += sf_dot(sf_sub(carton->guess.block.center, floor->rectangle.center), normal);
    return sf_scale(normal, height < 0 ? -1 : 1);
}

sf_status sf_cartons_find_supports(sf_task *task, sf_stage *stage, sf_cartons cartons) {
    sf_arena arena = {0};
    listing work = {.stage = stage, .cartons = cartons};
    use *uses = sf_arena_zeroed(&arena, stage->panel_count, sizeof *uses);
    sf_status status =
        sf_index_blocks(task, &cartons.items->guess.block, cartons.count, sizeof(sf_carton), &arena, &work.index);
    if (status == SF_OK) status = sf_parallel_for(task, cartons.count, list_nearby, &work);
    bool any = false;
    for (size_t i = 0; i < cartons.count && status == SF_OK; i++) add_uses(stage, &cartons.items[i], uses);
    for (size_t i = 0; i < cartons.count && status == SF_OK; i++) any |= rest(stage, uses, &cartons.items[i]);
    if (status == SF_OK) stage->up = upward(stage, uses, cartons);
    sf_arena_release(&arena);
    return any ? sf_stage_label(stage) : status;
}
