#include "server/client/files.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "api/json.h"
#include "server/base/id.h"
#include "server/base/text.h"

/* O_NONBLOCK, so that a pipe with no writer is refused and not waited for. */
int input_open(const char *path, api_problem *problem) {
    int file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct stat facts;
    if (file < 0)
        api_fail(problem, API_BAD_INPUT, "%s", strerror(errno));
    else if (fstat(file, &facts) == 0 && S_ISREG(facts.st_mode))
        return file;
    else
        api_fail(problem, API_BAD_INPUT, "it is a folder, a pipe or a device; name a regular file");
    if (file >= 0) close(file);
    return -1;
}

void input_stem(const char *path, char stem[NAME_MAX + 1]) {
    const char *slash = strrchr(path, '/');
    snprintf(stem, NAME_MAX + 1, "%s", slash ? slash + 1 : path);
    for (char *dot; (dot = strrchr(stem, '.')) && dot != stem;) {
        *dot = '\0';
        if (strcasecmp(dot + 1, "gz") != 0) return;
    }
}

bool blames_input(const api_problem *problem) {
    return api_problem_status(problem) == 422 || problem->kind == API_TOO_LARGE;
}

bool blame_file(const char *path, api_problem *problem) {
    api_problem cause = *problem;
    return api_fail(problem, cause.kind, "%.300s: %s", path, cause.detail);
}

void output_path(const char *pattern, cloud_group clouds, char path[PATH_MAX]) {
    char stem[NAME_MAX + 1];
    input_stem(clouds.paths[0], stem);
    text made = {0};
    for (const char *slot; (slot = strstr(pattern, "{}")); pattern = slot + 2) {
        text_add_bytes(&made, pattern, (size_t)(slot - pattern));
        text_add(&made, stem);
    }
    text_add(&made, pattern);
    snprintf(path, PATH_MAX, "%s", made.failed || made.size >= PATH_MAX ? "" : made.bytes);
    free(made.bytes);
}

/* `*format` becomes NULL for the result's JSON. */
static bool find_format(const char *path, const sf_export_format **format, api_problem *problem) {
    const char *dot = strrchr(path, '.'), *extension = !dot ? "" : strcasecmp(dot, ".stp") == 0 ? "step" : dot + 1;
    char names[SF_MESSAGE_SIZE] = "";
    for (size_t i = 0; (*format = sf_export_format_at(i)); i++) {
        if (strcasecmp(extension, (*format)->name) == 0) return true;
        api_list_word(names, (*format)->name);
    }
    return strcasecmp(extension, "json") == 0 ||
           api_fail(problem, API_INVALID, "its extension must name the format: %s or json", names);
}

/* Equal for any two paths of one file: its folder's identity and its name. Returns false where there is no folder. */
static bool place_of(const char *path, char folder[PATH_MAX], char place[PATH_MAX]) {
    char copy[PATH_MAX];
    snprintf(copy, sizeof copy, "%s", path);
    snprintf(folder, PATH_MAX, "%s", dirname(copy));
    struct stat facts;
    if (stat(folder, &facts) != 0) return false;
    const char *slash = strrchr(path, '/');
    snprintf(place, PATH_MAX, "%jx:%jx:%.*s", (uintmax_t)facts.st_dev, (uintmax_t)facts.st_ino, NAME_MAX,
             slash ? slash + 1 : path);
    return true;
}

/* An input may be a link, and then both it and its target must stay. */
static void note_input(json_t *taken, const char *path) {
    char folder[PATH_MAX], place[PATH_MAX], target[PATH_MAX];
    if (place_of(path, folder, place)) json_object_set_new_nocheck(taken, place, json_true());
    if (realpath(path, target) && place_of(target, folder, place))
        json_object_set_new_nocheck(taken, place, json_true());
}

/* `taken` holds true for the place of each input, and false for that of each output so far. */
static bool check_output(const order *given, const char *path, json_t *taken, api_problem *problem) {
    const sf_export_format *format = NULL;
    if (!find_format(path, &format, problem)) return false;
    if (format && format->needs_runs && !given->type->reconstructs)
        return api_fail(problem, API_INVALID, "this format needs pipe runs, which only reconstruct finds");
    char folder[PATH_MAX], place[PATH_MAX];
    if (!place_of(path, folder, place) || access(folder, W_OK) != 0)
        return api_fail(problem, API_INVALID, "cannot write in %.300s: %s", folder, strerror(errno));
    const json_t *is_input = json_object_get(taken, place);
    if (json_is_true(is_input)) return api_fail(problem, API_INVALID, "it is an input; give the output another name");
    if (is_input)
        return api_fail(problem, API_INVALID,
                        "it would be written twice; put {} in the name for each cloud's own, or use --merge");
    return json_object_set_new_nocheck(taken, place, json_false()) == 0 || api_fail_memory(problem);
}

bool outputs_check(const order *given, api_problem *problem) {
    if (given->output_count == 0) return true;
    json_t *taken = json_object();
    for (size_t i = 0; i < given->cloud_count; i++) note_input(taken, given->clouds[i]);
    if (given->prior) note_input(taken, given->prior);
    bool usable = true;
    for (size_t job = 0; usable && job < order_job_count(given); job++)
        for (size_t i = 0; usable && i < given->output_count; i++) {
            char path[PATH_MAX];
            output_path(given->outputs[i], order_job(given, job), path);
            usable = check_output(given, path, taken, problem) || blame_file(path, problem);
        }
    json_decref(taken);
    return usable;
}

static bool fail_writing(api_problem *problem) {
    return api_fail(problem, errno == ENOSPC ? API_NO_SPACE : API_INTERNAL, "cannot write it: %s", strerror(errno));
}

static bool write_json(const json_t *result, FILE *file) {
    char *printed = api_dump(json_incref((json_t *)result));
    bool written = printed && fprintf(file, "%s\n", printed) > 0;
    free(printed);
    return written;
}

static bool fill(runner *source, const json_t *result, const char *path, FILE *file, api_problem *problem) {
    const sf_export_format *format = NULL;
    if (!find_format(path, &format, problem)) return false;
    bool made =
        format ? source->export(source, format, file, problem) : write_json(result, file) || api_fail_memory(problem);
    return ferror(file) ? fail_writing(problem) : made;
}

bool output_save(runner *source, const json_t *result, const char *path, api_problem *problem) {
    char id[ID_SIZE], draft[PATH_MAX + 2 * ID_SIZE];
    const char *slash = strrchr(path, '/');
    id_new(id);
    snprintf(draft, sizeof draft, "%.*s.scanfit-%s", slash ? (int)(slash + 1 - path) : 0, path, id);
    FILE *file = fopen(draft, "wxe");
    bool saved = file ? fill(source, result, path, file, problem) : fail_writing(problem);
    if (file && fclose(file) != 0 && saved) saved = fail_writing(problem);
    if (saved && rename(draft, path) != 0) saved = fail_writing(problem);
    if (!saved) unlink(draft);
    return saved || blame_file(path, problem);
}
