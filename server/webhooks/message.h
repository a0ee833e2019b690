/* What a receiver is sent, in the form of Standard Webhooks 1.0. */
#ifndef SERVER_WEBHOOKS_MESSAGE_H
#define SERVER_WEBHOOKS_MESSAGE_H

#include "server/base/libcurl.h"
#include "server/base/text.h"
#include "server/service.h"
#include "server/store/deliveries.h"

typedef struct {
    char *url;
    text body;
    struct curl_slist *headers;
} webhook_message;

/* Writes and signs the event of the job's end. Release the message afterwards, even if this fails. */
bool message_write(webhook_message *self, const libcurl *curl, service *shared, const delivery_lease *lease,
                   api_problem *problem);
void message_release(webhook_message *self, const libcurl *curl);

/* The current key, as receivers' libraries take it. */
json_t *message_secret_json(const webhook_keys *keys);

#endif
