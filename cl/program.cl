/* The root of every program. A job defines ENCODES or DECODES, and the WITH_ name of each stage
 * that it needs. The host and the checks take them all. */
#ifdef WITH_ALL_STAGES
#define ENCODES
#define DECODES
#define WITH_PARTS
#define WITH_COLUMNS
#define WITH_NUMBERS
#define WITH_RANKS
#define WITH_PLANES
#define WITH_TOKENS
#define WITH_FILTERS
#define WITH_MATCHES
#define WITH_ST5
#define WITH_SCHINDLER
#define WITH_BWT
#define WITH_ORDER0
#define WITH_STATIC
#define WITH_ADAPTIVE
#endif

/* What stages share comes first, because embedding expands each file once. */
#include "common/lanes.h"
#include "common/logarithm.h"
#include "common/quads.h"
#include "common/team.h"
#include "items/item.h"
#include "tables/pieces.h"
#include "tokens/token.h"
#if defined ENCODES && !defined SHAPE_CPU
#include "tables/places.h"
#endif

/* Any queue may need this. */
#include "common/copy.cl"

#if defined WITH_ST5 || defined WITH_SCHINDLER || defined WITH_BWT
#include "common/direction.cl"
#ifndef SHAPE_CPU
#include "sort/all.cl"
#endif
#endif

#if defined WITH_PARTS && defined ENCODES
#include "survey/look.cl"
#endif

#ifdef WITH_COLUMNS
#include "tables/columns.cl"
#endif

#ifdef WITH_NUMBERS
#include "tables/numbers.cl"
#endif

#ifdef WITH_RANKS
#include "ranks/all.cl"
#endif

#ifdef WITH_PLANES
#include "items/planes.cl"
#endif

#ifdef WITH_TOKENS
#include "tokens/all.cl"
#endif

#ifdef WITH_FILTERS
#include "filter/all.cl"
#endif

#ifdef WITH_MATCHES
#include "match/all.cl"
#endif

#if defined WITH_ST5 || defined WITH_SCHINDLER
#include "st/all.cl"
#endif

#if defined WITH_BWT && defined SHAPE_CPU
#include "bwt/cpu.cl"
#elif defined WITH_BWT
#include "bwt/gpu.cl"
#endif

#ifdef WITH_ORDER0
#include "order0/all.cl"
#endif

#ifdef WITH_STATIC
#include "static/all.cl"
#endif

#ifdef WITH_ADAPTIVE
#include "adaptive/all.cl"
#endif

#ifdef WITH_HASH
#include "hash/xxh3.cl"
#endif
