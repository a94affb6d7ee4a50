#include "check.h"

#include "fortran_view.h"

int main(void) {
    begin(MPI_THREAD_SINGLE);
    RUN(fortran_view);
    return MPI_Finalize();
}
