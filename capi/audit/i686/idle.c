/* Stands in for the module in 32-bit programs, whose loader would otherwise print an
 * error. With version 0 it drops an auditor in silence. */
unsigned la_version(unsigned offered) {
    (void)offered;
    return 0;
}
