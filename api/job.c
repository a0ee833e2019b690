#include "api/job.h"

#include <string.h>

extern const api_job_type api_cuboid_job, api_cuboids_job, api_segment_job, api_reconstruct_job;
static const api_job_type *const TYPES[] = {&api_cuboid_job, &api_cuboids_job, &api_segment_job, &api_reconstruct_job};
enum { TYPE_COUNT = sizeof TYPES / sizeof TYPES[0] };

const api_job_type *api_job_type_at(size_t index) {
    return index < TYPE_COUNT ? TYPES[index] : NULL;
}

const api_job_type *api_job_type_named(const char *name) {
    for (size_t i = 0; i < TYPE_COUNT; i++)
        if (strcmp(name, TYPES[i]->name) == 0) return TYPES[i];
    return NULL;
}

static bool read_type(json_t *value, const char *name, void *target, api_problem *problem) {
    const char *names[TYPE_COUNT + 1] = {0};
    for (size_t i = 0; i < TYPE_COUNT; i++) names[i] = TYPES[i]->name;
    int index = 0;
    if (!api_read_word(value, name, names, &index, problem)) return false;
    *(const api_job_type **)target = TYPES[index];
    return true;
}

static bool read_clouds(json_t *value, const char *name, void *target, api_problem *problem) {
    static const char WANTED[] = "a cloud's id, or a list of them";
    api_cloud_ids *clouds = target;
    size_t count = json_is_array(value) ? json_array_size(value) : 1;
    if (count == 0) return api_expected(problem, name, WANTED, value);
    if (count > API_MAX_CLOUDS)
        return api_fail(problem, API_PAST_LIMIT, "a job takes at most %d clouds, not %zu", API_MAX_CLOUDS, count);
    for (; clouds->count < count; clouds->count++) {
        const char *id = json_string_value(json_is_array(value) ? json_array_get(value, clouds->count) : value);
        if (!id) return api_expected(problem, name, WANTED, value);
        for (size_t i = 0; i < clouds->count; i++)
            if (strcmp(clouds->ids[i], id) == 0) return api_fail(problem, API_INVALID, "%s lists %s twice", name, id);
        clouds->ids[clouds->count] = id;
    }
    return true;
}

/* A job shows null for none, so a request may say that too. */
static bool read_prior(json_t *value, const char *name, void *target, api_problem *problem) {
    return json_is_null(value) || api_read_text(value, name, target, problem);
}

static bool read_stations(json_t *value, const char *name, void *target, api_problem *problem) {
    sf_fit_options *fit = target;
    if (!json_is_array(value)) return api_expected(problem, name, "a list of [x, y, z]", value);
    fit->station_count = json_array_size(value);
    if (fit->station_count == 0) return true;
    sf_vec3 *stations = calloc(fit->station_count, sizeof *stations);
    fit->stations = stations;
    if (!stations) return api_fail_memory(problem);
    for (size_t i = 0; i < fit->station_count; i++)
        if (!api_read_point(json_array_get(value, i), name, &stations[i], problem))
            return api_expected(problem, name, "a list of [x, y, z]", value);
    return true;
}

/* A fitted cuboid can be sent back as a region, with the members that only describe its fit. */
static json_t *without_fit_figures(json_t *cuboid) {
    static const char *const FIGURES[] = {"id",     "type",       "points",      "rms",        "p85",
                                          "volume", "size_sigma", "size_status", "face_points"};
    json_t *copy = json_copy(cuboid);
    for (size_t i = 0; i < sizeof FIGURES / sizeof *FIGURES; i++) json_object_del(copy, FIGURES[i]);
    return copy;
}

static bool read_region(json_t *value, const char *name, void *target, api_problem *problem) {
    static const api_field FIELDS[] = {
        {"center", api_read_point, offsetof(sf_region, center), true},
        {"size", api_read_lengths, offsetof(sf_region, size), true},
        {"rotation", api_read_rotation, offsetof(sf_region, rotation), false},
        {0},
    };
    sf_region *region = malloc(sizeof *region);
    *(sf_region **)target = region;
    if (!region) return api_fail_memory(problem);
    *region = (sf_region){.rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}}};
    json_t *box = without_fit_figures(value);
    bool read = box ? api_read_object(box, name, &(api_table){FIELDS, region}, 1, problem) : api_fail_memory(problem);
    json_decref(box);
    return read;
}

static const api_field OF_FITS[] = {
    {"noise", api_read_positive, offsetof(sf_fit_options, noise), false},
    {"seed", api_read_whole, offsetof(sf_fit_options, seed), false},
    {"stations", read_stations, 0, false},
    {0},
};
static const api_field OF_LOADING[] = {
    {"spacing", api_read_positive, offsetof(api_job, spacing), false},
    {"region", read_region, offsetof(api_job, region), false},
    {0},
};

