//go:build linux

package main

/*
#include "../include/peruse.h"

typedef uintptr_t word;

static int notify_peruse(word function, word handle, MPI_Aint id, word comm, word buf, int count, word datatype,
		int peer, int tag, int operation, word param) {
	peruse_comm_spec_t spec = {(MPI_Comm)comm, (void *)buf, count, (MPI_Datatype)datatype, peer, tag, operation};
	return ((peruse_comm_callback_f *)function)((peruse_event_h)handle, id, &spec, (void *)param);
}

static void raise_event(word function, word instance, word registration, word data) {
	((MPI_T_event_cb_function *)function)((MPI_T_event_instance)instance, (MPI_T_event_registration)registration,
		MPI_T_CB_REQUIRE_NONE, (void *)data);
}

static void report_dropped(word function, MPI_Count count, word registration, word data) {
	((MPI_T_event_dropped_cb_function *)function)(count, (MPI_T_event_registration)registration, 0, MPI_T_CB_REQUIRE_NONE, (void *)data);
}

static void report_freed(word function, word registration, word data) {
	((MPI_T_event_free_cb_function *)function)((MPI_T_event_registration)registration, MPI_T_CB_REQUIRE_NONE, (void *)data);
}
*/
import "C"

import "github.com/navette-mpi/navette/capi/internal/bind"

func (program) NotifyPeruse(function, handle uintptr, s bind.PeruseSpec, param uintptr) int {
	return int(C.notify_peruse(C.word(function), C.word(handle), C.MPI_Aint(s.ID), C.word(s.Comm), C.word(s.Buffer), C.int(s.Count),
		C.word(s.Datatype), C.int(s.Peer), C.int(s.Tag), C.int(s.Operation), C.word(param)))
}

func (program) RaiseEvent(function, instance, registration, data uintptr) {
	C.raise_event(C.word(function), C.word(instance), C.word(registration), C.word(data))
}

func (program) ReportDropped(function uintptr, count int, registration, data uintptr) {
	C.report_dropped(C.word(function), C.MPI_Count(count), C.word(registration), C.word(data))
}

func (program) ReportFreed(function, registration, data uintptr) {
	C.report_freed(C.word(function), C.word(registration), C.word(data))
}
