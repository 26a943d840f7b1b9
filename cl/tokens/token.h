/* A number of up to 64 bits as a token, which is a byte for a coder, and raw bits, which are noise.
 * A number under 16 is its own token. A larger one's token holds its length and the two bits below
 * its top one, and the bits below those are raw. Every byte is a token. */
#ifndef ST5_CL_TOKENS_TOKEN_H
#define ST5_CL_TOKENS_TOKEN_H

#include "common/platform.h"

#define PLAIN_TOKENS 16U

/* 0, -1, 1, -2, 2 and so on become 0, 1, 2, 3, 4. */
INLINE u64 fold_sign(u64 difference)
{
    return difference << 1 ^ (0 - (difference >> 63));
}

INLINE u64 unfold_sign(u64 number)
{
    return number >> 1 ^ (0 - (number & 1));
}

/* With no branch, which the data would make unpredictable. */
INLINE u32 raw_bits_of_number(u64 number)
{
    return (61 - leading_zeros(number | 8)) & (0U - (number >= PLAIN_TOKENS));
}

INLINE u32 token_of(u64 number)
{
    const u32 raw_bits = raw_bits_of_number(number);
    return (u32)(number >> raw_bits) + 4 * raw_bits + 4 * (number >= PLAIN_TOKENS);
}

/* At most 61. */
INLINE u32 raw_bits_of_token(u32 token)
{
    return token < PLAIN_TOKENS ? 0 : token / 4 - 2;
}

/* The least number that has this token. Its raw bits are added to it. */
INLINE u64 token_base(u32 token)
{
    return token < PLAIN_TOKENS ? token : (u64)(4 + token % 4) << raw_bits_of_token(token);
}

#endif
