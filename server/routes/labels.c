#include "api/labels.h"

#include <string.h>
#include <unistd.h>

#include "server/routes/jobs.h"
#include "server/routes/routes.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "labels are served as they lie in memory");

enum { LABELS_AT_ONCE = 1 << 14 };

#define BYTES_TYPE "application/octet-stream"

typedef struct {
    int fd;
    size_t next, count;
    bool closed;
    int32_t labels[LABELS_AT_ONCE];
} label_stream;

/* Returns how many it read, which is 0 on failure. */
static size_t read_next(label_stream *stream, size_t room) {
    size_t count = stream->count - stream->next;
    if (count > room) count = room;
    if (count > LABELS_AT_ONCE) count = LABELS_AT_ONCE;
    if (sf_labels_read(stream->fd, stream->next, count, stream->labels) != SF_OK) return 0;
    stream->next += count;
    return count;
}

/* A job has at least one label, whose comma becomes the opening bracket. */
static ssize_t read_json(void *context, uint64_t position, char *buffer, size_t size) {
    label_stream *stream = context;
    if (stream->closed) return MHD_CONTENT_READER_END_OF_STREAM;
    stream->closed = stream->next == stream->count;
    if (stream->closed) {
        buffer[0] = ']';
        return 1;
    }
    size_t count = read_next(stream, size / API_LABEL_BYTES);
    if (count == 0) return MHD_CONTENT_READER_END_WITH_ERROR;
    size_t length = api_labels_text(stream->labels, count, buffer);
    if (position == 0) buffer[0] = '[';
    return (ssize_t)length;
}

static ssize_t read_bytes(void *context, uint64_t position, char *buffer, size_t size) {
    (void)position;
    label_stream *stream = context;
    size_t length = read_next(stream, size / sizeof(int32_t)) * sizeof(int32_t);
    memcpy(buffer, stream->labels, length);
    return length ? (ssize_t)length : MHD_CONTENT_READER_END_WITH_ERROR;
}

static void free_stream(void *context) {
    close(((label_stream *)context)->fd);
    free(context);
}

/* Takes over the file. */
static label_stream *open_stream(int fd, api_problem *problem) {
    label_stream *stream = calloc(1, sizeof *stream);
    if (stream && sf_labels_count(fd, &stream->count) == SF_OK) {
        stream->fd = fd;
        return stream;
    }
    if (stream)
        api_fail(problem, API_INTERNAL, "the job's stored labels are damaged");
    else
        api_fail_memory(problem);
    free(stream);
    close(fd);
    return NULL;
}

static bool reply_as_bytes(request *self, label_stream *stream) {
    struct MHD_Response *response = MHD_create_response_from_callback(
        stream->count * sizeof(int32_t), sizeof stream->labels, read_bytes, stream, free_stream);
    if (!response) free_stream(stream);
    return reply_with(self, MHD_HTTP_OK, BYTES_TYPE, response);
}

typedef struct {
    job_status status;
    char key[2 * ID_SIZE];
} job_labels;

static void keep_labels(void *context, const job_row *job) {
    job_labels *labels = context;
    labels->status = job->status;
    if (job->labels) snprintf(labels->key, sizeof labels->key, "%s", job->labels);
}

bool get_labels(request *self) {
    blob_store *blobs = self->shared->storage.blobs;
    job_labels labels = {0};
    if (!job_find(self, keep_labels, &labels)) return false;
    if (labels.status != JOB_SUCCEEDED)
        return api_fail(&self->problem, API_NO_RESULT,
                        "only a job that has succeeded has labels; this one's status is %s",
                        job_status_name(labels.status));
    int fd = -1;
    if (!request_found(self, blobs->open(blobs, labels.key, &fd), "job")) return false;
    label_stream *stream = open_stream(fd, &self->problem);
    if (!stream) return false;
    const char *accepted = request_header(self, MHD_HTTP_HEADER_ACCEPT);
    if (accepted && strcasestr(accepted, BYTES_TYPE)) return reply_as_bytes(self, stream);
    return reply_stream(self, JSON_TYPE, sizeof stream->labels, read_json, stream, free_stream);
}
