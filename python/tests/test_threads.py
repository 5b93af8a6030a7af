"""A fit leaves Python free to run, to be interrupted and to fork."""

import os
import subprocess
import sys

import pytest

from fabmix import FABMixture

posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")

PRELUDE = """
import os, signal, sys, threading, time
import numpy as np
from fabmix import FABMixture
X = np.random.default_rng(0).normal(size=(20_000, 8))
"""


def run(script):
    # The timeout only keeps a failure from hanging the suite.
    return subprocess.check_output([sys.executable, "-c", PRELUDE + script], text=True, timeout=120).strip()


@posix
def test_another_thread_runs_during_a_fit_and_ctrl_c_stops_it():
    # The fit would take days. The interrupting thread can run only if the fit has let go of the GIL.
    script = """
def interrupt():
    main = threading.main_thread().ident
    while sys._current_frames()[main].f_code.co_name != "fit":
        time.sleep(0.01)
    time.sleep(1)
    os.kill(os.getpid(), signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Thread(target=interrupt).start()
model = FABMixture(20, tol=0, max_iter=10**6, n_init=1000)
try:
    model.fit(X)
except KeyboardInterrupt as stop:
    print(stop.__traceback__.tb_next.tb_next, hasattr(model, "weights_"), FABMixture(1).fit(X).n_components_)
"""
    assert run(script) == "None False 1"


@posix
def test_a_forked_child_can_fit():
    script = """
FABMixture(1).fit(X)
if os.fork() == 0:
    signal.alarm(100)
    os._exit(FABMixture(2).fit(X[:500]).n_components_)
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert run(script) == "2"


def test_the_model_does_not_depend_on_the_threads(make_people):
    people, _ = make_people(20_000)
    assert FABMixture(n_threads=1).fit(people).summary() == FABMixture(n_threads=3).fit(people).summary()
