/* The private part of an abi_Status that has these three fields. */
static inline uint32_t low_bytes(const abi_Status *status) { return status->low_bytes; }
static inline uint32_t high_bytes(const abi_Status *status) { return status->high_bytes; }
static inline bool is_cancelled(const abi_Status *status) { return status->cancelled; }
static inline void set_cancelled(abi_Status *status, bool cancelled) { status->cancelled = cancelled; }
static inline void set_bytes(abi_Status *status, uint32_t low, uint32_t high) { status->low_bytes = low, status->high_bytes = high; }
