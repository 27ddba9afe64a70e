/* The words on the paths near the best, which say how much doubt there is about each word of a result. */
#ifndef HS_LATTICE_CONTENDERS_H
#define HS_LATTICE_CONTENDERS_H

#include "lattice/unfolding.h"
#include "result/result.h"

/* How far below the best a path still counts; 0 if the network's confidences have no use for doubt. */
float hs_contender_beam(const hs_network *network);
/* Fills builder->contenders from an unfolding of the text's level. */
void hs_find_contenders(hs_builder *builder, const hs_unfolding *unfolding);

#endif
