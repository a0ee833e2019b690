#include "server/jobs/admission.h"

#include <sys/param.h>

/* Room for one small job is kept from the large ones, but no more than one part in this many of the memory. */
enum { KEPT_PART = 4 };

uint64_t admission_largest_grant(const admission *self) {
    return self->memory - MIN(SMALL_JOB_BYTES, self->memory / KEPT_PART);
}

static uint64_t grant(const admission *self, uint64_t estimate) {
    return MIN(estimate, admission_largest_grant(self));
}

static int all_running(const admission *self) {
    return self->running[LANE_INTERRUPTED] + self->running[LANE_LARGE] + self->running[LANE_SMALL];
}

/* An interrupted job has the node to itself, so that another crash can be put down to it. */
bool admission_has_free_worker(const admission *self) {
    return all_running(self) < self->workers && !self->running[LANE_INTERRUPTED];
}

static bool offer(const admission *self, job_lane lane, uint64_t room, const job_lane_heads *waiting,
                  job_claim *claim) {
    claim->lane = lane;
    claim->most_memory = room >= admission_largest_grant(self) ? INT64_MAX : room;
    return waiting->any[lane] && waiting->memory[lane] <= claim->most_memory;
}

/* Where the next large job would shut the next small one out, the lanes share the node by their grants, which are a
 * fair measure of time: small jobs go first until theirs add up to the large one's. */
static bool is_turn_of_small(const admission *self, const job_lane_heads *waiting) {
    if (!waiting->any[LANE_LARGE] || !waiting->any[LANE_SMALL]) return false;
    uint64_t large = grant(self, waiting->memory[LANE_LARGE]), small = grant(self, waiting->memory[LANE_SMALL]);
    bool both_fit = self->workers > 1 && self->granted[LANE_LARGE] + large + small <= self->memory;
    return !both_fit && self->overtaken < large;
}

bool admission_choose(admission *self, const job_lane_heads *waiting, job_claim *claim) {
    if (!waiting->any[LANE_LARGE]) self->overtaken = 0;
    if (!admission_has_free_worker(self)) return false;
    uint64_t room = self->memory - self->granted[LANE_LARGE] - self->granted[LANE_SMALL];
    uint64_t large_room = MIN(room, admission_largest_grant(self) - self->granted[LANE_LARGE]);
    int large = self->running[LANE_LARGE];
    if (waiting->any[LANE_INTERRUPTED]) {
        if (all_running(self) == 0) return offer(self, LANE_INTERRUPTED, room, waiting, claim);
    } else if (is_turn_of_small(self, waiting)) {
        return offer(self, LANE_SMALL, room, waiting, claim);
    } else if (large < MAX(self->workers - 1, 1) && offer(self, LANE_LARGE, large_room, waiting, claim)) {
        return true;
    }
    /* Small jobs that are all that holds another back end in moments, unless more keep starting. */
    bool must_make_way = large == 0 && (waiting->any[LANE_INTERRUPTED] || waiting->any[LANE_LARGE]);
    return !must_make_way && offer(self, LANE_SMALL, room, waiting, claim);
}

void admission_start(admission *self, job_lane lane, uint64_t memory) {
    self->running[lane]++;
    self->granted[lane] += grant(self, memory);
    if (lane == LANE_SMALL) self->overtaken += grant(self, memory);
    if (lane == LANE_LARGE) self->overtaken = 0;
}

void admission_end(admission *self, job_lane lane, uint64_t memory) {
    self->running[lane]--;
    self->granted[lane] -= grant(self, memory);
}
