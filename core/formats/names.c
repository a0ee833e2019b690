#include "core/formats/names.h"

#include <ctype.h>
#include <string.h>

enum { MAX_WORDS = 6, WORD_SIZE = 24 };
enum { AXIS_NAME, SURVEY_NAME, LOOSE_NAME, ANGLE_NAME };
_Static_assert((int)ANGLE_NAME < (int)SF_NAME_AMONG_WORDS, "a whole name comes first");

/* In lower case, without punctuation, and each between spaces. */
static const struct {
    int column, rank;
    const char *names;
} NAMES[] = {
    {SF_X, AXIS_NAME, " x "},
    {SF_Y, AXIS_NAME, " y "},
    {SF_Z, AXIS_NAME, " z "},
    {SF_X, SURVEY_NAME, " easting east rechtswert ost points0 "},
    {SF_Y, SURVEY_NAME, " northing north hochwert nord points1 "},
    {SF_Z, SURVEY_NAME, " elevation elev hoehe hhe points2 "},
    {SF_X, LOOSE_NAME, " e px "},
    {SF_Y, LOOSE_NAME, " n py "},
    {SF_Z, LOOSE_NAME, " h pz height altitude alt level rl el "},
    {SF_X, ANGLE_NAME, " longitude long lon lng "},
    {SF_Y, ANGLE_NAME, " latitude lat "},
};

/* These hold an axis's name as a word, as "Normal X" does, but are no coordinates. */
static const char NORMALS[] = " nx ny nz normalx normaly normalz xnormal ynormal znormal normx normy normz ";

static const char FILLERS[] = " coord coords coordinate coordinates pos position point cartesian deg degrees survey ";

static const struct {
    sf_unit unit;
    const char *names;
} UNIT_NAMES[] = {
    {SF_UNIT_M, " m metre metres meter meters "},
    {SF_UNIT_CM, " cm "},
    {SF_UNIT_MM, " mm "},
    {SF_UNIT_IN, " in inch inches "},
    {SF_UNIT_FT, " ft foot feet "},
    {SF_UNIT_US_FT, " us usft ftus "},
};

static bool is_among(const char *word, const char *names) {
    size_t length = strlen(word);
    for (const char *found = names; length > 0 && (found = strstr(found, word)); found++)
        if (found[-1] == ' ' && found[length] == ' ') return true;
    return false;
}

/* Splits at punctuation, and where a capital follows a small letter. Returns 0 for what is too long to be a name. */
static size_t split_words(const char *text, const char *end, char words[MAX_WORDS][WORD_SIZE]) {
    size_t count = 0, length = 0;
    for (const char *c = text; c < end; c++) {
        unsigned char letter = (unsigned char)*c;
        /* The last byte of either micro sign. Without it, micrometres would read as "m". */
        if ((letter == 0xb5 || letter == 0xbc) && c + 1 < end && c[1] == 'm') letter = 'u';
        if (letter > 127) continue;
        if (!isalnum(letter) || (isupper(letter) && c > text && islower((unsigned char)c[-1]))) length = 0;
        if (!isalnum(letter)) continue;
        if ((length == 0 && count++ == MAX_WORDS) || length == WORD_SIZE - 1) return 0;
        words[count - 1][length++] = (char)tolower(letter);
        words[count - 1][length] = '\0';
    }
    return count;
}

static sf_unit unit_of(const char *word) {
    for (size_t i = 0; i < sizeof UNIT_NAMES / sizeof *UNIT_NAMES; i++)
        if (is_among(word, UNIT_NAMES[i].names)) return UNIT_NAMES[i].unit;
    return SF_UNIT_UNKNOWN;
}

/* `heading` stays as it is if the name is none of ours. */
static void look_up(const char *name, int worst_rank, sf_heading *heading) {
    for (size_t i = 0; i < sizeof NAMES / sizeof *NAMES; i++) {
        if (NAMES[i].rank > worst_rank || !is_among(name, NAMES[i].names)) continue;
        heading->column = NAMES[i].column;
        heading->rank = NAMES[i].rank;
        heading->in_degrees = heading->rank == ANGLE_NAME;
    }
}

/* As in "x_utm", "Global Easting" and "X1", but not in a title's "X=1.5". */
static void look_among_words(char words[MAX_WORDS][WORD_SIZE], size_t count, sf_heading *heading) {
    sf_heading part = {.column = SF_COLUMNS};
    for (size_t i = 0; i < count; i++) {
        if (isdigit((unsigned char)words[i][0])) return;
        words[i][strcspn(words[i], "0123456789")] = '\0';
        look_up(words[i], SURVEY_NAME, &part);
    }
    if (part.column == SF_COLUMNS) return;
    heading->column = part.column;
    heading->rank = SF_NAME_AMONG_WORDS;
}

sf_heading sf_parse_heading(const char *text, const char *end) {
    char words[MAX_WORDS][WORD_SIZE], name[MAX_WORDS * WORD_SIZE] = "", *name_end = name;
    sf_heading heading = {.column = SF_COLUMNS};
    size_t count = split_words(text, end, words);
    for (size_t i = 0; i < count; i++) {
        sf_unit unit = unit_of(words[i]);
        if (unit == SF_UNIT_UNKNOWN && !is_among(words[i], FILLERS)) name_end = stpcpy(name_end, words[i]);
        if (unit != SF_UNIT_UNKNOWN && heading.unit != SF_UNIT_US_FT) heading.unit = unit;
    }
    look_up(name, ANGLE_NAME, &heading);
    if (heading.column == SF_COLUMNS && !is_among(name, NORMALS)) look_among_words(words, count, &heading);
    return heading;
}

int sf_field_column(const char *name) {
    int letter = tolower((unsigned char)name[0]);
    return letter >= 'x' && letter <= 'z' && !name[1] ? SF_X + letter - 'x' : SF_COLUMNS;
}
