/* Tokens and links, on a real store. */
#include <string.h>

#include "server/base/clock.h"
#include "server/http/links.h"
#include "server/tokens/tokens.h"
#include "tests/support/stores.h"
#include "tests/support/suite.h"
#include "tests/support/temporary_folder.h"

static service shared;
static token_store *store;
static token_row root, found;
static char secret[TOKEN_SECRET_SIZE];

static void set_up(void) {
    enter_temporary_folder();
    open_test_stores(&shared.storage);
    store = shared.storage.tokens;
    root = token_new(store, "ann", TOKEN_NEVER_EXPIRES, secret);
    ck_assert_int_eq(store->add(store, &root), STORE_OK);
}

static void tear_down(void) {
    storage_close(&shared.storage);
    remove_temporary_folder();
}

static token_row derived(const token_row *maker, int64_t expires_at) {
    token_row token = token_new(store, maker->owner, expires_at, secret);
    memcpy(token.maker, maker->id, TOKEN_ID_SIZE);
    return token;
}

START_TEST(a_token_needs_its_whole_hash_and_not_just_its_id) {
    token_row token = token_new(store, "bob", TOKEN_NEVER_EXPIRES, secret);
    token.hash[TOKEN_HASH_SIZE - 2] ^= 1;
    ck_assert_int_eq(store->add(store, &token), STORE_OK);
    ck_assert_int_eq(token_check(store, secret, &found), STORE_MISSING);
}
END_TEST

START_TEST(an_expired_token_is_refused_and_later_dropped) {
    token_row old = derived(&root, clock_wall_ms() - 1);
    ck_assert_int_eq(store->add(store, &old), STORE_OK);
    ck_assert_int_eq(token_check(store, secret, &found), STORE_MISSING);
    token_row fresh = derived(&root, TOKEN_NEVER_EXPIRES);
    ck_assert_int_eq(store->add(store, &fresh), STORE_OK);
    ck_assert_int_eq(token_check(store, secret, &found), STORE_OK);
    ck_assert_int_eq(store->find(store, old.id, &found), STORE_MISSING);
}
END_TEST

START_TEST(a_revoked_token_can_make_no_more) {
    token_row late = derived(&root, TOKEN_NEVER_EXPIRES);
    ck_assert_int_eq(store->revoke(store, root.id), STORE_OK);
    ck_assert_int_eq(store->add(store, &late), STORE_MISSING);
}
END_TEST

static json_t *links_until(int64_t until) {
    caller who = {.shared = &shared, .until = until};
    memcpy(who.token, root.id, TOKEN_ID_SIZE);
    return links_from_paths(&who, json_pack("{ss}", "labels", "/labels"));
}

static const char *signature_of(const json_t *links) {
    return strchr(json_string_value(json_object_get(links, "labels")), '=') + 1;
}

static bool opens(const char *path, const char *signature) {
    return link_check(&(caller){.shared = &shared}, path, signature);
}

START_TEST(a_link_is_void_after_any_change_or_cut) {
    json_t *links = links_until(TOKEN_NEVER_EXPIRES);
    const char *signature = signature_of(links);
    ck_assert(opens("/labels", signature));
    ck_assert(!opens("/label", signature));
    for (size_t i = 0; signature[i]; i++) {
        char *changed = strdup(signature), *cut = strndup(signature, i);
        changed[i] ^= 1;
        ck_assert_msg(!opens("/labels", changed) && !opens("/labels", cut), "at %zu", i);
        free(changed);
        free(cut);
    }
    json_decref(links);
}
END_TEST

START_TEST(a_link_expires) {
    json_t *links = links_until(clock_wall_ms());
    ck_assert(!opens("/labels", signature_of(links)));
    json_decref(links);
}
END_TEST

void add_tests(TCase *tests) {
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, a_token_needs_its_whole_hash_and_not_just_its_id);
    tcase_add_test(tests, an_expired_token_is_refused_and_later_dropped);
    tcase_add_test(tests, a_revoked_token_can_make_no_more);
    tcase_add_test(tests, a_link_is_void_after_any_change_or_cut);
    tcase_add_test(tests, a_link_expires);
}
