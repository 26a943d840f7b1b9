/* Compresses many buffers in one call, and restores them in another. */
#include <st5.h>
#include <stdio.h>
#include <string.h>

#define COUNT 100
#define SIZE 2000
#define ROOM 2400 /* st5_bound() or more */

static char texts[COUNT][SIZE];
static char archives[COUNT][ROOM];
static char restored[COUNT][SIZE];

int main(void)
{
    st5_item items[COUNT];
    for (size_t i = 0; i < COUNT; i++) {
        memset(texts[i], 'a' + (int)i % 26, SIZE);
        items[i] = (st5_item){.in = texts[i], .size = SIZE, .out = archives[i], .capacity = ROOM};
    }
    st5_context *context = st5_create();
    st5_status status = st5_batch(context, ST5_COMPRESS, items, COUNT);
    for (size_t i = 0; i < COUNT; i++)
        items[i] = (st5_item){
            .in = archives[i], .size = items[i].written, .out = restored[i], .capacity = SIZE};
    if (status == ST5_OK)
        status = st5_batch(context, ST5_DECOMPRESS, items, COUNT);
    puts(status == ST5_OK ? "every item came back" : st5_error_detail(context));
    st5_destroy(context);
    return status != ST5_OK || memcmp(texts, restored, sizeof texts) != 0;
}
