/* Which URLs webhooks may go to. They are read by libcurl's parser, so what is checked is what it will connect to. */
#ifndef SERVER_WEBHOOKS_HOSTS_H
#define SERVER_WEBHOOKS_HOSTS_H

#include "server/base/libcurl.h"

enum { RECEIVER_SIZE = 264 }; /* for a host, a colon and a port */

/* Whether --webhook-hosts is a list of hosts, each with or without a port. Logs the entry that is not. */
bool hosts_are_valid(const libcurl *curl, const char *hosts);
/* Fails unless the list admits the URL. Gives its host and port. */
bool hosts_admit(const libcurl *curl, const char *hosts, const char *url, char receiver[RECEIVER_SIZE],
                 api_problem *problem);

#endif
