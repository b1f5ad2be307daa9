package summarize

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"

	"weir/pipeline/event"
	"weir/pipeline/pipelinetest"
)

// layout is a made-up way of writing a log. One of its columns is the outcome. Its words are
// made up too, so that no list can know them.
type layout struct {
	r       *rand.Rand
	style   int
	prefix  string
	names   []string
	columns []func(i int) string
	// outcome is an index of columns, and failure what a failed event has there.
	outcome int
	failure func() string
	// isLikeAName is set if only how often it comes tells the failure from the usual values.
	isLikeAName bool
}

// An outcome may take several columns, or none.
const nextColumn, noColumn = "\x00", "\x01"

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func madeUpWord(r *rand.Rand) string {
	word := make([]byte, 0, 8)
	for range 2 + r.IntN(3) {
		word = append(word, "ghjklmnpqvwz"[r.IntN(12)], "aiou"[r.IntN(4)])
	}
	return string(word)
}

func newLayout(seed uint64) *layout {
	r := rand.New(rand.NewPCG(seed, 7))
	l := &layout{r: r, style: r.IntN(7)}
	l.prefix = pick(r, "", "", "@ stdout F ", "<14>1 @ web app 812 - - ", "Jan  1 10:00:00 host app[812]: ")
	oneOf := func(values ...string) func(int) string { return func(int) string { return pick(r, values...) } }
	word, users := madeUpWord(r), make([]string, 500)
	for i := range users {
		users[i] = madeUpWord(r)
	}
	timeLayout := pick(r, time.RFC3339Nano, time.DateTime, "02/Jan/2006:15:04:05", time.StampMilli, "2006/01/02 15:04:05.000")
	varying := []func(int) string{
		func(i int) string { return timeOfLine(i).Format(timeLayout) },
		func(i int) string { return strconv.Itoa(10000 + i) },
		func(int) string { return strconv.Itoa(1 + r.IntN(300)) },
		func(int) string { return strconv.Itoa(r.IntN(1e6)) },
		func(int) string { return fmt.Sprintf("%.3f", r.ExpFloat64()) },
		func(int) string { return fmt.Sprintf("%dms", 1+r.IntN(90)) },
		func(int) string { return fmt.Sprintf("%016x", r.Uint64()) },
		func(int) string { return fmt.Sprintf("10.0.%d.%d", r.IntN(9), r.IntN(255)) },
		func(int) string { return fmt.Sprintf("/%s/%d", word, r.IntN(9999)) },
		func(int) string { return fmt.Sprintf("worker-%d", r.IntN(16)) },
		oneOf(users...),
		oneOf(madeUpWord(r), madeUpWord(r), madeUpWord(r)),
	}
	r.Shuffle(len(varying), func(i, j int) { varying[i], varying[j] = varying[j], varying[i] })
	l.columns = varying[:1+r.IntN(6)]
	for range r.IntN(4) { // with none, the message is thin
		l.columns = append(l.columns, oneOf(madeUpWord(r)))
	}
	r.Shuffle(len(l.columns), func(i, j int) { l.columns[i], l.columns[j] = l.columns[j], l.columns[i] })
	usual, failure := l.chooseOutcome(oneOf, users[:40])
	l.outcome, l.failure = r.IntN(len(l.columns)+1), func() string { return failure(0) }
	l.columns = slices.Insert(l.columns, l.outcome, usual)
	for i := range l.columns {
		l.names = append(l.names, madeUpWord(r)+string(rune('g'+i)))
	}
	return l
}

