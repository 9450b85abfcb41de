package inbox

import "context"

const (
	// historyQuota is how much settled history one enrolled machine may keep here. Its oldest goes first.
	historyQuota = 128 << 20
	// recordWeight is what a record counts for beside its bytes, so that small ones are bounded too.
	recordWeight = 4 << 10
	// trimAfter spreads the cost of adding a history up.
	trimAfter = historyQuota / 64
)

// weigh notes the growth of an enrolled machine's history. The caller holds the mutex.
func (in *Inbox) weigh(r Record) {
	if r.Holder == "" || r.State.Waiting() {
		return
	}
	if in.grown[r.Holder] += r.Size() + recordWeight; in.grown[r.Holder] >= trimAfter {
		in.ring()
	}
}

func (in *Inbox) trim(ctx context.Context) error {
	for holder, weight := range in.grown {
		if weight < trimAfter {
			continue
		}
		if err := in.store.Trim(ctx, holder, historyQuota, recordWeight); err != nil {
			return err
		}
		delete(in.grown, holder)
	}
	return nil
}
