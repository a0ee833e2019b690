#include "core/reconstruct/assembly.h"

#include "core/base/parallel.h"
#include "core/base/quantile.h"
#include "core/index/members.h"
#include "core/reconstruct/split.h"
#include "core/segment/evidence.h"

enum {
    FIT_BLOCKS = 4,       /* more points would hardly move the surface */
    FEWEST_FITTED = 12,   /* points; fewer can be met by any surface */
    FEWEST_KEPT = 3,      /* points; a piece with fewer dies */
    FIT_STEPS = 8,        /* of the solver, whose start may be a design that is centimetres off */
    CHUNK_SIZE = 1 << 14, /* points for each parallel item */
};

/* Of a point's reach. The sketch thins planes unevenly, so their points reach further, within the plane's bounds. */
static const float PLANE_PER_REACH = 1.3F;
/* Times the noise. Dents and lagging stay below it; a casting that is only roughly round does not. */
static const double ROUGHEST_PIPE = 3.5;

/* A stray point's neighbours are far away, but it stands for no surface. */
static void size_discs(const sf_assembly *assembly, float *radii) {
    static const double FINE = 0.1; /* the quantile of all reaches that a stray's is cut to */
    const sf_graph *graph = assembly->graph;
    float reaches[SF_BLOCK];
    size_t taken = graph->count < SF_BLOCK ? graph->count : SF_BLOCK;
    for (size_t k = 0; k < taken; k++) reaches[k] = graph->locales[k * graph->count / taken].reach;
    float fine = sf_quantile(reaches, taken, FINE);
    for (size_t i = 0; i < graph->count; i++) {
        bool stray = assembly->owners[i] == SF_CLUTTER;
        bool on_plane = !stray && assembly->partition->patches[assembly->owners[i]].surface.type == SF_PLANE;
        radii[i] = (on_plane ? PLANE_PER_REACH : SF_DISC_PER_REACH) *
                   (stray ? sf_minf(graph->locales[i].reach, fine) : graph->locales[i].reach);
    }
}

sf_status sf_assembly_init(sf_scene *scene, sf_assembly *assembly) {
    const sf_partition *partition = &scene->partition;
    const sf_graph *graph = partition->graph;
    *assembly = (sf_assembly){.task = partition->task,
                              .cloud = scene->cloud,
                              .graph = graph,
                              .partition = partition,
                              .noise = partition->noise,
                              .owners = partition->labels,
                              .members = partition->members};
    sf_arena *arena = &assembly->memory;
    sf_tree_point *points = sf_arena_alloc(arena, graph->count, sizeof *points);
    float *radii = sf_arena_alloc(arena, graph->count, sizeof *radii);
    assembly->energies = sf_arena_zeroed(arena, graph->count, sizeof(float));
    if (arena->failed) return SF_NO_MEMORY;
    for (uint32_t i = 0; i < graph->count; i++) points[i] = graph->points[i], points[i].index = i;
    size_discs(assembly, radii);
    sf_status status = sf_balls_build(assembly->task, points, radii, graph->count, arena, &assembly->points);
    for (size_t p = 0; p < partition->count && status == SF_OK; p++) {
        const sf_patch *patch = &partition->patches[p];
        sf_part part = {.surface = patch->surface, .zero = sf_frame_about(patch->surface.axis).axis[0]};
        status =
            SF_PUSH(&assembly->pieces,
                    (sf_piece){.part = part, .sigma = patch->sigma, .design = SF_NONE, .stale = true, .heir = SF_NONE});
    }
    return status == SF_OK ? sf_assembly_settle(assembly) : status;
}

void sf_assembly_release(sf_assembly *assembly) {
    free(assembly->pieces.items);
    free(assembly->joints.items);
    sf_arena_release(&assembly->memory);
}

const sf_part **sf_assembly_parts(const sf_assembly *assembly, bool (*wanted)(const sf_piece *piece)) {
    const sf_part **parts = malloc((assembly->pieces.count + 1) * sizeof(sf_part *));
    for (size_t p = 0; parts && p < assembly->pieces.count; p++)
        parts[p] = wanted(&assembly->pieces.items[p]) ? &assembly->pieces.items[p].part : NULL;
    return parts;
}

