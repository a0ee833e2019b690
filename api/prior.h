/* Priors on the wire. */
#ifndef API_PRIOR_H
#define API_PRIOR_H

#include "api/problem.h"

/* Finding the line of a fault takes about ten times the text. */
enum { API_MAX_JSON_PRIOR_BYTES = 128 << 20 };

/* What a client says about a file: {name, units}, each optional. */
typedef struct {
    const char *name; /* borrowed; NULL if none */
    sf_unit units;
} api_prior_request;

bool api_read_prior_request(json_t *object, api_prior_request *request, api_problem *problem);

/* What a gzipped file holds, counted until that passes `enough`; 0 for any other file. */
uint64_t api_prior_unpacked_bytes(int source, uint64_t enough);
/* Reads a prior from a regular file: JSON here, and any other format in the core. `*format` becomes a static string.
 * The caller frees the model. */
bool api_prior_import(sf_task *task, int source, sf_unit units, sf_model **model, const char **format,
                      api_problem *problem);

/* A prior's JSON is the members of these two together. Lists show only the first, and api_design_read needs only the
 * second, with the units. */
json_t *api_prior_json(const char *id, const char *name, const char *format, const sf_model *model, int64_t created_at);
/* As text, which the caller frees. NULL with a problem. */
char *api_prior_content(sf_task *task, const sf_model *model, api_problem *problem);

#endif
