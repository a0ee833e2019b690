/* Job requests, and the table of job types. A new type is a file in api/jobs/ and a row in api/job.c. */
#ifndef API_JOB_H
#define API_JOB_H

#include "api/fields.h"

enum { API_MAX_CLOUDS = 1000 };

/* An option as the command line's help shows it. A table ends with a row whose name is NULL. */
typedef struct {
    const char *name;
    const char *value; /* what stands for its value, as in "X,Y,Z"; NULL for true or false */
    const char *text;
} api_option_help;

/* Bytes. A job's peak stays below fixed + per_point * its clouds' points + per_prior_shape * its prior's shapes. */
typedef struct {
    uint64_t fixed, per_point, per_prior_shape;
} api_memory;

typedef struct {
    const char *name;
    /* The core's options: a struct of this size that starts with an sf_fit_options, and whose defaults are zero. */
    size_t options_size;
    const api_field *options; /* those that this type adds to the common ones */
    sf_status (*run)(sf_task *task, const sf_cloud *cloud, const void *options, sf_model **model);
    void (*set_prior)(void *options, const sf_model *prior); /* NULL if it takes none */
    const char *summary;                                     /* a sentence, without its full stop */
    const api_option_help *help;                             /* a row for each of `options` */
    api_memory memory;
    bool (*uses_network)(const void *options); /* NULL if it never does */
    bool reconstructs;                         /* it finds pipe runs, and can be stopped at its best model so far */
} api_job_type;

/* Each type in turn, then NULL. */
const api_job_type *api_job_type_at(size_t index);
/* NULL if there is none of that name. */
const api_job_type *api_job_type_named(const char *name);
/* Each of a type's options in turn, the common ones last; then false. */
bool api_job_option_at(const api_job_type *type, size_t index, api_option_help *option);

typedef struct {
    const char *ids[API_MAX_CLOUDS];
    size_t count;
} api_cloud_ids;

/* A checked request. Its strings are borrowed from the JSON. */
typedef struct {
    const api_job_type *type;
    api_cloud_ids clouds;
    const char *prior; /* an id, or NULL */
    const char *name;
    json_t *metadata;
    const char *webhook; /* a URL, or NULL */
    json_t *given_options;
    void *options;     /* for type->run */
    sf_region *region; /* NULL for the whole cloud */
    double spacing;    /* 0 for all points */
} api_job;

/* Reads {type, cloud, prior, options, name, metadata, webhook}. Release the job afterwards, even if this fails. */
bool api_read_job(json_t *request, api_job *job, api_problem *problem);
void api_job_release(api_job *job);
/* What the job needs to fit all of its points. */
api_memory api_job_memory(const api_job *job);

/* What a job is run with. All of it is borrowed. */
typedef struct {
    const int *caches; /* of its clouds */
    size_t cache_count;
    const sf_model *prior;     /* NULL if it has none */
    const sf_network *network; /* NULL for the shipped one */
    uint64_t memory;           /* bytes; clouds that need more are thinned */
    int labels_file;           /* empty; it gets the labels */
} api_job_means;

/* Loads the clouds, and fits them. The caller frees the model. */
sf_status api_job_run(sf_task *task, const api_job *job, const api_job_means *means, sf_model **model);

/* A checked request as its job shows it: in one order, and always with options. */
json_t *api_job_request_json(json_t *request);

#endif
