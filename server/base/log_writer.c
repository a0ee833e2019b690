#include "server/base/log_writer.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

#include "server/base/clock.h"

enum {
    BUFFER_BYTES = 1 << 20, /* some 4,000 lines */
    PAUSE_MS = 10,          /* between writes: waking for every line would slow small jobs on few cores */
    STOP_MS = 1000,
};

/* One buffer fills while the other is written. */
static struct {
    char buffers[2][BUFFER_BYTES];
    int filling;
    size_t size;
    bool stopping;
} waiting;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_t writer;
static _Atomic uint64_t lost;

static void write_lines(const char *bytes, const char *end) {
    while (bytes < end) {
        ssize_t written = write(STDERR_FILENO, bytes, (size_t)(end - bytes));
        if (written < 0 && errno != EAGAIN) break;
        if (written < 0) poll(&(struct pollfd){STDERR_FILENO, POLLOUT, 0}, 1, -1);
        if (written > 0) bytes += written;
    }
    for (; bytes < end; bytes++)
        if (*bytes == '\n') lost++;
}

static void *write_until_stopped(void *unused) {
    for (;;) {
        pthread_mutex_lock(&lock);
        while (waiting.size == 0 && !waiting.stopping) pthread_cond_wait(&changed, &lock);
        const char *lines = waiting.buffers[waiting.filling];
        size_t size = waiting.size;
        waiting.filling ^= 1;
        waiting.size = 0;
        pthread_mutex_unlock(&lock);
        if (size == 0) return unused;
        write_lines(lines, lines + size);
        poll(NULL, 0, PAUSE_MS);
    }
}

/* The thread takes no signals, which are the loop's. */
bool log_writer_start(void) {
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    errno = pthread_create(&writer, NULL, write_until_stopped, NULL);
    bool started = errno == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return started;
}

void log_writer_stop(void) {
    pthread_mutex_lock(&lock);
    waiting.stopping = true;
    pthread_cond_signal(&changed);
    pthread_mutex_unlock(&lock);
    struct timespec deadline = clock_deadline(STOP_MS);
    if (pthread_timedjoin_np(writer, NULL, &deadline) != 0) pthread_detach(writer);
}

void log_writer_add(const char *line) {
    size_t length = line ? strlen(line) : 0;
    pthread_mutex_lock(&lock);
    if (line && waiting.size + length < BUFFER_BYTES) {
        *(char *)mempcpy(waiting.buffers[waiting.filling] + waiting.size, line, length) = '\n';
        waiting.size += length + 1;
    } else {
        lost++;
    }
    pthread_mutex_unlock(&lock);
    pthread_cond_signal(&changed);
}

uint64_t log_lines_lost(void) {
    return lost;
}
