#include "server/webhooks/message.h"

#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "api/json.h"
#include "server/base/clock.h"
#include "server/routes/jobs.h"

#define BASE64_SIZE(bytes) sodium_base64_ENCODED_LEN(bytes, sodium_base64_VARIANT_ORIGINAL)

json_t *message_secret_json(const webhook_keys *keys) {
    char encoded[BASE64_SIZE(WEBHOOK_KEY_BYTES)];
    sodium_bin2base64(encoded, sizeof encoded, keys->keys[0], WEBHOOK_KEY_BYTES, sodium_base64_VARIANT_ORIGINAL);
    return json_sprintf("whsec_%s", encoded);
}

typedef struct {
    webhook_message *message;
    service *shared;
} draft;

/* Every try has the same body, so it leaves out the state of the delivery. Its links are not signed. */
static void write_event(void *context, const job_row *row) {
    const draft *self = context;
    text *body = &self->message->body;
    json_t *sent = json_loads(row->request, 0, NULL);
    const char *url = json_string_value(json_object_get(sent, "webhook"));
    self->message->url = url ? strdup(url) : NULL;
    json_decref(sent);
    job_row job = *row;
    job.delivery = NULL;
    char *head = api_dump(json_pack("{ss+ so}", "type", "job.", job_status_name(job.status), "timestamp",
                                    api_time_json(job.finished_at)));
    if (head) head[strlen(head) - 1] = ',';
    text_add(body, head);
    text_add(body, "\"data\":");
    job_add_json(body, &job, &(caller){.shared = self->shared});
    text_add(body, "}");
    free(head);
}

static void add_signature(text *signatures, const unsigned char *key, const char *id, const char *timestamp,
                          const text *body) {
    const char *const pieces[] = {id, ".", timestamp, ".", body->bytes};
    unsigned char hash[crypto_auth_hmacsha256_BYTES];
    char encoded[BASE64_SIZE(sizeof hash)];
    crypto_auth_hmacsha256_state state;
    crypto_auth_hmacsha256_init(&state, key, WEBHOOK_KEY_BYTES);
    for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++)
        crypto_auth_hmacsha256_update(&state, (const unsigned char *)pieces[i], strlen(pieces[i]));
    crypto_auth_hmacsha256_final(&state, hash);
    text_add(signatures, signatures->size ? " v1," : "v1,");
    text_add(signatures, sodium_bin2base64(encoded, sizeof encoded, hash, sizeof hash, sodium_base64_VARIANT_ORIGINAL));
}

/* A job ends once, so its id serves for the event's. */
static bool write_headers(webhook_message *self, const libcurl *curl, const char *job, const webhook_keys *keys) {
    char id[sizeof "msg_" + ID_SIZE], timestamp[24];
    snprintf(id, sizeof id, "msg_%s", job);
    snprintf(timestamp, sizeof timestamp, "%" PRId64, clock_wall_ms() / 1000);
    text signatures = {0};
    for (int i = 0; i < keys->count; i++) add_signature(&signatures, keys->keys[i], id, timestamp, &self->body);
    bool written = !signatures.failed && libcurl_add_header(curl, &self->headers, "Content-Type", JSON_TYPE) &&
                   libcurl_add_header(curl, &self->headers, "webhook-id", id) &&
                   libcurl_add_header(curl, &self->headers, "webhook-timestamp", timestamp) &&
                   libcurl_add_header(curl, &self->headers, "webhook-signature", signatures.bytes);
    free(signatures.bytes);
    return written;
}

bool message_write(webhook_message *self, const libcurl *curl, service *shared, const delivery_lease *lease,
                   api_problem *problem) {
    *self = (webhook_message){0};
    job_store *jobs = shared->storage.jobs;
    job_query query = {.owner = lease->owner, .id = lease->job};
    webhook_keys keys;
    if (!store_succeeded(jobs->find_jobs(jobs, &query, write_event, &(draft){self, shared}), problem) ||
        !store_succeeded(webhook_keys_find(shared->storage.rows, lease->owner, &keys), problem))
        return false;
    return (self->url && !self->body.failed && write_headers(self, curl, lease->job, &keys)) ||
           api_fail_memory(problem);
}

void message_release(webhook_message *self, const libcurl *curl) {
    curl->slist_free_all(self->headers);
    free(self->body.bytes);
    free(self->url);
}
