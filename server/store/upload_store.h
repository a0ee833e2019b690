/* The rows of resumable uploads. An upload has its file's id, and its file's row from the start, as "processing". Its
 * bytes are parts: blobs that follow one another, and stay as the file's durable copy. The upload goes with the file.
 *
 * All calls are safe from any thread and any node. A write is durable when it returns, unless its comment says
 * otherwise. An upload that has expired is STORE_MISSING to clients at once, and its rows go later. */
#ifndef SERVER_STORE_UPLOAD_STORE_H
#define SERVER_STORE_UPLOAD_STORE_H

#include "server/store/database.h"
#include "server/store/token_store.h"

enum {
    UPLOAD_LIFE_MS = 24 * 3600 * 1000, /* after the last byte came: time enough for an outage overnight */
    UPLOAD_LEASE_MS = 30000,           /* that a claim or a renewal holds the reading of a file for */
    UPLOAD_METADATA_SIZE = 4096,
    UPLOAD_KIND_SIZE = 16,
};

/* ---- As clients send them ---- */

typedef struct {
    int64_t length, offset; /* bytes: in all, and stored so far */
    int64_t expires_at;     /* milliseconds since 1970, or 0 for never */
    bool has_writer;        /* a request is adding to it, or died doing so */
    char kind[UPLOAD_KIND_SIZE];
    char metadata[UPLOAD_METADATA_SIZE];
} upload_state;

typedef struct {
    file_row file;
    int64_t length, created_at;
    const char *metadata; /* the client's own text */
    bool temporary;       /* the file goes with the last job that uses it, and expires until one does */
    int max_unfinished;   /* of the owner's uploads, until they have been read; 0 for no limit */
} new_upload;

/* One request's right to add to an upload. The latest to ask has it, so a dead connection locks nobody out. */
typedef struct {
    const char *upload;
    char id[ID_SIZE];
} upload_writer;

/* STORE_CONFLICT if the owner has too many. */
store_status upload_add(database *rows, const new_upload *upload, upload_state *state);
store_status upload_find(database *rows, const char *owner, const char *id, upload_state *state);
/* STORE_CONFLICT unless the upload stands at `offset`. It need not survive a power loss. */
store_status upload_take(database *rows, const upload_writer *writer, int64_t offset);
/* Adds a stored blob as the next part; with a size of 0, nothing. `last` gives up the right to write. STORE_CONFLICT if
 * the writer no longer has that. */
store_status upload_append(database *rows, const upload_writer *writer, const char *key, int64_t size, bool last,
                           upload_state *state);

/* ---- As nodes read them, once they are whole ---- */

typedef struct {
    char id[ID_SIZE], owner[OWNER_SIZE];
    int attempt; /* counts the claims */
} upload_lease;

typedef struct {
    const char *id, *owner, *kind, *request;
    int64_t created_at;
    int attempt;
    int deaths; /* of nodes, while they were reading it */
} upload_row;

/* The row lasts only for the call, and the visitor may not call the store. */
typedef void upload_visitor(void *context, const upload_row *upload);

typedef struct {
    bool failed;
    const char *document, *content;
    int64_t points;
} upload_outcome;

/* Leases the shortest upload that is waiting to be read, or whose lease has run out; else STORE_MISSING. A suspect is
 * one that a node has died reading. Like the next two, it need not survive a power loss. */
store_status upload_claim(database *rows, bool even_suspects, upload_visitor *visit, void *context);
/* These three give STORE_CONFLICT if the upload was removed or claimed again, and strike off the death that such a
 * claim put down to this lease. */
store_status upload_renew(database *rows, const upload_lease *lease);
/* Lets it be claimed again after a delay, with no death held against it. */
store_status upload_postpone(database *rows, const upload_lease *lease, int delay_ms);
/* Ends the file's processing, and announces the jobs that waited for it. */
store_status upload_finish(database *rows, const upload_lease *lease, const upload_outcome *outcome);
/* Ends every lease and right to write, for a node that knows it has the database to itself. */
store_status uploads_void(database *rows);

typedef struct {
    int64_t length; /* of the whole upload */
    int64_t size;
    char key[ID_SIZE]; /* empty if no part starts there */
} upload_part;

/* STORE_MISSING if the file did not come as an upload. */
store_status upload_find_part(database *rows, const char *id, int64_t start, upload_part *part);

/* ---- Clearing them away ---- */

/* Visits the uploads that have expired. Those of temporary files that a job has taken no longer do. */
store_status uploads_each_expired(database *rows, upload_visitor *visit, void *context);
/* Fails the file of an upload that has expired unfinished, and announces the jobs that waited for it. */
store_status upload_abandon(database *rows, const char *owner, const char *id, const char *document);
/* Visits the ids of uploads that upload_forget has work for, which only a crash leaves. This visitor and the next may
 * call the store. */
store_status uploads_each_unneeded(database *rows, name_visitor *visit, void *context);
/* Drops an upload whose file has gone, or the parts of one whose file has failed. Afterwards `released` gets the key of
 * each. It need not survive a power loss. */
store_status upload_forget(database *rows, const char *id, name_visitor *released, void *context);

#endif
