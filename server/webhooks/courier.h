/* Delivers webhooks. One thread has many under way at once, so a slow receiver holds up no other, and no job. */
#ifndef SERVER_WEBHOOKS_COURIER_H
#define SERVER_WEBHOOKS_COURIER_H

#include "server/service.h"
#include "server/webhooks/hosts.h"

typedef struct courier courier;

/* Sets the service's courier, which stays NULL without --webhook-hosts. Logs the cause of a failure. */
bool courier_start(service *shared);
/* Gives back the deliveries that are under way. All of these accept NULL. */
void courier_stop(courier *self);
void courier_free(courier *self);
/* Takes the job store's announcements. */
void courier_notify(courier *self, job_status status);
/* Fails unless webhooks may go to this URL. Gives its host and port. */
bool courier_admits(const courier *self, const char *url, char receiver[RECEIVER_SIZE], api_problem *problem);

#endif
