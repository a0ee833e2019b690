#ifndef SERVER_UPLOADS_EXPIRY_H
#define SERVER_UPLOADS_EXPIRY_H

#include "server/service.h"

/* Clears abandoned uploads. One that a job waits for fails that job, and its row goes at a later call. Any number of
 * nodes may do this at once. */
void uploads_expire(service *shared);

#endif
