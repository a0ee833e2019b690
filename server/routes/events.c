/* Server-sent events. An event's id is its job's revision, and the stream reads the store afresh at each change: a
 * slow or reconnecting client skips states, but never misses the latest. */
#include <string.h>

#include "server/base/clock.h"
#include "server/http/access.h"
#include "server/routes/jobs.h"
#include "server/routes/routes.h"

enum {
    HEARTBEAT_MS = 10000, /* well inside the idle limits of proxies, and our own */
    EVENTS_AT_ONCE = 100,
    BYTES_AT_ONCE = 256 << 10, /* further events are read again once these have gone */
    BLOCK_BYTES = 4096,
};

static const char HEARTBEAT[] = ": heartbeat\n\n";

typedef struct {
    job_store *jobs;
    caller who;
    job_query query; /* its bound is the last revision sent */
    char id[ID_SIZE];
    watcher *changes;
    int client;
    bool last; /* nothing follows what is pending */
    text pending;
    size_t sent;
} event_stream;

static void add_event(void *context, const job_row *job) {
    event_stream *stream = context;
    bool ended = job_has_ended(job->status);
    if (ended && stream->query.order == JOBS_BY_ID) stream->last = true;
    if (job->revision <= stream->query.bound || stream->pending.size > BYTES_AT_ONCE) return;
    stream->query.bound = job->revision;
    text_add_format(&stream->pending, "id: %lld\nevent: %s\ndata: ", (long long)job->revision,
                    ended ? job_status_name(job->status) : "progress");
    job_add_json(&stream->pending, job, &stream->who);
    text_add(&stream->pending, "\n\n");
}

/* Blocks until there is something to send, or the stream is over. */
static void refill(event_stream *stream) {
    int64_t heartbeat_at = clock_steady_ms() + HEARTBEAT_MS;
    stream->pending.size = stream->sent = 0;
    while (!stream->last) {
        store_status status = access_continues(&stream->who);
        if (status == STORE_OK) status = stream->jobs->find_jobs(stream->jobs, &stream->query, add_event, stream);
        /* It outlasts an outage, since an EventSource that reconnects and gets a 503 gives up for good. */
        if (status != STORE_OK && status != STORE_UNAVAILABLE) stream->last = true;
        int64_t left = heartbeat_at - clock_steady_ms();
        if (stream->pending.size == 0 && left <= 0) text_add(&stream->pending, HEARTBEAT);
        if (stream->pending.size > 0 || stream->pending.failed || stream->last) return;
        stream->last = watcher_wait(stream->changes, stream->client, (int)left) == WATCH_OVER;
    }
}

static ssize_t read_events(void *context, uint64_t position, char *buffer, size_t size) {
    (void)position;
    event_stream *stream = context;
    if (stream->sent == stream->pending.size) refill(stream);
    if (stream->pending.failed) return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t left = stream->pending.size - stream->sent, count = left < size ? left : size;
    if (count == 0) return MHD_CONTENT_READER_END_OF_STREAM;
    memcpy(buffer, stream->pending.bytes + stream->sent, count);
    stream->sent += count;
    return (ssize_t)count;
}

static void free_stream(void *context) {
    event_stream *stream = context;
    watcher_free(stream->changes);
    free(stream->pending.bytes);
    free(stream);
}

static bool reply_events(request *self, job_order order, int64_t after) {
    event_stream *stream = malloc(sizeof *stream);
    if (!stream) return api_fail_memory(&self->problem);
    *stream = (event_stream){.jobs = self->shared->storage.jobs,
                             .who = self->caller,
                             .query = {.owner = stream->who.owner,
                                       .order = order,
                                       .id = stream->id,
                                       .bound = after,
                                       .limit = EVENTS_AT_ONCE},
                             .client = request_socket(self)};
    memcpy(stream->id, self->id, ID_SIZE - 1);
    stream->changes = watch_begin(self->shared->watch, order == JOBS_BY_ID ? stream->id : NULL, false);
    text_add(&stream->pending, HEARTBEAT); /* so that the headers leave at once */
    if (stream->changes)
        return reply_stream(self, "text/event-stream", BLOCK_BYTES, read_events, stream, free_stream) &&
               reply_header(self, "X-Accel-Buffering", "no");
    free_stream(stream);
    return api_fail_memory(&self->problem);
}

/* 0 if the client is not reconnecting. */
static int64_t last_event_id(const request *self) {
    const char *header = request_header(self, "Last-Event-ID");
    long long id = 0;
    return header && text_to_whole(header, &id) ? id : 0;
}

static void keep_final_revision(void *revision, const job_row *job) {
    if (job_has_ended(job->status)) *(int64_t *)revision = job->revision;
}

bool get_job_events(request *self) {
    int64_t seen = last_event_id(self), final = INT64_MAX;
    if (!job_find(self, keep_final_revision, &final)) return false;
    /* An EventSource reconnects whenever a stream ends, until it gets a 204. */
    return seen >= final ? reply_empty(self) : reply_events(self, JOBS_BY_ID, seen);
}

bool get_events(request *self) {
    job_store *jobs = self->shared->storage.jobs;
    int64_t seen = last_event_id(self);
    return (seen || store_succeeded(jobs->latest_revision(jobs, self->owner, &seen), &self->problem)) &&
           reply_events(self, JOBS_BY_REVISION, seen);
}
