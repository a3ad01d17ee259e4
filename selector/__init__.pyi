from .curve import cut_curve as cut_curve
from .curve import difference_curve as difference_curve
from .elbows import elbow as elbow
from .maps import GuidedMaps as GuidedMaps
from .maps import guided_maps as guided_maps
from .ssim import ssim_matrix as ssim_matrix
