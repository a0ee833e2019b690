#include "server/limits.h"

#include <sys/param.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/memory.h"

enum {
    DESCRIPTORS_PER_REQUEST = 3, /* its socket, and two of: an upload, a cache, labels, a watcher */
    CONNECTIONS_PER_MB = 1,      /* of the memory; each takes about a quarter of that, in buffers and stack */
    MOST_SPARE_CONNECTIONS = 1000,
    REPLY_WAIT_SECONDS = 20,        /* inside the time that proxies wait for a reply */
    QUICK_PARSING_BYTES = 32 << 20, /* enough for any cloud */
};

/* Of the descriptors, a half is for requests, a quarter for their further files and an eighth for spare connections.
 * The rest is for jobs and the stores. */
void limits_init(limits *self, const settings *given) {
    uint64_t descriptors = (uint64_t)sysconf(_SC_OPEN_MAX);
    uint64_t affordable = (uint64_t)given->memory_mb * CONNECTIONS_PER_MB;
    uint64_t requests = MIN(descriptors / 2 / DESCRIPTORS_PER_REQUEST, affordable);
    if (requests < (uint64_t)given->max_connections)
        log_line("taking at most %d requests at once, as the process has %d MiB and may open %d files", (int)requests,
                 given->memory_mb, (int)descriptors);
    quota_init(&self->requests, MIN(requests, (uint64_t)given->max_connections));
    self->spare_connections = (int)MIN(MIN(descriptors / 8, affordable / 2), MOST_SPARE_CONNECTIONS);
    quota_init(&self->files, descriptors / 4);
    quota_init(&self->parsing, memory_for_requests(given->memory_mb) / 2);
    quota_init(&self->replies, memory_for_requests(given->memory_mb) / 2);
}

bool limits_take_request(limits *self, quota_hold *hold, const char *owner, api_problem *problem) {
    return quota_take(&self->requests, hold, owner, 1, 0) ||
           api_fail(problem, API_BUSY,
                    "the service takes %d requests at once, and %d from one owner; try again, or raise "
                    "--max-connections",
                    (int)self->requests.total, (int)self->requests.share);
}

bool limits_take_files(limits *self, quota_hold *hold, const char *owner, size_t count, api_problem *problem) {
    if (hold->amount + count > self->files.share)
        return api_fail(problem, API_PAST_LIMIT,
                        "the request needs more than %d open files; use fewer clouds, or raise the service's ulimit -n",
                        (int)self->files.share);
    return quota_take(&self->files, hold, owner, count, 0) ||
           api_fail(problem, API_BUSY, "other requests have too many files open; try again");
}

/* Whatever is larger than an owner's share goes alone, but for small ones beside it. */
static uint64_t cut_to_fit(const quota *memory, uint64_t bytes) {
    return MIN(bytes, memory->share - memory->share / 8);
}

bool limits_take_reply(limits *self, quota_hold *hold, const char *owner, uint64_t bytes, bool may_wait,
                       api_problem *problem) {
    quota *replies = &self->replies;
    uint64_t wanted = cut_to_fit(replies, bytes);
    return wanted <= hold->amount ||
           quota_take(replies, hold, owner, wanted - hold->amount, may_wait ? REPLY_WAIT_SECONDS : 0) ||
           api_fail(problem, API_BUSY, "other requests are using the memory that this needs; try again");
}

void limits_take_parsing(limits *self, quota_hold *hold, const char *owner, uint64_t bytes, bool is_slow) {
    uint64_t wanted = cut_to_fit(&self->parsing, bytes);
    quota_take(&self->parsing, hold, owner, is_slow ? MIN(wanted + QUICK_PARSING_BYTES, self->parsing.share) : wanted,
               INT32_MAX);
    quota_give_back(hold, wanted);
}
