package peruse

import "github.com/navette-mpi/navette/internal/engine"

// Prefix starts the name of every event.
const Prefix = "PERUSE_COMM_"

// Events gives each kind its name, less Prefix, and says when it fires.
var Events = [engine.EventKinds]struct{ Name, Meaning string }{
	{"REQ_ACTIVATE", "A send or receive starts."},
	{"REQ_MATCH_UNEX", "A new receive matches a queued message."},
	{"REQ_INSERT_IN_POSTED_Q", "A receive is queued."},
	{"REQ_REMOVE_FROM_POSTED_Q", "A queued receive is matched or cancelled."},
	{"REQ_XFER_BEGIN", "The data of a request starts to move."},
	{"REQ_XFER_CONTINUE", "A fragment of a large message has moved."},
	{"REQ_XFER_END", "All the data of a request has moved."},
	{"REQ_COMPLETE", "The library completes a request."},
	{"REQ_NOTIFY", "The program learns that a request is complete."},
	{"MSG_ARRIVED", "An envelope comes in."},
	{"MSG_INSERT_IN_UNEX_Q", "A message that matches no receive is queued."},
	{"MSG_REMOVE_FROM_UNEX_Q", "A queued message is taken or withdrawn."},
	{"MSG_MATCH_POSTED_REQ", "An arrival matches a queued receive."},
	{"SEARCH_POSTED_Q_BEGIN", "The search for the receive of an arrival begins."},
	{"SEARCH_POSTED_Q_END", "The search for the receive of an arrival ends."},
	{"SEARCH_UNEX_Q_BEGIN", "The search for the message of a receive or probe begins."},
	{"SEARCH_UNEX_Q_END", "The search for the message of a receive or probe ends."},
}
