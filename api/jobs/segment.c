#include <string.h>

#include "api/job.h"

static bool read_method(json_t *value, const char *name, void *target, api_problem *problem) {
    static const char *const NAMES[] = {[SF_METHOD_AUTO] = "auto", "geometric", "sct_net", NULL};
    int method = 0;
    bool read = api_read_word(value, name, NAMES, &method, problem);
    *(sf_method *)target = (sf_method)method;
    return read;
}

static bool read_refine(json_t *value, const char *name, void *target, api_problem *problem) {
    *(bool *)target = json_is_false(value);
    return json_is_boolean(value) || api_expected(problem, name, "true or false", value);
}

/* 0 for a name that segmentation does not report. */
static unsigned type_bit(const char *name) {
    for (sf_shape_type type = 0; name && type < SF_SHAPE_TYPES; type++)
        if (type != SF_CUBOID && strcmp(name, sf_shape_name(type)) == 0) return 1U << type;
    return 0;
}

static bool read_types(json_t *value, const char *name, void *target, api_problem *problem) {
    static const char WANTED[] = "a list of one or more of plane, cylinder, sphere, cone and torus";
    if (json_array_size(value) == 0) return api_expected(problem, name, WANTED, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        unsigned bit = type_bit(json_string_value(json_array_get(value, i)));
        if (!bit) return api_expected(problem, name, WANTED, value);
        *(unsigned *)target |= bit;
    }
    return true;
}

static bool read_count(json_t *value, const char *name, void *target, api_problem *problem) {
    uint64_t count = 0;
    bool read = api_read_whole(value, name, &count, problem);
    *(size_t *)target = count;
    return read;
}

static const api_field OPTIONS[] = {
    {"method", read_method, offsetof(sf_segment_options, method), false},
    {"refine", read_refine, offsetof(sf_segment_options, unrefined), false},
    {"types", read_types, offsetof(sf_segment_options, types), false},
    {"min_points", read_count, offsetof(sf_segment_options, min_points), false},
    {0},
};

static const api_option_help HELP[] = {
    {"method", "NAME", "auto, geometric or sct_net (default: auto)"},
    {"refine", NULL, "--no-refine reports the network's own groups"},
    {"types", "TYPE,...", "which of plane, cylinder, sphere, cone and torus to report"},
    {"min_points", "N", "the smallest shape to report"},
    {0},
};

static sf_status run(sf_task *task, const sf_cloud *cloud, const void *options, sf_model **model) {
    return sf_segment(task, cloud, options, model);
}

static bool uses_network(const void *options) {
    const sf_segment_options *given = options;
    return given->method == SF_METHOD_SCT_NET || given->unrefined;
}

const api_job_type api_segment_job = {
    .name = "segment",
    .options_size = sizeof(sf_segment_options),
    .options = OPTIONS,
    .run = run,
    .summary = "Splits a cloud into planes, cylinders, spheres, cones and tori",
    .help = HELP,
    .memory = {.fixed = 16 << 20, .per_point = 240},
    .uses_network = uses_network,
};