sf_status sf_assembly_atlas(const sf_assembly *assembly, bool (*wanted)(const sf_piece *piece), sf_arena *arena,
                            sf_atlas *atlas) {
    const sf_part **parts = sf_assembly_parts(assembly, wanted);
    sf_status status =
        parts ? sf_atlas_build(assembly->task, parts, assembly->pieces.count, arena, atlas) : SF_NO_MEMORY;
    free(parts);
    return status;
}

bool sf_faces_like(const sf_assembly *assembly, const sf_part *part, uint32_t point) {
    static const double LEAST_COSINE = 0.7; /* 45 degrees: halfway to a face that crosses it squarely */
    static const double WIDEST_REACH = 1.5; /* radii; neighbours that reach further round a tube give no normal */
    const sf_graph *graph = assembly->graph;
    const sf_locale *locale = &graph->locales[point];
    bool too_thin = part->surface.type != SF_PLANE && locale->reach > WIDEST_REACH * sf_part_radius(part);
    return locale->thickness >= SF_TRUSTED_THICKNESS || too_thin ||
           fabs(sf_dot(sf_graph_normal(graph, point), sf_part_normal(part, sf_graph_point(graph, point)))) >=
               LEAST_COSINE;
}

double sf_assembly_fit(const sf_assembly *assembly, sf_part *part, const uint32_t *points, size_t count,
                       double *radius_sigma) {
    sf_block blocks[FIT_BLOCKS];
    if (count < FEWEST_FITTED) return assembly->noise;
    size_t block_count = sf_graph_sample(assembly->graph, points, count, FIT_BLOCKS, blocks);
    sf_surface surface = part->surface;
    double least = sf_least_sigma(assembly->noise),
           sigma = sf_surface_refine(&surface, blocks, block_count, least, FIT_STEPS).sigma;
    if (radius_sigma && surface.type != SF_PLANE)
        *radius_sigma = sf_surface_radius_sigma(&surface, blocks, block_count, least);
    sf_part_refit(part, &surface);
    return fmax(sigma, assembly->noise);
}

bool sf_assembly_prefers(const sf_assembly *assembly, const sf_piece *piece, const sf_part *fitted,
                         const sf_part *given) {
    static const double LEAST_GAIN = 0.04; /* for each point: an error of 0.6 standard deviations */
    size_t taken = piece->count < FIT_BLOCKS * SF_BLOCK ? piece->count : FIT_BLOCKS * SF_BLOCK;
    double gain = 0;
    for (size_t k = 0; k < taken; k++) {
        sf_vec3 point = sf_graph_point(assembly->graph, assembly->members[piece->first + k * piece->count / taken]);
        gain += sf_minf(sf_point_energy(sf_part_distance(given, point), piece->sigma, 0), 0) -
                sf_minf(sf_point_energy(sf_part_distance(fitted, point), piece->sigma, 0), 0);
    }
    return gain > LEAST_GAIN * (double)taken + sf_surface_dof(fitted->surface.type);
}

/* The design says where a pipe ends, so as an heir it takes no point that lies far off, as past a valve. */
static int32_t heir_of(const sf_assembly *assembly, uint32_t point) {
    const sf_piece *pieces = assembly->pieces.items;
    int32_t owner = assembly->owners[point];
    if (owner < 0 || !pieces[owner].dead) return owner;
    while (owner >= 0 && pieces[owner].dead) owner = pieces[owner].heir;
    if (owner < 0 || !sf_is_designed_cylinder(&pieces[owner])) return owner;
    const sf_part *pipe = &pieces[owner].part;
    bool is_near = sf_part_beyond(pipe, sf_graph_point(assembly->graph, point)) <= SF_OVERRUN * sf_part_radius(pipe);
    return is_near ? owner : SF_CLUTTER;
}

