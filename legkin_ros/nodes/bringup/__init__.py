"""Which nodes start, and starting them."""
