#ifndef SERVER_HTTP_LISTENER_H
#define SERVER_HTTP_LISTENER_H

#include "server/settings.h"

/* A socket that listens where the settings say. Logs the cause and returns -1 on failure. */
int listener_open(const settings *given);

#endif
