/* A 32-bit program that needs no start files, and so no 32-bit compiler. */
int puts(const char *);
void exit(int);

__attribute__((force_align_arg_pointer)) void _start(void) { exit(puts("quiet") < 0); }
