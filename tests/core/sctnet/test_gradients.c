#include <stdlib.h>
#include <string.h>

#include "core/sctnet/train/loss.h"
#include "tests/support/suite.h"

enum { POINTS = 90 }; /* no whole number of tiles, so that the filling is covered too */

static sf_arena arena;
static sf_task *task;
static sf_network *network;
static sf_example *example;
static sf_net_block block;
static sf_pass pass;
static sf_slopes slopes;

/* A block that spans several faces. */
static void cut_block(void) {
    const sf_graph *graph = sf_example_graph(example);
    uint32_t start = 0;
    while (example->truths[graph->neighbours[start][0]].face == example->truths[start].face) start++;
    sf_cut cut = {&example->scene.sketch, &start, 1, POINTS, POINTS, sf_arena_zeroed(&arena, graph->count, 4), NULL};
    ck_assert_int_eq(sf_net_block_cut(&cut, &arena, &block), SF_OK);
}

static void set_up(void) {
    task = sf_task_new(NULL);
    network = sf_network_new(3, false);
    /* The confidence's target jumps where a relation changes sign, so the relations are kept clear of zero. */
    for (int r = 0; r < SF_ROUNDS; r++) network->weights[network->rounds[r].margin.offset + SF_PAIR_WIDTH] = 6;
    ck_assert_int_eq(sf_example_generate(sf_rng_stream(7, 0), &example), SF_OK);
    cut_block();
    ck_assert_int_eq(sf_pass_init(task, network, POINTS, true, &arena, &pass), SF_OK);
    ck_assert_int_eq(sf_slopes_init(POINTS, &arena, &slopes), SF_OK);
    ck_assert_int_eq(sf_pass_forward(&pass, &block), SF_OK);
}

static void tear_down(void) {
    sf_arena_release(&arena);
    sf_example_free(example);
    sf_network_free(network);
    sf_task_free(task);
}

static double loss_after_step(sf_matrix w, const float *from, const float *direction, float length) {
    for (int i = 0; i < (w.in + w.biased) * w.out; i++)
        network->weights[w.offset + i] = from[i] + length * direction[i];
    for (int round = 0; round < SF_ROUNDS; round++) ck_assert_int_eq(sf_pass_layers(&pass, round), SF_OK);
    return sf_loss(&pass, example, &slopes);
}

/* Along a random direction within the matrix's rows from `first` to `end`. */
static void check_rows(sf_matrix w, int first, int end, const float *gradients, sf_rng *rng) {
    static const float STEP = 1e-3F;
    float from[(SF_ENDS + 1) * SF_ENDS], direction[(SF_ENDS + 1) * SF_ENDS] = {0};
    size_t bytes = (size_t)(w.in + w.biased) * w.out * sizeof(float);
    double analytic = 0, squares = 0;
    for (int i = first * w.out; i < end * w.out; i++) {
        direction[i] = (float)sf_rng_normal(rng);
        analytic += direction[i] * gradients[w.offset + i];
        squares += gradients[w.offset + i] * gradients[w.offset + i];
    }
    memcpy(from, network->weights + w.offset, bytes);
    double numeric =
        (loss_after_step(w, from, direction, STEP) - loss_after_step(w, from, direction, -STEP)) / (2 * STEP);
    memcpy(network->weights + w.offset, from, bytes);
    ck_assert_msg(sqrt(squares) > 1e-3, "the weights at %zu have no gradient", w.offset);
    ck_assert_msg(fabs(numeric - analytic) < 0.05 * sqrt(squares), "at %zu: %g against %g, of %g", w.offset, analytic,
                  numeric, sqrt(squares));
}

START_TEST(every_matrix_and_bias_matches_central_differences) {
    float *gradients = sf_arena_zeroed(&arena, network->weight_count, sizeof(float));
    sf_rng rng = sf_rng_stream(1, 0);
    sf_loss(&pass, example, &slopes);
    sf_pass_backward(&pass, &slopes, gradients);
    for (const sf_matrix *w = network->matrices; w < network->matrices + SF_MATRICES; w++) {
        check_rows(*w, 0, w->in, gradients, &rng);
        if (w->biased) check_rows(*w, w->in, w->in + 1, gradients, &rng);
    }
}
END_TEST

static void check_slope(float *output, float analytic) {
    static const float STEP = 0.02F;
    float from = *output;
    *output = from + STEP;
    double above = sf_loss(&pass, example, &slopes);
    *output = from - STEP;
    double numeric = (above - sf_loss(&pass, example, &slopes)) / (2 * STEP);
    *output = from;
    ck_assert_double_eq_tol(analytic, numeric, 1e-3 * fabs(numeric) + 2e-8);
}

/* Close enough to show the small fit loss, which the test of the whole network could miss. */
START_TEST(each_loss_matches_central_differences) {
    const sf_round_state *state = &pass.rounds[_i];
    for (size_t i = 0; i < POINTS; i += 23) {
        for (int k = 0; k < SF_PARTNERS; k++) state->relations[i][k] = k % 2 ? 0.7F : -0.4F;
        sf_loss(&pass, example, &slopes);
        sf_heads heads = slopes.heads[_i][i];
        float relations[SF_PARTNERS];
        memcpy(relations, slopes.relations[_i][i], sizeof relations);
        for (int k = 0; k < SF_PARTNERS; k += 3) check_slope(&state->relations[i][k], relations[k]);
        for (int t = 0; t < SF_CUBOID; t++) check_slope(&state->heads[i].types[t], heads.types[t]);
        check_slope(&state->heads[i].confidence, heads.confidence);
    }
}
END_TEST

START_TEST(inference_gives_the_bits_that_training_sees) {
    sf_pass lean;
    ck_assert_int_eq(sf_pass_init(task, network, POINTS, false, &arena, &lean), SF_OK);
    ck_assert_int_eq(sf_pass_forward(&lean, &block), SF_OK);
    ck_assert_mem_eq(lean.rounds[SF_ROUNDS - 1].relations, pass.rounds[SF_ROUNDS - 1].relations,
                     block.count * sizeof(float[SF_PARTNERS]));
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, every_matrix_and_bias_matches_central_differences);
    tcase_add_loop_test(tests, each_loss_matches_central_differences, 0, SF_ROUNDS);
    tcase_add_test(tests, inference_gives_the_bits_that_training_sees);
}
