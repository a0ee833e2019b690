/* A request as routes see it. Each connection has a thread, so a route may block. */
#ifndef SERVER_HTTP_REQUEST_H
#define SERVER_HTTP_REQUEST_H

#include <microhttpd.h>

#include "server/base/text.h"
#include "server/http/caller.h"

typedef struct request request;

/* One that returns false has filled the request's problem, which becomes the reply. */
typedef bool route_step(request *self);
typedef bool route_receiver(request *self, const char *bytes, size_t size);
typedef void route_ending(request *self);

typedef struct {
    const char *method;
    const char *path;  /* "{id}" and "{format}" each match one segment */
    const char *query; /* the parameters that it takes, as "a, b"; NULL for none */
    route_step *respond;
    /* For a route that stores a body, which a full disk refuses: before it, on each piece of it, and at last if there
     * is a state to free. */
    route_step *begin;
    route_receiver *receive;
    route_ending *end;
    bool is_public; /* it needs no token */
    bool is_probe;  /* it is answered however many requests are in progress */
} route;

struct request {
    service *shared;
    struct MHD_Connection *connection;
    const route *route; /* NULL if it has none */
    bool is_head;
    caller caller;
    const char *owner;        /* the caller's */
    char id[2 * ID_SIZE];     /* from the path; one that had to be cut is still too long to match anything */
    char format[2 * ID_SIZE]; /* likewise */
    void *state;              /* the route's own */
    quota_hold files, memory; /* of the service's limits, until the reply has gone */
    uint64_t memory_wanted;   /* bytes for which there was no room */
    uint64_t json_memory;     /* bytes that the JSON in its body takes so far */
    api_problem problem;
    char allowed[SF_MESSAGE_SIZE]; /* the path's methods, if the request's is not among them */
    unsigned status;
    struct MHD_Response *response;
};

/* Each is NULL if absent. */
const char *request_header(const request *self, const char *name);
const char *request_query(const request *self, const char *name);
/* The Content-Length; 0 if there is none. */
uint64_t request_declared_bytes(const request *self);
int request_socket(const request *self);
/* Fails if a body of this many bytes is past the upload limit. */
bool request_within_limit(request *self, uint64_t bytes);
/* Fails if they would leave the disk with less than its reserve. */
bool request_fits_on_disk(request *self, uint64_t bytes);
/* For files beyond the few that any request may open. */
bool request_hold_files(request *self, size_t count);
/* For each piece of JSON in a body. It never waits, as two requests could each hold what the other lacks. */
bool request_hold_json(request *self, const char *bytes, size_t size);
/* For the reply of a route that stores no body. It never waits, so a store's visitor may call it: if the route fails
 * for want of this, the server waits for the room and calls the route again. Once some is held, it does nothing. */
bool request_hold_memory(request *self, uint64_t bytes);
/* Frees the route's state, and gives back the files and the memory that are held. */
void request_release(request *self);
/* Fails unless the body is plain or gzip. */
bool request_read_encoding(request *self, bool *gzipped);
/* Like store_succeeded, but STORE_MISSING becomes a 404 for the `thing` that the path names. */
bool request_found(request *self, store_status status, const char *thing);

/* Each sets the reply, and takes over what it is given. A NULL type is for a reply with no body. */
bool reply_with(request *self, unsigned status, const char *type, struct MHD_Response *response);
bool reply_text(request *self, unsigned status, const char *type, text *body);
bool reply_json(request *self, unsigned status, const char *type, json_t *body);
bool reply_empty(request *self);
/* A 200 of unknown length, which `read` gives in pieces of up to `piece_bytes`. */
bool reply_stream(request *self, const char *type, size_t piece_bytes, MHD_ContentReaderCallback read, void *source,
                  MHD_ContentReaderFreeCallback release);
/* Adds to the reply that is set. */
bool reply_header(request *self, const char *name, const char *value);
bool reply_location(request *self, const char *collection, const char *id);

#define JSON_TYPE "application/json"

#endif
