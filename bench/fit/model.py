"""The twin of kernels/cost/learned.cpp, and how its coefficients are learned."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor, nn

MODELS, SUMS, WIDTH, LAST_WIDTH = 8, 8, 64, 32
MEMORY_TERMS = slice(2, 6)
MOST_LOGARITHM = 1
OUTPUT_SCALE = 0.2  # about what the rough estimate is wrong by


@dataclass
class Searches:
    """Each tensor has a row for each search, filled up with copies of its first candidate."""

    real: Tensor  # whether a candidate is no such copy
    measured_us: Tensor
    estimated_us: Tensor  # by the built-in coefficients
    outside_us: Tensor  # the part of that which is no model's, such as an epilogue's own kernel
    model: Tensor
    terms: Tensor
    common: Tensor
    own: Tensor

    def __len__(self) -> int:
        return len(self.real)

    def __getitem__(self, rows: Tensor) -> "Searches":
        longest = int(self.real[rows].sum(1).max())
        return Searches(*(field[rows, :longest] for field in vars(self).values()))

    def regrets(self, estimates: Tensor) -> Tensor:
        chosen = self.measured_us.gather(1, estimates.argmin(1, keepdim=True))[:, 0]
        return chosen / self.measured_us.amin(1) - 1

    def misfit(self, estimates: Tensor, falloff: float, caution: float) -> Tensor:
        """A choice depends on how the errors differ among the fastest candidates, so slow ones and
        the error that all share count for less. Absolute errors pass over a launch's bad luck. With
        `caution`, large ones count for more if they would get a candidate chosen."""
        speeds = self.measured_us.amin(1, keepdim=True) / self.measured_us
        weights = nn.functional.normalize((speeds**falloff + 0.02) * self.real, 1)
        errors = (estimates / self.measured_us).log()
        shared = (weights * errors).sum(1, keepdim=True)
        smoothing = torch.tensor(0.01)
        own = torch.hypot(errors - shared, smoothing) + caution * (shared - errors - 0.04).relu()
        return (weights * own).sum(1).mean() + 0.3 * torch.hypot(shared, smoothing).mean()

    def soft_regret(self, estimates: Tensor) -> Tensor:
        """Of a random choice that favours low estimates."""
        odds = (-33 * estimates.log()).masked_fill(~self.real, -torch.inf).softmax(1)
        return (
            (odds * (self.measured_us / self.measured_us.amin(1, keepdim=True)).log()).sum(1).mean()
        )


def train(module: nn.Module, loss: Callable[[Tensor], Tensor], searches: int, passes: int,
          rate: float, decay: float) -> None:  # fmt: skip
    batch = 32
    optimizer = torch.optim.AdamW(module.parameters(), rate, weight_decay=decay, fused=True)
    steps = max(20, passes * -(-searches // batch))
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, steps, pct_start=0.1)
    for _ in range(passes):
        for rows in torch.randperm(searches).split(batch):
            optimizer.zero_grad()
            loss(rows).backward()
            nn.utils.clip_grad_norm_(module.parameters(), 0.5)
            optimizer.step()
            schedule.step()


class Rough(nn.Module):  # type: ignore[misc, unused-ignore]
    """Kernels differ from common coefficients only as far as their own times demand. They agree on
    the memory's time, or a GPU with slower memory would get the kernel that seems to ignore it."""

    def __init__(self, data: Searches, passes: int):
        super().__init__()
        shares = (data.terms / data.measured_us[..., None])[data.real]
        typical = (shares.sum(0) + 1) / ((shares > 0).sum(0) + 1)
        self.common = nn.Parameter(
            (0.03 / typical).log()[:, None] + torch.randn(len(typical), SUMS)
        )
        self.own = nn.Parameter(torch.zeros(MODELS, len(typical), SUMS))
        self.differs = torch.ones(len(typical), 1)
        self.differs[MEMORY_TERMS] = 0

        def loss(rows: Tensor) -> Tensor:
            part = data[rows]
            estimates = self.us(self.sums(part)) + part.outside_us
            return part.misfit(estimates, 2, 0) + 2e-5 * self.own.square().sum()

        train(self, loss, len(data), passes, 0.07, 0)
        self.requires_grad_(False)

    def coefficients(self) -> Tensor:
        return (self.common + self.differs * self.own).exp()

    def sums(self, data: Searches) -> Tensor:
        of_each = torch.einsum("sct,mtu->scmu", data.terms, self.coefficients())
        return of_each.take_along_dim(data.model[..., None, None], 2)[:, :, 0]

    @staticmethod
    def us(sums: Tensor) -> Tensor:
        return sums[..., 0] + sums[..., 1:].square().square().sum(-1).sqrt().sqrt()


