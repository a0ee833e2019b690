#include "server/base/id.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <uv.h>

#include "server/base/log.h"

void id_new(char id[ID_SIZE]) {
    uint64_t bits[2];
    int error = uv_random(NULL, NULL, bits, sizeof bits, 0, NULL);
    if (error) {
        log_error("the system gives no random bytes: %s", uv_strerror(error));
        abort();
    }
    snprintf(id, ID_SIZE, "%016" PRIx64 "%016" PRIx64, bits[0], bits[1]);
}
