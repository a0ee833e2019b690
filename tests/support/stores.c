#include "tests/support/stores.h"

#include <check.h>

#include "server/store/postgres/connection.h"
#include "server/store/sql_stores.h"

enum { LEASE_SECONDS = 600 }; /* no lease runs out unless a test makes it */

bool stores_are_postgres(void) {
    return getenv("SCANFIT_TEST_ON_POSTGRES") != NULL;
}

/* Each test is a process, so each makes one. */
static const char *url_of_database(void) {
    static char url[512];
    if (url[0]) return url;
    const char *server_url = getenv("SCANFIT_TEST_POSTGRES");
    char id[ID_SIZE], create[64];
    id_new(id);
    snprintf(create, sizeof create, "CREATE DATABASE test_%s", id);
    snprintf(url, sizeof url, "%s/test_%s", server_url, id);
    pg_server server = {0};
    pg_connection connection = {.server = &server};
    ck_assert(server_url && pg_server_init(&server, server_url) && pg_connect(&connection));
    ck_assert_int_eq(pg_execute(&connection, create), STORE_OK);
    pg_disconnect(&connection);
    pg_server_release(&server);
    return url;
}

void open_test_stores(storage *stores) {
    if (stores_are_postgres()) {
        ck_assert(storage_open_tokens(stores, &(storage_settings){.database = url_of_database()}, true));
        stores->jobs = sql_jobs_open(stores->rows, LEASE_SECONDS * 1000);
    } else {
        ck_assert(storage_open(stores, &(storage_settings){.data_dir = "data", .lease_seconds = LEASE_SECONDS}));
    }
}

int run_test_sql(const storage *stores, const char *statement) {
    transaction *write = database_write(stores->rows);
    int rows = sql_run(write, statement, NULL);
    ck_assert_int_eq(transaction_end(write, STORE_OK), STORE_OK);
    return rows;
}
