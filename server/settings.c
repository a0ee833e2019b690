#include "server/settings.h"

#include <limits.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "server/base/address.h"
#include "server/base/cores.h"
#include "server/base/flags.h"
#include "server/base/memory.h"
#include "server/base/text.h"

enum { MAX_IDLE_SECONDS = 86400 };
enum { THREADS_PER_WORKER = 4 }; /* one job can use every core, so more workers would mostly cost memory */

static const setting SETTINGS[] = {
    {"--host", "SCANFIT_HOST", "127.0.0.1", offsetof(settings, host), 0, 0,
     "the address to listen on; off loopback, tokens apply"},
    {"--port", "SCANFIT_PORT", "8080", offsetof(settings, port), 0, 65535, "0 takes any free port"},
    {"--data-dir", "SCANFIT_DATA_DIR", DEFAULT_DATA_DIR, offsetof(settings, data_dir), 0, 0, "created when missing"},
    {"--database", "SCANFIT_DATABASE", NULL, offsetof(settings, database), 0, 0,
     "a postgres:// URL that several nodes share (default: SQLite in the data folder)"},
    {"--blobs", "SCANFIT_BLOBS", NULL, offsetof(settings, blobs), 0, 0,
     "s3://BUCKET/PREFIX, for uploads and labels (default: the data folder)"},
    {"--lease-seconds", "SCANFIT_LEASE_SECONDS", "30", offsetof(settings, lease_seconds), 1, 3600,
     "how long a node may be silent before others take its jobs"},
    {"--role", "SCANFIT_ROLE", "all", offsetof(settings, given_role), 0, 0,
     "api answers requests, worker runs jobs, and all does both"},
    {"--drain-timeout", "SCANFIT_DRAIN_TIMEOUT", "0", offsetof(settings, drain_seconds), 0, INT_MAX,
     "seconds that running jobs and uploads get to finish after SIGTERM"},
    {"--workers", "SCANFIT_WORKERS", NULL, offsetof(settings, workers), 1, MAX_THREADS,
     "jobs that run at once; the last must be small (default: from the cores)"},
    {"--threads", "SCANFIT_THREADS", NULL, offsetof(settings, threads), 1, MAX_THREADS,
     "cores that all jobs share (default: every core)"},
    {"--memory-mb", "SCANFIT_MEMORY_MB", NULL, offsetof(settings, memory_mb), LEAST_MEMORY_MB, INT_MAX,
     "MiB for the whole service (default: the container's limit)"},
    {"--max-upload-mb", "SCANFIT_MAX_UPLOAD_MB", "64000", offsetof(settings, max_upload_mb), 1, INT_MAX,
     "the largest request"},
    {"--max-connections", "SCANFIT_MAX_CONNECTIONS", "2000", offsetof(settings, max_connections), 1, INT_MAX,
     "requests in progress at once"},
    {"--max-queued", "SCANFIT_MAX_QUEUED", "10000", offsetof(settings, max_queued), 1, INT_MAX,
     "jobs that one owner may have waiting"},
    {"--max-unfinished", "SCANFIT_MAX_UNFINISHED", "2000", offsetof(settings, max_unfinished), 1, INT_MAX,
     "resumable uploads that one owner may have under way"},
    {"--idle-timeout", "SCANFIT_IDLE_TIMEOUT", "60", offsetof(settings, idle_timeout), 1, MAX_IDLE_SECONDS,
     "seconds that a client may stall"},
    {"--model", "SCANFIT_MODEL", NULL, offsetof(settings, model), 0, 0,
     "weights from scanfit train (default: the shipped ones)"},
    {"--public-url", "SCANFIT_PUBLIC_URL", NULL, offsetof(settings, given_url), 0, 0,
     "where clients reach it behind a proxy, with any path prefix"},
    {"--cors-origin", "SCANFIT_CORS_ORIGIN", NULL, offsetof(settings, cors_origins), 0, 0,
     "origins whose pages may call it, with commas between; or *"},
    {"--webhook-hosts", "SCANFIT_WEBHOOK_HOSTS", NULL, offsetof(settings, webhook_hosts), 0, 0,
     "HOST or HOST:PORT that webhooks may go to, with commas between"},
    {"--retention", "SCANFIT_RETENTION", NULL, offsetof(settings, given_retention), 0, 0,
     "removes ended jobs and unused files after this, as 30d or 12h (default: never)"},
    {"--cache-mb", "SCANFIT_CACHE_MB", NULL, offsetof(settings, cache_mb), 1, INT_MAX,
     "MiB of disk for parsed clouds (default: half of what is free)"},
    {0},
};

void settings_print_flags(FILE *out) {
    flags_print(SETTINGS, out);
    flags_print((const setting[]){{"", "SCANFIT_TOKEN", .help = "a token for requests to show"}, {0}}, out);
}

/* One more than the large jobs, which leave the last worker to small ones. */
static int default_workers(int threads) {
    int large = threads / THREADS_PER_WORKER;
    return 1 + (threads == 1 ? 1 : large > 2 ? large : 2);
}

