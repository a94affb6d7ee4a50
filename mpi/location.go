package mpi

// A Location says where a rank runs.
type Location struct {
	Host    string
	Site    int // from 0, in the order of the site file
	Program int // from 0, among the programs that the job was started with
}

// Location says where a rank runs. It sends no message.
func (c *Comm) Location(rank int) (Location, error) {
	host, site, program, err := c.comm.Locate(rank)
	return Location{host, site, program}, c.failed("Location", err)
}

// Path names what carries messages to a rank: "process" within the caller's
// process, "shm", "tcp", "ofi", "relay" through gateways, or "model". It opens the link.
func (c *Comm) Path(rank int) (string, error) {
	path, err := c.comm.Path(rank)
	return path, c.failed("Path", err)
}

// Hops says how far apart two ranks are, and is 0 within a host. Under a model it
// counts the links of a torus, or the switches of another network. Real networks
// are not explored: it is 1 within a site, and 2 between sites. It sends no message.
func (c *Comm) Hops(a, b int) (int, error) {
	hops, err := c.comm.Hops(a, b)
	return hops, c.failed("Hops", err)
}
