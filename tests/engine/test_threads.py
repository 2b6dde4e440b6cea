import threading

import pytest

from engine import work
from engine.cached import cached_property
from engine.errors import Cancelled


def test_two_threads_work_out_a_cached_property_at_once_and_get_the_same_value():
    both_inside = threading.Barrier(2, timeout=5)

    class Holder:
        @cached_property
        def value(self):
            both_inside.wait()
            return object()

    holder, values = Holder(), []
    other = threading.Thread(target=lambda: values.append(holder.value))
    other.start()
    values.append(holder.value)
    other.join()
    assert values[0] is values[1] is holder.value


def test_parallel_work_keeps_its_order_and_does_not_spread_again():
    assert work.in_parallel(lambda item: (item, work.free_cores()), range(50)) == [
        (at, 1) for at in range(50)
    ]
    assert work.free_cores() == work.CORES


@pytest.mark.parametrize("failing", [0, 1, 49])
def test_an_error_in_any_piece_is_raised(failing):
    with pytest.raises(ZeroDivisionError):
        work.in_parallel(lambda item: 1 / (item - failing), range(50))


def test_cancel_ends_the_wait_for_a_lock_and_leaves_it_with_its_holder():
    lock = threading.Lock()
    with pytest.raises(ValueError, match="failed"), work.holding(lock, work.NO_PROGRESS):
        with pytest.raises(Cancelled), work.holding(lock, work.Progress(cancelled=lambda: True)):
            pytest.fail("two held the lock")
        assert lock.locked()
        raise ValueError("the work failed")
    assert not lock.locked()
