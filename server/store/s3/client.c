#include "server/store/s3/client.h"

#include <inttypes.h>
#include <pthread.h>
#include <sodium.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

#include "server/base/clock.h"
#include "server/base/libcurl.h"
#include "server/base/log.h"
#include "server/store/s3/xml.h"

enum {
    CONNECT_SECONDS = 10,
    STALL_SECONDS = 20,      /* with no byte either way */
    JOINING_SECONDS = 600,   /* the same for joining an upload's parts, which may take minutes */
    RETRY_WINDOW_MS = 30000, /* from the first failure: long enough for a server's restart */
    FIRST_PAUSE_MS = 50,
    LONGEST_PAUSE_MS = 4000,
    MAX_IDLE_CONNECTIONS = 16,
    BUFFER_BYTES = 256 << 10,
    MAX_REPLY_BYTES = 16 << 20, /* a listing of 10,000 uploads fits */
};

struct s3_client {
    libcurl curl;
    s3_place place;
    pthread_mutex_t lock;
    CURL *idle[MAX_IDLE_CONNECTIONS]; /* each holds its connection open */
    int idle_count;
    _Atomic int64_t
        down_until; /* on the steady clock; until then calls get one try, as the last used up all of its own */
};

/* One try at a call. */
typedef struct {
    const s3_client *client;
    s3_call *call;
    CURL *handle;
    uint64_t sent, received; /* bytes of the source and the target */
    store_status local;      /* how reading and writing those went */
    text body;
    CURLcode result;
    long status;
    char code[64]; /* S3's name for the error */
    char error[CURL_ERROR_SIZE];
} exchange;

s3_client *s3_client_new(const s3_place *place) {
    api_problem problem;
    s3_client *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    if (libcurl_load(&self->curl, &problem)) {
        self->place = *place;
        pthread_mutex_init(&self->lock, NULL);
        return self;
    }
    log_error("%s", problem.detail);
    free(self);
    return NULL;
}

void s3_client_free(s3_client *self) {
    if (!self) return;
    while (self->idle_count > 0) self->curl.easy_cleanup(self->idle[--self->idle_count]);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static CURL *take_handle(s3_client *self) {
    pthread_mutex_lock(&self->lock);
    CURL *handle = self->idle_count > 0 ? self->idle[--self->idle_count] : self->curl.easy_init();
    pthread_mutex_unlock(&self->lock);
    return handle;
}

static void return_handle(s3_client *self, CURL *handle) {
    self->curl.easy_reset(handle);
    pthread_mutex_lock(&self->lock);
    bool kept = self->idle_count < MAX_IDLE_CONNECTIONS;
    if (kept) self->idle[self->idle_count++] = handle;
    pthread_mutex_unlock(&self->lock);
    if (!kept) self->curl.easy_cleanup(handle);
}

/* ---- The bytes of one try ---- */

static size_t read_source(char *bytes, size_t one, size_t room, void *context) {
    (void)one;
    exchange *self = context;
    const s3_span *source = self->call->source;
    uint64_t left = source->size - self->sent;
    ssize_t size = pread(source->fd, bytes, room < left ? room : left, (off_t)(source->offset + self->sent));
    if (size < 0) self->local = store_errno("read a scratch file");
    self->sent += (uint64_t)size;
    return size < 0 ? CURL_READFUNC_ABORT : (size_t)size;
}

static size_t write_target(exchange *self, const char *bytes, size_t size) {
    const s3_span *target = self->call->target;
    for (size_t done = 0; done < size;) {
        ssize_t written = pwrite(target->fd, bytes + done, size - done, (off_t)(target->offset + self->received));
        if (written < 0) {
            self->local = store_errno("write a scratch file");
            return 0;
        }
        done += (size_t)written;
        self->received += (uint64_t)written;
    }
    return size;
}

static size_t receive_body(char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    exchange *self = context;
    self->client->curl.easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &self->status);
    if (self->call->target && self->status / 100 == 2) return write_target(self, bytes, size);
    text_add_bytes(&self->body, bytes, size);
    return self->body.failed || self->body.size > MAX_REPLY_BYTES ? 0 : size;
}

static size_t receive_header(char *bytes, size_t one, size_t size, void *context) {
    (void)one;
    s3_call *call = context;
    char line[2 * S3_ETAG_SIZE];
    snprintf(line, sizeof line, "%.*s", (int)size, bytes);
    line[strcspn(line, "\r\n")] = '\0';
    const char *value = strchrnul(line, ':');
    value += strspn(value, ": ");
    if (strncasecmp(line, "ETag:", strlen("ETag:")) == 0) snprintf(call->etag, sizeof call->etag, "%s", value);
    if (strncasecmp(line, "Content-Range:", strlen("Content-Range:")) == 0 && strchr(value, '/'))
        call->object_size = strtoull(strchr(value, '/') + 1, NULL, 10);
    return size;
}

/* ---- Making the request ---- */

