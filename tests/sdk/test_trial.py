import numpy as np
import pytest

from imgfw_sdk import ArrayFrames, InputError
from imgfw_sdk.trial import TrialCapture, trimmed_like

PIXELS = np.arange(48, dtype=np.float32).reshape(6, 8)


@pytest.mark.parametrize("crop", ["2,0,4,2", "2 0 4 2", "[2, 0, 4, 2]", (2, 0, 4, 2)])
def test_frames_are_cropped_and_then_averaged_down(crop):
    frames = TrialCapture(crop=crop, scale=0.5).trimmed(ArrayFrames([PIXELS]))
    assert frames[0][..., 0].tolist() == [[6.5, 8.5]]
    assert trimmed_like(frames, PIXELS).tolist() == [[11, 13]]


def test_a_crop_beyond_the_image_is_refused():
    with pytest.raises(InputError, match="reaches to 9, 2, but the images are 8×6"):
        TrialCapture(crop=(5, 0, 4, 2)).trimmed(ArrayFrames([PIXELS]))
