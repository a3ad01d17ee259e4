import pytest
import torch

from trainers.optimisers import orthogonalise


@pytest.mark.parametrize("shape", [(64, 576), (256, 64), (256, 1024), (24, 50)])
def test_orthogonalising_evens_out_the_singular_values_and_keeps_the_direction(shape):
    matrix = torch.randn(2, *shape, generator=torch.Generator().manual_seed(0)) * torch.linspace(
        0.2, 3, shape[1]
    )
    result = orthogonalise(matrix)
    first_block = result[0, :64] if shape[0] <= shape[1] else result[0]
    values = torch.linalg.svdvals(first_block)
    assert values.max() / values.min() < 2
    assert 0.7 < result.square().mean().sqrt() < 1.2
    assert torch.cosine_similarity(result.flatten(1), matrix.flatten(1)).min() > 0.8
