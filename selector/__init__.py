"""Choose a CNN's depth from its SSIM cut curve.

maps = guided_maps(model, images)
layer = elbow(cut_curve(ssim_matrix(maps.pixels)).mean(0))
"""

import lazy_loader

# Lazy, so that the command line can read `selector.settings` without waiting for torch.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