static const api_option_help COMMON_HELP[] = {
    {"noise", "LENGTH", "the standard deviation (default: estimated)"},
    {"seed", "N", "of the random choices (default: 0)"},
    {"spacing", "LENGTH", "fit on a copy thinned to this, and still label every point"},
    {"stations", "JSON", "scanner positions, [[x, y, z], ...], in place of the file's own"},
    {"region", "JSON", "a box to keep to: {center, size, rotation}"},
    {0},
};

static api_option_help help_for(const api_option_help *rows, const char *name) {
    while (rows && rows->name && strcmp(rows->name, name) != 0) rows++;
    return rows && rows->name ? *rows : (api_option_help){name, "VALUE", ""};
}

bool api_job_option_at(const api_job_type *type, size_t index, api_option_help *option) {
    const api_field *const tables[] = {type->options, OF_FITS, OF_LOADING};
    for (size_t t = 0; t < sizeof tables / sizeof tables[0]; t++)
        for (const api_field *field = tables[t]; field->name; field++) {
            if (index-- > 0) continue;
            *option = help_for(t == 0 ? type->help : COMMON_HELP, field->name);
            return true;
        }
    return false;
}

static bool read_options(api_job *job, api_problem *problem) {
    job->options = calloc(1, job->type->options_size);
    if (!job->options) return api_fail_memory(problem);
    const api_table tables[] = {{job->type->options, job->options}, {OF_FITS, job->options}, {OF_LOADING, job}};
    return !job->given_options ||
           api_read_object(job->given_options, "options", tables, sizeof tables / sizeof *tables, problem);
}

bool api_read_job(json_t *request, api_job *job, api_problem *problem) {
    static const api_field FIELDS[] = {
        {"type", read_type, offsetof(api_job, type), true},
        {"cloud", read_clouds, offsetof(api_job, clouds), true},
        {"prior", read_prior, offsetof(api_job, prior), false},
        {"options", api_borrow_object, offsetof(api_job, given_options), false},
        {"name", api_read_name, offsetof(api_job, name), false},
        {"metadata", api_borrow_object, offsetof(api_job, metadata), false},
        {"webhook", api_read_text, offsetof(api_job, webhook), false},
        {0},
    };
    *job = (api_job){0};
    if (!api_read_object(request, NULL, &(api_table){FIELDS, job}, 1, problem)) return false;
    if (job->prior && !job->type->set_prior)
        return api_fail(problem, API_INVALID, "a %s job takes no prior; reconstruct does", job->type->name);
    return read_options(job, problem);
}

void api_job_release(api_job *job) {
    const sf_fit_options *fit = job->options;
    if (fit) free((void *)fit->stations);
    free(job->options);
    free(job->region);
}

api_memory api_job_memory(const api_job *job) {
    static const api_memory OF_NETWORK = {.fixed = 120 << 20,
                                          .per_point = 160}; /* a block's activations; the relations */
    api_memory need = job->type->memory;
    if (!job->type->uses_network || !job->type->uses_network(job->options)) return need;
    need.fixed += OF_NETWORK.fixed;
    need.per_point += OF_NETWORK.per_point;
    return need;
}

static sf_load_options loading_of(const api_job *job, const api_job_means *means) {
    api_memory need = api_job_memory(job);
    uint64_t taken = need.fixed + (means->prior ? need.per_prior_shape * means->prior->shape_count : 0);
    /* No memory at all would mean no limit. */
    return (sf_load_options){job->region, job->spacing, means->memory > taken ? means->memory - taken : 1,
                             need.per_point};
}

sf_status api_job_run(sf_task *task, const api_job *job, const api_job_means *means, sf_model **model) {
    sf_fit_options *fit = job->options;
    fit->network = means->network;
    fit->labels_file = &means->labels_file;
    if (means->prior) job->type->set_prior(job->options, means->prior);
    sf_load_options loading = loading_of(job, means);
    sf_cloud *cloud = NULL;
    sf_status status = sf_cloud_load(task, means->caches, means->cache_count, &loading, &cloud);
    if (status == SF_OK) status = job->type->run(task, cloud, job->options, model);
    sf_cloud_free(cloud);
    return status;
}

json_t *api_job_request_json(json_t *request) {
    json_t *shown = json_pack("{sn sn sn s{}}", "type", "cloud", "prior", "options");
    if (json_object_update(shown, request) == 0) return shown;
    json_decref(shown);
    return NULL;
}
