/* The job types' estimates against the memory that jobs really take. */
#include <malloc.h>
#include <string.h>

#include "api/job.h"
#include "api/json.h"
#include "api/result.h"
#include "core/base/rng.h"
#include "tests/support/import.h"
#include "tests/support/plant.h"
#include "tests/support/suite.h"

enum {
    POINTS = 150000,
    FOR_MORE_THREADS = 10 << 20, /* bytes of an estimate's fixed part that two threads must leave unused */
};

typedef sf_vec3 scene(size_t i, sf_rng *rng);

static sf_vec3 gaussian(sf_rng *rng) {
    double x = sf_rng_normal(rng), y = sf_rng_normal(rng);
    return (sf_vec3){x, y, sf_rng_normal(rng)};
}

static sf_vec3 on_cube(sf_rng *rng) {
    double at[3] = {0};
    for (int k = 0; k < 3; k++) at[k] = sf_rng_uniform(rng) - 0.5;
    size_t axis = sf_rng_below(rng, 3);
    at[axis] = copysign(0.5, at[axis]);
    return (sf_vec3){at[0], at[1], at[2]};
}

static sf_vec3 place_in_rows(size_t index) {
    return (sf_vec3){(double)(index % 50), floor((double)index / 50), 0};
}

/* The costliest scenes are those in which a fit can pass over no point: small curved shapes, and clutter. */
static sf_vec3 small_balls(size_t i, sf_rng *rng) {
    sf_vec3 direction = sf_normalize(gaussian(rng));
    return sf_scale(sf_add_scaled(place_in_rows(i / 100), direction, 0.35 + 0.001 * sf_rng_normal(rng)), 0.1);
}

static sf_vec3 room_in_fog(size_t i, sf_rng *rng) {
    return sf_scale(on_cube(rng), i % 2 ? 3 : 3 * cbrt(sf_rng_uniform(rng)));
}

static sf_vec3 one_box(size_t i, sf_rng *rng) {
    sf_vec3 point = on_cube(rng);
    return i == 0 ? (sf_vec3){NAN, 0, 0} : sf_add_scaled(point, gaussian(rng), 0.002);
}

static const struct {
    const char *type, *options;
    scene *point;
    size_t prior_shapes;
    uint64_t memory; /* 0 for the estimate */
} CASES[] = {
    {"cuboid", "{}", one_box, 0, 0},          {"cuboids", "{\"spacing\": 0.012}", one_box, 0, 0},
    {"cuboids", "{}", small_balls, 0, 0},     {"cuboids", "{}", room_in_fog, 0, 0},
    {"segment", "{}", small_balls, 0, 0},     {"segment", "{\"method\": \"sct_net\"}", one_box, 0, 0},
    {"reconstruct", "{}", small_balls, 0, 0}, {"reconstruct", "{}", room_in_fog, 0, 0},
    {"reconstruct", "{}", one_box, 5000, 0},  {"reconstruct", "{}", small_balls, 0, 32 << 20},
};

static imported import_scene(scene *point) {
    static sf_vec3 points[POINTS];
    sf_rng rng = sf_rng_stream(3, 0);
    for (size_t i = 0; i < POINTS; i++) points[i] = point(i, &rng);
    return import_points(points, POINTS, SF_UNIT_M);
}

/* Boxes cost most, as each face is matched by itself. The first is the scene's. */
static sf_model *design_of(size_t shapes) {
    sf_model *design = shapes ? sf_model_new(SF_UNIT_M) : NULL;
    for (size_t i = 0; i < shapes; i++) {
        char id[32];
        snprintf(id, sizeof id, "box-%zu", i);
        sf_cuboid box = {.center = sf_scale(place_in_rows(i), 3),
                         .size = {1, 1, 1},
                         .rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
        plant_add(design, id, (sf_shape){.type = SF_CUBOID, .cuboid = box});
    }
    return design;
}

static uint64_t status_bytes(const char *name) {
    FILE *status = fopen("/proc/self/status", "re");
    ck_assert_ptr_nonnull(status);
    char line[256] = "";
    while (fgets(line, sizeof line, status) && strncmp(line, name, strlen(name)) != 0) continue;
    fclose(status);
    return strtoull(line + strlen(name), NULL, 10) << 10;
}

/* Makes the peak start again from the present, which it returns. */
static uint64_t reset_peak(void) {
    malloc_trim(0);
    FILE *control = fopen("/proc/self/clear_refs", "we");
    ck_assert(control && fputs("5", control) >= 0 && fclose(control) == 0);
    return status_bytes("VmRSS:");
}

START_TEST(a_job_keeps_within_its_memory) {
    json_t *request = json_pack("{ss ss so}", "type", CASES[_i].type, "cloud", "a", "options",
                                json_loads(CASES[_i].options, 0, NULL));
    api_problem problem;
    api_job job;
    ck_assert(api_read_job(request, &job, &problem));
    api_memory need = api_job_memory(&job);
    uint64_t estimate = need.fixed + need.per_point * POINTS + need.per_prior_shape * CASES[_i].prior_shapes;
    imported file = import_scene(CASES[_i].point);
    FILE *labels = tmpfile();
    sf_pool *pool = sf_pool_new(2);
    sf_task *task = sf_task_new(pool);

    uint64_t before = reset_peak();
    sf_model *prior = design_of(CASES[_i].prior_shapes), *model = NULL;
    api_job_means means = {&file.cache, 1, prior, NULL, CASES[_i].memory ? CASES[_i].memory : estimate, fileno(labels)};
    ck_assert_int_eq(api_job_run(task, &job, &means, &model), SF_OK);
    free(api_dump(api_result_json(model, task)));
    uint64_t peak = status_bytes("VmHWM:") - before;
    ck_assert_uint_le(peak, means.memory - FOR_MORE_THREADS);
    ck_assert(CASES[_i].memory ? model->spacing > 0 : model->spacing == job.spacing);

    sf_model_free(model);
    sf_model_free(prior);
    sf_task_free(task);
    sf_pool_free(pool);
    fclose(labels);
    imported_free(&file);
    api_job_release(&job);
    json_decref(request);
}
END_TEST

/* A sanitizer's own memory would hide the job's. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
enum { MEASURED_CASES = 0 };
#else
enum { MEASURED_CASES = sizeof CASES / sizeof *CASES };
#endif

void add_tests(TCase *tests) {
    tcase_add_loop_test(tests, a_job_keeps_within_its_memory, 0, MEASURED_CASES);
}
