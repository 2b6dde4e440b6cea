from itertools import combinations

import numpy as np
import pytest

from engine.diagram.palette import DARK, LIGHT, class_colour, contrast, scale_colour, tint

# Machado, Oliveira and Fernandes (2009), at full severity, on linear RGB.
VISION = {
    "normal": np.eye(3),
    "protan": [[0.152, 1.053, -0.205], [0.115, 0.786, 0.099], [-0.004, -0.048, 1.052]],
    "deutan": [[0.367, 0.861, -0.228], [0.280, 0.673, 0.047], [-0.012, 0.043, 0.969]],
    "tritan": [[1.256, -0.077, -0.179], [-0.078, 0.931, 0.148], [0.005, 0.691, 0.304]],
}
TO_XYZ = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])


def seen_as_lab(colour, vision):
    encoded = np.array(list(bytes.fromhex(colour[1:]))) / 255
    linear = np.where(encoded <= 0.04045, encoded / 12.92, ((encoded + 0.055) / 1.055) ** 2.4)
    x, y, z = np.cbrt(TO_XYZ @ np.clip(np.dot(VISION[vision], linear), 0, 1) / TO_XYZ.sum(axis=1))
    return np.array([116 * y - 16, 500 * (x - y), 200 * (y - z)])


@pytest.mark.parametrize("vision", VISION)
@pytest.mark.parametrize(("classes", "least"), [(2, 50), (7, 14), (26, 10)])
def test_classes_differ_for_every_kind_of_colour_vision(vision, classes, least):
    seen = [seen_as_lab(class_colour(index), vision) for index in range(classes)]
    assert min(np.linalg.norm(one - other) for one, other in combinations(seen, 2)) > least


def test_many_classes_each_have_a_colour_of_their_own():
    assert len({class_colour(index) for index in range(200)}) == 200


@pytest.mark.parametrize("colours", [LIGHT, DARK], ids=["light", "dark"])
def test_text_is_readable_wherever_it_is_put(colours):
    assert contrast("#000000", "#ffffff") == pytest.approx(21)
    for ink in (colours.text, colours.muted, colours.accent, colours.good, colours.warning, colours.danger):
        assert (
            min(contrast(ink, ground) for ground in (colours.surface, colours.background, colours.raised))
            >= 4.5
        )
    assert contrast(colours.on_accent, colours.accent) >= 4.5
    for fill in [*map(class_colour, range(60)), *map(scale_colour, (-1, 0, 0.3, 1, 2))]:
        assert contrast(colours.text, tint(fill, colours)) >= 4.5