class Estimator(nn.Module):  # type: ignore[misc, unused-ignore]
    def __init__(self, data: Searches, passes: int):
        super().__init__()
        self.rough = Rough(data, passes // 6 + 1)
        rough_us, inputs = self.inputs(data)
        seen = inputs[data.real]
        self.least, self.most = seen.amin(0), seen.amax(0)
        self.mean, self.spread = seen.mean(0), seen.std(0).clamp(min=0.2)
        self.sizes = [MODELS, data.common.shape[-1], data.own.shape[-1], SUMS + 1]
        widths = [sum(self.sizes), WIDTH, WIDTH, LAST_WIDTH, 1]
        self.layers = [nn.Linear(*pair) for pair in pairwise(widths)]
        self.network = nn.Sequential(
            *(x for layer in self.layers for x in (nn.Hardswish(), layer))
        )[1:]
        inputs = self.normalized(inputs)

        def loss(rows: Tensor) -> Tensor:
            part = data[rows]
            cut = (rows, slice(part.real.shape[1]))
            estimates = rough_us[cut] * self.factor(inputs[cut]) + part.outside_us
            return part.misfit(estimates, 8, 2) + 0.3 * part.soft_regret(estimates)

        train(self.network, loss, len(data), passes, 0.015, 0.05)
        self.requires_grad_(False)

    def inputs(self, data: Searches) -> tuple[Tensor, Tensor]:
        sums = self.rough.sums(data)
        us = self.rough.us(sums)[..., None]
        kernel = nn.functional.one_hot(data.model, MODELS)
        return us[..., 0], torch.cat([kernel, data.common, data.own, us.log2(), sums / us], -1)

    def normalized(self, inputs: Tensor) -> Tensor:
        return (inputs.clamp(self.least, self.most) - self.mean) / self.spread

    def factor(self, normalized: Tensor) -> Tensor:
        logarithm: Tensor = OUTPUT_SCALE * self.network(normalized)[..., 0]
        return logarithm.clamp(-MOST_LOGARITHM, MOST_LOGARITHM).exp()

    def us(self, data: Searches) -> Tensor:
        rough_us, inputs = self.inputs(data)
        return rough_us * self.factor(self.normalized(inputs)) + data.outside_us

    def rows(self) -> Iterator[Iterable[float]]:
        """The numbers of `struct Learned`, into which the scaling of inputs and output is folded."""
        first, *others = self.layers
        yield from self.rough.coefficients().flatten(1).tolist()
        weights = first.weight.T / self.spread[:, None]
        parts = zip(*(x.split(self.sizes) for x in (self.least, self.most, weights)), strict=True)
        least, most, of_kernels = next(parts)
        ones = torch.eye(MODELS).clamp(least, most)
        yield from (ones @ of_kernels + first.bias - self.mean @ weights).tolist()
        for least, most, part in parts:
            yield from (least.tolist(), most.tolist(), *part.tolist())
        for layer in others[:-1]:
            yield from (layer.bias.tolist(), *layer.weight.T.tolist())
        yield (OUTPUT_SCALE * torch.cat([others[-1].bias, others[-1].weight[0]])).tolist()
