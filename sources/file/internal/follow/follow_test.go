package follow

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"weir/pipeline"
	"weir/pipeline/event"
)

func cri(output, flag, text string) string {
	return fmt.Sprintf("2026-01-01T00:00:00.5Z %s %s %s\n", output, flag, text)
}

func compareMessages(a, b event.Event) int {
	return strings.Compare(a.Fields()[0].Value.Str(), b.Fields()[0].Value.Str())
}

// bothWays runs a test with the source running through change, and with it down.
func bothWays(t *testing.T, glob string, before, change, after func(b *bench)) {
	t.Helper()
	for _, down := range []bool{false, true} {
		t.Run(fmt.Sprint("down=", down), func(t *testing.T) {
			runBench(t, glob, func(b *bench) {
				if before(b); down {
					b.crash(0)
				}
				change(b)
				b.start()
				after(b)
			})
		})
	}
}

func TestNewFilesAreFoundHoweverShort(t *testing.T) {
	runBench(t, "logs/**/*.log", func(b *bench) {
		if b.start(); !strings.Contains(b.notice("unmatched"), "no file matches logs/**/*.log") {
			t.Errorf("the notice is %q", b.notice("unmatched"))
		}
		b.append("logs/a/b/c.log", "1\n")
		b.append("logs/other.txt", "no\n")
		b.expect("1")
		b.append("logs/d.log", "")
		b.expect("1")
		b.append("logs/d.log", "2\n")
		if b.expect("1", "2"); b.notice("unmatched") != "" || b.events[1].Meta.File != "logs/d.log" {
			t.Errorf("the notice is %q, and the file %q", b.notice("unmatched"), b.events[1].Meta.File)
		}
	})
}

func TestAHalfWrittenLineWaitsForItsEnd(t *testing.T) {
	bothWays(t, "a.log", func(b *bench) {
		b.append("a.log", "one\ntw")
		b.start()
		b.wait(time.Minute)
		if b.expect("one"); !strings.Contains(b.notice("half_line"), "a.log ends in text with no line feed") {
			b.t.Errorf("the notice is %q", b.notice("half_line"))
		}
	}, func(b *bench) { b.append("a.log", "o\r\nthr") }, func(b *bench) {
		b.expect("one", "two")
		b.must(os.Rename("a.log", "a.log.1"))
		b.wait(time.Minute)
		b.append("a.log.1", "ee")
		b.append("a.log", "four\n")
		b.wait(rotationGrace)
		b.expect("one", "two", "four", "three")
	})
}

func TestFilesWithTheSameStartAreEachRead(t *testing.T) {
	banner := numbered("banner", 100)
	bothWays(t, "*.log", func(b *bench) {
		b.append("app-1.log", textOf(banner))
		b.append("app-2.log", textOf(banner))
		b.start()
		b.expect(slices.Concat(banner, banner)...)
	}, func(b *bench) {
		b.append("app-2.log", "two\n")
		b.append("other.log", textOf(banner))
	}, func(b *bench) {
		b.wait(time.Second)
		if got := b.lines(); len(got) != 3*len(banner)+1 || !slices.Contains(got, "two") {
			t.Errorf("got %d lines", len(got))
		}
	})
}

func TestNULsBeforeAndAfterTheTextAreNotRead(t *testing.T) {
	runBench(t, "a.log", func(b *bench) {
		writer := b.open("a.log", 0)
		fmt.Fprint(writer, textOf(numbered("old", 100)))
		b.start()
		b.must(writer.Truncate(0))
		fmt.Fprint(writer, "a\x00b\n")
		b.must(writer.Truncate(1 << 20))
		b.expect(append(numbered("old", 100), "a\x00b")...)
		fmt.Fprint(writer, textOf(numbered("new", 10)))
		b.expect(slices.Concat(numbered("old", 100), []string{"a\x00b"}, numbered("new", 10))...)
	})
}

