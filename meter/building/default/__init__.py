"""The builder of the default model. To run it: python -m meter.building.default"""
