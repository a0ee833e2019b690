#include "core/cuboids/bounds.h"

#include "core/base/parallel.h"

/* The space under a box is empty if it holds less than this share of the points on the box. */
static const double EMPTY = 0.02;
/* The standard error of a side that touches another box, as a share of the noise. */
static const double CONTACT_ERROR = 0.5;

/* A surface behind a side. */
typedef struct {
    double gap;
    sf_region rectangle;
    double noise, band;
    size_t points;
    bool seen;
} support;

static support on_panel(const sf_region *block, int side, const sf_panel *panel) {
    return (support){
        sf_gap_to(block, side, &panel->rectangle), panel->rectangle, panel->noise, panel->band, panel->points, true};
}

typedef struct {
    const sf_stage *stage;
    sf_cartons cartons;
    bool raster;
} bounding;

/* The nearest face of another box behind a side. */
static support face_behind(const bounding *work, const sf_carton *carton, const sf_region *block, int side) {
    support best = {.gap = INFINITY};
    sf_vec3 outward = sf_region_normal(block, side);
    for (size_t k = 0; k < carton->neighbours.count; k++) {
        const sf_carton *other = &work->cartons.items[carton->neighbours.items[k]];
        if (other == carton || other->population == 0) continue;
        sf_region neighbour = sf_region_of(&other->shown);
        for (int face = 0; face < SF_BOX_SIDES; face++) {
            sf_vec3 normal = sf_region_normal(&neighbour, face), *axis = neighbour.rotation.axis;
            if (sf_dot(normal, outward) > -SF_PARALLEL) continue;
            int u = (face + 1) % 3, v = (face + 2) % 3;
            sf_region rectangle = {sf_region_face_center(&neighbour, face),
                                   {neighbour.size[u], neighbour.size[v], 0},
                                   {{axis[u], axis[v], normal}}};
            double gap = sf_gap_to(block, side, &rectangle), noise = sf_box_noise(&other->shown);
            if (gap < best.gap && gap > -sf_contact_distance(carton, 0))
                best = (support){gap,
                                 rectangle,
                                 noise,
                                 0,
                                 (size_t)(other->population * other->shown.weight[face]) + 1,
                                 sf_box_sees(&other->shown, face)};
        }
    }
    return best;
}

/* What lies from `near` to `far` beyond a side. */
static sf_region prism_beyond(const sf_carton *carton, int side, double near, double far) {
    sf_region prism = sf_region_of(&carton->shown);
    sf_region_move_side(&prism, (side + 3) % SF_BOX_SIDES, -prism.size[side % 3] - near);
    sf_region_move_side(&prism, side, far);
    return prism;
}

static void widen(sf_region *prism, int axis, double margin) {
    prism->size[axis % 3] = fmax(prism->size[axis % 3] + 2 * margin, prism->size[axis % 3] / 2);
}

static void add_support(sf_carton *carton, const sf_region *block, int side, const support *below, double reach) {
    sf_backdrop *list = &carton->supports;
    if (list->count == SF_MOST_BACKDROPS) return;
    sf_vec3 normal = below->rectangle.rotation.axis[2];
    normal = sf_scale(normal, sf_dot(normal, sf_region_normal(block, side)) > 0 ? -1 : 1);
    double scale = carton->space.scale, offset = sf_dot(normal, sf_sub(below->rectangle.center, carton->space.center));
    list->slab[list->count] = (sf_slab){normal, offset / scale, reach / scale};
    list->noise[list->count] = below->noise / scale;
    list->members[list->count++].count = below->points;
}

static bool is_underside(const bounding *work, const sf_region *block, int side) {
    return -sf_dot(work->stage->up, sf_region_normal(block, side)) > SF_PARALLEL;
}

/* The points within a margin round a prism along a side's axis, from `inner` to `outer`. */
static size_t count_round(const sf_tree *tree, sf_region prism, int side, double inner, double outer) {
    sf_region core = prism;
    for (int k = 1; k < 3; k++) {
        widen(&core, side + k, inner);
        widen(&prism, side + k, outer);
    }
    return sf_points_within(tree, &prism) - sf_points_within(tree, &core);
}

/* Whether a box could hide the space down to a surface: no floor shows under it, and nothing lies round its foot or
 * below that. A lone top is spared the last two, since it has no foot and its sides may show a few points. */
static bool is_clear_below(const bounding *work, const sf_carton *carton, int side, const support *below) {
    const sf_tree *tree = &work->stage->scene->tree;
    double start = sf_contact_distance(carton, 0), margin = sf_carton_margin(carton),
           tolerance = carton->guess.tolerance;
    double end = below->gap - sf_contact_distance(carton, below->band);
    sf_region under = prism_beyond(carton, side, start, below->gap + 2 * below->noise);
    for (int k = 1; k < 3; k++) widen(&under, side + k, -margin);
    size_t count = sf_points_within(tree, &under);
    if (sf_box_spans(&carton->shown, side % 3)) {
        count += count_round(tree, prism_beyond(carton, side, start, end), side, -margin, tolerance);
        count += count_round(tree, prism_beyond(carton, side, -tolerance, fmin(start, end)), side, tolerance,
                             tolerance + margin);
    }
    return (double)count <= EMPTY * carton->population;
}

/* A box that rests on nothing has its foot hidden, or shows only its top. Takes it down to the next surface, and
 * returns the side; or -1. */
