#include "server/webhooks/hosts.h"

#include <ctype.h>
#include <string.h>

#include "server/base/address.h"
#include "server/base/log.h"

enum { MAX_URL_BYTES = 2048 };

static bool has_part(const libcurl *curl, CURLU *parsed, CURLUPart part) {
    char *value = NULL;
    bool found = curl->url_get(parsed, part, &value, 0) == CURLUE_OK;
    curl->free(value);
    return found;
}

/* False unless it is an http or https URL with no user. */
static bool read_receiver(const libcurl *curl, const char *url, char receiver[RECEIVER_SIZE]) {
    CURLU *parsed = url_authority(url) ? curl->url() : NULL;
    char *host = NULL, *port = NULL;
    bool read = parsed && curl->url_set(parsed, CURLUPART_URL, url, 0) == CURLUE_OK &&
                !has_part(curl, parsed, CURLUPART_USER) && !has_part(curl, parsed, CURLUPART_PASSWORD) &&
                !has_part(curl, parsed, CURLUPART_ZONEID) &&
                curl->url_get(parsed, CURLUPART_HOST, &host, 0) == CURLUE_OK &&
                curl->url_get(parsed, CURLUPART_PORT, &port, CURLU_DEFAULT_PORT) == CURLUE_OK &&
                snprintf(receiver, RECEIVER_SIZE, "%s:%s", host, port) < RECEIVER_SIZE;
    for (char *c = receiver; read && *c; c++) *c = (char)tolower((unsigned char)*c);
    curl->free(host);
    curl->free(port);
    if (parsed) curl->url_cleanup(parsed);
    return read;
}

/* Moves `*list` past its next entry. False at the end. */
static bool next_entry(const char **list, char entry[RECEIVER_SIZE]) {
    *list += strspn(*list, ", ");
    size_t length = strcspn(*list, ", ");
    snprintf(entry, RECEIVER_SIZE, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

/* An entry with no port stands for the scheme's own. */
static bool read_entry(const libcurl *curl, const char *entry, bool secure, char receiver[RECEIVER_SIZE]) {
    char url[RECEIVER_SIZE + sizeof "https://"];
    snprintf(url, sizeof url, "%s://%s", secure ? "https" : "http", entry);
    return !strpbrk(entry, "/?#*") && read_receiver(curl, url, receiver);
}

bool hosts_are_valid(const libcurl *curl, const char *hosts) {
    char entry[RECEIVER_SIZE], receiver[RECEIVER_SIZE];
    while (next_entry(&hosts, entry))
        if (!read_entry(curl, entry, true, receiver))
            return log_error("--webhook-hosts takes hosts such as hooks.example.com or 10.0.0.7:8000, with no scheme, "
                             "user, path or wildcard");
    return true;
}

bool hosts_admit(const libcurl *curl, const char *hosts, const char *url, char receiver[RECEIVER_SIZE],
                 api_problem *problem) {
    if (strlen(url) > MAX_URL_BYTES || !read_receiver(curl, url, receiver))
        return api_fail(problem, API_INVALID,
                        "webhook must be an http or https URL of at most %d bytes, with no user or password",
                        MAX_URL_BYTES);
    bool secure = strncasecmp(url, "https:", strlen("https:")) == 0;
    char entry[RECEIVER_SIZE], listed[RECEIVER_SIZE];
    while (next_entry(&hosts, entry))
        if (read_entry(curl, entry, secure, listed) && strcmp(listed, receiver) == 0) return true;
    return api_fail(problem, API_INVALID, "webhook goes to %s, which the operator has not listed in --webhook-hosts",
                    receiver);
}
