package summarize

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"weir/internal/match/logpattern"
	"weir/internal/testing/statetest"
	"weir/pipeline/pipelinetest"
)

func TestPathsReferrersAndAgentsAreLearntTogether(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var pages, agents, lines []string
	for range 60 {
		pages = append(pages, fmt.Sprintf("/%s?q=(%s)", madeUpWord(r), madeUpWord(r)))
		agents = append(agents, fmt.Sprintf("%s %s/2.1 (X11)", madeUpWord(r), madeUpWord(r)))
	}
	for len(lines) < 2000 {
		referrer, agent := pick(r, pages...), pick(r, agents...)
		for range 8 { // one visitor loads several pages, and most load the first
			lines = append(lines, fmt.Sprintf(`10.0.0.%d "GET %s HTTP/1.1" 200 %d "https://shop.example%s" "%s"`,
				r.IntN(255), pick(r, pages[0], pick(r, pages...)), 1000+r.IntN(9000), referrer, agent))
		}
	}
	events := pipelinetest.Lines(lines...)
	if got := summarise(t, "interval: 1m", noLevels, events).saving(events); got < 0.95 {
		t.Errorf("%.3f is cut", got)
	}
}

func TestWhatFollowsAQuotedURLIsNoPartOfIt(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for i := range 500 {
		outcome := "fetched"
		if i%100 == 99 {
			outcome = "withheld"
		}
		lines = append(lines, fmt.Sprintf(`note="https://shop.example/%s %s"`, madeUpWord(r), outcome))
	}
	events := pipelinetest.Lines(lines...)
	for _, summary := range summarise(t, "interval: 1m", noLevels, events).summaries {
		if q := queryOf(t, summary); q.Fits(events[498]) && q.Fits(events[499]) {
			t.Errorf("both outcomes fit %s", summary.Body)
		}
	}
}

func TestASlowCounterVariesAndAFewRisingCodesDoNot(t *testing.T) {
	var lines []string
	for i := range 900 {
		lines = append(lines, fmt.Sprintf("epoch %d answer %d", 41+3*(i/30), 1001+i/300))
	}
	var texts []string
	for _, summary := range summarise(t, "interval: 1m", noLevels, pipelinetest.Lines(lines...)).summaries {
		texts = append(texts, logpattern.Text(summary))
	}
	want := []string{"epoch <41..68> answer 1001", "epoch <71..98> answer 1002", "epoch <101..128> answer 1003"}
	if !slices.Equal(texts, want) {
		t.Errorf("the summaries are %q", texts)
	}
}

func TestANewCombinationOfFieldsIsNoNewsAndANewValueIs(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	var lines []string
	for i := range 3000 {
		outcome := "fine"
		if i == 2500 {
			outcome = "withheld"
		}
		lines = append(lines, fmt.Sprintf(`{"msg":"served","app":%q,"zone":%q,"method":%q,"plan":%q,"how":%q}`,
			pick(r, "cart", "auth", "search", "pay"), pick(r, "north", "south", "east"), pick(r, "GET", "PUT", "POST"), pick(r, "free", "pro", "team"), outcome))
	}
	whole := summarise(t, "interval: 1m", noLevels, pipelinetest.Events(t, lines...)).whole
	if len(whole) > 20 || whole[len(whole)-1].Body.String() != lines[2500] {
		t.Errorf("%d events passed whole, the last being %s", len(whole), whole[len(whole)-1].Body)
	}
}

func TestTalliesThatWaitForEvidenceDoNotFillTheWindow(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	w, out, most := statetest.NewBare(t, Type, "interval: 1m", 64<<20).Processor.(*window), &outputs{}, 0
	for kind := range 1200 {
		var lines []string
		for range 20 {
			lines = append(lines, fmt.Sprintf("step%s %d", strings.Repeat(".", kind/40)+strings.Repeat(",", kind%40), r.IntN(900)))
		}
		w.Process(pipelinetest.Lines(lines...), out)
		most = max(most, len(w.tallies))
	}
	if most > 2*fewestToReview {
		t.Errorf("the window held %d tallies for 1200 kinds of line", most)
	}
}
