#include "api/job.h"

static bool read_angle(json_t *value, const char *name, void *target, api_problem *problem) {
    return api_read_positive(value, name, target, problem) &&
           (*(double *)target <= 90 || api_expected(problem, name, "at most 90", value));
}

static const api_field OPTIONS[] = {
    {"tolerance", api_read_positive, offsetof(sf_reconstruct_options, tolerance), false},
    {"max_shift", api_read_positive, offsetof(sf_reconstruct_options, max_shift), false},
    {"max_angle_deg", read_angle, offsetof(sf_reconstruct_options, max_angle_deg), false},
    {"align", api_read_flag, offsetof(sf_reconstruct_options, align), false},
    {"transform", api_read_motion, offsetof(sf_reconstruct_options, transform), false},
    {"only_prior", api_read_flag, offsetof(sf_reconstruct_options, only_prior), false},
    {"time_limit_s", api_read_positive, offsetof(sf_reconstruct_options, time_limit_s), false},
    {0},
};

static const api_option_help HELP[] = {
    {"tolerance", "LENGTH", "an element further than this from its design has moved (default: 25 mm)"},
    {"max_shift", "LENGTH", "how far from its design to look for one (default: 0.5 m)"},
    {"max_angle_deg", "N", "how far it may have turned (default: 10)"},
    {"align", NULL, "find the motion from the design to the cloud, or refine --transform"},
    {"transform", "JSON", "that motion, as the four rows of a matrix"},
    {"only_prior", NULL, "leave out what the design lacks"},
    {"time_limit_s", "N", "stop after this long, with the best model so far"},
    {0},
};

static sf_status run(sf_task *task, const sf_cloud *cloud, const void *options, sf_model **model) {
    return sf_reconstruct(task, cloud, options, model);
}

static void set_prior(void *options, const sf_model *prior) {
    ((sf_reconstruct_options *)options)->prior = prior;
}

const api_job_type api_reconstruct_job = {
    .name = "reconstruct",
    .options_size = sizeof(sf_reconstruct_options),
    .options = OPTIONS,
    .run = run,
    .set_prior = set_prior,
    .summary = "Builds a connected as-built model, and compares it with a design",
    .help = HELP,
    .memory = {.fixed = 16 << 20, .per_point = 280, .per_prior_shape = 8192},
    .reconstructs = true,
};
