package intake

import (
	"bytes"
	"cmp"
	"net/http"
	"strings"

	"github.com/valyala/fasthttp"

	"weir/internal/format/framing"
	"weir/pipeline"
	"weir/pipeline/event"
)

// httpServer is the Protocol that serves an HTTPProtocol.
type httpServer struct {
	cfg          *HTTPConfig
	protocol     HTTPProtocol
	routes       routes
	auth         *authenticator // may be nil
	bodyTooLarge *Refusal
	wrongPath    *Refusal
	server       *fasthttp.Server
	http2        bool
}

// ListenHTTP returns a source that serves a protocol over HTTP. Call it from NewSource.
func (c *HTTPConfig) ListenHTTP(env pipeline.Env, protocol HTTPProtocol) (pipeline.Source, error) {
	return c.listen(env, c.newServer(protocol), refusingRequests)
}

const refusingRequests = "refusing requests with 503"

func (c *HTTPConfig) newServer(protocol HTTPProtocol) *httpServer {
	s := &httpServer{cfg: c, protocol: protocol, routes: newRoutes(protocol.Routes), auth: c.Auth.authenticator(protocol.TokenHeaders)}
	s.bodyTooLarge = Refuse(http.StatusRequestEntityTooLarge, "body_too_large",
		"the body is larger than %s; send less at a time, or raise max_body_size", c.MaxBodySize)
	s.wrongPath = Refuse(http.StatusNotFound, "path", "%s", cmp.Or(protocol.UnknownPath, "this source does not listen on that path"))
	s.server = &fasthttp.Server{
		ExpectHandler: s.expect,
		Handler:       s.handle,
		ErrorHandler:  func(ctx *fasthttp.RequestCtx, err error) { s.refuseRequest(ctx, refuseUnreadable(err)) },
		ReadTimeout:   c.ReadTimeout, WriteTimeout: c.ReadTimeout, IdleTimeout: c.IdleTimeout,
		ReadBufferSize: int(c.MaxHeaderSize),
		// The handler reads the body, once it has the budget for it.
		StreamRequestBody: true, DisablePreParseMultipartForm: true,
		NoDefaultServerHeader: true, SecureErrorLogMessage: true, LazyRequestTime: true,
	}
	return s
}

// Serve implements Protocol.
func (s *httpServer) Serve(conn *Conn) {
	if s.http2 {
		s.serveEitherVersion(conn)
		return
	}
	_ = s.server.ServeConn(conn) // an error only means that the client has gone
}

func (s *httpServer) handle(ctx *fasthttp.RequestCtx) { s.withLatest(ctx, (*httpServer).serveRequest) }

// expect answers Expect: 100-continue, so that a client does not send a body in vain.
func (s *httpServer) expect(ctx *fasthttp.RequestCtx) (status int) {
	refused := s.withLatest(ctx, func(latest *httpServer, ctx *fasthttp.RequestCtx, _ *Request) *Refusal {
		_, refused := latest.admit(newHTTPRequest(ctx))
		return refused
	})
	if refused != nil {
		return ctx.Response.StatusCode()
	}
	return http.StatusContinue
}

// withLatest runs a step of a request, and writes its refusal. s is the server that accepted
// the connection, which a reload may have replaced.
func (s *httpServer) withLatest(ctx *fasthttp.RequestCtx, step func(*httpServer, *fasthttp.RequestCtx, *Request) *Refusal) *Refusal {
	latest, request, refused := Begin[*httpServer](ctx.Conn().(*Conn))
	defer request.Release()
	if latest == nil {
		latest = s
	}
	if refused == nil {
		refused = step(latest, ctx, &request)
	}
	if refused != nil {
		latest.refuseRequest(ctx, refused)
	}
	return refused
}

func (s *httpServer) refuseRequest(ctx *fasthttp.RequestCtx, r *Refusal) {
	ctx.Conn().(*Conn).CountRefusal(r)
	s.writeRefusal(ctx, r)
}

func (s *httpServer) serveRequest(ctx *fasthttp.RequestCtx, request *Request) *Refusal {
	input := newHTTPRequest(ctx)
	route, refused := s.admit(input)
	if refused != nil {
		return refused
	}
	events := 0
	if route.readsBody() {
		if events, refused = s.ingest(route, input, request); refused != nil {
			return refused
		}
	}
	route.WriteSuccess(ctx, events)
	return nil
}

// admit returns the request's route, or refuses what can be told from the headers.
func (s *httpServer) admit(input HTTPRequest) (*route, *Refusal) {
	header := &input.Ctx.Request.Header
	route, methodAllowed := s.routes.find(input.Ctx)
	public := methodAllowed && route.Public
	switch {
	// A browser names the page on every POST, even one to a name that has been
	// pointed at loopback, and would add a client certificate or password by itself.
	case len(header.Peek(fasthttp.HeaderOrigin)) > 0:
		return nil, fromWebPage
	case s.auth != nil && !public && !s.auth.allows(header):
		return nil, unauthorized
	case route == nil:
		return nil, s.wrongPath
	case !methodAllowed:
		input.Ctx.Response.Header.Set(fasthttp.HeaderAllow, route.allow)
		return nil, route.wrongMethod
	case route.CheckHeaders != nil:
		if refused := route.CheckHeaders(input); refused != nil {
			return nil, refused
		}
	}
	if route.readsBody() {
		return route, s.checkBody(header)
	}
	return route, nil
}

// ingest reads, decodes and commits the body.
func (s *httpServer) ingest(route *route, input HTTPRequest, request *Request) (events int, _ *Refusal) {
	body, refused := s.readBody(&input.Ctx.Request, route.Text, &request.Memory)
	if refused != nil {
		return 0, refused
	}
	// Most events are lines. Frames that outgrow this estimate are charged by Commit.
	expected := min(bytes.Count(body.Data, []byte("\n"))+len(body.Data)/64, s.cfg.MaxEvents) + 1
	out := request.Take(len(body.Data) + event.FrameHeaderSize*expected)
	if out == nil {
		request.Free(body)
		return 0, OverBudget
	}
	if input.Body = body.Data; body.mapping != nil {
		input.Discard = body.discard
	}
	var frames []byte
	if route.Convert != nil {
		w := FrameWriter{cfg: s.cfg, Memory: &request.Memory, out: out}
		refused = route.Convert(&w, input)
		out, frames, events, refused = w.out, w.out.Data, w.events, cmp.Or(w.refused, refused)
	} else {
		frames, events, refused = route.Decode(out.Data, input)
	}
	request.Free(body)
	if refused == nil && events > s.cfg.MaxEvents {
		refused = s.cfg.tooManyEvents()
	}
	if refused != nil {
		request.Free(out)
		return 0, refused
	}
	return events, request.Commit(out, frames, events)
}

func (c *HTTPConfig) tooManyEvents() *Refusal {
	return Refuse(http.StatusRequestEntityTooLarge, framing.TooManyEvents,
		"the request has more than %d events; send less at a time, or raise max_events", c.MaxEvents)
}

func newHTTPRequest(ctx *fasthttp.RequestCtx) HTTPRequest {
	name, _, _ := strings.Cut(event.Freeze(ctx.Request.Header.ContentType()), ";")
	return HTTPRequest{Ctx: ctx, MediaType: strings.ToLower(strings.TrimSpace(name))}
}
