#include <stdlib.h>

#include "core/sctnet/layers.h"
#include "core/sctnet/train/example.h"
#include "core/segment/evidence.h"
#include "core/shapes/choose.h"
#include "tests/support/suite.h"

static sf_samples samples;

/* Whether the face of point `first` lies on a surface of its type, by the geometric method's own fit. */
static bool face_fits_its_type(const sf_example *example, size_t first) {
    static uint32_t members[SF_MOST_SAMPLES];
    size_t count = 0;
    for (uint32_t i = 0; i < sf_example_graph(example)->count; i++)
        if (example->truths[i].face == example->truths[first].face) members[count++] = i;
    sf_evidence evidence;
    sf_evidence_reset(&evidence, 1e-6);
    sf_evidence_add(&evidence, sf_example_graph(example), members, count, SF_BLOCK);
    sf_choice choice = sf_choose_surface(&evidence);
    return (int)choice.surface.type == example->truths[first].type && choice.residual.misfit < 1e-5;
}

START_TEST(exact_faces_lie_on_surfaces_of_all_five_types) {
    int faces[SF_NAMED_TYPES] = {0}, fitting[SF_NAMED_TYPES] = {0};
    for (uint64_t seed = 0; seed < 40; seed++) {
        sf_example *example = NULL;
        ck_assert_int_eq(sf_generate(sf_rng_stream(seed, 0), &samples), SF_OK);
        if (samples.noise > 0) continue;
        ck_assert_int_eq(sf_example_generate(sf_rng_stream(seed, 0), &example), SF_OK);
        for (size_t i = 0, next = 0; i < sf_example_graph(example)->count; i++) {
            sf_truth truth = example->truths[i];
            if (truth.face != (int32_t)next || example->sizes[next++] < 100) continue;
            faces[truth.type]++;
            fitting[truth.type] += face_fits_its_type(example, i);
        }
        sf_example_free(example);
    }
    /* The fit itself misses some narrow rings. */
    for (int type = 0; type < SF_NAMED_TYPES; type++)
        ck_assert_msg(fitting[type] > 0.7 * faces[type], "%d of %d of type %d", fitting[type], faces[type], type);
}
END_TEST

START_TEST(a_seed_gives_one_cloud) {
    sf_samples *again = malloc(sizeof *again);
    ck_assert_int_eq(sf_generate(sf_rng_stream(5, _i), &samples), SF_OK);
    ck_assert_int_eq(sf_generate(sf_rng_stream(5, _i), again), SF_OK);
    ck_assert_uint_eq(again->count, samples.count);
    ck_assert_mem_eq(again->points, samples.points, samples.count * sizeof(sf_vec3));
    size_t finite = 0;
    for (size_t i = 0; i < samples.count; i++) finite += sf_is_finite(samples.points[i]);
    ck_assert_uint_eq(finite, samples.count);
    free(again);
}
END_TEST

START_TEST(a_group_scores_for_one_face_only) {
    enum { FACE = 30, COUNT = 2 * FACE };
    sf_truth truths[COUNT];
    int32_t apart[COUNT], joined[COUNT] = {0};
    for (int i = 0; i < COUNT; i++) truths[i] = (sf_truth){.face = apart[i] = i / FACE};
    sf_example example = {.scene.sketch.graph.count = COUNT, .truths = truths, .face_count = 2};
    double iou = 0;
    ck_assert_int_eq(sf_example_score(&example, apart, 2, &iou), SF_OK);
    ck_assert_double_eq(iou, 1);
    ck_assert_int_eq(sf_example_score(&example, joined, 1, &iou), SF_OK);
    ck_assert_double_eq(iou, 0.25);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_test(tests, exact_faces_lie_on_surfaces_of_all_five_types);
    tcase_add_loop_test(tests, a_seed_gives_one_cloud, 0, 4);
    tcase_add_test(tests, a_group_scores_for_one_face_only);
}
