#include "api/job.h"

static const api_field OPTIONS[] = {{"size", api_read_lengths, offsetof(sf_cuboid_options, size), false}, {0}};

static const api_option_help HELP[] = {
    {"size", "A,B,C", "three known edge lengths, in any order"},
    {0},
};

static sf_status run(sf_task *task, const sf_cloud *cloud, const void *options, sf_model **model) {
    return sf_fit_cuboid(task, cloud, options, model);
}

const api_job_type api_cuboid_job = {
    .name = "cuboid",
    .options_size = sizeof(sf_cuboid_options),
    .options = OPTIONS,
    .run = run,
    .summary = "Fits one box to a cloud that is mostly that box",
    .help = HELP,
    .memory = {.fixed = 16 << 20, .per_point = 28},
};
