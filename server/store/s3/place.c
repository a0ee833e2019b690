#include "server/store/s3/place.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "server/base/address.h"
#include "server/base/log.h"
#include "server/base/text.h"

#define SCHEME "s3://"
/* These stand for themselves in a URL, and so in a signature. */
#define NAME_CHARACTERS LETTERS_AND_DIGITS "-._"

enum { MAX_BUCKET = 63, MAX_REGION = 63, MAX_PREFIX = 255, MAX_ENDPOINT = 400 };

static const char *variable(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

static bool consists_of(const char *string, const char *characters, size_t most) {
    return !string[strspn(string, characters)] && strlen(string) <= most;
}

static int length_without_slash(const char *string) {
    size_t length = strlen(string);
    return (int)length - (length > 0 && string[length - 1] == '/');
}

static bool read_credentials(s3_place *self) {
    self->key_id = variable("AWS_ACCESS_KEY_ID", NULL);
    self->secret = variable("AWS_SECRET_ACCESS_KEY", NULL);
    self->token = variable("AWS_SESSION_TOKEN", NULL);
    self->ca_bundle = variable("AWS_CA_BUNDLE", NULL);
    if (!self->key_id || !self->secret) return log_error("--blobs needs AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY");
    if (strpbrk(self->key_id, "\r\n") || strpbrk(self->secret, "\r\n") || (self->token && strpbrk(self->token, "\r\n")))
        return log_error("AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY or AWS_SESSION_TOKEN holds a line end");
    return true;
}

static bool read_endpoint(s3_place *self, const char *bucket) {
    self->region = variable("AWS_REGION", variable("AWS_DEFAULT_REGION", "us-east-1"));
    if (!consists_of(self->region, NAME_CHARACTERS, MAX_REGION)) return log_error("AWS_REGION must be like eu-west-1");
    const char *endpoint = variable("AWS_ENDPOINT_URL_S3", variable("AWS_ENDPOINT_URL", NULL));
    char *url = self->bucket_url;
    if (endpoint && !(url_authority(endpoint) && consists_of(endpoint, NAME_CHARACTERS ":/[]", MAX_ENDPOINT)))
        return log_error("AWS_ENDPOINT_URL must be like https://s3.example.com:9000, with no user or query");
    if (endpoint)
        snprintf(url, sizeof self->bucket_url, "%.*s/%s", length_without_slash(endpoint), endpoint, bucket);
    else if (strchr(bucket, '.')) /* Amazon's certificate covers only one level of names */
        snprintf(url, sizeof self->bucket_url, "https://s3.%s.amazonaws.com/%s", self->region, bucket);
    else
        snprintf(url, sizeof self->bucket_url, "https://%s.s3.%s.amazonaws.com", bucket, self->region);
    return true;
}

bool s3_place_read(s3_place *self, const char *url, const char *database_id) {
    const char *rest = strncmp(url, SCHEME, strlen(SCHEME)) == 0 ? url + strlen(SCHEME) : "";
    int length = (int)strcspn(rest, "/");
    const char *prefix = rest + length + (rest[length] == '/');
    if (length == 0 || length > MAX_BUCKET || !consists_of(rest, NAME_CHARACTERS "/", MAX_PREFIX) ||
        strstr(rest, "//") || strstr(rest, "/."))
        return log_error("--blobs must be like s3://bucket/prefix, in letters, digits, dots, hyphens and underscores");
    char bucket[MAX_BUCKET + 1];
    snprintf(bucket, sizeof bucket, "%.*s", length, rest);
    snprintf(self->folder, sizeof self->folder, "%.*s%sscanfit-%s/", length_without_slash(prefix), prefix,
             *prefix ? "/" : "", database_id);
    return read_credentials(self) && read_endpoint(self, bucket);
}