static void write_url(const exchange *self, text *url) {
    const s3_client *client = self->client;
    text_add(url, client->place.bucket_url);
    text_add(url, "/");
    if (self->call->key) text_add(url, client->place.folder);
    if (self->call->key) text_add(url, self->call->key);
    const char *separator = "?";
    for (const s3_parameter *pair = self->call->query; pair < self->call->query + S3_MAX_PARAMETERS; pair++) {
        if (!pair->value) continue;
        char *escaped = client->curl.easy_escape(self->handle, pair->value, 0);
        const char *pieces[] = {separator, pair->name, "=", escaped};
        for (size_t i = 0; i < sizeof pieces / sizeof *pieces; i++) text_add(url, pieces[i]);
        client->curl.free(escaped);
        separator = "&";
    }
}

/* The body is left out of the signature, as hashing it would mean reading it twice. */
static bool write_headers(const exchange *self, struct curl_slist **headers) {
    const libcurl *curl = &self->client->curl;
    const char *token = self->client->place.token;
    return libcurl_add_header(curl, headers, "x-amz-content-sha256", "UNSIGNED-PAYLOAD") &&
           libcurl_add_header(curl, headers, "Content-Type",
                              self->call->document ? "application/xml" : "application/octet-stream") &&
           (!token || libcurl_add_header(curl, headers, "x-amz-security-token", token));
}

static void set_credentials(const exchange *self) {
    const libcurl *curl = &self->client->curl;
    const s3_place *place = &self->client->place;
    char scope[128];
    snprintf(scope, sizeof scope, "aws:amz:%s:s3", place->region);
    curl->easy_setopt(self->handle, CURLOPT_AWS_SIGV4, scope);
    curl->easy_setopt(self->handle, CURLOPT_USERNAME, place->key_id);
    curl->easy_setopt(self->handle, CURLOPT_PASSWORD, place->secret);
    if (place->ca_bundle) curl->easy_setopt(self->handle, CURLOPT_CAINFO, place->ca_bundle);
}

/* Bodies go as a POST's do whatever the method, which spares small ones the round trip of "Expect: 100-continue". */
static void set_bodies(exchange *self) {
    const libcurl *curl = &self->client->curl;
    const s3_call *call = self->call;
    if (call->source) {
        curl->easy_setopt(self->handle, CURLOPT_POST, 1L);
        curl->easy_setopt(self->handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)call->source->size);
        curl->easy_setopt(self->handle, CURLOPT_READFUNCTION, read_source);
        curl->easy_setopt(self->handle, CURLOPT_READDATA, self);
        curl->easy_setopt(self->handle, CURLOPT_UPLOAD_BUFFERSIZE, (long)BUFFER_BYTES);
    }
    if (call->document)
        curl->easy_setopt(self->handle, CURLOPT_POSTFIELDS, call->document->size ? call->document->bytes : "");
    if (call->target) {
        char range[48];
        snprintf(range, sizeof range, "%" PRIu64 "-%" PRIu64, call->target->offset,
                 call->target->offset + call->target->size - 1);
        curl->easy_setopt(self->handle, CURLOPT_RANGE, range);
    }
    curl->easy_setopt(self->handle, CURLOPT_BUFFERSIZE, (long)BUFFER_BYTES);
    curl->easy_setopt(self->handle, CURLOPT_WRITEFUNCTION, receive_body);
    curl->easy_setopt(self->handle, CURLOPT_WRITEDATA, self);
    curl->easy_setopt(self->handle, CURLOPT_HEADERFUNCTION, receive_header);
    curl->easy_setopt(self->handle, CURLOPT_HEADERDATA, call);
}

