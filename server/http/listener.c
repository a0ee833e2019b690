#include "server/http/listener.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "server/base/address.h"
#include "server/base/log.h"

static bool set_option(int socket, int level, int name, int value) {
    return setsockopt(socket, level, name, &value, sizeof value) == 0;
}

/* Accepted connections inherit these. A client whose machine or network has gone says nothing, so a quiet connection is
 * probed. The kernel ends one that has taken neither probes nor data for the idle time. */
static bool set_options(int socket, int idle_seconds) {
    int probe_seconds = (idle_seconds + 3) / 4;
    return set_option(socket, SOL_SOCKET, SO_REUSEADDR, true) && set_option(socket, IPPROTO_TCP, TCP_NODELAY, true) &&
           set_option(socket, SOL_SOCKET, SO_KEEPALIVE, true) &&
           set_option(socket, IPPROTO_TCP, TCP_KEEPIDLE, probe_seconds) &&
           set_option(socket, IPPROTO_TCP, TCP_KEEPINTVL, probe_seconds) &&
           set_option(socket, IPPROTO_TCP, TCP_USER_TIMEOUT, 1000 * idle_seconds);
}

int listener_open(const settings *given) {
    struct sockaddr_storage address;
    address_read(given->host, given->port, &address); /* the settings have checked it */
    int listener = socket(address.ss_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener >= 0 && set_options(listener, given->idle_timeout) &&
        bind(listener, (struct sockaddr *)&address, sizeof address) == 0 && listen(listener, SOMAXCONN) == 0)
        return listener;
    log_errno("cannot listen on %s, --port %d", given->host, given->port);
    if (listener >= 0) close(listener);
    return -1;
}
