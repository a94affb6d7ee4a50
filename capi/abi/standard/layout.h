/* The standard ABI needs no conversion. Fortran has the short form of its handles. */
#define HANDLE_CONVERSIONS(type)                                                                    \
    typedef MPI_##type abi_##type;                                                                  \
    static inline MPI_##type in_##type(abi_##type handle) { return handle; }                        \
    static inline abi_##type out_##type(MPI_##type handle) { return handle; }                       \
    static inline MPI_##type type##_from_fint(int handle) { return (MPI_##type)(word)(uint32_t)handle; } \
    static inline int type##_to_fint(MPI_##type handle) { return handle_to_int((word)handle); }
FOR_HANDLE_TYPES(HANDLE_CONVERSIONS)

typedef MPI_Status abi_Status;

static inline uint32_t low_bytes(const abi_Status *status) { return (uint32_t)status->MPI_internal[LOW_BYTES]; }
static inline uint32_t high_bytes(const abi_Status *status) { return (uint32_t)status->MPI_internal[HIGH_BYTES]; }
static inline bool is_cancelled(const abi_Status *status) { return status->MPI_internal[CANCELLED]; }
static inline void set_cancelled(abi_Status *status, bool cancelled) { status->MPI_internal[CANCELLED] = cancelled; }
static inline void set_bytes(abi_Status *status, uint32_t low, uint32_t high) {
    status->MPI_internal[LOW_BYTES] = (int)low, status->MPI_internal[HIGH_BYTES] = (int)high;
}