static int reach_down(const bounding *work, sf_carton *carton, const support behind[SF_BOX_SIDES]) {
    sf_region block = sf_region_of(&carton->shown);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        const support *below = &behind[side];
        bool foot = sf_box_spans(&carton->shown, side % 3) ? is_underside(work, &block, side) : side == SF_BEHIND_SEED;
        if (!foot || sf_box_sees(&carton->shown, side) || below->gap > SF_DEEPEST * sf_region_diagonal(&block) ||
            !is_clear_below(work, carton, side, below))
            continue;
        add_support(carton, &block, side, below, fabs(below->gap));
        return side;
    }
    return -1;
}

/* Lists the supports, and forgets the panels that are not among them. */
static void choose_supports(const bounding *work, sf_carton *carton, bool rests[SF_BOX_SIDES]) {
    sf_region block = sf_region_of(&carton->shown);
    support behind[SF_BOX_SIDES];
    bool stands = false;
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        int32_t *panel = &carton->rests_on[side];
        support plane = *panel < 0 ? (support){.gap = INFINITY} : on_panel(&block, side, &work->stage->panels[*panel]);
        behind[side] = face_behind(work, carton, &block, side);
        if (plane.gap < behind[side].gap)
            behind[side] = plane;
        else
            *panel = -1;
        bool open = carton->guess.covered[side] == 0 &&
                    (*panel >= 0 || is_underside(work, &block, side) || !sf_box_sees(&carton->shown, side));
        rests[side] = open && behind[side].gap < sf_contact_distance(carton, behind[side].band);
        if (!rests[side]) continue;
        bool upright = is_underside(work, &block, side);
        if (behind[side].seen)
            add_support(carton, &block, side, &behind[side], upright ? fabs(behind[side].gap) : behind[side].band);
        stands |= upright;
    }
    int foot = stands ? -1 : reach_down(work, carton, behind);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        rests[side] |= side == foot;
        if (!rests[side]) carton->rests_on[side] = -1;
    }
}

/* Whether the scan ends at a hidden side. With no camera to tell, it does if not even the floor shows beyond it. */
static bool is_cut(const bounding *work, const sf_carton *carton, const bool rests[SF_BOX_SIDES], int side) {
    sf_region block = sf_region_of(&carton->shown);
    if (!work->stage->view.framed) {
        double margin = sf_carton_margin(carton);
        sf_region beyond = prism_beyond(carton, side, margin, sf_region_diagonal(&block));
        for (int k = 1; k < 3; k++)
            widen(&beyond, side + k, rests[(side + k) % 3] || rests[(side + k) % 3 + 3] ? margin : -margin);
        return carton->supports.count > 0 && sf_points_within(&work->stage->scene->tree, &beyond) == 0;
    }
    for (int face = 0; face < SF_BOX_SIDES; face++) {
        sf_vec3 rim =
            sf_add(sf_region_face_center(&block, side), sf_sub(sf_region_face_center(&block, face), block.center));
        if (face % 3 != side % 3 && sf_box_sees(&carton->shown, face) &&
            sf_viewpoints_crop(&work->stage->view, rim, carton->guess.reach / 2))
            return true;
    }
    return false;
}

/* Boxes that touch share the points along their rims, and no count of points says how they should be shared. */
static void allow_for_contacts(const bounding *work, sf_carton *carton) {
    sf_region block = sf_region_of(&carton->shown);
    for (int side = 0; side < SF_BOX_SIDES; side++) {
        double *sigma = &carton->edges.sigma[side % 3];
        if (face_behind(work, carton, &block, side).gap < sf_contact_distance(carton, 0))
            *sigma = hypot(*sigma, CONTACT_ERROR * sf_box_noise(&carton->fit.box));
    }
}

static sf_status bound_carton(void *context, size_t index, int thread) {
    (void)thread;
    const bounding *work = context;
    sf_carton *carton = &work->cartons.items[index];
    if (carton->dropped) return SF_OK;
    bool rests[SF_BOX_SIDES], cut[SF_BOX_SIDES];
    choose_supports(work, carton, rests);
    carton->edges =
        sf_box_settle_edges(&carton->fit, carton->points, &carton->supports, carton->survey.warp, work->raster);
    allow_for_contacts(work, carton);
    sf_carton settled = *carton;
    sf_cartons_show((sf_cartons){&settled, 1});
    for (int side = 0; side < SF_BOX_SIDES; side++)
        cut[side] = !rests[side] && !sf_box_sees(&settled.shown, side) && is_cut(work, &settled, rests, side);
    for (int a = 0; a < 3; a++)
        if (cut[a] || cut[a + 3]) carton->edges.status[a] = SF_EDGE_LOWER_BOUND;
    /* A lone face needs a depth, and one that runs right through the picture is a belt or a shelf. */
    if (!sf_box_spans(&settled.shown, SF_SEED_SIDE))
        carton->dropped = !rests[SF_BEHIND_SEED] || (cut[0] && cut[3]) || (cut[1] && cut[4]) ||
                          settled.shown.size[SF_SEED_SIDE] < carton->guess.tolerance;
    return SF_OK;
}

sf_status sf_cartons_bound(sf_task *task, const sf_stage *stage, sf_cartons cartons) {
    const sf_cloud *cloud = stage->scene->cloud;
    bool raster = cartons.count > 0 && sf_sample_is_raster((sf_sample){cloud->x, cloud->y, cloud->z, cloud->count});
    bounding work = {stage, cartons, raster};
    sf_status status = sf_parallel_for(task, cartons.count, bound_carton, &work);
    sf_cartons_show(cartons);
    return status;
}
