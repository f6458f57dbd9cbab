"""Search spaces and the optimizers that explore them."""
