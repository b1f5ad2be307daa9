package intake

// Request is input that is taken whole or not at all, such as an HTTP request. Whoever
// begins one must call Release.
type Request struct {
	Memory
	conn *Conn
}

// Begin starts a request, and returns the protocol with the latest settings. It
// refuses a connection that a reload has made stale: one checked against other TLS
// settings, or one whose address now serves no P. Then the P may be zero.
func Begin[P Protocol](conn *Conn) (P, Request, *Refusal) {
	s := conn.listener.latest.Load()
	conn.setInRequest(true)
	request := Request{Memory{budget: s.env.Budget(), peers: conn.listener.peers}, conn}
	protocol, ok := s.protocol.(P)
	switch {
	case !ok:
		return protocol, request, staleProtocol
	case conn.tls != s.cfg.tlsFiles():
		return protocol, request, staleTLS
	}
	return protocol, request, nil
}

// Release ends the request, and frees all its memory. It may be called again.
func (r *Request) Release() {
	r.Memory.Release()
	r.conn.setInRequest(false)
}

// Commit gives so many frames (see event.AppendFrame) to the pipeline, and returns nil once
// the sender may be acknowledged. frames were appended to out.Data, and may have
// outgrown it. Commit frees out and releases the request's memory.
func (r *Request) Commit(out *Buffer, frames []byte, events int) (refused *Refusal) {
	var confirm func() *Refusal
	switch {
	case cap(frames) > cap(out.Data) && !r.reserve(cap(frames)):
		refused = OverBudget
	case len(frames) > 0:
		confirm, refused = r.conn.listener.commit(frames, events)
	}
	r.Free(out)
	// Release comes first, since the wait for the sinks may be long.
	if r.Memory.Release(); confirm != nil {
		return confirm()
	}
	return refused
}
