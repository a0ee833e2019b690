#include <stdlib.h>
#include <string.h>

#include "core/base/linalg.h"
#include "core/base/quantile.h"
#include "core/base/rng.h"
#include "core/base/sets.h"
#include "tests/support/suite.h"

enum { LARGEST = 9 };

static void random_positive_definite(double *a, int n) {
    sf_rng rng = sf_rng_stream(1, (uint64_t)n);
    memset(a, 0, sizeof *a * n * n);
    for (int sample = 0; sample < 2 * n; sample++) {
        double v[LARGEST] = {0};
        for (int i = 0; i < n; i++) v[i] = sf_rng_normal(&rng);
        for (int i = 0; i < n * n; i++) a[i] += v[i / n] * v[i % n];
    }
}

static double row_times(const double *a, int n, int row, const double *x) {
    double sum = 0;
    for (int k = 0; k < n; k++) sum += a[row * n + k] * x[k];
    return sum;
}

START_TEST(cholesky_solves_the_system) {
    double a[LARGEST * LARGEST], factor[LARGEST * LARGEST], x[LARGEST] = {1};
    random_positive_definite(a, _i);
    memcpy(factor, a, sizeof *a * _i * _i);
    ck_assert(sf_cholesky(factor, _i));
    sf_cholesky_solve(factor, _i, x);
    for (int row = 0; row < _i; row++) ck_assert_double_eq_tol(row_times(a, _i, row, x), row == 0, 1e-10);
    ck_assert_double_eq(sf_cholesky_variance(factor, _i, 0), x[0]);
}
END_TEST

START_TEST(cholesky_refuses_an_indefinite_matrix) {
    double a[] = {1, 2, 2, 1};
    ck_assert(!sf_cholesky(a, 2));
}
END_TEST

START_TEST(eigenpairs_satisfy_their_equation_in_rising_order) {
    double a[LARGEST * LARGEST], copy[LARGEST * LARGEST], values[LARGEST], vectors[LARGEST * LARGEST];
    random_positive_definite(a, _i);
    memcpy(copy, a, sizeof *a * _i * _i);
    sf_eigen(copy, _i, values, vectors);
    for (int k = 0; k < _i; k++) {
        const double *vector = &vectors[k * _i];
        if (k > 0) ck_assert_double_le(values[k - 1], values[k]);
        ck_assert_double_eq_tol(row_times(vectors, _i, k, vector), 1, 1e-12);
        for (int row = 0; row < _i; row++)
            ck_assert_double_eq_tol(row_times(a, _i, row, vector), values[k] * vector[row], 1e-10);
    }
}
END_TEST

START_TEST(a_quantile_is_what_sorting_gives_even_with_ties) {
    enum { COUNT = 101 };
    sf_rng rng = sf_rng_stream(2, (uint64_t)_i);
    float values[COUNT], sorted[COUNT];
    for (int i = 0; i < COUNT; i++) sorted[i] = values[i] = (float)sf_rng_below(&rng, (size_t)1 << (2 * _i));
    sf_sort(sorted, COUNT);
    for (int rank = 0; rank < COUNT; rank++) ck_assert_float_eq(sf_quantile(values, COUNT, rank / 100.0), sorted[rank]);
}
END_TEST

START_TEST(united_sets_are_what_relabelling_gives) {
    enum { COUNT = 60 };
    sf_rng rng = sf_rng_stream(3, 0);
    int32_t parents[COUNT];
    uint32_t labels[COUNT];
    sf_sets_reset(parents, COUNT);
    for (uint32_t i = 0; i < COUNT; i++) labels[i] = i;
    for (int round = 0; round < COUNT; round++) {
        uint32_t a = sf_rng_below(&rng, COUNT), b = sf_rng_below(&rng, COUNT), gone = labels[b];
        uint32_t root = sf_sets_unite(parents, a, b);
        size_t size = 0;
        for (uint32_t i = 0; i < COUNT; i++) labels[i] = labels[i] == gone ? labels[a] : labels[i];
        for (uint32_t i = 0; i < COUNT; i++) {
            ck_assert((sf_set_root(parents, i) == root) == (labels[i] == labels[a]));
            size += labels[i] == labels[a];
        }
        ck_assert_uint_eq(sf_set_size(parents, b), size);
    }
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, cholesky_solves_the_system, 1, LARGEST + 1);
    tcase_add_test(tests, cholesky_refuses_an_indefinite_matrix);
    tcase_add_loop_test(tests, eigenpairs_satisfy_their_equation_in_rising_order, 1, LARGEST + 1);
    tcase_add_loop_test(tests, a_quantile_is_what_sorting_gives_even_with_ties, 0, 6);
    tcase_add_test(tests, united_sets_are_what_relabelling_gives);
}
