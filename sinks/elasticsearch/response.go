package elasticsearch

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"weir/internal/transport/httpsend"
	"weir/pipeline"
)

// maxResponse leaves room for a long error about every document of a request.
const maxResponse = 64 << 20

// result is what became of one item.
type result struct {
	Status int
	Error  *failure
}

type failure struct {
	Type, Reason string
	CausedBy     *failure `json:"caused_by"`
}

func (r result) String() string {
	var causes []string
	for f := r.Error; f != nil; f = f.CausedBy {
		causes = append(causes, f.Type+": "+f.Reason)
	}
	return fmt.Sprint(r.Status, " ", strings.Join(causes, "; "))
}

// isStored includes the deletion of a document that is not there, which is 404 with no error.
func (r result) isStored() bool {
	return r.Error == nil && (r.Status/100 == 2 || r.Status == http.StatusNotFound)
}

// blamesDocument reports whether the mappings refuse the document, whatever else is sent.
func (r result) blamesDocument() bool {
	return r.Status == http.StatusBadRequest && r.Error != nil &&
		(strings.HasSuffix(r.Error.Type, "parsing_exception") || strings.Contains(r.Error.Type, "mapping") || strings.HasPrefix(r.Error.Type, "mapper"))
}

// readResults returns nil if every item is stored.
func (s *sink) readResults(response httpsend.Response, items int) ([]result, error) {
	if bytes.HasPrefix(response.Body, []byte(`{"errors":false`)) {
		return nil, nil
	}
	if response.Truncated && len(response.Body) == maxResponse {
		return nil, pipeline.Reject("too_large", fmt.Errorf("%s answered with more than %d bytes", s.request.URL, maxResponse))
	} else if response.Truncated {
		return nil, fmt.Errorf("the answer from %s was cut short", s.request.URL)
	}
	var reply struct {
		Errors *bool
		// Each has one member, named after its action.
		Items []struct{ Create, Index, Delete result }
	}
	if err := json.Unmarshal(response.Body, &reply); err != nil || reply.Errors == nil || *reply.Errors && len(reply.Items) != items {
		return nil, pipeline.Denied(fmt.Errorf("%s answered %d, but not as the bulk API does: %s; check the address",
			s.request.URL, response.Status, s.Client.Excerpt(s.request, string(response.Body[:min(len(response.Body), 4096)]))))
	}
	if !*reply.Errors {
		return nil, nil
	}
	results := make([]result, items)
	for i, item := range reply.Items {
		results[i] = cmp.Or(item.Create, item.Index, item.Delete)
	}
	return results, nil
}

// settle returns an error if it leaves items to be sent again.
func (s *sink) settle(payload pipeline.Payload, response httpsend.Response, began time.Time) error {
	results, err := s.readResults(response, len(payload.Events()))
	if err != nil {
		return err
	}
	othersStored := slices.ContainsFunc(results, result.isStored)
	if results == nil || othersStored {
		s.refusals.Accepted(began)
	}
	var delivered []int
	var duplicates int
	var unsettled *result
	var class pipeline.ErrorClass
	for i, r := range results {
		if duplicate := r.Status == http.StatusConflict && !s.cfg.replaces(); duplicate || r.isStored() {
			if duplicate {
				duplicates++
			}
			// A resent item would replace those after it, unless they follow it again.
			if unsettled == nil || !s.cfg.replaces() {
				delivered = append(delivered, i)
			}
		} else if own := s.classify(r, payload.Item(i), othersStored); own == pipeline.ClassRejected {
			payload.Reject(i, "refused", s.Client.Refusal(s.request, r.String()))
		} else if unsettled == nil || own == pipeline.ClassTemporary { // no item is blamed during an overload
			unsettled, class = &results[i], own
		}
	}
	s.noteDuplicates(duplicates)
	if unsettled == nil {
		return nil
	}
	for _, i := range delivered {
		payload.Delivered(i)
	}
	return withClass(class, s.Client.Refusal(s.request, unsettled.String()))
}

func (s *sink) classify(r result, item []byte, othersStored bool) pipeline.ErrorClass {
	_, oneIndex := s.cfg.Index.Constant()
	switch {
	case r.blamesDocument():
		return pipeline.ClassRejected
	case r.Status == http.StatusInternalServerError: // as when an ingest pipeline fails
		return pipeline.ClassSuspect
	case r.Status == http.StatusTooManyRequests || r.Status == http.StatusConflict || r.Status == http.StatusRequestTimeout || r.Status/100 != 4:
		return pipeline.ClassTemporary
	case r.Status != http.StatusBadRequest && oneIndex: // it is missing, forbidden or blocked
		return pipeline.ClassDenied
	case !oneIndex && s.refusals.Blames(indexOf(item), othersStored), othersStored:
		return pipeline.ClassRejected
	default:
		return pipeline.ClassRefused
	}
}

func withClass(class pipeline.ErrorClass, cause error) error {
	switch class {
	case pipeline.ClassDenied:
		return pipeline.Denied(fmt.Errorf("%w; check the index, and the permissions on it", cause))
	case pipeline.ClassRefused:
		return pipeline.Refused("refused", cause)
	case pipeline.ClassSuspect:
		return pipeline.Suspect(cause)
	default:
		return cause
	}
}

// noteDuplicates has a notice for the user's own IDs, which may be shared by documents that differ.
func (s *sink) noteDuplicates(n int) {
	if n == 0 {
		return
	}
	if s.env.Count("already_stored", n); !s.cfg.ID.IsZero() {
		s.env.Notice("id", "some events were not written, because a document with their `id` exists; that is right after a retry or a crash, "+
			"but if different events share an ID, make it unique, or set `action: index` to keep the last")
	}
}
