/* Where files' and jobs' rows are kept, and the queue itself. It is shaped for several nodes, each a running service,
 * that share nothing else: a node holds a job by a lease, whatever it then writes is conditional on its attempt
 * number, and cancels and events reach it through the store.
 *
 * All calls are safe from any thread. A write is durable when it returns, unless its comment says otherwise. Rows
 * given to a visitor last only for that call, and a visitor may not call the store. */
#ifndef SERVER_STORE_JOB_STORE_H
#define SERVER_STORE_JOB_STORE_H

#include "api/job.h"
#include "server/base/id.h"
#include "server/store/folder.h"
#include "server/store/status.h"
#include "server/store/token_store.h"

/* ---- Files ---- */

typedef struct {
    const char *id; /* also its blob's key */
    const char *owner;
    const char *kind;     /* such as "cloud" */
    const char *request;  /* JSON: what the client said about it, which reading it again needs */
    const char *document; /* JSON: what clients are shown */
    int64_t position;     /* set by the store; rises with each new file */
    const char *content;  /* JSON: more members of the document, which lists leave out; or NULL */
    int64_t points;       /* 0 for a prior */
} file_row;

typedef struct {
    const char *owner, *kind;
    const char *id; /* NULL lists the files, newest first */
    int64_t before; /* a position */
    int limit;
} file_query;

typedef void file_visitor(void *context, const file_row *file);

/* Adds the document, with its content, to the `text` that is its context. */
file_visitor file_add_json;

/* ---- Jobs ---- */

typedef enum { JOB_QUEUED, JOB_RUNNING, JOB_SUCCEEDED, JOB_FAILED, JOB_CANCELED, JOB_STATUSES } job_status;

const char *job_status_name(job_status status);
/* JOB_STATUSES if there is none of that name. */
job_status job_status_named(const char *name);

enum { JOB_TYPE_SIZE = 32 };

/* Takes it from the start of a stored request, without parsing the rest. */
void job_request_type(const char *request, char type[JOB_TYPE_SIZE]);

static inline bool job_has_ended(job_status status) {
    return status >= JOB_SUCCEEDED;
}

typedef struct {
    const char *id, *owner;
    const char *request; /* JSON */
    job_status status;
    sf_progress progress;
    int64_t created_at, started_at, finished_at; /* milliseconds since 1970, or 0 */
    int64_t position;                            /* rises with each new job */
    int64_t revision;                            /* rises, across all jobs, with each change that clients can see */
    int attempt;                                 /* counts the claims */
    uint64_t memory;                             /* its estimate in bytes, once its files are ready */
    const char *labels;                          /* a blob's key, once it has succeeded */
    const char *error;                           /* JSON, once it has failed */
    const char *result;                          /* JSON, once it has succeeded, and only if asked for */
    const char *delivery;                        /* JSON: how its webhook fares; or NULL */
} job_row;

typedef enum {
    JOBS_BY_ID,
    JOBS_NEWEST_FIRST, /* below the position `bound` */
    JOBS_BY_REVISION   /* above the revision `bound`, oldest change first */
} job_order;

typedef struct {
    const char *owner;
    job_order order;
    const char *id;
    bool with_result;   /* for JOBS_BY_ID */
    const char *status; /* for JOBS_NEWEST_FIRST; NULL is any */
    int64_t bound;
    int limit;
} job_query;

typedef void job_visitor(void *context, const job_row *job);

typedef struct {
    const char *id, *kind;
} job_input;

typedef struct {
    const char *id, *owner;
    const char *request;
    const char *idempotency_key; /* or NULL */
    const char *fingerprint;     /* equal for requests that count as the same; only with a key */
    const job_input *inputs;
    size_t input_count;
    const file_row *files; /* inputs that come with the job, and go with the last job that uses them */
    size_t file_count;
    api_memory memory;
    int max_queued;       /* of the owner's jobs; 0 for no limit */
    const char *receiver; /* the host and port of its webhook, or NULL */
} new_job;

typedef struct {
    char id[ID_SIZE];     /* of the new job, or of the one that had the key */
    size_t missing_input; /* after STORE_MISSING */
    bool queue_is_full;   /* after STORE_CONFLICT */
} added_job;

/* A queued job waits in one of these once its files are ready, or one has failed. */
typedef enum { LANE_INTERRUPTED, LANE_LARGE, LANE_SMALL, JOB_LANES } job_lane;

/* The largest estimate in the small lane. A job's memory is a fair measure of its time, and these end in moments. */
enum { SMALL_JOB_BYTES = 128 << 20 };

typedef struct {
    bool any[JOB_LANES];
    uint64_t memory[JOB_LANES]; /* the estimate of each lane's first job */
} job_lane_heads;

