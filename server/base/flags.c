#include "server/base/flags.h"

#include <stdlib.h>
#include <string.h>

#include "server/base/text.h"

static bool assign(void *self, const setting *row, const char *source, const char *value) {
    void *target = (char *)self + row->offset;
    long long number = 0;
    if (!value || !*value) {
        fprintf(stderr, "scanfit: %s needs a value\n", source);
        return false;
    }
    if (row->most == 0) {
        *(const char **)target = value;
        return true;
    }
    if (!text_to_whole(value, &number) || number < row->least || number > row->most) {
        fprintf(stderr, "scanfit: %s must be from %d to %d, not \"%s\"\n", source, row->least, row->most, value);
        return false;
    }
    *(int *)target = (int)number;
    return true;
}

static bool read_flags(const setting *table, void *self, int count, char *const *arguments) {
    for (int i = 0; i < count; i++) {
        const char *flag = arguments[i];
        size_t length = strcspn(flag, "=");
        const setting *row = table;
        while (row->flag && (strlen(row->flag) != length || strncmp(row->flag, flag, length) != 0)) row++;
        if (!row->flag) {
            fprintf(stderr, "scanfit: there is no flag %.*s; add --help to see them\n", (int)length, flag);
            return false;
        }
        const char *value = flag[length] ? flag + length + 1 : ++i < count ? arguments[i] : NULL;
        if (!assign(self, row, row->flag, value)) return false;
    }
    return true;
}

static bool is_given(const setting *row, int count, char *const *arguments) {
    size_t length = strlen(row->flag);
    for (int i = 0; i < count; i += strchr(arguments[i], '=') ? 1 : 2)
        if (strcspn(arguments[i], "=") == length && strncmp(arguments[i], row->flag, length) == 0) return true;
    return false;
}

bool flags_read(const setting *table, void *target, int count, char *const *arguments) {
    if (!read_flags(table, target, count, arguments)) return false;
    for (const setting *row = table; row->flag; row++) {
        const char *value = row->variable ? getenv(row->variable) : NULL;
        if (!value || !*value) value = row->fallback;
        if (value && !is_given(row, count, arguments) && !assign(target, row, row->variable, value)) return false;
    }
    return true;
}

void flags_print(const setting *table, FILE *out) {
    for (const setting *row = table; row->flag; row++) {
        fprintf(out, "  %-17s %-23s %s", row->flag, row->variable ? row->variable : "", row->help);
        if (row->fallback) fprintf(out, " (default: %s)", row->fallback);
        fputc('\n', out);
    }
}
