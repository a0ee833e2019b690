#include "server/store/s3/blobs.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/base/turns.h"
#include "server/store/cache.h"
#include "server/store/s3/transfer.h"
#include "server/store/s3/xml.h"

/* An unfinished multipart upload is listed as its key, this, and its id. */
#define UPLOAD_MARK "?"

typedef struct {
    blob_store interface;
    s3_place place;
    s3_client *client;
    int scratch;
    turns downloads;
} s3_blobs;

/* Other blobs are read once, to be parsed. */
static bool is_worth_caching(const char *key) {
    const char *suffix = strrchr(key, '.');
    return suffix && strcmp(suffix, BLOB_LABELS_SUFFIX) == 0;
}

static store_status put(blob_store *store, const char *key, spool *content) {
    s3_blobs *self = (s3_blobs *)store;
    store_status status = s3_upload(self->client, key, content->fd, content->size);
    if (status == STORE_OK && is_worth_caching(key)) spool_move(content, self->scratch, key);
    return status;
}

static store_status fetch(s3_blobs *self, const char *key, int *fd) {
    spool *copy = NULL;
    store_status status = spool_new(self->scratch, &copy);
    if (status == STORE_OK) status = s3_download(self->client, key, copy->fd);
    if (status == STORE_OK && is_worth_caching(key)) spool_move(copy, self->scratch, key);
    if (status == STORE_OK && (*fd = fcntl(copy->fd, F_DUPFD_CLOEXEC, 0)) < 0) status = store_errno("open a blob");
    spool_free(copy);
    return status;
}

/* Those who want one blob take turns, so that all but the first find it cached. */
static store_status open_blob(blob_store *store, const char *key, int *fd) {
    s3_blobs *self = (s3_blobs *)store;
    *fd = -1;
    if (!is_worth_caching(key)) return fetch(self, key, fd);
    turn mine;
    turn_take(&self->downloads, &mine, key);
    *fd = cache_open(self->scratch, key);
    store_status status = *fd >= 0 ? STORE_OK : fetch(self, key, fd);
    turn_end(&self->downloads, &mine);
    return status;
}

static store_status remove_blob(blob_store *store, const char *name) {
    s3_blobs *self = (s3_blobs *)store;
    char key[S3_TOKEN_SIZE];
    size_t length = strcspn(name, UPLOAD_MARK);
    snprintf(key, sizeof key, "%.*s", (int)length, name);
    if (is_worth_caching(name)) unlinkat(self->scratch, name, 0);
    store_status status = name[length] ? s3_abort_upload(self->client, key, name + length + 1)
                                       : s3_send(self->client, &(s3_call){"DELETE", .key = key});
    return status == STORE_MISSING ? STORE_OK : status;
}

/* ---- Listing ---- */

typedef struct {
    const s3_blobs *store;
    name_visitor *visit;
    void *context;
    char key[S3_TOKEN_SIZE], upload_id[S3_TOKEN_SIZE];       /* of the entry being read */
    char next[S3_TOKEN_SIZE], next_upload_id[S3_TOKEN_SIZE]; /* where the next page starts */
    bool truncated;
} listing;

static bool is_key(const char *name) {
    return *name && *name != '.' && !name[strspn(name, LETTERS_AND_DIGITS "-._")];
}

static void visit_entry(const listing *self) {
    size_t skipped = strlen(self->store->place.folder);
    if (strncmp(self->key, self->store->place.folder, skipped) != 0 || !is_key(self->key + skipped)) return;
    char name[2 * S3_TOKEN_SIZE];
    snprintf(name, sizeof name, "%s%s%s", self->key + skipped, self->upload_id[0] ? UPLOAD_MARK : "", self->upload_id);
    self->visit(self->context, name);
}

static void keep(char token[S3_TOKEN_SIZE], const char *value) {
    snprintf(token, S3_TOKEN_SIZE, "%s", value);
}

static void read_element(void *context, const char *name, const char *value) {
    listing *self = context;
    if (strcmp(name, "Key") == 0) keep(self->key, value);
    if (strcmp(name, "UploadId") == 0) keep(self->upload_id, value);
    if (strcmp(name, "NextContinuationToken") == 0 || strcmp(name, "NextKeyMarker") == 0) keep(self->next, value);
    if (strcmp(name, "NextUploadIdMarker") == 0) keep(self->next_upload_id, value);
    if (strcmp(name, "IsTruncated") == 0) self->truncated = strcmp(value, "true") == 0;
    if (strcmp(name, "Contents") == 0 || strcmp(name, "Upload") == 0) visit_entry(self);
}

static const char *unless_empty(const char *string) {
    return *string ? string : NULL;
}

static s3_call page_of_objects(const listing *self) {
    return (s3_call){"GET", .query = {{"continuation-token", unless_empty(self->next)},
                                      {"list-type", "2"},
                                      {"prefix", self->store->place.folder}}};
}

static s3_call page_of_uploads(const listing *self) {
    return (s3_call){"GET", .query = {{"key-marker", unless_empty(self->next)},
                                      {"prefix", self->store->place.folder},
                                      {"upload-id-marker", unless_empty(self->next_upload_id)},
                                      {"uploads", ""}}};
}

static store_status list(const s3_blobs *store, s3_call (*page)(const listing *), name_visitor *visit, void *context) {
    listing self = {store, visit, context, .truncated = true};
    store_status status = STORE_OK;
    while (status == STORE_OK && self.truncated) {
        text reply = {0};
        s3_call call = page(&self);
        call.reply = &reply;
        status = s3_send(store->client, &call);
        self = (listing){store, visit, context, .truncated = false};
        if (status == STORE_OK && (!xml_each(&reply, read_element, &self) || (self.truncated && !self.next[0]))) {
            log_error("S3: %s does not list objects as S3 does", store->place.bucket_url);
            status = STORE_FAILED;
        }
        free(reply.bytes);
    }
    return status;
}

static store_status each(blob_store *store, name_visitor *visit, void *context) {
    store_status status = list((s3_blobs *)store, page_of_objects, visit, context);
    return status == STORE_OK ? list((s3_blobs *)store, page_of_uploads, visit, context) : status;
}

static void close_store(blob_store *store) {
    s3_blobs *self = (s3_blobs *)store;
    s3_client_free(self->client);
    free(self);
}

/* By listing, since some servers answer a write to a misspelt bucket by making it. */
static bool can_reach(const s3_blobs *self) {
    s3_call call = {"GET", .query = {{"list-type", "2"}, {"max-keys", "1"}, {"prefix", self->place.folder}}};
    return s3_send(self->client, &call) == STORE_OK;
}

blob_store *s3_blobs_open(const char *url, const char *database_id, int scratch) {
    s3_blobs *self = malloc(sizeof *self);
    if (!self) return NULL;
    *self = (s3_blobs){
        {put, open_blob, remove_blob, each, close_store}, .scratch = scratch, .downloads = TURNS_INITIALIZER};
    if (s3_place_read(&self->place, url, database_id)) self->client = s3_client_new(&self->place);
    if (self->client && can_reach(self)) return &self->interface;
    close_store(&self->interface);
    return NULL;
}
