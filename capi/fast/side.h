/* The arguments of a point-to-point call. */
#ifndef NAVETTE_SIDE_H
#define NAVETTE_SIDE_H

#include "progress.h"

/* The checked arguments of a send or of a receive. */
struct side {
    struct bytes bytes;
    struct bind_Comm *owner;
    struct comm_Comm *comm;
    vci_t *vci;
    uint64_t endpoint; /* of the peer, or 0 if it names none */
    int peer, tag;
};

/* The peer is one of the communicator's, or MPI_PROC_NULL, or else the wildcard given. */
INLINE bool check_peer(struct side *side, int peer, int wildcard, int tag, MPI_Comm comm) {
    if (!(side->owner = find_comm(comm))) return false;
    side->comm = side->owner->Comm, side->vci = side->owner->owner.vci, side->peer = peer, side->tag = tag, side->endpoint = 0;
    if (UNLIKELY((uint64_t)peer >= (uint64_t)side->comm->peers->size)) return peer == MPI_PROC_NULL || peer == wildcard;
    side->endpoint = endpoint_of(side->comm->peers, peer);
    return true;
}

INLINE bool check_send(struct side *side, const void *buffer, MPI_Count count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm) {
    return tag >= 0 && check_peer(side, dest, MPI_PROC_NULL, tag, comm) && find_bytes(&side->bytes, buffer, count, datatype);
}

INLINE bool check_envelope(struct side *side, int source, int tag, MPI_Comm comm) {
    return (tag >= 0 || tag == MPI_ANY_TAG) && check_peer(side, source, MPI_ANY_SOURCE, tag, comm);
}

INLINE bool check_receive(struct side *side, void *buffer, MPI_Count count, MPI_Datatype datatype, int source, int tag, MPI_Comm comm) {
    return check_envelope(side, source, tag, comm) && find_bytes(&side->bytes, buffer, count, datatype);
}

INLINE envelope wanted_by(const struct side *side) { return (envelope){side->comm->context, side->peer, side->tag}; }

#endif
