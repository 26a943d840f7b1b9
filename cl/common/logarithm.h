/* For estimates of size, in integers so that every device agrees. */
#ifndef ST5_CL_LOGARITHM_H
#define ST5_CL_LOGARITHM_H

#include "common/platform.h"

#define ONE_BIT 256U

/* In 1 / ONE_BIT, for a value of 1 to 2^16. */
INLINE u32 scaled_log2(u32 value)
{
    const u32 whole = 63 - leading_zeros(value), part = (value << 8 >> whole) & 0xFF;
    return whole * ONE_BIT + part + (part * (256 - part) * 89 >> 16);
}

#endif
