"""The window of ``render_mode="human"``."""

from collections.abc import Callable, Iterable
from typing import Protocol

import numpy as np


class Viewer(Protocol):
    def show(self) -> None: ...

    def close(self) -> None: ...


class Window:
    """Shows frames at a steady rate. Once the user closes it, episodes go on unseen."""

    def __init__(self, title: str, fps: float, draw: Callable[[], Iterable[np.ndarray]]) -> None:
        import pygame

        pygame.display.init()
        pygame.display.set_caption(title)
        self._pygame = pygame
        self._clock = pygame.time.Clock()
        self._fps, self._draw = fps, draw

    def show(self) -> None:
        pygame = self._pygame
        for frame in self._draw() if pygame.display.get_init() else ():
            if any(event.type == pygame.QUIT for event in pygame.event.get()):
                self.close()
                return
            picture = pygame.surfarray.make_surface(frame.swapaxes(0, 1))
            screen = pygame.display.get_surface() or pygame.display.set_mode(picture.get_size())
            screen.blit(picture, (0, 0))
            pygame.display.flip()
            self._clock.tick(self._fps)

    def close(self) -> None:
        self._pygame.display.quit()
