package table

import (
	"slices"
	"strings"
	"testing"
)

func TestStandardHasTheWholeABI(t *testing.T) {
	abi, err := Standard()
	if err != nil {
		t.Fatal(err)
	}
	names, twins, constants := map[string]bool{}, 0, 0
	for _, f := range abi.Functions {
		if names[f.Name] = true; f.Large {
			twins++
		}
	}
	for _, c := range abi.Constants {
		constants += len(c.Values)
	}
	got := []int{len(abi.Functions), len(names), twins, constants, len(abi.Handles), len(abi.Callbacks)}
	if want := []int{664, 664, 161, 365, 17, 23}; !slices.Equal(got, want) {
		t.Errorf("functions, names, twins, constants, handles and callbacks: %v, want %v", got, want)
	}
}

func TestOneLineGivesFormsAndTwins(t *testing.T) {
	abi, err := Parse("[functions Topic]\r\nCast(const void *buf, int|Count n, >|Aint extra) forms\r\n")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, f := range abi.Functions {
		got = append(got, f.Declaration("MPI_"))
	}
	want := []string{
		"int MPI_Cast(const void *buf, int n)",
		"int MPI_Cast_c(const void *buf, MPI_Count n, MPI_Aint *extra)",
		"int MPI_Icast(const void *buf, int n, MPI_Request *request)",
		"int MPI_Icast_c(const void *buf, MPI_Count n, MPI_Aint *extra, MPI_Request *request)",
		"int MPI_Cast_init(const void *buf, int n, MPI_Info info, MPI_Request *request)",
		"int MPI_Cast_init_c(const void *buf, MPI_Count n, MPI_Aint *extra, MPI_Info info, MPI_Request *request)",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got\n%s", strings.Join(got, "\n"))
	}
}

func TestMistakesNameTheirLine(t *testing.T) {
	for _, text := range []string{"[what]\nx", "[types]\nAint", "[functions]\nSend", "[functions]\nSend(int)", "[functions]\nSend() fast"} {
		if _, err := Parse(text); err == nil || !strings.HasPrefix(err.Error(), "line 2: ") {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add("[constants int]\nA=1\n[functions T]\nCast(>int|Count n, ...) forms returns=double as=B")
	f.Fuzz(func(t *testing.T, text string) {
		abi, err := Parse(text)
		if err != nil {
			return
		}
		for _, function := range abi.Functions {
			if declaration := function.Declaration("MPI_"); !strings.Contains(declaration, " MPI_"+function.Name+"(") {
				t.Errorf("%s is declared as %s", function.Name, declaration)
			}
		}
	})
}
