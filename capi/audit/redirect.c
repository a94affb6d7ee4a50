/* Answers the loader's search for an MPI library with Navette's library of the same ABI. */
#include "audit.h"

static char directory[PATH_MAX]; /* lib/navette */
static bool taking_over;         /* or the process keeps its own MPI */
static bool alone;               /* it is meant to be a job of its own, which any library can run */
static bool starting;            /* the program's own libraries are being loaded */

static const struct abi *loaded;      /* the ABI of the process */
static const struct link_map *holder; /* of that */
static char first_asked[NAME_MAX + 1];

/* The loader holds its lock while it asks, and has copied an answer before the next. */
static char answer[2 * PATH_MAX];

static void say(const char *text) {
    size_t size = 0;
    while (text[size]) size++;
    kernel(SYS_write, STDERR_FILENO, (long)text, (long)size, 0, 0, 0);
}

/* The answer holds the reason. It is no file's name, so dlopen fails and dlerror quotes it;
 * a program that only probes for a library goes on in silence. */
static char *refuse(unsigned stage) {
    static char line[sizeof answer + 1];
    if (starting || stage != LA_SER_ORIG) say(JOIN(line, answer, "\n"));
    if (starting) kernel(SYS_exit_group, 127, 0, 0, 0, 0, 0);
    return answer;
}

static char *replace(const char *soname, const struct abi *abi, unsigned stage) {
    if (!abi) {
        JOIN(answer, "navette: ", soname, " has an ABI that Navette lacks; it has those of libmpi.so.12, libmpi.so.40 and libmpi_abi.so.1. ",
             "Build the program again, or start it with that library's own launcher");
        return refuse(stage);
    }
    if (loaded && abi != loaded) {
        JOIN(answer, "navette: this process has loaded ", first_asked, " (", loaded->name, ") and now asks for ", soname, " (", abi->name,
             "). All parts of a program must be built for one MPI");
        return refuse(stage);
    }
    if (!loaded) JOIN(first_asked, soname);
    if (is_fortran(soname)) return JOIN(answer, directory, abi->fortran);
    /* During a search the loader records the candidate's path for whichever file it is
     * given, and the library finds its other half by its own path. */
    return JOIN(answer, directory, stage == LA_SER_ORIG ? abi->library : abi->alias);
}

static bool has(const char *text, const char *part) {
    while (*text && !after(text, part)) text++;
    return *text;
}

/* A bare soname is replaced at once, so the other MPI need not be installed. A path,
 * and each candidate for a name such as libmpi.so, is known by the soname in its file,
 * unless it holds a token such as $ORIGIN, which the loader expands later. */
char *la_objsearch(const char *name, uintptr_t *cookie, unsigned stage) {
    char in_file[NAME_MAX + 1];
    const char *soname = base_name(name);
    const struct abi *abi;
    (void)cookie;
    if (!taking_over || !may_be_mpi(soname)) return (char *)name;
    if (soname != name && read_soname(name, in_file))
        soname = in_file;
    else if (!has(soname, ".so.") || (soname != name && !has(name, "$")))
        return (char *)name;
    return find_abi(soname, &abi) && (abi || !alone) ? replace(soname, abi, stage) : (char *)name;
}

unsigned la_objopen(struct link_map *object, Lmid_t space, uintptr_t *cookie) {
    const char *own = after(object->l_name, directory);
    (void)cookie;
    if (own && abi_of_library(own)) loaded = abi_of_library(own), holder = object;
    starting = starting || (space == LM_ID_BASE && !object->l_prev);
    if (starting) reserve_static_tls(object);
    return 0; /* no interest in its symbols */
}

/* A dlopen that fails takes back what it has loaded. */
unsigned la_objclose(uintptr_t *cookie) {
    if ((const struct link_map *)*cookie == holder) loaded = NULL;
    return 0;
}

void la_activity(uintptr_t *cookie, unsigned activity) {
    (void)cookie;
    if (activity == LA_ACT_CONSISTENT) starting = false;
}

/* The module's entry in LD_AUDIT is DIRECTORY/audit/PLATFORM/libnavette-audit.so. */
static void find_directory(void) {
    const char *entry = variable("LD_AUDIT="), *end = NULL;
    for (const char *at = entry; at && *at; at++) {
        if (*at == ':') entry = at + 1, end = NULL;
        if (after(at, "/audit/")) end = at;
        if (end && end - entry < PATH_MAX && after(at, "/libnavette-audit.so"))
            join_parts(directory, (size_t)(end - entry) + 1, (const char *const[]){entry, NULL});
    }
}

/* An agent passes on neither variable, so they show that a rank has run another MPI's launcher. */
static bool under_other_launcher(void) { return variable("NAVETTE_AGENT=") && (variable("PMI_FD=") || variable("PMIX_NAMESPACE=")); }

/* These describe their own library, from its inside. */
static bool is_peers_tool(const char *name) { return equal(name, "ompi_info") || equal(name, "oshmem_info") || equal(name, "mpichversion"); }

static bool is_wanted(void) {
    const char *choice = variable("NAVETTE_TAKEOVER=");
    return choice && *choice ? *choice != '0' && *choice != 'f' && *choice != 'F' : !under_other_launcher();
}

/* Any auditor makes Valgrind report errors of glibc's at exit. */
static void give_suppressions(void) {
    JOIN(answer, "--suppressions=", directory, "/audit/valgrind.supp");
    for (char **word = arguments; *word; word++)
        if (equal(*word, answer)) return;
    start_again(answer, NULL);
}

/* The module stays where it takes nothing over, since tls.c is needed there too. */
unsigned la_version(unsigned offered) {
    const char *apart = variable("NAVETTE_ALONE="), *program = arguments[0] ? base_name(arguments[0]) : "";
    find_directory();
    alone = apart && equal(apart, "1");
    taking_over = directory[0] && is_wanted() && !is_peers_tool(program);
    if (directory[0] && (equal(program, "valgrind") || equal(program, "valgrind.bin"))) give_suppressions();
    /* Scripts run glibc for its version, which trips an assertion under any auditor. */
    if (directory[0] && equal(program, "libc.so.6")) start_again(NULL, "LD_AUDIT=");
    return offered < LAV_CURRENT ? offered : LAV_CURRENT;
}
