// Uses the parts of Boost.MPI that lie in its prebuilt library. Rank 0 prints what it sees.
#define NDEBUG // so that a bad rank gets as far as MPI
#include <boost/mpi.hpp>
#include <boost/mpi/cartesian_communicator.hpp>
#include <boost/serialization/map.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/vector.hpp>
#include <iostream>

namespace mpi = boost::mpi;

struct product {
    int operator()(int a, int b) const { return a * b; }
};

int main(int count, char **words) {
    mpi::environment environment(count, words);
    mpi::communicator world;
    int rank = world.rank(), size = world.size(), next = (rank + 1) % size;
    if (rank != 0) std::cout.setstate(std::ios::failbit);

    std::map<std::string, std::vector<int>> sent{{"from " + std::to_string(rank), std::vector<int>(50000, rank)}}, received;
    mpi::request requests[] = {world.irecv(mpi::any_source, 1, received), world.isend(next, 1, sent)};
    mpi::wait_all(requests, requests + 2);
    std::cout << received.begin()->first << ' ' << received.begin()->second.size() << '\n';

    std::vector<std::string> names;
    mpi::all_gather(world, std::string(rank + 1, char('a' + rank)), names);
    std::cout << mpi::all_reduce(world, names[next], std::plus<std::string>()) << '\n';
    std::cout << mpi::all_reduce(world, rank + 1, product()) << '\n';

    // A skeleton is sent once, and its content as a datatype over absolute addresses.
    std::vector<double> values(rank == 0 ? 1000 : 0, 0.5);
    mpi::broadcast(world, mpi::skeleton(values), 0);
    mpi::broadcast(world, mpi::get_content(values), 0);
    std::cout << mpi::all_reduce(world, values.back(), std::plus<double>()) << '\n';

    mpi::cartesian_communicator ring(world, mpi::cartesian_topology({{size, true}}));
    std::cout << ring.shifted_ranks(0, 1).first << ' ' << world.split(rank % 2).group().size() << '\n';
    try {
        world.send(size, 0, rank);
    } catch (const mpi::exception &e) {
        std::cout << e.routine() << ' ' << (e.error_class() == MPI_ERR_RANK) << '\n';
    }
}
