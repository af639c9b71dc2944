"""Trains one of several networks whose later layers are unlike their first: NAME BATCH."""

import sys

import torch
from torch import nn
from torch.nn import functional

torch.set_default_device("cuda")
name, batch = sys.argv[1], int(sys.argv[2])


def normed(inputs, outputs, size=3, stride=1, groups=1):
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, groups=groups)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(True))


def pairs(*widths):
    return zip(widths, widths[1:])


class Dense(nn.Sequential):
    def forward(self, maps):
        return torch.cat([maps, super().forward(maps)], 1)


def densenet():
    layers, width = [normed(3, 64, 7, 2), nn.MaxPool2d(2)], 64
    for count in (6, 12, 24):
        for _ in range(count):
            layers.append(Dense(nn.BatchNorm2d(width), normed(width, 128, 1), normed(128, 32)))
            width += 32
        layers += [nn.Conv2d(width, width // 2, 1), nn.AvgPool2d(2)]
        width //= 2
    return nn.Sequential(*layers), lambda: torch.randn(batch, 3, 224, 224)


def mobilenet():
    layers = [normed(3, 16, stride=2)]
    for (inputs, outputs), stride in zip(pairs(16, 24, 24, 32, 32, 64, 96, 160), (2, 1) * 4):
        wide = 6 * inputs
        parts = normed(inputs, wide, 1), normed(wide, wide, 3, stride, wide)
        layers.append(nn.Sequential(*parts, nn.Conv2d(wide, outputs, 1)))
    return nn.Sequential(*layers), lambda: torch.randn(batch, 3, 224, 224)


class UNet(nn.Module):
    """Its pooling is no module, and its way up is in two lists."""

    def __init__(self):
        super().__init__()
        self.down = nn.ModuleList(
            nn.Sequential(normed(a, b), normed(b, b)) for a, b in pairs(3, 64, 128, 256, 512)
        )
        steps = list(pairs(512, 256, 128, 64))
        self.enlarge = nn.ModuleList(nn.ConvTranspose2d(a, b, 2, 2) for a, b in steps)
        self.up = nn.ModuleList(nn.Sequential(normed(a, b), normed(b, b)) for a, b in steps)
        self.head = nn.Conv2d(64, 2, 1)

    def forward(self, maps):
        skips = []
        for block in self.down:
            skips.append(block(functional.max_pool2d(skips[-1], 2) if skips else maps))
        maps = skips.pop()
        for enlarge, block in zip(self.enlarge, self.up):
            maps = block(torch.cat([enlarge(maps), skips.pop()], 1))
        return self.head(maps)


def unet():
    return UNet(), lambda: torch.randn(batch, 3, 128, 128)


def enlarger():
    body = [nn.Sequential(nn.Conv2d(a, b, 3, 1, 1), nn.ReLU()) for a, b in pairs(3, *[64] * 8)]
    doubling = [nn.Sequential(nn.Conv2d(64, 256, 3, 1, 1), nn.PixelShuffle(2)) for _ in range(2)]
    return nn.Sequential(*body, *doubling, nn.Conv2d(64, 3, 3)), lambda: torch.randn(
        batch, 3, 96, 96
    )


class Frames(nn.Module):
    def forward(self, maps):
        return maps.transpose(1, 2).flatten(2)


def speech():
    front = normed(1, 128, stride=2), normed(128, 128, stride=2), Frames(), nn.Linear(2560, 512)
    encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(512, 8, batch_first=True), 12)
    return nn.Sequential(*front, encoder), lambda: torch.randn(batch, 1, 600, 80)


class Recurrent(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.first = nn.LSTM(64, width, 3, batch_first=True, bidirectional=True)
        self.second = nn.GRU(2 * width, width, batch_first=True)

    def forward(self, frames):
        return self.second(self.first(frames)[0])[0]


def recurrent():
    return Recurrent(512), lambda: torch.randn(batch, 500, 64)


class Projection(nn.Linear):
    """Its class does not say what it is."""


def language():
    blocks = [
        nn.Sequential(Projection(512, 2048), nn.GELU(), Projection(2048, 512)) for _ in range(8)
    ]
    layers = nn.Embedding(16000, 512), *blocks, Projection(512, 16000), nn.LogSoftmax(-1)
    return nn.Sequential(*layers), lambda: torch.randint(16000, (batch, 256))


def sweep():
    """A smaller model of the same class has run before."""
    model = Recurrent(64)
    model(torch.randn(batch, 500, 64)[:1]).mean().backward()
    return recurrent()


model, make_input = globals()[name]()
optimizer = torch.optim.Adam(model.parameters())
for _ in range(2):
    model(make_input()).mean().backward()
    optimizer.step()
    optimizer.zero_grad()
