/* How the process's descriptors, and the memory that is not the jobs', are shared out among requests. */
#ifndef SERVER_LIMITS_H
#define SERVER_LIMITS_H

#include "api/problem.h"
#include "server/base/quota.h"
#include "server/settings.h"

typedef struct {
    quota requests;        /* in progress */
    int spare_connections; /* beyond one for each of those: to refuse requests on, and for health checks */
    quota files;           /* open for requests that need many */
    quota parsing;         /* bytes of memory, for files being read */
    quota replies;         /* bytes of memory, for exports, previews and results being sent, and for large JSON */
} limits;

void limits_init(limits *self, const settings *given);

/* Each fills a hold, for the caller to give back, or else a problem. */
bool limits_take_request(limits *self, quota_hold *hold, const char *owner, api_problem *problem);
bool limits_take_files(limits *self, quota_hold *hold, const char *owner, size_t count, api_problem *problem);
/* A hold that has some already grows to `bytes`. */
bool limits_take_reply(limits *self, quota_hold *hold, const char *owner, uint64_t bytes, bool may_wait,
                       api_problem *problem);
/* It waits for as long as it takes, as a refusal would waste the upload. Slow files leave room for a quick one. */
void limits_take_parsing(limits *self, quota_hold *hold, const char *owner, uint64_t bytes, bool is_slow);

#endif
