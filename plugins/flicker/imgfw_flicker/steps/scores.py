"""Steps that compare results with a simulation's truth."""

import numpy as np

from imgfw_flicker.steps.pictures import stacked
from imgfw_flicker.types import Colours, Profiles, Truth
from imgfw_sdk import Clip, Evaluator, Figures, Image, InputError


class ScoreLights(Evaluator):
    """Score a separation, and whichever parts of its decomposition are given.

    PSNR is in decibels and colour errors in degrees. A relative error is the root mean square error over that of
    zero; for reflectance and diffuse shading, after one common scale. The single gain error is what the best single
    gain a channel would leave of the colour cast.
    """

    def evaluate(
        self,
        lights: list[Image],
        truth: Truth,
        profiles: Profiles | None = None,
        colours: Colours | None = None,
        balanced: Image | None = None,
        reflectance: Image | None = None,
        diffuse: list[Image] | None = None,
        specular: list[Image] | None = None,
    ) -> Figures:
        """Only the count, if the number of lights is wrong."""
        from imgfw_flicker import scores

        figures: Figures = {"lights_missed": len(truth.colours) - len(lights)}
        if figures["lights_missed"]:
            return figures
        truth, images = truth.at_mean_strength(), stacked(lights)
        order = scores.matched(images, truth.lights)
        figures["lights_psnr"] = scores.psnr(images[order], truth.lights)
        if profiles:
            figures["profiles_rmse"] = float(np.sqrt(np.square(profiles.values[:, order] - truth.profiles).mean()))
        if colours:
            figures["lamp_colour_error"] = scores.colour_error(colours.values[order], truth.colours)
        if balanced:
            white = truth.white_lights.sum(0)
            figures["balance_error"] = scores.colour_error(balanced.linear(), white)
            figures["single_gain_error"] = scores.colour_error(scores.best_single_balance(images.sum(0), white), white)
        if reflectance:
            found, true = reflectance.linear(), truth.reflectance
            figures["reflectance_colour_error"] = scores.colour_error(found, true)
            figures["reflectance_relative_error"] = scores.relative_error(scores.scaled_to(found, true), true)
        if diffuse:
            shading = scores.scaled_to(stacked(diffuse)[order, ..., 0], truth.diffuse)
            figures["diffuse_relative_error"] = scores.relative_error(shading, truth.diffuse)
        if specular:
            figures["specular_relative_error"] = scores.relative_error(stacked(specular)[order, ..., 0], truth.specular)
        return figures


class ScoreSteadiness(Evaluator):
    """Score a steadied clip against the same clip without flicker.

    The flicker left is the root mean square of the error's changes in time, over that of the original's. Both are
    taken on blocks of 8 pixels, to leave out most noise.
    """

    def evaluate(self, estimate: Clip, original: Clip, truth: Clip) -> Figures:
        """PSNR in decibels, and the share of the flicker that is left."""
        from imgfw_flicker.light import block_means
        from imgfw_flicker.scores import psnr

        if len({(len(each.frames), each.frames.shape) for each in (estimate, original, truth)}) > 1:
            raise InputError("The clips differ in size or length.")
        decibels, sums = [], np.zeros(1)
        for index in range(len(truth.frames)):
            after, before, true = (each.frames.image(index).linear() for each in (estimate, original, truth))
            errors = np.stack([block_means(each - true, 8) for each in (after, before)]).astype(float)
            sums = sums + np.stack([errors, errors**2]) / len(truth.frames)
            decibels.append(psnr(after[None], true[None]))
        left, at_first = (sums[1] - sums[0] ** 2).mean((1, 2, 3))
        return {"steady_psnr": float(np.mean(decibels)), "flicker_left": float(np.sqrt(left / at_first))}
