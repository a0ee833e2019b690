#ifndef SERVER_BASE_CLOCK_H
#define SERVER_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

static inline int64_t clock_ms(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

/* Milliseconds since 1970. */
static inline int64_t clock_wall_ms(void) {
    return clock_ms(CLOCK_REALTIME);
}

/* Milliseconds on a clock that never jumps, for deadlines. */
static inline int64_t clock_steady_ms(void) {
    return clock_ms(CLOCK_MONOTONIC);
}

/* The time so many milliseconds from now, as POSIX's timed waits take it. */
static inline struct timespec clock_deadline(int64_t milliseconds) {
    int64_t then = clock_wall_ms() + milliseconds;
    return (struct timespec){then / 1000, then % 1000 * 1000000};
}

#endif
