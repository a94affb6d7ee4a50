package settings

// Settings of the launcher.
var (
	Grace = defineDuration("grace", "10s",
		"How long ranks may run on after SIGTERM or SIGINT, with their links up, before they are killed.")
	Pty = defineBool("pty", "true",
		"Give ranks a pseudo-terminal as standard output, so that C and Python write each line at once. A pipe is faster for bulk output.")
	Takeover = defineBool("takeover", "true",
		"Make programs that were built for MPICH or Open MPI load Navette in that library's place.")
	Survive = defineBool("survive", "false",
		"Go on when ranks die: calls that need them fail, and the others may recover.")
	RankMemory = defineSize("rank-memory", "10KiB",
		"The least memory that a rank needs. A job is refused if a host has less for its ranks. 0 refuses none.")
	StartTimeout = defineDuration("start-timeout", "30s",
		"How long ssh or srun may take to start the launcher's agent on a host. 0 waits for ever.")
	SiteTimeout = defineDuration("site-timeout", "30m",
		"How long a site that was started by itself waits for the others. 0 waits for ever.")
	JoinTimeout = defineDuration("join-timeout", "10m",
		"How long ranks wait for one that has not yet joined the job. 0 waits for ever.")
	PMIxLibrary = define("pmix-library", "file", "",
		"The libpmix through which to join a PMIx launcher's job. By default the launcher's own, or else the system's.",
		func(text string) (string, error) { return text, nil })
)
