"""The oil-paint filter."""

from typing import Unpack

from lanework import _core
from lanework._arrays import Array, borrow
from lanework._options import Engine

__all__ = ["paint"]

_PILLOW_MODES = ("L", "LA", "RGB", "RGBA")


def paint(
    image: object,
    radius: int = 5,
    levels: int = 20,
    *,
    opencv_ratio: int | None = None,
    device: str = "auto",
    **engine: Unpack[Engine],
) -> Array:
    """An oil painting of a uint8 image, with the same shape.

    The shape is (height, width) for grey, or (height, width, channels) for grey, grey and alpha, RGB
    or RGBA. Each pixel takes the mean colour of the commonest of `levels` bins of brightness within
    `radius` of it. `opencv_ratio` replaces `levels` with the bins of OpenCV's `oilPainting`.
    """
    mode = getattr(image, "mode", None)
    if hasattr(image, "getpixel") and mode not in _PILLOW_MODES:
        raise ValueError(f"an image in the mode {mode} must be converted to one of {_PILLOW_MODES}")
    pixels, home = borrow(image)
    if pixels.integer_type != "uint8":
        raise TypeError(f"expected an image of uint8, not of {pixels.integer_type}")
    brush = {"radius": radius, "levels": levels, "opencv_ratio": opencv_ratio}
    painting = _core.paint(pixels, {**brush, "device": device, **engine})
    return home.adopt(painting).reshape(pixels.shape)
