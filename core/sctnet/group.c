/* From rows to groups. Each row proposes a group; the most confident suppress the rows that they cover; and the
 * proposals that are left merge, surest first, while the mean relation between them says that they are one face. A mean
 * over the whole of a border is what keeps a few wrong pairs from joining two faces. */
#include <math.h>
#include <string.h>

#include "core/base/task.h"
#include "core/sctnet/layers.h"
#include "core/sctnet/relations.h"

enum {
    NONE = -1,
    SMALLEST = 8,   /* points: a smaller group is dissolved */
    FRAGMENT = 16,  /* points: a smaller group is seldom a face of its own, and merges on less evidence */
    LEVELS = 8,     /* of the mean relation needed, from SURE down to FRAGMENTS_MERGE */
    SWEEPS = 2,     /* over the border, each of which can move it by one ring */
    ROWS_AHEAD = 6, /* about as long as one takes to arrive from memory */
};

/* These were chosen on the validation clouds. A row covers the neighbours that it is this sure of. */
static const float SURE = 0.95F;
/* The mean relations at which groups merge. The first is above a half since tangent faces look alike at their border,
 * and a wrong merge loses two faces. */
static const float FACES_MERGE = 0.7F, FRAGMENTS_MERGE = 0.4F;
/* Taken off the mean between groups whose types differ wholly. An elbow's border with its pipe shows little, but the
 * types of all their points do. */
static const float TYPE_PENALTY = 0.3F;
/* A point that is less related than this to every group is a stray. */
static const float STRAY = 0.05F;
/* Pairs of no strength that a mean is given too, so that a short border is less convincing. */
static const float MERGE_DOUBT = 0.5F, POINT_DOUBT = 2;
/* What a pair of the wide ring counts: it sees past the points at an edge, which fit both faces. */
static const float WIDE_WEIGHT = 2;

typedef struct {
    float strength, pairs;
} tally;

typedef struct {
    const sf_row *rows;
    size_t count, group_count;
    int32_t *labels;
    uint32_t *border; /* the points that have a partner in another group */
    size_t border_count;
    uint32_t *sorted; /* as long as the labels */
    /* For each group: */
    uint32_t *sizes, *starts;
    int32_t *targets, *touched;
    uint32_t (*types)[SF_NAMED_TYPES]; /* how many of its points are said to be of each */
    tally *tallies;                    /* all zero between uses */
} grouping;

static void sort_by_confidence(const grouping *work) {
    uint32_t starts[SF_CERTAIN + 2] = {0};
    for (size_t i = 0; i < work->count; i++) starts[SF_CERTAIN - work->rows[i].confidence + 1]++;
    for (int c = 0; c < SF_CERTAIN; c++) starts[c + 1] += starts[c];
    for (uint32_t i = 0; i < work->count; i++) work->sorted[starts[SF_CERTAIN - work->rows[i].confidence]++] = i;
}

static void suppress(grouping *work) {
    sort_by_confidence(work);
    for (size_t i = 0; i < work->count; i++) work->labels[i] = NONE;
    for (size_t s = 0; s < work->count; s++) {
        uint32_t point = work->sorted[s];
        const sf_row *row = &work->rows[point];
        if (work->labels[point] != NONE) continue;
        int32_t group = work->labels[point] = (int32_t)work->group_count++;
        for (int k = 0; k < SF_NEIGHBOURS; k++)
            if (row->strengths[k] >= SURE * SF_CERTAIN && work->labels[row->partners[k]] == NONE)
                work->labels[row->partners[k]] = group;
    }
}

