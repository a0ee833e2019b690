/* Reading a design follows references that the file chooses, so each job (one part, one element) works on an allowance.
 * Failures are sticky: a function that cannot go on notes why and returns something harmless, and its caller needs no
 * check. One bad element thus costs a bounded time, and never fails the others. */
#ifndef SF_PRIORS_WORK_H
#define SF_PRIORS_WORK_H

#include <stdatomic.h>

#include "core/base/arena.h"
#include "core/base/ranked.h"
#include "core/base/task.h"
#include "core/base/vec.h"

enum { SF_MAX_NESTING = 100, SF_PROBLEM_SIZE = 160 };

/* No coordinate or length is larger: the Moon's distance in millimetres is 4e11. */
#define SF_MAX_COORDINATE 1e12

/* What one file may cost. A step is about a nanosecond, or a byte read or allocated. */
typedef struct {
    sf_task *task;
    uint64_t job_steps, all_steps;
    size_t job_bytes;
    _Atomic uint64_t spent;
} sf_allowance;

/* Belongs to one thread. */
typedef struct {
    sf_allowance *allowance;
    sf_arena memory;
    char *slab; /* the latest, for small requests */
    size_t slab_left;
    uint64_t steps;
    size_t bytes;
    int depth;
    bool misread;                  /* a number or a place could not be read, so what the job makes would be wrong */
    bool stopped;                  /* the job is given up */
    sf_status status;              /* so is the whole import, unless this is SF_OK */
    char problem[SF_PROBLEM_SIZE]; /* the first thing that could not be read */
} sf_work;

/* Ends a job and starts the next, with the same memory. SF_TOO_LARGE means that the file's allowance is spent. */
sf_status sf_work_renew(sf_work *work);
/* Ends the last job, and frees the memory. */
sf_status sf_work_end(sf_work *work);

void sf_problem(sf_work *work, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Notes a problem that leaves the job's outcome wrong, and not just incomplete. It hides any lesser one. */
void sf_misread(sf_work *work, const char *why);
/* False once the job is given up. */
bool sf_spend(sf_work *work, uint64_t steps);
/* Guards a recursion. Leave only after entering. */
bool sf_enter(sf_work *work);
void sf_leave(sf_work *work);
/* Cleared room that lasts until the work ends; NULL once the job is given up. */
void *sf_take(sf_work *work, size_t count, size_t size);

/* A list that starts as {0} and grows in a work's memory. Once the job is given up, a push may add nothing. */
#define SF_WORK_LIST(type)      \
    struct {                    \
        type *items;            \
        size_t count, capacity; \
    }

#define SF_APPEND(work, list, ...)                                                     \
    do {                                                                               \
        __typeof__(*(list)->items) pushed = (__VA_ARGS__);                             \
        SF_RESERVE(work, list, (list)->count + 1);                                     \
        if ((list)->count < (list)->capacity) (list)->items[(list)->count++] = pushed; \
    } while (0)

/* Makes room for so many items. What a list has outgrown stays in use until the work ends. */
#define SF_RESERVE(work, list, wanted)                                                                         \
    do {                                                                                                       \
        if ((wanted) > (list)->capacity)                                                                       \
            (list)->items = sf_enlarge(work, (list)->items, &(list)->capacity, wanted, sizeof *(list)->items); \
    } while (0)

void *sf_enlarge(sf_work *work, void *items, size_t *capacity, size_t wanted, size_t size);

typedef SF_WORK_LIST(sf_vec3) sf_points;
typedef SF_WORK_LIST(uint32_t) sf_work_indices;
typedef SF_WORK_LIST(double) sf_numbers;

#define SF_NONE UINT32_MAX

typedef SF_WORK_LIST(sf_ranked) sf_work_ranking;

void sf_rank(sf_work *work, sf_work_ranking *ranking);
/* The position of the first key that is not below `key`. */
size_t sf_rank_find(const sf_work_ranking *ranking, double key);
/* The first index with that key, or SF_NONE. */
uint32_t sf_rank_lookup(const sf_work_ranking *ranking, double key);

/* A file's name for something, as short, valid UTF-8 without control characters or blanks around it; NULL if empty.
 * Bytes that are no UTF-8 stand for themselves as code points. */
const char *sf_text(sf_work *work, const char *bytes, size_t length);
/* Writes a code point as UTF-8, in up to four bytes, and returns their end. */
char *sf_put_utf8(char *text, uint32_t code);
enum { SF_MAX_TEXT = 240 }; /* bytes */

static inline bool sf_in_range(sf_vec3 a) {
    return fabs(a.x) <= SF_MAX_COORDINATE && fabs(a.y) <= SF_MAX_COORDINATE && fabs(a.z) <= SF_MAX_COORDINATE;
}

/* Reads the number that `text` starts with, and returns its end; NULL if there is none within SF_MAX_COORDINATE. */
const char *sf_read_number(const char *text, double *value);

#endif
