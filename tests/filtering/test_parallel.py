import subprocess
import sys

import pytest

# The test runner has threads of its own, so each case needs a new process.
PROGRAM = """
import _thread, multiprocessing, threading
from spamnb.parallel import spread
from spamnb.sources.items import Item

def kinds_of_worker(items):
    return [type(multiprocessing.current_process()).__name__ for _ in items]

def linger():
    has_started.set()
    threading.Event().wait()

if __name__ == "__main__":
    has_started = threading.Event()
    {start}
    has_started.wait()
    print(*set(spread(kinds_of_worker, [Item("text", b"Hello")] * 1000, jobs=2, may_fork=True)))
"""


@pytest.mark.parametrize(
    ("start", "kind"),
    [
        ("has_started.set()", "ForkProcess" if sys.platform == "linux" else "SpawnProcess"),
        ("threading.Thread(target=linger, daemon=True).start()", "SpawnProcess"),
        ("_thread.start_new_thread(linger, ())", "SpawnProcess"),
    ],
    ids=["no thread", "thread", "thread that threading does not know"],
)
def test_workers_are_forked_only_where_no_other_thread_could_hold_a_lock(tmp_path, start, kind):
    (program := tmp_path / "program.py").write_text(PROGRAM.format(start=start))
    assert subprocess.check_output([sys.executable, program], text=True).split() == [kind]
