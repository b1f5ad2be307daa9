package file

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"

	"weir/internal/format/framing"
	"weir/internal/transport/descriptors"
	"weir/pipeline"
	"weir/pipeline/event"
	"weir/sources/file/internal/exclusion"
	"weir/sources/file/internal/follow"
	"weir/sources/internal/relay"
)

// pass is one read of the files. A reload does not start it again.
type pass struct {
	files    []input
	total    int64
	done     atomic.Int64
	finished bool
}

func (*pass) Close() error { return nil }

type source struct {
	*pass
	settings *framing.Settings
	env      pipeline.Env
	// pipes cannot be read from a position, so their reads outlive a reload.
	pipes map[string]*relay.Relay
}

// NewSource implements pipeline.SourceConfig.
func (c *Config) NewSource(env pipeline.Env) (_ pipeline.Source, err error) {
	if c.Follow {
		return c.newFollower(env)
	}
	s, key := &source{settings: c.Framing().ReportingTo(env), env: env, pipes: map[string]*relay.Relay{}}, fmt.Sprintf("file source %s %q %q", env.Node().Name, c.Paths, c.Exclude)
	s.pass, err = pipeline.AcrossReloads(env, key, func() (*pass, error) {
		files, total, err := c.find()
		return &pass{files: files, total: total}, err
	})
	if err != nil {
		return nil, err
	}
	for _, in := range s.files {
		if in.regular {
			continue
		}
		s.pipes[in.path], err = pipeline.AcrossReloads(env, key+in.path, func() (*relay.Relay, error) {
			return relay.New(func(ctx context.Context, emit func(framing.Batch)) error { return s.readPipe(ctx, in.path, emit) }), nil
		})
		if err != nil {
			return nil, err
		}
	}
	return struct {
		pipeline.Source
		pipeline.Progressor
		pipeline.Concatenator
	}{s, s, s}, nil
}

func (c *Config) newFollower(env pipeline.Env) (pipeline.Source, error) {
	if err := c.refuseDirectories(); err != nil {
		return nil, err
	}
	kept, err := pipeline.AcrossReloads(env, "followed files "+env.Node().Name, func() (*follow.Kept, error) { return &follow.Kept{}, nil })
	settings := c.Framing().ReportingTo(env)
	return &follow.Source{
		Globs: c.Paths, Excluded: exclusion.New(c.Exclude), FromEnd: c.Start == atEnd, IgnoreOlder: c.IgnoreOlder,
		Settings: settings, Framing: digestOfSettings(settings), MaxOpen: descriptors.Followed(), Kept: kept, Env: env,
	}, err
}

// Concatenates is false with a pipe, which may never end.
func (s *source) Concatenates() bool { return len(s.files) > 1 && len(s.pipes) == 0 }

func (p *pass) Progress() (done, total int64) { return min(p.done.Load(), p.total), p.total }

// Run implements pipeline.Source.
func (s *source) Run(ctx context.Context, feed pipeline.Feed) error {
	if s.finished {
		feed.ForgetPositionsAtEnd()
		return nil
	}
	for stream := range feed.Positions() {
		if strings.HasPrefix(stream, follow.StreamPrefix) {
			feed.ForgetPosition(stream)
		}
	}
	stored, err := loadPositions(feed.Positions())
	if err != nil {
		return err
	}
	if len(stored.byPath)+len(stored.moved) > 0 {
		s.env.Logger().Info("carrying on from where an unfinished read stopped")
	}
	s.done.Store(0)
	var unreadable error
	for i, in := range s.files {
		if in.regular {
			err = s.readFile(ctx, feed, in, stored)
		} else {
			err = s.pipes[in.path].Run(ctx, feed)
		}
		if ctx.Err() != nil && (err != nil || !in.regular) {
			if !errors.Is(context.Cause(ctx), pipeline.ErrReload) {
				s.env.Logger().Warn("stopped before the end of the input; the next run carries on from here", "file", in.path, "files_unread", len(s.files)-i-1)
			}
			return nil
		} else if err != nil {
			s.env.Logger().Error("a file cannot be read to its end; going on to the next", "file", in.path, "error", err)
			s.env.Count("unreadable_files", 1)
			unreadable = errors.Join(unreadable, fmt.Errorf("%s: %w", in.path, err))
		}
	}
	if unreadable != nil {
		return unreadable // the positions stay, so the next run reads only what is missing
	}
	// Until all is delivered, the next run has only that to finish. After a reload, it drains.
	err = feed.Drain(ctx)
	if cause := context.Cause(ctx); err != nil && errors.Is(cause, pipeline.ErrShutdown) {
		err = feed.Drain(feed.DrainContext())
	}
	if s.finished = err == nil; s.finished {
		feed.ForgetPositionsAtEnd()
	}
	return nil
}

