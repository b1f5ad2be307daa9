package transform

import (
	"log/slog"
	"time"

	"weir/internal/match/expression"
)

const longestLoggedValue = 1000

// logLine never fails an event. It reads the clock, but nothing that is emitted depends on that.
func logLine(logger *slog.Logger, line expression.Template) func(*draft) error {
	var last time.Time
	var skipped int
	return func(d *draft) error {
		if time.Since(last) < time.Second {
			skipped++
			return nil
		}
		text, err := line.RenderEscaped(d.Event, func(value string) (string, error) { return value[:min(len(value), longestLoggedValue)], nil })
		if err != nil {
			text = line.String() + ": " + err.Error()
		}
		logger.Info("logged by a transform", "text", text, "skipped_before", skipped)
		last, skipped = time.Now(), 0
		return nil
	}
}
