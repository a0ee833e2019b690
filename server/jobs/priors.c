#include "server/jobs/priors.h"

#include "api/json.h"
#include "api/model.h"
#include "api/prior.h"
#include "server/jobs/stored_file.h"

static bool check_request(json_t *request, api_problem *problem) {
    return api_read_prior_request(request, &(api_prior_request){0}, problem);
}

static bool read_prior(service *shared, sf_task *task, const file_source *source, file_reading *reading,
                       api_problem *problem) {
    (void)shared;
    api_prior_request request;
    sf_model *model = NULL;
    const char *format = NULL;
    if (!api_read_prior_request(source->request, &request, problem) ||
        !api_prior_import(task, source->fd, request.units, &model, &format, problem))
        return false;
    reading->document = api_dump(api_prior_json(source->id, request.name, format, model, source->created_at));
    reading->content = api_prior_content(task, model, problem);
    reading->points = (int64_t)model->shape_count;
    sf_model_free(model);
    return reading->content && (reading->document || api_fail_memory(problem));
}

const file_kind PRIOR_FILES = {PRIOR_KIND,
                               "/v1/priors",
                               check_request,
                               read_prior,
                               .most_memory = UINT64_MAX,
                               .unpacked_bytes = api_prior_unpacked_bytes};

bool prior_load(service *shared, const char *owner, const char *id, sf_model **model, api_problem *problem) {
    sf_task *task = sf_task_new(shared->pool);
    if (!task) return api_fail_memory(problem);
    text json = {0};
    bool read = stored_file_text(shared, &PRIOR_FILES, owner, id, &json, problem) &&
                api_design_read(task, json.bytes, json.size, model, problem);
    free(json.bytes);
    sf_task_free(task);
    return read;
}
