#include "server/webhooks/outcome.h"

#include <sodium.h>

#include "api/json.h"
#include "server/base/clock.h"
#include "server/base/log.h"

enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, STATUS_GONE = 410 };

/* Seconds after each failed try. The first few ride out a restart, and all together a long weekend. */
static const int PAUSES[] = {1,        5,        30,        2 * MINUTE, 10 * MINUTE, 30 * MINUTE,
                             2 * HOUR, 5 * HOUR, 10 * HOUR, 14 * HOUR,  20 * HOUR,   DAY};

static bool is_delivered(const delivery_outcome *outcome) {
    return outcome->status / 100 == 2;
}

/* Up to a tenth is added at random, so that tries which failed together do not all return together. */
static int64_t retry_in_ms(int attempt, const delivery_outcome *outcome) {
    if (is_delivered(outcome) || outcome->status == STATUS_GONE || attempt > (int)(sizeof PAUSES / sizeof *PAUSES))
        return DELIVERY_NO_RETRY;
    int64_t asked = outcome->retry_after_s < DAY ? outcome->retry_after_s : DAY;
    int64_t pause = 1000 * (asked > PAUSES[attempt - 1] ? asked : PAUSES[attempt - 1]);
    return pause + randombytes_uniform((uint32_t)(pause / 10));
}

static json_t *error_json(const delivery_outcome *outcome) {
    if (!outcome->status) return api_text_json(outcome->error);
    return json_sprintf("the receiver replied with status %ld%s", outcome->status,
                        outcome->status / 100 == 3 ? ", and redirects are not followed" : "");
}

void outcome_record(database *rows, const delivery_lease *lease, const delivery_outcome *outcome) {
    int64_t now = clock_wall_ms(), pause = retry_in_ms(lease->attempt, outcome);
    const char *status = is_delivered(outcome) ? "delivered" : pause == DELIVERY_NO_RETRY ? "failed" : "pending";
    json_t *state =
        json_pack("{ss si so}", "status", status, "attempts", lease->attempt, "last_attempt_at", api_time_json(now));
    if (!is_delivered(outcome)) state = api_set(state, "error", error_json(outcome));
    if (pause != DELIVERY_NO_RETRY) state = api_set(state, "next_attempt_at", api_time_json(now + pause));
    char *stored = api_dump(json_incref(state));
    if (stored) delivery_record(rows, lease, stored, pause);
    free(stored);
    state = api_set(api_set(state, "job", json_string(lease->job)), "owner", json_string(lease->owner));
    log_event(is_delivered(outcome) ? LOG_INFO : LOG_WARNING, "webhook", state);
}
