from pathlib import Path
from types import ModuleType
from typing import List

from spack_repo.builtin.build_systems.makefile import MakefilePackage

from spack.package import *


class Navette(MakefilePackage):
    """An MPI that runs programs built for MPICH or Open MPI, and shows why they are slow or stuck."""

    homepage = "https://github.com/navette-mpi/navette"
    git = Path(__file__).resolve().parents[6].as_uri()  # the repository that holds this file

    license("MIT")

    version("main", branch="main")

    variant("libfabric", default=True, description="Build the transport for RDMA networks")

    provides("mpi@:5.0")

    requires("platform=linux", msg="the C library needs Linux")

    depends_on("c", type="build")
    depends_on("fortran", type="build")  # whose modules are built in advance
    depends_on("go@1.21:", type="build")  # fetches the release that the Makefile names
    depends_on("libfabric", when="+libfabric")

    # The Makefile's tests take minutes, and want other MPIs.
    build_time_test_callbacks: List[str] = []

    sanity_check_is_file = ["bin/mpiexec", "bin/mpicc", "lib/libmpi_abi.so.1", "lib/navette/navette-pmix"]

    @property
    def build_targets(self) -> List[str]:
        return ["OFI=ofi" if self.spec.satisfies("+libfabric") else "OFI="]

    @property
    def install_targets(self) -> List[str]:
        return ["install", "install-licenses", f"PREFIX={self.prefix}", *self.build_targets]

    @property
    def libs(self) -> LibraryList:
        return find_libraries("libmpi_abi", root=self.prefix.lib, recursive=False)

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        env.set("GOFLAGS", "-modcacherw")  # so that the stage can be removed

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        for wrapper in ("mpicc", "mpicxx", "mpif77", "mpif90"):
            env.set(wrapper.upper(), join_path(self.prefix.bin, wrapper))

    def setup_dependent_build_environment(self, env: EnvironmentModifications, dependent_spec: Spec) -> None:
        for language in ("cc", "cxx", "fc"):
            compiler = getattr(dependent_spec.package.module, f"spack_{language}", None)
            if compiler:
                env.set(f"NAVETTE_{language.upper()}", compiler)

    def setup_dependent_package(self, module: ModuleType, dependent_spec: Spec) -> None:
        self.spec.mpicc = self.prefix.bin.mpicc
        self.spec.mpicxx = self.prefix.bin.mpicxx
        self.spec.mpif77 = self.prefix.bin.mpif77
        self.spec.mpifc = self.prefix.bin.mpifort
