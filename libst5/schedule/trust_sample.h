/* The content that an untested driver is tried on. Each kind gives work to other stages. */
#ifndef ST5_SCHEDULE_TRUST_SAMPLE_H
#define ST5_SCHEDULE_TRUST_SAMPLE_H

#include "base/numbers.h"

typedef enum sample_kind { MIXED_SAMPLE, TABLE_SAMPLE, ARRAY_SAMPLE, SAMPLE_KINDS } sample_kind;

void make_sample(sample_kind kind, u8 *sample, u32 size);

#endif
