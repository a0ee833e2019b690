#include "core/reconstruct/publish.h"

#include "core/reconstruct/runs.h"
#include "core/segment/contacts.h"
#include "core/shapes/shapes.h"

enum { FEWEST_LINKS = 8 }; /* of the graph, between two pieces that touch */

typedef SF_LIST(sf_connection) connections;

/* Where two tubes touch, only a joint connects them. Each contact is the smaller patch's to list. */
static bool is_contact(const sf_assembly *assembly, const sf_partition *partition, size_t index,
                       const sf_contact *contact) {
    const sf_piece *pieces = assembly->pieces.items;
    return contact->links >= FEWEST_LINKS &&
           sf_patch_is_larger(&partition->patches[contact->patch], &partition->patches[index]) &&
           !(sf_part_is_tube(&pieces[index].part) && sf_part_is_tube(&pieces[contact->patch].part));
}

sf_status sf_hand_back(sf_assembly *assembly, sf_scene *scene) {
    sf_partition *partition = &scene->partition;
    sf_status status = sf_assembly_compact(assembly);
    sf_piece *pieces = assembly->pieces.items;
    partition->count = 0;
    for (size_t p = 0; p < assembly->pieces.count && status == SF_OK; p++)
        status = sf_partition_add(partition, &pieces[p].part.surface, pieces[p].sigma);
    if (status == SF_OK) status = sf_partition_regroup(partition);
    if (status == SF_OK) status = sf_list_contacts(partition);
    if (status == SF_OK) status = sf_assembly_join(assembly);
    for (size_t p = 0; p < assembly->pieces.count && status == SF_OK; p++) {
        const sf_patch *patch = &partition->patches[p];
        pieces[p].first = patch->first;
        for (int k = 0; k < patch->contact_count; k++)
            if (is_contact(assembly, partition, p, &patch->contacts[k]))
                pieces[p].energy.topology += sf_contact_energy(&pieces[p].part, &pieces[patch->contacts[k].patch].part);
    }
    return status;
}

static const sf_planned *plan_of(const sf_design *design, const sf_piece *piece) {
    return design->prior && piece->design != SF_NONE ? &design->parts[piece->design] : NULL;
}

/* Lists the contacts, by piece, and says which patches must keep their surfaces. A cuboid's faces are measured. */
static sf_status prepare_patches(sf_assembly *assembly, sf_partition *partition, const sf_design *design,
                                 connections *contacts) {
    sf_status status = SF_OK;
    for (size_t p = 0; p < assembly->pieces.count; p++) {
        sf_piece *piece = &assembly->pieces.items[p];
        sf_patch *patch = &partition->patches[p];
        const sf_planned *planned = plan_of(design, piece);
        patch->held = piece->held =
            piece->held && !(planned && planned->face != SF_WHOLE && piece->count >= SF_BLOCK / 4);
        for (int k = 0; k < patch->contact_count && status == SF_OK; k++)
            if (is_contact(assembly, partition, p, &patch->contacts[k]))
                status = SF_PUSH(contacts, (sf_connection){p, (size_t)patch->contacts[k].patch, SF_CONTACT});
    }
    return status;
}

static void take_final_fit(sf_piece *piece, const sf_shape *shape) {
    if (shape->type == SF_CYLINDER) piece->radius_sigma = shape->cylinder.radius_sigma;
    if (piece->held) return;
    sf_part fitted = sf_part_of(shape);
    if (shape->type == SF_PLANE)
        sf_part_refit(&piece->part, &fitted.surface);
    else if (sf_part_area(&fitted) > 0)
        piece->part = fitted;
}