static CURLcode perform(exchange *self, const char *url, struct curl_slist *headers) {
    const libcurl *curl = &self->client->curl;
    bool joining = self->call->document && self->call->document->size;
    libcurl_prepare(curl, self->handle, url, headers);
    set_credentials(self);
    set_bodies(self);
    curl->easy_setopt(self->handle, CURLOPT_CUSTOMREQUEST, self->call->method);
    curl->easy_setopt(self->handle, CURLOPT_NOBODY, (long)(strcmp(self->call->method, "HEAD") == 0));
    curl->easy_setopt(self->handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_SECONDS);
    curl->easy_setopt(self->handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl->easy_setopt(self->handle, CURLOPT_LOW_SPEED_TIME, (long)(joining ? JOINING_SECONDS : STALL_SECONDS));
    curl->easy_setopt(self->handle, CURLOPT_ERRORBUFFER, self->error);
    CURLcode result = curl->easy_perform(self->handle);
    curl->easy_getinfo(self->handle, CURLINFO_RESPONSE_CODE, &self->status);
    return result;
}

static void try_once(s3_client *client, exchange *self) {
    self->result = CURLE_OUT_OF_MEMORY;
    self->handle = take_handle(client);
    if (!self->handle) return;
    text url = {0};
    struct curl_slist *headers = NULL;
    write_url(self, &url);
    if (!url.failed && write_headers(self, &headers)) self->result = perform(self, url.bytes, headers);
    return_handle(client, self->handle);
    client->curl.slist_free_all(headers);
    free(url.bytes);
    /* A 200 may hold an error too, as S3 sends the status before it has joined an upload's parts. */
    xml_find(&self->body, "Code", self->code, sizeof self->code);
}

/* ---- Judging the reply ---- */

static bool has_code(const exchange *self, const char *code) {
    return strcmp(self->code, code) == 0;
}

/* An empty object has no first byte to give, and a server may answer a range that covers all with a plain 200. */
static bool got_target(const exchange *self) {
    const s3_span *target = self->call->target;
    if (self->status == 200 || self->status == 416) {
        self->call->object_size = self->received;
        return target->offset == 0;
    }
    uint64_t left = self->call->object_size - target->offset;
    return self->status == 206 && self->received == (left < target->size ? left : target->size);
}

static bool may_pass(const exchange *self) {
    if (self->result != CURLE_OK)
        return self->result != CURLE_PEER_FAILED_VERIFICATION && self->result != CURLE_SSL_CACERT_BADFILE;
    if (self->status == 501) return false; /* not implemented */
    return self->status / 100 == 5 || self->status == 408 || self->status == 429 || has_code(self, "RequestTimeout") ||
           (self->status / 100 == 2 && self->code[0]);
}

/* The key or the bucket worked at the start, and no longer does. That is no fault of any one object's, and would
 * otherwise fail every queued job in moments. Trying again at once is no use. */
static bool is_shut_out(const exchange *self) {
    static const char *const CODES[] = {"AccessDenied",         "AllAccessDisabled",     "ExpiredToken",
                                        "InvalidAccessKeyId",   "InvalidToken",          "NoSuchBucket",
                                        "RequestTimeTooSkewed", "SignatureDoesNotMatch", "TokenRefreshRequired"};
    for (size_t i = 0; i < sizeof CODES / sizeof *CODES; i++)
        if (has_code(self, CODES[i])) return true;
    return false;
}

static store_status outcome(const exchange *self) {
    if (self->local != STORE_OK) return self->local;
    if (self->result != CURLE_OK) return may_pass(self) ? STORE_UNAVAILABLE : STORE_FAILED;
    if (self->call->target ? got_target(self) : self->status / 100 == 2 && !self->code[0]) return STORE_OK;
    if (has_code(self, "NoSuchKey") || has_code(self, "NoSuchUpload")) return STORE_MISSING;
    if (self->status == 507 || has_code(self, "QuotaExceeded")) return STORE_FULL;
    return may_pass(self) || is_shut_out(self) ? STORE_UNAVAILABLE : STORE_FAILED;
}

static const char *advice(const exchange *self) {
    if (has_code(self, "NoSuchBucket")) return "; create the bucket, or correct --blobs";
    if (has_code(self, "PermanentRedirect") || has_code(self, "AuthorizationHeaderMalformed"))
        return "; check AWS_REGION";
    if (self->status == 403) return "; check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY and what that key may do";
    return "";
}

/* The rest of an error's document repeats the request's headers, the session token among them. */
static void log_failure(const exchange *self, bool is_last) {
    const s3_client *client = self->client;
    char message[256], cause[512];
    xml_find(&self->body, "Message", message, sizeof message);
    if (self->result == CURLE_OK)
        snprintf(cause, sizeof cause, "status %ld %s (%s)%s", self->status, self->code, message, advice(self));
    else
        snprintf(cause, sizeof cause, "%s", self->error[0] ? self->error : client->curl.easy_strerror(self->result));
    log_error("S3: %s %s/%s%s failed: %s%s", self->call->method, client->place.bucket_url, client->place.folder,
              self->call->key ? self->call->key : "", cause, is_last ? "" : "; trying again");
}

store_status s3_send(s3_client *self, s3_call *call) {
    int64_t deadline = 0;
    for (uint32_t pause = FIRST_PAUSE_MS;; pause = 2 * pause < LONGEST_PAUSE_MS ? 2 * pause : LONGEST_PAUSE_MS) {
        exchange current = {.client = self, .call = call};
        try_once(self, &current);
        store_status status = outcome(&current);
        bool is_first = deadline == 0;
        int64_t now = clock_steady_ms();
        if (is_first) deadline = now < self->down_until ? now : now + RETRY_WINDOW_MS;
        bool is_down = status == STORE_UNAVAILABLE && !is_shut_out(&current);
        bool is_last = !is_down || now >= deadline;
        if (is_last) self->down_until = is_down ? now + RETRY_WINDOW_MS : 0;
        if (status != STORE_OK && status != STORE_MISSING && (is_first || is_last)) log_failure(&current, is_last);
        if (status == STORE_OK && call->reply)
            *call->reply = current.body;
        else
            free(current.body.bytes);
        if (is_last) return status;
        uv_sleep(pause / 2 + randombytes_uniform(pause / 2));
    }
}
