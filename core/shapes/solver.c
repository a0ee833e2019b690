/* Gauss-Newton, damped where it fails, on the likelihood of Student's t, whose scale is fitted too. The scale falls
 * with the distances, so one loss serves a rough start, noisy points and exact ones with a few strays. */
#include "core/shapes/solver.h"

#include <string.h>

#include "core/base/linalg.h"
#include "core/shapes/shapes.h"

/* Degrees of freedom of the t: up to 1 / (NU + 1) of the points may be strays, at 90% of least squares' efficiency. */
static const double NU = 4;
/* What the t's scale, and the exponential of its loss, come to for a Gaussian of unit variance. */
static const double GAUSSIAN_SCALE = 0.83, GAUSSIAN_MISFIT = 1.59;
/* Nats. A step that promises less over all points changes no decision. */
static const double SETTLED = 0.1;

/* Sums run in SF_LANES lanes, each over every SF_LANES-th point, so that all instruction sets round alike. The loop
 * over the lanes is the vectorised one: a vector type wider than the processor's would be several times slower. */
SF_INLINE double sum_lanes(const double v[SF_LANES]) {
    return ((v[0] + v[4]) + (v[2] + v[6])) + ((v[1] + v[5]) + (v[3] + v[7]));
}

/* Measures a block, with the padding's distances zeroed, so that it adds to no sum. */
static void measure(const sf_surface *surface, const sf_block *points, sf_view *view) {
    sf_surface_view(surface, points, view);
    for (size_t i = view->count; i < sf_block_padded(view->count); i++) view->distance[i] = 0;
}

/* The t's scale of greatest likelihood. Its equation is concave in the precision, so Newton's method, from zero, rises
 * to the root without passing it. */
SF_KERNEL static double fitted_scale(const sf_view *view, double least) {
    enum { MAX_STEPS = 12 };
    static const double LAST_CHANGE = 0.1; /* a share; the next step would be about its square */
    size_t count = view->count;
    if (count == 0) return least;
    double precision = 0, most = 1 / (least * least), wanted = (double)view->count / (NU + 1);
    for (int step = 0; step < MAX_STEPS; step++) {
        double values[SF_LANES], slopes[SF_LANES];
#pragma omp simd
        for (size_t lane = 0; lane < SF_LANES; lane++) {
            double value = 0, slope = 0;
            size_t i = 0;
            do {
                double distance = view->distance[i + lane], inverse = 1 / (NU + distance * distance * precision);
                value += distance * distance * inverse;
                slope += distance * distance * inverse * inverse;
            } while ((i += SF_LANES) < count);
            values[lane] = value, slopes[lane] = slope;
        }
        double change = (wanted - precision * sum_lanes(values)) / (NU * sum_lanes(slopes));
        precision += change;
        if (!(precision < most)) return least;
        if (change < LAST_CHANGE * precision) break;
    }
    return 1 / sqrt(precision);
}

/* The negative log-likelihood, but for the scale's own term. Products stand in for all but a few logarithms. */
SF_KERNEL static double loss_of(const sf_view *view, double scale) {
    double precision = 1 / (NU * scale * scale), loss = 0;
    for (size_t first = 0; first < view->count; first += SF_LANES * SF_LANES) {
        double product[SF_LANES] = {1, 1, 1, 1, 1, 1, 1, 1};
        for (size_t i = first; i < view->count && i < first + SF_LANES * SF_LANES; i += SF_LANES)
#pragma omp simd
            for (size_t lane = 0; lane < SF_LANES; lane++)
                product[lane] *= 1 + view->distance[i + lane] * view->distance[i + lane] * precision;
        loss += log(product[0] * product[1]) + log(product[2] * product[3]);
        loss += log(product[4] * product[5]) + log(product[6] * product[7]);
    }
    return (NU + 1) / 2 * loss;
}

static sf_residual residual_of(double scale, double loss, size_t count) {
    return (sf_residual){scale / GAUSSIAN_SCALE, scale * exp(loss / (double)count) / GAUSSIAN_MISFIT};
}

sf_residual sf_surface_residual(const sf_surface *surface, const sf_block *points, double least) {
    sf_view view;
    measure(surface, points, &view);
    double scale = fitted_scale(&view, least * GAUSSIAN_SCALE);
    return residual_of(scale, loss_of(&view, scale), view.count);
}

/* Weighted normal equations over the parameters that the type has. */
typedef struct {
    int dof, parameter[SF_MAX_DOF];
    double matrix[SF_MAX_DOF * SF_MAX_DOF], gradient[SF_MAX_DOF];
} equations;

