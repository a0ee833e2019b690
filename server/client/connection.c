#include "server/client/connection.h"

#include <string.h>
#include <strings.h>
#include <unistd.h>
#include <uv.h>

#include "server/base/clock.h"
#include "server/base/text.h"
#include "server/settings.h"

enum {
    CONNECT_SECONDS = 30,
    TIDY_SECONDS = 5,         /* for a request after an interruption, when the user is waiting for the prompt */
    BUFFER_BYTES = 512 << 10, /* the most that libcurl takes for receiving */
    STALL_SECONDS = 60,       /* without a byte sent, after which a file's connection counts as cut */
    PATIENCE_MS = 60000,      /* for a service that has gone away, as its jobs and uploads survive a restart */
    RETRY_MS = 500,
    MAX_RETRY_SECONDS = 300, /* of what Retry-After may ask for */
    NAP_MS = 50,             /* between looks for an interruption */
};

typedef struct {
    const connection *owner;
    http_call *call;
    text body;
    int64_t position; /* in the call's range */
    char error[CURL_ERROR_SIZE];
} transfer;

bool connection_open(connection *self, const char *server, progress_bar *bar, api_problem *problem) {
    *self = (connection){.server = server, .bar = bar};
    if (!settings_read_token(&self->token)) return api_fail(problem, API_UNAUTHORIZED, TOKEN_RULE);
    if (!libcurl_load(&self->curl, problem)) return false;
    self->handle = self->curl.easy_init();
    return self->handle || api_fail_memory(problem);
}

void connection_close(connection *self) {
    if (self->handle) self->curl.easy_cleanup(self->handle);
}

static bool succeeded(const transfer *self) {
    self->owner->curl.easy_getinfo(self->owner->handle, CURLINFO_RESPONSE_CODE, &self->call->status);
    return self->call->status / 100 == 2;
}

static size_t receive(char *bytes, size_t one, size_t size, void *context) {
    transfer *self = context;
    if (self->call->download && succeeded(self)) {
        self->call->is_final = true;
        return fwrite(bytes, one, size, self->call->download);
    }
    text_add_bytes(&self->body, bytes, size);
    return self->body.failed ? 0 : size;
}

static size_t receive_header(char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    http_call *call = context;
    char line[2 * URL_SIZE], *value = line;
    snprintf(line, sizeof line, "%.*s", (int)size, bytes);
    line[strcspn(line, "\r\n")] = '\0';
    strsep(&value, ":");
    if (value && strcasecmp(line, "Upload-Offset") == 0) call->offset = strtoll(value, NULL, 10);
    if (value && strcasecmp(line, "Location") == 0) snprintf(call->made, sizeof call->made, "%s", basename(value));
    return size;
}

static size_t read_range(char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    transfer *self = context;
    size_t left = (size_t)(self->call->range->end - self->position);
    ssize_t got = pread(self->call->range->fd, bytes, size < left ? size : left, self->position);
    self->call->is_final = got < 0 || (got == 0 && left > 0);
    if (self->call->is_final) return CURL_READFUNC_ABORT;
    self->position += got;
    return (size_t)got;
}

/* Once a request has gone, its job may exist, and only the reply tells which job to cancel. */
static int on_progress(void *context, curl_off_t to_receive, curl_off_t received, curl_off_t to_send, curl_off_t sent) {
    const transfer *self = context;
    const file_range *range = self->call->range;
    bool all_sent = !range && to_send > 0 && sent == to_send;
    int64_t done = range ? range->start + sent : to_send ? sent : received;
    int64_t total = range ? range->length : to_send ? to_send : to_receive;
    if (self->call->stage)
        bar_show(self->owner->bar,
                 (sf_progress){total ? (double)done / (double)total : 0, all_sent ? "reading" : self->call->stage});
    return interruption() && !self->call->despite_interruption && !all_sent;
}

static void set_body(transfer *self) {
    const libcurl *curl = &self->owner->curl;
    CURL *handle = self->owner->handle;
    const http_call *call = self->call;
    if (strcmp(call->method, "HEAD") == 0) curl->easy_setopt(handle, CURLOPT_NOBODY, 1L);
    if (call->body) curl->easy_setopt(handle, CURLOPT_POSTFIELDS, call->body);
    if (call->form) curl->easy_setopt(handle, CURLOPT_MIMEPOST, call->form);
    if (!call->range) return;
    self->position = call->range->start;
    curl->easy_setopt(handle, CURLOPT_UPLOAD, 1L);
    curl->easy_setopt(handle, CURLOPT_INFILESIZE_LARGE, (curl_off_t)(call->range->end - call->range->start));
    curl->easy_setopt(handle, CURLOPT_READFUNCTION, read_range);
    curl->easy_setopt(handle, CURLOPT_READDATA, self);
    curl->easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl->easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)STALL_SECONDS);
}

