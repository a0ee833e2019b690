#include "core/priors/geometry/spline.h"

#include "core/base/parallel.h"

static bool basis_is_valid(const sf_basis *basis) {
    const double *knots = basis->knots.items;
    if (basis->degree > SF_MAX_DEGREE || basis->count <= basis->degree) return false;
    if (basis->knots.count != basis->count + basis->degree + 1) return false;
    for (size_t i = 1; i < basis->knots.count; i++)
        if (knots[i] < knots[i - 1]) return false;
    return knots[basis->degree] < knots[basis->count];
}

bool sf_spline_is_valid(const sf_spline *spline) {
    size_t count = spline->controls.count;
    for (size_t i = 0; i < spline->weights.count; i++)
        if (!(spline->weights.items[i] > 0)) return false;
    return basis_is_valid(&spline->rows) && basis_is_valid(&spline->columns) &&
           count == spline->rows.count * spline->columns.count &&
           (!spline->weights.count || spline->weights.count == count);
}

sf_numbers sf_basis_samples(sf_work *work, const sf_basis *basis, size_t per_span, size_t least, size_t most) {
    sf_numbers breaks = {0}, samples = {0};
    for (size_t i = basis->degree; i <= basis->count; i++)
        if (i == basis->degree || basis->knots.items[i] > basis->knots.items[i - 1])
            SF_APPEND(work, &breaks, basis->knots.items[i]);
    if (breaks.count < 2) return samples;
    size_t spans = breaks.count - 1, enough = sf_chunk_count(least, spans);
    if (per_span * spans > most) per_span = most / spans;
    size_t steps = per_span ? spans * (per_span > enough ? per_span : enough) : most;
    for (size_t i = 0; i < steps; i++) {
        size_t span = i * spans / steps;
        double share = (double)(i * spans % steps) / (double)steps;
        SF_APPEND(work, &samples, breaks.items[span] + share * (breaks.items[span + 1] - breaks.items[span]));
    }
    SF_APPEND(work, &samples, breaks.items[spans]);
    return samples;
}

/* The degree + 1 functions that are not zero at t (Cox and de Boor). Returns the control point of the first. */
static size_t basis_at(const sf_basis *basis, double t, double *values) {
    const double *knots = basis->knots.items;
    size_t span = basis->degree, end = basis->count;
    while (span + 1 < end) {
        size_t middle = (span + end) / 2;
        if (knots[middle] <= t && knots[middle] < knots[basis->count])
            span = middle;
        else
            end = middle;
    }
    values[0] = 1;
    for (size_t order = 1; order <= basis->degree; order++) {
        double carried = 0;
        for (size_t k = 0; k < order; k++) {
            double low = knots[span + k + 1 - order], high = knots[span + k + 1], share = values[k] / (high - low);
            values[k] = carried + (high - t) * share;
            carried = (t - low) * share;
        }
        values[order] = carried;
    }
    return span - basis->degree;
}

sf_vec3 sf_spline_point(sf_work *work, const sf_spline *spline, double u, double v) {
    double down[SF_MAX_DEGREE + 1], across[SF_MAX_DEGREE + 1], total = 0;
    size_t rows = spline->rows.degree + 1, columns = spline->columns.degree + 1;
    sf_vec3 sum = {0};
    if (!sf_spend(work, 2 * (rows + columns) * (rows + columns))) return sum;
    size_t row = basis_at(&spline->rows, u, down), column = basis_at(&spline->columns, v, across);
    for (size_t i = 0; i < rows; i++)
        for (size_t k = 0; k < columns; k++) {
            size_t at = (row + i) * spline->columns.count + column + k;
            double weight = down[i] * across[k] * (spline->weights.count ? spline->weights.items[at] : 1);
            sum = sf_add_scaled(sum, spline->controls.items[at], weight);
            total += weight;
        }
    return sf_scale(sum, 1 / total);
}
