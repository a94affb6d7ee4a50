package replay

import (
	"encoding/binary"

	"github.com/navette-mpi/navette/internal/data/datatype"
	"github.com/navette-mpi/navette/internal/engine"
	"github.com/navette-mpi/navette/internal/trace/analyze"
)

// A window stands for all of a rank's. An access to it is an active message, whose head
// is the size of the reply, so its target need make no call.
type window play

const windowContext engine.Context = 1

func (w *window) Handle(in *engine.Incoming) error {
	if fetched := binary.LittleEndian.Uint64(in.Head); fetched > 0 {
		in.ReplyFrom(datatype.BytesOf(w.send[:fetched]))
		return nil
	}
	return in.Receive(datatype.BytesOf(w.send[:in.Size]))
}

func (r *player) access(call *analyze.Call) *engine.Request {
	role, data, nothing := r.trace.Roles[call.Site], datatype.BytesOf(r.send[:call.Bytes]), datatype.BytesOf(nil)
	m := engine.ActiveMessage{
		Handler: windowContext, To: r.rank.Endpoint().Job().Endpoint(int(call.Peer)), Data: data, Result: data, Bulk: role == analyze.Put, What: "a window",
	}
	switch role {
	case analyze.Put:
		m.Result = nothing
	case analyze.Get:
		m.Data = nothing
	}
	m.Head = binary.LittleEndian.AppendUint64(nil, uint64(m.Result.Count))
	return r.rank.RequestAM(&m)
}
