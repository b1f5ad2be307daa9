package intake

import (
	"context"
	"errors"
	"net"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// What a sender has written and will never send again may still be in the system's buffers when
// the source closes. So it reads on for up to drainTime, and takes drainQuiet of silence for the end.
const drainTime, drainQuiet, drainStep = 5 * time.Second, 250 * time.Millisecond, 20 * time.Millisecond

// drain closes the socket, and stores all that has reached it.
func (l *listener) drain(ctx context.Context) {
	const storeTime, poll = time.Second, 5 * time.Millisecond
	end := time.Now().Add(drainTime)
	ctx, cancel := context.WithDeadline(ctx, end.Add(storeTime))
	defer cancel()
	defer context.AfterFunc(ctx, l.stop)()
	_ = l.socket.SetDeadline(time.Now()) // see lastCall
	l.accepting.Wait()
	_ = l.socket.Close() // before senders are told, or they would connect again
	l.drainEnd.Store(&end)
	// The delay lets a TLS handshake finish.
	l.eachConnection(func(c *net.TCPConn) error { return c.SetReadDeadline(time.Now().Add(drainStep)) })
	for l.served.Load() > 0 && ctx.Err() == nil {
		time.Sleep(poll)
	}
	l.stop()
}

// lastCall empties a socket's queue once a drain has made its deadline pass.
type lastCall struct{ end time.Time }

// continues reports whether to read on after a timeout.
func (c *lastCall) continues(s socket) bool {
	if c.end.IsZero() {
		c.end = time.Now().Add(drainTime / 2)
	}
	return !hasPassed(c.end) && hasInput(s) && s.SetDeadline(time.Now().Add(drainStep)) == nil
}

// hasInput tells a sender's silence from a deadline that passed while this process was not running.
func hasInput(socket syscall.Conn) (ready bool) {
	if raw, err := socket.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { // a closed socket has none
			n, err := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}, 0)
			ready = n > 0 || errors.Is(err, unix.EINTR)
		})
	}
	return ready
}

// store commits frames that no sender will repeat, however long the journal takes to have room.
// It fails only if the listener stops first.
func (l *listener) store(frames []byte, events int) bool {
	const pause = 20 * time.Millisecond
	_, refused := l.commit(frames, events)
	if refused == nil {
		return true
	}
	l.awaitingJournal.Lock()
	defer l.awaitingJournal.Unlock()
	for !l.isStopped() {
		if _, refused = l.commit(frames, events); refused == nil {
			return true
		}
		time.Sleep(pause)
	}
	l.latest.Load().env.Dropped("stopping", events)
	l.logger.Error("the source closed before the journal took its last events; they are lost unless the sender waits for acknowledgements", "events", events)
	return false
}

// awaitJournal keeps a stream from taking memory for input that could not be stored.
func (l *listener) awaitJournal() {
	l.awaitingJournal.Lock()
	defer l.awaitingJournal.Unlock()
}

// warn logs a refusal that the sender cannot be told of, unless one of its kind was just logged.
func (l *listener) warn(sender net.Addr, r *Refusal) {
	const interval = 10 * time.Second
	l.mu.Lock()
	due := time.Since(l.warnedAt[r.Reason]) >= interval
	if due {
		l.warnedAt[r.Reason] = time.Now()
	}
	l.mu.Unlock()
	if due {
		l.logger.Warn("refused input: "+r.Message, "reason", r.Reason, "sender", sender.String())
	}
}
