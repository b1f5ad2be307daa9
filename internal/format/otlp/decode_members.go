package otlp

import "weir/pipeline/event"

// member is where an attribute starts in the JSON being written, and where its value does.
type member struct{ start, value int }

// appendName begins a member of an object whose names the sender chose.
func (d *decoder) appendName(dst []byte, name string) []byte {
	start := len(dst)
	dst = append(event.AppendJSONString(append(dst, ','), name), ':')
	d.members = append(d.members, member{start, len(dst)})
	return dst
}

// endMembers is called when dst ends with the members from first on. Of those that share a name,
// which the protocol forbids, it keeps the last.
func (d *decoder) endMembers(dst []byte, first int) []byte {
	members := d.members[first:]
	if d.members = d.members[:first]; len(members) < 2 || !mayRepeat(event.Freeze(dst), members) {
		return dst
	}
	text := string(dst[members[0].start:])
	offset := members[0].start
	last := make(map[string]int, len(members))
	for i, m := range members {
		last[text[m.start-offset:m.value-offset]] = i
	}
	d.report.RepeatedAttributes += len(members) - len(last)
	dst = dst[:offset]
	for i, m := range members {
		end := len(text)
		if i+1 < len(members) {
			end = members[i+1].start - offset
		}
		if last[text[m.start-offset:m.value-offset]] == i {
			dst = append(dst, text[m.start-offset:end]...)
		}
	}
	return dst
}

// mayRepeat is also true of more members than are worth comparing in pairs.
func mayRepeat(text string, members []member) bool {
	const mostCompared = 64
	if len(members) > mostCompared {
		return true
	}
	for i, m := range members {
		for _, before := range members[:i] {
			if before.value-before.start == m.value-m.start && text[before.start:before.value] == text[m.start:m.value] {
				return true
			}
		}
	}
	return false
}
