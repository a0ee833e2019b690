#include "server/store/postgres/dialect.h"

#include <stdlib.h>
#include <string.h>

static bool starts_with(const char *string, const char *start) {
    return strncmp(string, start, strlen(start)) == 0;
}

int pg_translate(const char *statement, text *out) {
    int parameters = 0;
    bool quoted = false;
    for (const char *at = statement; *at;) {
        quoted ^= *at == '\'';
        if (!quoted && starts_with(at, "/*<*/")) {
            at = strstr(at, "/*|") + strlen("/*|");
        } else if (!quoted && starts_with(at, "*/")) {
            at += strlen("*/");
        } else if (!quoted && *at == '?') {
            int number = (int)strtol(++at, NULL, 10);
            if (number > parameters) parameters = number;
            text_add(out, "$");
        } else {
            text_add_bytes(out, at++, 1);
        }
    }
    return parameters;
}
