#include "server/tokens/command.h"

#include <string.h>
#include <time.h>

#include "server/base/clock.h"
#include "server/base/flags.h"
#include "server/settings.h"
#include "server/store/storage.h"
#include "server/tokens/tokens.h"

enum { MAX_DAYS = 36500, DAY_MS = 86400000, DATE_SIZE = sizeof "2000-01-01T00:00:00Z" };

typedef struct {
    const char *operand;
    storage_settings storage;
    int days;
} token_settings;

static const setting FLAGS[] = {
    {"--days", NULL, NULL, offsetof(token_settings, days), 1, MAX_DAYS, "until a new token expires (default: never)"},
    {"--data-dir", "SCANFIT_DATA_DIR", DEFAULT_DATA_DIR, offsetof(token_settings, storage.data_dir), 0, 0,
     "the service's"},
    {"--database", "SCANFIT_DATABASE", NULL, offsetof(token_settings, storage.database), 0, 0,
     "the service's, if it has one"},
    {0},
};

void token_print_help(FILE *out) {
    fputs("  create OWNER   prints a new token, which sees only that owner's files and jobs\n"
          "  list           shows each token's id, owner and dates\n"
          "  revoke ID      ends a token, with the tokens and links made from it\n\n"
          "Changes apply at once to a running service. Once there is a token, requests need one.\n"
          "What was made without a token belongs to the owner \"" DEFAULT_OWNER "\".\n\n",
          out);
    flags_print(FLAGS, out);
}

/* The URL may hold a password. */
static const char *place_of(const token_settings *given) {
    return given->storage.database ? "the database" : given->storage.data_dir;
}

static bool create(token_store *store, const token_settings *given) {
    char secret[TOKEN_SECRET_SIZE];
    int64_t expires_at = given->days ? clock_wall_ms() + (int64_t)given->days * DAY_MS : TOKEN_NEVER_EXPIRES;
    token_row row = token_new(store, given->operand, expires_at, secret);
    if (store->add(store, &row) != STORE_OK) return false;
    fprintf(stderr, "made token %s for %s in %s; it cannot be shown again\n", row.id, row.owner, place_of(given));
    return puts(secret) != EOF && fflush(stdout) == 0;
}

static const char *date(int64_t milliseconds, char text[DATE_SIZE]) {
    if (milliseconds == TOKEN_NEVER_EXPIRES) return "never";
    strftime(text, DATE_SIZE, "%FT%TZ", gmtime_r(&(time_t){milliseconds / 1000}, &(struct tm){0}));
    return text;
}

#define LIST_LINE "%-16s  %-16s  %-20s  %-20s  %s\n"

static void print_token(void *context, const token_row *token) {
    (void)context;
    char created[DATE_SIZE], expires[DATE_SIZE];
    const char *source = token->from_environment ? "SCANFIT_TOKEN" : "operator";
    printf(LIST_LINE, token->id, token->owner, date(token->created_at, created), date(token->expires_at, expires),
           token->maker[0] ? token->maker : source);
}

static bool list(token_store *store, const token_settings *given) {
    (void)given;
    printf(LIST_LINE, "ID", "OWNER", "CREATED", "EXPIRES", "FROM");
    return store->each(store, print_token, NULL) == STORE_OK;
}

/* A token that has leaked is at hand more often than its id. The operand may be a secret, so no message repeats it. */
static bool revoke_token(token_store *store, const token_settings *given) {
    token_row row;
    store_status status = store->find(store, given->operand, &row);
    if (status == STORE_MISSING) status = token_check(store, given->operand, &row);
    if (status == STORE_OK) status = store->revoke(store, row.id);
    if (status == STORE_MISSING)
        fprintf(stderr, "scanfit: %s has no such token; see scanfit token list\n", place_of(given));
    if (status != STORE_OK) return false;
    fprintf(stderr, "revoked token %s of %s%s\n", row.id, row.owner,
            row.from_environment ? "; change SCANFIT_TOKEN too, or the next start brings it back" : "");
    return true;
}

static bool is_owner_name(const char *name) {
    static const char ALLOWED[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._@-";
    if (*name && strlen(name) < OWNER_SIZE && !name[strspn(name, ALLOWED)]) return true;
    fprintf(stderr, "scanfit: an owner's name has 1 to %d ASCII letters, digits and . _ @ -\n", OWNER_SIZE - 1);
    return false;
}

typedef struct {
    const char *name;
    bool has_operand;
    bool (*run)(token_store *store, const token_settings *given);
} action;

static const action *find_action(int count, char *const *arguments) {
    static const action ACTIONS[] = {{"create", true, create}, {"list", false, list}, {"revoke", true, revoke_token}};
    for (const action *row = ACTIONS; count > 0 && row < ACTIONS + sizeof ACTIONS / sizeof *ACTIONS; row++)
        if (strcmp(arguments[0], row->name) == 0 && (!row->has_operand || (count > 1 && arguments[1][0] != '-')))
            return row;
    fputs("usage: scanfit token create OWNER | list | revoke ID; add --help for more\n", stderr);
    return NULL;
}

int token_command(int count, char *const *arguments) {
    const action *chosen = find_action(count, arguments);
    if (!chosen) return EXIT_USAGE;
    int words = 1 + chosen->has_operand;
    token_settings given = {.operand = arguments[words - 1]};
    bool creates = chosen->run == create;
    if (!flags_read(FLAGS, &given, count - words, arguments + words) || (creates && !is_owner_name(given.operand)))
        return EXIT_USAGE;
    storage stores;
    bool done = storage_open_tokens(&stores, &given.storage, creates) && chosen->run(stores.tokens, &given);
    storage_close(&stores);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}
