/* Reads the headers of files that the loader is about to use. */
#include "audit.h"

/* Finds the first segment of a type; for PT_LOAD, the one that holds an address. */
static bool find_segment(int file, ElfW(Word) type, ElfW(Addr) address, ElfW(Phdr) *segment) {
    ElfW(Ehdr) header;
    if (!read_at(file, &header, sizeof header, 0) || !after((const char *)header.e_ident, ELFMAG) || header.e_ident[EI_CLASS] != ELFCLASS64)
        return false;
    for (size_t i = 0; i < header.e_phnum && read_at(file, segment, sizeof *segment, header.e_phoff + i * sizeof *segment); i++)
        if (segment->p_type == type && (type != PT_LOAD || address - segment->p_vaddr < segment->p_filesz)) return true;
    return false;
}

static bool find_soname(int file, char soname[NAME_MAX + 1]) {
    ElfW(Phdr) segment;
    ElfW(Dyn) entry;
    ElfW(Addr) strings = 0, name = 0;
    if (!find_segment(file, PT_DYNAMIC, 0, &segment)) return false;
    for (size_t at = 0; at < segment.p_filesz && read_at(file, &entry, sizeof entry, segment.p_offset + at); at += sizeof entry) {
        if (entry.d_tag == DT_STRTAB) strings = entry.d_un.d_ptr;
        if (entry.d_tag == DT_SONAME) name = entry.d_un.d_val;
    }
    soname[NAME_MAX] = 0;
    return name && find_segment(file, PT_LOAD, strings + name, &segment) &&
           read_at(file, soname, NAME_MAX, strings + name - segment.p_vaddr + segment.p_offset);
}

bool read_soname(const char *path, char soname[NAME_MAX + 1]) {
    int file = open_file(path);
    bool found = find_soname(file, soname);
    close_file(file);
    return found;
}

size_t read_tls_size(const char *path) {
    ElfW(Phdr) segment;
    int file = open_file(path);
    bool found = find_segment(file, PT_TLS, 0, &segment);
    close_file(file);
    return found ? segment.p_memsz + segment.p_align : 0;
}