/* Moves the faces that were found to where they were measured. */
static void measure_cuboid(const sf_design *design, const sf_assembly *assembly, const sf_planned *member,
                           sf_cuboid *box) {
    const sf_piece *faces[6] = {0};
    for (uint32_t i = design->first_part[member->element]; i < design->first_part[member->element + 1]; i++)
        if (design->parts[i].shape == member->shape && design->parts[i].piece != SF_NONE)
            faces[design->parts[i].face] = &assembly->pieces.items[design->parts[i].piece];
    for (int k = 0; k < 3; k++) {
        double out[2] = {0}, variance = 0;
        for (int side = 0; side < 2; side++) {
            const sf_piece *face = faces[k + 3 * side];
            box->face_points[k + 3 * side] = face ? face->count : 0;
            if (face)
                out[side] =
                    sf_dot(sf_sub(sf_part_center(&face->part), box->center), box->rotation.axis[k]) * (side ? -1 : 1) -
                    box->size[k] / 2;
            if (face) variance += face->sigma * face->sigma / face->count;
        }
        bool measured = faces[k] && faces[k + 3] && box->size[k] + out[0] + out[1] > 0;
        box->center = sf_add_scaled(box->center, box->rotation.axis[k], (out[0] - out[1]) / (measured ? 2 : 1));
        box->size[k] += measured ? out[0] + out[1] : 0;
        box->size_status[k] = measured ? SF_EDGE_MEASURED : SF_EDGE_INFERRED;
        box->size_sigma[k] = measured ? sqrt(variance) : design->limits.tolerance;
    }
    box->volume = box->size[0] * box->size[1] * box->size[2];
}

/* Replaces a shape by its design's, moved: a rigid element's plane keeps its outline, and a face becomes its cuboid. */
static sf_status take_designed_shape(const sf_design *design, const sf_assembly *assembly, const sf_piece *piece,
                                     sf_shape *shape) {
    const sf_planned *planned = plan_of(design, piece);
    sf_frame from = sf_part_frame(&planned->part), to = sf_part_frame(&piece->part);
    sf_motion motion = sf_motion_between(&from, planned->part.surface.origin, &to, piece->part.surface.origin);
    if (planned->face != SF_WHOLE) sf_element_motion(design, assembly, planned->element, &motion);
    sf_shape_release(shape);
    sf_status status = sf_design_shape(design, planned->shape, &motion, shape);
    free(shape->id);
    free(shape->prior_id);
    shape->id = shape->prior_id = NULL;
    shape->element = 0;
    if (planned->face != SF_WHOLE) measure_cuboid(design, assembly, planned, &shape->cuboid);
    return status;
}

static sf_status store_shape(const sf_design *design, const sf_assembly *assembly, const sf_piece *piece,
                             sf_shape *shape) {
    const sf_planned *planned = plan_of(design, piece);
    sf_status status = SF_OK;
    if (shape->type != SF_PLANE)
        sf_part_store(&piece->part, shape);
    else if (planned && planned->rigid && (planned->face != SF_WHOLE || (piece->held && piece->part.outline)))
        status = take_designed_shape(design, assembly, piece, shape);
    if (status == SF_OK && planned && !(shape->prior_id = strdup(design->prior->elements[planned->element].id)))
        return SF_NO_MEMORY;
    return status;
}

/* Stores the shapes, keeping one for all the faces of a cuboid. */
static sf_status store_shapes(const sf_design *design, const sf_assembly *assembly, sf_fit *fit, int32_t *shapes) {
    sf_arena arena = {0};
    int32_t *places = sf_arena_alloc(&arena, fit->shape_count, sizeof *places), kept = 0;
    int32_t *cuboids =
        sf_arena_zeroed(&arena, design->prior ? design->prior->shape_count : 0, sizeof *cuboids); /* place + 1 */
    if (arena.failed) return sf_arena_release(&arena), SF_NO_MEMORY;
    sf_status status = SF_OK;
    for (size_t s = 0; s < fit->shape_count; s++) {
        const sf_piece *piece = &assembly->pieces.items[fit->drafts[s]];
        const sf_planned *planned = plan_of(design, piece);
        int32_t *cuboid = planned && planned->face != SF_WHOLE ? &cuboids[planned->shape] : NULL;
        if (cuboid && *cuboid) {
            sf_shape_release(&fit->shapes[s]);
            shapes[fit->drafts[s]] = places[s] = *cuboid - 1;
            continue;
        }
        fit->shapes[kept] = fit->shapes[s];
        if (status == SF_OK) status = store_shape(design, assembly, piece, &fit->shapes[kept]);
        shapes[fit->drafts[s]] = places[s] = kept++;
        if (cuboid) *cuboid = kept;
    }
    for (size_t i = 0; (size_t)kept < fit->shape_count && i < assembly->cloud->count; i++)
        if (fit->labels[i] >= 0) fit->labels[i] = places[fit->labels[i]];
    fit->shape_count = (size_t)kept;
    sf_arena_release(&arena);
    return status;
}

