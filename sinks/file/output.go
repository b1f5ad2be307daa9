package file

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"weir/internal/storage/disk"
	"weir/pipeline"
)

// output is an open file that only ever ends in a whole line. Pipes and devices
// work too, but can be neither repaired nor synced.
type output struct {
	mu     *sync.Mutex // of the file, under whatever name
	file   *os.File
	info   os.FileInfo
	cached int // bytes written since the page cache was last let go of
}

// opened lets the outputs that reach one file share a lock, so that repairing its last line or
// undoing a write cuts nobody else's.
var opened struct {
	sync.Mutex
	outputs []*output
}

func openOutput(path string) (*output, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && info.Mode().IsRegular() && info.Size() == 0 {
		err = disk.OS{}.SyncDir(filepath.Dir(path))
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	o := &output{mu: new(sync.Mutex), file: file, info: info}
	opened.Lock()
	defer opened.Unlock()
	if i := slices.IndexFunc(opened.outputs, func(other *output) bool { return os.SameFile(other.info, info) }); i >= 0 {
		o.mu = opened.outputs[i].mu
	}
	opened.outputs = append(opened.outputs, o)
	return o, nil
}

// endLastLine removes a last line that is JSON cut short. Any other line that lacks
// its newline is somebody's data, and gets one.
func (o *output) endLastLine() (trimmed int, err error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if !o.info.Mode().IsRegular() {
		return 0, nil
	}
	size, err := o.file.Seek(0, io.SeekEnd)
	if err != nil {
		return 0, err
	}
	var line []byte
	for length := int64(4 << 10); ; length *= 4 {
		tail := make([]byte, min(length, size))
		if _, err := o.file.ReadAt(tail, size-int64(len(tail))); err != nil {
			return 0, err
		}
		newline := bytes.LastIndexByte(tail, '\n')
		if line = tail[newline+1:]; newline >= 0 || length >= size {
			break
		}
	}
	if len(line) == 0 {
		return 0, nil
	}
	// A power cut can leave zeros where the end of the line should be.
	err = json.NewDecoder(bytes.NewReader(bytes.TrimRight(line, "\x00"))).Decode(new(json.RawMessage))
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return len(line), o.file.Truncate(size - int64(len(line)))
	}
	_, err = o.file.WriteString("\n")
	return 0, err
}

// append writes all of lines or, as on a full disk, none.
func (o *output) append(ctx context.Context, lines []byte) error {
	o.mu.Lock()
	defer o.mu.Unlock()
	write := o.write
	if !o.info.Mode().IsRegular() {
		write = o.file.Write
		defer context.AfterFunc(ctx, func() { _ = o.file.SetWriteDeadline(time.Now()) })()
	}
	written, err := write(lines)
	if err == nil || written == 0 {
		return err
	}
	size, undoErr := o.file.Seek(0, io.SeekEnd)
	if undoErr == nil {
		undoErr = o.file.Truncate(size - int64(written))
	}
	if undoErr != nil {
		return pipeline.Fatal(errors.Join(err, undoErr))
	}
	return err
}

func (o *output) sync() error {
	if !o.info.Mode().IsRegular() {
		return nil
	}
	err := o.file.Sync()
	o.mu.Lock()
	defer o.mu.Unlock()
	// A busy output would otherwise fill the page cache at other programs' cost, and
	// writing to pages that were just in use is several times cheaper.
	if o.cached >= 8<<20 {
		o.cached = 0
		uncache(o.file)
	}
	return err
}

func (o *output) Close() error {
	opened.Lock()
	opened.outputs = slices.DeleteFunc(opened.outputs, func(other *output) bool { return other == o })
	opened.Unlock()
	return o.file.Close()
}
