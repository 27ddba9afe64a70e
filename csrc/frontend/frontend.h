/* The front end's two halves, for a stream, which normalizes between them. */
#ifndef HS_FRONTEND_FRONTEND_H
#define HS_FRONTEND_FRONTEND_H

#include "frontend/tables.h"

const hs_frontend_tables *hs_frontend_tables_of(const hs_frontend *frontend);

/* In place of hs_frontend_read: the new rows of cepstra, valid until the next call. `reach` copies of the
 * first frame come before it, and as many of the last after it. */
size_t hs_frontend_take_cepstra(hs_frontend *frontend, const float **cepstra);

/* Makes `count` frames of features from count + 2 * reach rows of cepstra. */
void hs_frontend_transform(hs_frontend *frontend, const float *cepstra, size_t count, float *features);

#endif
