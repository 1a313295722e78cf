// `ar` archives. They are opened in order, and only while some name is still wanted. The members'
// own symbol tables are used, so an archive needs no index.
#include "asm/link/link.h"

#include <ar.h>
#include <libelf.h>
#include <string.h>

struct handles {
    Elf *archive, *member;
};

bool asm_is_archive(const char *bytes, size_t size) {
    return size >= SARMAG &&
           (memcmp(bytes, ARMAG, SARMAG) == 0 || memcmp(bytes, "!<thin>\n", SARMAG) == 0);
}

static void close_handles(void *context) {
    struct handles *handles = context;
    elf_end(handles->member);
    elf_end(handles->archive);
}

static struct isa_object *read_with(__typeof__(isa_object_read) *read, struct asm_session *session,
                                    const char *name, const char *bytes, size_t size) {
    epu_error error;
    struct isa_object *object = read(&session->pool, bytes, size, name, &error);
    if (!object)
        asm_fatal(session, ASM_NOWHERE, "%s", error.message);
    if (object->linked)
        asm_fatal(session, ASM_NOWHERE, "%s: this is a linked binary, not an object", name);
    return object;
}

struct isa_object *asm_read_object(struct asm_session *session, const char *name, const char *bytes,
                                   size_t size) {
    return read_with(isa_object_read, session, name, bytes, size);
}

// libc-epu comes last, and keeps to itself any name that the program or its archives define. So a
// member can be taken for one function although the program has its own version of another.
static void offer(struct asm_linker *linker, const char *name, const char *bytes, size_t size,
                  bool is_libc) {
    struct asm_session *session = linker->session;
    struct isa_object *object = read_with(isa_object_read_symbols, session, name, bytes, size);
    isa_push(&session->pool, &linker->members, {object, bytes, size});
    ISA_EACH (symbol, &object->symbols) {
        if (!symbol->global || symbol->section == ISA_SECTION_UNDEFINED)
            continue;
        const struct asm_name *key = asm_intern_text(session, symbol->name);
        uint32_t *member = asm_map_at(session, &linker->offered, key);
        if (is_libc && (*member || asm_map_get(&linker->globals, key)))
            symbol->global = symbol->weak = false;
        else if (!*member)
            *member = (uint32_t)linker->members.count;
    }
}

static void read_members(struct asm_linker *linker, const struct asm_archive *archive) {
    struct asm_session *session = linker->session;
    struct handles *handles = isa_pool_array(&session->pool, struct handles, 1);
    isa_pool_defer(&session->pool, close_handles, handles);
    if (memcmp(archive->bytes, ARMAG, SARMAG) != 0)
        asm_fatal(session, ASM_NOWHERE, "%s: thin archives are not supported", archive->name);
    elf_version(EV_CURRENT);
    handles->archive = elf_memory((char *)archive->bytes, archive->size);
    size_t end = SARMAG;
    for (Elf_Cmd command = ELF_C_READ_MMAP;
         (handles->member = elf_begin(-1, command, handles->archive));) {
        const Elf_Arhdr *header = elf_getarhdr(handles->member);
        size_t start = (size_t)elf_getbase(handles->member);
        if (!header || start > archive->size || (size_t)header->ar_size > archive->size - start)
            break;
        end = start + (size_t)header->ar_size;
        if (header->ar_name[0] != '/') // the index, or the long names
            offer(linker,
                  asm_intern_format(session, "%s(%s)", archive->name, header->ar_name)->text,
                  archive->bytes + start, (size_t)header->ar_size, archive->is_libc);
        command = elf_next(handles->member);
        elf_end(handles->member);
    }
    if (end + end % 2 < archive->size)
        asm_fatal(session, ASM_NOWHERE, "%s: the archive is truncated or damaged", archive->name);
}

static void open_archive(struct asm_linker *linker, struct asm_archive *archive) {
    struct asm_session *session = linker->session;
    epu_error error;
    if (!archive->bytes) {
        if (!asm_find_file(session, archive->name, NULL))
            return;
        if (!asm_read_file(session, archive->name, &archive->bytes, &archive->size, &error))
            asm_fatal(session, ASM_NOWHERE, "%s", error.message);
        if (!asm_is_archive(archive->bytes, archive->size))
            asm_fatal(session, ASM_NOWHERE, "%s: not an archive", archive->name);
        asm_depend(session, archive->name);
        archive->name = strrchr(archive->name, '/') + 1;
    }
    read_members(linker, archive);
}

struct isa_object *asm_take_member(struct asm_linker *linker, const struct asm_name *name) {
    while (!asm_map_get(&linker->offered, name) && linker->archives_read < linker->archives.count)
        open_archive(linker, &linker->archives.items[linker->archives_read++]);
    uint32_t index = asm_map_get(&linker->offered, name);
    if (!index)
        return NULL;
    struct asm_member *member = &linker->members.items[index - 1];
    const struct isa_object *outline = member->outline;
    if (!outline)
        return NULL;
    member->outline = NULL;
    struct isa_object *object =
        asm_read_object(linker->session, outline->name, member->bytes, member->size);
    for (size_t i = 0; i < object->symbols.count; i++) {
        object->symbols.items[i].global = outline->symbols.items[i].global;
        object->symbols.items[i].weak = outline->symbols.items[i].weak;
    }
    return object;
}
