import shutil
import subprocess
import sys

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.stock import stock_curve, stock_ssim
from selector import cut_curve, difference_curve, ssim, ssim_matrix
from tests.commands import PROJECT

quick = settings(max_examples=25, deadline=None, derandomize=True)


@st.composite
def maps(draw):
    """From noise over the whole range to nearly constant and nearly white, where rounding hurts most."""
    shape = (
        draw(st.integers(1, 2)),
        draw(st.integers(1, 4)),
        3,
        draw(st.integers(7, 75)),
        draw(st.integers(7, 41)),
    )
    low, high = draw(st.sampled_from([(0, 256), (254, 256), (0, 2), (127, 128), (100, 140)]))
    return np.random.default_rng(draw(st.integers(0, 99))).integers(low, high, shape, dtype=np.uint8)


@quick
@given(maps())
def test_ssim_equals_scikit_images(pixels):
    np.testing.assert_allclose(ssim_matrix(pixels), stock_ssim(pixels), rtol=0, atol=1e-5)


@quick
@given(maps())
def test_the_gpus_way_gives_the_same(pixels):
    one = torch.from_numpy(pixels[0])
    torch.testing.assert_close(
        ssim._pair_totals_in_torch(one, 1e4, 1e5),
        ssim._pair_totals_compiled(one, 1e4, 1e5),
        rtol=1e-5,
        atol=1e-3,
    )


@quick
@given(maps())
def test_reordering_layers_reorders_the_matrix(pixels):
    reordered = ssim_matrix(torch.from_numpy(pixels).flip(1))
    torch.testing.assert_close(reordered, ssim_matrix(pixels).flip(1, 2), rtol=0, atol=1e-6)


@pytest.mark.parametrize(
    "pixels", [torch.zeros(1, 2, 3, 9, 9), torch.zeros(1, 2, 3, 6, 9).byte(), torch.zeros(9, 9).byte()]
)
def test_wrong_input_is_refused_with_the_rule(pixels):
    with pytest.raises(ValueError, match="uint8, N×L×3×H×W"):
        ssim_matrix(pixels)


def test_the_curve_is_the_mean_across_each_cut():
    matrices = torch.rand(2, 9, 9, dtype=torch.float64, generator=torch.Generator().manual_seed(0))
    curves = cut_curve(matrices)
    np.testing.assert_allclose(curves, [stock_curve(matrix.numpy()) for matrix in matrices])
    np.testing.assert_allclose(difference_curve(curves), np.diff(curves))


def test_a_copy_of_the_code_elsewhere_compiles_nothing(tmp_path):
    ssim_matrix(torch.zeros(1, 2, 3, 8, 8, dtype=torch.uint8))
    shutil.copytree(PROJECT / "selector", tmp_path / "selector", ignore=shutil.ignore_patterns("__pycache__"))
    script = """
import numpy, selector.ssim as ssim
ssim.ssim_matrix(numpy.zeros((1, 3, 3, 20, 9), numpy.uint8))
print(ssim.__file__, len(ssim._band_totals.stats.cache_hits), len(ssim._band_totals.stats.cache_misses))
"""
    told = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert told.split() == [str(tmp_path / "selector" / "ssim.py"), "1", "0"]


def test_with_nowhere_to_keep_the_kernel_it_is_still_compiled(tmp_path):
    shutil.copytree(PROJECT / "selector", tmp_path / "selector", ignore=shutil.ignore_patterns("__pycache__"))
    (tmp_path / "selector" / "__pycache__").touch()
    script = (
        "import torch, selector; print(selector.ssim_matrix(torch.ones(1, 2, 3, 8, 8).byte()).mean().item())"
    )
    told = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, env={"HOME": "/dev/null"})
    assert float(told) == pytest.approx(1)
