"""A search for cells of convolutions. The manual page is ``docs/architectures.md``."""

from phenogym.architectures.images import Images, ImageTraining
from phenogym.architectures.search import Architecture
from phenogym.architectures.space import ConvolutionCell
from phenogym.architectures.tables import CellTable

__all__ = ["Architecture", "CellTable", "ConvolutionCell", "ImageTraining", "Images"]
