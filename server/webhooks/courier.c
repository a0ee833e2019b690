#include "server/webhooks/courier.h"

#include <pthread.h>
#include <sys/queue.h>

#include "server/base/clock.h"
#include "server/base/log.h"
#include "server/webhooks/message.h"
#include "server/webhooks/outcome.h"

enum {
    TIMEOUT_MS = DELIVERY_LEASE_MS / 2,
    PATROL_MS = 1000, /* between looks for retries that have come due */
    MAX_UNDER_WAY = 256,
    MAX_REPLY_BYTES = 64 << 10, /* the body is read only to keep the connection */
};

typedef struct delivery {
    delivery_lease lease;
    webhook_message message;
    CURL *handle;
    size_t reply_bytes;
    LIST_ENTRY(delivery) link;
} delivery;

struct courier {
    service *shared;
    libcurl curl;
    CURLM *transfers;
    pthread_t thread;
    atomic_bool stopping, must_look;
    LIST_HEAD(, delivery) under_way;
    int under_way_count;
};

bool courier_admits(const courier *self, const char *url, char receiver[RECEIVER_SIZE], api_problem *problem) {
    if (self) return hosts_admit(&self->curl, self->shared->settings.webhook_hosts, url, receiver, problem);
    return api_fail(problem, API_INVALID, "webhook needs a host that the operator has listed in --webhook-hosts");
}

static size_t skip_reply(char *bytes, size_t one, size_t size, void *context) {
    (void)bytes, (void)one;
    delivery *sent = context;
    sent->reply_bytes += size;
    return sent->reply_bytes <= MAX_REPLY_BYTES ? size : 0;
}

/* libcurl follows no redirect unless it is told to. */
static bool send_message(courier *self, delivery *sent) {
    const libcurl *curl = &self->curl;
    sent->handle = curl->easy_init();
    if (!sent->handle) return false;
    libcurl_prepare(curl, sent->handle, sent->message.url, sent->message.headers);
    curl->easy_setopt(sent->handle, CURLOPT_POSTFIELDS, sent->message.body.bytes);
    curl->easy_setopt(sent->handle, CURLOPT_TIMEOUT_MS, (long)TIMEOUT_MS);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
    /* Or else timing out would wait for a name server that does not answer. */
    curl->easy_setopt(sent->handle, CURLOPT_QUICK_EXIT, 1L);
#endif
    curl->easy_setopt(sent->handle, CURLOPT_WRITEFUNCTION, skip_reply);
    curl->easy_setopt(sent->handle, CURLOPT_WRITEDATA, sent);
    curl->easy_setopt(sent->handle, CURLOPT_PRIVATE, sent);
    return curl->multi_add_handle(self->transfers, sent->handle) == CURLM_OK;
}

static void drop(courier *self, delivery *sent) {
    if (sent->handle) self->curl.multi_remove_handle(self->transfers, sent->handle);
    self->curl.easy_cleanup(sent->handle);
    message_release(&sent->message, &self->curl);
    LIST_REMOVE(sent, link);
    self->under_way_count--;
    free(sent);
}

/* The list of hosts may have changed since the job was accepted. */
static bool start_next(courier *self) {
    database *rows = self->shared->storage.rows;
    delivery *next = calloc(1, sizeof *next);
    if (!next || delivery_claim(rows, &next->lease) != STORE_OK) {
        free(next);
        return false;
    }
    LIST_INSERT_HEAD(&self->under_way, next, link);
    self->under_way_count++;
    api_problem problem;
    if (message_write(&next->message, &self->curl, self->shared, &next->lease, &problem) &&
        courier_admits(self, next->message.url, (char[RECEIVER_SIZE]){0}, &problem) &&
        (send_message(self, next) || api_fail_memory(&problem)))
        return true;
    outcome_record(rows, &next->lease, &(delivery_outcome){.error = problem.detail});
    drop(self, next);
    return true;
}

static void finish(courier *self, CURL *handle, CURLcode result) {
    const libcurl *curl = &self->curl;
    delivery *sent = NULL;
    curl_off_t retry_after = 0;
    long status = 0;
    curl->easy_getinfo(handle, CURLINFO_PRIVATE, &sent);
    curl->easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    curl->easy_getinfo(handle, CURLINFO_RETRY_AFTER, &retry_after);
    outcome_record(self->shared->storage.rows, &sent->lease,
                   &(delivery_outcome){status, retry_after, curl->easy_strerror(result)});
    drop(self, sent);
    self->must_look = true; /* its receiver has room for another */
}

static void *run(void *context) {
    courier *self = context;
    const libcurl *curl = &self->curl;
    for (int64_t next_patrol = 0; !self->stopping;) {
        /* One at a time, so that a long backlog does not use up the time of those already started. */
        if (atomic_exchange(&self->must_look, false) || clock_steady_ms() >= next_patrol) {
            if (self->under_way_count < MAX_UNDER_WAY && start_next(self)) self->must_look = true;
            next_patrol = clock_steady_ms() + PATROL_MS;
        }
        curl->multi_perform(self->transfers, &(int){0});
        for (const CURLMsg *ended; (ended = curl->multi_info_read(self->transfers, &(int){0}));)
            finish(self, ended->easy_handle, ended->data.result);
        int64_t left = next_patrol - clock_steady_ms();
        if (!self->must_look && left > 0) curl->multi_poll(self->transfers, NULL, 0, (int)left, NULL);
    }
    for (delivery *sent = LIST_FIRST(&self->under_way), *next = NULL; sent; sent = next) {
        next = LIST_NEXT(sent, link);
        delivery_release(self->shared->storage.rows, &sent->lease);
        drop(self, sent);
    }
    return NULL;
}

static bool set_up(courier *self) {
    api_problem problem;
    if (!libcurl_load(&self->curl, &problem)) return log_error("%s", problem.detail);
    if (!hosts_are_valid(&self->curl, self->shared->settings.webhook_hosts)) return false;
    self->transfers = self->curl.multi_init();
    return (self->transfers && pthread_create(&self->thread, NULL, run, self) == 0) ||
           log_error("cannot start delivering webhooks");
}

bool courier_start(service *shared) {
    if (!shared->settings.webhook_hosts) return true;
    courier *self = calloc(1, sizeof *self);
    if (!self) return log_errno("cannot start");
    self->shared = shared;
    if (set_up(self))
        shared->courier = self;
    else
        courier_free(self);
    return shared->courier;
}

void courier_notify(courier *self, job_status status) {
    if (!self || !job_has_ended(status)) return;
    self->must_look = true;
    self->curl.multi_wakeup(self->transfers);
}

void courier_stop(courier *self) {
    if (!self) return;
    self->stopping = true;
    self->curl.multi_wakeup(self->transfers);
    pthread_join(self->thread, NULL);
}

void courier_free(courier *self) {
    if (self && self->transfers) self->curl.multi_cleanup(self->transfers);
    free(self);
}
