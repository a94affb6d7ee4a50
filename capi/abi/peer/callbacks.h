/* A function of the program's gets its own ABI's arguments from an adapter. in_Type wraps one of that type. */
typedef uintptr_t abi_callback;

#define ADAPTED(type, through) \
    static inline MPI_##type *in_##type(abi_callback function) { return (MPI_##type *)navette_adapt(through, function); }

/* For the types that the C++ libraries pass their own functions off as. */
#define ENCLOSED(type, role, through) \
    static inline MPI_##type *in_##type(abi_callback function) { return (MPI_##type *)navette_enclose(role, through, function); }

#define ATTRIBUTE_ADAPTERS(type)                                                                                              \
    static int copy_##type##_attribute(uintptr_t function, const uintptr_t *w) {                                              \
        int (*copy)(abi_##type, int, uintptr_t, uintptr_t, uintptr_t, uintptr_t) = (__typeof__(copy))function;                \
        return in_error(copy(out_##type((MPI_##type)w[0]), (int)w[1], w[2], w[3], w[4], w[5]));                               \
    }                                                                                                                         \
    static int delete_##type##_attribute(uintptr_t function, const uintptr_t *w) {                                            \
        return in_error(((int (*)(abi_##type, int, uintptr_t, uintptr_t))function)(out_##type((MPI_##type)w[0]), (int)w[1], w[2], w[3])); \
    }
ATTRIBUTE_ADAPTERS(Comm)
ATTRIBUTE_ADAPTERS(Datatype)
ATTRIBUTE_ADAPTERS(Win)
ADAPTED(Copy_function, copy_Comm_attribute)
ADAPTED(Delete_function, delete_Comm_attribute)
ENCLOSED(Comm_copy_attr_function, COPY_ATTRIBUTE, copy_Comm_attribute)
ENCLOSED(Comm_delete_attr_function, DELETE_ATTRIBUTE, delete_Comm_attribute)
ENCLOSED(Type_copy_attr_function, COPY_ATTRIBUTE, copy_Datatype_attribute)
ENCLOSED(Type_delete_attr_function, DELETE_ATTRIBUTE, delete_Datatype_attribute)
ENCLOSED(Win_copy_attr_function, COPY_ATTRIBUTE, copy_Win_attribute)
ENCLOSED(Win_delete_attr_function, DELETE_ATTRIBUTE, delete_Win_attribute)

/* Open MPI passes a message and a null after the two arguments of the standard, and some handlers read them. */
#define ERROR_ADAPTER(type)                                                                                   \
    static int handle_##type##_error(uintptr_t function, const uintptr_t *w) {                                \
        abi_##type object = out_##type(*(MPI_##type *)w[0]);                                                  \
        int code = out_error(*(int *)w[1]);                                                                   \
        ((void (*)(abi_##type *, int *, ...))function)(&object, &code, last_call_name(), NULL);       \
        *(int *)w[1] = in_error(code);                                                                        \
        return MPI_SUCCESS;                                                                                   \
    }

static const char *last_call_name(void) {
    return navette_thread.entry.call >= 0 ? navette_call_names[navette_thread.entry.call] : "";
}
ERROR_ADAPTER(Comm)
ERROR_ADAPTER(File)
ERROR_ADAPTER(Session)
ERROR_ADAPTER(Win)
ENCLOSED(Comm_errhandler_function, COMM_ERROR, handle_Comm_error)
ENCLOSED(File_errhandler_function, FILE_ERROR, handle_File_error)
ENCLOSED(Win_errhandler_function, WIN_ERROR, handle_Win_error)
ADAPTED(Session_errhandler_function, handle_Session_error)

static int apply_operator(uintptr_t function, const uintptr_t *w) {
    abi_Datatype datatype = out_Datatype(*(MPI_Datatype *)w[3]);
    ((void (*)(uintptr_t, uintptr_t, uintptr_t, abi_Datatype *))function)(w[0], w[1], w[2], &datatype);
    return MPI_SUCCESS;
}
ENCLOSED(User_function, OPERATOR, apply_operator)
ADAPTED(User_function_c, apply_operator)

static int query_request(uintptr_t function, const uintptr_t *w) {
    MPI_Status *standard = (MPI_Status *)w[1];
    abi_Status status = {0};
    store_status(&status, standard);
    int code = ((int (*)(uintptr_t, abi_Status *))function)(w[0], &status);
    in_status(&status, standard);
    standard->MPI_SOURCE = in_rank(status.MPI_SOURCE), standard->MPI_TAG = in_tag(status.MPI_TAG);
    return in_error(code);
}
ADAPTED(Grequest_query_function, query_request)

static int end_request(uintptr_t function, const uintptr_t *w) { return in_error(((int (*)(uintptr_t, int))function)(w[0], (int)w[1])); }
ADAPTED(Grequest_free_function, end_request)
ADAPTED(Grequest_cancel_function, end_request)

static int measure_datatype(uintptr_t function, const uintptr_t *w) {
    return in_error(((int (*)(abi_Datatype, uintptr_t, uintptr_t))function)(out_Datatype((MPI_Datatype)w[0]), w[1], w[2]));
}
ADAPTED(Datarep_extent_function, measure_datatype)

static int convert_data(uintptr_t function, const uintptr_t *w) {
    int (*convert)(uintptr_t, abi_Datatype, uintptr_t, uintptr_t, uintptr_t, uintptr_t) = (__typeof__(convert))function;
    return in_error(convert(w[0], out_Datatype((MPI_Datatype)w[1]), w[2], w[3], w[4], w[5]));
}
ADAPTED(Datarep_conversion_function, convert_data)
ADAPTED(Datarep_conversion_function_c, convert_data)

/* The callbacks of the tool interface differ only in the argument that holds the safety. */
#define EVENT_ADAPTER(type, safety)                                                                         \
    static int adapt_##type(uintptr_t function, const uintptr_t *words) {                                   \
        uintptr_t w[NAVETTE_CALLBACK_WORDS];                                                                \
        memcpy(w, words, sizeof w);                                                                         \
        w[safety] = (uintptr_t)out_safety((int)w[safety]);                                                  \
        ((void (*)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t))function)(w[0], w[1], w[2], w[3], w[4]); \
        return MPI_SUCCESS;                                                                                 \
    }                                                                                                       \
    ADAPTED(type, adapt_##type)
EVENT_ADAPTER(T_event_cb_function, 2)
EVENT_ADAPTER(T_event_free_cb_function, 1)
EVENT_ADAPTER(T_event_dropped_cb_function, 3)
