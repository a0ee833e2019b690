/* The separator and decimal mark are those that make the most numbers of a sample. Its commonest row
 * shows what a row of data looks like; headings, if there are any, say which cells matter. */
#include "core/formats/dialect.h"

#include <math.h>
#include <string.h>

#include "core/formats/lines.h"
#include "core/formats/names.h"
#include "core/formats/number.h"

enum {
    SAMPLE_BYTES = 128 << 10,
    SAMPLE_LINES = 1000,
    VOTING_LINES = 48, /* spread over the sample; they choose the separator */
    SHAPE_CELLS = 64,  /* those of a row whose kind is noted, one in each bit */
};

typedef struct {
    sf_import *import;
    const char *text;
    const char *lines[SAMPLE_LINES]; /* not the empty ones */
    size_t count;
    char separator, mark;
} sample;

/* Bit i of a mask is about cell i. */
typedef struct {
    size_t cells;
    uint64_t numbers, fractions, words;
    double first; /* the first cell's number */
} row_shape;

static sf_status take_sample(sf_import *import, sample *taken) {
    size_t size = sf_at_most(import->source.size, SAMPLE_BYTES);
    char *text = sf_arena_alloc(&import->memory, size + 2, 1);
    if (!text) return SF_NO_MEMORY;
    sf_status status = sf_source_read(import->task, &import->source, 0, text, size);
    if (status != SF_OK) return status;
    if (memchr(text, '\0', size))
        return sf_fail(import->task, SF_BAD_INPUT,
                       "the file is not text, PLY, PCD, LAS, LAZ, E57, NPY or PNG: export it as one of those");
    if (size < import->source.size)
        while (size > 0 && !sf_ends_line(text[size - 1])) size--;
    memcpy(text + size, "\n", 2);
    taken->text = text;
    for (size_t i = 0; i < size && taken->count < SAMPLE_LINES; i += strcspn(text + i, "\r\n") + 1)
        if (!sf_ends_line(text[i])) taken->lines[taken->count++] = text + i;
    return SF_OK;
}

static row_shape shape_of(const char *line, char separator, char mark) {
    row_shape shape = {0};
    if (sf_row_is_comment(line)) return shape;
    for (bool more = true; more; shape.cells++) {
        sf_cell cell;
        more = sf_next_cell(&line, separator, &cell);
        if (shape.cells >= SHAPE_CELLS || cell.text == cell.end) continue;
        if (*cell.text == '#' && shape.cells >= 3) break;
        uint64_t bit = UINT64_C(1) << shape.cells;
        double value = 0;
        bool is_number =
            sf_parse_decimal(cell.text, mark, &value) == cell.end || sf_parse_cell(cell.text, cell.end, mark, &value);
        if (is_number) shape.numbers |= bit;
        if (!is_number && !strchr("+-", *cell.text)) shape.words |= bit;
        if (is_number && memchr(cell.text, mark, (size_t)(cell.end - cell.text))) shape.fractions |= bit;
        if (shape.cells == 0) shape.first = value;
    }
    return shape;
}

static row_shape shape_at(const sample *from, size_t line) {
    return shape_of(from->lines[line], from->separator, from->mark);
}

static int count_of(uint64_t mask) {
    return __builtin_popcountll(mask);
}

static size_t voter_step(const sample *from) {
    return from->count / VOTING_LINES + 1;
}

/* Returns whether any choice finds a row of three numbers. Ties go to the earlier. */
static bool choose_separator(sample *from) {
    static const char CHOICES[][2] = {{'\t', '.'}, {';', '.'}, {',', '.'}, {'|', '.'}, {' ', '.'},
                                      {'\t', ','}, {';', ','}, {',', ','}, {'|', ','}, {' ', ','}};
    size_t best = 0;
    for (size_t k = 0; k < sizeof CHOICES / sizeof *CHOICES; k++) {
        size_t score = 0;
        for (size_t i = 0; i < from->count; i += voter_step(from)) {
            row_shape shape = shape_of(from->lines[i], CHOICES[k][0], CHOICES[k][1]);
            if (count_of(shape.numbers) >= 3)
                score += 2 * SHAPE_CELLS + count_of(shape.numbers) - count_of(shape.words);
        }
        if (score <= best) continue;
        best = score;
        from->separator = CHOICES[k][0];
        from->mark = CHOICES[k][1];
    }
    return best > 0;
}

