#ifndef SF_BASE_MINIMISE_H
#define SF_BASE_MINIMISE_H

/* Where a cost is least between two bounds, to a 400th of their distance. It looks on a grid and then zooms in, so the
 * cost needs no derivative, and may have other dips. */
double sf_minimise(double (*cost)(const void *context, double at), const void *context, double low, double high);

#endif
