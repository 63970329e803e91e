"""Ways to compute some layers that are faster on a CPU, and equal up to rounding.

`Mode.for_cpu` allows them. benchmarks/cpu_routes.py times each against the plain op.
"""