/* The commonest shape among the voters with three numbers, with the fractions of all that share it. */
static row_shape typical_row(const sample *from) {
    row_shape shapes[VOTING_LINES], typical = {0};
    size_t count = 0, most = 0;
    for (size_t i = 0; i < from->count; i += voter_step(from)) {
        shapes[count] = shape_at(from, i);
        count += count_of(shapes[count].numbers) >= 3;
    }
    for (size_t i = 0; i < count; i++) {
        row_shape merged = shapes[i];
        size_t alike = 0;
        for (size_t k = 0; k < count; k++) {
            if (shapes[k].cells != merged.cells || shapes[k].numbers != merged.numbers) continue;
            merged.fractions |= shapes[k].fractions;
            alike++;
        }
        if (alike > most) most = alike, typical = merged;
    }
    return typical;
}

/* ---- Headings ---- */

typedef struct {
    sf_heading headings[SF_COLUMNS];
    size_t cell[SF_COLUMNS];
    unsigned found, doubled; /* bit k is about column k */
    size_t cells;
} header;

static void note_heading(header *names, sf_heading heading) {
    unsigned bit = 1U << heading.column;
    bool known = names->found & bit;
    if (known && heading.rank == names->headings[heading.column].rank) names->doubled |= bit;
    if (known && heading.rank >= names->headings[heading.column].rank) return;
    names->found |= bit;
    names->doubled &= ~bit;
    names->headings[heading.column] = heading;
    names->cell[heading.column] = names->cells;
}

static header split_header(const char *line, char separator) {
    header names = {0};
    line += strspn(line, " ");
    line += strspn(line, "#/%");
    const char *label = line + strspn(line, " "), *label_end = label + strcspn(label, ": \t,;\r\n");
    if (label_end[0] == ':' && label_end[1] == ' ') line = label_end + 1; /* as in "# columns: x y z" */
    for (bool more = true; more && names.cells < SF_MAX_CELLS; names.cells++) {
        sf_cell cell;
        more = sf_next_cell(&line, separator, &cell);
        /* Between blanks, a unit in brackets belongs to the heading before it. */
        if (more && separator == ' ' && (*line == '(' || *line == '[')) {
            const char *start = cell.text;
            more = sf_next_cell(&line, separator, &cell);
            cell.text = start;
        }
        sf_heading heading = sf_parse_heading(cell.text, cell.end);
        if (heading.column < SF_COLUMNS) note_heading(&names, heading);
    }
    return names;
}

/* NumPy and others let a header have another separator than the rows. */
static header header_at(const sample *from, size_t line) {
    header best = split_header(from->lines[line], from->separator);
    for (const char *other = ",;\t| "; *other && count_of(best.found) < 2; other++) {
        header names = split_header(from->lines[line], *other);
        if (count_of(names.found) >= 2) best = names;
    }
    return best;
}

static sf_status note_units(sf_import *import, const header *names, uint64_t offset) {
    sf_cache_facts *facts = &import->cache.facts;
    sf_unit x = names->headings[SF_X].unit, y = names->headings[SF_Y].unit, z = names->headings[SF_Z].unit;
    if (x != y) return sf_fail_at_line(import, offset, "the headings give x and y different units");
    facts->in_degrees = names->headings[SF_X].in_degrees;
    sf_import_set_units(import, x, z);
    return SF_OK;
}

static void warn_of_loose_headings(sf_import *import, const header *names, const row_shape *typical, size_t shift) {
    int loose = 0;
    for (int k = SF_X; k <= SF_Z; k++) loose += names->headings[k].rank == SF_NAME_AMONG_WORDS;
    if (loose == 0 || (loose == 3 && count_of(typical->numbers) == 3)) return;
    sf_warn(&import->cache.facts.warnings, "going by parts of the headings, x, y and z are columns %zu, %zu and %zu",
            names->cell[SF_X] + shift + 1, names->cell[SF_Y] + shift + 1, names->cell[SF_Z] + shift + 1);
}

