package daemon_test

import (
	"testing"

	"github.com/beckon/beckon/e2e/internal/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