static CURLcode perform(transfer *self, const char *url, struct curl_slist *headers) {
    const libcurl *curl = &self->owner->curl;
    CURL *handle = self->owner->handle;
    libcurl_prepare(curl, handle, url, headers);
    curl->easy_setopt(handle, CURLOPT_CUSTOMREQUEST, self->call->method);
    curl->easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl->easy_setopt(handle, CURLOPT_XOAUTH2_BEARER, self->owner->token);
    set_body(self);
    if (self->call->despite_interruption) curl->easy_setopt(handle, CURLOPT_TIMEOUT, (long)TIDY_SECONDS);
    curl->easy_setopt(handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl->easy_setopt(handle, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    curl->easy_setopt(handle, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_BYTES);
    curl->easy_setopt(handle, CURLOPT_ERRORBUFFER, self->error);
    curl->easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive);
    curl->easy_setopt(handle, CURLOPT_WRITEDATA, self);
    curl->easy_setopt(handle, CURLOPT_HEADERFUNCTION, receive_header);
    curl->easy_setopt(handle, CURLOPT_HEADERDATA, self->call);
    curl->easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    curl->easy_setopt(handle, CURLOPT_XFERINFODATA, self);
    curl->easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
    return curl->easy_perform(handle);
}

static bool read_reply(transfer *self, api_problem *problem) {
    json_t *reply = self->body.size ? json_loadb(self->body.bytes, self->body.size, JSON_ALLOW_NUL, NULL) : NULL;
    if (succeeded(self)) {
        self->call->reply = reply;
        return true;
    }
    long status = self->call->status;
    if (!api_read_problem(reply, problem)) /* a HEAD has no body, and a proxy too may find a file too large */
        api_fail(problem, status == 413 ? API_TOO_LARGE : API_INTERNAL, "%.300s replied to a %s with HTTP status %ld",
                 self->owner->server, self->call->method, status);
    else if (problem->kind == API_UNAUTHORIZED && !self->owner->token)
        api_fail(problem, API_UNAUTHORIZED, "the service needs a token; put it in SCANFIT_TOKEN");
    json_decref(reply);
    return false;
}

static bool read_outcome(connection *self, transfer *ended, CURLcode code, api_problem *problem) {
    http_call *call = ended->call;
    long sent = 0;
    curl_off_t retry_after = 0;
    self->curl.easy_getinfo(self->handle, CURLINFO_REQUEST_SIZE, &sent);
    self->curl.easy_getinfo(self->handle, CURLINFO_RETRY_AFTER, &retry_after);
    self->was_reached |= sent > 0;
    call->retry_after = retry_after < MAX_RETRY_SECONDS ? retry_after : MAX_RETRY_SECONDS;
    call->is_final |= code == CURLE_READ_ERROR;
    call->status = 0;
    if (code == CURLE_OK && read_reply(ended, problem)) return true;
    call->made[0] = '\0';
    if (code == CURLE_OK) return false;
    if (call->range && call->is_final) return api_fail(problem, API_BAD_INPUT, "the file could not be read to its end");
    return api_fail(problem, API_INTERNAL, "the request to %.300s failed: %s", self->server,
                    ended->error[0] ? ended->error : self->curl.easy_strerror(code));
}

bool connection_send(connection *self, http_call *call, api_problem *problem) {
    text url = {0};
    size_t length = strlen(self->server);
    text_add_bytes(&url, self->server, length - (self->server[length - 1] == '/'));
    text_add(&url, call->path);
    struct curl_slist *headers = NULL;
    bool prepared = !url.failed;
    for (size_t i = 0; prepared && i < MAX_CALL_HEADERS && call->headers[i]; i++) {
        struct curl_slist *longer = self->curl.slist_append(headers, call->headers[i]);
        prepared = longer;
        if (longer) headers = longer;
    }
    transfer current = {.owner = self, .call = call};
    call->offset = -1;
    bool done =
        read_outcome(self, &current, prepared ? perform(&current, url.bytes, headers) : CURLE_OUT_OF_MEMORY, problem);
    self->curl.easy_reset(self->handle);
    self->curl.slist_free_all(headers);
    free(current.body.bytes);
    free(url.bytes);
    return done;
}

/* No reply, a request that went too slowly or was overtaken, or word that the service is busy or away. */
static bool may_pass(const http_call *failed, const api_problem *problem) {
    long status = failed->status;
    return !failed->is_final && (status == 0 || status == 408 || status == 429 || (status >= 502 && status <= 504) ||
                                 problem->kind == API_WRONG_OFFSET);
}

/* A service that is busy is there, and is waited for without end. */
bool connection_pause(connection *self, const http_call *failed, patience *wait, const api_problem *problem) {
    if (!self->was_reached || !may_pass(failed, problem)) return false;
    bool busy = failed->status == 429;
    int64_t now = clock_steady_ms(), end = now + (failed->retry_after > 0 ? 1000 * failed->retry_after : RETRY_MS);
    if (busy || !wait->until) wait->until = end + PATIENCE_MS;
    self->is_away = now > wait->until;
    for (; !self->is_away && !interruption() && clock_steady_ms() < end; uv_sleep(NAP_MS))
        bar_show(self->bar, (sf_progress){0, busy ? "service busy" : "reconnecting"});
    return !self->is_away && !interruption();
}

bool connection_insist(connection *self, http_call *call, api_problem *problem) {
    for (patience wait = {0}; !connection_send(self, call, problem);)
        if (!connection_pause(self, call, &wait, problem)) return false;
    return true;
}

bool connection_fail_foreign(const connection *self, api_problem *problem) {
    return api_fail(problem, API_INTERNAL, "%.300s did not reply as scanfit does", self->server);
}
