import gc
import weakref

import pytest
from PySide6.QtCore import QObject, Qt

from gui.collector import Collector


class Loop:
    def __init__(self):
        self.itself = self


@pytest.fixture
def collector(qapp, monkeypatch):
    monkeypatch.setattr("gui.collector._AWAY_MILLISECONDS", 20)
    thresholds, owner = gc.get_threshold(), QObject()
    made = Collector(owner)
    made.start()
    yield made
    gc.set_threshold(*thresholds)
    gc.unfreeze()


def aged_garbage(younger_collections):
    gc.freeze()
    loop = Loop()
    for _ in range(younger_collections):
        gc.collect(1)
    return weakref.ref(loop)


def test_a_little_old_garbage_is_collected_at_once(collector, qtbot):
    garbage = aged_garbage(6)
    qtbot.waitUntil(lambda: garbage() is None)


def test_a_flood_of_objects_is_left_alone_until_the_user_has_been_elsewhere(collector, qapp, qtbot):
    garbage = aged_garbage(40)
    qtbot.waitUntil(lambda: gc.get_count()[2] < 40)
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationInactive)
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationActive)
    qtbot.wait(60)
    assert garbage() is not None
    qapp.applicationStateChanged.emit(Qt.ApplicationState.ApplicationInactive)
    qtbot.waitUntil(lambda: garbage() is None)
