package http

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/valyala/fasthttp"

	"weir/internal/transport/intake"
	"weir/pipeline"
	"weir/pipeline/config"
	"weir/pipeline/event"
)

// Details are the parts of a request that go into each of its events.
type Details struct {
	Headers         []string `yaml:"headers" wildcards:"true" doc:"The request headers to put in each event, under http_headers and in lower case. A name may have *, as in X-*. Authorization, Proxy-Authorization, Cookie and apikey are never kept."`
	QueryParameters []string `yaml:"query_parameters" doc:"The query parameters to put in each event, under http_query. A name may have *."`
}

var credentials = []string{"authorization", "proxy-authorization", "cookie", "apikey"}

func (d *Details) check(check config.Checker) {
	for i, name := range d.Headers {
		if slices.Contains(credentials, strings.ToLower(name)) {
			check.Errorf(fmt.Sprintf("headers[%d]", i), "%s holds credentials, which are never kept; remove it", name)
		}
	}
}

// onlyStars leaves * as the one special character, since a parameter may be called tags[].
var onlyStars = strings.NewReplacer(`\`, `\\`, `[`, `\[`, `?`, `\?`)

func (d *Details) asPatterns() (patterns Details) {
	for _, name := range d.Headers {
		patterns.Headers = append(patterns.Headers, onlyStars.Replace(strings.ToLower(name)))
	}
	for _, name := range d.QueryParameters {
		patterns.QueryParameters = append(patterns.QueryParameters, onlyStars.Replace(name))
	}
	return patterns
}

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, name) // asPatterns makes only valid ones
		return matched
	})
}

// of returns the fields to add, given patterns.
func (d *Details) of(request *fasthttp.Request) []event.Field {
	var headers, query pairs
	for name, value := range request.Header.All() {
		if name := strings.ToLower(string(name)); matchesAny(d.Headers, name) && !slices.Contains(credentials, name) {
			headers.add(name, string(value))
		}
	}
	for name, value := range request.URI().QueryArgs().All() {
		if name := string(name); matchesAny(d.QueryParameters, name) {
			query.add(name, string(value))
		}
	}
	var fields []event.Field
	if len(d.Headers) > 0 {
		fields = append(fields, event.Field{Name: "http_headers", Value: headers.object()})
	}
	if len(d.QueryParameters) > 0 {
		fields = append(fields, event.Field{Name: "http_query", Value: query.object()})
	}
	return fields
}

// decodeWithDetails frames the body, and then copies each event with the details added.
func (c *Config) decodeWithDetails(out *intake.FrameWriter, request intake.HTTPRequest) *intake.Refusal {
	scratch := out.Memory.Take(len(request.Body) + len(request.Body)/4)
	if scratch == nil {
		return intake.OverBudget
	}
	defer out.Memory.Free(scratch)
	frames, _, refused := c.decode(scratch.Data, request)
	if refused != nil {
		return refused
	}
	var decoder event.FrameDecoder
	var arena event.Arena
	var fields []event.Field
	var text []byte
	details := c.of(&request.Ctx.Request)
	for rest := event.Freeze(frames); rest != ""; {
		e, after, err := decoder.Next(&arena, rest)
		if err != nil {
			return intake.Refuse(fasthttp.StatusInternalServerError, "internal", "%v; please report this", err)
		}
		fields, rest = withDetails(append(fields[:0], e.Fields()...), details), after
		if text = event.Object(fields).AppendJSON(text[:0]); !out.AddJSON(text) {
			break
		}
		if arena.Used() >= pipeline.BatchBytes {
			arena.Reset()
		}
	}
	return nil
}

// withDetails renames a field of the body that has a detail's name, so that it is neither lost
// nor taken for that.
func withDetails(fields, details []event.Field) []event.Field {
	own := len(fields)
	fields = append(fields, details...)
	has := func(among []event.Field, name string) bool {
		return slices.ContainsFunc(among, func(f event.Field) bool { return f.Name == name })
	}
	for _, detail := range details {
		if !has(fields[:own], detail.Name) {
			continue
		}
		free := detail.Name
		for has(fields, free) {
			free = "body_" + free
		}
		for i := range own {
			if fields[i].Name == detail.Name {
				fields[i].Name = free
			}
		}
	}
	return fields
}
