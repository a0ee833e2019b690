/* Models from JSON, and the parts of their JSON that priors and results share. */
#ifndef API_MODEL_H
#define API_MODEL_H

#include "api/problem.h"

/* Reads the units, shapes, elements and connections of a prior, a result or a job, from text that a zero follows, and
 * ignores the rest. A shape that names no element becomes one, under its own id. The caller frees the model. */
bool api_design_read(sf_task *task, const char *text, size_t size, sf_model **model, api_problem *problem);
/* The same for all of a result but its warnings and timing. */
bool api_result_read(sf_task *task, const char *text, size_t size, sf_model **model, api_problem *problem);

json_t *api_connection_json(const sf_model *model, size_t index);
/* {`id_name`, name, class} */
json_t *api_element_json(const sf_element *element, const char *id_name);

#endif
