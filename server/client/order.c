#include "server/client/order.h"

#include <assert.h>
#include <getopt.h>
#include <limits.h>
#include <string.h>

#include "api/cloud.h"
#include "server/base/address.h"
#include "server/base/memory.h"
#include "server/base/text.h"
#include "server/client/options.h"
#include "server/settings.h"

enum { MAX_FLAGS = 64, FLAG_SIZE = 48, FIRST_LONG_CODE = 256 /* getopt's codes below this are letters */ };

typedef struct flag flag;
/* `value` is NULL for a switch. */
typedef bool flag_taker(order *self, const flag *row, const char *value, api_problem *problem);

struct flag {
    char name[FLAG_SIZE];
    const char *value; /* its name in the help; NULL for a switch */
    const char *help;  /* NULL keeps it out of the help */
    flag_taker *take;
    size_t offset;      /* of the order's member, for takers that serve several */
    const char *option; /* the job's option that it sets, or NULL */
    char letter;
};

typedef struct {
    flag rows[MAX_FLAGS];
    size_t count;
} flag_table;

static bool take_switch(order *self, const flag *row, const char *value, api_problem *problem) {
    (void)value, (void)problem;
    *(bool *)((char *)self + row->offset) = true;
    return true;
}

static bool take_text(order *self, const flag *row, const char *value, api_problem *problem) {
    const char **target = (const char **)((char *)self + row->offset);
    if (*target) return api_fail(problem, API_INVALID, "%s is given twice", row->name);
    *target = value;
    return true;
}

static bool take_output(order *self, const flag *row, const char *value, api_problem *problem) {
    if (self->output_count == MAX_OUTPUTS)
        return api_fail(problem, API_INVALID, "%s may be given at most %d times", row->name, MAX_OUTPUTS);
    self->outputs[self->output_count++] = value;
    return true;
}

static bool take_number(const flag *row, const char *value, int least, int most, int *target, api_problem *problem) {
    long long number = 0;
    if (!text_to_whole(value, &number) || number < least || number > most)
        return api_fail(problem, API_INVALID, "%s must be from %d to %d", row->name, least, most);
    *target = (int)number;
    return true;
}

static bool take_threads(order *self, const flag *row, const char *value, api_problem *problem) {
    return take_number(row, value, 1, MAX_THREADS, &self->threads, problem);
}

static bool take_memory(order *self, const flag *row, const char *value, api_problem *problem) {
    return take_number(row, value, LEAST_MEMORY_MB, INT_MAX, &self->memory_mb, problem);
}

static bool take_about_clouds(order *self, const flag *row, const char *value, api_problem *problem) {
    json_t *said = option_value(value, row->name, problem);
    return said && (json_object_set_new(self->about_clouds, row->name + 2, said) == 0 || api_fail_memory(problem)) &&
           api_read_cloud_request(self->about_clouds, &(api_cloud_request){0}, problem);
}

static bool take_option(order *self, const flag *row, const char *value, api_problem *problem) {
    bool negated = strncmp(row->name, "--no-", strlen("--no-")) == 0;
    json_t *given = value ? option_value(value, row->name, problem) : json_boolean(!negated);
    return option_set(self->type, self->options, row->option, row->name, given, problem);
}

#define MEMBER(name) .offset = offsetof(order, name)

static const flag PRIOR = {"--prior", "FILE", "the design: STEP, IFC, PCF, STL, OBJ, GLB or a result", take_text,
                           MEMBER(prior)};
static const flag COMMON[] = {
    {"--output", "FILE", "a .step, .ifc, .pcf, .glb, .ply, .csv or .json; may be repeated", take_output, .letter = 'o'},
    {"--json", NULL, "print each job as a line of JSON, in place of the summary", take_switch, MEMBER(json)},
    {"--quiet", NULL, "no summary and no progress bar", take_switch, MEMBER(quiet), .letter = 'q'},
    {"--merge", NULL, "fit the clouds as one: registered scans of one site", take_switch, MEMBER(merge)},
    {"--units", "UNIT", "m, cm, mm, in, ft or us_ft, in place of the clouds' own", .take = take_about_clouds},
    {"--intrinsics", "JSON", "of a depth image: {fx, fy, cx, cy, depth_scale}", .take = take_about_clouds},
    {"--threads", "N", "cores to use here (default: all)", .take = take_threads},
    {"--memory-mb", "N", "MiB to use here; a larger cloud is thinned (default: all)", .take = take_memory},
    {"--model", "FILE", "weights from scanfit train, for use here", take_text, MEMBER(model)},
    {"--server", "URL", "run on a service, with the token in SCANFIT_TOKEN", take_text, MEMBER(server)},
    {"--delete", NULL, "afterwards, delete the job and its files from the service", take_switch, MEMBER(deletes)},
    {"--help", NULL, "this text", take_switch, MEMBER(wants_help), .letter = 'h'},
};

static flag *add_flag(flag_table *table, flag row) {
    assert(table->count < MAX_FLAGS);
    table->rows[table->count] = row;
    return &table->rows[table->count++];
}

