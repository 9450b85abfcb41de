package inbox

import (
	"slices"
	"sync"
)

const (
	maxRecent     = 64
	maxRecentSize = 16 << 10
)

// recent keeps the latest changes, so that a reader who is up to date, and the
// answer that soon follows, need not read back what has just been written.
type recent struct {
	mu      sync.Mutex
	after   int64    // it has every change since this revision
	records []Record // in order of revision
}

func (c *recent) add(r Record) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.records = slices.DeleteFunc(c.records, func(old Record) bool { return old.ID == r.ID })
	if r.Size() > maxRecentSize {
		c.after = r.Rev
		return
	}
	if c.records = append(c.records, r.clone()); len(c.records) > maxRecent {
		c.after = max(c.after, c.records[0].Rev)
		c.records = slices.Delete(c.records, 0, 1)
	}
}

// between returns the changes after one revision and up to another, if it has them all.
func (c *recent) between(since, until int64, turns bool) (changes []Record, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if since < c.after {
		return nil, false
	}
	for _, r := range c.records {
		if r.Rev > since && r.Rev <= until && (turns || !r.Kind.Permits().Stop) {
			changes = append(changes, r.clone())
		}
	}
	return changes, true
}

// waiting finds only a record that waits, since any other may have been pruned.
func (c *recent) waiting(fits func(Record) bool) (Record, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	i := slices.IndexFunc(c.records, fits)
	if i < 0 || !c.records[i].State.Waiting() {
		return Record{}, false
	}
	return c.records[i].clone(), true
}

// clone copies all that anyone changes in place.
func (r Record) clone() Record {
	r.Options, r.History = slices.Clone(r.Options), slices.Clone(r.History)
	r.Answer, r.Proposal, r.Copy = clonePointer(r.Answer), clonePointer(r.Proposal), clonePointer(r.Copy)
	if r.Answer != nil {
		r.Answer.Selected = slices.Clone(r.Answer.Selected)
	}
	if r.Copy != nil {
		r.Copy.Given = clonePointer(r.Copy.Given)
	}
	return r
}

func clonePointer[T any](p *T) *T {
	if p == nil {
		return nil
	}
	return new(*p)
}