func (s *source) readFile(ctx context.Context, feed pipeline.Feed, in input, stored *positions) error {
	file, err := os.Open(in.path)
	if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	at := stored.claim(in.absolute, file, info.Size())
	if at == nil {
		at = &position{Path: in.absolute, stream: in.absolute + " " + digestOfFile(file, min(info.Size(), sampleSize))}
		if slices.ContainsFunc(stored.moved, func(p *position) bool { return p.Path == in.absolute }) {
			s.env.Logger().Info("the file has been replaced or truncated, so it is read from its beginning", "file", in.path)
		}
	} else if at.Done && at.Read >= info.Size() {
		s.done.Add(info.Size())
		return nil
	}
	if settings := digestOfSettings(s.settings); at.Framing != settings {
		at.Framing, at.Text.Skip = settings, framing.Counts{}
	}
	at.Done = false
	content := newContent(file, info.Size(), &s.done)
	send := func(batch pipeline.Batch) {
		if read := content.offset.Load(); read > at.Read {
			at.Read, at.Digest = read, digestOfFile(file, read)
		}
		batch.Stream, batch.Position = at.stream, at.String()
		feed.Send(batch)
	}
	err = s.settings.Resume(ctx, content, at.Text, &event.Meta{File: in.path}, func(batch framing.Batch) {
		// What follows a stop or a failed read ends in half a line.
		if ctx.Err() == nil && !content.failed.Load() {
			at.Text = batch.Position
			send(relay.BatchOf(feed, batch))
		}
	})
	if err = errors.Join(err, ctx.Err()); err == nil {
		at.Done = true
		send(pipeline.Batch{})
	}
	return err
}

// content is a regular file, as far as it went when it was opened: one that a sink appends to
// would never end.
type content struct {
	*os.File
	section io.ReadSeeker
	offset  atomic.Int64
	failed  atomic.Bool
	// progress follows offset.
	progress *atomic.Int64
}

func newContent(file *os.File, size int64, progress *atomic.Int64) *content {
	if size == 0 { // those under /proc give no size
		return &content{File: file, section: file, progress: progress}
	}
	return &content{File: file, section: io.NewSectionReader(file, 0, size), progress: progress}
}

func (c *content) Read(p []byte) (int, error) {
	n, err := c.section.Read(p)
	c.offset.Add(int64(n))
	c.progress.Add(int64(n))
	c.failed.Store(err != nil && !errors.Is(err, io.EOF))
	return n, err
}

func (c *content) Seek(offset int64, whence int) (int64, error) {
	offset, err := c.section.Seek(offset, whence)
	c.progress.Add(offset - c.offset.Swap(offset))
	return offset, err
}

func (s *source) readPipe(ctx context.Context, path string, emit func(framing.Batch)) error {
	// Opening a named pipe waits for its writer, which a shutdown must not do.
	opened := make(chan error, 1)
	var file *os.File
	go func() {
		var err error
		file, err = os.Open(path)
		opened <- err
	}()
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-opened:
		if err != nil {
			return err
		}
	}
	defer file.Close()
	return s.settings.Read(ctx, file, &event.Meta{File: path}, emit)
}
