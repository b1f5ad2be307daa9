package follow

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"weir/pipeline"
	"weir/sources/file/internal/exclusion"
)

func TestAReusedInodeIsReadFromItsBeginning(t *testing.T) {
	for _, next := range [][]string{numbered("new", 50), {"started", "again"}} {
		bothWays(t, "*.log", func(b *bench) {
			b.append("a.log", "started\n")
			b.start()
			b.expect("started")
		}, func(b *bench) {
			b.must(os.Remove("a.log"))
			awaitNextTimestamp(b)
			b.append("a.log", textOf(next))
		}, func(b *bench) { b.expect(append([]string{"started"}, next...)...) })
	}
}

// awaitNextTimestamp returns once the file system's coarse clock has moved.
func awaitNextTimestamp(b *bench) {
	now := func() time.Time {
		b.must(os.WriteFile("../clock", []byte("tick"), 0o600))
		info, err := os.Stat("../clock")
		b.must(err)
		return info.ModTime()
	}
	for began := now(); now().Sub(began) < 20*time.Millisecond; {
	}
}

func TestARenamedFileIsFollowedUnderAnyName(t *testing.T) {
	bothWays(t, "a.log", func(b *bench) {
		b.append("a.log", "1\n")
		b.start()
		b.expect("1")
	}, func(b *bench) {
		b.must(os.Rename("a.log", "previous"))
		b.append("previous", "2\n")
		b.append("a.log", "3\n")
	}, func(b *bench) {
		b.wait(time.Minute)
		b.append("previous", "4\n")
		b.expect("1", "2", "3", "4")
	})
}

func TestGenerationsThatPassedWhileDownAreReadInOrder(t *testing.T) {
	runBench(t, "a.log", func(b *bench) {
		b.append("a.log-20251230.gz", gzipped("history\n"))
		b.append("a.log-20251231", "more history\n")
		b.append("a.log", "1\n")
		b.start()
		b.expect("1")
		b.crash(0)
		b.compress("a.log-20251231")
		for day, text := range []string{"2\n", "3\n", "4"} {
			rotated := fmt.Sprint("a.log-2026010", day+1)
			b.append("a.log", text)
			b.must(os.Rename("a.log", rotated))
			b.compress(rotated)
		}
		b.append("a.log", "5\n")
		b.start()
		b.expect("1", "2", "3", "4", "5")
		if b.events[3].Meta.File != "a.log" {
			t.Errorf("meta.file is %q", b.events[3].Meta.File)
		}
	})
}

func TestACopyThatLacksTheLastLinesRepeatsNothing(t *testing.T) {
	for _, count := range []int{1, 3000} {
		lines := numbered("old", count)
		bothWays(t, "a.log*", func(b *bench) {
			b.append("a.log", textOf(lines))
			b.append("a.log.1", textOf(lines))
			b.append("a.log", "after the copy\n")
			b.start()
			b.expect(append(lines, "after the copy")...)
		}, func(b *bench) {
			b.must(os.Truncate("a.log", 0))
			b.compress("a.log.1")
			b.append("a.log", "new\n")
		}, func(b *bench) { b.expect(append(lines, "after the copy", "new")...) })
	}
}

func TestAContainersLineIsJoinedAcrossARotation(t *testing.T) {
	const log = "pods/shop_cart-1_0a1b/web/0.log"
	link := "containers/cart-1_shop_web-" + strings.Repeat("ab", 32) + ".log"
	for _, glob := range []string{"pods/*/*/*.log", "containers/*.log"} {
		for undone := range 7 {
			runBench(t, glob, func(b *bench) {
				b.source.Settings.Container = true
				b.append(log, cri("stdout", "P", "first ")+cri("stderr", "F", "error"))
				b.must(os.Mkdir("containers", 0o700))
				b.must(os.Symlink("../"+log, link))
				b.start()
				b.wait(2 * rotationGrace)
				b.crash(0)
				b.append(log, cri("stdout", "P", "second "))
				b.must(os.Rename(log, log+".20260101-000000"))
				b.compress(log + ".20260101-000000")
				b.append(log, cri("stdout", "F", "third"))
				b.start()
				b.crash(undone)
				b.start()
				b.wait(2 * rotationGrace)
				b.expect("error", "first second third")
				if got := b.events[1].Body.String(); !strings.HasSuffix(got, `"stream":"stdout","namespace":"shop","pod":"cart-1","container":"web"}`) {
					t.Errorf("got %s", got)
				}
			})
		}
	}
}

func TestNamesBeforeRotation(t *testing.T) {
	for name, want := range map[string]string{
		"d/a.log.1": "d/a.log", "a.log.12.gz": "a.log", "a.log-20260101": "a.log", "a.log-2026010112.gz": "a.log", "a.log-1767225600": "a.log",
		"server.log.2026-01-01-09": "server.log", "0.log.20260101-120000.tmp": "0.log", "a-2026-01-01T09-00-00.000.log.gz": "a.log", "a.2026-01-01.0.log": "a.log",
		"worker-1.log": "worker-1.log", "worker.1.log": "worker.1.log", "a.log.bak": "a.log.bak", "2026-01-01.log": "2026-01-01.log", "d.1/a": "d.1/a",
	} {
		if got, _ := beforeRotation(name); got != want {
			t.Errorf("%s was %s, and not %s", name, want, got)
		}
	}
}

