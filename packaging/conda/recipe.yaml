# For rattler-build: see docs/start/packages.md.
context:
  version: "0.1.0"

recipe:
  name: navette
  version: ${{ version }}

build:
  number: 0
  skip: not linux

outputs:
  # It has a tree of its own, and so fits beside the MPI that a prebuilt program depends on.
  - package:
      name: navette
    source:
      path: ../..
    build:
      script: build.sh
      # The tree finds its own parts, and must find the site's libpmix and libfabric, not the environment's.
      dynamic_linking:
        binary_relocation: false
    requirements:
      build:
        - ${{ compiler('c') }}
        - ${{ stdlib('c') }}
        - go-nocgo >=1.21 # fetches the release that the Makefile names
        - make
      host:
        - libfabric ==1.22.0 *_2 # a build that holds the headers
      ignore_run_exports:
        from_package:
          - libfabric # it is loaded at run time, if the site has it
    tests:
      - script:
          - navette version | grep -F "Navette ${{ version }} "
          - navette run -n 2 navette bench point-to-point --samples 1 --sizes 8
      - package_contents:
          files:
            - libexec/navette/lib/navette/navette-pmix
            - libexec/navette/lib/navette/mpich/libmpi.so.12
            - libexec/navette/lib/navette/ompi/libmpi.so.40

  # It makes Navette the environment's MPI.
  - package:
      name: navette-mpi
    build:
      script:
        - mkdir -p "$PREFIX/bin" && cd "$PREFIX/bin" && ln -s ../libexec/navette/bin/mpi* .
    requirements:
      host:
        - ${{ pin_subpackage('navette', exact=True) }}
      run:
        - ${{ pin_subpackage('navette', exact=True) }}
      run_constraints: # these have commands of the same names
        - impi_rt <0a0
        - mpich <0a0
        - mvapich <0a0
        - openmpi <0a0
    tests:
      - requirements:
          run:
            - ${{ compiler('c') }}
            - ${{ stdlib('c') }}
        files:
          recipe:
            - sum.c
        script:
          - mpicc -cc="$CC" -Wall -Wextra -Werror sum.c
          - mpiexec -n 4 ./a.out | grep -x "the sum is 6"

about:
  homepage: https://github.com/navette-mpi/navette
  license: MIT
  summary: An MPI that runs programs built for MPICH or Open MPI, and shows why they are slow or stuck
