"""Networks as people write them by hand."""

import torch
from knobs import call_block, options
from torch import nn
from torch.nn import functional


def convolutions(*channels):
    layers = []
    for before, after in zip(channels, channels[1:]):
        layers += [nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU(True)]
    return nn.Sequential(*layers)


class Bottleneck(nn.Module):
    def __init__(self, inputs, width, stride):
        super().__init__()
        self.conv1, self.bn1 = nn.Conv2d(inputs, width, 1), nn.BatchNorm2d(width)
        self.conv2, self.bn2 = nn.Conv2d(width, width, 3, stride, 1), nn.BatchNorm2d(width)
        self.conv3, self.bn3 = nn.Conv2d(width, 4 * width, 1), nn.BatchNorm2d(4 * width)
        self.skip = nn.Conv2d(inputs, 4 * width, 1, stride) if inputs != 4 * width else None

    def forward(self, maps):
        result = self.bn1(self.conv1(maps)).relu_()
        result = self.bn3(self.conv3(self.bn2(self.conv2(result)).relu_()))
        result += self.skip(maps) if self.skip else maps
        return result.relu_()


class ResNet(nn.Module):
    def __init__(self):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(3, 64, 7, 2, 3), nn.BatchNorm2d(64), nn.MaxPool2d(2))
        self.blocks, inputs = nn.ModuleList(), 64
        for width, count in ((64, 3), (128, 4), (256, 6), (512, 3)):
            for number in range(count):
                self.blocks.append(Bottleneck(inputs, width, 2 if width > 64 and not number else 1))
                inputs = 4 * width
        self.head = nn.Linear(2048, 1000)

    def forward(self, images):
        maps = self.stem(images)
        for block in self.blocks:
            maps = call_block(block, maps)
        return self.head(maps.mean((2, 3)))


class UNet(nn.Module):
    def __init__(self):
        super().__init__()
        widths = (64, 128, 256, 512)
        self.down = nn.ModuleList(convolutions(a, b, b) for a, b in zip((3, *widths), widths))
        self.up = nn.ModuleList(convolutions(3 * a, a, a) for a in reversed(widths[:-1]))
        self.head = nn.Conv2d(64, 2, 1)

    def forward(self, maps):
        skips = []
        for block in self.down:
            maps = call_block(block, functional.max_pool2d(maps, 2) if skips else maps)
            skips.append(maps)
        for block, skip in zip(self.up, reversed(skips[:-1])):
            maps = call_block(
                block, torch.cat([functional.interpolate(maps, skip.shape[2:]), skip], 1)
            )
        return self.head(maps)


class Block(nn.Module):
    def __init__(self, width):
        super().__init__()
        self.norm1, self.qkv = nn.LayerNorm(width), nn.Linear(width, 3 * width)
        self.out, self.norm2 = nn.Linear(width, width), nn.LayerNorm(width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 4 * width), nn.GELU(), nn.Linear(4 * width, width)
        )

    def forward(self, hidden):
        q, k, v = self.qkv(self.norm1(hidden)).unflatten(2, (3, -1, 64)).permute(2, 0, 3, 1, 4)
        if options.attention == "sdpa":
            mixed = functional.scaled_dot_product_attention(q, k, v)
        else:
            mixed = (q @ k.mT / 8).softmax(-1) @ v
        hidden = hidden + self.out(mixed.transpose(1, 2).flatten(2))
        return hidden + self.mlp(self.norm2(hidden))


class VisionTransformer(nn.Module):
    def __init__(self):
        super().__init__()
        self.patches = nn.Conv2d(3, 768, 16, 16)
        self.blocks = nn.ModuleList(Block(768) for _ in range(12))
        self.head = nn.Linear(768, 1000)

    def forward(self, images):
        hidden = self.patches(images).flatten(2).mT
        for block in self.blocks:
            hidden = call_block(block, hidden)
        return self.head(hidden.mean(1))


NETWORKS = {"resnet": ResNet, "unet": UNet, "vit": VisionTransformer}
