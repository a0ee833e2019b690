/* Webhooks' deliveries and secrets. A delivery's row is added with its job, and falls due in the transaction that ends
 * the job, in whatever way. Until then it has no due time, so looking for due ones does not go through the queue. */
#ifndef SERVER_STORE_DELIVERIES_H
#define SERVER_STORE_DELIVERIES_H

#include "server/store/database.h"
#include "server/store/token_store.h"

enum {
    DELIVERY_LEASE_MS = 30000,   /* after which a try whose node died is made again */
    DELIVERIES_PER_RECEIVER = 8, /* at once, for one owner and one host and port */
    DELIVERY_NO_RETRY = -1,
    WEBHOOK_KEY_BYTES = 32,
};

/* A node's hold on one try. */
typedef struct {
    char job[ID_SIZE], owner[OWNER_SIZE];
    int attempt; /* from 1 */
} delivery_lease;

/* Each is part of the write that adds, ends or removes the job. `receiver` is the URL's host and port. */
void delivery_add(transaction *write, const char *job, const char *owner, const char *receiver);
void delivery_fall_due(transaction *write, const char *job);
void delivery_remove(transaction *write, const char *job);

/* Takes the delivery that has been due longest, or gives STORE_MISSING. */
store_status delivery_claim(database *rows, delivery_lease *lease);
/* Ends a try, unless a later one has begun. `state` is the JSON that the job shows. */
store_status delivery_record(database *rows, const delivery_lease *lease, const char *state, int64_t retry_in_ms);
/* Gives a try back, with nothing held against it. */
store_status delivery_release(database *rows, const delivery_lease *lease);

/* An owner's current key, and for a day after it was replaced the one before. */
typedef struct {
    unsigned char keys[2][WEBHOOK_KEY_BYTES];
    int count;
} webhook_keys;

/* Makes the owner's first key if there is none. */
store_status webhook_keys_find(database *rows, const char *owner, webhook_keys *found);
store_status webhook_keys_replace(database *rows, const char *owner, webhook_keys *found);

#endif