static sf_status follow_header(const sample *from, size_t line, const row_shape *typical, sf_row_layout *layout) {
    sf_import *import = from->import;
    header names = header_at(from, line);
    uint64_t offset = (uint64_t)(from->lines[line] - from->text);
    for (int k = SF_X; k <= SF_Z; k++) {
        if (!(names.found >> k & 1)) return sf_fail_at_line(import, offset, "no heading names %c", 'x' + k);
        if (names.doubled >> k & 1) return sf_fail_at_line(import, offset, "several headings name %c", 'x' + k);
    }
    /* R leaves the row names without a heading. Otherwise more cells than headings may be split numbers. */
    size_t filled = SHAPE_CELLS - (size_t)__builtin_clzll(typical->numbers);
    size_t shift = filled == names.cells + 1 && (typical->words & 1);
    /* Coordinates in the first three cells are in their places, whatever the later headings hold. */
    bool in_order = names.cell[SF_X] + names.cell[SF_Y] + names.cell[SF_Z] == 3 && (typical->fractions & 1);
    bool aligned = filled <= names.cells + shift && (from->separator != ' ' || typical->cells >= names.cells);
    if (!in_order && !aligned)
        return sf_fail_at_line(import, offset,
                               "there are %zu headings, but the rows have %zu values: give each column one heading, "
                               "and quote what holds the separator",
                               names.cells, typical->cells);
    for (int k = SF_X; k <= SF_Z; k++) {
        size_t cell = sf_at_most(names.cell[k] + shift, SF_MAX_CELLS - 1);
        layout->role[cell] = (uint8_t)k;
        if (cell >= layout->used) layout->used = cell + 1;
    }
    if (from->separator != ' ' && names.cells + shift > layout->cells) layout->cells = names.cells + shift;
    warn_of_loose_headings(import, &names, typical, shift);
    return note_units(import, &names, offset);
}

/* ---- Rows without headings ---- */

/* Nine times in ten, as numbering may start again. */
static bool first_cells_count_up(const sample *from) {
    double previous = -INFINITY;
    size_t rises = 0, rows = 0;
    for (size_t i = 0; i < from->count; i += voter_step(from)) {
        row_shape shape = shape_at(from, i);
        if (count_of(shape.numbers) < 3) continue;
        rows++;
        rises += shape.first > previous;
        previous = shape.first;
    }
    return rows > 1 && 10 * rises >= 9 * rows;
}

/* By one from each row to the next, nine times in ten. */
static bool first_cells_number_rows(const sample *from) {
    size_t steps = 0, pairs = 0;
    for (size_t i = 1; i < from->count; i += voter_step(from)) {
        row_shape above = shape_at(from, i - 1), shape = shape_at(from, i);
        if (count_of(above.numbers & shape.numbers) < 3) continue;
        pairs++;
        steps += shape.first == above.first + 1;
    }
    return pairs > 1 && 10 * steps >= 9 * pairs;
}

/* Whole numbers before three that could be the coordinates: a point's number, or its row and column. */
static bool may_start_with_index(const sample *from, const row_shape *typical) {
    const uint64_t three = 7, after_one = three << 1, after_two = three << 2;
    if ((typical->numbers & (1 | after_one)) != (1 | after_one) || typical->fractions & 1) return false;
    if ((typical->fractions & after_one) == after_one || (typical->fractions & after_two) == after_two) return true;
    return typical->fractions & after_one ? first_cells_count_up(from) : first_cells_number_rows(from);
}

/* A word over each of more than three columns, among which x, y and z could be any. */
static bool has_unknown_headings(const sample *from, size_t first_row, const row_shape *typical) {
    row_shape above = first_row > 0 ? shape_at(from, first_row - 1) : (row_shape){0};
    return count_of(typical->numbers) > 3 && above.cells == typical->cells &&
           (above.words & typical->numbers) == typical->numbers;
}

static sf_status take_first_numbers(const sample *from, size_t first_row, const row_shape *typical,
                                    sf_row_layout *layout) {
    sf_import *import = from->import;
    static const char ADVICE[] = "add a first line that names the columns, such as";
    if (may_start_with_index(from, typical))
        return sf_fail(import->task, SF_BAD_INPUT, "the first column may be x or a point number: %s id,x,y,z", ADVICE);
    if (from->separator == ',' && count_of(typical->numbers) >= 6 && typical->fractions == 0)
        return sf_fail(import->task, SF_BAD_INPUT, "the commas may be separators or decimal marks: %s x,y,z,r,g,b",
                       ADVICE);
    uint64_t numbers = typical->numbers;
    for (int k = SF_X; k <= SF_Z; k++, numbers &= numbers - 1) {
        layout->used = (size_t)__builtin_ctzll(numbers) + 1;
        layout->role[layout->used - 1] = (uint8_t)k;
    }
    if ((layout->used > 3 && typical->words) || has_unknown_headings(from, first_row, typical))
        sf_warn(&import->cache.facts.warnings, "no headings name x, y and z, so they are the first three numbers");
    return SF_OK;
}

