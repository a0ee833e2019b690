/* Stores for a test in a temporary folder. The Makefile runs the suites in ON_POSTGRES_TOO twice: on SQLite, and then
 * on a real PostgreSQL, where each test has a database of its own and there is no blob store. */
#ifndef TESTS_SUPPORT_STORES_H
#define TESTS_SUPPORT_STORES_H

#include "server/store/storage.h"

bool stores_are_postgres(void);
/* Opens the test's stores, which are empty the first time. Close them with storage_close. On PostgreSQL several may be
 * open, as nodes. */
void open_test_stores(storage *stores);
/* Runs a statement that has no parameters, and returns how many rows it gave or changed. */
int run_test_sql(const storage *stores, const char *statement);

#endif