func TestStartingAtTheEnd(t *testing.T) {
	runBench(t, "*.log", func(b *bench) {
		b.source.FromEnd = true
		b.append("a.log", "old\nhal")
		b.append("z.log", gzipped("old\n"))
		b.append("b.txt", "old\n")
		b.start()
		b.append("a.log", "f\n")
		b.expect("half")
		b.crash(0)
		b.append("c.log", "while down\n")
		b.source.Globs = append(b.source.Globs, "*.txt")
		b.start()
		b.expect("half", "while down")
	})
}

func TestOldFilesAreSkippedOnlyAtTheFirstStart(t *testing.T) {
	runBench(t, "*.log", func(b *bench) {
		writeAged := func(path, text string, age time.Duration) {
			b.append(path, text)
			b.must(os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		}
		b.source.IgnoreOlder = time.Hour
		writeAged("old.log", "skipped\n", 61*time.Minute)
		writeAged("recent.log", "recent\n", 59*time.Minute)
		b.start()
		b.expect("recent")
		b.append("old.log", "woken\n")
		b.expect("recent", "woken")
		b.crash(0)
		writeAged("later.log", "while down\n", 2*time.Hour)
		b.start()
		b.expect("recent", "woken", "while down")
	})
}

func TestADeletedFileIsReadToItsEndThroughAReloadAndThenForgotten(t *testing.T) {
	runBench(t, "*.log", func(b *bench) {
		writer := b.open("a.log", 0)
		fmt.Fprintln(writer, "1")
		b.start()
		b.must(os.Remove("a.log"))
		b.stop(pipeline.ErrReload)
		fmt.Fprint(writer, "2\n3")
		b.start()
		b.wait(rotationGrace)
		b.expect("1", "2", "3")
		if b.wait(forgetAfter + time.Second); len(b.Positions()) != 1 {
			t.Errorf("the positions are %v", b.Positions())
		}
	})
}

func TestWhatIsRemovedUnreadIsReported(t *testing.T) {
	runBench(t, "a.log", func(b *bench) {
		b.append("a.log", "1\n2\n")
		b.start()
		b.crash(len(b.history) - 3) // to just after the first scan
		b.must(os.Remove("a.log"))
		b.start()
		b.stop(pipeline.ErrShutdown) // before it has given up on a copy
		b.start()
		b.wait(rotationGrace)
		if b.expect(); b.counted()["missed_bytes"] != 4 || !strings.Contains(b.notice("missed"), "a.log") {
			t.Errorf("counted %v, with the notice %q", b.counted(), b.notice("missed"))
		}
	})
}

func TestAFileThatGoesWhileWeirIsDownIsReportedOnce(t *testing.T) {
	runBench(t, "a.log", func(b *bench) {
		b.append("a.log", "1\n")
		b.start()
		b.must(os.Rename("a.log", "a.log.1"))
		b.append("a.log", "2\n")
		b.expect("1", "2")
		b.stop(pipeline.ErrShutdown)
		b.append("a.log", "lost\n")
		b.must(os.Remove("a.log"))
		b.must(os.Remove("a.log.1")) // which its writer had left
		b.append("a.log", "3\n")
		for _, running := range []time.Duration{time.Second, 2 * rotationGrace, 2 * rotationGrace} {
			b.start()
			b.wait(running)
			b.stop(pipeline.ErrShutdown)
		}
		if b.expect("1", "2", "3"); b.counted()["vanished_files"] != 1 || b.notice("vanished") == "" {
			t.Errorf("counted %v, with the notices %q", b.counted(), b.notices)
		}
	})
}

func TestOnlyAFileThatGoesWhileItIsClosedIsReported(t *testing.T) {
	runBench(t, "*.log", func(b *bench) {
		b.source.MaxOpen = 1
		b.append("a.log", "1\n")
		b.start()
		b.append("b.log", "2\n")
		b.wait(time.Second)
		b.expect("1", "2")
		for want, name := range []string{"b.log", "a.log"} {
			b.must(os.Remove(name))
			b.wait(4 * rotationGrace)
			if b.expect("1", "2"); b.counted()["vanished_files"] != want {
				t.Errorf("after %s, counted %v", name, b.counted())
			}
		}
	})
}

func TestABadFileGetsANoticeAndStopsNoOther(t *testing.T) {
	runBench(t, "*", func(b *bench) {
		torn := gzipped("1\n")
		b.append("a.gz", torn[:len(torn)-2])
		b.append("b.zst", "noise\n")
		b.append("c.log", "2\n")
		b.start()
		b.wait(3 * rotationGrace)
		b.expect("2", "1")
		if !strings.Contains(b.notice("damaged"), "a.gz") || !strings.Contains(b.notice("unreadable"), "b.zst") {
			t.Errorf("the notices are %q", b.notices)
		}
	})
}

func TestAnOpenEventEndsAtTheTimeoutAndNotAtARestart(t *testing.T) {
	runBench(t, "a.log", func(b *bench) {
		b.joinLines(`^\S`)
		b.append("a.log", "one\ntwo\n a\n")
		b.start()
		b.expect("one")
		b.crash(0)
		b.append("a.log", " b\n")
		b.start()
		b.wait(time.Second)
		b.expect("one", "two\n a\n b")
		b.crash(1)
		b.append("a.log", " late\n")
		b.start()
		b.wait(time.Second)
		b.expect("one", "two\n a\n b", " late")
	})
}

func TestConvertedTextResumesInMidCharacter(t *testing.T) {
	for _, c := range []struct {
		charset string
		order   unicode.Endianness
		mark    unicode.BOMPolicy
	}{{"utf-8", unicode.LittleEndian, unicode.UseBOM}, {"utf-16le", unicode.LittleEndian, unicode.IgnoreBOM}, {"utf-16be", unicode.BigEndian, unicode.IgnoreBOM}} {
		runBench(t, "a.log", func(b *bench) {
			b.must(b.source.Settings.Charset.UnmarshalText([]byte(c.charset)))
			text, _ := unicode.UTF16(c.order, c.mark).NewEncoder().String("a\r\n一😀\nб\n")
			for i := range len(text) {
				b.append("a.log", text[i:i+1])
				b.start()
				if b.wait(time.Second); i%3 == 0 {
					b.crash(i % 2)
				}
			}
			b.start()
			b.expect("a", "一😀", "б")
		})
	}
}

func TestMoreFilesThanMayBeOpen(t *testing.T) {
	runBench(t, "*.log", func(b *bench) {
		b.source.MaxOpen = 3
		for round := range 3 {
			for i := range 20 {
				b.append(fmt.Sprint(i, ".log"), "line\n")
			}
			b.start()
			b.expect(slices.Repeat([]string{"line"}, 20*(round+1))...)
		}
	})
}

func TestAnEmptyFileAmongManyNeedsNoScan(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("only inotify reports the write")
	}
	runBench(t, "*.log", func(b *bench) {
		for i := range 4 * int(tick/promptedSpacing) / 3 {
			b.must(os.WriteFile(fmt.Sprint(i, ".log"), nil, 0o600))
		}
		b.start()
		b.append("7.log", "line\n")
		if b.wait(tick); len(b.lines()) != 1 {
			t.Errorf("got %q", b.lines())
		}
	})
}

func TestWorkersWithTheSameTextAreEachRead(t *testing.T) {
	runBench(t, "*.log", func(b *bench) {
		b.append("app.log", "up\n")
		b.append("app-2.log", "up\n")
		b.start()
		b.expect("up", "up")
		b.append("app.3.log", "up\n")
		b.wait(rotationGrace + time.Second)
		b.expect("up", "up", "up")
	})
	bothWays(t, "*.log", func(b *bench) {
		b.append("app.log", "up\n")
		b.start()
	}, func(b *bench) {
		b.append("app-2.log", "up\nand more\n")
		b.must(os.Remove("app.log"))
	}, func(b *bench) { b.expect("up", "up", "and more") })
}
