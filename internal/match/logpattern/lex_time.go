package logpattern

import "strings"

// lexTime returns the end of a date or a time of day, or else i. digits ends its first number.
func lexTime(text string, i, digits int) int {
	separator := at(text, digits)
	if separator == ':' {
		return lexClock(text, i)
	}
	if separator != '-' && separator != '/' && separator != '.' {
		return i
	}
	width := digits - i
	if width <= 2 && isMonth(text, digits+1) && at(text, digits+4) == separator { // 17/May/2015
		return withClock(text, skipDigits(text, digits+5))
	}
	if width == 8 { // 20171223-22:17:51
		if end := lexClock(text, digits+1); end > digits+1 {
			return end
		}
	}
	second := skipDigits(text, digits+1)
	if second-digits != 3 || width != 2 && width != 4 {
		return i
	}
	end := second
	if at(text, second) == separator {
		end = skipDigits(text, second+1)
	}
	year := ""
	if width == 4 && end-second == 3 {
		year = text[i : i+2]
	} else if width == 2 && end-second == 5 {
		year = text[second+1 : second+3]
	}
	if whole := withClock(text, end); whole > end || year == "19" || year == "20" {
		return whole
	}
	return i
}

// withClock extends a date over the time of day that follows it, if one does.
func withClock(text string, end int) int {
	if strings.IndexByte(" T:_-", at(text, end)) >= 0 {
		if clock := lexClock(text, end+1); clock > end+1 {
			return clock
		}
	}
	return end
}

// lexClock returns the end of 14:07:09.123Z, or else i.
func lexClock(text string, i int) int {
	end := i
	for part := range 3 {
		next := skipDigits(text, end)
		if next == end || next-end > 2 || next-end == 2 && text[end] > '6' || part < 2 && at(text, next) != ':' {
			return i
		}
		end = next + 1
	}
	if end--; end-i < len("14:7:9") && at(text, i-1) != '-' {
		return i
	}
	if at(text, end) == '.' && isDigit(at(text, end+1)) {
		end = skipDigits(text, end+1)
	}
	// Milliseconds, unless more columns follow.
	if c, next := at(text, end), skipDigits(text, end+1); (c == ',' && next-end == 4 || c == ':' && next > end+1 && next-end <= 4) &&
		strings.IndexByte(" ]|", at(text, next)) >= 0 {
		end = next
	}
	if at(text, end) == 'Z' {
		end++
	}
	return end
}

// lexNamedTime returns the end of a time that starts with a day's or a month's name, or else i.
func lexNamedTime(text string, i int) int {
	if isWeekday(text[i : i+3]) {
		next := i + 3
		if at(text, next) == ',' {
			next++
		}
		if next = skipSpace(text, next); isMonth(text, next) {
			return max(lexNamedTime(text, next), next+3)
		} else if isDigit(at(text, next)) {
			return i + 3
		}
	} else if day := skipSpace(text, i+3); isMonth(text, i) && isDigit(at(text, day)) {
		if end := skipDigits(text, day); end-day <= 2 || end-day == 4 {
			return withClock(text, end)
		}
	}
	return i
}

func isWeekday(word string) bool {
	switch word {
	case "Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun":
		return true
	default:
		return false
	}
}

func isMonth(text string, i int) bool {
	switch text[min(i, len(text)):min(i+3, len(text))] {
	case "Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec":
		return true
	default:
		return false
	}
}

// standsForNoTime is true of the dates that programs print for an unset one.
func standsForNoTime(date string) bool {
	return strings.HasPrefix(date, "000") || strings.HasPrefix(date, "1970-01-01")
}

// mayBeDuration is true of a clock in its first hour, such as 00:00:01.250.
func mayBeDuration(clock string) bool {
	return (strings.HasPrefix(clock, "00:") || strings.HasPrefix(clock, "0:")) && strings.Count(clock, ":") == 2 && isDigit(clock[len(clock)-1])
}

func isMinutesAndSeconds(text string, i int) bool {
	return at(text, i-1) == ' ' && skipDigits(text, i) == i+2 && at(text, i+2) == ':' && skipDigits(text, i+3) == i+5 &&
		text[i] < '6' && text[i+3] < '6' && at(text, i+5) <= ' '
}

// isMinutesThenSeconds is true of what follows the 1 in 1m12.5s.
func isMinutesThenSeconds(text string, i int) bool {
	end := skipDigits(text, i+1)
	return at(text, i) == 'm' && end > i+1 && at(text, end) == '.' && at(text, skipDigits(text, end+1)) == 's'
}
