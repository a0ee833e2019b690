/* The files that a command reads and writes. */
#ifndef SERVER_CLIENT_FILES_H
#define SERVER_CLIENT_FILES_H

#include <limits.h>

#include "server/client/runner.h"

/* Opens a regular file, or returns -1 with a problem. */
int input_open(const char *path, api_problem *problem);
/* A file's name without its folder and extension, and without ".gz" after that. */
void input_stem(const char *path, char stem[NAME_MAX + 1]);
/* Puts the name of the file that is the cause before a problem's detail, and returns false. */
bool blame_file(const char *path, api_problem *problem);
/* Whether a file is the cause, and not this machine, the network or the service. */
bool blames_input(const api_problem *problem);

/* Before any work: refuses outputs of no known format, in a folder that cannot be written, that are inputs, or that
 * would replace one another. */
bool outputs_check(const order *given, api_problem *problem);
/* The path that `pattern` gives for a job; one that is too long is empty. */
void output_path(const char *pattern, cloud_group clouds, char path[PATH_MAX]);
/* Saves the runner's job in the format that the path names. A file that is there stays until the new one is whole. */
bool output_save(runner *source, const json_t *result, const char *path, api_problem *problem);

#endif
