package file

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"weir/internal/format/framing"
)

// sampleSize is how much of each end of what has been read identifies a file.
const sampleSize = 4096

// position is how far one file has been read. As JSON, it is stored in checkpoints.
//
// A file is known by its content, since inodes are reused, and change with a copy or a new
// mount. It is the same file while it still has the bytes that were read.
type position struct {
	Path string `json:"path"`
	// Read is the bytes taken from the file, and Digest that of the first and last of them.
	Read   int64  `json:"read"`
	Digest string `json:"digest"`
	// Framing is a digest of the settings that Text was counted under.
	Framing string           `json:"framing,omitzero"`
	Text    framing.Position `json:"text"`
	Done    bool             `json:"done,omitzero"`

	// stream is its name in the checkpoint, which it keeps if the file is renamed.
	stream string
}

func (p *position) String() string {
	data, _ := json.Marshal(p) // it holds only text and numbers
	return string(data)
}

func digest(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:8])
}

// digestOfFile returns "" if the file has fewer bytes.
func digestOfFile(file io.ReaderAt, read int64) string {
	size := min(read, sampleSize)
	samples := make([]byte, 2*size)
	for i, offset := range []int64{0, read - size} {
		if n, _ := file.ReadAt(samples[int64(i)*size:][:size], offset); int64(n) < size {
			return ""
		}
	}
	return digest(samples)
}

func digestOfSettings(s *framing.Settings) string {
	text := fmt.Append(nil, s.Decoding, " ", s.MaxLineSize, s.MaxDepth, s.MaxFields)
	if !s.Charset.IsUTF8() {
		text = fmt.Append(text, s.Charset)
	}
	if s.Container {
		text = fmt.Append(text, " container")
	}
	if m := s.Multiline; m != nil {
		text = fmt.Append(text, m.Start.String(), m.MaxLines, m.MaxSize)
		if m.End != nil {
			text = fmt.Append(text, " end ", m.End.String())
		}
	}
	return digest(text)
}

func (p *position) isOf(file io.ReaderAt) bool {
	return p.Digest != "" && digestOfFile(file, p.Read) == p.Digest
}

func (p *position) isStillAtItsPath() bool {
	if info, err := os.Stat(p.Path); err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(p.Path)
	if err != nil {
		return false
	}
	defer file.Close()
	return p.isOf(file)
}

// positions are those of an unfinished pass that no file has claimed yet.
type positions struct {
	byPath map[string]*position
	// moved are of files that have been renamed, replaced, truncated or removed.
	moved []*position
}

func loadPositions(stored map[string]string) (*positions, error) {
	all := &positions{byPath: map[string]*position{}}
	for stream, text := range stored {
		p := &position{stream: stream}
		if err := json.Unmarshal([]byte(text), p); err != nil {
			return nil, fmt.Errorf("the stored position of %s cannot be read; run the release that wrote it, or rename the source to start again: %w", stream, err)
		}
		if p.isStillAtItsPath() {
			all.byPath[p.Path] = p
		} else {
			all.moved = append(all.moved, p)
		}
	}
	return all, nil
}

// claim returns where to carry on in a file, or nil if it is new.
func (all *positions) claim(path string, file io.ReaderAt, size int64) *position {
	if p := all.byPath[path]; p != nil && p.isOf(file) {
		return p
	}
	// Different files may well start with the same few lines.
	i := slices.IndexFunc(all.moved, func(p *position) bool {
		return (p.Read == size || p.Read >= sampleSize && p.Read < size) && p.isOf(file)
	})
	if i < 0 {
		return nil
	}
	p := all.moved[i]
	p.Path, all.moved = path, slices.Delete(all.moved, i, i+1)
	return p
}
