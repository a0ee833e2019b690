/* Makes the core's allocations fail, one at a time; the Makefile sends them here with the linker's --wrap. The call
 * must then say that memory ran out, or else give its usual answer. AddressSanitizer finds what it leaks. */
#include <errno.h>
#include <execinfo.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "core/base/file.h"
#include "tests/support/box_scene.h"
#include "tests/support/depot.h"
#include "tests/support/plant.h"
#include "tests/support/priors.h"
#include "tests/support/suite.h"

enum {
    /* Frames of the stack that tell one place from another. Readers and exports allocate through more layers. */
    SHALLOW = 6,
    DEEP = 9,
    MOST_PLACES = 2000,
};

/* A fit makes thousands of allocations in a few hundred places, so only the first in each place is made to fail,
 * and not again by a later call of the same test. */
typedef struct {
    void *frames[DEEP];
    size_t first;
} place;

static place places[MOST_PLACES];
static size_t place_count, allocations, doomed;
static int depth = SHALLOW;
static enum { IDLE, LISTING, FAILING } mode;

static bool fails(void) {
    if (mode == IDLE) return false;
    if (mode == FAILING) return allocations++ == doomed;
    place here = {.first = allocations++};
    backtrace(here.frames, depth);
    for (size_t i = 0; i < place_count; i++)
        if (memcmp(places[i].frames, here.frames, sizeof here.frames) == 0) return false;
    if (place_count < MOST_PLACES) places[place_count++] = here;
    return false;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker chooses these names */
__typeof__(malloc) __real_malloc, __wrap_malloc;
__typeof__(calloc) __real_calloc, __wrap_calloc;
__typeof__(realloc) __real_realloc, __wrap_realloc;
__typeof__(reallocarray) __real_reallocarray, __wrap_reallocarray;
__typeof__(posix_memalign) __real_posix_memalign, __wrap_posix_memalign;
__typeof__(strdup) __real_strdup, __wrap_strdup;
__typeof__(asprintf) __wrap_asprintf;

void *__wrap_malloc(size_t size) {
    return fails() ? NULL : __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size) {
    return fails() ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *old, size_t size) {
    return fails() ? NULL : __real_realloc(old, size);
}

void *__wrap_reallocarray(void *old, size_t count, size_t size) {
    return fails() ? NULL : __real_reallocarray(old, count, size);
}

int __wrap_posix_memalign(void **memory, size_t alignment, size_t size) {
    return fails() ? ENOMEM : __real_posix_memalign(memory, alignment, size);
}

char *__wrap_strdup(const char *text) {
    return fails() ? NULL : __real_strdup(text);
}

int __wrap_asprintf(char **text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int length = fails() ? -1 : vasprintf(text, format, arguments);
    va_end(arguments);
    return length;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

/* What the attempts work on. */
static int source, cache, labels;
static sf_load_options loading;
static sf_fit_options fitting;
static const sf_model *prior, *result;
static const sf_export_format *format;

/* Of everything that the attempt in hand has made. */
static uint64_t digest;

static void note(const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) digest = sf_hash(digest + ((const unsigned char *)bytes)[i]);
}

static void note_model(const sf_model *model) {
    size_t counts[] = {model->labelled,         model->element_count, model->skipped_count, model->warnings.count,
                       model->connection_count, model->run_count,     model->report_count};
    note(counts, sizeof counts);
    note(&model->noise, sizeof model->noise);
    note(&model->energy, sizeof model->energy);
    for (const sf_shape *shape = model->shapes; shape < model->shapes + model->shape_count; shape++) {
        double figures[] = {(double)shape->points, shape->rms, shape->p85, sf_shape_distance(shape, (sf_vec3){1, 2, 3}),
                            shape->type == SF_PLANE ? (double)(shape->plane.boundary.count + shape->plane.holes.count)
                                                    : 0};
        note(figures, sizeof figures);
        note(shape->id, strlen(shape->id));
    }
    for (const sf_report_row *row = model->report; row < model->report + model->report_count; row++) {
        double figures[] = {row->status, row->coverage, row->offset};
        note(figures, sizeof figures);
    }
}

/* A call that fails must hand out nothing, so its model is not freed. */
static sf_status take_model(sf_status status, sf_model *const *model) {
    if (status != SF_OK) return status;
    note_model(*model);
    sf_model_free(*model);
    return SF_OK;
}

typedef sf_status (*attempt)(sf_task *task);

static sf_status run(attempt call, bool listing, char message[SF_MESSAGE_SIZE]) {
    sf_task *task = sf_task_new(NULL);
    digest = allocations = 0;
    mode = listing ? LISTING : FAILING;
    sf_status status = call(task);
    mode = IDLE;
    snprintf(message, SF_MESSAGE_SIZE, "%s", sf_task_message(task, status));
    sf_task_free(task);
    return status;
}

static void assert_survives(attempt call) {
    char message[SF_MESSAGE_SIZE];
    size_t known = place_count;
    ck_assert_msg(run(call, true, message) == SF_OK, "%s", message);
    ck_assert_uint_lt(place_count, MOST_PLACES);
    uint64_t usual = digest;
    size_t refusals = 0;
    for (size_t i = known; i < place_count; i++) {
        doomed = places[i].first;
        sf_status status = run(call, false, message);
        refusals += status == SF_NO_MEMORY;
        ck_assert_msg(status == SF_NO_MEMORY || (status == SF_OK && digest == usual), "without allocation %zu: %s",
                      doomed, status == SF_OK ? "another answer" : message);
    }
    ck_assert_uint_gt(refusals, 0);
}

static int file_of(byte_string bytes) {
    int file = memfd_create("source", 0);
    ck_assert_int_eq(sf_file_write(file, 0, bytes.data, bytes.size), SF_OK);
    free(bytes.data);
    return file;
}

static sf_status read_cloud(sf_task *task) {
    static const sf_import_options OPTIONS = {.intrinsics = {.fx = 500, .fy = 400, .cx = 2, .cy = 1.5}};
    int parsed = memfd_create("cache", 0);
    sf_cloud_info info;
    sf_cloud *cloud = NULL;
    sf_status status = sf_cloud_import(task, source, &OPTIONS, parsed, &info);
    if (status == SF_OK) status = sf_cloud_load(task, &parsed, 1, NULL, &cloud);
    close(parsed);
    if (status != SF_OK) return status;
    note(cloud->x, cloud->count * sizeof *cloud->x);
    note(cloud->stations, cloud->station_count * sizeof *cloud->stations);
    note(cloud->crs, strlen(cloud->crs));
    note(&cloud->units, sizeof cloud->units);
    sf_cloud_free(cloud);
    return SF_OK;
}

static const char *const CLOUDS[] = {"ascii.pcd", "ascii.ply",    "binary.ply.gz", "compressed.pcd", "counted.txt",
                                     "depth.png", "extended.las", "fortran.npy",   "geokeys.las",    "lists.ply",
                                     "scan.ptx",  "sheet.txt",    "small.e57"};

START_TEST(reading_a_cloud_survives) {
    depth = DEEP;
    source = file_of(read_sample(CLOUDS[_i]));
    assert_survives(read_cloud);
}
END_TEST

static sf_status read_prior(sf_task *task) {
    sf_model *model = NULL;
    const char *name = NULL;
    return take_model(sf_prior_import(task, source, SF_UNIT_UNKNOWN, &model, &name), &model);
}

static const char *const DESIGNS[] = {"assembly.stp", "line.pcf",  "nodes.glb",  "parts.obj",
                                      "pipe.stl",     "plant.ifc", "solids.ifc", "text.stl"};

START_TEST(reading_a_design_survives) {
    depth = DEEP;
    source = file_of(read_design(DESIGNS[_i]));
    assert_survives(read_prior);
}
END_TEST

static sf_status fit_cuboid(sf_task *task, const sf_cloud *cloud, sf_model **model) {
    return sf_fit_cuboid(task, cloud, &(sf_cuboid_options){.fit = fitting}, model);
}

static sf_status find_cuboids(sf_task *task, const sf_cloud *cloud, sf_model **model) {
    return sf_find_cuboids(task, cloud, &(sf_cuboids_options){.fit = fitting}, model);
}

static sf_status segment(sf_task *task, const sf_cloud *cloud, sf_model **model) {
    return sf_segment(task, cloud, &(sf_segment_options){.fit = fitting}, model);
}

static sf_status segment_by_network(sf_task *task, const sf_cloud *cloud, sf_model **model) {
    return sf_segment(task, cloud, &(sf_segment_options){.fit = fitting, .method = SF_METHOD_SCT_NET}, model);
}

static sf_status reconstruct(sf_task *task, const sf_cloud *cloud, sf_model **model) {
    return sf_reconstruct(task, cloud, &(sf_reconstruct_options){.fit = fitting, .prior = prior, .align = prior},
                          model);
}

static __typeof__(segment) *fit;

static sf_status load_and_fit(sf_task *task, sf_model **model) {
    sf_cloud *cloud = NULL;
    sf_status status = sf_cloud_load(task, &cache, 1, &loading, &cloud);
    if (status != SF_OK) return status;
    status = fit(task, cloud, model);
    sf_cloud_free(cloud);
    return status;
}

static sf_status fit_cloud(sf_task *task) {
    sf_model *model = NULL;
    return take_model(load_and_fit(task, &model), &model);
}

static void cache_points(const sf_vec3 *points, size_t count) {
    imported file = import_points(points, count, SF_UNIT_M);
    cache = dup(file.cache);
    imported_free(&file);
}

/* A run with a bend, a ball and a panel. Its design has a pipe and a box more, and lacks the ball. */
static sf_model *cache_plant(double spacing) {
    static const sf_vec3 ROUTE[] = {{0, 0, 0}, {0.4, 0, 0}, {0.4, 0.4, 0}};
    sf_model *plant = sf_model_new(SF_UNIT_M);
    point_set set = {.rng = sf_rng_stream(1, 0), .noise = 0.001};
    plant_add_run(plant, "run", ROUTE, 3, 0.05);
    plant_add_panel(plant, "floor", (sf_vec3){0, 0, -0.2}, (sf_vec3){0.3, 0, 0}, (sf_vec3){0, 0.2, 0});
    for (size_t i = 0; i < plant->shape_count; i++) sample_shape(&set, &plant->shapes[i], spacing);
    sample_shape(&set, &(sf_shape){.type = SF_SPHERE, .sphere = {{0, 0.3, 0}, 0.06}}, spacing);
    plant_add_pipe(plant, "unbuilt", (sf_vec3){0, 0, 0.8}, (sf_vec3){0.3, 0, 0.8}, 0.02);
    plant_add(plant, "box",
              (sf_shape){.type = SF_CUBOID, .cuboid = {{2, 0, 0}, {0.1, 0.1, 0.1}, SF_NO_MOTION.rotation}});
    cache_points(set.points, set.count);
    free(set.points);
    return plant;
}

START_TEST(fitting_a_cuboid_survives) {
    box_scene scene = box_scene_new(1, (sf_vec3){0.4, 0.3, 0.2}, 0.001);
    box_scene_add_faces(&scene, THREE_FACES, 1500);
    box_scene_add_backdrop(&scene, FLOOR, 0.05, 300);
    cache_points(scene.points, scene.count);
    box_scene_free(&scene);
    fit = fit_cuboid;
    assert_survives(fit_cloud);
    labels = memfd_create("labels", 0);
    loading.spacing = 0.025, fitting.labels_file = &labels;
    assert_survives(fit_cloud);
}
END_TEST

START_TEST(finding_cuboids_survives) {
    depot scene = depot_new(1, 0.002, 1);
    depot_add(&scene, DEPOT_BOX, (sf_vec3){-0.16, 0, 0}, (sf_vec3){0.3, 0.25, 0.2}, 0);
    depot_add(&scene, DEPOT_BOX, (sf_vec3){0.16, 0, 0}, (sf_vec3){0.3, 0.25, 0.3}, 0);
    depot_photograph(&scene, (sf_vec3){0.5, -0.7, 0.8}, (sf_vec3){0, 0, 0.1}, 48);
    cache_points(scene.points, scene.count);
    depot_free(&scene);
    fit = find_cuboids;
    assert_survives(fit_cloud);
}
END_TEST

START_TEST(segmenting_and_reconstructing_survive) {
    static const sf_vec3 STATION = {0.1, 0.2, 1.5};
    sf_model_free(cache_plant(0.08));
    fit = segment_by_network;
    assert_survives(fit_cloud);
    sf_model *plant = cache_plant(0.026);
    fit = segment;
    assert_survives(fit_cloud);
    fit = reconstruct;
    assert_survives(fit_cloud);
    prior = plant, fitting = (sf_fit_options){.stations = &STATION, .station_count = 1};
    assert_survives(fit_cloud);
    sf_model_free(plant);
}
END_TEST

static sf_status export(sf_task *task) {
    sf_export_source from = {
        result, "id", "name", .caches = &cache, .cache_count = 1, .labels = labels, .preview_points = 100};
    sf_export *file = NULL;
    sf_status status = sf_export_open(task, format, &from, &file);
    if (status != SF_OK) return status;
    char bytes[4096];
    for (size_t size = 0; (status = sf_export_read(file, bytes, sizeof bytes, &size)) == SF_OK && size > 0;)
        note(bytes, size);
    sf_export_free(file);
    return status;
}

START_TEST(exporting_survives) {
    sf_model *plant = cache_plant(0.026), *model = NULL;
    sf_task *task = sf_task_new(NULL);
    labels = memfd_create("labels", 0);
    prior = plant, fit = reconstruct, fitting.labels_file = &labels;
    ck_assert_int_eq(load_and_fit(task, &model), SF_OK);
    result = model;
    depth = DEEP;
    for (size_t i = 0; (format = sf_export_format_at(i)); i++) assert_survives(export);
    format = sf_preview_format();
    assert_survives(export);
    sf_task_free(task);
    sf_model_free(model);
    sf_model_free(plant);
}
END_TEST

/* Everything here runs on one thread. */
#ifdef __SANITIZE_THREAD__
enum { CHECKS_THREADS = true };
#else
enum { CHECKS_THREADS = false };
#endif

void add_tests(TCase *tests) {
    if (CHECKS_THREADS) return;
    tcase_add_loop_test(tests, reading_a_cloud_survives, 0, sizeof CLOUDS / sizeof *CLOUDS);
    tcase_add_loop_test(tests, reading_a_design_survives, 0, sizeof DESIGNS / sizeof *DESIGNS);
    tcase_add_test(tests, fitting_a_cuboid_survives);
    tcase_add_test(tests, finding_cuboids_survives);
    tcase_add_test(tests, segmenting_and_reconstructing_survive);
    tcase_add_test(tests, exporting_survives);
}
