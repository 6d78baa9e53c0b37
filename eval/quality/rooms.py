"""Rooms simulated by image sources (Allen and Berkley 1979), as pyroomacoustics computes them."""

from typing import Any

import numpy as np
import pyroomacoustics
from numpy.typing import NDArray
from scipy.signal import fftconvolve

from .audio import Audio
from .cases import Draw

Points = NDArray[Any]  # count x 3, in metres


class Room:
    """A shoebox of drawn size and reverberation time."""

    def __init__(self, rate: int, draw: Draw) -> None:
        self.rate, self.draw = rate, draw
        self.size = np.array([6, 5, 3]) * draw.rng.uniform(0.85, 1.3, 3)
        self.centre = np.array([*(self.size[:2] * draw.rng.uniform(0.42, 0.58, 2)), 1.4])
        self.reverberation = draw("reverberation", (0.2, 0.25, 0.3, 0.4, 0.5))

    def ring(self, angles: Points, radii: Any) -> Points:
        """Points around the centre."""
        offsets = np.array([np.cos(angles), np.sin(angles), 0 * angles]) * radii
        return np.asarray(self.centre + offsets.T)

    def images(self, sources: Audio, places: Points, microphones: Points) -> Audio:
        """Each mono source at each microphone: sources x microphones x samples."""
        absorption, order = pyroomacoustics.inverse_sabine(self.reverberation, self.size)
        walls = pyroomacoustics.Material(absorption)
        room = pyroomacoustics.ShoeBox(
            self.size, self.rate, materials=walls, max_order=min(order, 25)
        )
        for place in places:
            room.add_source(place)
        room.add_microphone_array(microphones.T)
        room.compute_rir()
        heard = [
            [fftconvolve(source, responses[n])[: len(source)] for responses in room.rir]
            for n, source in enumerate(sources)
        ]
        return np.array(heard)


def at_an_array(sources: Audio, rate: int, draw: Draw) -> Audio:
    """The sources stand 35 to 70 degrees apart, 1 to 1.6 m from a ring of microphones."""
    room, rng, count = Room(rate, draw), draw.rng, len(sources)
    angles = np.cumsum(np.radians(rng.uniform(35, 70, count)))
    places = room.ring(angles - angles.mean() + rng.uniform(1.1, 2), rng.uniform(1, 1.6, count))
    channels = draw("microphones", (2, 2, 2, 3, 4))
    around = 2 * np.pi * np.arange(channels) / channels
    return room.images(sources, places, room.ring(around, draw("radius", (0.02, 0.04, 0.08, 0.2))))


def at_close_microphones(sources: Audio, rate: int, draw: Draw) -> Audio:
    """The players stand in a ring, and each has a microphone. The first may have a second, last."""
    room, rng, count = Room(rate, draw), draw.rng, len(sources)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.15, 0.15, count)) / count
    places = room.ring(angles, draw("ring", (0.6, 0.8, 1.2)))
    owners = [*range(count), *[0] * draw("second_microphone", [0])]
    towards = rng.standard_normal((len(owners), 3))
    towards *= draw("distance", (0.1, 0.2, 0.3)) / np.linalg.norm(towards, axis=1, keepdims=True)
    microphones = places[owners] + towards
    images = room.images(sources, places, microphones)
    if shift := draw("shift", [0.0]):
        # Every player leans to a new place in the middle of the take.
        moved = room.images(
            sources, places + shift * rng.standard_normal(places.shape), microphones
        )
        seconds = (np.arange(sources.shape[-1]) - sources.shape[-1] / 2) / rate
        images += np.interp(seconds, (-0.25, 0.25), (0, 1)) * (moved - images)
    return images


def in_line(sources: Audio, rate: int, draw: Draw) -> Audio:
    """One source stands behind the other, as seen from a pair of microphones."""
    room, rng = Room(rate, draw), draw.rng
    angles = np.radians(draw("bearing", [90]) + rng.normal(size=2))
    places = room.ring(angles, rng.uniform((0.6, 1.4), (1, 1.7)))
    pair = room.ring(np.array([0, np.pi]), draw("radius", (0.02, 0.04, 0.08, 0.2)))
    return room.images(sources, places, pair)


def at_a_kit(sources: Audio, rate: int, draw: Draw) -> Audio:
    """Each drum but the last has a microphone. One or two overheads follow those."""
    room, rng, count = Room(rate, draw), draw.rng, len(sources)
    angles = 2 * np.pi * (np.arange(count) + rng.uniform(-0.2, 0.2, count)) / count
    places = room.ring(angles, rng.uniform(0.25, 0.5, count))
    places[:, 2] = np.linspace(0.3, draw("cymbal", (0.85, 1.1)), count)
    towards = rng.standard_normal((count - 1, 3))
    towards *= draw("distance", (0.05, 0.1)) / np.linalg.norm(towards, axis=1, keepdims=True)
    sides = rng.uniform(0, np.pi) + np.pi * np.arange(draw("overheads", (1, 2, 2)))
    overheads = room.ring(sides, draw("radius", (0.1, 0.3, 0.5)))
    overheads[:, 2] = draw("height", (1.6, 1.8, 2.0))
    return room.images(sources, places, np.vstack([places[:-1] + towards, overheads]))


def at_two_distances(source: Audio, rate: int, draw: Draw) -> Audio:
    """One source, and two microphones in any directions from it."""
    room = Room(rate, draw)
    distances = np.array([draw("nearer", (0.1, 0.2, 0.6)), draw("further", (0.3, 0.8, 1.4, 1.7))])
    microphones = room.ring(draw.rng.uniform(0, 2 * np.pi, 2), distances)
    return np.asarray(room.images(source, room.centre[None], microphones)[0])
