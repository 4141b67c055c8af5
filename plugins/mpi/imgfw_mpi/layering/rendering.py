"""Photographs of stored planes. Importing this loads torch."""

import numpy as np
import torch
from torch import Tensor

from imgfw_mpi.thin_lens import rendered
from imgfw_mpi.types.planes import Planes
from imgfw_sdk import InputError, progress
from imgfw_sdk.arrays import FloatArray
from imgfw_sdk.learning.inference import inference

NEARLY_WHITE = 0.85  # In linear light; pixels over this in all channels are taken to be clipped highlights.


def _with_highlights(plane: Tensor, gain: float) -> Tensor:
    """The sensor cut lamps and glints down to white. With their light back, they open into bright discs."""
    whiteness = plane[:3].amin(0) / plane[3].clamp(min=1e-3)
    clipped = ((whiteness - NEARLY_WHITE) / (1 - NEARLY_WHITE)).clamp(0, 1) ** 2
    return torch.cat([plane[:3] * (1 + (gain - 1) * clipped), plane[3:]])


def photographed(
    planes: Planes, focus: float, f_number: float, viewpoint: tuple[float, float] = (0, 0), highlights: float = 1
) -> FloatArray:
    """Linear light, (H, W, 3). The `viewpoint` is on the aperture of the planes' own f-number."""
    defocus, aperture = (planes.positions - focus) * planes.blur_px, planes.f_number / f_number
    if (reach := np.abs(defocus).max() * (aperture + np.abs(viewpoint).max())) > max(planes.layers.shape[1:3]) / 2:
        raise InputError(
            f"That would spread a point over {2 * reach:.0f} px, more than the picture. "
            f"Stop down, or focus nearer to the planes: {planes.positions[0]:.4g} to {planes.positions[-1]:.4g}."
        )
    with inference() as device:

        def plane(index: int) -> Tensor:
            light = torch.from_numpy(planes.light(index)).to(device).permute(2, 0, 1)
            # A highlight in focus must stay as it is.
            return _with_highlights(light, min(highlights, max(1, (defocus[index] * aperture) ** 2)))

        cameras = (
            torch.tensor(np.array([each]), dtype=torch.float32, device=device)
            for each in (defocus, aperture, viewpoint)
        )
        light = rendered(map(plane, progress(range(len(defocus)), "Rendering")), *cameras)
    return light[0].permute(1, 2, 0).clamp(min=0).cpu().numpy()
