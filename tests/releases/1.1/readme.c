#include <st5.h>
#include <stdio.h>

int main(void)
{
    const char text[] = "to be or not to be";
    char archive[256], restored[sizeof text];
    size_t size;
    st5_context *context = st5_create();
    st5_status status = st5_compress(context, text, sizeof text, archive, sizeof archive, &size);
    if (status == ST5_OK)
        status = st5_decompress(context, archive, size, restored, sizeof restored, NULL);
    puts(status == ST5_OK ? restored : st5_error_detail(context));
    st5_destroy(context);
    return status != ST5_OK;
}