/* Adds a row to the tallies of its partners' groups, but for `skipped`. Returns how many groups are now touched. */
static size_t add_row(const grouping *work, uint32_t point, int32_t skipped, size_t touched) {
    const sf_row *row = &work->rows[point];
    for (int k = 0; k < SF_PARTNERS; k++) {
        int32_t group = work->labels[row->partners[k]];
        if (group == skipped || row->partners[k] == point) continue;
        tally *sum = &work->tallies[group];
        if (sum->pairs == 0) work->touched[touched++] = group;
        float weight = k < SF_NEIGHBOURS ? 1 : WIDE_WEIGHT;
        sum->strength += weight * (float)row->strengths[k] / SF_CERTAIN;
        sum->pairs += weight;
    }
    return touched;
}

static bool is_larger(const grouping *work, int32_t a, int32_t b) {
    return work->sizes[a] != work->sizes[b] ? work->sizes[a] > work->sizes[b] : a < b;
}

/* The share of their points whose types two groups disagree on. */
static float type_difference(const grouping *work, int32_t a, int32_t b) {
    float sum = 0, per_a = 1 / (float)work->sizes[a], per_b = 1 / (float)work->sizes[b];
    for (int t = 0; t < SF_NAMED_TYPES; t++)
        sum += fabsf((float)work->types[a][t] * per_a - (float)work->types[b][t] * per_b);
    return sum / 2;
}

/* Of the touched groups that are larger than `rival`, if there is one, that with the highest mean above `least`. The
 * mean counts `doubt` more pairs of no strength. Clears the tallies. */
static int32_t best_touched(const grouping *work, size_t touched, int32_t rival, float least, float doubt) {
    int32_t best = NONE;
    for (size_t t = 0; t < touched; t++) {
        int32_t group = work->touched[t];
        float mean = work->tallies[group].strength / (work->tallies[group].pairs + doubt);
        work->tallies[group] = (tally){0};
        if (mean <= least || (rival != NONE && !is_larger(work, group, rival))) continue;
        if (rival != NONE && work->sizes[rival] >= FRAGMENT) mean -= TYPE_PENALTY * type_difference(work, group, rival);
        if (mean > least) least = mean, best = group;
    }
    return best;
}

/* Drops the points that no longer border another group, and sorts the others by group. Group g's then end at
 * starts[g]. */
static void sort_border(grouping *work) {
    size_t kept = 0;
    memset(work->starts, 0, (work->group_count + 1) * sizeof *work->starts);
    for (size_t b = 0; b < work->border_count; b++) {
        uint32_t point = work->border[b];
        int32_t label = work->labels[point], differing = 0;
        for (int k = 0; k < SF_PARTNERS; k++) differing |= work->labels[work->rows[point].partners[k]] ^ label;
        if (differing) work->border[kept++] = point, work->starts[label + 1]++;
    }
    work->border_count = kept;
    for (size_t g = 0; g < work->group_count; g++) work->starts[g + 1] += work->starts[g];
    for (size_t b = 0; b < kept; b++) work->sorted[work->starts[work->labels[work->border[b]]]++] = work->border[b];
}

static void take_census(const grouping *work) {
    memset(work->sizes, 0, work->group_count * sizeof *work->sizes);
    memset(work->types, 0, work->group_count * sizeof *work->types);
    for (size_t i = 0; i < work->count; i++)
        if (work->labels[i] != NONE) work->sizes[work->labels[i]]++, work->types[work->labels[i]][work->rows[i].type]++;
}

/* Moves each group to its target, which is itself if it stays, and numbers them afresh. */
static void renumber(grouping *work) {
    int32_t *numbers = work->touched, count = 0;
    for (int32_t g = 0; g < (int32_t)work->group_count; g++)
        if (work->targets[g] == g) numbers[g] = count++;
    for (size_t i = 0; i < work->count; i++) {
        int32_t target = work->labels[i] == NONE ? NONE : work->targets[work->labels[i]];
        work->labels[i] = target == NONE ? NONE : numbers[target];
    }
    work->group_count = (size_t)count;
    take_census(work);
}

/* Rows are read in the order of their groups, which the processor cannot foresee. */
static void prefetch_row(const sf_row *row) {
    __builtin_prefetch(row->partners);
    __builtin_prefetch(row->partners + SF_NEIGHBOURS);
    __builtin_prefetch(row->strengths);
}

