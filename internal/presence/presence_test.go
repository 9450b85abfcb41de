package presence_test

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/beckon/beckon/internal/config"
	"github.com/beckon/beckon/internal/inbox/inboxtest"
	"github.com/beckon/beckon/internal/presence"
)

type desk struct {
	*inboxtest.Inbox
	t *testing.T
}

func atDesk(t *testing.T, test func(d desk)) {
	synctest.Test(t, func(t *testing.T) {
		d := desk{inboxtest.New(t), t}
		d.Presence.Configure(config.Notify{Idle: config.Duration{Duration: time.Minute}})
		test(d)
	})
}

func pass(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

func (d desk) want(state presence.State) {
	d.t.Helper()
	if got := d.Presence.State(d.t.Context(), ""); got != state {
		d.t.Fatalf("the person is %s, want %s", got, state)
	}
}

func (d desk) must(err error) {
	d.t.Helper()
	if err != nil {
		d.t.Fatal(err)
	}
}

func TestWithNothingToGoByThePersonIsHere(t *testing.T) {
	atDesk(t, func(d desk) {
		pass(time.Hour)
		d.want(presence.Here)
		d.Presence.Input()
		pass(time.Minute)
		d.want(presence.Idle)
		d.Presence.Input()
		d.want(presence.Here)
	})
}

func TestLeavingIsNoticedOnlyWhileSomethingWaitsForIt(t *testing.T) {
	atDesk(t, func(d desk) {
		d.MustRaise(inboxtest.Ask("k", "A script's question?"))
		if pass(time.Hour); d.Sensed.Load() != 0 {
			t.Fatalf("the sensors were asked %d times for nobody", d.Sensed.Load())
		}
		d.Reading.Store(&presence.Reading{Terminal: time.Now()})
		d.want(presence.Here)
		left := time.Now().Add(time.Minute)
		<-d.Presence.Changed()
		if d.Presence.Known("") != presence.Idle || !time.Now().Equal(left) {
			t.Errorf("%s, %v after the idle time", d.Presence.Known(""), time.Since(left))
		}
		asked := d.Sensed.Load()
		if pass(time.Hour); d.Sensed.Load() != asked {
			t.Error("the sensors are asked while the person is gone")
		}
		d.Reading.Store(&presence.Reading{Terminal: time.Now()})
		d.want(presence.Here)
	})
}

func TestALockedScreenIsAwayUntilInputFromElsewhere(t *testing.T) {
	atDesk(t, func(d desk) {
		d.Reading.Store(&presence.Reading{Terminal: time.Now(), Locked: true})
		d.want(presence.Locked)
		pass(time.Second)
		d.Reading.Store(&presence.Reading{Desktop: time.Now(), Locked: true})
		d.want(presence.Locked)
		pass(time.Second)
		d.Reading.Store(&presence.Reading{Terminal: time.Now(), Locked: true})
		d.want(presence.Here)
		pass(time.Minute)
		d.want(presence.Locked)
		d.Presence.Configure(config.Notify{})
		d.want(presence.Here)
	})
}

func TestASwitchOutlastsInputAndARestartButNotItsTime(t *testing.T) {
	atDesk(t, func(d desk) {
		d.must(d.Presence.SetAway(d.t.Context(), "", true, 2*time.Hour))
		d.must(d.Presence.Mute(d.t.Context(), time.Hour))
		began := time.Now()
		d.Restart()
		d.Presence.Input()
		d.want(presence.Away)
		if !d.Presence.Away(d.t.Context(), "laptop") || !d.Presence.QuietUntil("laptop").Equal(began.Add(time.Hour)) {
			t.Error("a hub's switches do not hold for its machines")
		}
		<-d.Presence.Changed()
		if time.Since(began) != time.Hour || !d.Presence.QuietUntil("").IsZero() {
			t.Errorf("the mute ends after %v", time.Since(began))
		}
		pass(time.Hour)
		d.want(presence.Here)
	})
}

func TestAMuteThatEndsInTheQuietHoursLastsThroughThem(t *testing.T) {
	atDesk(t, func(d desk) {
		now := time.Now()
		minute := now.Hour()*60 + now.Minute()
		d.Presence.Configure(config.Notify{Quiet: config.Quiet{From: (minute + 60) % 1440, To: (minute + 180) % 1440}})
		d.must(d.Presence.Mute(d.t.Context(), 90*time.Minute))
		if got := time.Until(d.Presence.QuietUntil("")); got != 3*time.Hour {
			t.Errorf("quiet for %v", got)
		}
	})
}

func TestInputIsSeenEvenWhenThePersonSaidAway(t *testing.T) {
	atDesk(t, func(d desk) {
		d.must(d.Presence.SetAway(d.t.Context(), "", true, 0))
		d.Reading.Store(&presence.Reading{Terminal: time.Now()})
		key := time.Now().Add(time.Minute)
		time.AfterFunc(time.Minute, func() { d.Reading.Store(&presence.Reading{Terminal: key}) })
		d.must(d.Presence.AwaitInput(d.t.Context()))
		if late := time.Since(key); late < 0 || late > time.Second {
			t.Errorf("noticed %v after the key", late)
		}
	})
}

func TestAMachinesSwitchCountsForItAloneAndSurvivesARestart(t *testing.T) {
	atDesk(t, func(d desk) {
		d.must(d.Presence.SetRemote(d.t.Context(), "laptop", presence.Remote{State: presence.Away}))
		d.Restart()
		if p := d.Presence; !p.SaidAway("laptop") || p.SaidAway("other") || p.SaidAway("") {
			t.Error("the laptop's switch is lost, or holds for others")
		}
	})
}
