#include "core/exports/joints.h"

#include "core/base/vec.h"

/* The ends of `a` and `b` that are nearest each other; at a tee, that of `a` which is nearest the side of `b`. */
static void find_ends(const sf_shape *a, const sf_shape *b, bool tee, int ends[2]) {
    sf_vec3 far[2] = {sf_tube_end(b, 0).center, sf_tube_end(b, 1).center};
    double least = INFINITY;
    for (int end = 0; end < 2; end++) {
        sf_vec3 near = sf_tube_end(a, end).center;
        for (int other = 0; other < 2; other++) {
            double gap = sf_distance(near, tee ? sf_tube_foot(b, near) : far[other]);
            if (gap < least) least = gap, ends[0] = end, ends[1] = tee ? -1 : other;
        }
    }
}

sf_joint sf_joint_of(const sf_shape *shapes, const sf_connection *connection, size_t own) {
    const sf_shape *pair[2] = {&shapes[connection->a], &shapes[connection->b]};
    int ends[2] = {0, 0}, side = own == connection->b;
    find_ends(pair[0], pair[1], connection->kind == SF_TEE, ends);
    int ending = ends[side] < 0 ? !side : side;
    sf_ring ring = sf_tube_end(pair[ending], ends[ending]);
    bool forward = (ends[ending] == 1) == (ending == side);
    return (sf_joint){ends[side], ends[!side], ring.center, sf_scale(ring.frame.axis[2], forward ? 1 : -1)};
}
