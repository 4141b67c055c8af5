"""What a perfect calibration would find of a simulated device."""

import numpy as np
import torch

from imgfw_autofocus.field import evaluated, field_of
from imgfw_autofocus.simulator.devices import Device
from imgfw_autofocus.simulator.optics import disparity_of_radius
from imgfw_autofocus.types.profile import DeviceProfile


def profile_of(device: Device, size: tuple[int, int]) -> DeviceProfile:
    """For frames of `size`, split along x."""
    x, y = (each.flatten() for each in np.broadcast_arrays(*field_of((6, 16))))
    gains = disparity_of_radius(device, torch.from_numpy(x), torch.from_numpy(y)).numpy() * device.blur
    gain, *_ = np.linalg.lstsq(np.array([evaluated(each, x, y) for each in np.eye(4)]).T, gains)
    bend = float(np.squeeze(device.curvature)) / 2
    return DeviceProfile(size=size, gain=gain.tolist(), curvature=(0, bend, 0, bend))
