/* The numbers stage escapes nothing, so it is exact only if any text's numbers and its skeleton's
 * marks are found alike. The input is the rules, a mask of the numbers that stay, and a text. */
#include "harness.h"

#include "tables/print.h"

#define CHOICES 3U

size_t seed_from(u8 **archive, size_t size)
{
    static u8 seed[] = "\0\0\0"
                       "2024-03-01 07:15:02,-15.68,-007\n5.-3 --1 -0.0;0 123456789012345678T00:";
    seed[1] = (u8)size;
    *archive = seed;
    return sizeof seed;
}

static bool is_taken(const text_number *number, u32 count, u32 staying)
{
    return number->fits && (number->is_mark || !(staying >> count % 8 & 1));
}

static u32 make_skeleton(number_scan scan, u32 staying, u8 *skeleton)
{
    u32 size = 0, copied = 0, count = 0;
    for (text_number number; next_number(&scan, &number); count++) {
        if (!is_taken(&number, count, staying))
            continue;
        while (copied < number.start)
            skeleton[size++] = scan.text[copied++];
        for (copied = number.tail - number.width; copied < number.end; copied++)
            skeleton[size++] = is_digit(scan.text[copied]) ? '0' : scan.text[copied];
    }
    memcpy(skeleton + size, scan.text + copied, scan.end - copied);
    return size + scan.end - copied;
}

static bool prints_as(const u8 *text, text_number number, const u8 *skeleton, text_number mark)
{
    u8 printed[MAX_NUMBER_LENGTH];
    backward_output out = {printed, (i32)(number.end - number.start)};
    print_number(&out, skeleton + mark.start, mark.end - mark.start, number.value);
    return out.left == 0 && memcmp(printed, text + number.start, number.end - number.start) == 0;
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
    if (size <= CHOICES)
        return 0;
    const number_rules rules = {(u8) "\n,; \t|"[data[0] % 6], data[1] % (1U << NUMBER_FLAG_BITS)};
    const u32 length = (u32)size - CHOICES, staying = data[2];
    u8 *text = calloc(length + BUFFER_SLACK, 1), *skeleton = calloc(length + BUFFER_SLACK, 1);
    memcpy(text, data + CHOICES, length);
    number_scan numbers = scan_numbers(text, (block_span){0, length}, rules);
    number_scan marks =
        scan_numbers(skeleton, (block_span){0, make_skeleton(numbers, staying, skeleton)}, rules);
    text_number number, mark;
    for (u32 count = 0; next_number(&numbers, &number); count++)
        if (!next_number(&marks, &mark) || mark.key != number.key ||
            mark.is_mark != is_taken(&number, count, staying) ||
            (mark.is_mark && !prints_as(text, number, skeleton, mark)))
            abort();
    if (next_number(&marks, &mark))
        abort();
    free(text);
    free(skeleton);
    return 0;
}