func TestATruncationInTheMiddleOfAScanRepeatsNothing(t *testing.T) {
	runBench(t, "a.log", func(b *bench) {
		b.append("a.log", "1\n")
		b.start()
		b.crash(0)
		f := b.source.newFollower(b)
		b.must(f.restore(b.Positions()))
		s := f.newScan(f.listFiles())
		s.inspectFiles()
		b.append("a.log.1", "1\n")
		b.must(os.Truncate("a.log", 0))
		s.assign()
		f.close(false)
		b.append("a.log.1.gz", gzipped("1\n"))
		b.start()
		b.expect("1")
	})
}

func TestExcludedFilesAreNotReadButAFollowedOnesRotationsAre(t *testing.T) {
	bothWays(t, "*", func(b *bench) {
		b.source.Excluded = exclusion.New([]string{"*.gz", "debug.log", "audit-*"})
		b.append("a.log.2.gz", gzipped("history\n"))
		b.append("a.log", "1\n")
		b.append("debug.log", "no\n")
		b.start()
		b.expect("1")
	}, func(b *bench) {
		b.append("audit-2026-01-01.log", "no\n")
		b.must(os.Rename("debug.log", "debug.log.1"))
		b.append("a.log", "2\n")
		b.append("a.log.1.gz", gzipped("1\n2\n"))
		b.must(os.Truncate("a.log", 0))
	}, func(b *bench) { b.expect("1", "2") })
}

// rotateWhileHeldUp keeps one rotated file, so all but the last generation are deleted unread.
func rotateWhileHeldUp(b *bench, generations int) (want []string) {
	b.room = make(chan struct{})
	b.start()
	for i := range generations {
		want = append(want, fmt.Sprint("generation ", i))
		b.append("a.log", want[i]+"\n")
		b.wait(2 * rotationGrace)
		b.must(os.Rename("a.log", "a.log.1"))
	}
	b.wait(time.Second)
	return want
}

func TestGenerationsThatAreDeletedWhileThePipelineIsHeldUpAreRead(t *testing.T) {
	for _, reloads := range []bool{false, true} {
		runBench(t, "a.log", func(b *bench) {
			want := rotateWhileHeldUp(b, 5)
			if reloads {
				b.stop(pipeline.ErrReload)
				b.start()
			}
			close(b.room)
			b.expect(want...)
		})
	}
}

func TestDeletedGenerationsThatCannotBeKeptOpenAreCounted(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		runBench(t, "a.log", func(b *bench) {
			b.source.MaxOpen = 3
			want := rotateWhileHeldUp(b, 9)
			if restarts {
				b.stop(pipeline.ErrShutdown)
				b.start()
			}
			close(b.room)
			b.wait(2 * rotationGrace)
			b.stop(pipeline.ErrShutdown)
			if missed := b.counted()["missed_bytes"]; missed == 0 || missed+len(textOf(b.lines())) != len(textOf(want)) {
				t.Errorf("read %q, and missed %d bytes", b.lines(), missed)
			}
		})
	}
}

func TestACopyWithAWorkersNameRepeatsNothing(t *testing.T) {
	bothWays(t, "*.log", func(b *bench) {
		b.append("app.log", "1\n")
		b.start()
	}, func(b *bench) {
		b.append("app.1.log", "1\n")
		b.wait(time.Second)
		b.must(os.Truncate("app.log", 0))
		b.append("app.log", "2\n")
	}, func(b *bench) {
		b.wait(2 * rotationGrace)
		b.expect("1", "2")
	})
}

func TestAFileThatALongerCopyReplacesIsReadOn(t *testing.T) {
	lines := numbered("line", 60)
	bothWays(t, "a.log", func(b *bench) {
		b.append("a.log", textOf(lines[:50]))
		b.start()
	}, func(b *bench) {
		b.append("copy", textOf(lines))
		b.must(os.Rename("copy", "a.log"))
	}, func(b *bench) { b.expect(lines...) })
}

func TestALinksEarlierTargetIsReadToItsEnd(t *testing.T) {
	bothWays(t, "current", func(b *bench) {
		b.append("logs/monday", "1\n")
		b.must(os.Symlink("logs/monday", "current"))
		b.start()
	}, func(b *bench) {
		b.append("logs/monday", "2\n")
		b.append("logs/tuesday", "3\n")
		b.must(os.Remove("current"))
		b.must(os.Symlink("logs/tuesday", "current"))
	}, func(b *bench) { b.expect("1", "2", "3") })
}

func TestACompressionInTheMiddleOfAScanKeepsTheOrder(t *testing.T) {
	runBench(t, "a.log", func(b *bench) {
		b.append("a.log", "1\n")
		b.start()
		b.crash(0)
		b.append("a.log", "2\n")
		b.must(os.Rename("a.log", "a.log.1"))
		b.append("a.log", "3\n")
		f := b.source.newFollower(b)
		b.must(f.restore(b.Positions()))
		s := f.newScan(f.listFiles())
		b.compress("a.log.1")
		s.inspectFiles()
		for s.assign(); len(f.queue) > 0 && f.takeTurn(); {
		}
		f.close(false)
		b.start()
		b.expect("1", "2", "3")
	})
}
