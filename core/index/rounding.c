#include "core/index/rounding.h"

#include <float.h>
#include <math.h>

#include "core/base/quantile.h"

enum {
    PAIRS = 700,  /* enough for some difference to be a single step */
    FEWEST = 100, /* differences; fewer could be whole steps by chance */
};

/* In spacings. A coarser step is a regular sampling of the surface, and no error. */
static const double COARSEST = 0.4;
/* The share of differences that must be whole steps, give or take this part of one. By chance, two fifths would be. */
static const double NEARLY_ALL = 0.97, SLACK = 0.2;
/* Units in the last place, below which a difference is float32's own. */
static const float OWN_ROUNDING = 4;

/* Between points that follow each other in the tree, and so are near. Returns their number. */
static size_t list_differences(const sf_tree *tree, float *differences) {
    size_t count = 0, pairs = tree->count - 1 < PAIRS ? tree->count - 1 : PAIRS;
    for (size_t k = 0; k < pairs; k++) {
        const sf_tree_point *point = &tree->points[k * (tree->count - 1) / pairs];
        for (int axis = 0; axis < 3; axis++) {
            differences[count] = fabsf(point[1].at[axis] - point->at[axis]);
            count += differences[count] > OWN_ROUNDING * FLT_EPSILON * fabsf(point->at[axis]);
        }
    }
    return count;
}

double sf_rounding_step(const sf_tree *tree, double spacing) {
    float differences[3 * PAIRS];
    size_t count = list_differences(tree, differences), whole = 0;
    if (count < FEWEST) return 0;
    sf_sort(differences, count);
    /* Each longer difference fixes the step better than the last. */
    double step = differences[0];
    for (size_t i = 0; i < count; i++) {
        double steps = round(differences[i] / step);
        if (fabs(differences[i] / step - steps) > SLACK) continue;
        step = differences[i] / steps;
        whole++;
    }
    return (double)whole >= NEARLY_ALL * (double)count && step < COARSEST * spacing ? step : 0;
}