static void add_option(flag_table *table, const char *prefix, api_option_help option) {
    flag *row = add_flag(table, (flag){"", option.value, option.text, take_option, .option = option.name});
    snprintf(row->name, sizeof row->name, "%s%s", prefix, option.name);
    for (char *c = row->name; (c = strchr(c, '_'));) *c = '-';
}

static void list_flags(const api_job_type *type, flag_table *table) {
    table->count = 0;
    if (type->set_prior) add_flag(table, PRIOR);
    for (size_t i = 0; i < sizeof COMMON / sizeof *COMMON; i++) add_flag(table, COMMON[i]);
    api_option_help option;
    for (size_t i = 0; api_job_option_at(type, i, &option); i++) {
        bool is_switch = option_is_switch(type, option.name);
        if (is_switch) option.value = NULL;
        add_option(table, "--", option);
        if (is_switch) add_option(table, "--no-", (api_option_help){option.name, NULL, NULL});
    }
}

static void print_flags(const flag_table *table, bool options) {
    for (const flag *row = table->rows; row < table->rows + table->count; row++) {
        if (!row->help || (row->option != NULL) != options) continue;
        char letter[] = {'-', row->letter, ',', '\0'}, usage[2 * FLAG_SIZE];
        snprintf(usage, sizeof usage, "--%s%s %s", options && !row->value ? "[no-]" : "", row->name + 2,
                 row->value ? row->value : "");
        printf("  %3s %-20s %s\n", row->letter ? letter : "", usage, row->help);
    }
}

void order_print_help(const api_job_type *type) {
    flag_table table;
    list_flags(type, &table);
    printf("usage: scanfit %s CLOUD... [FLAG]...\n\n%s.\n"
           "Each cloud is a job of its own. In an output's name, {} stands for the cloud's.\n\n",
           type->name, type->summary);
    print_flags(&table, false);
    puts("\nOptions of the fit; none is needed. Lengths are in the cloud's units, and JSON may be @FILE.\n");
    print_flags(&table, true);
    puts("\nThe exit code is 0 on success, 1 if a file gave no result, 2 for a wrong command line,\n"
         "and 3 if the cause is this machine, the network or the service.");
}

static int code_of(const flag_table *table, size_t index) {
    return table->rows[index].letter ? table->rows[index].letter : FIRST_LONG_CODE + (int)index;
}

static const flag *flag_with_code(const flag_table *table, int code) {
    for (size_t i = 0; i < table->count; i++)
        if (code_of(table, i) == code) return &table->rows[i];
    return NULL;
}

/* getopt leaves in optopt the code of a flag that it knows, an unknown letter, or 0. */
static bool refuse_flag(const flag_table *table, const char *argument, api_problem *problem) {
    const flag *known = flag_with_code(table, optopt);
    if (known) return api_fail(problem, API_INVALID, "%s %s value", known->name, known->value ? "needs a" : "takes no");
    if (optopt) return api_fail(problem, API_INVALID, "there is no flag -%c", optopt);
    return api_fail(problem, API_INVALID, "there is no flag %.*s", (int)strcspn(argument, "="), argument);
}

static bool read_flags(order *self, int count, char **arguments, api_problem *problem) {
    flag_table table;
    list_flags(self->type, &table);
    struct option longs[MAX_FLAGS + 1] = {0};
    for (size_t i = 0; i < table.count; i++)
        longs[i] = (struct option){table.rows[i].name + 2, table.rows[i].value ? required_argument : no_argument, NULL,
                                   code_of(&table, i)};
    for (int code; !self->wants_help && (code = getopt_long(count, arguments, ":o:qh", longs, NULL)) != -1;) {
        const flag *row = flag_with_code(&table, code);
        if (!row) return refuse_flag(&table, arguments[optind - 1], problem);
        if (!row->take(self, row, row->value ? optarg : NULL, problem)) return false;
    }
    self->clouds = arguments + optind;
    self->cloud_count = (size_t)(count - optind);
    return true;
}

static bool check_order(const order *self, api_problem *problem) {
    if (self->cloud_count == 0) return api_fail(problem, API_INVALID, "name at least one cloud");
    if (self->merge && self->cloud_count > API_MAX_CLOUDS)
        return api_fail(problem, API_PAST_LIMIT, "--merge takes at most %d clouds", API_MAX_CLOUDS);
    if (!self->server) return !self->deletes || api_fail(problem, API_INVALID, "--delete is only for --server");
    if (!url_authority(self->server) || strpbrk(self->server, "?#@"))
        return api_fail(problem, API_INVALID, "--server must be a URL such as http://localhost:8080");
    return (!self->threads && !self->memory_mb && !self->model) ||
           api_fail(problem, API_INVALID,
                    "with --server, --threads, --memory-mb and --model are the service's to choose");
}

bool order_read(order *self, const api_job_type *type, int count, char **arguments, api_problem *problem) {
    *self = (order){.type = type, .options = json_object(), .about_clouds = json_object()};
    if (!self->options || !self->about_clouds) return api_fail_memory(problem);
    return read_flags(self, count, arguments, problem) && (self->wants_help || check_order(self, problem));
}

void order_release(order *self) {
    json_decref(self->options);
    json_decref(self->about_clouds);
}
