import gc
import weakref

import pytest
from PySide6.QtCore import QObject, Qt

from gui.collector import Collector


class Loop:
    def __init__(self):
        self.itself = self


@pytest.fixture
def collector(qapp):
    thresholds, owner = gc.get_threshold(), QObject()
    made = Collector(owner)
    made.start()
    yield made
    gc.set_threshold(*thresholds)
    gc.unfreeze()


def test_old_garbage_is_collected_and_frozen_garbage_once_the_user_is_elsewhere(collector, qapp, qtbot):
    loop = Loop()
    gc.freeze()
    frozen, loop = weakref.ref(loop), Loop()
    for _ in range(10):
        gc.collect(1)
    old = weakref.ref(loop)
    del loop
    qtbot.waitUntil(lambda: old() is None)
    assert frozen() is not None
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationInactive)
    assert frozen() is None
