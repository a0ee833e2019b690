#ifndef SERVER_BASE_CORES_H
#define SERVER_BASE_CORES_H

/* The cores that this process may use: its affinity, cut to its control group's quota. */
int cores_available(void);

#endif