static sf_status bequeath_chunk(void *context, size_t chunk, int thread) {
    (void)thread;
    const sf_assembly *assembly = context;
    for (size_t i = chunk * CHUNK_SIZE, end = sf_chunk_end(chunk, assembly->graph->count, CHUNK_SIZE); i < end; i++)
        assembly->owners[i] = heir_of(assembly, (uint32_t)i);
    return SF_OK;
}

typedef struct {
    const sf_assembly *assembly;
    uint32_t *starts; /* of each piece's members */
} census;

static sf_status count_piece(void *context, size_t index, int thread) {
    (void)thread;
    const census *work = context;
    const sf_assembly *assembly = work->assembly;
    sf_piece *piece = &assembly->pieces.items[index];
    uint32_t first = work->starts[index], end = work->starts[index + 1];
    double energy = 0;
    for (uint32_t m = first; m < end; m++) energy += assembly->energies[assembly->members[m]];
    piece->energy.data = energy;
    piece->dead |= end - first < FEWEST_KEPT;
    piece->first = first;
    piece->count = piece->dead ? 0 : end - first;
    return SF_OK;
}

/* Passes the points of the dead on to their heirs, lists each piece's points and sums their energies. */
static sf_status regroup(sf_assembly *assembly) {
    sf_task *task = assembly->task;
    size_t points = assembly->graph->count, count = assembly->pieces.count;
    census work = {assembly, malloc((count + 1) * sizeof(uint32_t))};
    sf_status status = work.starts ? sf_parallel_for(task, sf_chunk_count(points, CHUNK_SIZE), bequeath_chunk, assembly)
                                   : SF_NO_MEMORY;
    if (status == SF_OK)
        status = sf_list_members(task, assembly->owners, points, count, work.starts, assembly->members);
    if (status == SF_OK) status = sf_parallel_for(task, count, count_piece, &work);
    free(work.starts);
    return status;
}

/* The data win: a held surface is let go where a free one fits better by more than chance and a rounding of form. A
 * pipe is let go as soon as its points can measure it. */
static bool must_let_go(const sf_assembly *assembly, const sf_piece *piece, const sf_part *free_fit,
                        double radius_sigma) {
    static const double MEASURABLE = 0.02; /* of the radius */
    sf_shape_type type = piece->part.surface.type;
    if (piece->count < FEWEST_FITTED) return false;
    if (!piece->rigid &&
        (type == SF_PLANE || (type == SF_CYLINDER && radius_sigma < MEASURABLE * sf_part_radius(free_fit))))
        return true;
    return sf_assembly_prefers(assembly, piece, free_fit, &piece->part);
}

/* By the mean of the directions from the centre line to the points. That is 0.79 long on a pipe seen from one side. */
static bool is_shallow(const sf_assembly *assembly, const sf_piece *tube) {
    enum { PROBES = 64 };
    static const double LONGEST_MEAN = 0.92; /* an arc of 80 degrees */
    const sf_surface *surface = &tube->part.surface;
    if (sf_part_is_bend(&tube->part) && surface->size[1] < surface->size[0]) return true;
    sf_vec3 sum = {0};
    for (size_t k = 0; k < PROBES; k++) {
        sf_vec3 point = sf_graph_point(assembly->graph, assembly->members[tube->first + k * tube->count / PROBES]);
        sf_section section = sf_part_section(&tube->part, sf_part_along(&tube->part, point));
        sf_vec3 outward = sf_normalize(sf_sub(point, section.center)),
                across = sf_part_is_bend(&tube->part) ? surface->axis : tube->part.zero;
        sum = sf_add(sum, (sf_vec3){sf_dot(outward, across), sf_dot(outward, sf_cross(across, section.direction)), 0});
    }
    return sf_norm(sum) > LONGEST_MEAN * PROBES;
}

