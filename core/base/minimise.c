#include "core/base/minimise.h"

#include <math.h>

enum { FIRST_STEPS = 24, LATER_STEPS = 8, GRIDS = 3 };

double sf_minimise(double (*cost)(const void *context, double at), const void *context, double low, double high) {
    double best = low, from = low, to = high;
    for (int grid = 0; grid < GRIDS; grid++) {
        int steps = grid ? LATER_STEPS : FIRST_STEPS;
        double least = INFINITY, step = (to - from) / steps;
        for (int k = 0; k <= steps; k++) {
            double value = cost(context, from + k * step);
            if (value < least) least = value, best = from + k * step;
        }
        from = fmax(best - step, low), to = fmin(best + step, high);
    }
    return best;
}
