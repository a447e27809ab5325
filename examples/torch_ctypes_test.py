"""Tests how torch_ctypes.py describes views. It needs neither PyTorch nor a GPU."""

import itertools
import sys
import unittest
from unittest import mock

with mock.patch.dict(sys.modules, torch=mock.MagicMock()):
    from torch_ctypes import NO_TRANS, TRANS, stored


def offsets(rows: int, cols: int, strides: tuple[int, int]) -> list[int]:
    return [i * strides[0] + j * strides[1] for i in range(rows) for j in range(cols)]


class StoredTest(unittest.TestCase):
    def test_one_row_may_have_any_stride(self) -> None:
        self.assertEqual(stored((1, 512), (0, 1)), (NO_TRANS, 512))

    def test_a_view_is_refused_only_if_no_leading_dimension_describes_it(self) -> None:
        for rows, cols, *steps in itertools.product(range(4), range(4), range(6), range(6)):
            strides = (steps[0], steps[1])
            view = offsets(rows, cols, strides)
            by_rows = [(NO_TRANS, ld, (ld, 1)) for ld in range(max(cols, 1), 6)]
            by_cols = [(TRANS, ld, (1, ld)) for ld in range(max(rows, 1), 6)]
            right = [(t, ld) for t, ld, s in by_rows + by_cols if offsets(rows, cols, s) == view]
            with self.subTest(shape=(rows, cols), strides=strides):
                if right:
                    self.assertIn(stored((rows, cols), strides), right)
                else:
                    self.assertRaises(ValueError, stored, (rows, cols), strides)


if __name__ == "__main__":
    unittest.main()
