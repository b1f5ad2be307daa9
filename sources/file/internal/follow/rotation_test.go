package follow

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

var seeds = flag.Int("seeds", 25, "how many random histories of rotations to run")

// rotator writes a log and rotates it as logrotate would. Between any two of its steps, the
// source may run, crash or start.
type rotator struct {
	*bench
	random                        *rand.Rand
	copies, appends, compresses   bool
	dated, isContainer, hasTraces bool
	banner                        []string

	writer      *os.File
	generations int
	want        []string
}

func (r *rotator) interleave() {
	switch r.random.IntN(10) {
	case 0:
		r.crash(r.random.IntN(6))
	case 1, 2:
		r.start()
	case 3, 4, 5:
		r.wait(time.Duration(r.random.IntN(300)) * time.Millisecond)
	}
}

// inTwoParts lets the source see the file half written.
func (r *rotator) inTwoParts(to *os.File, text string) {
	cut := r.random.IntN(len(text) + 1)
	for _, part := range []string{text[:cut], text[cut:]} {
		_, err := to.WriteString(part)
		r.must(err)
		r.interleave()
	}
}

func (r *rotator) copyTo(path, text string) {
	file := r.open(path, os.O_EXCL)
	r.inTwoParts(file, text)
	r.must(file.Close())
}

// write cuts each line of a container in two.
func (r *rotator) write(lines []string) {
	var text strings.Builder
	for _, line := range lines {
		if r.hasTraces && r.random.IntN(3) == 0 {
			line += "\n\tat here\n\tat there"
		}
		r.want = append(r.want, line)
		for part := range strings.Lines(line + "\n") {
			if r.isContainer {
				part = cri("stdout", "P", part[:2]) + cri("stdout", "F", part[2:len(part)-1])
				part = strings.ReplaceAll(part, "2026-", fmt.Sprint(2000+r.generations, "-"))
			}
			text.WriteString(part)
		}
	}
	r.inTwoParts(r.writer, text.String())
}

func (r *rotator) writeSome() {
	count := []int{1, 1, 3, 20, 200, 4000}[r.random.IntN(6)]
	r.write(numbered(fmt.Sprint("line ", len(r.want)), count))
}

func (r *rotator) nameOf(age int) string {
	if r.dated {
		return fmt.Sprintf("app.log-202601%02d", r.generations-age+1)
	}
	return fmt.Sprint("app.log.", age)
}

func (r *rotator) rotate() {
	r.generations++
	for age := r.generations; age > 1 && !r.dated; age-- {
		for _, extension := range []string{"", ".gz"} {
			_ = os.Rename(r.nameOf(age-1)+extension, r.nameOf(age)+extension)
		}
	}
	r.interleave()
	if r.copies {
		r.copyTo(r.nameOf(1), r.read("app.log"))
		r.must(r.writer.Truncate(0))
	} else {
		r.must(os.Rename("app.log", r.nameOf(1)))
		r.interleave()
		r.append("app.log", "")
		r.writeSome() // before the writer is told
		r.must(r.writer.Close())
		r.writer = r.open("app.log", os.O_APPEND)
	}
	if r.interleave(); r.compresses {
		r.copyTo(r.nameOf(1)+".gz", gzipped(r.read(r.nameOf(1))))
		r.must(os.Remove(r.nameOf(1)))
	}
	r.write(r.banner)
}

func TestRandomRotationsAndCrashesLoseAndRepeatNothing(t *testing.T) {
	for seed := range *seeds {
		random := rand.New(rand.NewPCG(uint64(seed), 0))
		coin := func() bool { return random.IntN(2) == 0 }
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			runBench(t, []string{"app.log", "app.log*"}[random.IntN(2)], func(b *bench) {
				r := &rotator{bench: b, random: random, copies: coin(), appends: coin(), compresses: coin(), dated: coin(), isContainer: random.IntN(4) == 0, hasTraces: coin()}
				if lines := []int{0, 0, 1, 40}[random.IntN(4)]; !r.isContainer { // whose times tell its files apart
					r.banner = numbered("banner", lines)
				}
				if b.source.Settings.Container = r.isContainer; r.hasTraces {
					b.joinLines(`^\S`)
					b.source.Settings.Multiline.Timeout = 15 * time.Second
				}
				if coin() {
					b.source.MaxOpen = 2
				}
				if r.writer = b.open("app.log", 0); r.appends {
					r.writer = b.open("app.log", os.O_APPEND)
				}
				t.Logf("%v: copies %t, compresses %t, container %t, traces %t", b.source.Globs, r.copies, r.compresses, r.isContainer, r.hasTraces)
				b.start()
				b.crash(0)
				b.history = b.history[len(b.history)-1:]
				r.write(r.banner)
				for range 5 {
					r.writeSome()
					r.writeSome()
					r.rotate()
				}
				r.writeSome()
				b.start()
				b.wait(6 * time.Second)
				if r.hasTraces {
					b.wait(15 * time.Second)
				}
				// Generations that hold only the banner may trade places. And while only rotated names
				// have matched, each may have a writer, so its last event waits for the timeout.
				if len(r.banner) > 0 || r.hasTraces && b.source.Globs[0] == "app.log*" {
					slices.Sort(r.want)
					slices.SortFunc(b.events, compareMessages)
				}
				b.expect(r.want...)
				if b.counted()["missed_bytes"]+b.counted()["vanished_files"] > 0 {
					t.Errorf("text is said to be missed: %v", b.counted())
				}
			})
		})
	}
}
