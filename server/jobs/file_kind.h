/* The kinds of file, clouds and priors, which differ only in how they are read. */
#ifndef SERVER_JOBS_FILE_KIND_H
#define SERVER_JOBS_FILE_KIND_H

#include "api/problem.h"
#include "server/service.h"

/* A file's bytes, however they came. */
typedef struct {
    const char *id;
    json_t *request; /* what the client says about it */
    int fd;          /* a regular file */
    int64_t created_at;
} file_source;

/* What was read from it, as the members of a file_row. The caller frees the strings, even after a failure. */
typedef struct {
    char *document, *content;
    int64_t points; /* of a prior, its shapes */
} file_reading;

typedef struct {
    const char *name, *collection;
    /* Refuses a bad request before any bytes are taken. */
    bool (*check)(json_t *request, api_problem *problem);
    bool (*read)(service *shared, sf_task *task, const file_source *source, file_reading *reading,
                 api_problem *problem);
    uint64_t most_memory; /* bytes that reading takes, however large the file is */
    /* For a kind that is unpacked into memory, the bytes that gives; it may stop counting past `enough`. Or NULL. */
    uint64_t (*unpacked_bytes)(int fd, uint64_t enough);
} file_kind;

extern const file_kind CLOUD_FILES, PRIOR_FILES;

/* NULL if there is none of that name. */
const file_kind *file_kind_named(const char *name);
/* The kind's read, once the service has memory for it. A file that it never could have is refused. */
bool file_kind_read(const file_kind *kind, service *shared, const char *owner, sf_task *task, const file_source *source,
                    file_reading *reading, api_problem *problem);

#endif
