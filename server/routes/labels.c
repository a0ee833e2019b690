#include "api/labels.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/routes/jobs.h"
#include "server/routes/routes.h"

enum { LABELS_AT_ONCE = 8192 };

#define BYTES_TYPE "application/octet-stream"

typedef struct {
    int fd;
    off_t read;
    bool closed;
    int32_t labels[LABELS_AT_ONCE];
} label_stream;

/* A job has at least one label, whose comma becomes the opening bracket. */
static ssize_t read_json(void *context, uint64_t position, char *buffer, size_t size) {
    label_stream *stream = context;
    if (stream->closed) return MHD_CONTENT_READER_END_OF_STREAM;
    size_t room = size / API_LABEL_BYTES < LABELS_AT_ONCE ? size / API_LABEL_BYTES : LABELS_AT_ONCE;
    ssize_t bytes = pread(stream->fd, stream->labels, room * sizeof(int32_t), stream->read);
    if (bytes < 0 || room == 0) return MHD_CONTENT_READER_END_WITH_ERROR;
    stream->read += bytes;
    stream->closed = bytes == 0;
    if (stream->closed) {
        buffer[0] = ']';
        return 1;
    }
    size_t length = api_labels_text(stream->labels, (size_t)bytes / sizeof(int32_t), buffer);
    if (position == 0) buffer[0] = '[';
    return (ssize_t)length;
}

static void free_stream(void *context) {
    close(((label_stream *)context)->fd);
    free(context);
}

/* Both take over the file. */
static bool reply_as_json(request *self, int fd) {
    label_stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        close(fd);
        return api_fail_memory(&self->problem);
    }
    stream->fd = fd;
    return reply_stream(self, JSON_TYPE, LABELS_AT_ONCE * API_LABEL_BYTES, read_json, stream, free_stream);
}

static bool reply_as_bytes(request *self, int fd) {
    struct stat file;
    struct MHD_Response *response =
        fstat(fd, &file) == 0 ? MHD_create_response_from_fd64((uint64_t)file.st_size, fd) : NULL;
    if (!response) close(fd);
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
    const char *accepted = request_header(self, MHD_HTTP_HEADER_ACCEPT);
    return accepted && strcasestr(accepted, BYTES_TYPE) ? reply_as_bytes(self, fd) : reply_as_json(self, fd);
}
