import torch
from diffusers import AutoencoderKL
from knobs import dtype, options

with torch.device("cuda"):
    vae = AutoencoderKL(
        block_out_channels=(128, 256, 512, 512),
        layers_per_block=2,
        sample_size=512,
        down_block_types=("DownEncoderBlock2D",) * 4,
        up_block_types=("UpDecoderBlock2D",) * 4,
    ).to(dtype)
if options.tiling:
    vae.enable_tiling()
    vae.enable_slicing()
side = options.length // 8
with torch.no_grad():
    vae.decode(torch.randn(options.batch, 4, side, side, device="cuda", dtype=dtype))
