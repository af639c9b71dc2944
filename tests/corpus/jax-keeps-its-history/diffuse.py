"""Heat spreads over a plate, and every state is kept for a film."""

import jax
import jax.numpy as jnp


@jax.jit
def step(plate):
    around = sum(jnp.roll(plate, shift, axis) for shift in (1, -1) for axis in (0, 1))
    return plate + 0.1 * (around - 4 * plate)


film = [jnp.zeros((4096, 4096))]
for _ in range(200):
    film.append(step(film[-1]))
film[-1].block_until_ready()
