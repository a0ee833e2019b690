#include "server/jobs/watch.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/queue.h>
#include <unistd.h>

struct watcher {
    watch *hub;
    const char *id;
    bool only_the_end;
    int changed; /* an eventfd */
    LIST_ENTRY(watcher) link;
};

struct watch {
    pthread_mutex_t lock;
    LIST_HEAD(, watcher) watchers;
    int closed; /* an eventfd that nobody reads, so it stays ready */
};

watch *watch_new(void) {
    watch *self = calloc(1, sizeof *self);
    if (!self) return NULL;
    pthread_mutex_init(&self->lock, NULL);
    self->closed = eventfd(0, EFD_CLOEXEC);
    if (self->closed >= 0) return self;
    free(self);
    return NULL;
}

void watch_free(watch *self) {
    if (!self) return;
    close(self->closed);
    pthread_mutex_destroy(&self->lock);
    free(self);
}

static bool concerns(const watcher *one, const char *id, job_status status) {
    if (!id) return true;
    return (!one->id || strcmp(one->id, id) == 0) && (!one->only_the_end || job_has_ended(status));
}

void watch_notify(watch *self, const char *id, job_status status) {
    pthread_mutex_lock(&self->lock);
    for (watcher *one = LIST_FIRST(&self->watchers); one; one = LIST_NEXT(one, link))
        if (concerns(one, id, status)) eventfd_write(one->changed, 1);
    pthread_mutex_unlock(&self->lock);
}

void watch_close(watch *self) {
    eventfd_write(self->closed, 1);
}

int watch_count(watch *self) {
    int count = 0;
    pthread_mutex_lock(&self->lock);
    for (const watcher *one = LIST_FIRST(&self->watchers); one; one = LIST_NEXT(one, link)) count++;
    pthread_mutex_unlock(&self->lock);
    return count;
}

watcher *watch_begin(watch *self, const char *id, bool only_the_end) {
    watcher *one = malloc(sizeof *one);
    if (!one) return NULL;
    *one = (watcher){.hub = self, .id = id, .only_the_end = only_the_end, .changed = eventfd(0, EFD_CLOEXEC)};
    if (one->changed < 0) {
        free(one);
        return NULL;
    }
    pthread_mutex_lock(&self->lock);
    LIST_INSERT_HEAD(&self->watchers, one, link);
    pthread_mutex_unlock(&self->lock);
    return one;
}

void watcher_free(watcher *self) {
    if (!self) return;
    pthread_mutex_lock(&self->hub->lock);
    LIST_REMOVE(self, link);
    pthread_mutex_unlock(&self->hub->lock);
    close(self->changed);
    free(self);
}

watch_event watcher_wait(watcher *self, int client_socket, int milliseconds) {
    struct pollfd sources[] = {
        {self->changed, POLLIN, 0}, {self->hub->closed, POLLIN, 0}, {client_socket, POLLRDHUP, 0}};
    int ready = poll(sources, sizeof sources / sizeof *sources, milliseconds);
    if (ready < 0) return errno == EINTR ? WATCH_CHANGED : WATCH_OVER;
    if (ready == 0) return WATCH_TIMED_OUT;
    if (sources[1].revents || sources[2].revents) return WATCH_OVER;
    eventfd_t count = 0;
    eventfd_read(self->changed, &count);
    return WATCH_CHANGED;
}