#define AUTHORITY_CHARACTERS LETTERS_AND_DIGITS "-._:[]"

static bool refuse(const char *why) {
    fprintf(stderr, "scanfit: %s\n", why);
    return false;
}

/* Moves `*list` past its next origin, and gives that without a final slash. False at the end. */
static bool next_origin(const char **list, char origin[URL_SIZE]) {
    if (!*list) return false;
    *list += strspn(*list, ", ");
    size_t length = strcspn(*list, ", ");
    if (length == 0) return false;
    snprintf(origin, URL_SIZE, "%.*s", (int)length - ((*list)[length - 1] == '/'), *list);
    *list += length;
    return true;
}

bool settings_list_origin(const settings *self, const char *origin) {
    char listed[URL_SIZE];
    for (const char *list = self->cors_origins; next_origin(&list, listed);)
        if (strcmp(listed, "*") == 0 || strcasecmp(listed, origin) == 0) return true;
    return false;
}

static bool check_origins(const settings *self, int count, char *const *arguments) {
    int times = 0;
    for (int i = 0; i < count; i++) times += strncmp(arguments[i], "--cors-origin", strlen("--cors-origin")) == 0;
    if (times > 1) return refuse("give --cors-origin once, with commas between the origins");
    char origin[URL_SIZE];
    for (const char *list = self->cors_origins; next_origin(&list, origin);) {
        const char *authority = url_authority(origin);
        if (strcmp(origin, "*") != 0 &&
            (!authority || !*authority || authority[strspn(authority, AUTHORITY_CHARACTERS)]))
            return refuse("--cors-origin takes * or origins such as https://app.example:3000, with no path");
    }
    return true;
}

const char *settings_path_prefix(const settings *self) {
    return self->public_url[0] ? strchrnul(url_authority(self->public_url), '/') : "";
}

static bool read_public_url(settings *self) {
    if (!self->given_url) return true;
    const char *rest = url_authority(self->given_url);
    size_t length = strlen(self->given_url);
    if (!rest || strchr("/:", *rest) || rest[strspn(rest, AUTHORITY_CHARACTERS "/~")] || length >= URL_SIZE)
        return refuse("--public-url must be like https://example.com/scanfit, with no user, query or escapes");
    while (self->given_url[length - 1] == '/') length--;
    memcpy(self->public_url, self->given_url, length);
    return true;
}

/* There is no flag for it, as other users can read a process's arguments. */
bool settings_read_token(const char **token) {
    const char *value = getenv("SCANFIT_TOKEN");
    *token = value && *value ? value : NULL;
    for (const char *c = *token; c && *c; c++)
        if (*c <= ' ' || *c > '~') return false;
    return true;
}

static bool read_access(settings *self, int count, char *const *arguments) {
    if (!address_read(self->host, self->port, &(struct sockaddr_storage){0}))
        return refuse("--host must be localhost or an IP address, such as 0.0.0.0 for all of them");
    if (!settings_read_token(&self->token)) return refuse(TOKEN_RULE);
    if (!read_public_url(self) || !check_origins(self, count, arguments)) return false;
    self->exposed = !address_is_loopback(self->host) || settings_list_origin(self, "*") ||
                    (self->given_url && !authority_is_loopback(url_authority(self->given_url)));
    return true;
}

static bool read_role(settings *self) {
    static const char *const NAMES[ROLES] = {[ROLE_ALL] = "all", [ROLE_API] = "api", [ROLE_WORKER] = "worker"};
    while (self->role < ROLES && strcmp(self->given_role, NAMES[self->role]) != 0) self->role++;
    if (self->role == ROLES) return refuse("--role must be api, worker or all");
    return self->role == ROLE_ALL || self->database || refuse("--role api or worker needs a --database to share");
}

/* The unit is required, as a bare 30 that was meant as days would remove everything. */
static bool read_retention(settings *self) {
    static const char UNITS[] = "smhd";
    static const long long SECONDS[] = {1, 60, 3600, 86400};
    enum { MOST_DIGITS = 9 };
    if (!self->given_retention) return true;
    size_t digits = strspn(self->given_retention, "0123456789");
    const char *rest = self->given_retention + digits, *unit = strlen(rest) == 1 ? strchr(UNITS, *rest) : NULL;
    if (unit && digits <= MOST_DIGITS)
        self->retention_ms = strtoll(self->given_retention, NULL, 10) * SECONDS[unit - UNITS] * 1000;
    return self->retention_ms > 0 || refuse("--retention must be a whole number above 0 with d, h, m or s, as in 30d");
}

bool settings_read(settings *self, int count, char *const *arguments) {
    *self = (settings){0};
    if (!flags_read(SETTINGS, self, count, arguments) || !read_access(self, count, arguments)) return false;
    if (!read_role(self) || !read_retention(self)) return false;
    if (!self->threads) self->threads = cores_available();
    if (!self->memory_mb) self->memory_mb = memory_available_mb();
    if (!self->workers) self->workers = default_workers(self->threads);
    return true;
}