static sf_status refit_piece(void *context, size_t index, int thread) {
    (void)thread;
    const sf_assembly *assembly = context;
    sf_piece *piece = &assembly->pieces.items[index];
    const uint32_t *members = assembly->members + piece->first;
    if (piece->dead || !piece->stale) return SF_OK;
    sf_part fitted = piece->part;
    double radius_sigma = sf_part_radius(&fitted),
           sigma = sf_assembly_fit(assembly, &fitted, members, piece->count, &radius_sigma);
    /* Sigma never rises: a wider band would take in more strays, which would widen it again. */
    piece->held = piece->held && !must_let_go(assembly, piece, &fitted, radius_sigma);
    if (!piece->held)
        piece->part = fitted, piece->sigma = fmin(sigma, piece->sigma), piece->radius_sigma = radius_sigma;
    if (!piece->held || (!piece->rigid && fitted.surface.type == SF_CYLINDER))
        sf_part_bound(&piece->part, assembly->graph->points, members, piece->count);
    bool rough = piece->sigma > ROUGHEST_PIPE * sf_assembly_noise_at(assembly, members[0]);
    piece->doubtful = !piece->held && sf_part_is_tube(&piece->part) && (rough || is_shallow(assembly, piece));
    return SF_OK;
}

sf_status sf_assembly_join(sf_assembly *assembly) {
    sf_piece *pieces = assembly->pieces.items;
    const sf_part **parts = sf_assembly_parts(assembly, sf_is_pipework);
    sf_status status = parts ? sf_find_joints(assembly->task, parts, assembly->pieces.count, SF_BAND * assembly->noise,
                                              &assembly->joints)
                             : SF_NO_MEMORY;
    free(parts);
    for (size_t p = 0; p < assembly->pieces.count; p++)
        pieces[p].joined[0] = pieces[p].joined[1] = SF_NONE, pieces[p].energy.topology = 0;
    for (size_t j = 0; j < assembly->joints.count && status == SF_OK; j++) {
        const sf_joint *joint = &assembly->joints.items[j];
        for (int k = 0; k < 2; k++) {
            sf_piece *piece = &pieces[joint->part[k]];
            int end = joint->end[k];
            piece->energy.topology += joint->energy;
            if (end == SF_NONE) continue;
            piece->joined[end] = (int32_t)joint->part[!k];
            bool keeps_length = (joint->at[k] - piece->part.span[!end]) * (end ? 1 : -1) > 0;
            if (piece->rigid || joint->kind == SF_CONTACT || !keeps_length) continue;
            sf_vec3 before = sf_part_end(&piece->part, end).center;
            piece->part.span[end] = joint->at[k];
            piece->stale |= sf_distance(before, sf_part_end(&piece->part, end).center) > assembly->noise;
        }
    }
    for (size_t p = 0; p < assembly->pieces.count; p++)
        if (sf_is_loose(&pieces[p])) pieces[p].energy.topology += sf_loose_energy(&pieces[p].part);
    return status;
}

static sf_status measure_piece(void *context, size_t index, int thread) {
    (void)thread;
    const sf_assembly *assembly = context;
    const sf_piece *piece = &assembly->pieces.items[index];
    double roughness = sf_roughness(piece->sigma, assembly->noise);
    for (size_t m = piece->first; piece->stale && m < piece->first + piece->count; m++) {
        uint32_t point = assembly->members[m];
        double distance = sf_part_distance(&piece->part, sf_graph_point(assembly->graph, point));
        assembly->energies[point] = sf_minf(sf_point_energy(distance, piece->sigma, roughness), 0);
        if (distance > SF_WIDEST_BAND * piece->sigma) assembly->owners[point] = SF_CLUTTER;
    }
    return SF_OK;
}

typedef struct {
    const sf_assembly *assembly;
    sf_ranking *bids; /* for each piece: points, each with its energy there */
} auction;

/* What a bid for a point must beat. It only falls as bids are granted. */
static double energy_of(const sf_assembly *assembly, uint32_t point) {
    return sf_owner(assembly, point) ? assembly->energies[point] : 0;
}

