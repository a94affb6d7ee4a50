package control

import "testing"

func TestKeysComeFromEitherLauncher(t *testing.T) {
	for _, c := range []struct{ key, ours, openMPIs, want string }{
		{MemoryKindsKey, "", "cuda:device", "cuda:device"},
		{MemoryKindsKey, "system", "cuda:device", "system"},
		{ErrhandlerKey, "", "RETURN", "mpi_errors_return"},
		{ErrhandlerKey, "mpi_errors_abort", "return", "mpi_errors_abort"},
		{ErrhandlerKey, "", "", ""},
		{"arch", "", "other", ""},
	} {
		variables := map[string]string{KeyVariable(c.key): c.ours, "OMPI_MCA_" + c.key: c.openMPIs}
		if got := LaunchKey(func(name string) string { return variables[name] }, c.key); got != c.want {
			t.Errorf("%v: got %q, not %q", variables, got, c.want)
		}
	}
}
