/* Prints bytes from outside, such as file names, so that none can drive a terminal. */
#ifndef ST5_CLI_TEXT_H
#define ST5_CLI_TEXT_H

#include <stdbool.h>
#include <stdio.h>

/* Keeps printable UTF-8 as it is, and writes any other byte as \xNN. */
void print_safely(FILE *stream, const char *text);

/* With its quotes. Returns false if a byte was not UTF-8, and so became U+FFFD. */
bool print_json_string(FILE *stream, const char *text);

#endif
