#include "server/jobs/clouds.h"

#include <fcntl.h>
#include <unistd.h>

#include "api/cloud.h"
#include "api/json.h"
#include "server/jobs/stored_file.h"
#include "server/store/cache.h"

/* The cache gets its name only when it is whole, so a job never sees part of one. Returns it open, as the janitor may
 * take the name away again; or -1. */
static int import(service *shared, sf_task *task, const char *id, int source, const sf_import_options *options,
                  sf_cloud_info *info, api_problem *problem) {
    spool *cache = NULL;
    if (!store_succeeded(spool_new(shared->storage.scratch, &cache), problem)) return -1;
    sf_status status = sf_cloud_import(task, source, options, cache->fd, info);
    bool done = status == SF_OK ? store_succeeded(spool_move(cache, shared->storage.scratch, id), problem)
                                : api_fail_task(problem, task, status);
    int opened = done ? fcntl(cache->fd, F_DUPFD_CLOEXEC, 0) : -1;
    if (done && opened < 0) store_succeeded(store_errno("open a cache"), problem);
    spool_free(cache);
    return opened;
}

static bool check_request(json_t *request, api_problem *problem) {
    return api_read_cloud_request(request, &(api_cloud_request){0}, problem);
}

static bool read_cloud(service *shared, sf_task *task, const file_source *source, file_reading *reading,
                       api_problem *problem) {
    api_cloud_request request;
    sf_cloud_info info;
    if (!api_read_cloud_request(source->request, &request, problem)) return false;
    int cache = import(shared, task, source->id, source->fd, &request.import, &info, problem);
    if (cache < 0) return false;
    close(cache);
    reading->points = (int64_t)info.points;
    reading->document = api_dump(api_cloud_json(source->id, request.name, &info, source->created_at));
    return reading->document || api_fail_memory(problem);
}

/* Clouds are read in blocks. */
const file_kind CLOUD_FILES = {CLOUD_KIND, "/v1/clouds", check_request, read_cloud, .most_memory = 32 << 20};

static int rebuild(service *shared, sf_task *task, const char *owner, const char *id, api_problem *problem) {
    file_source source;
    api_cloud_request request;
    sf_cloud_info info;
    bool opened = stored_file_open(shared, &CLOUD_FILES, owner, id, &source, problem) &&
                  api_read_cloud_request(source.request, &request, problem);
    int cache = opened ? import(shared, task, id, source.fd, &request.import, &info, problem) : -1;
    stored_file_close(&source);
    return cache;
}

/* Jobs that start together on one cloud would otherwise each download and parse it. */
static int open_cache(service *shared, sf_task *task, const char *owner, const char *id, bool stale,
                      api_problem *problem) {
    turn mine;
    turn_take(&shared->rebuilds, &mine, id);
    int cache = stale ? -1 : cache_open(shared->storage.scratch, id);
    if (cache < 0) cache = rebuild(shared, task, owner, id, problem);
    turn_end(&shared->rebuilds, &mine);
    return cache;
}

bool clouds_open(service *shared, sf_task *task, const char *owner, const api_job *job, bool stale,
                 cloud_caches *caches, api_problem *problem) {
    for (caches->count = 0; caches->count < job->clouds.count; caches->count++) {
        caches->files[caches->count] = open_cache(shared, task, owner, job->clouds.ids[caches->count], stale, problem);
        if (caches->files[caches->count] < 0) return false;
    }
    return true;
}

void clouds_close(cloud_caches *caches) {
    while (caches->count > 0) close(caches->files[--caches->count]);
}
