package control

func init() { register(Stopped{}, Interrupted{}) }

type (
	// Stopped says that nothing of one interrupted process runs any more, though its output may be on its way.
	Stopped struct{}

	// Interrupted tells the leader that the launcher of another site got SIGINT.
	Interrupted struct {
		Message string
		Again   bool
	}
)