/* pandas heads columns without names 0, 1, 2. */
static bool is_numbered_header(const sample *from, size_t line, const row_shape *typical) {
    const char *text = from->lines[line];
    char numbered[] = {'0', from->separator, '1', from->separator, '2'};
    return line == 0 && typical->fractions && from->separator != ' ' && strncmp(text, numbered, sizeof numbered) == 0 &&
           !shape_at(from, line).fractions;
}

/* A damaged first row must fail as a row, and not pass for a title: so a line with the rows' cells and most of their
 * numbers starts the data, and so does one that begins with two of them. */
static bool starts_data(const sample *from, size_t line, const row_shape *typical) {
    row_shape shape = shape_at(from, line);
    uint64_t first = typical->numbers & -typical->numbers, rest = typical->numbers ^ first;
    uint64_t first_two = first | (rest & -rest);
    if (is_numbered_header(from, line, typical)) return false;
    if ((shape.numbers & first_two) == first_two) return true;
    return shape.cells == typical->cells && count_of(shape.fractions & typical->numbers) >= 2;
}

static bool holds_count(const sample *from, size_t line, uint64_t *count) {
    const char *text = from->lines[line] + strspn(from->lines[line], " \t");
    *count = 0;
    const char *end = sf_add_digits(text, count);
    return end > text && end - text <= SF_MAX_DIGITS && sf_row_is_blank(end, ' ');
}

/* The nearest line above the data that names two coordinates, or `first_row` if there is none. */
static size_t find_header(const sample *from, size_t first_row) {
    for (size_t line = first_row; line-- > 0;) {
        header names = header_at(from, line);
        int named = count_of(names.found);
        if (named == 3 || (named == 2 && line + 1 == first_row && !sf_row_is_comment(from->lines[line]))) return line;
    }
    return first_row;
}

/* Below the headings, a row that is bad or has no coordinates is a record all the same: skipping it would shift every
 * label. A line of units, a remark or a count is none. */
static bool is_record(const sample *from, size_t line, const row_shape *typical) {
    row_shape shape = shape_at(from, line);
    uint64_t count = 0;
    if (holds_count(from, line, &count) || sf_row_is_blank(from->lines[line], from->separator)) return false;
    return shape.numbers & 1 || (shape.cells == typical->cells && (shape.numbers || count_of(shape.words) < 3));
}

static size_t first_record(const sample *from, size_t header_line, size_t first_row, const row_shape *typical) {
    for (size_t line = header_line + 1; line < first_row; line++)
        if (is_record(from, line, typical)) return line;
    return first_row;
}

static sf_status fail_without_rows(const sample *from) {
    size_t line = 0;
    while (line + 1 < from->count && !strchr("+-0123456789", *from->lines[line])) line++;
    if (from->count == 0) return sf_fail(from->import->task, SF_BAD_INPUT, "the text has no lines of points");
    const char *text = from->lines[line];
    return sf_fail_at_line(from->import, (uint64_t)(text - from->text),
                           "\"%.*s\" is not a point, and no line near it has three numbers for x, y and z",
                           (int)sf_at_most(strcspn(text, "\r\n"), 60), text);
}

sf_status sf_dialect_find(sf_import *import, sf_dialect *dialect) {
    sample from = {.import = import};
    sf_status status = take_sample(import, &from);
    if (status != SF_OK) return status;
    if (!choose_separator(&from)) return fail_without_rows(&from);
    row_shape typical = typical_row(&from);
    size_t first_row = 0;
    while (first_row + 1 < from.count && !starts_data(&from, first_row, &typical)) first_row++;
    size_t header_line = find_header(&from, first_row);
    first_row = first_record(&from, header_line, first_row, &typical);
    *dialect = (sf_dialect){.layout = {.separator = from.separator, .mark = from.mark, .cells = typical.cells},
                            .start = (uint64_t)(from.lines[first_row] - from.text)};
    sf_row_layout *layout = &dialect->layout;
    memset(layout->role, SF_UNUSED_CELL, sizeof layout->role);
    dialect->counted = first_row > 0 && holds_count(&from, first_row - 1, &dialect->count);
    status = header_line < first_row ? follow_header(&from, header_line, &typical, layout)
                                     : take_first_numbers(&from, first_row, &typical, layout);
    /* Free text after the coordinates may hold blanks, or be left out. */
    for (size_t i = first_row; i < from.count && from.separator == ' ' && layout->used < SHAPE_CELLS; i++)
        if (shape_at(&from, i).words >> layout->used) layout->cells = 0;
    return status;
}
