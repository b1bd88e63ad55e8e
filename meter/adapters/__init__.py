"""Framework adapters: one module or package for each framework.

Each is a thin layer over the request handler and the password validator of `meter.web`.
"""
