package doctor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"golang.org/x/sys/unix"

	"github.com/beckon/beckon/internal/config"
)

func modes(home config.Home) (findings []Finding) {
	for _, path := range []string{string(home), home.Config(), home.Database(), home.Token(), home.Socket()} {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			findings = append(findings, problem("files", err.Error(), "Make "+string(home)+" yours, or set BECKON_HOME."))
		case info.Mode()&0o077 != 0:
			text := fmt.Sprintf("%s is open to other users (mode %04o)", path, info.Mode().Perm())
			findings = append(findings, problem("files", text, "Run `chmod go-rwx "+path+"`."))
		}
	}
	if findings == nil {
		findings = []Finding{{Subject: "files", Text: "closed to other users"}}
	}
	return findings
}

// lowDisk is about what a few of the largest questions take, with the database's log.
const lowDisk = 16 << 20

// disk tries a write, which also meets a quota or a disk that has turned read-only.
func disk(home config.Home) []Finding {
	const fix = "Make room, or make it writable. Until then Beckon can store no question and no answer."
	switch err := tryWrite(string(home)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return []Finding{problem("disk", fmt.Sprintf("cannot write in %s: %v", home, cause(err)), fix)}
	}
	var stat unix.Statfs_t
	if unix.Statfs(string(home), &stat) == nil && stat.Blocks > 0 && stat.Bavail*uint64(stat.Bsize) < lowDisk {
		return []Finding{problem("disk", fmt.Sprintf("only %d KiB are free for %s", stat.Bavail*uint64(stat.Bsize)>>10, home), "Make room before questions are refused.")}
	}
	return nil
}

func tryWrite(dir string) error {
	file, err := os.CreateTemp(dir, "doctor-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(make([]byte, 64<<10))
	return cmp.Or(err, file.Close())
}

// cause leaves out the name of a file that means nothing to the reader.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}
