/* Disjoint sets of the numbers below 2^31 (union-find). In `parents` a root holds minus its set's size, so -1 is a set
 * of one. */
#ifndef SF_BASE_SETS_H
#define SF_BASE_SETS_H

#include <stddef.h>
#include <stdint.h>

/* Makes each of the first `count` numbers a set of its own. */
static inline void sf_sets_reset(int32_t *parents, size_t count) {
    for (size_t i = 0; i < count; i++) parents[i] = -1;
}

static inline uint32_t sf_set_root(int32_t *parents, uint32_t member) {
    while (parents[member] >= 0) {
        if (parents[parents[member]] >= 0) parents[member] = parents[parents[member]];
        member = (uint32_t)parents[member];
    }
    return member;
}

static inline size_t sf_set_size(int32_t *parents, uint32_t member) {
    return (size_t)-parents[sf_set_root(parents, member)];
}

/* Unites the sets of two members, and returns the root: that of the larger set, or on a tie that of the first. */
static inline uint32_t sf_sets_unite(int32_t *parents, uint32_t first, uint32_t second) {
    first = sf_set_root(parents, first);
    second = sf_set_root(parents, second);
    if (first == second) return first;
    uint32_t larger = parents[second] < parents[first] ? second : first, smaller = larger == first ? second : first;
    parents[larger] += parents[smaller];
    parents[smaller] = (int32_t)larger;
    return larger;
}

#endif
