// Uses the C++ bindings of MPI 2.2, above all their callbacks. Rank 0 prints what it sees.
#include <mpi.h>

#include <cstdio>
#include <initializer_list>
#include <typeinfo>

static bool speaks;

#define SAY(...) (speaks && std::printf(__VA_ARGS__))

template <int extra> static void add(const void *in, void *inout, int count, const MPI::Datatype &type) {
    for (int i = 0; i < count && type == MPI::INT; i++) static_cast<int *>(inout)[i] += static_cast<const int *>(in)[i] + extra;
}

static void operators() {
    MPI::Op plain, generous;
    plain.Init(add<0>, true);
    generous.Init(add<100>, true);
    for (MPI::Op *op : {&plain, &generous}) {
        int own[2] = {1, MPI::COMM_WORLD.Get_rank()}, sum[2];
        MPI::COMM_WORLD.Allreduce(own, sum, 2, MPI::INT, *op);
        SAY("sums %d %d\n", sum[0], sum[1]);
        op->Free();
    }
}

static int copy_comm(const MPI::Comm &comm, int, void *state, void *value, void *copy, bool &keep) {
    SAY("copying %s %s of %s with %d ranks\n", (char *)state, (char *)value, typeid(comm).name(), comm.Get_size());
    *static_cast<void **>(copy) = static_cast<char *>(value) + 1;
    keep = true;
    return MPI::SUCCESS;
}

// The peers declare the value differently.
template <class Value> static int copy_type(const MPI::Datatype &, int, void *, Value *, void *, bool &keep) { return keep = false; }

template <class Object> static int forget(Object &, int, void *value, void *state) {
    SAY("deleting %s %s\n", (char *)state, (char *)value);
    return MPI::SUCCESS;
}

static void attributes() {
    char state[] = "state", value[] = "value";
    int size = MPI::COMM_WORLD.Get_size(), key = MPI::Comm::Create_keyval(copy_comm, forget<MPI::Comm>, state);
    bool periodic = true;
    MPI::Cartcomm ring = MPI::COMM_WORLD.Create_cart(1, &size, &periodic, false);
    ring.Set_attr(key, value);
    ring.Dup().Free();
    ring.Free();

    MPI::Datatype pair = MPI::INT.Create_contiguous(2);
    pair.Set_attr(MPI::Datatype::Create_keyval(copy_type, forget<MPI::Datatype>, state), value);
    pair.Free();
}

static int handled;

static void on_comm(MPI::Comm &comm, int *code, ...) { handled = comm == MPI::COMM_WORLD && MPI::Get_error_class(*code) == MPI::ERR_OTHER; }
static void on_win(MPI::Win &win, int *, ...) { handled = 10 + win.Get_group().Get_size(); }

template <class Object, class Action> static void throws(Object &object, Action action) {
    object.Set_errhandler(MPI::ERRORS_THROW_EXCEPTIONS);
    SAY("throws: %d\n", object.Get_errhandler() == MPI::ERRORS_THROW_EXCEPTIONS);
    try {
        action();
    } catch (MPI::Exception &e) {
        SAY("caught a bad rank: %d\n", e.Get_error_class() == MPI::ERR_RANK);
    }
}

static void errors() {
    MPI::Errhandler own = MPI::Comm::Create_errhandler(on_comm);
    MPI::COMM_WORLD.Set_errhandler(own);
    SAY("the same handler: %d\n", MPI::COMM_WORLD.Get_errhandler() == own);
    own.Free();
    MPI::COMM_WORLD.Call_errhandler(MPI::ERR_OTHER);
    SAY("handled %d\n", handled);
    throws(MPI::COMM_WORLD, [] { MPI::COMM_WORLD.Send(&handled, 1, MPI::INT, 1000, 0); });

    MPI_Win allocated;
    void *base;
    MPI_Win_allocate(8, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &base, &allocated);
    MPI::Win win = allocated;
    win.Set_errhandler(MPI::Win::Create_errhandler(on_win));
    win.Call_errhandler(MPI::ERR_OTHER);
    SAY("handled %d\n", handled);
    throws(win, [&] { win.Lock(MPI::LOCK_SHARED, 1000, 0); });
    win.Free();
}

int main() {
    MPI::Init();
    speaks = MPI::COMM_WORLD.Get_rank() == 0;
    operators();
    attributes();
    errors();
    MPI::Finalize();
}