func (l *layout) chooseOutcome(oneOf func(...string) func(int) string, names []string) (usual, failure func(int) string) {
	r := l.r
	between := func(format string, least, greatest int) func(int) string {
		return func(int) string { return fmt.Sprintf(format, least+r.IntN(greatest-least)) }
	}
	formatted := func(format string, value func(int) string) func(int) string {
		return func(i int) string { return fmt.Sprintf(format, value(i)) }
	}
	// two gives a whole and a part of it, in either order, as one column or as two.
	format := pick(r, "%d/%d", "%d"+nextColumn+"%d", "%[2]d"+nextColumn+"%[1]d", "%d"+strings.Repeat(nextColumn+"0.5", 1+r.IntN(5))+nextColumn+"%d")
	two := func(greatest int, part func(whole int) int) func(int) string {
		return func(int) string {
			whole := 3 + r.IntN(greatest)
			return fmt.Sprintf(format, part(whole), whole)
		}
	}
	all, some := func(n int) int { return n }, func(n int) int { return 1 + r.IntN(n-1) }
	id := func(int) string { return fmt.Sprintf("a%011x", r.Uint64()>>20) }
	stranger := "x" + madeUpWord(r)[1:]
	manyForms := func(int) string {
		name := pick(r, names...) + "-" + pick(r, names...)
		for range r.IntN(4) {
			name += pick(r, "-", ".") + pick(r, names...)
		}
		return name
	}
	inDirectory := func(directory string) func(int) string {
		return func(i int) string { return "/home/" + pick(r, names...) + "/" + directory + "/" + manyForms(i) }
	}
	pair := pick(r,
		// A limit, or a number beyond a gap.
		[2]func(int) string{between("%d%%", 40, 91), oneOf("100%")},
		[2]func(int) string{between("%d", 20, 100), oneOf("100")},
		[2]func(int) string{between("%d", 10, 86), between("%d", 96, 100)},
		[2]func(int) string{between("%d", 90, 180), between("%d", 240, 256)},
		[2]func(int) string{between("%d", 60, 99), between("%d", 20, 30)},
		[2]func(int) string{between("%d/64", 10, 64), oneOf("64/64")},
		[2]func(int) string{between("%d", 5, 80), between("-%d", 5, 80)},
		// Two values that go together.
		[2]func(int) string{two(8, all), two(8, some)},
		[2]func(int) string{two(900, all), two(900, func(n int) int { return n - 1 })},
		[2]func(int) string{two(900, some), two(900, func(n int) int { return n + 1 + r.IntN(9) })},
		[2]func(int) string{func(i int) string { return fmt.Sprintf("%s%s%[1]s", id(i), nextColumn) }, func(i int) string { return id(i) + nextColumn + id(i) }},
		// A stranger among many names or identifiers.
		[2]func(int) string{oneOf(names...), oneOf(stranger)},
		[2]func(int) string{formatted("/in/%s/new", oneOf(names...)), oneOf("/in/" + stranger + "/new")},
		[2]func(int) string{formatted("/in/%s/new", oneOf(names...)), formatted("/in/%s/"+stranger, oneOf(names...))},
		[2]func(int) string{id, oneOf(stranger, "null", `""`, "a1b2c3", "000000000000")},
		[2]func(int) string{formatted("%s.in.example", oneOf(names...)), formatted("%s."+stranger+".example", oneOf(names...))},
		[2]func(int) string{between("10.0.3.%d", 1, 255), oneOf("127.0.0.1")},
		// A part of a name that has many forms.
		[2]func(int) string{formatted("/out/new/%s", manyForms), formatted("/out/"+stranger+"/%s", manyForms)},
		[2]func(int) string{inDirectory("new"), inDirectory(stranger)},
		[2]func(int) string{formatted("s3://lake/%s", manyForms), formatted("s3://"+stranger+"/%s", manyForms)},
		[2]func(int) string{formatted("/out/%s.csv", manyForms), formatted("/out/%s."+stranger, manyForms)},
		[2]func(int) string{formatted("/pay/%s?a=ok&b=1", manyForms), formatted("/pay/%s?a="+stranger+"&b=1", manyForms)},
		[2]func(int) string{formatted("live-%s", manyForms), formatted(stranger+"-%s", manyForms)},
		[2]func(int) string{formatted("%s-live", manyForms), formatted("%s-"+stranger, manyForms)},
		[2]func(int) string{manyForms, formatted("%s-"+stranger, manyForms)},
		// Another structure.
		[2]func(int) string{id, oneOf(noColumn)},
		[2]func(int) string{oneOf(noColumn), between("%d", 1, 9)},
		[2]func(int) string{oneOf("[]"), between("[%d]", 1, 9)},
		[2]func(int) string{oneOf(`[{"a":7},{"a":7}]`), oneOf(`[{"a":7},{"a":9}]`)},
		// A code.
		[2]func(int) string{oneOf("200"), oneOf("503")},
		[2]func(int) string{oneOf("200", "201", "204", "206", "301", "302", "304", "307"), oneOf("403", "429")},
		[2]func(int) string{oneOf("0"), between("%d", 1, 255)},
		[2]func(int) string{oneOf("0", "1", "3"), oneOf("2")},
		[2]func(int) string{oneOf("20000", "20001", "20400"), oneOf("20013")},
		[2]func(int) string{oneOf("0x00000000"), oneOf("0x80070005")},
		[2]func(int) string{oneOf("2.0.0"), oneOf("5.1.1")},
		[2]func(int) string{oneOf("true"), oneOf("false")},
		[2]func(int) string{oneOf(madeUpWord(r), madeUpWord(r)), oneOf("x" + madeUpWord(r))},
		[2]func(int) string{between("K%d", 1000, 9999), between("Q%d", 1000, 9999)},
		[2]func(int) string{oneOf("ZX-6-302013"), oneOf("ZX-2-302013")},
		[2]func(int) string{oneOf("+"), oneOf("!")},
		[2]func(int) string{oneOf(""), oneOf(madeUpWord(r))},
		[2]func(int) string{between("%d", 100, 9000), oneOf("-1")},
		[2]func(int) string{between("%d", 5, 80), between("%d", 30000, 31000)},
	)
	l.isLikeAName = strings.Contains(pair[1](0), stranger)
	return pair[0], pair[1]
}

func timeOfLine(i int) time.Time {
	return pipelinetest.Epoch.Add(time.Duration(i) * 17 * time.Millisecond)
}

func (l *layout) event(i int, fails bool) event.Event {
	var values []string
	var fields []event.Field
	for c, column := range l.columns {
		text := column(i)
		if fails && c == l.outcome {
			text = l.failure()
		}
		for n, value := range strings.Split(text, nextColumn) {
			if value == noColumn {
				continue
			}
			name := l.names[c] + strings.Repeat("z", n)
			typed, err := event.ParseJSON(value)
			if err != nil {
				typed = event.String(value)
			}
			if l.style == 3 {
				value = name + "=" + value
			}
			values, fields = append(values, value), append(fields, event.Field{Name: name, Value: typed})
		}
	}
	text := strings.Join(values, []string{" ", " | ", ";", " ", "", "", ""}[l.style])
	switch l.style {
	case 4: // JSON that is still text
		text = event.Object(fields).String()
	case 5:
		return event.Event{Time: timeOfLine(i).UnixNano(), Body: event.Object(append(fields, event.Field{Name: "msg", Value: event.String("")}))}
	case 6:
		return event.Event{Time: timeOfLine(i).UnixNano(), Body: event.Object([]event.Field{
			{Name: "message", Value: event.String("done")}, {Name: "data", Value: event.Object(fields)},
		})}
	}
	e := pipelinetest.Lines(strings.Replace(l.prefix, "@", timeOfLine(i).Format(time.RFC3339Nano), 1) + text)[0]
	e.Time = timeOfLine(i).UnixNano()
	return e
}
