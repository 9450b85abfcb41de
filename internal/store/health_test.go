package store

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/beckon/beckon/internal/inbox"
	"github.com/beckon/beckon/question"
)

func TestADamagedRecordIsSetAsideAndNamed(t *testing.T) {
	db, _ := filled(t, "One?", "Two?", "Three?", "Four?")
	mustSucceed(t, db.write(t.Context(), sqlf(`UPDATE questions SET record = '{"id":' WHERE id = '2'`), sqlf(`UPDATE questions SET record = 'null' WHERE id = '4'`)))
	records, err := db.Select(t.Context(), inbox.Query{})
	rev, _ := db.LastRev(t.Context())
	if err != nil || len(records) != 2 || rev != 4 {
		t.Errorf("%d records at revision %d: %v", len(records), rev, err)
	}
	if troubles := db.Troubles(t.Context()); len(troubles) != 1 || !strings.HasSuffix(troubles[0].Detail, "2, 4") {
		t.Errorf("troubles = %+v", troubles)
	}
}

func TestADeletedFileIsATrouble(t *testing.T) {
	db, path := filled(t, "One?")
	if troubles := db.Troubles(t.Context()); troubles != nil {
		t.Fatalf("troubles = %+v", troubles)
	}
	mustSucceed(t, os.Remove(path))
	if troubles := db.Troubles(t.Context()); len(troubles) != 1 || !strings.Contains(troubles[0].Detail, "deleted") {
		t.Errorf("troubles = %+v", troubles)
	}
}

func TestAnInterruptedStartIsNotDamage(t *testing.T) {
	db, path := filled(t, "One?")
	mustSucceed(t, db.Close())
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	db, err := Open(ctx, path)
	mustSucceed(t, err)
	mustSucceed(t, db.Close())
}

func TestAWriteAfterAnUnsyncedOneIsSyncedAgain(t *testing.T) {
	db, _ := filled(t, "One?")
	synchronous := func() (level int) {
		mustSucceed(t, db.writer.QueryRow("PRAGMA synchronous").Scan(&level))
		return level
	}
	mustSucceed(t, db.writeUnsynced(t.Context(), setting("a", "1")))
	unsynced := synchronous()
	mustSucceed(t, db.SetSetting(t.Context(), "a", "2"))
	if unsynced != 1 || synchronous() != 2 {
		t.Errorf("synchronous is %d and then %d, want 1 (NORMAL) and 2 (FULL)", unsynced, synchronous())
	}
}

func TestTrimTakesAMachinesOldestSettledQuestions(t *testing.T) {
	db, _ := filled(t, "This machine's own")
	var records []inbox.Record
	for n := int64(2); n <= 11; n++ {
		q := question.Question{ID: fmt.Sprint(n), Ask: fmt.Sprint(n), Rev: n, State: question.Delivered, UpdatedAt: time.Now()}
		if n == 2 {
			q.State = question.Open
		}
		records = append(records, inbox.Record{Seq: n, Holder: "laptop", Question: q})
	}
	mustSucceed(t, db.Save(t.Context(), records))
	mustSucceed(t, db.Trim(t.Context(), "laptop", 35_000, 10_000))
	left, err := db.Select(t.Context(), inbox.Query{})
	mustSucceed(t, err)
	var ids []string
	for _, r := range left {
		ids = append(ids, r.ID)
	}
	if got := strings.Join(ids, " "); got != "1 2 9 10 11" {
		t.Errorf("left: %s", got)
	}
}
