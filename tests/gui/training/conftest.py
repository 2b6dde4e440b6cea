import pytest

from data.examples import load_example
from gui.training.tab import TrainingTab


@pytest.fixture
def tab_on(workspace, show, settle):
    """The Training tab on a table or a named example, trained unless told otherwise."""

    def opened(table, settings=None, train=True):
        if isinstance(table, str):
            loaded = load_example(table)
            workspace.open(loaded.table, settings or loaded.settings, loaded.validation)
        else:
            workspace.open(table, settings)
        tab = show(TrainingTab(workspace))
        if train:
            tab.train_button.click()
            settle()
        return tab

    return opened