typedef struct {
    const char *node;
    job_lane lane;
    uint64_t most_memory; /* at most INT64_MAX */
} job_claim;

/* A node's hold on a running job. */
typedef struct {
    char job[ID_SIZE];
    int attempt;
} job_lease;

/* Either a result and its labels, or an error. */
typedef struct {
    const char *result, *labels, *error;
} job_outcome;

/* Told, on any thread, that a job has changed or gone. A NULL id stands for any number of jobs. */
typedef void job_listener(void *context, const char *id, job_status status);
/* With a NULL id: anything may have happened. A cancel is the change that makes a node look at all that it does. */
#define JOB_ANY_CHANGE JOB_CANCELED

typedef struct {
    char id[ID_SIZE], owner[OWNER_SIZE], type[JOB_TYPE_SIZE];
    job_status status; /* a job that is deleted before its end counts as canceled */
    int64_t created_at, started_at, finished_at;
    int attempts;
    api_problem error; /* if it has failed */
} job_ending;

typedef void job_end_listener(void *context, const job_ending *job);

typedef struct job_store job_store;

struct job_store {
    int lease_ms;     /* how long a claim or a report of progress holds a job */
    int fatal_deaths; /* a job fails once it has died this often as its node's only job */

    /* The listener is told of every node's changes. Once this returns, the one before it is no longer called. */
    void (*listen)(job_store *self, job_listener *listener, void *context);
    /* Likewise. This one hears only of the jobs that calls on this node end, and of each once. */
    void (*listen_for_ends)(job_store *self, job_end_listener *listener, void *context);

    store_status (*add_file)(job_store *self, const file_row *file);
    /* STORE_MISSING if an id was given and not found. */
    store_status (*find_files)(job_store *self, const file_query *query, file_visitor *visit, void *context);
    /* STORE_CONFLICT while an unfinished job needs it. */
    store_status (*remove_file)(job_store *self, const char *owner, const char *kind, const char *id);

    /* All or nothing. A key that the owner has used gives that job and adds nothing, or STORE_CONFLICT if the
     * fingerprints differ. A full queue is a STORE_CONFLICT too. */
    store_status (*add_job)(job_store *self, const new_job *job, added_job *added);
    /* STORE_CONFLICT if add_job would now find the queue full. The key may be NULL. */
    store_status (*check_queue)(job_store *self, const char *owner, const char *idempotency_key, int max_queued);
    /* Of all owners. */
    store_status (*count_unfinished)(job_store *self, int64_t *queued, int64_t *running);
    /* STORE_MISSING if an id was given and not found. */
    store_status (*find_jobs)(job_store *self, const job_query *query, job_visitor *visit, void *context);
    /* Every later change to the owner's jobs has a higher revision. */
    store_status (*latest_revision)(job_store *self, const char *owner, int64_t *revision);
    /* Does nothing to a job that has ended or does not exist. */
    store_status (*cancel)(job_store *self, const char *owner, const char *id);
    /* Asks a job that has not ended to finish early, now or as soon as it runs. */
    store_status (*ask_to_stop)(job_store *self, const char *owner, const char *id);
    /* In any status. Afterwards `released` gets the key of each blob that nothing needs any more. */
    store_status (*remove_job)(job_store *self, const char *owner, const char *id, name_visitor *released,
                               void *context);
    /* STORE_OK if a row names the blob, STORE_MISSING if none does. */
    store_status (*names_blob)(job_store *self, const char *key);

    store_status (*lane_heads)(job_store *self, job_lane_heads *heads);
    /* Starts the lane's first job that is within the memory, or gives STORE_MISSING. In a lane, owners take turns. A
     * claim survives the death of the process, but not always a power loss. */
    store_status (*claim)(job_store *self, const job_claim *claim, job_visitor *visit, void *context);
    /* These three give STORE_CONFLICT if the job was canceled, removed or claimed again. Progress renews the lease, and
     * may be lost in a crash. A release puts the job back in the queue, with nothing held against it. */
    store_status (*progress)(job_store *self, const job_lease *lease, sf_progress progress);
    store_status (*finish)(job_store *self, const job_lease *lease, const job_outcome *outcome);
    store_status (*release)(job_store *self, const job_lease *lease);
    /* STORE_OK if the job was asked to stop, STORE_MISSING if not. */
    store_status (*must_stop)(job_store *self, const job_lease *lease);
    /* Queues the jobs of other nodes whose leases have all run out. A job that has now died `fatal_deaths` times
     * fails with `error` instead. Call it several times a lease: while no node does, leases do not run out. */
    store_status (*recover)(job_store *self, const char *node, const char *error);

    void (*close)(job_store *self);
};

#endif
