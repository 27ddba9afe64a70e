/* For the Python package, which must fill a compiled file's list with symbols of the right level. */
#ifndef HS_COMPILED_PARTS_H
#define HS_COMPILED_PARTS_H

#include "hsearch.h"

/* The level that calls one of the network's parts, or -1 if none does. */
int32_t hs_compiled_part_level(const hs_compiled *compiled, int32_t part);

#endif
