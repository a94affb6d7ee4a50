package settings

import (
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestGetenvTakesTheLastOfExactlyThatName(t *testing.T) {
	environ, want := []string{"PATH=/old", "PATH=/a=b", "PATHS=/longer", "path=/lower"}, "/a=b"
	if runtime.GOOS == "windows" {
		want = "/lower"
	}
	if got, unset := Getenv(environ, "PATH"), Getenv(environ, "PAT"); got != want || unset != "" {
		t.Errorf("got %q and %q; want %q and nothing", got, unset, want)
	}
}

func TestEnvironmentOverridesDefaults(t *testing.T) {
	environment := map[string]string{"NAVETTE_EAGER_LIMIT": " 2 kib\r", "NAVETTE_SINGLE_COPY": "0"}
	v, err := FromEnvironment(func(name string) string { return environment[name] })
	if err != nil || EagerLimit.Get(v) != 2048 || SingleCopy.Get(v) || Spin.Get(v) != 50*time.Millisecond {
		t.Errorf("got %v, %v", v, err)
	}
}

func TestBadValuesNameTheSettingAndTheValue(t *testing.T) {
	for _, bad := range [][2]string{
		{"eager-limit", "-1"}, {"eager-limit", "1.5M"}, {"eager-pool", "99999999999999999G"},
		{"spin", "5"}, {"transport", "pigeon"}, {"single-copy", "perhaps"},
	} {
		_, err := Parse(map[string]string{bad[0]: bad[1]})
		if err == nil || !strings.Contains(err.Error(), bad[0]) || !strings.Contains(err.Error(), bad[1]) {
			t.Errorf("%s=%s gave %v", bad[0], bad[1], err)
		}
	}
	if _, err := Parse(map[string]string{"eager": "1"}); err == nil {
		t.Error("an unknown setting was accepted")
	}
}
