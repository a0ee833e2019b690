/* libcurl, loaded when it is first needed. Linked in, it and its libraries would double the time of every start. */
#ifndef SERVER_BASE_LIBCURL_H
#define SERVER_BASE_LIBCURL_H

#define CURL_DISABLE_TYPECHECK /* its macros would hide the functions' types */
#include <curl/curl.h>

#include "api/problem.h"

/* clang-format off */
#define LIBCURL_FUNCTIONS(X)                                                                                   \
    X(easy_init) X(easy_reset) X(easy_setopt) X(easy_perform) X(easy_getinfo) X(easy_cleanup) X(easy_strerror) \
    X(mime_init) X(mime_addpart) X(mime_name) X(mime_data) X(mime_filedata) X(mime_free)                       \
    X(slist_append) X(slist_free_all) X(global_init) X(easy_escape) X(free)                     \
    X(url) X(url_set) X(url_get) X(url_cleanup)                                                                \
    X(multi_init) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll) X(multi_wakeup)    \
    X(multi_info_read) X(multi_cleanup)
/* clang-format on */

#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *(name);
typedef struct {
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} libcurl;

/* The library stays loaded until the process ends. Call it while no other thread uses libcurl. */
bool libcurl_load(libcurl *self, api_problem *problem);
/* Sets what all of the program's requests share. The handle borrows the headers. */
void libcurl_prepare(const libcurl *self, CURL *handle, const char *url, struct curl_slist *headers);
/* False if memory ran out, which leaves the list as it was. */
bool libcurl_add_header(const libcurl *self, struct curl_slist **headers, const char *name, const char *value);

#endif
