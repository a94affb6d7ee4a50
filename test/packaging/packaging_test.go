// Package packaging checks what the files in packaging repeat from the code.
package packaging

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/navette-mpi/navette/internal/base/version"
)

func TestTheCondaRecipeHasThisRelease(t *testing.T) {
	recipe, err := os.ReadFile("../../packaging/conda/recipe.yaml")
	if want := fmt.Sprintf("version: %q", version.Release); !strings.Contains(string(recipe), want) {
		t.Errorf("the recipe lacks %s: %v", want, err)
	}
}
