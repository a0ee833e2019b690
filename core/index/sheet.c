#include "core/index/sheet.h"

#include <string.h>

#include "core/base/linalg.h"
#include "core/index/moments.h"

enum { TERMS = 7 };

/* The standard deviation of heights about their best quadric, in the first `terms` of each row. The last term is a step
 * between two sheets, and is set to the side of the quadric that its point lies on. */
static double fit_heights(double (*rows)[TERMS], const double *heights, size_t count, int terms) {
    double normal[TERMS * TERMS] = {0}, fitted[TERMS] = {0}, squares = 0;
    for (size_t i = 0; i < count; i++)
        for (int a = 0; a < terms; a++) {
            for (int b = 0; b <= a; b++) normal[a * terms + b] += rows[i][a] * rows[i][b];
            fitted[a] += rows[i][a] * heights[i];
        }
    for (int a = 0; a < terms; a++) normal[a * terms + a] += 1e-11;
    if (!sf_cholesky(normal, terms)) return INFINITY;
    sf_cholesky_solve(normal, terms, fitted);
    for (size_t i = 0; i < count; i++) {
        double above = heights[i];
        for (int a = 0; a < TERMS - 1; a++) above -= fitted[a] * rows[i][a];
        double residual = above - fitted[TERMS - 1] * rows[i][TERMS - 1];
        squares += residual * residual;
        rows[i][TERMS - 1] = above > 0 ? 1 : -1;
    }
    return sqrt(squares / (double)(count - (size_t)terms));
}

/* The two sides of a thin wall would pass for one rough sheet. */
static double quadric_residual(const sf_vec3 *points, size_t count, const sf_spread *spread, sf_vec3 centroid) {
    /* Parting one Gaussian sheet in two lowers its residual by less than this factor. */
    static const double TWO_SHEETS = 3.5;
    double rows[SF_SHEET_POINTS][TERMS], heights[SF_SHEET_POINTS] = {0}, per_u = 1 / sqrt(spread->variance[0]),
                                         per_v = 1 / sqrt(spread->variance[1]);
    for (size_t i = 0; i < count; i++) {
        sf_vec3 q = sf_into_frame(&spread->frame, sf_sub(points[i], centroid));
        double u = q.x * per_u, v = q.y * per_v;
        memcpy(rows[i], (double[TERMS]){1, u, v, u * u, u * v, v * v, 0}, sizeof rows[i]);
        heights[i] = q.z;
    }
    double single = fit_heights(rows, heights, count, TERMS - 1);
    if (count < 4 * (size_t)TERMS) return single;
    fit_heights(rows, heights, count, TERMS);
    double parted = fit_heights(rows, heights, count, TERMS);
    return TWO_SHEETS * parted < single ? parted : single;
}

sf_sheet_fit sf_fit_sheet(const sf_vec3 *offsets, size_t count) {
    sf_moments moments = {0};
    for (size_t i = 0; i < count; i++) sf_moments_add(&moments, offsets[i]);
    sf_spread spread = sf_spread_of(sf_moments_covariance(&moments));
    if (count < 2 * (size_t)TERMS || sf_is_line(spread.variance))
        return (sf_sheet_fit){.residual = INFINITY, .thickness = INFINITY};
    double residual = quadric_residual(offsets, count, &spread, sf_moments_mean(&moments));
    /* On an evenly sampled parabola, the slope's variance is five times the height's over the width's. */
    double bend = 5 * fmax(spread.variance[2] - residual * residual, 0) / spread.variance[1];
    return (sf_sheet_fit){(float)residual, (float)(residual / sqrt(spread.variance[1])), (float)bend,
                          spread.frame.axis[2]};
}
