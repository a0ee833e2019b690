#include "server/client/client.h"

#include <signal.h>
#include <string.h>
#include <uv.h>

#include "api/json.h"
#include "server/base/flags.h"
#include "server/base/memory.h"
#include "server/base/process.h"
#include "server/client/files.h"
#include "server/client/summary.h"

enum { EXIT_NO_RESULT = 1, EXIT_SURROUNDINGS = 3 };

typedef struct {
    order given;
    progress_bar bar;
    runner *jobs;
    int exit_code; /* the highest so far */
} batch;

static void report(batch *self, const char *title, const api_problem *problem) {
    if (interruption()) return;
    int code = blames_input(problem) ? EXIT_NO_RESULT : EXIT_SURROUNDINGS;
    if (code > self->exit_code) self->exit_code = code;
    bar_clear(&self->bar);
    say(stderr, "scanfit: %s%s%s", title ? title : "", title ? ": " : "", problem->detail);
}

/* It has the form of a job, so a saved line can serve as a prior. */
static void print_json(batch *self, cloud_group clouds, json_t *result, const api_problem *problem) {
    json_t *paths = json_array();
    for (size_t i = 0; i < clouds.count; i++) paths = api_append(paths, api_text_json(clouds.paths[i]));
    char *line = api_dump(json_pack("{ss* ss sO ss so}", "id", self->jobs->job_id, "type", self->given.type->name,
                                    "cloud", self->given.merge ? paths : json_array_get(paths, 0), "status",
                                    result ? "succeeded" : "failed", result ? "result" : "error",
                                    result ? json_incref(result) : api_problem_json(problem)));
    if (line)
        puts(line);
    else
        report(self, NULL, &(api_problem){API_NO_MEMORY, "out of memory"});
    fflush(stdout);
    free(line);
    json_decref(paths);
}

static void print_warnings(const char *title, const json_t *result) {
    const json_t *warnings = json_object_get(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++)
        if (json_is_string(json_array_get(warnings, i)))
            say(stderr, "scanfit: %s: warning: %s", title, json_string_value(json_array_get(warnings, i)));
}

static bool is_talkative(const order *given) {
    return !given->json && !given->quiet;
}

static bool save_outputs(batch *self, cloud_group clouds, const json_t *result) {
    bool all = true;
    for (size_t i = 0; i < self->given.output_count; i++) {
        char path[PATH_MAX];
        api_problem problem;
        output_path(self->given.outputs[i], clouds, path);
        bool saved = output_save(self->jobs, result, path, &problem);
        bar_clear(&self->bar);
        if (!saved) report(self, NULL, &problem);
        if (saved && is_talkative(&self->given)) say(stdout, "  wrote %s", path);
        all &= saved;
    }
    return all;
}

static void run_job(batch *self, size_t index) {
    cloud_group clouds = order_job(&self->given, index);
    char title[PATH_MAX], stem[NAME_MAX + 1];
    snprintf(title, sizeof title, clouds.count > 1 ? "%s and %zu more" : "%s", clouds.paths[0], clouds.count - 1);
    input_stem(clouds.paths[0], stem);
    json_t *name = api_text_json(stem);
    api_problem problem;
    uint64_t started = uv_hrtime();
    bar_start_job(&self->bar, index, stem);
    json_t *result = self->jobs->run(self->jobs, clouds, name ? json_string_value(name) : "", &problem);
    bar_clear(&self->bar);
    if (!result) report(self, title, &problem);
    if (self->given.json && (result || !interruption())) print_json(self, clouds, result, &problem);
    if (result && is_talkative(&self->given)) {
        summary_print(title, result, (double)(uv_hrtime() - started) / 1e9);
        if (self->jobs->job_id && !self->given.deletes) say(stdout, "  job %s", self->jobs->job_id);
    }
    print_warnings(title, result);
    bool saved = !result || (save_outputs(self, clouds, result) && !ferror(stdout));
    if (!self->jobs->end_job(self->jobs, saved, &problem)) {
        say(stderr, "scanfit: %s", problem.detail);
        self->exit_code = EXIT_SURROUNDINGS;
    }
    json_decref(result);
    json_decref(name);
}

static void run_jobs(batch *self) {
    size_t count = order_job_count(&self->given), done = 0;
    api_problem problem;
    self->bar = bar_new(!self->given.quiet, count);
    self->jobs = (self->given.server ? remote_runner_open : local_runner_open)(&self->given, &self->bar, &problem);
    bar_clear(&self->bar);
    if (!self->jobs) {
        report(self, NULL, &problem);
        return;
    }
    while (done < count && !interruption() && !self->jobs->stuck && !ferror(stdout)) run_job(self, done++);
    if (ferror(stdout)) report(self, NULL, &(api_problem){API_INTERNAL, "cannot write to standard output"});
    if (done < count) say(stderr, "scanfit: %zu of %zu clouds were not tried", count - done, count);
    self->jobs->close(self->jobs);
}

int client_command(const api_job_type *type, int count, char **arguments) {
    batch self = {0};
    api_problem problem;
    if (!order_read(&self.given, type, count, arguments, &problem) ||
        (!self.given.wants_help && !outputs_check(&self.given, &problem))) {
        say(stderr, "scanfit: %s", problem.detail);
        say(stderr, "see scanfit %s --help", type->name);
        self.exit_code = EXIT_USAGE;
    } else if (self.given.wants_help) {
        order_print_help(type);
    } else {
        if (!self.given.memory_mb) self.given.memory_mb = memory_available_mb();
        process_tune(self.given.memory_mb);
        catch_interruptions();
        run_jobs(&self);
    }
    order_release(&self.given);
    /* Dying of the signal, whose handler has been reset, is what stops a shell's loop. */
    if (interruption()) raise(interruption());
    return self.exit_code;
}
