package ofi

import (
	"testing"

	"github.com/navette-mpi/navette/internal/base/settings"
	"github.com/navette-mpi/navette/internal/transport/transporttest"
)

func TestConformance(t *testing.T) {
	for _, provider := range append(realProviders(), inMemory) {
		t.Run(provider, func(t *testing.T) { transporttest.Run(t, factory(t, provider, nil, nil)) })
	}
}

// small makes modest messages take every path, and run out of credit.
var small = texts{"ofi-mailbox": "256", "ofi-pool-limit": "4KiB", "ofi-get-limit": "32KiB", "ofi-chunk": "16KiB", "ofi-credits": "3"}

func smallIn(modes string) texts {
	all := texts{"ofi-force": modes}
	for name, value := range small {
		if all[name] == "" {
			all[name] = value
		}
	}
	return all
}

func TestConformanceWithScarceMeansInAllModes(t *testing.T) {
	transporttest.Run(t, factory(t, inMemory, smallIn(allModes), nil))
}

func TestEveryRegistrationModeIsObeyed(t *testing.T) {
	const verbs, cxi = "local,virt-addr,allocated,prov-key", "endpoint,allocated"
	eachProvider(t, func(t *testing.T, provider string) {
		for _, modes := range append([]string{verbs, cxi, allModes}, settings.RegistrationModes...) {
			t.Run(modes, func(t *testing.T) {
				job, a, b := newPair(t, provider, smallIn(modes))
				transporttest.Exchange(job, 2, 100, func() {})
				checkRemoteAccess(t, job, a, b)
			})
		}
	})
}
