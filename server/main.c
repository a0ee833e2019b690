#include <stdlib.h>
#include <string.h>

#include "server/base/flags.h"
#include "server/base/log.h"
#include "server/client/client.h"
#include "server/daemon.h"
#include "server/tokens/command.h"
#include "server/train.h"

static int serve(int count, char *const *arguments) {
    settings given;
    if (!settings_read(&given, count, arguments)) return EXIT_USAGE;
    if (!log_start()) return EXIT_FAILURE;
    bool served = daemon_serve(&given);
    log_stop();
    return served ? EXIT_SUCCESS : EXIT_FAILURE;
}

static int train(int count, char *const *arguments) {
    train_settings given;
    if (!train_read(&given, count, arguments)) return EXIT_USAGE;
    return train_run(&given) ? EXIT_SUCCESS : EXIT_FAILURE;
}

typedef struct {
    const char *name, *operands, *summary;
    int (*run)(int count, char *const *arguments);
    void (*print_help)(FILE *out);
} command;

/* Besides these, each job type is a command. */
static const command COMMANDS[] = {
    {"serve", "[FLAG VALUE]...", "Runs the service", serve, settings_print_flags},
    {"token", "ACTION [FLAG VALUE]...", "Makes, lists and revokes the service's tokens", token_command,
     token_print_help},
    {"train", "[FLAG VALUE]...", "Makes weights for the method sct_net", train, train_print_flags},
    {0},
};

static void print_commands(FILE *out) {
    fputs("scanfit turns 3D scans into measured geometry.\n\nusage: scanfit COMMAND ...\n\n", out);
    const api_job_type *type = NULL;
    for (size_t i = 0; (type = api_job_type_at(i)); i++) fprintf(out, "  %-13s %s\n", type->name, type->summary);
    fputc('\n', out);
    for (const command *row = COMMANDS; row->name; row++) fprintf(out, "  %-13s %s\n", row->name, row->summary);
    fputs("\nFor example: scanfit reconstruct room.e57 --prior design.ifc -o as-built.step\n"
          "scanfit COMMAND --help tells more, and scanfit --version the release.\n",
          out);
}

static bool asks_for_help(const char *argument) {
    return strcmp(argument, "--help") == 0 || strcmp(argument, "-h") == 0;
}

static int run_command(const command *row, int count, char *const *arguments) {
    if (count == 0 || !asks_for_help(arguments[count - 1])) return row->run(count, arguments);
    printf("usage: scanfit %s %s\n\n%s.\n\n", row->name, row->operands, row->summary);
    row->print_help(stdout);
    return EXIT_SUCCESS;
}

int main(int argc, char **argv) {
    const char *name = argc > 1 ? argv[1] : "";
    const api_job_type *type = api_job_type_named(name);
    if (type) return client_command(type, argc - 1, argv + 1);
    for (const command *row = COMMANDS; row->name; row++)
        if (strcmp(name, row->name) == 0) return run_command(row, argc - 2, argv + 2);
    if (strcmp(name, "--version") == 0) {
        puts("scanfit " SF_VERSION);
        return EXIT_SUCCESS;
    }
    bool wants_help = asks_for_help(name) || strcmp(name, "help") == 0;
    if (*name && !wants_help) fprintf(stderr, "scanfit: there is no command %s\n\n", name);
    print_commands(wants_help ? stdout : stderr);
    return wants_help ? EXIT_SUCCESS : EXIT_USAGE;
}
