#include "server/store/s3/transfer.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

#include "server/base/log.h"
#include "server/store/s3/xml.h"

enum {
    MAX_PARTS = 10000, /* S3's limit */
    PARTS_AT_ONCE = 4, /* a distant server fills only a fraction of a link through one connection */
};

typedef struct transfer transfer;

struct transfer {
    store_status (*move)(transfer *self, size_t part, const s3_span *span);
    s3_client *client;
    const char *key;
    int fd;
    uint64_t size, part_size;
    atomic_size_t next_part;
    _Atomic store_status status;
    char upload_id[S3_TOKEN_SIZE];
    char (*etags)[S3_ETAG_SIZE];
};

static size_t part_count(const transfer *self) {
    return (self->size + self->part_size - 1) / self->part_size;
}

static void *move_parts(void *context) {
    transfer *self = context;
    for (size_t part; self->status == STORE_OK && (part = self->next_part++) < part_count(self);) {
        uint64_t offset = part * self->part_size, left = self->size - offset;
        s3_span span = {self->fd, offset, left < self->part_size ? left : self->part_size};
        store_status status = self->move(self, part, &span);
        if (status != STORE_OK) self->status = status;
    }
    return NULL;
}

static store_status move_parts_together(transfer *self) {
    pthread_t helpers[PARTS_AT_ONCE - 1];
    size_t count = 0;
    while (count < PARTS_AT_ONCE - 1 && self->next_part + 1 < part_count(self) &&
           pthread_create(&helpers[count], NULL, move_parts, self) == 0)
        count++;
    move_parts(self);
    while (count > 0) pthread_join(helpers[--count], NULL);
    return self->status;
}

static store_status get_part(transfer *self, size_t part, const s3_span *span) {
    (void)part;
    return s3_send(self->client, &(s3_call){"GET", self->key, .target = span});
}

store_status s3_download(s3_client *client, const char *key, int fd) {
    s3_call first = {"GET", key, .target = &(s3_span){fd, 0, S3_PART_BYTES}};
    store_status status = s3_send(client, &first);
    if (status != STORE_OK) return status;
    return move_parts_together(
        &(transfer){get_part, client, key, fd, first.object_size, S3_PART_BYTES, .next_part = 1});
}

static store_status begin_upload(transfer *self) {
    text reply = {0};
    s3_call call = {"POST", self->key, {{"uploads", ""}}, .document = &(text){0}, .reply = &reply};
    store_status status = s3_send(self->client, &call);
    if (status == STORE_OK && !xml_find(&reply, "UploadId", self->upload_id, sizeof self->upload_id)) {
        log_error("S3: the server gave no id for the upload of %s", self->key);
        status = STORE_FAILED;
    }
    free(reply.bytes);
    return status;
}

static store_status put_part(transfer *self, size_t part, const s3_span *span) {
    char number[24];
    snprintf(number, sizeof number, "%zu", part + 1);
    s3_call call = {"PUT", self->key, {{"partNumber", number}, {"uploadId", self->upload_id}}, .source = span};
    store_status status = s3_send(self->client, &call);
    memcpy(self->etags[part], call.etag, S3_ETAG_SIZE);
    return status;
}

static store_status join_parts(const transfer *self) {
    text parts = {0};
    text_add(&parts, "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    for (size_t part = 0; part < part_count(self); part++) {
        char entry[2 * S3_ETAG_SIZE];
        snprintf(entry, sizeof entry, "<Part><PartNumber>%zu</PartNumber><ETag>%s</ETag></Part>", part + 1,
                 self->etags[part]);
        text_add(&parts, entry);
    }
    text_add(&parts, "</CompleteMultipartUpload>");
    s3_call call = {"POST", self->key, {{"uploadId", self->upload_id}}, .document = &parts};
    store_status status = parts.failed ? store_errno("list an upload's parts") : s3_send(self->client, &call);
    free(parts.bytes);
    /* The upload is gone too if an earlier try worked and its reply was lost, and a 200 can be cut off before its
     * error. Only the object tells. */
    if (status == STORE_OK || status == STORE_MISSING)
        status = s3_send(self->client, &(s3_call){"HEAD", .key = self->key});
    return status;
}

store_status s3_abort_upload(s3_client *client, const char *key, const char *upload_id) {
    return s3_send(client, &(s3_call){"DELETE", key, .query = {{"uploadId", upload_id}}});
}

store_status s3_upload(s3_client *client, const char *key, int fd, uint64_t size) {
    if (size <= S3_PART_BYTES) return s3_send(client, &(s3_call){"PUT", key, .source = &(s3_span){fd, 0, size}});
    uint64_t least = size / MAX_PARTS + 1;
    transfer self = {put_part, client, key, fd, size, .part_size = least > S3_PART_BYTES ? least : S3_PART_BYTES};
    self.etags = calloc(part_count(&self), sizeof *self.etags);
    store_status status = self.etags ? begin_upload(&self) : store_errno("begin an upload");
    if (status == STORE_OK) status = move_parts_together(&self);
    if (status == STORE_OK) status = join_parts(&self);
    if (status != STORE_OK && self.upload_id[0]) s3_abort_upload(client, key, self.upload_id);
    free(self.etags);
    if (status != STORE_MISSING) return status;
    log_error("S3: something else aborted the upload of %s", key);
    return STORE_FAILED;
}
