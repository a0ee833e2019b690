#include "api/job.h"

static const api_field OPTIONS[] = {
    {"min_size", api_read_positive, offsetof(sf_cuboids_options, min_size), false},
    {"max_size", api_read_positive, offsetof(sf_cuboids_options, max_size), false},
    {0},
};

static const api_option_help HELP[] = {
    {"min_size", "LENGTH", "leave out boxes with a shorter edge"},
    {"max_size", "LENGTH", "leave out boxes with a longer edge"},
    {0},
};

static sf_status run(sf_task *task, const sf_cloud *cloud, const void *options, sf_model **model) {
    return sf_find_cuboids(task, cloud, options, model);
}

const api_job_type api_cuboids_job = {
    .name = "cuboids",
    .options_size = sizeof(sf_cuboids_options),
    .options = OPTIONS,
    .run = run,
    .summary = "Finds every box in a scene, and the planes that they stand on",
    .help = HELP,
    .memory = {.fixed = 16 << 20, .per_point = 300},
};
