/* What a command line asks for. Its strings are borrowed from the arguments and the environment. */
#ifndef SERVER_CLIENT_ORDER_H
#define SERVER_CLIENT_ORDER_H

#include "api/job.h"

enum { MAX_OUTPUTS = 16 };

typedef struct {
    const api_job_type *type;
    char *const *clouds;
    size_t cloud_count;
    json_t *options;      /* checked, as a job takes them */
    json_t *about_clouds; /* checked: {units, intrinsics} */
    const char *outputs[MAX_OUTPUTS];
    size_t output_count;
    const char *prior, *server, *model; /* each may be NULL */
    int threads;                        /* 0 for every core */
    int memory_mb;                      /* 0 for all that the process may use */
    bool merge, json, quiet, deletes, wants_help;
} order;

/* The clouds of one job. */
typedef struct {
    char *const *paths;
    size_t count;
} cloud_group;

/* Release the order afterwards, even if this fails. */
bool order_read(order *self, const api_job_type *type, int count, char **arguments, api_problem *problem);
void order_release(order *self);
void order_print_help(const api_job_type *type);

static inline size_t order_job_count(const order *self) {
    return self->merge ? 1 : self->cloud_count;
}

static inline cloud_group order_job(const order *self, size_t index) {
    return (cloud_group){self->clouds + index, self->merge ? self->cloud_count : 1};
}

#endif