/* Each group joins the larger one that it is most related to. One that is joined stays where it is, so that no chain
 * forms on the word of its links alone. Returns the share of the groups that moved. */
static float merge_once(grouping *work, float least) {
    size_t before = work->group_count;
    sort_border(work);
    for (size_t g = 0; g < before; g++) work->targets[g] = NONE;
    for (int32_t g = 0; g < (int32_t)before; g++) {
        size_t touched = 0;
        if (work->targets[g] == g) continue;
        for (size_t b = g ? work->starts[g - 1] : 0; b < work->starts[g]; b++) {
            if (b + ROWS_AHEAD < work->border_count) prefetch_row(&work->rows[work->sorted[b + ROWS_AHEAD]]);
            touched = add_row(work, work->sorted[b], g, touched);
        }
        float needed = work->sizes[g] < FRAGMENT ? least : fmaxf(least, FACES_MERGE);
        int32_t best = best_touched(work, touched, g, needed, MERGE_DOUBT);
        bool moves = best != NONE && (work->targets[best] == NONE || work->targets[best] == best);
        work->targets[g] = moves ? best : g;
        if (moves) work->targets[best] = best;
    }
    renumber(work);
    return 1 - (float)work->group_count / (float)before;
}

static void drop_small(grouping *work) {
    for (int32_t g = 0; g < (int32_t)work->group_count; g++) work->targets[g] = work->sizes[g] >= SMALLEST ? g : NONE;
    renumber(work);
}

/* Each point on a border goes to the group that its own row favours. */
static void settle_border(const grouping *work) {
    int32_t *chosen = (int32_t *)work->sorted;
    for (size_t b = 0; b < work->border_count; b++)
        chosen[b] = best_touched(work, add_row(work, work->border[b], NONE, 0), NONE, STRAY, POINT_DOUBT);
    for (size_t b = 0; b < work->border_count; b++) work->labels[work->border[b]] = chosen[b];
}

static sf_status group(sf_task *task, grouping *work) {
    static const float SETTLED = 0.25F; /* once fewer of the groups move, the next level takes over */
    suppress(work);
    take_census(work);
    for (uint32_t i = 0; i < work->count; i++) work->border[work->border_count++] = i;
    for (int level = 1; level <= LEVELS; level++) {
        float least = SURE + (FRAGMENTS_MERGE - SURE) * (float)level / LEVELS;
        while (merge_once(work, least) > (level < LEVELS ? SETTLED : 0))
            if (sf_task_canceled(task)) return SF_CANCELED;
    }
    drop_small(work);
    for (int sweep = 0; sweep < SWEEPS; sweep++) settle_border(work);
    take_census(work);
    drop_small(work);
    return SF_OK;
}

sf_status sf_group(sf_task *task, const sf_row *rows, size_t count, int32_t *labels, size_t *group_count) {
    sf_arena arena = {0};
    grouping work = {.rows = rows,
                     .count = count,
                     .labels = labels,
                     .border = sf_arena_alloc(&arena, count, sizeof(uint32_t)),
                     .sorted = sf_arena_alloc(&arena, count, sizeof(uint32_t)),
                     .sizes = sf_arena_alloc(&arena, count, sizeof(uint32_t)),
                     .starts = sf_arena_alloc(&arena, count + 1, sizeof(uint32_t)),
                     .targets = sf_arena_alloc(&arena, count, sizeof(int32_t)),
                     .touched = sf_arena_alloc(&arena, count, sizeof(int32_t)),
                     .types = sf_arena_alloc(&arena, count, sizeof *work.types),
                     .tallies = sf_arena_zeroed(&arena, count, sizeof(tally))};
    sf_status status = arena.failed ? SF_NO_MEMORY : group(task, &work);
    *group_count = work.group_count;
    sf_arena_release(&arena);
    return status;
}
