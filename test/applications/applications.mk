# Programs that others have built for MPICH and Open MPI: see "go doc ./test/applications".
.PHONY: test-applications bench-applications

test-applications: build
	NAVETTE_TEST_COMMAND="$(abspath $(BUILD))/bin/navette" $(GO) test -count=1 -timeout 2h -tags applications $(TESTFLAGS) ./test/applications

bench-applications: build
	NAVETTE_TEST_COMMAND="$(abspath $(BUILD))/bin/navette" $(GO) test -tags applications -run '^$$' -bench . -benchtime 5x $(BENCHFLAGS) ./test/applications
