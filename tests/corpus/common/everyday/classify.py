import torch
from knobs import dtype, evaluating, options
from networks import NETWORKS

model = NETWORKS[options.model]().to("cuda", dtype).eval()
for _ in range(2):
    images = torch.randn(
        options.batch, 3, options.length, options.length, device="cuda", dtype=dtype
    )
    with evaluating():
        print(model(images).shape)
