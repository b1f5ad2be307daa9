package otlp

import (
	"bytes"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"weir/internal/format/otlp"
	"weir/internal/transport/intake"
	"weir/pipeline"
	"weir/pipeline/event"
)

var wrongType = intake.Refuse(fasthttp.StatusUnsupportedMediaType, "content_type",
	"Content-Type must be %s or %s, or else %s over HTTP/2", otlp.ProtobufType, otlp.JSONType, intake.GRPCType)

func (c *Config) protocol(env pipeline.Env) intake.HTTPProtocol {
	var routes []intake.Route
	var taken []string
	for _, signal := range otlp.Signals {
		if !c.takes(signal) {
			continue
		}
		x := export{signal, env}
		route := intake.Route{Methods: []string{fasthttp.MethodPost}, Convert: x.convert, WriteSuccess: x.writeSuccess}
		overHTTP, overGRPC := route, route
		overHTTP.Path, overHTTP.CheckHeaders = signal.HTTPPath(), needType(otlp.ProtobufType, "application/protobuf", otlp.JSONType)
		overGRPC.Path, overGRPC.CheckHeaders = signal.GRPCPath(), needType(intake.GRPCType, intake.GRPCType+"+proto")
		routes, taken = append(routes, overHTTP, overGRPC), append(taken, signal.String()+" at "+signal.HTTPPath())
	}
	return intake.HTTPProtocol{
		Routes: routes, TokenHeaders: []intake.TokenHeader{{Name: fasthttp.HeaderAuthorization, Scheme: "Bearer"}},
		WriteRefusal: writeRefusal, UnknownPath: "this source takes only " + strings.Join(taken, " and ") + ", or the same over gRPC",
	}
}

func needType(types ...string) func(intake.HTTPRequest) *intake.Refusal {
	return func(request intake.HTTPRequest) *intake.Refusal {
		if !slices.Contains(types, request.MediaType) {
			return wrongType
		}
		return nil
	}
}

// export serves one signal.
type export struct {
	signal otlp.Signal
	env    pipeline.Env
}

type reportKey struct{}

func (x export) convert(out *intake.FrameWriter, request intake.HTTPRequest) *intake.Refusal {
	body, err := request.Body, error(nil)
	if request.MediaType == otlp.JSONType {
		scratch := out.Memory.Take(len(body))
		if scratch == nil {
			return intake.OverBudget
		}
		defer out.Memory.Free(scratch)
		body, err = otlp.FromJSON(scratch.Data, x.signal, event.Freeze(body))
	}
	var report otlp.Report
	if err == nil {
		report, err = otlp.Decode(x.signal, body, out.AddJSON)
	}
	if err != nil {
		return intake.Refuse(fasthttp.StatusBadRequest, "invalid_otlp", "%v", err)
	}
	request.Ctx.SetUserValue(reportKey{}, &report)
	return nil
}

// writeSuccess does the counting, since a request that is refused later comes again.
func (x export) writeSuccess(ctx *fasthttp.RequestCtx, _ int) {
	report := ctx.UserValue(reportKey{}).(*otlp.Report)
	partial := otlp.PartialSuccess{Message: report.Explanation}
	for reason, n := range report.Rejected {
		x.env.Dropped(reason, n)
		partial.Rejected += int64(n)
	}
	if partial.Rejected > 0 {
		x.env.Notice("rejected_points", "some data points cannot be represented, and are counted as dropped; each sender is told which metric they belong to")
	}
	if report.Stale > 0 {
		x.env.Dropped("no_recorded_value", report.Stale)
	}
	if report.Exemplars > 0 {
		x.env.Count("exemplars_ignored", report.Exemplars)
	}
	if report.RepeatedAttributes > 0 {
		x.env.Count("repeated_attributes_ignored", report.RepeatedAttributes)
	}
	if report.EntityRefs > 0 {
		x.env.Count("entity_refs_ignored", report.EntityRefs)
	}
	ctx.SetBody(partial.AppendResponse(nil, x.signal, respondInKind(ctx)))
}

func writeRefusal(ctx *fasthttp.RequestCtx, r *intake.Refusal) {
	if r.Status == fasthttp.StatusRequestTimeout { // which OTLP's senders would not retry
		ctx.SetStatusCode(fasthttp.StatusServiceUnavailable)
	}
	ctx.SetBody(otlp.AppendStatus(nil, r.GRPCCode(), r.Message, respondInKind(ctx)))
}

// respondInKind sets the Content-Type. What is not protobuf gets JSON, which people can read.
func respondInKind(ctx *fasthttp.RequestCtx) (asJSON bool) {
	sent := ctx.Request.Header.ContentType()
	if bytes.Contains(sent, []byte("protobuf")) || bytes.HasPrefix(sent, []byte(intake.GRPCType)) {
		ctx.SetContentType(otlp.ProtobufType)
		return false
	}
	ctx.SetContentType(otlp.JSONType)
	return true
}
