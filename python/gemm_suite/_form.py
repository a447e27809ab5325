"""What is known of a tensor without its address and its values."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from ._product import View

if TYPE_CHECKING:
    import torch


class Form(NamedTuple):
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype
    device: torch.device
    is_neg: bool

    def is_vector(self, size: int, element: str) -> bool:
        fits = self.shape == (size,) and (size < 2 or self.strides == (1,))
        return fits and element_of(self) == element


def form_of(x: torch.Tensor) -> Form:
    return Form(x.shape, x.stride(), x.dtype, x.device, x.is_neg())


def element_of(tensor: torch.Tensor | Form) -> str:
    return str(tensor.dtype).removeprefix("torch.")


def view_of(form: Form) -> View:
    return View(form.shape, form.strides)
