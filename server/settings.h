/* The daemon's settings. Each flag is also an environment variable, which the flag overrides. */
#ifndef SERVER_SETTINGS_H
#define SERVER_SETTINGS_H

#include <stdbool.h>
#include <stdio.h>

#define DEFAULT_DATA_DIR "scanfit-data"
#define TOKEN_RULE "SCANFIT_TOKEN must be ASCII, with no spaces or line ends"

enum {
    MAX_THREADS = 1024, /* also the most that libuv's pool takes */
    URL_SIZE = 512,
};

typedef enum { ROLE_ALL, ROLE_API, ROLE_WORKER, ROLES } node_role;

typedef struct {
    const char *host, *data_dir;  /* borrowed from the arguments or the environment */
    const char *model;            /* likewise; NULL for the shipped weights */
    const char *token;            /* likewise; NULL for none */
    const char *cors_origins;     /* likewise; a list with commas */
    const char *database, *blobs; /* likewise; URLs, or NULL for the data folder */
    const char *given_url;        /* likewise */
    char public_url[URL_SIZE];    /* that with no final slash; empty for none */
    const char *given_role;
    node_role role;
    int drain_seconds;
    bool exposed; /* other machines, or any site's pages, can reach the service */
    int port, workers, threads, max_upload_mb, memory_mb;
    int lease_seconds, max_connections, max_queued, max_unfinished;
    int idle_timeout;          /* seconds */
    const char *webhook_hosts; /* a list with commas, or NULL */
    const char *given_retention;
    long long retention_ms; /* 0 keeps finished work until it is deleted */
    int cache_mb;           /* 0 leaves it to the disk */
} settings;

/* Reads the arguments after "serve". Says what is wrong on standard error. */
bool settings_read(settings *self, int count, char *const *arguments);
void settings_print_flags(FILE *out);
/* Gives SCANFIT_TOKEN, or NULL. False if it breaks TOKEN_RULE. */
bool settings_read_token(const char **token);
/* Whether --cors-origin covers the value of an Origin header. */
bool settings_list_origin(const settings *self, const char *origin);
/* The path of --public-url; empty if it has none. */
const char *settings_path_prefix(const settings *self);

#endif
