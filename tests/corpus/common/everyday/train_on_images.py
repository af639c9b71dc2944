import torch
from knobs import dtype, options, train
from networks import NETWORKS
from torch.nn.functional import cross_entropy

model = NETWORKS[options.model]().to("cuda", dtype)


def loss_of(side):
    guesses = model(torch.randn(options.batch, 3, side, side, device="cuda", dtype=dtype))
    return cross_entropy(guesses, torch.zeros_like(guesses[:, 0], dtype=torch.long))


train(model, loss_of)
