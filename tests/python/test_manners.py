"""How the package behaves in a Python process: bad input, threads, signals and forks."""

import multiprocessing
import signal
import subprocess
import sys
import threading
import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import stemfill

MATRIX = np.random.default_rng(0).random((1000, 1000))
NOISE = np.random.default_rng(0).normal(size=(2, 4000))
HOURS_OF_WORK = {"rank": 200, "iterations": 10**6}


@pytest.mark.parametrize(
    "call",
    [
        lambda wide: stemfill.stft(wide),
        lambda wide: stemfill.repair(wide, 44100),
        lambda wide: stemfill.separate(wide, 44100, sources=2),
        lambda wide: stemfill.complete([wide, wide], 44100),
        lambda wide: stemfill.complete(wide.T, 44100),
        lambda wide: stemfill.complete(NOISE, 44100, mixture=wide),
        lambda wide: stemfill.score(wide[np.newaxis], wide[np.newaxis], 44100),
        lambda wide: stemfill.bss_eval_sources(wide.T, wide.T),
        lambda wide: stemfill.evaluate(wide[np.newaxis], wide[np.newaxis]),
    ],
)
def test_a_transposed_array_is_refused_before_it_is_copied(call):
    wide = np.broadcast_to(np.int16(1), (2, 10**7))
    tracemalloc.start()
    with pytest.raises(stemfill.Error, match="transpose"):
        call(wide)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 10**6


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stemfill.complete([], 8000), "stems is empty"),
        (lambda: stemfill.complete({"bass": NOISE[0], "Mixture": NOISE[1]}, 8000), "not a stem"),
        (lambda: stemfill.complete(NOISE, 8000.5), "rate is 8000.5"),
        (lambda: stemfill.complete(NOISE, 8000, rank=2.5), "rank is '2.5'"),
        (lambda: stemfill.complete(NOISE, 8000, seed=-1), "seed is '-1'"),
        (lambda: stemfill.complete(NOISE, 8000, method="best"), "must be one of kl"),
        (lambda: stemfill.complete(NOISE, 8000, masks=np.ones((9, 9))), "a list of them"),
        (lambda: stemfill.mask(NOISE * [[1], [np.nan]], 8000), r"sources\[1\] holds NaN"),
        (lambda: stemfill.repair([], 8000), "no samples"),
        (lambda: stemfill.repair(NOISE[0], 8000, regions=[(3, 4)]), "lasts 0.500 s"),
        (lambda: stemfill.stft(NOISE[0], threads=0), "threads is 0"),
        (lambda: stemfill.factorize(NOISE), "negative"),
        (lambda: stemfill.factorize([[np.nan]]), "no observed value"),
        (lambda: stemfill.complete_matrix([1, 2]), "must be a matrix"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(stemfill.Error, match=message):
        call()


def test_complex_audio_is_refused():
    with pytest.raises(TypeError, match="complex128"):
        stemfill.stft(NOISE[0] * 1j)


def test_other_number_types_give_the_same_result():
    whole = (1000 * NOISE).astype(">i2")
    result = stemfill.mask(whole, np.int64(8000), window_size=np.int32(256)).stems
    assert_array_equal(result, stemfill.mask(whole * 1.0, 8000.0, window_size=256).stems)


def test_ctrl_c_from_another_thread_stops_a_job():
    # The other thread can only run, and send the signal, if the job has released the GIL.
    is_running = threading.Event()
    sender = threading.Thread(
        target=lambda: is_running.wait() and signal.raise_signal(signal.SIGINT), daemon=True
    )
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    sender.start()
    with pytest.raises(KeyboardInterrupt):
        stemfill.factorize(MATRIX, **HOURS_OF_WORK, progress=lambda _: is_running.set())
    signal.signal(signal.SIGINT, previous)


def test_ctrl_c_needs_no_progress_callback():
    previous = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.2)
    with pytest.raises(KeyboardInterrupt):
        stemfill.factorize(MATRIX, **HOURS_OF_WORK)
    signal.signal(signal.SIGALRM, previous)


def test_progress_can_cancel_and_ends_at_one():
    with pytest.raises(ZeroDivisionError):
        stemfill.factorize(MATRIX, **HOURS_OF_WORK, progress=lambda _: 1 / 0)
    shares = []
    stemfill.factorize(MATRIX, iterations=3, progress=shares.append)
    assert shares[-1] == 1


def test_a_job_on_a_daemon_thread_lets_python_exit():
    script = f"""
import threading, time, numpy, stemfill
job = lambda: stemfill.factorize(numpy.ones((500, 500)), **{HOURS_OF_WORK})
threading.Thread(target=job, daemon=True).start()
class SlowToGo:
    def __del__(self, sleep=time.sleep): sleep(0.2)
keep = SlowToGo()
time.sleep(0.2)
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0


def bases_on(threads):
    return stemfill.factorize(MATRIX, iterations=3, threads=threads).bases


def test_jobs_on_several_threads_leave_each_other_alone(capfd):
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(bases_on, [1, 2, None, 1] * 3))
    assert all((bases == results[0]).all() for bases in results)
    assert capfd.readouterr().err == ""


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_threads_and_forks_change_nothing():
    expected = bases_on(None)
    with multiprocessing.get_context("fork").Pool(2) as pool:
        for bases in pool.map_async(bases_on, [1, 3, None]).get(timeout=60):
            assert_array_equal(bases, expected)


def threads_after_a_job():
    stemfill.stft(NOISE[0].repeat(100), threads=2)
    return len(list(Path("/proc/self/task").iterdir()))


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_child_forked_after_jobs_has_threads_of_its_own():
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(bases_on, 2).result()
        threads_after_a_job()
        with multiprocessing.get_context("fork").Pool(1) as pool:
            assert pool.apply_async(threads_after_a_job).get(timeout=60) > 1
