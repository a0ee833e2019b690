#include "core/priors/meshes/soup.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/sets.h"

/* A key is the first and the end of an element's stretch of `faces`. */
static void build(const sf_design *design, uint64_t key, sf_work *work, sf_body *body) {
    const sf_soup *soup = design->reader;
    const sf_edge *edges = soup->mesh.edges.items;
    sf_skin mesh = {.single_precision = soup->mesh.single_precision};
    sf_points corners = {0};
    size_t size = 0;
    for (size_t i = key >> 32; i < (uint32_t)key; i++)
        size += soup->first_edges[soup->faces[i] + 1] - soup->first_edges[soup->faces[i]];
    SF_RESERVE(work, &mesh.points, size);
    SF_RESERVE(work, &mesh.edges, size);
    for (size_t i = key >> 32; i < (uint32_t)key; i++) {
        corners.count = 0;
        for (size_t e = soup->first_edges[soup->faces[i]]; e < soup->first_edges[soup->faces[i] + 1]; e++)
            SF_APPEND(work, &corners, soup->mesh.points.items[edges[e].from]);
        sf_skin_add_polygon(work, &mesh, corners.items, corners.count);
    }
    sf_skin_recover(work, &mesh, body);
}

sf_soup *sf_soup_new(sf_design *design) {
    sf_soup *soup = design->reader = sf_take(&design->work, 1, sizeof *soup);
    design->build = build;
    if (soup) sf_soup_begin_group(design, soup, NULL);
    return design->work.stopped ? NULL : soup;
}

static void drop_empty_group(sf_soup *soup) {
    if (soup->groups.count > 0 && soup->groups.items[soup->groups.count - 1].first_face == soup->mesh.face_count)
        soup->groups.count--;
}

void sf_soup_begin_group(sf_design *design, sf_soup *soup, const char *name) {
    drop_empty_group(soup);
    SF_APPEND(&design->work, &soup->groups, (sf_group){name, soup->mesh.face_count});
}

/* Numbers the sets of faces that share points, in the order of the file. Returns how many there are. */
static uint32_t label_by_touch(sf_work *work, const sf_soup *soup, uint32_t *labels) {
    const sf_skin *mesh = &soup->mesh;
    int32_t *parents = sf_take(work, mesh->points.count, sizeof *parents);
    uint32_t *numbers = sf_take(work, mesh->points.count, sizeof *numbers), count = 0;
    if (!parents || !numbers) return 0;
    sf_sets_reset(parents, mesh->points.count);
    for (size_t i = 0; i < mesh->points.count; i++) numbers[i] = SF_NONE;
    for (size_t i = 0; i < mesh->edges.count; i++)
        sf_sets_unite(parents, mesh->edges.items[i].from, mesh->edges.items[i].to);
    for (size_t i = 0; i < mesh->edges.count; i++) {
        uint32_t *number = &numbers[sf_set_root(parents, mesh->edges.items[i].from)];
        if (*number == SF_NONE) *number = count++;
        labels[mesh->edges.items[i].face] = *number;
    }
    return count;
}

static int by_name(const void *left, const void *right) {
    const sf_group *a = *(const sf_group *const *)left, *b = *(const sf_group *const *)right;
    int order = strcmp(a->name ? a->name : "", b->name ? b->name : "");
    return order ? order : (a > b) - (a < b);
}

/* Gives each face the index of the first group of its name. Returns whether those differ. */
static bool label_by_group(sf_work *work, const sf_soup *soup, uint32_t *labels) {
    const sf_group *groups = soup->groups.items, **order = sf_take(work, soup->groups.count, sizeof(sf_group *));
    bool differ = false;
    if (!order) return false;
    for (size_t i = 0; i < soup->groups.count; i++) order[i] = &groups[i];
    qsort((void *)order, soup->groups.count, sizeof(sf_group *), by_name);
    for (size_t i = 0, first = 0; i < soup->groups.count; i++) {
        if (i > 0 && (!order[i]->name || !order[first]->name || strcmp(order[i]->name, order[first]->name) != 0))
            first = i, differ = true;
        uint32_t end = order[i] + 1 < groups + soup->groups.count ? order[i][1].first_face : soup->mesh.face_count;
        for (uint32_t face = order[i]->first_face; face < end; face++) labels[face] = (uint32_t)(order[first] - groups);
    }
    return differ;
}

void sf_soup_finish(sf_design *design, sf_soup *soup) {
    sf_work *work = &design->work;
    uint32_t faces = soup->mesh.face_count, *labels = sf_take(work, faces, sizeof *labels);
    if (!labels || faces == 0) return;
    drop_empty_group(soup);
    bool grouped = label_by_group(work, soup, labels);
    if (!grouped) sf_skin_weld(work, &soup->mesh);
    size_t count = grouped ? soup->groups.count : label_by_touch(work, soup, labels);
    uint32_t *ends = sf_take(work, count + 1, sizeof *ends);
    soup->faces = sf_take(work, faces, sizeof(uint32_t));
    soup->first_edges = sf_take(work, (size_t)faces + 1, sizeof(uint32_t));
    if (work->stopped || count == 0) return;
    for (size_t i = 0; i < soup->mesh.edges.count; i++) soup->first_edges[soup->mesh.edges.items[i].face + 1]++;
    for (uint32_t i = 0; i < faces; i++) soup->first_edges[i + 1] += soup->first_edges[i], ends[labels[i] + 1]++;
    for (size_t i = 0; i < count; i++) ends[i + 1] += ends[i];
    for (uint32_t i = 0; i < faces; i++) soup->faces[ends[labels[i]]++] = i;
    for (size_t i = 0; i < count; i++) {
        uint64_t first = i > 0 ? ends[i - 1] : 0;
        if (first == ends[i]) continue;
        const char *name = soup->groups.items[grouped ? i : 0].name;
        uint32_t entry = sf_design_add_entry(design, (sf_entry){.element = {.id = name, .name = name}});
        sf_design_add_instance(design, (sf_instance){first << 32 | ends[i], entry, false, SF_NO_MOTION});
    }
}
