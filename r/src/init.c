// Registers the engine with R. A jump out of R must not cross Rust's frames, so it is made here.

#include <stdint.h>

#include <R_ext/Rdynload.h>
#include <R_ext/Utils.h>
#include <Rinternals.h>

// The function `answer` in rust/src/lib.rs.
SEXP savvy_answer__ffi(SEXP request, SEXP poll);

// savvy marks a failure by setting a pointer's lowest bit. It then leads to a message, or to a jump that was held up.
static SEXP answer(SEXP request, SEXP poll) {
  uintptr_t reply = (uintptr_t) savvy_answer__ffi(request, poll);
  SEXP object = (SEXP) (reply & ~(uintptr_t) 1);
  if (reply & 1) {
    PROTECT(object);
    if (TYPEOF(object) == CHARSXP) Rf_errorcall(R_NilValue, "%s", CHAR(object));
    R_ContinueUnwind(object);
  }
  return object;
}

static SEXP check_interrupt(void) {
  R_CheckUserInterrupt();
  return R_NilValue;
}

static const R_CallMethodDef routines[] = {
  {"answer", (DL_FUNC) &answer, 2},
  {"check_interrupt", (DL_FUNC) &check_interrupt, 0},
  {NULL, NULL, 0}
};

void R_init_fabmix(DllInfo *library) {
  R_registerRoutines(library, NULL, routines, NULL, NULL);
  R_useDynamicSymbols(library, FALSE);
  R_forceSymbols(library, TRUE);
}
