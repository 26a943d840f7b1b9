/* For a plugin, which must answer the very library that called it. */
#ifndef ST5_OS_CALLER_H
#define ST5_OS_CALLER_H

/* The library or program that holds the code at `address`, for find_function(). */
void *library_at(const void *address);

#endif
