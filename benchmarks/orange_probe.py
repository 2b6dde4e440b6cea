"""Run by the Python of an Orange installation: time its Tree Viewer on the table in a .npy file."""

import json
import sys
import time

import numpy as np
import psutil
from AnyQt.QtWidgets import QApplication
from Orange.classification import TreeLearner
from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
from Orange.widgets.visualize.owtreeviewer import OWTreeGraph


def main() -> None:
    cells = np.load(sys.argv[1])
    features = [ContinuousVariable(f"x{place}") for place in range(cells.shape[1] - 1)]
    domain = Domain(features, DiscreteVariable("y", values=("no", "yes")))
    learner = TreeLearner(min_samples_leaf=1, min_samples_split=2, sufficient_majority=1, max_depth=200)
    model = learner(Table.from_numpy(domain, cells[:, :-1], cells[:, -1]))

    application = QApplication([])
    viewer = OWTreeGraph()
    viewer.resize(1280, 800)
    viewer.show()
    application.processEvents()
    memory, start = psutil.Process().memory_info().rss, time.perf_counter()
    viewer.ctree(model)
    viewer.grab()
    seconds, grown = time.perf_counter() - start, psutil.Process().memory_info().rss - memory
    print(json.dumps({"nodes": model.node_count(), "seconds": seconds, "bytes": grown}))


if __name__ == "__main__":
    main()