/* Lists the points that a stale piece explains better than their owners do. */
static sf_status list_bids(void *context, size_t index, int thread) {
    (void)thread;
    const auction *sale = context;
    const sf_assembly *assembly = sale->assembly;
    sf_piece *piece = &assembly->pieces.items[index];
    /* A free plane's rectangle, or a whole sphere, may hold much that is not its own. */
    piece->stale &= sf_is_pipework(piece) || (!piece->dead && piece->held);
    if (!piece->stale) return SF_OK;
    double roughness = sf_roughness(piece->sigma, assembly->noise);
    sf_indices near = {0};
    sf_status status = sf_balls_on_part(&assembly->points, &piece->part, SF_BAND * piece->sigma, &near);
    for (size_t i = 0; i < near.count && status == SF_OK; i++) {
        uint32_t point = near.items[i];
        if (assembly->owners[point] == (int32_t)index) continue;
        float energy = sf_point_energy(sf_part_distance(&piece->part, sf_graph_point(assembly->graph, point)),
                                       piece->sigma, roughness);
        if (energy < energy_of(assembly, point) && sf_faces_like(assembly, &piece->part, point))
            status = SF_PUSH(&sale->bids[index], (sf_ranked){energy, point});
    }
    free(near.items);
    return status;
}

/* The piece stays stale if it gains many points. */
static void grant_bids(sf_assembly *assembly, size_t index, const sf_ranking *bids) {
    enum { STALE_SHARE = 32 };                /* one point in this many */
    static const double CLEARLY_BETTER = 0.3; /* or two fits of one surface would each get half of its points */
    sf_piece *piece = &assembly->pieces.items[index];
    size_t gained = 0;
    for (size_t i = 0; i < bids->count; i++) {
        sf_ranked bid = bids->items[i];
        const sf_piece *owner = sf_owner(assembly, bid.index);
        double handicap = owner && owner->part.surface.type == piece->part.surface.type ? CLEARLY_BETTER : 0;
        if (bid.key + handicap >= energy_of(assembly, bid.index)) continue;
        assembly->owners[bid.index] = (int32_t)index;
        assembly->energies[bid.index] = (float)bid.key;
        gained++;
    }
    piece->stale = gained * STALE_SHARE > piece->count;
}

static sf_status attract_points(sf_assembly *assembly) {
    size_t count = assembly->pieces.count;
    auction sale = {assembly, calloc(count + 1, sizeof(sf_ranking))};
    if (!sale.bids) return SF_NO_MEMORY;
    sf_status status = sf_parallel_for(assembly->task, count, list_bids, &sale);
    for (size_t p = 0; p < count; free(sale.bids[p++].items)) grant_bids(assembly, p, &sale.bids[p]);
    free(sale.bids);
    return status;
}

sf_status sf_assembly_settle(sf_assembly *assembly) {
    bool split = false;
    sf_status status = regroup(assembly);
    if (status == SF_OK) status = sf_split_remainders(assembly, &split);
    if (status == SF_OK && split) status = regroup(assembly);
    if (status == SF_OK) status = sf_parallel_for(assembly->task, assembly->pieces.count, refit_piece, assembly);
    if (status == SF_OK) status = sf_assembly_join(assembly);
    if (status == SF_OK) status = sf_parallel_for(assembly->task, assembly->pieces.count, measure_piece, assembly);
    if (status == SF_OK) status = attract_points(assembly);
    return status == SF_OK ? regroup(assembly) : status;
}

sf_status sf_assembly_compact(sf_assembly *assembly) {
    sf_status status = regroup(assembly);
    if (status != SF_OK) return status;
    int32_t *places = malloc((assembly->pieces.count + 1) * sizeof *places), kept = 0;
    if (!places) return SF_NO_MEMORY;
    for (size_t p = 0; p < assembly->pieces.count; p++) {
        sf_piece piece = assembly->pieces.items[p];
        places[p] = piece.dead ? SF_CLUTTER : kept;
        piece.heir = piece.joined[0] = piece.joined[1] = SF_NONE;
        if (!piece.dead) assembly->pieces.items[kept++] = piece;
    }
    for (size_t i = 0; i < assembly->graph->count; i++)
        if (assembly->owners[i] >= 0) assembly->owners[i] = places[assembly->owners[i]];
    assembly->pieces.count = (size_t)kept;
    assembly->joints.count = 0;
    free(places);
    return SF_OK;
}
