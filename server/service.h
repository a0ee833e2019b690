/* What requests and jobs share. */
#ifndef SERVER_SERVICE_H
#define SERVER_SERVICE_H

#include <stdatomic.h>

#include "server/base/turns.h"
#include "server/jobs/watch.h"
#include "server/limits.h"
#include "server/metrics.h"
#include "server/settings.h"
#include "server/store/storage.h"

typedef struct {
    settings settings;
    storage storage;
    sf_pool *pool;
    sf_network *network; /* NULL for the shipped one */
    watch *watch;
    struct courier *courier; /* NULL without --webhook-hosts */
    turns rebuilds;          /* of clouds' caches, by id */
    limits limits;
    metrics *metrics;
    struct intake *intake;
    atomic_bool guarded;  /* requests need a token; it is never cleared */
    atomic_bool draining; /* it is finishing its jobs, and will then stop */
} service;

#endif
