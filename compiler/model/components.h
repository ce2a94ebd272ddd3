/* The strongly connected components of a graph. */
#ifndef BSMC_COMPONENTS_H
#define BSMC_COMPONENTS_H

/* `needs[v]` lists the vertices that v depends on. Each component comes after those it needs, and
 * lists its vertices in rising order. All are stb_ds arrays. */
int **components_of(int **needs);

#endif