SF_KERNEL static void add_view(equations *system, const sf_view *view, double scale) {
    double columns[SF_MAX_DOF][SF_BLOCK], weight[SF_BLOCK];
    size_t padded = sf_block_padded(view->count);
    if (padded == 0) return;
    sf_view_jacobian(view, columns);
#pragma omp simd
    for (size_t i = 0; i < padded; i++)
        weight[i] = (NU + 1) / (NU * scale * scale + view->distance[i] * view->distance[i]);
    for (size_t i = view->count; i < padded; i++) weight[i] = 0;
    for (int a = 0; a < system->dof; a++)
        for (int b = -1; b <= a; b++) {
            const double *first = columns[system->parameter[a]],
                         *second = b < 0 ? view->distance : columns[system->parameter[b]];
            double sums[SF_LANES];
#pragma omp simd
            for (size_t lane = 0; lane < SF_LANES; lane++) {
                double sum = 0;
                size_t i = 0;
                do sum += weight[i + lane] * first[i + lane] * second[i + lane];
                while ((i += SF_LANES) < padded);
                sums[lane] = sum;
            }
            *(b < 0 ? &system->gradient[a] : &system->matrix[a * system->dof + b]) += sum_lanes(sums);
        }
}

/* Returns the fall in loss that the step promises, or a negative number if there is no solution. */
static double solve(const equations *system, double damping, double step[SF_MAX_DOF]) {
    double factor[SF_MAX_DOF * SF_MAX_DOF], solution[SF_MAX_DOF], promised = 0;
    int dof = system->dof;
    memcpy(factor, system->matrix, sizeof factor);
    memcpy(solution, system->gradient, sizeof solution);
    for (int a = 0; a < dof; a++) factor[a * dof + a] *= 1 + damping;
    if (!sf_cholesky(factor, dof)) return -1;
    sf_cholesky_solve(factor, dof, solution);
    memset(step, 0, SF_MAX_DOF * sizeof *step);
    for (int a = 0; a < dof; a++) {
        step[system->parameter[a]] = -solution[a];
        promised += solution[a] * system->gradient[a] / 2;
    }
    return promised;
}

size_t sf_deal_sample(sf_point_source point_at, const void *context, size_t count, size_t most, sf_block *blocks) {
    size_t taken = count < most * SF_BLOCK ? count : most * SF_BLOCK, block_count = (taken + SF_BLOCK - 1) / SF_BLOCK;
    for (size_t b = 0; b < block_count; b++) {
        blocks[b].count = 0;
        for (size_t k = b; k < taken; k += block_count) sf_block_add(&blocks[b], point_at(context, k * count / taken));
    }
    return block_count;
}

/* A surface, and what a step from it needs. */
typedef struct {
    sf_surface surface;
    sf_residual residual;
    equations system;
    double cost; /* the negative log-likelihood of all points */
} estimate;

static estimate evaluate(const sf_surface *surface, const sf_block *blocks, size_t block_count, double least) {
    estimate result = {.surface = *surface};
    for (int p = 0; p < SF_MAX_DOF; p++)
        if (sf_shape_ops_of(surface->type)->parameters >> p & 1) result.system.parameter[result.system.dof++] = p;
    double scale = 0, log_scale = 0;
    for (size_t b = 0; b < block_count; b++) {
        sf_view view;
        measure(surface, &blocks[b], &view);
        if (b == 0) scale = fitted_scale(&view, least * GAUSSIAN_SCALE), log_scale = log(scale);
        double loss = loss_of(&view, scale);
        if (b == 0) result.residual = residual_of(scale, loss, view.count);
        result.cost += loss + (double)view.count * log_scale;
        add_view(&result.system, &view, scale);
    }
    return result;
}

/* On a short arc the centre, the radius and the tilt are nearly one parameter, along a curved valley. Damped steps
 * creep along it. A full step overshoots its side and the next comes back far ahead, so a few may go uphill. */
sf_residual sf_surface_refine(sf_surface *surface, const sf_block *blocks, size_t block_count, double least,
                              int steps) {
    enum { UPHILL_STEPS = 2 };
    static const double LEAST_DAMPING = 1e-11, FIRST_DAMPING = 1e-4, MORE = 30;
    estimate best = evaluate(surface, blocks, block_count, least), current = best;
    double damping = LEAST_DAMPING, step[SF_MAX_DOF];
    for (int i = 0, uphill = 0; i < steps; i++) {
        bool promising = solve(&current.system, damping, step) > SETTLED;
        if (!promising && uphill == 0) break;
        sf_surface trial = promising ? sf_surface_step(&current.surface, step) : current.surface;
        promising &= sf_shape_ops_of(trial.type)->is_valid(trial.size);
        if (promising) current = evaluate(&trial, blocks, block_count, least);
        if (promising && current.cost < best.cost) {
            best = current;
            uphill = 0;
        } else if (!promising || ++uphill > UPHILL_STEPS) {
            current = best;
            uphill = 0;
            damping = fmax(damping * MORE, FIRST_DAMPING);
        }
    }
    *surface = best.surface;
    return best.residual;
}

double sf_surface_radius_sigma(const sf_surface *surface, const sf_block *blocks, size_t block_count, double least) {
    /* The weighted equations overstate what Gaussian points tell by this factor in variance. */
    static const double OVERSTATED = 1.5;
    equations system = evaluate(surface, blocks, block_count, least).system;
    int radius = 0;
    while (radius + 1 < system.dof && system.parameter[radius] != SF_SIZE_0) radius++;
    if (!sf_cholesky(system.matrix, system.dof)) return surface->size[0];
    return fmin(sqrt(OVERSTATED * sf_cholesky_variance(system.matrix, system.dof, radius)), surface->size[0]);
}
