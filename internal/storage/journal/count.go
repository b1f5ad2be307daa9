package journal

import (
	"weir/pipeline/event"
)

// countFrames returns how many frames start in data, and how far the last reaches beyond it.
// A header that data cuts short is not counted, and gives a negative overhang.
func countFrames(data string) (frames int64, overhang int) {
	at := 0
	for ; at+event.FrameHeaderSize <= len(data); frames++ {
		at += event.FrameSize(data[at:])
	}
	return frames, at - len(data)
}

// Unread counts the events from a record on, less so many of that record's. With an error,
// it returns those before the fault.
func (j *Journal) Unread(position int64, skip int) (events int64, _ error) {
	reader := j.NewReader(position)
	defer reader.Close()
	reader.ReadInParts()
	for end := j.End(); ; {
		record, ok, err := reader.Next(end)
		if !ok {
			return events, err
		}
		part, err := j.Frames(record)
		if record.Start == position && part != "" {
			events -= int64(skip)
		}
		for partEnd := len(record.Data); part != "" && err == nil; {
			frames, overhang := countFrames(part)
			events += frames
			next := partEnd + overhang
			if partEnd == record.Size() || next >= record.Size() {
				break
			}
			part, err = reader.ReadPart(record, next, event.FrameHeaderSize)
			partEnd = next + len(part)
		}
		if err != nil {
			return events, err
		}
	}
}
