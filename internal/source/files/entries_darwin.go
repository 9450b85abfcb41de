package files

import (
	"errors"
	"sync"

	"golang.org/x/sys/unix"
)

// watchEntries calls changed when an entry of dir comes or goes, and opens only
// dir itself. fsnotify opens every entry, which in a home directory makes macOS
// ask the person for access to Desktop, Documents and Downloads.
func watchEntries(dir string, changed func()) (stop func(), err error) {
	fd, err := unix.Open(dir, unix.O_EVTONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	queue, err := unix.Kqueue()
	if err != nil {
		return nil, errors.Join(err, unix.Close(fd))
	}
	unix.CloseOnExec(queue)
	_, err = unix.Kevent(queue, []unix.Kevent_t{
		{Ident: uint64(fd), Filter: unix.EVFILT_VNODE, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: unix.NOTE_WRITE | unix.NOTE_DELETE | unix.NOTE_RENAME},
		{Filter: unix.EVFILT_USER, Flags: unix.EV_ADD},
	}, nil, nil)
	if err != nil {
		return nil, errors.Join(err, unix.Close(queue), unix.Close(fd))
	}
	stopped := make(chan struct{})
	go func() {
		for entriesChanged(queue) {
			changed()
		}
		<-stopped // until then, stop may still use the queue
		_, _ = unix.Close(queue), unix.Close(fd)
	}()
	return sync.OnceFunc(func() {
		_, _ = unix.Kevent(queue, []unix.Kevent_t{{Filter: unix.EVFILT_USER, Fflags: unix.NOTE_TRIGGER}}, nil, nil)
		close(stopped)
	}), nil
}

// entriesChanged waits for the next event, and reports false if that is the one to stop.
func entriesChanged(queue int) bool {
	events := make([]unix.Kevent_t, 1)
	for {
		if n, err := unix.Kevent(queue, nil, events, nil); !errors.Is(err, unix.EINTR) {
			return err == nil && n == 1 && events[0].Filter == unix.EVFILT_VNODE
		}
	}
}