static int by_shapes(const void *a, const void *b) {
    const sf_connection *first = a, *second = b;
    if (first->a != second->a) return first->a < second->a ? -1 : 1;
    return first->b != second->b ? (first->b < second->b ? -1 : 1) : (int)first->kind - (int)second->kind;
}

/* Turns contacts and joints between pieces into connections between shapes, and sums their energy. */
static sf_status connect(const sf_assembly *assembly, connections *links, const int32_t *shapes, sf_model *findings) {
    const sf_piece *pieces = assembly->pieces.items;
    sf_status status = SF_OK;
    for (size_t i = 0; i < links->count; i++)
        findings->energy.topology +=
            sf_contact_energy(&pieces[links->items[i].a].part, &pieces[links->items[i].b].part);
    for (size_t j = 0; j < assembly->joints.count && status == SF_OK; j++) {
        const sf_joint *joint = &assembly->joints.items[j];
        findings->energy.topology += joint->energy;
        status = SF_PUSH(links, (sf_connection){joint->part[0], joint->part[1], joint->kind});
    }
    size_t kept = 0;
    for (size_t i = 0; i < links->count; i++) {
        int32_t a = shapes[links->items[i].a], b = shapes[links->items[i].b];
        bool swapped = a > b && links->items[i].kind != SF_TEE;
        if (a != b && a != SF_NONE && b != SF_NONE)
            links->items[kept++] = (sf_connection){swapped ? b : a, swapped ? a : b, links->items[i].kind};
    }
    links->count = kept;
    SF_SORT(links, by_shapes);
    for (size_t i = 0; i < links->count && status == SF_OK; i++)
        if (i == 0 || by_shapes(&links->items[i - 1], &links->items[i]))
            status = sf_model_add_connection(findings, links->items[i]);
    return status;
}

static void sum_energy(const sf_assembly *assembly, const sf_design *design, sf_energy *energy) {
    for (size_t p = 0; p < assembly->pieces.count; p++) {
        const sf_piece *piece = &assembly->pieces.items[p];
        const sf_planned *planned = plan_of(design, piece);
        if (piece->dead) continue;
        energy->data += piece->energy.data + sf_shape_price(piece->part.surface.type, piece->held);
        if (sf_is_loose(piece)) energy->topology += sf_loose_energy(&piece->part);
        if (planned) energy->prior += sf_prior_energy(&planned->part, &piece->part, &design->limits);
    }
    energy->total = energy->data + energy->prior + energy->topology;
}

/* Takes each shape's final fit and number of points into its piece. A piece that got no shape dies. */
static void take_final_fits(sf_assembly *assembly, const sf_fit *fit, int32_t *shapes) {
    sf_piece *pieces = assembly->pieces.items;
    for (size_t p = 0; p < assembly->pieces.count; p++) pieces[p].dead = true, shapes[p] = SF_NONE;
    for (size_t s = 0; s < fit->shape_count; s++) {
        sf_piece *piece = &pieces[fit->drafts[s]];
        piece->dead = false;
        piece->count = (uint32_t)fit->shapes[s].points;
        take_final_fit(piece, &fit->shapes[s]);
    }
}

sf_status sf_publish(sf_assembly *assembly, sf_scene *scene, sf_design *design, sf_fit *fit, int32_t *shapes,
                     sf_model *findings) {
    connections links = {0};
    fit->drafts = malloc((assembly->pieces.count + 1) * sizeof *fit->drafts);
    sf_status status = fit->drafts ? prepare_patches(assembly, &scene->partition, design, &links) : SF_NO_MEMORY;
    sf_arena_release(&assembly->memory);
    if (status == SF_OK) status = sf_scene_finish(scene, 0, 1, fit);
    if (status == SF_OK) take_final_fits(assembly, fit, shapes);
    if (status == SF_OK) status = sf_assembly_join(assembly);
    sf_design_refresh(design, assembly);
    if (status == SF_OK) status = store_shapes(design, assembly, fit, shapes);
    if (status == SF_OK) status = connect(assembly, &links, shapes, findings);
    if (status == SF_OK) status = sf_list_runs(assembly, design, shapes, findings);
    sum_energy(assembly, design, &findings->energy);
    free(links.items);
    free(fit->drafts);
    fit->drafts = NULL;
    return status;
}
