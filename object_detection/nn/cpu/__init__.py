"""Other routes to the same results, which a CPU takes faster. `Mode.for_cpu` asks for them."""
