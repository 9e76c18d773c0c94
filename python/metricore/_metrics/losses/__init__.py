"""The parts of `metricore.losses`."""
